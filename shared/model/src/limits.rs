//! The stated limits. Each is checked before anything of that size is built.

#[derive(Clone, Copy, Debug)]
pub struct Limit {
    pub most: u64,
    /// What is counted, as it reads after a number.
    pub unit: &'static str,
}

impl Limit {
    pub fn check(self, amount: u64) -> Result<(), String> {
        if amount <= self.most {
            return Ok(());
        }
        Err(format!("{amount} {} is over kerf's limit of {}", self.unit, self.most))
    }
}

const MIB: u64 = 1 << 20;

pub const SOURCE_BYTES: Limit = Limit { most: 4 * MIB, unit: "bytes of source" };
/// Brackets, blocks, types and calls inside one another.
pub const NESTING: Limit = Limit { most: 256, unit: "levels of nesting" };
/// All buffers of a case together.
pub const BUFFER_BYTES: Limit = Limit { most: 512 * MIB, unit: "bytes of buffers" };
/// All passes together.
pub const INVOCATIONS: Limit = Limit { most: 1 << 28, unit: "invocations" };
/// WebGPU's guaranteed `maxComputeWorkgroupsPerDimension`.
pub const WORKGROUPS_PER_AXIS: Limit = Limit { most: 65_535, unit: "workgroups along one axis" };
/// What CUDA and HIP allow on every device.
pub const BLOCK_THREADS: Limit = Limit { most: 1024, unit: "invocations in a workgroup" };
pub const SHARED_BYTES: Limit = Limit { most: MIB, unit: "bytes of shared memory" };
pub const PASSES: Limit = Limit { most: 1024, unit: "passes" };
pub const REPEATS: Limit = Limit { most: 100_000, unit: "repeats" };
pub const TIMEOUT_SECONDS: Limit = Limit { most: 3600, unit: "seconds of timeout" };
