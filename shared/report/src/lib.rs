//! Hands a finding on to a maintainer: as a Markdown [`issue`], and as a [`reproducer`] that needs no kerf.
//!
//! Kernels, names, logs and links are someone else's text. They reach Markdown only through `issue::markdown`, and a
//! program or a shell only through `quote`. Nothing here runs naga: a reproducer in another language than the case's
//! takes a [`Translation`] that a worker has made.

mod finding;
mod issue;
mod quote;
mod rate;
mod repro;

pub use finding::Finding;
pub use issue::{Issue, issue, issue_with_bisection, issue_with_reproducer};
pub use quote::shell_word;
pub use rate::measure_rate;
pub use repro::{File, Form, Reproducer, Translation, html_reproducer, reproducer};
