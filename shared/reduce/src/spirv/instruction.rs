//! One instruction, as the words of its text.

use std::fmt;
use std::ops::Range;
use std::rc::Rc;

pub type Word = Rc<str>;

#[derive(Clone, Debug)]
pub struct Instruction {
    pub result: Option<Word>,
    pub op: Word,
    /// A result's type is the first.
    pub operands: Vec<Word>,
    /// With its line end. It is empty for one that no text had.
    pub place: Range<usize>,
}

const TERMINATORS: [&str; 8] = [
    "OpBranch",
    "OpBranchConditional",
    "OpSwitch",
    "OpReturn",
    "OpReturnValue",
    "OpUnreachable",
    "OpKill",
    "OpTerminateInvocation",
];

/// The length of the word that the text starts with. A string is one word, and may have line ends.
fn word_length(text: &str) -> usize {
    if !text.starts_with('"') {
        return text.find([' ', '\n']).unwrap_or(text.len());
    }
    let mut is_escaped = true;
    let closing = text.bytes().position(|byte| {
        let closes = byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        closes
    });
    closing.map_or(text.len(), |at| at + 1)
}

impl Instruction {
    pub fn new(text: &str) -> Self {
        Self { place: 0..0, ..Self::read(text, 0) }
    }

    /// The line that starts here.
    pub fn read(text: &str, start: usize) -> Self {
        let (mut words, mut rest) = (Vec::new(), text[start..].trim_start_matches(' '));
        while !rest.is_empty() && !rest.starts_with('\n') {
            let (word, after) = rest.split_at(word_length(rest));
            words.push(word);
            rest = after.trim_start_matches(' ');
        }
        let (result, op, operands) = match &words[..] {
            [result, "=", op, operands @ ..] => (Some((*result).into()), *op, operands),
            [op, operands @ ..] => (None, *op, operands),
            [] => (None, "", &[][..]),
        };
        let place = start..text.len() - rest.len().saturating_sub(1);
        Self { result, op: op.into(), operands: operands.iter().map(|&it| it.into()).collect(), place }
    }

    pub fn is(&self, op: &str) -> bool {
        *self.op == *op
    }

    pub fn is_any(&self, ops: &[&str]) -> bool {
        ops.contains(&&*self.op)
    }

    /// Empty if it has no result.
    pub fn id(&self) -> &str {
        self.result.as_deref().unwrap_or_default()
    }

    /// Empty if it has no such operand.
    pub fn operand(&self, index: usize) -> &str {
        self.operands.get(index).map_or("", |word| word)
    }

    pub fn ids(&self) -> impl Iterator<Item = &Word> {
        self.operands.iter().filter(|word| word.starts_with('%'))
    }

    /// The ids that a value is computed from.
    pub fn inputs(&self) -> impl Iterator<Item = &Word> {
        self.ids().skip(usize::from(self.result.is_some()))
    }

    /// The words of an instruction that the grammar lacks, any of which may be an id.
    pub fn hidden_ids(&self) -> impl Iterator<Item = Word> {
        let number = |word: &Word| u32::from_str_radix(word.strip_prefix("!0x")?, 16).ok();
        self.operands.iter().filter_map(number).map(|id| format!("%{id}").into())
    }

    /// Keeps the result.
    pub fn rewrite(&mut self, text: &str) {
        *self = Self { result: self.result.take(), ..Self::new(text) };
    }

    pub fn is_terminator(&self) -> bool {
        self.is_any(&TERMINATORS)
    }

    pub fn is_return(&self) -> bool {
        self.is_any(&["OpReturn", "OpReturnValue"])
    }

    pub fn is_merge(&self) -> bool {
        self.is_any(&["OpSelectionMerge", "OpLoopMerge"])
    }

    pub fn is_line(&self) -> bool {
        self.is_any(&["OpLine", "OpNoLine"])
    }

    /// The labels that a terminator goes to.
    pub fn targets(&self) -> impl Iterator<Item = &Word> {
        let is_branch = self.is_any(&["OpBranch", "OpBranchConditional", "OpSwitch"]);
        self.ids().skip(usize::from(!self.is("OpBranch"))).filter(move |_| is_branch)
    }

    /// Where a branch goes if its condition or selector has these bits, of which `mask` has the width.
    pub fn target_for(&self, bits: u64, mask: u64) -> &str {
        if self.is("OpBranchConditional") {
            return self.operand(if bits == 0 { 2 } else { 1 });
        }
        let mut cases = self.operands.get(2..).unwrap_or_default().as_chunks().0.iter();
        let is_taken = |[literal, _]: &&[Word; 2]| literal.parse().is_ok_and(|it: i128| (it as u64 ^ bits) & mask == 0);
        cases.find(is_taken).map_or(self.operand(1), |[_, label]| label)
    }

    /// The pointer of an instruction that does nothing but write through it.
    pub fn written(&self) -> Option<&str> {
        let writers = ["OpStore", "OpCopyMemory", "OpCopyMemorySized", "OpLifetimeStart", "OpLifetimeStop"];
        self.is_any(&writers).then(|| self.operand(0))
    }

    /// Whether it only says something about its first operand, and so goes with that.
    pub fn is_annotation(&self) -> bool {
        ["OpName", "OpMember", "OpDecorate", "OpExecutionMode", "OpTypeForwardPointer"]
            .iter()
            .any(|start| self.op.starts_with(start))
    }

    /// Whether its result may depend on more than its operands' values.
    pub fn needs_context(&self) -> bool {
        ["OpPhi", "OpFunction", "OpGroup", "OpSubgroup", "OpAtomic"].iter().any(|start| self.op.starts_with(start))
    }

    /// The place of its section in a module.
    pub fn section(&self) -> usize {
        match &*self.op {
            "OpCapability" => 0,
            "OpExtension" => 1,
            "OpExtInstImport" => 2,
            "OpMemoryModel" => 3,
            "OpEntryPoint" => 4,
            "OpExecutionMode" | "OpExecutionModeId" => 5,
            op if op == "OpString" || op.starts_with("OpSource") => 6,
            "OpName" | "OpMemberName" => 7,
            "OpModuleProcessed" => 8,
            op if op.contains("Decorat") => 9,
            _ => 10,
        }
    }
}

impl fmt::Display for Instruction {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(result) = &self.result {
            write!(f, "{result} = ")?;
        }
        f.write_str(&self.op)?;
        self.operands.iter().try_for_each(|word| write!(f, " {word}"))
    }
}
