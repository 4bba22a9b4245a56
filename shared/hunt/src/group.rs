//! Findings that seem to be one bug.

use crate::Likeness;
use kerf_model::Language;
use kerf_verdict::{Report, Verdict};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Group {
    /// No other group has it. Unless the user gave it, it has only letters, digits and hyphens.
    pub name: String,
    pub verdict: Verdict,
    pub suspect: Option<String>,
    pub reason: String,
    pub likeness: Likeness,
    /// The first of them, reduced.
    pub case: String,
    pub tokens: usize,
    /// The number of the kernel that it came from. A case that the user gave has none.
    pub kernel: Option<u64>,
    /// How many kernels have run into it.
    pub hits: u64,
    pub is_muted: bool,
    pub notes: Vec<String>,
}

impl Group {
    pub fn file_name(&self) -> String {
        format!("{}.{}", self.name, kerf_case::text_extension(self.likeness.language))
    }

    pub(crate) fn of(report: &Report, likeness: Likeness, case: String, notes: Vec<String>) -> Self {
        let Report { verdict, suspect, reason, .. } = report;
        Self { notes, ..Self::new(*verdict, suspect.clone(), reason.clone(), likeness, case) }
    }

    /// Of a generated kernel that kerf's own reader refuses.
    pub(crate) fn invalid(language: Language, error: String, case: String) -> Self {
        let likeness = Likeness::new(language, Default::default(), &case, false);
        Self::new(Verdict::KerfFault, None, format!("kerf made an invalid kernel: {error}"), likeness, case)
    }

    pub(crate) fn with_note(mut self, note: String) -> Self {
        self.notes.push(note);
        self
    }

    pub(crate) fn blaming_kerf(self) -> Self {
        let likeness = Likeness { culprits: Vec::new(), ..self.likeness };
        Self::new(Verdict::KerfFault, None, self.reason, likeness, self.case)
    }

    fn new(verdict: Verdict, suspect: Option<String>, reason: String, likeness: Likeness, case: String) -> Self {
        let (tokens, (name, kernel, hits, is_muted, notes)) = (kerf_reduce::count_tokens(&case), Default::default());
        Self { name, verdict, suspect, reason, likeness, case, tokens, kernel, hits, is_muted, notes }
    }

    /// Such as `lavapipe-mismatch-loop`. With several suspects, it starts with the target.
    pub(crate) fn fitting_name(&self) -> String {
        let sole_suspect = self.suspect.as_deref().filter(|suspect| !suspect.contains(" or "));
        let target =
            self.likeness.culprits.first().map(|it| it.target.device.as_deref().unwrap_or(it.target.kind.name()));
        let tool = sole_suspect.and_then(|suspect| suspect.split(' ').next()).or(target);
        let parts = [tool, Some(self.verdict.name()), self.likeness.key()];
        let words = parts.into_iter().flatten().flat_map(|part| part.split(|c: char| !c.is_ascii_alphanumeric()));
        words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_ascii_lowercase()
    }
}
