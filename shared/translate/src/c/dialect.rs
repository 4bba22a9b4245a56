//! How each dialect spells the same thing.

use super::Dialect;
use super::code::Code;
use naga::{AddressSpace, Barrier, Scalar, ScalarKind, StorageAccess};

pub fn is_writable(space: AddressSpace) -> bool {
    space.access().contains(StorageAccess::STORE)
}

pub fn is_buffer(space: AddressSpace) -> bool {
    matches!(space, AddressSpace::Storage { .. } | AddressSpace::Uniform | AddressSpace::Immediate)
}

impl Dialect {
    pub(super) fn is_cpp(self) -> bool {
        self != Self::OpenCl
    }

    /// Picks between the spelling that CUDA and HIP share, and OpenCL's.
    pub(super) fn spell<T>(self, cpp: T, opencl: T) -> T {
        if self.is_cpp() { cpp } else { opencl }
    }

    pub(super) fn scalar(self, scalar: Scalar) -> &'static str {
        match (scalar.kind, scalar.width) {
            (ScalarKind::Bool, _) => "bool",
            (ScalarKind::Sint, 2) => "short",
            (ScalarKind::Sint, 4) => "int",
            (ScalarKind::Sint | ScalarKind::AbstractInt, _) => self.spell("long long", "long"),
            (ScalarKind::Uint, 2) => self.spell("unsigned short", "ushort"),
            (ScalarKind::Uint, 4) => self.spell("unsigned int", "uint"),
            (ScalarKind::Uint, _) => self.spell("unsigned long long", "ulong"),
            (ScalarKind::Float, 2) => match self {
                Self::Cuda => "__half",
                // What HIP's `__half` wraps. It needs no header, under hiprtc or hipcc.
                Self::Hip => "_Float16",
                Self::OpenCl => "half",
            },
            (ScalarKind::Float, 4) => "float",
            (ScalarKind::Float | ScalarKind::AbstractFloat, _) => "double",
        }
    }

    pub(super) fn function_prefix(self) -> &'static str {
        self.spell("static __device__", "static")
    }

    pub(super) fn kernel_prefix(self, [x, y, z]: [u32; 3]) -> String {
        let invocations = u128::from(x) * u128::from(y) * u128::from(z);
        self.spell(
            format!("extern \"C\" __global__ __launch_bounds__({invocations})"),
            format!("__kernel __attribute__((reqd_work_group_size({x}, {y}, {z})))"),
        )
    }

    pub(super) fn aligned(self, bytes: u32) -> String {
        self.spell(format!("alignas({bytes})"), format!("__attribute__((aligned({bytes})))"))
    }

    pub(super) fn pointer(self, pointee: &str, space: AddressSpace) -> String {
        let qualifier = match space {
            _ if self.is_cpp() => "",
            // Uniforms too, since `__constant` buffers are few and small.
            _ if is_buffer(space) => "__global ",
            AddressSpace::WorkGroup => "__local ",
            _ => "__private ",
        };
        let constness = if is_writable(space) { "" } else { "const " };
        format!("{qualifier}{constness}{pointee}*")
    }

    /// A value of a struct type, from the initializers of its members.
    pub(super) fn aggregate(self, ty: &str, members: &str) -> Code {
        Code::atom(self.spell(format!("{ty}{{{members}}}"), format!("({ty}){{{members}}}")))
    }

    /// Between braces, this sets a whole aggregate to zero.
    pub(super) fn all_zero(self) -> &'static str {
        self.spell("", "0")
    }

    pub(super) fn workgroup_barrier(self, memory: Barrier) -> &'static str {
        match (memory.contains(Barrier::WORK_GROUP), memory.intersects(Barrier::STORAGE | Barrier::TEXTURE)) {
            // This orders shared and global memory alike.
            _ if self.is_cpp() => "__syncthreads();",
            (true, true) => "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);",
            (false, true) => "barrier(CLK_GLOBAL_MEM_FENCE);",
            (_, false) => "barrier(CLK_LOCAL_MEM_FENCE);",
        }
    }

    /// The most workgroup memory that a kernel can declare, where the language fixes it and not the device.
    pub(super) fn workgroup_bytes(self) -> Option<u64> {
        match self {
            Self::Cuda => Some(48 << 10),
            Self::Hip => Some(64 << 10),
            Self::OpenCl => None,
        }
    }
}
