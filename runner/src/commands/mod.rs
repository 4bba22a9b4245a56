//! One module for each command. Each returns its exit code.

pub mod bisect;
mod choice;
pub mod completions;
pub mod emit;
pub mod hunt;
pub mod init;
pub mod link;
pub mod reduce;
pub mod report;
pub mod run;
pub mod serve;
mod suite;
pub mod targets;
pub mod token;
