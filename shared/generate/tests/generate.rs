use kerf_case::{Case, NoFiles};
use kerf_generate::{Feature, Recipe, constructs, llvm, wgsl};
use kerf_model::Status;
use std::collections::HashSet;

fn nth(number: u64) -> Recipe {
    Recipe::nth(1, number, &Feature::ALL.into())
}

#[test]
fn a_seed_gives_one_kernel_and_each_seed_its_own() {
    for generate in [llvm, wgsl] {
        assert_eq!(generate(&nth(7)), generate(&nth(7)));
        let of_two_hunts = (0..100).flat_map(|it| [nth(it), Recipe::nth(2, it, &Feature::ALL.into())]);
        assert_eq!(of_two_hunts.map(|recipe| generate(&recipe)).collect::<HashSet<_>>().len(), 200);
    }
}

/// Gives the reasons for which values are open.
fn run(text: &str) -> Vec<String> {
    let plan = Case::read(text, None, &[]).and_then(|case| case.plan(&NoFiles));
    let plan = plan.unwrap_or_else(|error| panic!("{}\n{text}", error.diagnostic.with_line(text)));
    let outcome = kerf_reference::run(&plan.job, 1 << 26);
    assert_eq!((outcome.status, outcome.undefined, outcome.warnings), (Status::Ran, vec![], vec![]), "{text}");
    let is_breach = |message: &str| !message.contains("64");
    assert!(!plan.warnings.iter().any(|it| is_breach(&it.message)), "{:?}\n{text}", plan.warnings);
    outcome.buffers.iter().flat_map(|it| &it.certainty.as_ref().unwrap().doubts).map(|it| format!("{it:?}")).collect()
}

#[test]
fn wgsl_is_valid_and_defined_and_next_to_nothing_is_open() {
    let count = std::env::var("KERF_SEEDS").map_or(600, |count| count.parse().unwrap());
    let open: Vec<u64> = (0..count).filter(|&number| !run(&wgsl(&nth(number))).is_empty()).collect();
    assert!(open.len() as u64 <= count / 20, "{} {open:?}", open.len());
}

#[test]
fn a_construct_can_be_left_out_of_a_kernel_that_stays_valid() {
    for (generate, names) in [
        (wgsl as fn(&Recipe) -> String, &["shift", "zero value", "select", "pointer"][..]),
        (llvm, &["shift", "ctpop"]),
    ] {
        for name in names {
            let having =
                (0..).map(|it| nth(it).straight()).filter(|it| constructs(&generate(it)).contains(&name.to_string()));
            for recipe in having.take(20) {
                let (whole, text) =
                    (generate(&recipe), generate(&Recipe { without: [name.to_string()].into(), ..recipe }));
                assert!(!constructs(&text).contains(&name.to_string()), "{name}\n{text}");
                let end = |text: &str| text.lines().rfind(|line| line.contains("out")).map(String::from);
                assert_eq!(end(&text), end(&whole));
                if !text.starts_with(';') {
                    run(&text);
                }
            }
        }
    }
}
