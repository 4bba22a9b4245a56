//! A `.cu` or `.hip` file with `main`. Like kerf it compiles with NVRTC or hiprtc, which are the suspects, and which
//! differ from nvcc and hipcc in their headers and their front ends.

use super::form::fails_to_compile;
use super::subject::Subject;
use super::{File, Form, command, host};
use crate::finding::compiler_options;
use kerf_model::Language;

/// The template has CUDA's names. Each comes before those that are a part of it.
const HIP_NAMES: [(&str, &str); 18] = [
    ("nvrtc", "hiprtc"),
    ("NVRTC_", "HIPRTC_"),
    ("CUDA_SUCCESS", "hipSuccess"),
    ("CUresult", "hipError_t"),
    ("CUmodule", "hipModule_t"),
    ("CUfunction", "hipFunction_t"),
    ("CUdeviceptr", "hipDeviceptr_t"),
    ("cuInit", "hipInit"),
    ("cuDeviceGet", "hipDeviceGet"),
    ("CUdevice", "hipDevice_t"),
    ("cuModule", "hipModule"),
    ("cuMemAlloc", "hipMalloc"),
    ("cuMemFree", "hipFree"),
    ("cuMemcpy", "hipMemcpy"),
    ("cuLaunchKernel", "hipModuleLaunchKernel"),
    ("cuCtxSynchronize", "hipDeviceSynchronize"),
    ("kernel.cu", "kernel.hip"),
    ("NVRTC", "hiprtc"),
];

pub fn write(subject: &Subject) -> Result<Vec<File>, String> {
    let (is_hip, culprit) = (subject.form == Form::Hip, subject.own_culprit());
    let steps = culprit.map_or(&[][..], |culprit| &culprit.outcome.route.steps);
    // A route that ends in an architecture, and not in a device, has only been compiled.
    let runs = steps.last().is_none_or(|step| step.output.is_none());
    let is_prebuilt = matches!(subject.job.language, Language::Ptx | Language::Llvm);
    if is_prebuilt && !runs && culprit.is_some_and(fails_to_compile) {
        return Err("the compiler failed, and its command line shows that".into());
    }
    // Without an architecture, hiprtc takes the device's, and the CUDA driver compiles PTX for its own.
    let usual = if is_hip { "-std=c++17" } else { "--gpu-architecture=compute_75" };
    let options = culprit.map_or(vec![usual], compiler_options);
    let as_ptx = !is_hip && (culprit.is_none() || steps.iter().any(|step| step.output.as_deref() == Some("ptx")));
    let (kernel, build) = if is_prebuilt { command::prebuild(subject) } else { (None, String::new()) };
    let source = if is_hip { "repro.hip" } else { "repro.cu" };
    let values = host::values(subject, &options)?
        .text(
            "image",
            if as_ptx {
                "PTX"
            } else if is_hip {
                "Code"
            } else {
                "CUBIN"
            },
        )
        .text("source", source)
        .text("prebuild", build)
        .switch("hip", is_hip)
        .switch("runs", runs)
        .switch("prebuilt", is_prebuilt)
        .switch("mangled", !subject.is_translated());
    let mut template = include_str!("../../templates/rtc.cu.in").to_owned();
    if is_hip {
        template = HIP_NAMES.iter().fold(template, |text, (cuda, hip)| text.replace(cuda, hip));
    }
    let mut files = vec![
        File::new(source, values.fill(&template)),
        host::check_header(&values),
        File::new("run.sh", values.fill(include_str!("../../templates/rtc.sh.in"))),
    ];
    files.extend(is_hip.then(|| File::new("hip_subset.h", include_str!("../../templates/hip_subset.h"))));
    files.extend(kernel);
    Ok(files)
}
