//! This machine, as a bug report names it: never by its own name or a user's.

use crate::backends::Class;
use crate::catalog::Catalog;
use crate::sharing;
use kerf_bisect::Bisection;
use kerf_model::Outcome;
use kerf_verdict::Examination;
use std::fs::read_to_string;

/// The operating system, the CPU, and the GPUs that ran the case, whose names no route need have. Then the
/// devices of runners.
pub async fn describe(examination: &Examination, catalog: &Catalog) -> String {
    let kernel = read_to_string("/proc/sys/kernel/osrelease").ok().map(|release| format!("Linux {}", release.trim()));
    let mut parts: Vec<String> = [Some(sharing::system()), kernel, cpu()].into_iter().flatten().collect();
    for trial in &examination.trials {
        if let Ok(found) = catalog.resolve(&trial.target).await
            && found.device.class == Class::Gpu
            && !parts.contains(&found.device.name)
        {
            parts.push(found.device.name.clone());
        }
    }
    let mut text = parts.join(", ");
    for Outcome { route, device, .. } in examination.trials.iter().map(|trial| &trial.outcome) {
        let remote = route.runner.as_ref().zip(device.as_ref());
        let part = remote.map(|(runner, device)| format!("; on the runner {runner}: {device}"));
        text.extend(part.filter(|part| !text.contains(part)));
    }
    text
}

/// Logs and stacks name the files of toolchains, which are often in the user's home folder.
pub fn hide_home(Examination { report, trials }: &mut Examination, bisection: Option<&mut Bisection>) {
    let Some(home) = dirs::home_dir().filter(|home| home.parent().is_some()) else { return };
    let home = home.join("").display().to_string();
    let of_trials = trials.iter_mut().map(|trial| (&mut trial.outcome.log, &mut trial.outcome.message));
    for (log, message) in of_trials.chain(report.targets.iter_mut().map(|it| (&mut it.log, &mut it.message))) {
        message.iter_mut().chain([log]).for_each(|text| *text = text.replace(&home, "~/"));
    }
    bisection.into_iter().flat_map(Bisection::quotations).for_each(|text| *text = text.replace(&home, "~/"));
}

fn cpu() -> Option<String> {
    let text = read_to_string("/proc/cpuinfo").ok()?;
    Some(text.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'))?.1.trim().into())
}
