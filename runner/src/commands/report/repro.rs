//! Makes the reproducer, with what only a worker may translate, and writes it to the disk.

use crate::backends::{self, translation};
use crate::catalog::Catalog;
use crate::pool::Pool;
use crate::worker::ask_naga;
use crate::worker::{Order, Work};
use anyhow::{Context, Result, ensure};
use kerf_case::{Case, NoFiles};
use kerf_model::{Language, TargetKind, TargetSpec};
use kerf_report::{Finding, Form, Reproducer, Translation, shell_word};
use kerf_verdict::{Selection, Trial};
use std::borrow::Cow;
use std::fs;
use std::io::Write;
use std::path::Path;

/// In the chosen form, or else the first of the suspect's own that can show the finding.
pub async fn make(finding: &Finding<'_>, chosen: Option<Form>, pool: &Pool) -> Result<Reproducer, String> {
    let mut made = Err("there is no finding to reproduce; `--as` writes a program that checks the case".into());
    for form in chosen.map_or_else(|| Form::suited_to(finding), |form| vec![form]) {
        made = make_as(finding, form, pool).await;
        if made.is_ok() {
            break;
        }
    }
    made
}

async fn make_as(finding: &Finding<'_>, form: Form, pool: &Pool) -> Result<Reproducer, String> {
    let Ok(Some(language)) = form.translation(finding) else { return kerf_report::reproducer(finding, form, None) };
    let cannot = |why: String| format!("no {} can be written: {why}", form.description());
    let culprit = form.culprit(finding);
    let write = async |is_plain| {
        let translation = translate(finding, language, culprit, is_plain).await.map_err(cannot)?;
        kerf_report::reproducer(finding, form, Some(&translation))
    };
    let Some(driver) = culprit.filter(|culprit| form == Form::Amber && culprit.target.kind == TargetKind::Vulkan)
    else {
        return write(true).await;
    };
    // wgpu fits its SPIR-V to the device, so the script's may differ in just what the bug needs.
    for is_plain in [true, false] {
        let script = write(is_plain).await?;
        if shows_fault(&script, finding.runs_needed(), driver, pool).await {
            return Ok(script);
        }
    }
    Err(cannot(format!("naga's SPIR-V alone does not show {} to be at fault; try `--as wgpu`", driver.target)))
}

async fn translate(
    finding: &Finding<'_>,
    language: Language,
    culprit: Option<&Trial>,
    is_plain: bool,
) -> Result<Translation, String> {
    let (job, target) = (Cow::Borrowed(&finding.plan.job), culprit.map(|culprit| culprit.target.clone()));
    let order = Order::Translate(Box::new(translation::Request { job, language, target, is_plain }));
    match ask_naga(&order).await.map_err(|error| error.to_string())? {
        Work::Translated(translation) => translation.map(|translation| *translation),
        Work::Outcome(failure) => Err(format!("naga failed: {}", failure.message.unwrap_or_default())),
        _ => unreachable!("that answers another order"),
    }
}

/// `ref` reads the script too, so a driver is not blamed for SPIR-V that naga got wrong or left undefined.
async fn shows_fault(script: &Reproducer, runs: u32, driver: &Trial, pool: &Pool) -> bool {
    let text = String::from_utf8_lossy(&script.files[0].bytes);
    let Ok(plan) = Case::read(&text, Some("amber"), &[]).and_then(|case| case.plan(&NoFiles)) else { return false };
    let plan = kerf_case::Plan { repeat: runs, ..plan };
    let selection = Selection { targets: vec![TargetSpec::reference(), driver.target.clone()], named: true };
    let examination = kerf_verdict::examine(&plan, &selection, pool).await;
    let finding =
        Finding { case: &text, extension: "amber", plan: &plan, examination: &examination, link: None, system: "" };
    let is_only_suspect =
        examination.report.suspect.as_ref() == driver.outcome.route.steps.last().map(|step| &step.tool);
    is_only_suspect && finding.culprits().iter().any(|culprit| culprit.outcome.status == driver.outcome.status)
}

/// Writes nothing if one of its names is taken.
pub fn save(folder: &Path, reproducer: &Reproducer) -> Result<()> {
    for file in &reproducer.files {
        let path = folder.join(&file.path);
        ensure!(path.symlink_metadata().is_err(), "{} is there already; give `--repro` a new folder", path.display());
    }
    reproducer.files.iter().try_for_each(|file| {
        let path = folder.join(&file.path);
        let write = || {
            path.parent().into_iter().try_for_each(fs::create_dir_all)?;
            fs::File::create_new(&path)?.write_all(&file.bytes)
        };
        write().with_context(|| format!("cannot write {}", path.display()))
    })
}

/// Says how to run it here on the suspect's driver, which kerf may have found where nothing else looks.
pub async fn announce(folder: &Path, reproducer: &Reproducer, finding: &Finding<'_>, catalog: &Catalog) {
    let Reproducer { form, files, command, .. } = reproducer;
    let trials = finding.examination.trials.iter().filter(|trial| !trial.is_reference());
    let mut words = Vec::new();
    if let Some(trial) = form.culprit(finding).into_iter().chain(trials).find(|trial| form.runs_on(trial.target.kind))
        && let (Some(backend), Ok(found)) = (backends::find(trial.target.kind), catalog.resolve(&trial.target).await)
    {
        let variables = backend.reproducer_environment(&backend.driver_for(&found.driver, &trial.target)).into_iter();
        words.extend(variables.map(|(name, value)| format!("{name}={} ", shell_word(&value.to_string_lossy()))));
    }
    let (main, folder) = (folder.join(&files[0].path), std::path::absolute(folder).unwrap_or(folder.into()));
    anstream::eprintln!("wrote the {} {}; to run it here:", form.description(), main.display());
    anstream::eprintln!("  cd {} && {}{command}", shell_word(&folder.to_string_lossy()), words.concat());
}
