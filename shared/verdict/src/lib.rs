//! Compares what targets did with a case, gives the verdict and names the suspect.
//!
//! [`examine`] runs a plan on a [`Bench`], which is all that differs between the page and the
//! command line. [`judge`] is the pure part. Nothing that was not compared counts as agreeing, and
//! a difference that may be legal is never a mismatch.

mod compare;
mod evidence;
mod examine;
mod image;
mod judge;
mod lineage;
mod report;
mod row;
mod rule;
mod sheet;
mod sizes;
mod suspect;
mod trial;

pub use evidence::{Difference, differences};
pub use examine::{Again, Bench, Examination, Selection, examine, examine_case, examine_remainder};
pub use image::{Image, images};
pub use judge::judge;
pub use lineage::add_lineages;
pub use report::{BufferReport, Lineage, Repeats, Report, Standing, TargetReport, Verdict};
pub use row::{Cell, Mark, Row, Shade};
pub use sheet::{OpenSheet, Sheet, Strip, Tile};
pub use trial::Trial;
