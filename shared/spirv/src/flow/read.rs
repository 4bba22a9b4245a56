//! Finds the functions and blocks in text that has one instruction on a line.

use super::EdgeKind;
use std::collections::{HashMap, HashSet};
use std::ops::Range;

pub struct Function<'a> {
    pub name: &'a str,
    pub is_entry: bool,
    /// Never empty.
    pub blocks: Vec<Block<'a>>,
}

/// Other blocks are named by their place in the function.
#[derive(Default)]
pub struct Block<'a> {
    pub label: &'a str,
    pub lines: Range<usize>,
    pub instructions: usize,
    /// No block is there twice.
    pub successors: Vec<(usize, EdgeKind)>,
    pub merge: Option<usize>,
    /// Only a loop's header has one.
    pub continuing: Option<usize>,
    pub terminator: &'a str,
}

struct Statement<'a> {
    line: usize,
    result: &'a str,
    op: &'a str,
    operands: &'a str,
}

impl<'a> Statement<'a> {
    fn parse((line, text): (usize, &'a str)) -> Option<Self> {
        let text = text.split(';').next()?.trim();
        let (result, rest) = text.split_once('=').filter(|_| text.starts_with('%')).unwrap_or(("", text));
        let (op, operands) = rest.trim_start().split_once(' ').unwrap_or((rest.trim_start(), ""));
        (!op.is_empty()).then_some(Self { line, result: result.trim_end(), op, operands })
    }

    fn ids(&self) -> impl Iterator<Item = &'a str> + use<'a> {
        self.operands.split_whitespace().filter(|word| word.starts_with('%'))
    }
}

pub fn functions(text: &str) -> Vec<Function<'_>> {
    let (mut functions, mut entries, mut name, mut body) = (Vec::new(), Vec::new(), "", Vec::new());
    for statement in text.lines().enumerate().filter_map(Statement::parse) {
        match statement.op {
            // A script's listing has several modules.
            "OpMemoryModel" => entries.clear(),
            "OpEntryPoint" => entries.extend(statement.ids().next()),
            "OpFunction" => (name, body) = (statement.result, Vec::new()),
            "OpFunctionEnd" if !body.is_empty() => {
                let blocks = blocks(&std::mem::take(&mut body));
                functions.push(Function {
                    name: name.trim_start_matches('%'),
                    is_entry: entries.contains(&name),
                    blocks,
                });
            }
            op if op == "OpLabel" || !body.is_empty() => body.push(statement),
            _ => {}
        }
    }
    functions
}

/// `body` starts with a label.
fn blocks<'a>(body: &[Statement<'a>]) -> Vec<Block<'a>> {
    let pieces: Vec<&[Statement]> = body.chunk_by(|_, next| next.op != "OpLabel").collect();
    let places: HashMap<&str, usize> = pieces.iter().enumerate().map(|(at, piece)| (piece[0].result, at)).collect();
    let block = |piece: &&[Statement<'a>]| {
        let (label, last) = (&piece[0], &piece[piece.len() - 1]);
        let mut block = Block {
            label: label.result,
            lines: label.line..last.line + 1,
            instructions: piece.len() - 1,
            terminator: last.op,
            ..Block::default()
        };
        let labels =
            |statement: &Statement| statement.ids().filter_map(|id| places.get(id).copied()).collect::<Vec<_>>();
        if let Some(merge) = piece.iter().rfind(|it| matches!(it.op, "OpLoopMerge" | "OpSelectionMerge")).map(labels) {
            (block.merge, block.continuing) = (merge.first().copied(), merge.get(1).copied());
        }
        let targets = labels(last).into_iter();
        block.successors = match last.op {
            "OpBranch" => targets.zip([EdgeKind::Next]).collect(),
            "OpBranchConditional" => targets.zip([EdgeKind::True, EdgeKind::False]).collect(),
            "OpSwitch" => targets.map(|target| (target, EdgeKind::Case)).collect(),
            _ => Vec::new(),
        };
        let mut seen = HashSet::new();
        block.successors.retain(|(target, _)| seen.insert(*target));
        block
    };
    pieces.iter().map(block).collect()
}
