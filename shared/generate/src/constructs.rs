//! Names what a piece of WGSL or LLVM IR is made of, from its words alone.
//!
//! What every kernel has gets no name: sums, comparisons, indexing, assignment and 32-bit integers.

/// What most kernels have much of, and is seldom a bug's cause alone. The rarest first.
const COMMON: [&str; 24] = [
    "switch",
    "continue",
    "64-bit integer",
    "f16",
    "matrix",
    "workgroup memory",
    "private memory",
    "struct",
    "array",
    "clamp",
    "abs",
    "min",
    "max",
    "select",
    "loop",
    "call",
    "bitcast",
    "const",
    "f32",
    "branch",
    "multiply",
    "bit logic",
    "narrow integer",
    "vector",
];
/// Less telling than a built-in function's name, and more than a common construct.
const MIDDLING: [&str; 9] =
    ["@align", "@size", "shift", "remainder", "division", "pointer", "override", "zero value", "zeroed variable"];

pub fn is_distinctive(construct: &str) -> bool {
    !COMMON.contains(&construct)
}

/// The rarest first.
pub fn constructs(code: &str) -> Vec<String> {
    let is_llvm = code.contains('%') && !code.contains(" % ") && !code.contains("%=") && !code.contains("fn ");
    let mut found = Vec::new();
    for line in code.lines().map(str::trim) {
        match is_llvm {
            true => found.extend(of_instruction(line)),
            false => of_wgsl_line(line.split("//").next().unwrap_or_default(), code, &mut found),
        }
    }
    found.sort_by_key(|name| (MIDDLING.iter().chain(&COMMON).position(|it| it == name), *name));
    found.dedup();
    found.into_iter().map(String::from).collect()
}

fn of_instruction(line: &str) -> impl Iterator<Item = &str> {
    let code = line.split(';').next().and_then(|code| code.split_once(" = ")).filter(|(name, _)| name.starts_with('%'));
    let code = code.map_or("", |(_, code)| code);
    let intrinsic = code.split_once("@llvm.").and_then(|(_, name)| name.split(['.', '(']).next());
    let operation = match intrinsic.or(code.split(' ').next()).unwrap_or_default() {
        "and" | "or" | "xor" => Some("bit logic"),
        "shl" | "lshr" | "ashr" => Some("shift"),
        "udiv" | "sdiv" | "urem" | "srem" => Some("division"),
        "mul" => Some("multiply"),
        "select" => Some("select"),
        "phi" => Some("branch"),
        "fshl" | "fshr" => Some("funnel shift"),
        "smin" | "umin" => Some("min"),
        "smax" | "umax" => Some("max"),
        "uadd" | "sadd" | "usub" | "ssub" => Some("saturation"),
        _ => intrinsic.filter(|name| *name != "amdgcn"),
    };
    let has = |types: &[&str]| !code.contains("getelementptr") && code.split(' ').any(|word| types.contains(&word));
    [operation, has(&["i64"]).then_some("64-bit integer"), has(&["i8", "i16"]).then_some("narrow integer")]
        .into_iter()
        .flatten()
}

fn of_wgsl_line<'a>(line: &'a str, module: &str, found: &mut Vec<&'a str>) {
    let marks = [
        (" <<", "shift"),
        (" >>", "shift"),
        (" /", "division"),
        (" %", "remainder"),
        (" * ", "multiply"),
        (" *= ", "multiply"),
        ("@align", "@align"),
        ("@size", "@size"),
        ("<workgroup>", "workgroup memory"),
        ("<private>", "private memory"),
    ];
    found.extend(marks.iter().filter(|(mark, _)| line.contains(mark)).map(|(_, name)| name));
    if line.starts_with("var ") && !line.contains('=') {
        found.push("zeroed variable");
    }
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut start, mut last) = (0, "");
    for piece in line.split_inclusive(|c| !is_word(c)) {
        let (word, before) = (piece.trim_end_matches(|c| !is_word(c)), &line[..start]);
        start += piece.len();
        if word.is_empty() {
            continue;
        }
        let after = &line[before.len() + word.len()..];
        let takes_address = last.starts_with("atomic") || ["arrayLength", "workgroupUniformLoad"].contains(&last);
        found.extend((before.ends_with('&') && !takes_address).then_some("pointer"));
        let is_function = || module.contains(&format!("fn {word}(")) || is_generated(word);
        match of_word(word) {
            // Buffers are arrays.
            Some("array") if line.starts_with("@group") => {}
            Some(name) => found.push(name),
            None if last == "fn" || before.ends_with('@') || !after.starts_with('(') || is_type(word) => {}
            None if is_function() => found.push("call"),
            None if module.contains(&format!("struct {word}")) || word.starts_with(char::is_uppercase) => {}
            None => found.push(word),
        }
        let is_constructor = is_type(word) || word.starts_with(char::is_uppercase);
        found.extend((is_constructor && past_template(after).starts_with("()")).then_some("zero value"));
        found.extend(scalar_of_alias(word));
        last = word;
    }
}

/// A name such as `t12`.
fn is_generated(word: &str) -> bool {
    word.strip_prefix('t').is_some_and(|number| number.parse::<u32>().is_ok())
}

fn past_template(text: &str) -> &str {
    if text.starts_with('<') { text.find(">(").map_or("", |end| &text[end + 1..]) } else { text }
}

fn is_type(word: &str) -> bool {
    ["bool", "i32", "u32"].contains(&word)
        || matches!(of_word(word), Some("vector" | "matrix" | "array" | "f32" | "f16" | "64-bit integer"))
}

fn scalar_of_alias(word: &str) -> Option<&'static str> {
    match (of_word(word)?, word.chars().last()?) {
        ("vector" | "matrix", 'f') => Some("f32"),
        ("vector" | "matrix", 'h') => Some("f16"),
        _ => None,
    }
}

fn of_word(word: &str) -> Option<&str> {
    let is_sized = |start| word.strip_prefix(start).is_some_and(|rest| rest.starts_with(['2', '3', '4']));
    Some(match word {
        "for" | "while" | "loop" => "loop",
        "if" => "branch",
        "i64" | "u64" => "64-bit integer",
        "ptr" => "pointer",
        "switch" | "continue" | "struct" | "array" | "const" | "override" | "f16" | "f32" | "bitcast" => word,
        _ if is_sized("vec") => "vector",
        _ if is_sized("mat") => "matrix",
        _ => return None,
    })
}
