mod assembly;
mod device_source;
mod includes;
mod mutations;
mod signatures;

use kerf_model::{Diagnostic, Passing, Signature};
use kerf_native::c::{self, Dialect, Reading, Request};

fn read(source: &str, dialect: Dialect, entries: &[&str]) -> Reading {
    c::read(source, &Request { dialect, defines: &[], include_folders: &[], read_header: &|_| Ok(None), entries })
        .unwrap()
}

fn read_with(source: &str, defines: &[&str], headers: &[(&str, &str)]) -> Result<Reading, Diagnostic> {
    let read_header = |path: &str| Ok(headers.iter().find(|(name, _)| *name == path).map(|(_, text)| text.to_string()));
    let defines: Vec<String> = defines.iter().map(|define| define.to_string()).collect();
    let (dialect, include_folders) = (Dialect::Cuda, &["/inc".to_owned()]);
    c::read(source, &Request { dialect, defines: &defines, include_folders, read_header: &read_header, entries: &[] })
}

/// Kernels in short: `k(a: *const f32/4, n: i32/4)`, with each type's size.
fn summary(kernels: &[Signature]) -> String {
    let parameter = |parameter: &kerf_model::Parameter| {
        let shape = |shape: &kerf_model::Shape| format!("{}/{}", shape.ty, shape.size);
        let passing = match &parameter.passing {
            Passing::Pointer { element, writable } => {
                format!("*{}{}", if *writable { "" } else { "const " }, element.as_ref().map_or("?".into(), shape))
            }
            Passing::Value(value) => shape(value),
            Passing::Local => "local".into(),
            Passing::Unknown => "?".into(),
            Passing::Opaque(_) => "opaque".into(),
        };
        format!("{}: {passing}", parameter.name.as_deref().unwrap_or("_"))
    };
    let kernel =
        |it: &Signature| format!("{}({})", it.name, it.parameters.iter().map(parameter).collect::<Vec<_>>().join(", "));
    kernels.iter().map(kernel).collect::<Vec<_>>().join("; ")
}
