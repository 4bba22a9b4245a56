//! Limits that only the reference has. The shared ones are in [`kerf_model::limits`].

use kerf_model::limits::Limit;

/// The height of an expression's tree. Dropping a syntax tree recurses this deep.
pub const OPERATOR_CHAIN: Limit = Limit { most: 2048, unit: "operators in one chain" };
pub const TYPE_BYTES: Limit = Limit { most: 1 << 30, unit: "bytes in one type" };
/// Counted with every nested structure written out, over all buffers of a module.
pub const BUFFER_MEMBERS: Limit = Limit { most: 1 << 18, unit: "structure members in buffers" };
pub const CONSTANT_NUMBERS: Limit = Limit { most: 1 << 20, unit: "numbers in one constant" };
pub const FOLDED_NUMBERS: Limit = Limit { most: 1 << 23, unit: "numbers in all constants" };
pub const ENTRY_POINTS: Limit = Limit { most: 1024, unit: "entry points" };
/// Both analyses take more than linear time on some modules.
pub const ANALYSIS_STEPS: Limit = Limit { most: 1 << 26, unit: "steps of uniformity and alias analysis" };
pub const INSTRUCTIONS: Limit = Limit { most: 1 << 22, unit: "instructions" };
pub const WORKGROUP_INVOCATIONS: Limit = Limit { most: 1024, unit: "invocations in a workgroup" };
/// In the registers and variables of all its invocations. With its mark, one takes up to 48 bytes.
pub const WORKGROUP_NUMBERS: Limit = Limit { most: 1 << 25, unit: "numbers in the state of one workgroup" };
/// Counted at the size of the kernel's narrowest. Watching one for races takes up to 24 bytes.
pub const WATCHED_NUMBERS: Limit =
    Limit { most: if usize::BITS == 64 { 1 << 28 } else { 1 << 26 }, unit: "numbers in writable buffers" };
/// A step is about one simple instruction of one invocation. More would overflow the machine's clock.
pub const STEPS: Limit = Limit { most: 1 << 32, unit: "steps" };
/// Of the workgroups from the first on, and as many again of the one in focus. One takes about 16 bytes.
pub const TRACED_STEPS: Limit = Limit { most: 1 << 22, unit: "steps in a trace" };
/// More than a case may have, since a compiler's output is much longer than its input.
pub const PTX_BYTES: Limit = Limit { most: 1 << 27, unit: "bytes of PTX" };
/// In PTX. Each costs a copy of the function.
pub const RECURSION: Limit = Limit { most: 32, unit: "levels of recursion" };
