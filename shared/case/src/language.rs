//! Which language a case is in.

use crate::error::{clip, suggestion};
use crate::{CaseError, Options, comments};
use kerf_model::Language;

/// Each language's extensions, which a `language` line may use too.
const EXTENSIONS: [(Language, &[&str]); 10] = [
    (Language::Wgsl, &["wgsl", "wesl"]),
    (Language::Cuda, &["cu", "cuh"]),
    (Language::Hip, &["hip"]),
    (Language::Opencl, &["cl"]),
    (Language::Ptx, &["ptx"]),
    (Language::Llvm, &["ll"]),
    (Language::Spirv, &["spv", "spvasm"]),
    (Language::Glsl, &["comp", "glsl"]),
    (Language::Amber, &["amber"]),
    (Language::Vkscript, &["vkscript", "shader_test", "vk_shader_test"]),
];
/// Of GLSL for the stages of a graphics pipeline.
const GRAPHICS: [&str; 5] = ["vert", "frag", "geom", "tesc", "tese"];

/// `extension` comes without its dot, in any case.
pub fn language_of_extension(extension: &str) -> Option<Language> {
    let is_among = |known: &[&str]| known.iter().any(|known| known.eq_ignore_ascii_case(extension));
    EXTENSIONS.iter().find(|(_, known)| is_among(known)).map(|(language, _)| *language)
}

/// The usual one for a case as text.
pub fn text_extension(language: Language) -> &'static str {
    let found = EXTENSIONS.iter().find(|(own, _)| *own == language && language != Language::Spirv);
    found.map_or("spvasm", |(_, extensions)| extensions[0])
}

/// What starts a comment that can hold a directive.
pub fn comment_marker(language: Language) -> &'static str {
    match language {
        Language::Llvm | Language::Spirv | Language::VulkanSpirv => ";",
        Language::Amber | Language::Vkscript => "#",
        _ => "//",
    }
}

pub fn named(name: &str) -> Result<Language, String> {
    let all = EXTENSIONS.map(|(language, _)| language);
    let found = all.into_iter().find(|language| language.name().eq_ignore_ascii_case(name));
    found.or_else(|| language_of_extension(name)).ok_or_else(|| {
        format!("this version of kerf has no language `{}`{}", clip(name), suggestion(name, all.map(Language::name)))
    })
}

/// A `language` line decides, then the extension, then how the text starts. The line is looked for
/// in every style of comment, since the style depends on it.
pub fn detect(bytes: &[u8], text: &str, options: &Options) -> Result<Language, CaseError> {
    if kerf_spirv::is_binary(bytes) {
        return Ok(Language::Spirv);
    }
    // A disassembly may quote the GLSL that it was compiled from, `language` line and all.
    let quotation = text.find("OpSource ").filter(|_| by_start(text) == Some(Language::Spirv));
    let written = text[..quotation.unwrap_or(text.len())].lines().filter_map(comments::in_any_style);
    let given = options.sets.iter().map(|set| comments::without_marker(set));
    let mut stated = written.chain(given).filter_map(comments::language_name).filter_map(|name| named(name).ok());
    let extension = options.extension.unwrap_or_default().to_ascii_lowercase();
    match stated.next_back().or_else(|| language_of_extension(&extension)) {
        None if GRAPHICS.contains(&extension.as_str()) => {
            Err(CaseError::malformed(format!("`.{extension}` is for graphics, and kerf runs only compute shaders")))
        }
        // Files named `.amber` hold either language.
        Some(Language::Amber) if kerf_script::is_vkscript(text) => Ok(Language::Vkscript),
        language => Ok(language.or_else(|| by_start(text)).unwrap_or(Language::Wgsl)),
    }
}

/// No WGSL starts in any of these ways.
fn by_start(text: &str) -> Option<Language> {
    let mut lines = text.lines().map(str::trim);
    let first = lines.find(|line| !line.is_empty() && !line.starts_with("//") && !line.starts_with(';'))?;
    match first.split_whitespace().next()? {
        "#!amber" => Some(Language::Amber),
        "#version" => Some(Language::Glsl),
        "target" | "source_filename" | "define" | "declare" => Some(Language::Llvm),
        "OpCapability" => Some(Language::Spirv),
        _ => kerf_script::is_vkscript(text).then_some(Language::Vkscript),
    }
}
