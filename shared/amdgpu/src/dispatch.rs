//! What the runtime and the hardware set up for a dispatch: arguments, packet, and each wave's first registers.

use crate::kernel::{DESCRIPTOR_BYTES, Descriptor};
use crate::loader::{Architecture, Loaded};
use crate::memory::{HOST_SERVICES, JUNK, Memory, PRIVATE_APERTURE, SCRATCH_BASE, SHARED_APERTURE, little_endian};
use crate::metadata::Parameter;
use crate::wave::{EXEC, LANES, Wave};
use crate::{Dispatch, Error, lacks};
use kerf_model::{Argument, limits};

// One allocation holds the packet, the queue and the arguments.
const QUEUE: usize = 64;
const ARGUMENTS: usize = 512;
const MOST_ARGUMENT_BYTES: u64 = 1 << 20;
/// Compilers widen their loads of the last arguments.
const ARGUMENT_SLACK: usize = 64;
const MOST_SCRATCH_BYTES: u64 = 128 << 10;
/// For recursion, calls through pointers and `alloca`, whose needs the compiler cannot tell.
const DYNAMIC_STACK_BYTES: u64 = 16 << 10;
/// The second and fourth words of a resource that interleaves the words of 64 lanes.
const SWIZZLED: u64 = 1 << 63;
const BY_LANE: u32 = 0x00e0_0000;

pub struct Grid {
    descriptor: Descriptor,
    architecture: Architecture,
    pub workgroups: [u32; 3],
    size: [u32; 3],
    pub shared_bytes: usize,
    pub scratch_bytes: usize,
    user_values: Vec<u32>,
    /// An index into the program.
    entry: usize,
}

fn refuse_above(amount: u64, most: u64, what: &str) -> Result<(), Error> {
    let refusal = || Error::Unsupported(format!("the launch needs {amount} {what}, and can have at most {most}"));
    if amount <= most { Ok(()) } else { Err(refusal()) }
}

fn words(value: u64) -> Vec<u32> {
    vec![value as u32, (value >> 32) as u32]
}

impl Grid {
    /// It makes one allocation. `buffers` are their addresses.
    pub fn new(module: &Loaded, dispatch: &Dispatch, buffers: &[u64], memory: &mut Memory) -> Result<Self, Error> {
        let kernel = module.kernels.iter().find(|kernel| kernel.name == dispatch.kernel);
        let kernel = kernel.ok_or_else(|| lacks(&format!("a kernel `{}`", dispatch.kernel)))?;
        let address = module.variable(&kernel.descriptor, DESCRIPTOR_BYTES)?;
        let descriptor = Descriptor::read(memory.at(address, DESCRIPTOR_BYTES)?, address);
        if descriptor.saturates_halves {
            return Err(Error::Unsupported("the emulator does not know the mode FP16_OVFL".into()));
        }

        let size = dispatch.launch.workgroup_size;
        let invocations = size.iter().fold(1, |product: u64, &side| product.saturating_mul(side.into()));
        let largest = limits::BLOCK_THREADS.most.min(kernel.largest_workgroup.map_or(u64::MAX, u64::from));
        refuse_above(invocations, largest, "invocations in a workgroup")?;
        if invocations == 0 {
            return Err(lacks("invocations"));
        }
        let (most_shared, granule) =
            if module.architecture == Architecture::Gfx950 { (160 << 10, 1280) } else { (64 << 10, 512) };
        let shared_bytes = descriptor.shared_bytes + u64::from(dispatch.launch.shared_bytes);
        refuse_above(shared_bytes, most_shared, "bytes of shared memory")?;
        let stack = if descriptor.has_dynamic_stack { DYNAMIC_STACK_BYTES } else { 0 };
        let scratch_bytes = if descriptor.has_scratch { descriptor.scratch_bytes + stack } else { 0 };
        refuse_above(scratch_bytes, MOST_SCRATCH_BYTES, "bytes of scratch for each invocation")?;
        refuse_above(descriptor.argument_bytes, MOST_ARGUMENT_BYTES, "bytes of arguments")?;

        let base = memory.next_address();
        let mut bytes = vec![0; ARGUMENTS + descriptor.argument_bytes as usize + ARGUMENT_SLACK];
        write_packet(&mut bytes, dispatch, [scratch_bytes, shared_bytes], [address, base + ARGUMENTS as u64]);
        write_arguments(&mut bytes[ARGUMENTS..], &kernel.parameters, dispatch, buffers, base + QUEUE as u64)?;
        let offered = [
            [words(SCRATCH_BASE | SWIZZLED), vec![u32::MAX, BY_LANE]].concat(),
            words(base),
            words(base + QUEUE as u64),
            words(base + ARGUMENTS as u64),
            words(0),
            words(SCRATCH_BASE),
            vec![scratch_bytes as u32],
        ];
        let wanted = offered.into_iter().zip(descriptor.wants_user_value).filter(|(_, is_wanted)| *is_wanted);
        let preloaded = bytes[ARGUMENTS..].chunks(4).skip(descriptor.preloaded.start).take(descriptor.preloaded.len());
        let user_values = wanted.flat_map(|(words, _)| words).chain(preloaded.map(|word| little_endian(word) as u32));
        let user_values = user_values.take(descriptor.user_registers).collect();
        memory.allocate(bytes)?;
        Ok(Self {
            entry: module.program.index_of(descriptor.entry)?,
            descriptor,
            architecture: module.architecture,
            workgroups: dispatch.workgroups,
            size,
            shared_bytes: shared_bytes.next_multiple_of(granule) as usize,
            scratch_bytes: scratch_bytes.next_multiple_of(16) as usize,
            user_values,
        })
    }

    fn invocations(&self) -> usize {
        self.size.iter().product::<u32>() as usize
    }

    pub fn waves_in_workgroup(&self) -> usize {
        self.invocations().div_ceil(LANES)
    }

    pub fn wave(&self, workgroup: [u32; 3], index: usize, serial: u64) -> Wave {
        let descriptor = &self.descriptor;
        let mut wave = Wave::new(serial, self.entry, descriptor.mode, vec![JUNK; self.scratch_bytes * LANES]);
        wave.scalars[..self.user_values.len()].copy_from_slice(&self.user_values);
        let ids = workgroup.into_iter().zip(descriptor.wants_workgroup_id);
        let info = u32::from(index == 0) << 31 | self.waves_in_workgroup() as u32;
        // Later architectures add the wave's offset into scratch by themselves.
        let wants_scratch_offset = descriptor.has_scratch && self.architecture == Architecture::Gfx90a;
        let system = ids.chain([(info, descriptor.wants_workgroup_info), (0, wants_scratch_offset)]);
        for (place, (value, _)) in wave.scalars[descriptor.user_registers..].iter_mut().zip(system.filter(|it| it.1)) {
            *place = value;
        }
        let (lanes, [width, height, _]) = ((self.invocations() - index * LANES).min(LANES), self.size);
        wave.set_scalar(EXEC, true, u64::MAX >> (LANES - lanes));
        for (id, flat) in wave.vectors[0][..lanes].iter_mut().zip((index * LANES) as u32..) {
            let ids = [flat % width, (flat / width % height) << 10, (flat / width / height) << 20];
            *id = ids.iter().take(descriptor.invocation_id_axes).sum();
        }
        wave
    }
}

fn axes(dispatch: &Dispatch) -> u64 {
    let is_used = |axis: &usize| dispatch.workgroups[*axis] > 1 || dispatch.launch.workgroup_size[*axis] > 1;
    (0..3).rfind(is_used).unwrap_or(0) as u64 + 1
}

/// HSA's `hsa_kernel_dispatch_packet_t`, and the apertures in AMD's `amd_queue_t`.
fn write_packet(bytes: &mut [u8], dispatch: &Dispatch, segment_sizes: [u64; 2], pointers: [u64; 2]) {
    const KERNEL_DISPATCH: u64 = 2;
    let mut put = |offset: usize, size: usize, value: u64| {
        bytes[offset..offset + size].copy_from_slice(&value.to_le_bytes()[..size]);
    };
    put(0, 2, KERNEL_DISPATCH);
    put(2, 2, axes(dispatch));
    for (axis, (&size, count)) in dispatch.launch.workgroup_size.iter().zip(dispatch.workgroups).enumerate() {
        put(4 + 2 * axis, 2, size.into());
        put(12 + 4 * axis, 4, u64::from(size) * u64::from(count));
    }
    for (index, aperture) in [SHARED_APERTURE, PRIVATE_APERTURE].into_iter().enumerate() {
        put(24 + 4 * index, 4, segment_sizes[index]);
        put(32 + 8 * index, 8, pointers[index]);
        put(QUEUE + 0x40 + 4 * index, 4, aperture >> 32);
    }
}

fn write_arguments(
    bytes: &mut [u8],
    parameters: &[Parameter],
    dispatch: &Dispatch,
    buffers: &[u64],
    queue: u64,
) -> Result<(), Error> {
    let mut given = dispatch.launch.arguments.iter();
    for Parameter { offset, size, kind } in parameters {
        let value = match kind.strip_prefix("hidden_") {
            Some(name) => hidden(name, dispatch, queue)?.to_le_bytes().to_vec(),
            None => match given.next().ok_or_else(|| lacks("an argument"))? {
                Argument::Buffer(index) => buffers.get(*index).ok_or_else(|| lacks("a buffer"))?.to_le_bytes().to_vec(),
                Argument::Value(bytes) => bytes.clone(),
                Argument::Local => return Err(Error::Unsupported("HIP passes no pointers to shared memory".into())),
            },
        };
        let place = bytes.get_mut(*offset as usize..).ok_or_else(|| lacks("room for an argument"))?;
        place.iter_mut().zip(value).take(*size as usize).for_each(|(place, byte)| *place = byte);
    }
    Ok(())
}

fn hidden(name: &str, dispatch: &Dispatch, queue: u64) -> Result<u64, Error> {
    let along = ["_x", "_y", "_z"].iter().enumerate().find_map(|(axis, end)| Some((name.strip_suffix(end)?, axis)));
    Ok(match along.unwrap_or((name, 0)) {
        ("block_count", axis) => dispatch.workgroups[axis].into(),
        ("group_size", axis) => dispatch.launch.workgroup_size[axis].into(),
        ("remainder" | "global_offset" | "none" | "multigrid_sync_arg", _) => 0,
        ("grid_dims", _) => axes(dispatch),
        ("dynamic_lds_size", _) => dispatch.launch.shared_bytes.into(),
        ("shared_base", _) => SHARED_APERTURE >> 32,
        ("private_base", _) => PRIVATE_APERTURE >> 32,
        ("queue_ptr", _) => queue,
        ("printf_buffer" | "hostcall_buffer" | "heap_v1" | "default_queue" | "completion_action", _) => HOST_SERVICES,
        _ => return Err(Error::Unsupported(format!("the emulator does not know the argument `hidden_{name}`"))),
    })
}
