//! The target under each of its toolchains. There are few, and a bug may come and go, so all are tried.

use crate::Host;
use crate::probe::{Probe, Prober, State};
use kerf_model::{Language, Outcome, TargetInfo, TargetSpec, version_numbers};
use kerf_verdict::{Examination, Trial};
use serde::Serialize;

/// As the value of `toolchain=`, for [`Host::find`].
pub const EVERY_TOOLCHAIN: &str = "*";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct History {
    /// The oldest first.
    pub toolchains: Vec<Toolchain>,
    pub boundaries: Vec<Boundary>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Toolchain {
    pub target: TargetSpec,
    /// Such as `NVRTC 12.1`.
    pub name: String,
    pub state: State,
    /// Why it is skipped, or how a bad one differs from the finding.
    pub remark: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Change {
    Regression,
    Fix,
}

/// A good and a bad toolchain with only skipped ones between them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Boundary {
    pub change: Change,
    pub older: String,
    pub newer: String,
    /// With any, the change is somewhere in that range.
    pub skipped: Vec<String>,
    /// Whether both sides have come out the same a second time.
    pub is_confirmed: bool,
}

pub async fn trace(prober: &mut Prober<'_, impl Host>, subject: &Trial) -> History {
    let rows = rows(prober.host, subject).await;
    let is_like_subject = |row: &&TargetInfo| subject.outcome.device.as_ref() == Some(&row.detail);
    let has_twin = rows.iter().filter(is_like_subject).count() > 1;
    let is_subject = |row: &TargetInfo| rows.len() == 1 || is_like_subject(&row) && !has_twin;
    let is_subject_bad = prober.fault.is_some();
    let mut examinations = Vec::new();
    // If the subject has no finding, that of the newest toolchain with one counts.
    for row in rows.iter().rev() {
        let is_known = is_subject(row) && (is_subject_bad || rows.len() == 1);
        let examination =
            if is_known || prober.host.is_out_of_time() { None } else { Some(prober.examine(&row.id).await) };
        examination.iter().for_each(|examination| prober.learn(examination, &row.id));
        examinations.push(examination);
    }
    let describe = |(row, examination): (&TargetInfo, Option<Examination>)| {
        let untried = |state, remark| Probe { state, remark, outcome: subject.outcome.clone() };
        let Probe { state, remark, outcome } = match examination {
            Some(examination) => prober.classify(examination, &row.id),
            None if is_subject(row) && is_subject_bad => untried(State::Bad, None),
            None => untried(State::Skipped, Some("there was no time for it".into())),
        };
        Toolchain { target: row.id.clone(), name: name(row, &outcome), state, remark }
    };
    let mut toolchains: Vec<Toolchain> = rows.iter().zip(examinations.into_iter().rev()).map(describe).collect();
    if has_own_compiler(subject.outcome.route.language) {
        toolchains.sort_by_key(|toolchain| version_numbers(&toolchain.name));
    }
    tell_apart(&mut toolchains);
    History { boundaries: boundaries(prober, &toolchains).await, toolchains }
}

/// Just the subject, where its runner cannot list toolchains.
async fn rows(host: &impl Host, subject: &Trial) -> Vec<TargetInfo> {
    // Its plainest name means the same device under another toolchain too.
    let plainest = host.find(&subject.target).await.into_iter().find(|row| row.available);
    let mut pattern = plainest.map_or(subject.target.clone(), |row| row.id);
    pattern.options.toolchain = Some(EVERY_TOOLCHAIN.into());
    let mut rows = host.find(&pattern).await;
    rows.retain(|row| row.available && row.id != pattern);
    if rows.is_empty() {
        let detail = subject.outcome.device.clone().unwrap_or(subject.target.to_string());
        rows.push(TargetInfo::new(subject.target.clone(), Ok(detail)));
    }
    rows
}

/// clang and ptxas, whose versions need not be that by which their toolchain is listed.
fn has_own_compiler(language: Language) -> bool {
    matches!(language, Language::Llvm | Language::Ptx)
}

fn name(row: &TargetInfo, Outcome { route, device, .. }: &Outcome) -> String {
    let is_its_own = has_own_compiler(route.language) && device.as_ref() == Some(&row.detail);
    let compiler = route.compiler.as_ref().filter(|_| is_its_own).map(|compiler| compiler.name.as_str());
    compiler.or(row.detail.split(',').next()).unwrap_or_default().into()
}

/// Builds of one version get the names that `kerf.toml` has for them.
fn tell_apart(toolchains: &mut [Toolchain]) {
    let names: Vec<String> = toolchains.iter().map(|toolchain| toolchain.name.clone()).collect();
    for Toolchain { name, target, .. } in toolchains {
        if names.iter().filter(|other| *other == name).count() > 1 {
            *name = format!("{name} ({})", target.options.toolchain.as_deref().unwrap_or_default());
        }
    }
}

async fn boundaries(prober: &Prober<'_, impl Host>, toolchains: &[Toolchain]) -> Vec<Boundary> {
    let judged: Vec<usize> = (0..toolchains.len()).filter(|&at| toolchains[at].state != State::Skipped).collect();
    let holds = async |toolchain: &Toolchain| {
        !prober.host.is_out_of_time() && prober.probe(&toolchain.target).await.state == toolchain.state
    };
    let mut boundaries = Vec::new();
    for &[first, last] in judged.array_windows() {
        let (older, newer) = (&toolchains[first], &toolchains[last]);
        if older.state != newer.state {
            boundaries.push(Boundary {
                change: if newer.state == State::Bad { Change::Regression } else { Change::Fix },
                older: older.name.clone(),
                newer: newer.name.clone(),
                skipped: toolchains[first + 1..last].iter().map(|toolchain| toolchain.name.clone()).collect(),
                is_confirmed: holds(older).await && holds(newer).await,
            });
        }
    }
    boundaries
}
