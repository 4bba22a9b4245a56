//! The best candidate as a case for people: with its targets, and a fresh `expect` from `ref`.

use crate::candidate::Candidate;
use crate::llvm;
use crate::signature::Signature;
use kerf_case::spell;
use kerf_model::{Language, Leaf, Leeway};
use std::ops::ControlFlow;

/// A longer or partly open output gets a line for each of its first wrong numbers instead.
const MOST_VALUES_EXPECTED: usize = 256;
const MOST_LINES_EXPECTED: usize = 8;

pub fn case_text(candidate: &Candidate, signature: &Signature) -> String {
    let reference = candidate.reference.as_ref().map(|reference| &reference.target);
    let targets: Vec<String> = reference.into_iter().chain(signature.targets()).map(ToString::to_string).collect();
    let targets = (!signature.culprits.is_empty()).then(|| format!("targets {}", targets.join(" ")));
    let text = candidate.parts.text(targets.as_slice(), &expectations(candidate));
    if candidate.parts.language == Language::Llvm { llvm::without_needless_directives(&text) } else { text }
}

fn expectations(Candidate { plan, reference, differences, .. }: &Candidate) -> Vec<String> {
    let mut lines = Vec::new();
    // What `ref` computes at one subgroup size is no answer for a reader's device.
    let results = reference.iter().filter(|_| !plan.uses_subgroups).flat_map(|it| &it.outcome.buffers);
    for (index, (contents, output)) in results.zip(&plan.outputs).enumerate() {
        let Some(certainty) = contents.certainty.as_ref().filter(|certainty| certainty.written) else { continue };
        let is_texture = plan.job.buffers[output.buffer].texture.is_some();
        let (mut count, mut is_sure) = (0, true);
        let _ = output.ty.visit_leaves(0, contents.bytes.len(), &mut |leaf| {
            (count, is_sure) = (count + 1, is_sure && !matches!(certainty.leeway(leaf).0, Leeway::Open(_)));
            if count > MOST_VALUES_EXPECTED { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        });
        let is_short = is_sure && count <= MOST_VALUES_EXPECTED && !is_texture;
        match output.ty.sole_scalar().filter(|scalar| is_short && count * scalar.size() == contents.bytes.len()) {
            Some(scalar) => {
                lines.push(format!("expect {} {scalar} = {}", contents.name, spell(&contents.bytes, scalar)))
            }
            None if output.tolerance.is_some() => {}
            None => {
                lines.extend(differences.iter().filter(|it| it.output == index).take(MOST_LINES_EXPECTED).map(|it| {
                    let Leaf { offset, scalar } = it.leaf;
                    let value = spell(&contents.bytes[offset..offset + scalar.size()], scalar);
                    format!("expect {}{} = {value}", contents.name, output.ty.path_to(offset))
                }))
            }
        }
    }
    lines
}
