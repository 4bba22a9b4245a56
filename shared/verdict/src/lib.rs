//! Compares what targets did with a case, gives the verdict and names the suspect.
//!
//! [`examine`] runs a plan on a [`Bench`], which is all that differs between the page and the
//! command line. [`judge`] is the pure part. Nothing that was not compared counts as agreeing, and
//! a difference that may be legal is never a mismatch.

mod compare;
mod evidence;
mod examine;
mod judge;
mod notes;
mod report;
mod row;
mod rule;
mod sizes;
mod suspect;

pub use evidence::{Difference, differences};
pub use examine::{Bench, Examination, Selection, examine, examine_remainder};
pub use judge::{Trial, judge};
pub use report::{BufferReport, Repeats, Report, Standing, TargetReport, Verdict};
pub use row::{Cell, Mark, Row, RowQuery};
