//! Which entry points run, how often, and with which overrides.

use crate::directive::{Directive, Origin, in_force, only, select};
use crate::error::{clip, suggestion};
use crate::{Case, number};
use kerf_model::{Constant, Diagnostic, Entry, Override, limits};

pub struct Dispatch<'a> {
    pub entry: &'a Entry,
    pub workgroups: [u32; 3],
    /// The line that gives the counts.
    origin: Option<&'a Origin>,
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
        let Some(&(_, first_pass)) = passes.first() else {
            let entry = entry.map_or_else(|| self.sole_entry(), |(name, origin)| self.entry(name, origin))?;
            let (workgroups, origin) = dispatch.unzip();
            return Ok(vec![Dispatch { entry, workgroups: workgroups.unwrap_or([1; 3]), origin }]);
        };
        let overruled = |origin: &&Origin| matches!((origin, first_pass), (Origin::File(_), Origin::Set(_)));
        if let Some(rival) =
            [entry.unzip().1, dispatch.unzip().1].into_iter().flatten().find(|origin| !overruled(origin))
        {
            return Err(rival.error("a case with `pass` lines takes neither `entry` nor `dispatch`"));
        }
        limits::PASSES.check(passes.len() as u64).map_err(|cause| first_pass.error(cause))?;
        let dispatches = passes.into_iter().map(|((name, workgroups), origin)| {
            Ok(Dispatch { entry: self.entry(name, origin)?, workgroups, origin: Some(origin) })
        });
        dispatches.collect()
    }

    fn entry(&self, name: &str, origin: &Origin) -> Result<&Entry, Diagnostic> {
        let entries = &self.kernel.interface().entries;
        entries.iter().find(|entry| entry.name == name).ok_or_else(|| {
            let hint = suggestion(name, entries.iter().map(|entry| entry.name.as_str()));
            origin.error(format!("the kernel has no compute entry point `{}`{hint}", clip(name)))
        })
    }

    fn sole_entry(&self) -> Result<&Entry, Diagnostic> {
        match &self.kernel.interface().entries[..] {
            [] => Err(Diagnostic::error("the kernel has no `@compute` entry point")),
            [entry] => Ok(entry),
            entries @ [first, second, ..] => {
                let names: Vec<&str> = entries.iter().take(16).map(|entry| entry.name.as_str()).collect();
                let choose = format!("choose one, as in `// kerf: entry {}`", first.name);
                Err(Diagnostic::error(format!("there are several entry points ({}); {choose}", names.join(", ")))
                    .at(second.span))
            }
        }
    }

    /// The overrides that `scalar` lines set.
    pub(crate) fn constants(&self) -> Result<Vec<Constant>, Diagnostic> {
        let overrides = &self.kernel.interface().overrides;
        let mut lines = vec![Vec::new(); overrides.len()];
        for line in &self.lines {
            let Directive::Scalar { name, scalar, value } = &line.directive else { continue };
            let is_named = |known: &Override| known.name == *name || known.id.is_some_and(|id| name.parse() == Ok(id));
            let index = overrides.iter().position(is_named).ok_or_else(|| {
                let hint = suggestion(name, overrides.iter().map(|known| known.name.as_str()));
                line.origin.error(format!("the kernel has no override `{}`{hint}", clip(name)))
            })?;
            lines[index].push(((*scalar, value), &line.origin));
        }
        let mut constants = Vec::new();
        for (Override { name, id, scalar, .. }, lines) in overrides.iter().zip(lines) {
            let Some(((named, value), origin)) = only(&format!("scalar {name}"), lines)? else { continue };
            if let Some(named) = named.filter(|named| named != scalar) {
                return Err(origin.error(format!("the override `{name}` is {scalar}, not {named}")));
            }
            let bits = number::bits(value, *scalar).map_err(|cause| origin.error(cause))?;
            if !scalar.to_f64(bits).is_finite() {
                return Err(origin.error("an override must be finite"));
            }
            constants.push(Constant { name: name.clone(), id: *id, scalar: *scalar, bits });
        }
        Ok(constants)
    }

    /// The overrides that the dispatches need and that have no value.
    pub(crate) fn missing_overrides(&self, dispatches: &[Dispatch], constants: &[Constant]) -> Vec<&Override> {
        let overrides = self.kernel.interface().overrides.iter().enumerate();
        let used =
            overrides.filter(|(index, _)| dispatches.iter().any(|dispatch| dispatch.entry.overrides.contains(index)));
        let is_set =
            |known: &Override| known.has_default || constants.iter().any(|constant| constant.name == known.name);
        used.map(|(_, known)| known).filter(|known| !is_set(known)).collect()
    }

    /// Checks the number of invocations, and returns that of the largest pass.
    pub(crate) fn most_invocations(&self, dispatches: &[Dispatch], constants: &[Constant]) -> Result<u64, Diagnostic> {
        if let Some(Override { name, scalar, span, .. }) = self.missing_overrides(dispatches, constants).first() {
            let message =
                format!("the override `{name}` has no default; add `// kerf: scalar {name} {scalar} = VALUE`");
            return Err(Diagnostic::error(message).at(*span));
        }
        let (mut total, mut most) = (0u64, 0);
        for Dispatch { entry, workgroups, origin } in dispatches {
            let size = self.kernel.workgroup_size(&entry.name, constants)?;
            let invocations =
                size.iter().chain(workgroups).fold(1u64, |product, &count| product.saturating_mul(count.into()));
            (total, most) = (total.saturating_add(invocations), most.max(invocations));
            limits::INVOCATIONS
                .check(total)
                .map_err(|cause| origin.unwrap_or(&Origin::File(entry.span)).error(cause))?;
        }
        Ok(most)
    }
}
