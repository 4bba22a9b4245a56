//! Which entry points run, and how often.

use crate::directive::{Directive, Origin, in_force, only, select};
use crate::error::{clip, suggestion};
use crate::{Case, Kernel};
use kerf_model::{Diagnostic, Interface, Span, limits};

pub struct Dispatch<'a> {
    /// In the kernel's list of entry points.
    pub entry: usize,
    /// Of the entry point.
    pub span: Option<Span>,
    pub workgroups: [u32; 3],
    /// The line that gives the counts.
    pub origin: Option<&'a Origin>,
}

pub struct EntryPoint<'a> {
    pub name: &'a str,
    aliases: &'a [String],
    span: Option<Span>,
}

impl Kernel {
    pub(crate) fn entry_points(&self) -> Vec<EntryPoint<'_>> {
        fn of(interface: &Interface) -> Vec<EntryPoint<'_>> {
            let entries = interface.entries.iter();
            entries.map(|entry| EntryPoint { name: &entry.name, aliases: &[], span: Some(entry.span) }).collect()
        }
        match self {
            Self::Wgsl(kernel) => of(kernel.interface()),
            Self::Vulkan(shader) => of(&shader.interface),
            Self::Script(_) => Vec::new(),
            Self::Native(exports) => (exports.kernels.iter())
                .map(|kernel| EntryPoint { name: &kernel.name, aliases: &kernel.aliases, span: kernel.span })
                .collect(),
        }
    }
}

/// Those that a name may mean: the one that has it, or else all that answer to it.
pub fn matching(entries: &[EntryPoint], name: &str) -> Vec<usize> {
    match entries.iter().position(|entry| entry.name == name) {
        Some(index) => vec![index],
        None => (0..entries.len()).filter(|&index| entries[index].aliases.iter().any(|alias| alias == name)).collect(),
    }
}

impl Case {
    pub(crate) fn dispatches(&self) -> Result<Vec<Dispatch<'_>>, Diagnostic> {
        let entry = only(
            "entry",
            select(&self.lines, |line| if let Directive::Entry(name) = line { Some(name) } else { None }),
        )?;
        let dispatch = only(
            "dispatch",
            select(&self.lines, |line| if let Directive::Dispatch(counts) = line { Some(*counts) } else { None }),
        )?;
        let passes = in_force(select(&self.lines, |line| match line {
            Directive::Pass { entry, workgroups } => Some((entry, *workgroups)),
            _ => None,
        }));
        let entries = self.kernel.entry_points();
        let dispatch_of =
            |entry: usize, workgroups, origin| Dispatch { entry, span: entries[entry].span, workgroups, origin };
        let Some(&(_, first_pass)) = passes.first() else {
            let entry =
                entry.map_or_else(|| self.sole_entry(&entries), |(name, origin)| find_entry(&entries, name, origin))?;
            let (workgroups, origin) = dispatch.unzip();
            return Ok(vec![dispatch_of(entry, workgroups.unwrap_or([1; 3]), origin)]);
        };
        let overruled = |origin: &&Origin| matches!((origin, first_pass), (Origin::File(_), Origin::Set(_)));
        if let Some(rival) =
            [entry.unzip().1, dispatch.unzip().1].into_iter().flatten().find(|origin| !overruled(origin))
        {
            return Err(rival.error("a case with `pass` lines takes neither `entry` nor `dispatch`"));
        }
        limits::PASSES.check(passes.len() as u64).map_err(|cause| first_pass.error(cause))?;
        let dispatches = passes.into_iter().map(|((name, workgroups), origin)| {
            Ok(dispatch_of(find_entry(&entries, name, origin)?, workgroups, Some(origin)))
        });
        dispatches.collect()
    }

    fn sole_entry(&self, entries: &[EntryPoint]) -> Result<usize, Diagnostic> {
        match entries {
            [] => Err(Diagnostic::error("the kernel has no `@compute` entry point")),
            [_] => Ok(0),
            [first, second, ..] => {
                let names: Vec<&str> = entries.iter().take(16).map(|entry| entry.name).collect();
                let example = self.example(&format!("entry {}", first.name));
                let message =
                    format!("there are several entry points ({}); choose one, as in {example}", names.join(", "));
                Err(Diagnostic::error(message).at(second.span))
            }
        }
    }
}

fn find_entry(entries: &[EntryPoint], name: &str, origin: &Origin) -> Result<usize, Diagnostic> {
    match matching(entries, name)[..] {
        [index] => Ok(index),
        [] => {
            let hint = suggestion(name, entries.iter().map(|entry| entry.name));
            Err(origin.error(format!("the kernel has no compute entry point `{}`{hint}", clip(name))))
        }
        [first, second, ..] => {
            let (first, second) = (entries[first].name, entries[second].name);
            Err(origin.error(format!("`{}` could be `{first}` or `{second}`; write it in full", clip(name))))
        }
    }
}
