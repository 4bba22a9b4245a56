//! A host program in C, for an OpenCL runtime.

use super::subject::Subject;
use super::{File, host, spell};
use crate::finding::compiler_options;
use crate::quote::c_string;
use kerf_model::Language;

pub fn write(subject: &Subject) -> Result<Vec<File>, String> {
    let (job, is_spirv) = (subject.job, subject.job.language == Language::Spirv);
    if let Some(index) = (0..job.buffers.len()).find(|&index| host::is_variable(subject, index)) {
        return Err(format!("OpenCL cannot set the variable `{}` from outside", job.buffers[index].name));
    }
    let usual = if subject.is_translated() { vec!["-cl-std=CL3.0"] } else { Vec::new() };
    let options = subject.own_culprit().map_or(usual, compiler_options);
    let required_size = subject.options().subgroup.filter(|_| !is_spirv);
    let values = host::values(subject, &[])?
        .text("build_options", c_string(&options.join(" ")))
        .text("module", host::list(&spell::words(job.binary())))
        .text("module_size", job.binary().len())
        .text("required_size", required_size.unwrap_or_default())
        .switch("requires_size", required_size.is_some())
        .switch("spirv", is_spirv)
        .switch("runs", true);
    let mut files = vec![
        File::new("repro.c", values.fill(include_str!("../../templates/opencl.c.in"))),
        host::check_header(&values),
        File::new("cl_subset.h", include_str!("../../templates/cl_subset.h")),
        File::new("run.sh", include_str!("../../templates/opencl.sh")),
    ];
    files.extend(is_spirv.then(|| File::new("kernel.spvasm", job.source.as_str())));
    Ok(files)
}
