//! A logical device, and the objects that one job makes on it.

use super::features::{Features, Home};
use super::offer::{Enabled, Offer};
use crate::backends::vendor::Failure;
use ash::vk;
use kerf_model::Status;

pub struct Device {
    pub raw: ash::Device,
    pub queue: vk::Queue,
    pub family: u32,
    pub enabled: Enabled,
}

impl Device {
    pub fn open(offer: &Offer, enabled: Enabled) -> Result<Self, Failure> {
        // SAFETY: the physical device is this instance's.
        let families = unsafe { offer.instance.get_physical_device_queue_family_properties(offer.physical) };
        let family = families.iter().position(|family| family.queue_flags.contains(vk::QueueFlags::COMPUTE));
        let family = family.ok_or_else(|| Failure::unavailable("the device has no compute queue"))? as u32;
        let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
        let extensions: Vec<_> = enabled.extensions.iter().map(|name| name.as_ptr()).collect();
        let mut features = Features::default();
        for name in &enabled.features {
            *features.find(name).expect("only a known feature is enabled").0 = vk::TRUE;
        }
        let has =
            |home: Home| offer.is_core(home) || home.extension.is_some_and(|name| enabled.extensions.contains(name));
        let created = features.with_chain(has, |chain| {
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
            // SAFETY: the device offers all that is asked for.
            unsafe { offer.instance.create_device(offer.physical, &info.push_next(chain), None) }
        });
        let raw = created.map_err(|error| Failure::unavailable(format!("{error:?} while opening the device")))?;
        // SAFETY: it was created with this queue.
        Ok(Self { queue: unsafe { raw.get_device_queue(family, 0) }, raw, family, enabled })
    }
}

impl Drop for Device {
    fn drop(&mut self) {
        // SAFETY: every `Held` borrows the device, so nothing of it is left.
        unsafe { self.raw.destroy_device(None) }
    }
}

type Destroy<T> = unsafe fn(&ash::Device, T, Option<&vk::AllocationCallbacks<'_>>);

/// Destroys what it was given, last first.
pub struct Held<'a> {
    pub device: &'a Device,
    pub offer: &'a Offer,
    releases: Vec<Box<dyn FnOnce() + 'a>>,
}

impl<'a> Held<'a> {
    pub fn new(device: &'a Device, offer: &'a Offer) -> Self {
        Self { device, offer, releases: Vec::new() }
    }

    /// `destroy` must be the function for this kind of object, and nothing else may destroy it.
    pub fn keep<T: Copy + 'a>(&mut self, made: ash::prelude::VkResult<T>, destroy: Destroy<T>) -> Result<T, Failure> {
        let (object, raw) = (made.map_err(failed("setting up"))?, &self.device.raw);
        // SAFETY: the object is this device's, and the device is idle by then.
        self.releases.push(Box::new(move || unsafe { destroy(raw, object, None) }));
        Ok(object)
    }

    /// Memory for the device's own use, or with `is_mapped` for the host's too.
    pub fn allocate(&mut self, needs: vk::MemoryRequirements, is_mapped: bool) -> Result<vk::DeviceMemory, Failure> {
        use vk::MemoryPropertyFlags as Flags;
        let (required, welcome) = match is_mapped {
            true => (Flags::HOST_VISIBLE | Flags::HOST_COHERENT, Flags::HOST_CACHED),
            false => (Flags::empty(), Flags::DEVICE_LOCAL),
        };
        // SAFETY: the physical device is this instance's.
        let memory = unsafe { self.offer.instance.get_physical_device_memory_properties(self.offer.physical) };
        let find = |flags| {
            let mut types = (0..).zip(memory.memory_types_as_slice());
            types.find(|(index, it)| needs.memory_type_bits >> index & 1 == 1 && it.property_flags.contains(flags))
        };
        let (index, _) = find(required | welcome)
            .or_else(|| find(required))
            .ok_or_else(|| Failure::unsupported("the device has no memory of the kind that is needed"))?;
        let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
        // SAFETY: the type is one of the device's.
        self.keep(unsafe { self.device.raw.allocate_memory(&info, None) }, ash::Device::free_memory)
    }
}

impl Drop for Held<'_> {
    fn drop(&mut self) {
        // SAFETY: only this thread uses the queue. A lost device counts as idle.
        let _ = unsafe { self.device.raw.device_wait_idle() };
        self.releases.drain(..).rev().for_each(|release| release());
    }
}

/// To run out of memory is a limit of the device's. Anything else, such as its loss, is a crash.
pub fn failed(doing: &'static str) -> impl Fn(vk::Result) -> Failure {
    move |error| {
        let is_limit = matches!(
            error,
            vk::Result::ERROR_OUT_OF_HOST_MEMORY
                | vk::Result::ERROR_OUT_OF_DEVICE_MEMORY
                | vk::Result::ERROR_OUT_OF_POOL_MEMORY
                | vk::Result::ERROR_TOO_MANY_OBJECTS
                | vk::Result::ERROR_MEMORY_MAP_FAILED
        );
        Failure::new(if is_limit { Status::Unsupported } else { Status::Crash }, format!("{error:?} while {doing}"))
    }
}
