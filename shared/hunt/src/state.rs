//! All that a hunt knows, which is also what is stored to resume it.

use crate::{Feature, Group, LANGUAGES, Likeness, Times};
use kerf_model::{Language, TargetSpec, counted};
use kerf_verdict::Verdict;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

const VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct State {
    version: u32,
    pub seed: u64,
    /// `ref` need not be among them.
    pub targets: Vec<TargetSpec>,
    /// Of these, it uses the ones that some target reads.
    pub languages: Vec<Language>,
    pub without: BTreeSet<Feature>,
    /// The number of the first kernel that has not been begun.
    pub next: u64,
    /// The kernels that were begun and are not counted yet, with any finding that is being reduced, as small as it is.
    pub under_way: BTreeMap<u64, Option<Group>>,
    /// How many kernels got each verdict.
    pub verdicts: BTreeMap<String, u64>,
    /// Why the last `inconclusive` kernel was.
    pub last_doubt: Option<String>,
    pub groups: Vec<Group>,
    pub seconds: f64,
    pub times: Times,
}

impl State {
    pub fn new(seed: u64, targets: Vec<TargetSpec>) -> Self {
        let (without, under_way, verdicts, last_doubt, groups, times) = Default::default();
        let (languages, next, seconds) = (LANGUAGES.into(), 0, 0.0);
        let version = VERSION;
        Self {
            version,
            seed,
            targets,
            languages,
            without,
            next,
            under_way,
            verdicts,
            last_doubt,
            groups,
            seconds,
            times,
        }
    }

    pub fn from_json(text: &str) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let damaged = |error| format!("it is not a hunt's state: {error}");
        match serde_json::from_str::<Versioned>(text).map_err(damaged)?.version {
            VERSION => serde_json::from_str(text).map_err(damaged).and_then(Self::checked),
            other => Err(format!("it is of version {other}, and this kerf reads only {VERSION}")),
        }
    }

    /// People edit it, and its names become paths.
    fn checked(self) -> Result<Self, String> {
        if let Some(language) = self.languages.iter().find(|it| !LANGUAGES.contains(it)) {
            return Err(format!("a hunt makes no kernels in {}", language.name()));
        }
        match self.groups.iter().find(|group| group.name.contains(['/', '\\'])) {
            Some(group) => Err(format!("`{}` is no name for a group", group.name)),
            None => Ok(self),
        }
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string_pretty(self).expect("its keys are texts and numbers") + "\n"
    }

    /// How many kernels are done with.
    pub fn kernels(&self) -> u64 {
        self.verdicts.values().sum()
    }

    pub fn count(&self, verdict: Verdict) -> u64 {
        self.verdicts.get(verdict.name()).copied().unwrap_or(0)
    }

    /// Such as `120 kernels: 117 agree, 3 mismatch; 2 groups, 1 of them muted`.
    pub fn tally(&self) -> String {
        let mut text = counted(self.kernels(), "kernel");
        for (index, (verdict, kernels)) in self.verdicts.iter().enumerate() {
            text += &format!("{} {kernels} {verdict}", if index == 0 { ":" } else { "," });
        }
        text += &format!("; {}", counted(self.groups.len() as u64, "group"));
        match self.groups.iter().filter(|group| group.is_muted).count() {
            0 => text,
            muted => format!("{text}, {muted} of them muted"),
        }
    }

    pub fn unfinished(&self) -> impl Iterator<Item = (u64, &Group)> {
        self.under_way.iter().filter_map(|(&kernel, finding)| Some((kernel, finding.as_ref()?)))
    }

    pub(crate) fn group_like(&self, likeness: &Likeness) -> Option<usize> {
        let alike = || (0..self.groups.len()).filter(|&index| self.groups[index].likeness.covers(likeness));
        alike().find(|&index| self.groups[index].likeness.key() == likeness.key()).or(alike().next())
    }

    /// A number is added to its name if that is taken.
    pub(crate) fn add(&mut self, mut group: Group, is_taken: impl Fn(&str) -> bool) -> Group {
        let names = std::iter::once(group.name.clone()).chain((2..).map(|number| format!("{}-{number}", group.name)));
        let is_free =
            |name: &String| !is_taken(name) && self.groups.iter().all(|other| !other.name.eq_ignore_ascii_case(name));
        group.name = { names }.find(is_free).expect("some number is free");
        self.groups.push(group.clone());
        group
    }
}
