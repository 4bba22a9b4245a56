//! Builds code objects, and runs their kernels on buffers of words.

use kerf_amdgpu::{Dispatch, Error, Line, Module, Work};
use kerf_model::{Argument, Executed, Launch, Question};
use std::process::Command;

pub fn is_installed() -> bool {
    ["clang-22", "ld.lld-22", "llvm-objdump-22"].iter().all(|tool| Command::new(tool).arg("--version").output().is_ok())
}

pub struct Built {
    image: Vec<u8>,
    pub lines: Vec<Line>,
}

pub fn build(ir: &str, architecture: &str, options: &[&str]) -> Built {
    let folder = tempfile::tempdir().unwrap();
    let run = |command: &mut Command| {
        let output = command.current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{:.3000}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    };
    std::fs::write(folder.path().join("in.ll"), ir).unwrap();
    let usual = ["--target=amdgcn-amd-amdhsa", "-nogpulib", &format!("-mcpu={architecture}"), "in.ll", "-o", "out"];
    run(Command::new("clang-22").args(usual).args(options));
    let lines = Line::all_in(&run(Command::new("llvm-objdump-22").args(["-d", "-z", "out"])));
    Built { image: std::fs::read(folder.path().join("out")).unwrap(), lines }
}

/// A kernel whose parameters are its buffers.
pub struct Call<'a> {
    pub kernel: &'a str,
    pub workgroups: [u32; 3],
    pub size: [u32; 3],
    pub question: Option<Question>,
}

impl<'a> Call<'a> {
    pub fn of(kernel: &'a str, workgroups: u32, size: u32) -> Self {
        Self { kernel, workgroups: [workgroups, 1, 1], size: [size, 1, 1], question: None }
    }

    pub fn run(&self, built: &Built, buffers: &mut [&mut [u32]]) -> Result<Vec<Executed>, Error> {
        let arguments = (0..buffers.len()).map(Argument::Buffer).collect();
        let launch = Launch { workgroup_size: self.size, shared_bytes: 0, arguments };
        let work = Work {
            modules: vec![Module { image: &built.image, lines: built.lines.clone(), variables: &[] }],
            dispatches: vec![Dispatch { module: 0, kernel: self.kernel, workgroups: self.workgroups, launch: &launch }],
            guard_bytes: 0,
        };
        let mut bytes: Vec<Vec<u8>> =
            buffers.iter().map(|words| words.iter().flat_map(|word| word.to_le_bytes()).collect()).collect();
        let mut slices: Vec<&mut [u8]> = bytes.iter_mut().map(Vec::as_mut_slice).collect();
        let lineage = match self.question {
            Some(question) => work.explain(&mut slices, question)?,
            None => work.run(&mut slices).map(|()| Vec::new())?,
        };
        for (words, bytes) in buffers.iter_mut().zip(&bytes) {
            words.iter_mut().zip(bytes.as_chunks().0).for_each(|(word, bytes)| *word = u32::from_le_bytes(*bytes));
        }
        Ok(lineage)
    }
}
