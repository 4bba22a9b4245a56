//! Why a number is open or undefined, and why a run stops.

/// An enumeration whose number crosses into generated code or a file.
macro_rules! numbered {
    ($(#[$about:meta])* $name:ident { $($(#[$own:meta])* $variant:ident),* $(,)? }) => {
        $(#[$about])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum $name { $($(#[$own])* $variant),* }

        impl $name {
            pub fn numbered(number: u32) -> Option<Self> {
                [$(Self::$variant),*].get(number as usize).copied()
            }
        }
    };
}
pub(crate) use numbered;

numbered! {
    /// Later is worse, so the larger of two marks stands for both.
    Taint {
        None,
        /// The bits of a pointer. They differ from target to target, and make a pointer again.
        Address,
        Rounding,
        Accuracy,
        NanBits,
        Unspecified,
        Wave,
        AtomicOrder,
        // From here on it is undefined.
        Undef,
        Uninitialised,
        OutOfBounds,
        Poison,
        Shift,
        BrokenPromise,
        Conversion,
        Index,
    }
}

const LINE_BITS: u32 = 24;

impl Taint {
    /// The mark of a number that got this taint on that line.
    pub const fn at(self, line: u32) -> u32 {
        (self as u32) << LINE_BITS | line
    }

    pub fn of(mark: u32) -> Self {
        Self::numbered(mark >> LINE_BITS).unwrap_or(Self::Poison)
    }

    pub fn is_undefined(self) -> bool {
        self >= Self::Undef
    }
}

pub fn line_of(mark: u32) -> u32 {
    mark & ((1 << LINE_BITS) - 1)
}

numbered! {
    Fault {
        /// An undefined number reaches a branch, an address, a divisor or the like.
        UndefinedUse,
        DivisionByZero,
        DivisionOverflow,
        Unreachable,
        Assumption,
        Read,
        Write,
        Misaligned,
        Constant,
        Overlap,
        Race,
        Barrier,
        /// The rest is not the kernel's fault.
        Trap,
        TooLarge,
    }
}
