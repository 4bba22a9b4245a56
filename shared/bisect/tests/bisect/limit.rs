use kerf_bisect::Pass;
use kerf_bisect::limit::{abridge, is_flag, split};

#[test]
fn only_a_number_makes_the_flag() {
    assert!(is_flag("-opt-bisect-limit=-1") && is_flag("-opt-bisect-limit=12"));
    for value in ["", "x", "-2", "1 -load=x", "99999999999"] {
        assert!(!is_flag(&format!("-opt-bisect-limit={value}")), "{value}");
    }
}

#[test]
fn a_flag_that_the_user_hands_on_is_left_alone() {
    let flags = ["-mllvm", "-opt-bisect-limit=1", "-opt-bisect-limit=2", "-g"].map(String::from);
    assert_eq!(split(&flags), (Some("-opt-bisect-limit=2"), vec!["-mllvm", "-opt-bisect-limit=1", "-g"]));
}

#[test]
fn the_function_is_read_from_both_pass_managers() {
    for (unit, function) in [
        ("k", Some("k")),
        ("(k)", Some("k")),
        ("function (k)", Some("k")),
        ("SCC (k)", Some("k")),
        ("loop %<unnamed loop> in function k", Some("k")),
        ("loop", None),
        ("[module]", None),
        ("module (k.cu)", None),
        ("SCC (<<null function>>)", None),
    ] {
        let pass = Pass::read(&format!("Fold on demand on {unit}"));
        assert_eq!((&*pass.name, &*pass.unit, pass.function.as_deref()), ("Fold on demand", unit, function));
    }
}

#[test]
fn a_log_that_is_abridged_piece_by_piece_keeps_the_passes_at_the_limit() {
    let line = |number| format!("BISECT: {}running pass ({number}) p on k\n", if number > 40 { "NOT " } else { "" });
    let whole: String = (1..100).map(line).chain(["it died\n".into()]).collect();
    let abridged = whole.as_bytes().chunks(100).fold(Vec::new(), |log, piece| abridge(&[&log, piece].concat()));
    assert_eq!(String::from_utf8(abridged).unwrap(), [1, 40, 41, 99].map(line).concat() + "it died\n");
}
