//! An open OpenCL device, and the launch of kernels on it.

use crate::backends::vendor::guard::{GUARD_BYTES, Guarded};
use crate::backends::vendor::{Call, Failure};
use kerf_model::{Argument, Status};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::Device as ClDevice;
use opencl3::error_codes::ClError;
use opencl3::kernel::{Kernel, set_kernel_arg};
use opencl3::memory::{Buffer, CL_MEM_COPY_HOST_PTR, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::CL_BLOCKING;

pub struct Open {
    pub device: ClDevice,
    pub extensions: String,
    queue: CommandQueue,
    pub context: Context,
}

/// An error while the kernel is set up is a limit of the device's, or a case that does not fit the kernel.
pub fn setting_up(doing: impl AsRef<str>) -> impl Fn(ClError) -> Failure {
    move |error| Failure::unsupported(format!("{error} while {}", doing.as_ref()))
}

fn crashed(error: ClError) -> Failure {
    Failure::new(Status::Crash, format!("{error} while running the kernel"))
}

impl Open {
    pub fn new(device: ClDevice) -> Result<Self, Failure> {
        let context = Context::from_device(&device).map_err(Failure::unavailable)?;
        // Its successor is missing from OpenCL 1.2.
        #[allow(deprecated)]
        let queue = CommandQueue::create_default(&context, 0).map_err(Failure::unavailable)?;
        Ok(Self { extensions: device.extensions().unwrap_or_default(), device, queue, context })
    }

    /// Lines that give every kernel after them subgroups of that size, where the runtime has Intel's extension.
    pub fn subgroup_prelude(&self, size: u32) -> Result<String, Failure> {
        const CL_DEVICE_SUB_GROUP_SIZES_INTEL: u32 = 0x4108;
        if !self.extensions.contains("cl_intel_required_subgroup_size") {
            return Ok(String::new());
        }
        let listed = self.device.get_data(CL_DEVICE_SUB_GROUP_SIZES_INTEL).unwrap_or_default();
        let sizes: Vec<String> =
            listed.as_chunks().0.iter().map(|&bytes| usize::from_ne_bytes(bytes).to_string()).collect();
        // PoCL lists none, and takes any that divides the workgroup.
        if !sizes.is_empty() && !sizes.contains(&size.to_string()) {
            return Err(Failure::unsupported(format!(
                "the device has subgroups of {}, and not of {size}",
                sizes.join(" or ")
            )));
        }
        let attribute = format!("__attribute__((intel_reqd_sub_group_size({size})))");
        Ok(format!("#define __kernel __kernel {attribute}\n#define kernel __kernel\n#line 1\n"))
    }

    pub fn launch(&self, programs: &[Vec<Kernel>], calls: &[Call], memory: &mut [Guarded]) -> Result<(), Failure> {
        let upload = |guarded: &mut Guarded| {
            // SAFETY: the runtime copies that many bytes from the pointer, and the part lies inside the whole.
            unsafe {
                let whole = Buffer::<u8>::create(
                    &self.context,
                    CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                    guarded.bytes.len(),
                    guarded.bytes.as_mut_ptr().cast(),
                )?;
                Ok((whole.create_sub_buffer(CL_MEM_READ_WRITE, GUARD_BYTES, guarded.data().len())?, whole))
            }
        };
        let (parts, wholes): (Vec<_>, Vec<_>) =
            memory.iter_mut().map(upload).collect::<Result<_, _>>().map_err(setting_up("allocating buffers"))?;
        calls.iter().try_for_each(|call| self.run(&programs[call.unit][call.entry], call, &parts))?;
        for (whole, guarded) in wholes.iter().zip(memory) {
            // SAFETY: the read is blocking, and both sides have that many bytes.
            unsafe { self.queue.enqueue_read_buffer(whole, CL_BLOCKING, 0, &mut guarded.bytes, &[]) }
                .map_err(crashed)?;
        }
        Ok(())
    }

    fn run(&self, kernel: &Kernel, call: &Call, buffers: &[Buffer<u8>]) -> Result<(), Failure> {
        for (index, argument) in (0..).zip(&call.launch.arguments) {
            // SAFETY: each size is that of the value behind the pointer, and the runtime checks it against the kernel's.
            let set = unsafe {
                match argument {
                    Argument::Buffer(buffer) => kernel.set_arg(index, &buffers[*buffer].get()),
                    Argument::Value(bytes) => {
                        set_kernel_arg(kernel.get(), index, bytes.len(), bytes.as_ptr().cast()).map_err(ClError)
                    }
                    Argument::Local => kernel.set_arg_local_buffer(index, call.launch.shared_bytes as usize),
                }
            };
            set.map_err(setting_up(format!("setting argument {index}")))?;
        }
        // Some runtimes abort where they should refuse.
        let (needed, present) = (
            kernel.get_local_mem_size(self.device.id()).unwrap_or(0),
            self.device.local_mem_size().unwrap_or(u64::MAX),
        );
        if needed > present {
            return Err(Failure::unsupported(format!(
                "the kernel needs {needed} bytes of local memory, and the device has {present}"
            )));
        }
        let local = call.launch.workgroup_size.map(|size| size as usize);
        let global: [usize; 3] = std::array::from_fn(|axis| local[axis] * call.workgroups[axis] as usize);
        // SAFETY: both sizes have three dimensions, and the arguments are set.
        let event = unsafe {
            self.queue.enqueue_nd_range_kernel(kernel.get(), 3, std::ptr::null(), global.as_ptr(), local.as_ptr(), &[])
        };
        event.map_err(setting_up(format!("launching workgroups of {local:?}")))?.wait().map_err(crashed)
    }
}
