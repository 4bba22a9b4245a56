use crate::{KERNEL, bytes, floats, text, try_plan};
use kerf_case::{Case, Form, NoFiles};
use kerf_model::Language;

fn form<'a>(text: &'a str, defaults: &'a [String]) -> Form<'a> {
    Form { text, language: Language::Wgsl, defaults }
}

#[test]
fn each_directive_is_a_subject_and_a_value() {
    let text =
        text(&["version 1", "dispatch 2 3", "buffer input u32=1 2", "buffer input u32=3", "tolerance grid  2ulp"]);
    let fields: Vec<_> =
        form(&text, &[]).fields().iter().map(|it| format!("{}|{}|{}", it.subject, it.repetition, it.value)).collect();
    assert_eq!(fields, ["dispatch|0|2 3", "buffer input u32=|0|1 2", "buffer input u32=|1|3", "tolerance grid|0|2ulp"]);
}

#[test]
fn a_value_changes_only_its_own_line_and_stays_in_the_comment() {
    let before = text(&["buffer input u32 = 1", "buffer input u32 = 2"]);
    let set = |value| form(&before, &[]).set("buffer input u32 =", 1, value);
    assert_eq!(set(" 7 8 "), text(&["buffer input u32 = 1", "buffer input u32 = 7 8"]));
    assert_eq!(set("7\nfn\u{2028}f"), text(&["buffer input u32 = 1", "buffer input u32 = 7 fn f"]));
    assert_eq!(form(&set(""), &[]).set("buffer input u32 =", 1, "2"), before);
}

#[test]
fn to_change_one_default_keeps_the_others() {
    let defaults = Case::read(KERNEL, None, &[]).unwrap().defaults(&NoFiles).unwrap();
    let fields = form(KERNEL, &defaults).fields();
    let offset = fields.iter().find(|field| field.subject.contains("params.offset")).unwrap();
    let changed = form(KERNEL, &defaults).set(&offset.subject, 0, "1 2 3");
    let [before, after] = [KERNEL, &changed].map(|text| try_plan(text, &[], &NoFiles).unwrap());
    assert_eq!(floats(&after, "params")[..3], [1.0, 2.0, 3.0]);
    assert_eq!(bytes(&after, "params")[12..], bytes(&before, "params")[12..]);
    assert_eq!(bytes(&after, "grid"), bytes(&before, "grid"));
    assert_eq!(form(&changed, &defaults).fields().len(), fields.len());
}

#[test]
fn a_directive_is_added_after_the_last_and_removed_with_its_comment() {
    let (one, two) = (text(&["dispatch 2"]), text(&["dispatch 2", "repeat 3"]));
    assert_eq!(form(&one, &[]).add("// kerf: repeat 3"), two);
    assert_eq!(form(KERNEL, &[]).add("dispatch 2"), one);
    for (before, after) in [(&*one, KERNEL), ("const a = 1;//kerf : repeat 3\nfn f() {}", "const a = 1;\nfn f() {}")] {
        let form = form(before, &[]);
        assert_eq!(form.remove(form.fields()[0].span.unwrap()), after);
    }
}
