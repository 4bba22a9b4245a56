use crate::{Planted, failing, kernel, wrong};
use kerf_model::{Outcome, Stage, Status};
use kerf_report::{Finding, Issue, issue};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

const STORE: &str = "out[0] = 7u;";

#[test]
fn each_verdict_has_its_title() {
    let title = |case: &str, spoil: Box<dyn FnOnce(&mut Outcome)>| {
        let Issue { title, markdown } = issue(&Planted::new(case, "vulkan", spoil).finding());
        assert!(markdown.starts_with("# "));
        assert_eq!(markdown.contains("no bug to file"), title.starts_with("No finding"), "{markdown}");
        title
    };
    let plain = kernel("", STORE);
    for (status, stage, wanted) in [
        (Status::Crash, Stage::Run, "driver 1.0: crash while running a WGSL compute shader: it broke"),
        (Status::Timeout, Stage::Compile, "driver 1.0: hang while compiling a WGSL compute shader"),
        (Status::CompileError, Stage::Compile, "driver 1.0: a WGSL compute shader is refused: it broke"),
        (Status::Crash, Stage::Kerf, "kerf: a fault in kerf itself on a WGSL compute shader"),
        (Status::Unavailable, Stage::Start, "No finding: vulkan is not available"),
    ] {
        assert_eq!(title(&plain, Box::new(failing(status, stage, "a.c:1: error: it broke\nbadly"))), wanted);
    }
    assert_eq!(title(&plain, Box::new(wrong)), "driver 1.0: `out[0]` is 8 instead of 7 in a WGSL compute shader");
    let overrun = |it: &mut Outcome| it.overruns.push("4 bytes past the end of buffer `out`, which has 16".into());
    assert!(title(&plain, Box::new(overrun)).ends_with("shader writes 4 bytes past the end of buffer `out`"));
    assert_eq!(title(&plain, Box::new(|it| it.status = Status::Compiled)), "No finding: the kernel compiles");
    assert_eq!(title(&plain, Box::new(|_| {})), "No finding: the results agree");
    assert!(title(&kernel("// kerf: expect out u32 = 9", STORE), Box::new(|_| {})).contains("`expect` is wrong"));
    assert!(title(&kernel("// kerf: dispatch 2", "out[0]++;"), Box::new(wrong)).ends_with("undefined behaviour"));
}

#[test]
fn a_target_of_the_page_is_reproduced_by_the_link() {
    for target in ["webgpu", "vulkan:naga"] {
        let planted = Planted::new(&kernel("", STORE), target, failing(Status::Crash, Stage::Translate, "it broke"));
        let linked = issue(&Finding { link: Some("https://kerf.test/#v1.abc"), ..planted.finding() }).markdown;
        assert!(linked.contains(&format!("has `{target}`: open the link")) && !linked.contains("kerf run"), "{linked}");
        assert!(linked.contains("(https://kerf.test/#v1.abc)"));
        assert!(issue(&planted.finding()).markdown.contains("the page of `kerf serve`"));
    }
}

#[test]
fn what_was_checked_is_told_apart_from_what_was_not() {
    let mut planted = Planted::new(&kernel("// kerf: expect out u32 = 7", STORE), "vulkan", wrong);
    assert!(issue(&planted.finding()).markdown.contains("None found"));
    planted.examination.trials.remove(0);
    planted.examination.report = kerf_verdict::judge(&planted.plan, &planted.examination.trials);
    assert!(issue(&planted.finding()).markdown.contains("Not checked"));
}

#[test]
fn a_large_case_or_log_is_folded_and_then_cut() {
    let markdown = |lines: usize, link: usize| {
        let spoil = |outcome: &mut Outcome| {
            failing(Status::Crash, Stage::Run, &"é".repeat(lines))(outcome);
            outcome.log = "a frame of the stack\n".repeat(lines);
        };
        let planted = Planted::new(&kernel(&"// a line of thé kernel\n".repeat(lines), STORE), "vulkan", spoil);
        issue(&Finding { link: Some(&format!("https://kerf.test/#{}", "a".repeat(link))), ..planted.finding() })
            .markdown
    };
    assert!(!markdown(3, 10).contains("<details>"));
    let (folded, cut) = (markdown(780, 23_900), markdown(50_000, 100_000));
    assert!(folded.contains(STORE) && folded.contains("`kerf reduce`") && folded.matches("<details>").count() == 2);
    assert!(folded.len() < 65_536 && cut.len() < 12_000, "{} and {}", folded.len(), cut.len());
    assert!(!cut.contains(STORE) && cut.contains("only its start") && cut.contains("too large for a link"));
}

/// The markup, the text outside code, and the text in it.
fn parse(markdown: &str) -> (Vec<String>, String, String) {
    let (mut markup, mut prose, mut code, mut is_code) = (Vec::new(), String::new(), String::new(), false);
    for event in Parser::new_ext(markdown, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
        is_code = matches!(event, Event::Start(Tag::CodeBlock(_))) || is_code && event != Event::End(TagEnd::CodeBlock);
        match event {
            Event::Text(text) if !is_code => prose += &text,
            Event::Text(text) | Event::Code(text) => code += &text,
            Event::Start(Tag::Link { .. }) => markup.push("link".into()),
            other => markup.push(format!("{other:?}")),
        }
    }
    (markup, prose, code)
}

#[test]
fn foreign_text_stays_text() {
    let with = |text: &str| {
        let spoil = |outcome: &mut Outcome| {
            failing(Status::Crash, Stage::Run, text)(outcome);
            outcome.route.steps[0].tool = text.into();
        };
        let target = format!("opencl:\"x {}\"", text.replace('"', ""));
        let planted = Planted::new(&kernel(&format!("/* {text} */"), STORE), &target, spoil);
        let link = format!("https://kerf.test/{text}");
        let markdown =
            issue(&Finding { link: Some(&link), system: text, extension: text, ..planted.finding() }).markdown;
        (parse(&markdown), markdown)
    };
    let ((usual, ..), _) = with("a b");
    for text in [
        "\n```\n# heading\n~~~\n````",
        "<script>alert(1)</script> <img src=x> </details> <!--",
        "@maintainer #12 www.example.test https://example.test me@example.test",
        "a | b \\| c \\\\| d |",
        "`one` ``two`` ` *b* _i_ ~~s~~ $m$ &amp; \\",
        "`@maintainer` `<b>`",
        "a) [b](javascript:c) ![d](e) [^f]\n\n- g\n> h",
    ] {
        let ((markup, prose, code), markdown) = with(text);
        assert_eq!(markup, usual, "{markdown}");
        assert!(code.contains(text), "{markdown}");
        assert!(!["@m", "#1", "www.e", "://", "@e"].iter().any(|start| prose.contains(start)), "{prose}");
    }
    assert!(!with("\u{1b}[2J \u{202e} \0").1.contains(['\u{1b}', '\u{202e}', '\0']));
    let planted = Planted::new(&kernel("", STORE), "vulkan", wrong);
    let markdown = issue(&Finding { link: Some("javascript:alert(1)"), ..planted.finding() }).markdown;
    assert!(!parse(&markdown).0.contains(&"link".into()));
}
