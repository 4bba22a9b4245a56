//! Lays the `buffer` or `expect` lines of one variable out as bytes.
//!
//! Lines with a type and no path give raw bytes, one after another. All others go by the kernel's
//! types, and lie on top of the raw bytes.

use crate::directive::{Data, Origin};
use crate::files::Files;
use crate::generate::Run;
use crate::path::{Part, Selection};
use kerf_model::{Diagnostic, Leaf, Scalar, Type};
use std::collections::HashMap;
use std::ops::{ControlFlow, Range};

type Runs<'a> = Vec<(Run<'a>, &'a Origin)>;

/// The lines for one variable, measured but not yet generated.
pub struct Contents<'a> {
    raw: Vec<(Scalar, Runs<'a>)>,
    fields: Vec<(Selection, Runs<'a>)>,
    pub raw_size: u64,
    /// The most elements of the runtime-sized array that a path needs.
    pub runtime_length: Option<u64>,
}

impl<'a> Contents<'a> {
    pub fn measure(ty: &Type, lines: &[(&'a Data, &'a Origin)], files: &dyn Files) -> Result<Self, Diagnostic> {
        let mut contents = Self { raw: Vec::new(), fields: Vec::new(), raw_size: 0, runtime_length: None };
        let mut paths: HashMap<&[Part], usize> = HashMap::new();
        let mut last_lines = Vec::new();
        for &(data, origin) in lines {
            let runs = |scalar| -> Result<Runs<'a>, Diagnostic> {
                let run =
                    |item| Run::new(item, scalar, files).map(|run| (run, origin)).map_err(|cause| origin.error(cause));
                data.items.iter().map(run).collect()
            };
            if let (Some(scalar), []) = (data.scalar, &data.path.parts[..]) {
                let runs = runs(Some(scalar))?;
                contents.raw_size = contents.raw_size.saturating_add(count(&runs).saturating_mul(scalar.size() as u64));
                contents.raw.push((scalar, runs));
                continue;
            }
            let selection = Selection::new(ty, &data.path.parts).map_err(|cause| origin.error(cause))?;
            let scalar = selection.ty.sole_scalar();
            if let Some(named) = data.scalar.filter(|&named| Some(named) != scalar) {
                return Err(origin.error(format!("`{}` holds `{}`, not {named}", data.path, selection.ty)));
            }
            let index = *paths.entry(&data.path.parts).or_insert_with(|| {
                contents.fields.push((selection, Vec::new()));
                last_lines.push((data, origin));
                contents.fields.len() - 1
            });
            contents.fields[index].1.extend(runs(scalar)?);
            last_lines[index] = (data, origin);
        }
        for ((selection, runs), (data, origin)) in contents.fields.iter_mut().zip(last_lines) {
            let length =
                selection.fit(count(runs)).map_err(|cause| origin.error(format!("`{}` {cause}", data.path)))?;
            contents.runtime_length = contents.runtime_length.max(length);
        }
        Ok(contents)
    }

    pub fn has_raw_lines(&self) -> bool {
        !self.raw.is_empty()
    }

    /// Writes the values, and tells `wrote` where. `bytes` must be large enough for all of them.
    pub fn write(
        self,
        bytes: &mut [u8],
        files: &dyn Files,
        mut wrote: impl FnMut(Range<usize>),
    ) -> Result<(), Diagnostic> {
        let mut offset = 0;
        for (scalar, runs) in self.raw {
            for (mut run, origin) in runs {
                run.load(files).map_err(|cause| origin.error(cause))?;
                for index in 0..run.count {
                    scalar.write(bytes, offset, run.value(index, scalar).map_err(|cause| origin.error(cause))?);
                    offset += scalar.size();
                }
            }
        }
        wrote(0..offset);
        for (selection, mut runs) in self.fields {
            runs.retain(|(run, _)| run.count > 0);
            for (run, origin) in &mut runs {
                run.load(files).map_err(|cause| origin.error(cause))?;
            }
            let (mut current, mut index, mut failure) = (0, 0, None);
            let _ = selection.visit(bytes.len(), &mut |Leaf { offset, scalar }| {
                let Some((run, origin)) = runs.get_mut(current) else { return ControlFlow::Break(()) };
                match run.value(index, scalar) {
                    Ok(bits) => scalar.write(bytes, offset, bits),
                    Err(cause) => {
                        failure = Some(origin.error(cause));
                        return ControlFlow::Break(());
                    }
                }
                wrote(offset..offset + scalar.size());
                (current, index) = if index + 1 < run.count { (current, index + 1) } else { (current + 1, 0) };
                ControlFlow::Continue(())
            });
            failure.map_or(Ok(()), Err)?;
        }
        Ok(())
    }
}

fn count(runs: &Runs) -> u64 {
    runs.iter().fold(0, |total, (run, _)| total.saturating_add(run.count))
}
