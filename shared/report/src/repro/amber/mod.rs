//! An Amber script, for a Vulkan driver. It is written for Amber itself, whose reader is stricter than kerf's.

mod data;
mod shader;

use super::File;
use super::expected::Expected;
use super::subject::Subject;
use crate::issue;
use data::Data;
use kerf_model::{Binding, Language, Pass, Pipeline, Space, TextureAccess};
use shader::Shader;

pub fn write(subject: &Subject) -> Result<Vec<File>, String> {
    let job = subject.job;
    let shaders: Vec<Shader> = job.modules.iter().map(|module| Shader::new(&module.bytes)).collect::<Result<_, _>>()?;
    let script = match own_script(subject) {
        Some(script) => script,
        None => File::new("repro.amber", script(subject, &shaders)?),
    };
    let minor_version = shaders.iter().map(|shader| shader.minor_version).max().unwrap_or(0);
    let values = subject.values("#").text("script", &script.path).text(
        "vulkan",
        match minor_version {
            ..=3 => "1.1",
            4 | 5 => "1.2",
            _ => "1.3",
        },
    );
    Ok(vec![script, File::new("run.sh", values.fill(include_str!("../../../templates/amber.sh.in")))])
}

/// A case that is a script already is the best reproducer, if its own expectations show the bug.
fn own_script(subject: &Subject) -> Option<File> {
    let (finding, extension) = (subject.finding, issue::extension(subject.finding));
    let (plan, language) = (finding.plan, kerf_case::language_of_extension(&extension)?);
    let by_script = |index: usize| {
        let output = plan.outputs.iter().find(|output| output.buffer == index);
        output.map(|output| Expected::new(output, plan.job.buffers[index].bytes.len(), None)).unwrap_or_default()
    };
    let is_script = matches!(language, Language::Amber | Language::Vkscript);
    (is_script && subject.shows_bug(&(0..plan.job.buffers.len()).map(by_script).collect::<Vec<_>>()))
        .then(|| File::new(format!("repro.{extension}"), finding.case))
}

fn script(subject: &Subject, shaders: &[Shader]) -> Result<String, String> {
    let job = subject.job;
    let data = job
        .buffers
        .iter()
        .zip(&subject.expected)
        .enumerate()
        .map(|(index, (it, expected))| Data::new(index, it, expected));
    let data: Vec<Data> = data.collect::<Result<_, _>>()?;
    if !subject.shows_bug(&data.iter().map(|data| data.checked.clone()).collect::<Vec<_>>()) {
        return Err("Amber's `EXPECT` cannot say what tells the right result from the wrong one".into());
    }
    let mut needs: Vec<String> = shaders.iter().flat_map(|shader| shader.needs.clone()).collect();
    if subject.options().subgroup.is_some() {
        needs.extend(shader::needs("SubgroupSizeControl.subgroupSizeControl", "VK_EXT_subgroup_size_control"));
    }
    needs.sort();
    needs.dedup();
    needs.push(format!("SET ENGINE_DATA fence_timeout_ms {}", (job.timeout_seconds * 1000.0).ceil()));
    let mut parts = vec![format!("#!amber\n{}", subject.header("#")), needs.join("\n")];
    parts.extend(shaders.iter().enumerate().map(|(index, shader)| shader.declaration(index)));
    parts.extend(data.iter().map(|data| data.declaration.clone()));
    parts.extend(shaders.iter().any(|shader| shader.has_sampled_images).then(|| "SAMPLER nearest".into()));
    let (mut pipelines, mut runs) = (Vec::new(), Vec::new());
    for pass @ Pass { workgroups: [x, y, z], .. } in &job.passes {
        let settings = settings(subject, pass, shaders, &data)?;
        let index = pipelines.iter().position(|known| *known == settings).unwrap_or(pipelines.len());
        if index == pipelines.len() {
            parts.push(format!("PIPELINE compute pipeline{index}\n  {}\nEND", settings.join("\n  ")));
            pipelines.push(settings);
        }
        runs.push(format!("RUN pipeline{index} {x} {y} {z}"));
    }
    parts.push(runs.join("\n"));
    parts.extend(data.iter().map(|data| data.expectations.join("\n")).filter(|lines| !lines.is_empty()));
    Ok(parts.join("\n\n") + "\n")
}

/// Whether Amber and kerf both read it as one name.
fn is_word(name: &str) -> bool {
    name.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
        && name.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
        && !name.eq_ignore_ascii_case("nan")
}

fn settings(subject: &Subject, pass: &Pass, shaders: &[Shader], data: &[Data]) -> Result<Vec<String>, String> {
    let Pipeline { module, bindings, constants, transfers } = pass.pipeline.as_ref().ok_or("a pass has no pipeline")?;
    if !transfers.is_empty() {
        return Err("the script changes buffers between its runs; give it an expectation that shows the bug".into());
    }
    if !is_word(&pass.entry) {
        return Err(format!("Amber cannot name the entry point `{}`", pass.entry));
    }
    let mut attach = format!("ATTACH shader{module} ENTRY_POINT {}", shader::harmless(&pass.entry));
    for constant in constants {
        let id = constant.id.filter(|_| constant.scalar.size() == 4);
        let id = id.ok_or_else(|| format!("Amber sets only constants of 32 bits, and `{}` is none", constant.name))?;
        attach += &format!(" SPECIALIZE {id} AS uint32 {}", constant.bits);
    }
    let mut settings = vec![attach];
    if let Some(size) = subject.options().subgroup {
        settings.push(format!("SUBGROUP shader{module}\n    REQUIRED_SIZE {size}\n  END"));
    }
    let mut bindings = bindings.clone();
    let place = |binding: &Binding| (binding.space == Space::Immediate, binding.slot);
    bindings.sort_by_key(|binding| (place(binding), binding.element));
    bindings.dedup_by_key(|binding| (place(binding), binding.element));
    for array in bindings.chunk_by(|a, b| place(a) == place(b)) {
        let Binding { buffer, slot, space, .. } = array[0];
        let kind = match (subject.job.buffers[buffer].texture.map(|texture| texture.access), space) {
            (Some(TextureAccess::Sampled), _) if shaders[*module].has_sampled_images => {
                "combined_image_sampler SAMPLER nearest"
            }
            (Some(TextureAccess::Sampled), _) => "sampled_image",
            (Some(_), _) => "storage_image",
            (_, Space::Immediate) => "push_constant",
            (_, Space::Uniform) => "uniform",
            _ => "storage",
        };
        let names: Vec<&str> = array.iter().map(|binding| data[binding.buffer].name.as_str()).collect();
        let object = if names.len() == 1 { "BUFFER" } else { "BUFFER_ARRAY" };
        let mut line = format!("BIND {object} {} AS {kind}", names.join(" "));
        if space != Space::Immediate {
            line += &format!(" DESCRIPTOR_SET {} BINDING {}", slot.group, slot.binding);
        }
        settings.push(line);
    }
    Ok(settings)
}
