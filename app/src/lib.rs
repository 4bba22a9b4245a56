//! The kerf page. Its main thread only draws; everything else happens in web workers.
//!
//! ```text
//! page --+-- checker: the case's reader and naga, as you type
//!        +-- lister: the panes, their graphs and their diffs
//!        +-- assembler: the panes from a runner, over a socket of its own
//!        +-- tracer: how `ref` came by the picked element
//!        +-- coordinator: plans, compares, holds the results --+-- ref
//!                                                              +-- webgpu
//!                                                              +-- naga
//!                                                              +-- the reducer, whose jobs come back this way
//!                                                              +-- a runner's socket
//! ```
//!
//! The coordinator lives as long as the page. To stop a run, it drops the run's workers and its socket.
//! Its workers get its compiled wasm, so one that naga has killed is soon replaced.
#![cfg(target_arch = "wasm32")]

mod choice;
mod messages;
pub mod page;
mod web_worker;
pub mod worker;
