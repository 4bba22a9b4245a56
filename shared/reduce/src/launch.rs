//! Shrinks what a case has beside its kernel: passes, the dispatch and buffers.

use crate::Host;
use crate::search::Search;
use kerf_case::{Parts, contents_line};
use kerf_model::Buffer;

/// A buffer is only cut to a size whose values can be written out.
const MOST_BYTES_SPELLED_OUT: usize = 1 << 16;

/// Tells whether anything was gained.
pub async fn shrink_passes(search: &mut Search<'_, impl Host>) -> bool {
    search.begin("shrinking the dispatch");
    let before = search.best.size();
    for index in (0..search.best.parts.passes.len()).rev() {
        let mut parts = search.best.parts.clone();
        parts.passes.remove(index);
        search.first_of((!parts.passes.is_empty()).then_some(parts)).await;
    }
    for index in 0..search.best.parts.passes.len() {
        let with = |parts: &Parts, workgroups| {
            let mut parts = parts.clone();
            parts.passes[index].1 = workgroups;
            parts
        };
        search.first_of([with(&search.best.parts, [1; 3])]).await;
        for axis in 0..3 {
            let (base, own) = (search.best.parts.clone(), search.best.parts.passes[index].1);
            let counts = (0..32).map(|power| 1 << power).take_while(|&count| count < own[axis]);
            search
                .first_of(
                    counts.map(|count| with(&base, std::array::from_fn(|it| if it == axis { count } else { own[it] }))),
                )
                .await;
        }
    }
    // Only `ref` sees that a kernel reads what the other threads would have written.
    if search.best.reference.is_some() {
        let mut parts = search.best.parts.clone();
        let sizes = parts.directives.iter_mut().filter(|line| line.starts_with("workgroup "));
        sizes.for_each(|line| *line = "workgroup 1".into());
        search.first_of([parts]).await;
    }
    search.best.size() < before
}

pub async fn shrink_buffers(search: &mut Search<'_, impl Host>) -> bool {
    search.begin("shrinking buffers");
    let before = search.best.size();
    if search.signature.is_in_compiler() && !search.options.has_own_test && search.best.reference.is_none() {
        let mut parts = search.best.parts.clone();
        parts.directives.retain(|line| !line.starts_with("buffer") && !line.starts_with("tolerance"));
        search.first_of([parts]).await;
    }
    // Only `ref` sees a read past the end.
    for index in (0..search.best.plan.job.buffers.len()).filter(|_| search.best.reference.is_some()).collect::<Vec<_>>()
    {
        let base = search.best.parts.clone();
        let Some(buffer) = search.best.plan.job.buffers.get(index).filter(|it| it.texture.is_none()).cloned() else {
            continue;
        };
        // Each power of two, and the sizes halfway between them.
        let sizes = (2..=MOST_BYTES_SPELLED_OUT.ilog2()).flat_map(|power| [1 << power, 3 << (power - 1)]);
        let cut = |size: usize| {
            let (mut parts, short) =
                (base.clone(), Buffer { bytes: buffer.bytes[..size].into(), name: buffer.name.clone(), ..buffer });
            parts.set_contents(&short, contents_line(&short.name, &short));
            parts
        };
        search.first_of(sizes.filter(|size| size % 4 == 0 && *size < buffer.bytes.len()).map(cut)).await;
    }
    search.best.size() < before
}
