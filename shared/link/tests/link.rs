//! Links as they are made, and as they arrive.

use base64::Engine;
use kerf_link::{LinkError, Reported, Shared, cautions, check_base, decode, encode, is_link, needs_file};
use kerf_model::{Diagnostic, Doubt, Resources, Scalar, Span, Stage, Status};
use kerf_verdict::{BufferReport, Cell, Mark, Repeats, Report, Row, Standing, TargetReport, Verdict};
use serde_json::{Value, json};

/// It has every field of version 1. Never edit that file.
const GOLDEN: &str = include_str!("golden/v1.link");
const BASE: &str = "https://example.org/kerf/";

fn golden() -> Shared {
    let reference = TargetReport {
        id: "ref".parse().unwrap(),
        status: Status::Ran,
        standing: Standing::Right,
        route: "wgsl > ref".into(),
        stage: None,
        message: None,
        log: String::new(),
        compiler: None,
        resources: Vec::new(),
        overruns: Vec::new(),
        lineage: None,
    };
    let failed = TargetReport {
        id: "cuda:sm_80,O0".parse().unwrap(),
        status: Status::Crash,
        standing: Standing::Failed,
        route: "wgsl > NVRTC 12.9".into(),
        stage: Some(Stage::Run),
        message: Some("it died".into()),
        log: "line 1\nline 2".into(),
        compiler: None,
        resources: vec![Resources {
            entry: "main".into(),
            registers: Some(8),
            scratch_bytes: Some(0),
            shared_bytes: None,
        }],
        overruns: vec!["4 bytes after `out`".into()],
        lineage: None,
    };
    let cell =
        |value: &str, hex: &str, mark| Cell { value: value.into(), hex: hex.into(), mark, allowed: None, open: None };
    let right = Cell {
        allowed: Some("1.5 to 1.6".into()),
        open: Some(Doubt::Rounding),
        ..cell("1.5", "0x3fc00000", Mark::Same)
    };
    let cells = vec![None, Some(right), Some(cell("-1.0", "0xbf800000", Mark::Wrong))];
    let buffer = BufferReport {
        name: "out".into(),
        ty: "array<f32>".into(),
        columns: ["expect", "ref", "cuda:sm_80,O0"].map(String::from).into(),
        values: 5,
        differing: 1,
        undecided: 0,
        bounded: 1,
        open: 2,
        first_differences: vec![Row { path: "out[1]".into(), offset: 4, scalar: Scalar::F32, cells }],
    };
    let report = Report {
        verdict: Verdict::Mismatch,
        suspect: Some("NVRTC 12.9".into()),
        reason: "cuda differs from ref".into(),
        repeats: Some(Repeats { seen: 2, of: 5 }),
        compared_bytes: 12,
        bounded_bytes: 4,
        open_bytes: 8,
        targets: vec![reference, failed],
        buffers: vec![buffer],
        diagnostics: vec![Diagnostic::warning("a read is dropped").at(Span { start: 35, end: 43 })],
        notes: vec!["one note".into()],
    };
    Shared {
        case: "// kerf: targets ref cuda:sm_80,O0\n@compute @workgroup_size(1) fn main() { /* größe */ }\n".into(),
        extension: "wgsl".into(),
        reported: Some(Reported { report, system: "Linux, x86_64".into(), kerf_version: "0.1.0".into() }),
        panes: vec!["ir".into(), "isa cuda:sm_80,O0".into()],
    }
}

const BASE64: base64::engine::GeneralPurpose = base64::engine::general_purpose::URL_SAFE_NO_PAD;

fn link_of(inflated: &[u8]) -> String {
    format!("#v1.{}", BASE64.encode(miniz_oxide::deflate::compress_to_vec_zlib(inflated, 1)))
}

fn header_of(link: &str) -> Value {
    let deflated = BASE64.decode(link.trim().split_once("#v1.").unwrap().1).unwrap();
    let inflated = String::from_utf8(miniz_oxide::inflate::decompress_to_vec_zlib(&deflated).unwrap()).unwrap();
    serde_json::from_str(inflated.lines().next().unwrap()).unwrap()
}

/// The golden link with one part of its JSON replaced.
fn forged(pointer: &str, value: Value) -> Result<Shared, LinkError> {
    let mut header = header_of(GOLDEN);
    *header.pointer_mut(pointer).unwrap() = value;
    decode(&link_of(format!("{header}\n{}", golden().case).as_bytes()))
}

#[test]
fn the_golden_link_is_read_and_is_what_this_release_writes() {
    assert_eq!(decode(GOLDEN), Ok(golden()));
    let link = encode(BASE, &golden());
    assert_eq!((header_of(&link), decode(&link)), (header_of(GOLDEN), Ok(golden())));
}

#[test]
fn any_case_comes_back_and_no_link_ends_in_punctuation() {
    for length in 0..200 {
        let shared = Shared {
            case: "\0a\r\n€\"".chars().cycle().take(length).chain(length.to_string().chars()).collect(),
            ..Shared::default()
        };
        let link = encode(BASE, &shared);
        assert!(link.ends_with(|last: char| last.is_ascii_alphanumeric()), "{link}");
        assert_eq!(decode(&link), Ok(shared));
    }
}

#[test]
fn a_link_opens_as_mail_and_chat_leave_it() {
    let link = encode(BASE, &golden());
    let wrapped = |width: usize, joint: &str| {
        link.as_bytes().chunks(width).map(|line| str::from_utf8(line).unwrap()).collect::<Vec<_>>().join(joint)
    };
    let escaped: String = link
        .bytes()
        .map(|it| if it.is_ascii_alphanumeric() { char::from(it).into() } else { format!("%{it:02X}") })
        .collect();
    for text in [
        format!("  <{link}>\n"),
        format!("\"{link}\","),
        format!("({link})."),
        format!("_{link}_"),
        format!("[the case]({link})"),
        format!("{link} is the one"),
        format!("https://filter.example/?url={escaped}&data=05"),
        format!("> {}", wrapped(72, "\r\n> ")),
        wrapped(75, "=\r\n"),
        wrapped(26, "\n"),
        link.replace('#', "%23"),
        link.replace(BASE, ""),
        link.replace("https://", ""),
        link.replace(BASE, "file:///home/me/kerf/index.html"),
        escaped,
    ] {
        assert!(is_link(&text), "{text}");
        assert_eq!(decode(&text), Ok(golden()), "{text}");
    }
}

#[test]
fn a_kernel_or_a_files_name_is_no_link() {
    let link = encode(BASE, &golden());
    for text in [
        "",
        "case.wgsl",
        "https://example.org/docs/#v2.1",
        "notes#v1.wgsl",
        "#version 450\nvoid main() {}",
        "#v1.2 of my test\n[compute shader]",
        "https://example.org/#values",
        &format!("// {link}\nfn main() {{}}"),
        &format!("enable f16;\n//{link}"),
        &format!("#!amber\n# {link}"),
    ] {
        assert!(!is_link(text), "{text}");
        assert_eq!(decode(text), Err(LinkError::NotALink));
    }
}

#[test]
fn a_link_that_is_cut_or_changed_anywhere_says_so() {
    let link = GOLDEN.trim();
    for end in BASE.len() + "#v".len()..link.len() {
        assert_eq!(decode(&link[..end]), Err(LinkError::Damaged), "{}", &link[..end]);
    }
    for at in BASE.len() + "#v1.".len()..link.len() - 1 {
        let changed = [&link[..at], if &link[at..=at] == "A" { "g" } else { "A" }, &link[at + 1..]].concat();
        // Deflate has bits that mean nothing.
        assert!([Err(LinkError::Damaged), Ok(golden())].contains(&decode(&changed)), "{changed}");
    }
    assert!(LinkError::Damaged.to_string().contains("cut short"));
}

#[test]
fn a_later_version_and_a_link_that_inflates_too_far_say_which() {
    let later = decode("https://example.org/#v12.a~new~alphabet").unwrap_err();
    assert!(later.to_string().contains("later version of kerf: it has format version 12"), "{later}");
    for bytes in [(4 << 20) + 1, 9 << 20] {
        let error = decode(&link_of(&[b"{}\n".to_vec(), vec![b' '; bytes]].concat())).unwrap_err();
        assert!(error.to_string().contains("inflates past kerf's limit"), "{error}");
    }
}

#[test]
fn a_report_that_contradicts_itself_is_refused() {
    for (pointer, value) in [
        ("/report/buffers/0/columns", json!(["ref"])),
        ("/report/buffers/0/values", json!([5, 0, 0, 0, 0])),
        ("/report/buffers/0/values", json!([5, 6, 0, 0, 0])),
        ("/report/buffers/0/rows/0/cells/2/bits", json!("100000000")),
        ("/report/buffers/0/rows/0/offset", json!(u64::MAX)),
        ("/report/repeats", json!([6, 5])),
        ("/report/verdict", json!("<b>")),
        ("/report/targets/0/id", json!("ref; true")),
    ] {
        assert_eq!(forged(pointer, value), Err(LinkError::Damaged), "{pointer}");
    }
}

#[test]
fn what_a_stranger_sends_is_bounded() {
    let report = |pointer, value| forged(pointer, value).unwrap().reported.unwrap().report;
    let log = report("/report/targets/1/log", json!(format!("first{}last", "é".repeat(100_000)))).targets.remove(1).log;
    assert!(log.starts_with("first") && log.ends_with("last") && log.chars().count() == 1200);
    assert_eq!(
        report("/report/targets", vec![header_of(GOLDEN)["report"]["targets"][0].clone(); 1000].into()).targets.len(),
        32
    );
    let inside_a_letter = golden().case.find('ö').unwrap() + 1;
    let diagnostic =
        report("/report/diagnostics/0/spans", json!([[0, inside_a_letter], [0, 9999]])).diagnostics.remove(0);
    assert_eq!((diagnostic.span, diagnostic.other), (None, None));
    assert_eq!(forged("/extension", json!("../../profile")).unwrap().extension, "");
    assert_eq!(decode(&link_of(b"{\"novelty\": 1}\ncase")).unwrap().case, "case");
}

#[test]
fn a_base_is_cleaned_of_what_could_hold_a_token() {
    for (given, clean) in [
        ("http://127.0.0.1:7373/#token=abc", "http://127.0.0.1:7373/"),
        (" HTTPS://Example.org?token=abc", "https://example.org/"),
        ("https://example.org/a b/(c)/index.html", "https://example.org/a%20b/%28c%29/index.html"),
        ("http://[::1]:80/kerf/", "http://[::1]:80/kerf/"),
    ] {
        assert_eq!(check_base(given).as_deref(), Ok(clean));
    }
    for bad in
        ["", "example.org", "javascript://x/%0aalert(1)", "https://", "https://me:secret@example.org/", "http://a b/"]
    {
        assert!(check_base(bad).is_err(), "{bad}");
    }
    assert!(encode("http://localhost/#token=abc", &golden()).starts_with("http://localhost/#v1."));
}

#[test]
fn a_sender_is_told_who_can_open_a_link_and_when_it_is_long() {
    for base in ["http://localhost:7373/", "http://127.0.0.2/", "http://[::1]:1/", "http://kerf.localhost/"] {
        assert!(cautions(&encode(base, &golden()))[0].contains("their own machine"), "{base}");
    }
    let of_length = |length: usize| format!("{:a<length$}", "https://localhost.example.org/#v1.");
    assert!(cautions(&of_length(8000)).is_empty());
    assert!(cautions(&of_length(8001))[0].contains("may cut it short") && !needs_file(&of_length(32_000)));
    assert!(cautions(&of_length(32_001))[0].contains("as a file") && needs_file(&of_length(32_001)));
}
