use kerf_case::{Case, NoFiles};
use kerf_generate::{llvm, wgsl};
use kerf_model::Status;
use std::collections::HashSet;

#[test]
fn a_seed_gives_one_kernel_and_each_seed_its_own() {
    for generate in [llvm, wgsl] {
        assert_eq!(generate(7), generate(7));
        assert_eq!((0..100).map(generate).collect::<HashSet<_>>().len(), 100);
    }
}

#[test]
fn wgsl_is_valid_and_all_that_it_computes_is_exact() {
    for seed in 0..200 {
        let text = wgsl(seed);
        let plan = Case::read(&text, None, &[]).and_then(|case| case.plan(&NoFiles));
        let plan = plan.unwrap_or_else(|error| panic!("{}\n{text}", error.diagnostic.with_line(&text)));
        let outcome = kerf_reference::run(&plan.job, 1 << 24);
        assert_eq!((outcome.status, outcome.undefined), (Status::Ran, Vec::new()), "{text}");
        assert_eq!(outcome.buffers[0].certainty.as_ref().unwrap().doubts, [], "{text}");
    }
}
