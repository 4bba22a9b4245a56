//! What version 1 calls each value of the vocabulary. These never change.

use kerf_model::{Doubt, Scalar, Severity, Stage, Status};
use kerf_verdict::{Mark, Standing, Verdict};

pub trait Named: Sized {
    fn wire_name(self) -> String;
    fn named(name: &str) -> Option<Self>;
}

macro_rules! names {
    ($($ty:ident { $($value:ident $name:literal),* })*) => {$(
        impl Named for $ty {
            fn wire_name(self) -> String {
                match self { $(Self::$value => $name),* }.into()
            }

            fn named(name: &str) -> Option<Self> {
                match name { $($name => Some(Self::$value),)* _ => None }
            }
        }
    )*};
}

names! {
    Verdict {
        Agree "agree", Compiled "compiled", Inconclusive "inconclusive", Undefined "undefined", Mismatch "mismatch",
        Crash "crash", Timeout "timeout", CompileError "compile-error", KerfFault "kerf-fault"
    }
    Status {
        Ran "ran", Compiled "compiled", CompileError "compile-error", Crash "crash", Timeout "timeout",
        Unsupported "unsupported", Unavailable "unavailable"
    }
    Stage { Start "start", Translate "translate", Compile "compile", Run "run", Kerf "kerf" }
    Standing { Right "right", Wrong "wrong", Disputed "disputed", Failed "failed", Unjudged "unjudged" }
    Mark { Same "same", Wrong "wrong", Disputed "disputed", Undecided "undecided", Within "within", Open "open" }
    Severity { Error "error", Warning "warning" }
    Doubt {
        Rounding "rounding", Accuracy "accuracy", NotFinite "not-finite", Unspecified "unspecified",
        Subgroup "subgroup", AtomicOrder "atomic-order"
    }
    Scalar {
        Bool "bool", U8 "u8", I8 "i8", U16 "u16", I16 "i16", U32 "u32", I32 "i32", U64 "u64", I64 "i64",
        F16 "f16", F32 "f32", F64 "f64"
    }
}

/// The outer `None` is a name that there is not.
pub fn named_if_any<T: Named>(name: Option<String>) -> Option<Option<T>> {
    name.map_or(Some(None), |name| T::named(&name).map(Some))
}
