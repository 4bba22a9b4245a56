//! The kernels of a PTX module.
//!
//! PTX passes an address as a plain `.u64`, so what a parameter is for is guessed from its uses.

use crate::words::{self, Word};
use kerf_model::{Evidence, Exports, ModuleVariable, Parameter, Passing, Scalar, Shape, Signature};
use std::collections::HashMap;

pub fn read_ptx(source: &str) -> Exports {
    let all = words::split(source, "//");
    let mut mentions: HashMap<&str, usize> = HashMap::new();
    all.iter().for_each(|word| *mentions.entry(word.text).or_default() += 1);
    let mut exports = Exports { may_vary: mentions.keys().any(|word| may_vary(word)), ..Exports::default() };
    let (mut rest, mut needs_shared, mut is_extern) = (&all[..], false, false);
    while let [word, following @ ..] = rest {
        rest = match word.text {
            "{" | "(" => words::bracketed(rest).1,
            ".entry" => {
                let (kernel, after) = kernel(following);
                exports.kernels.extend(kernel);
                after
            }
            ".const" | ".global" if !is_extern => {
                let (declaration, after) = following.split_at(end_of(following, &[";"]));
                exports.variables.extend(variable(declaration, word.text == ".global", &mentions));
                after
            }
            _ => following,
        };
        needs_shared |= is_extern && word.text == ".shared";
        is_extern = word.text == ".extern";
    }
    exports.kernels.iter_mut().for_each(|kernel| kernel.needs_shared = needs_shared);
    exports
}

fn may_vary(word: &str) -> bool {
    const MARKS: [&str; 12] =
        ["f16", "f16x2", "bf16", "bf16x2", "tf32", "f32", "f64", "atom", "activemask", "%clock", "%clock64", "%smid"];
    word.split('.').any(|part| MARKS.contains(&part) || part.starts_with("%globaltimer") || part == "%warpid")
}

fn end_of(words: &[Word], ends: &[&str]) -> usize {
    words.iter().position(|word| ends.contains(&word.text)).unwrap_or(words.len())
}

/// Reads on from `.entry`, and returns what follows the kernel too.
fn kernel<'a, 'b>(words: &'b [Word<'a>]) -> (Option<Signature>, &'b [Word<'a>]) {
    let (head, rest) = words.split_at(end_of(words, &["{", ".entry"]));
    let ([name, head @ ..], Some("{")) = (head, rest.first().map(|word| word.text)) else { return (None, rest) };
    let (body, rest) = words::bracketed(rest);
    let declarations = if head.first().is_some_and(|word| word.text == "(") { words::bracketed(head).0 } else { &[] };
    let uses = uses(body);
    let parameters = words::list(declarations).enumerate().map(|(position, declaration)| {
        let own = declared_name(declaration).map(|word| word.text);
        // Compilers number their parameters. Without those names, passes share them by position.
        let is_numbered = own == Some(&format!("{}_param_{position}", name.text));
        Parameter {
            name: own.filter(|_| !is_numbered).map(String::from),
            alias: own.map(String::from),
            span: Some(declared_name(declaration).unwrap_or(&declaration[0]).span),
            passing: passing(declaration, own.and_then(|own| uses.get(own))),
            evidence: Evidence::Guessed,
        }
    });
    let sizes = |directive: &str| {
        let numbers = words::after(head, directive)?.iter().filter(|word| word.text != ",");
        let mut numbers = numbers.map_while(|word| word.text.parse::<u32>().ok());
        Some([numbers.next()?, numbers.next().unwrap_or(1), numbers.next().unwrap_or(1)])
    };
    let signature = Signature {
        name: name.text.into(),
        aliases: words::source_names(name.text),
        span: Some(name.span),
        parameters: parameters.collect(),
        required_size: sizes(".reqntid"),
        most_invocations: sizes(".maxntid").map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul)),
        ..Signature::default()
    };
    (Some(signature), rest)
}

fn declared_name<'a, 'b>(declaration: &'b [Word<'a>]) -> Option<&'b Word<'a>> {
    declaration.iter().find(|word| word.text.starts_with(|c: char| c.is_alphabetic() || "_$%".contains(c)))
}

/// The last type among the dotted parts of an opcode or a declaration.
fn scalar_in(word: &str) -> Option<Scalar> {
    word.rsplit('.').find_map(|part| {
        let (kind, bits) = part.split_at_checked(1)?;
        let name = format!(
            "{}{bits}",
            if kind == "s" {
                "i"
            } else if kind == "b" {
                "u"
            } else {
                kind
            }
        );
        Scalar::NUMBERS.into_iter().find(|scalar| kind != "i" && scalar.name() == name)
    })
}

fn shape(declaration: &[Word]) -> Option<Shape> {
    let directives = || declaration.iter().filter(|word| word.text.starts_with('.'));
    let scalar = directives().find_map(|word| scalar_in(word.text))?;
    let width =
        directives().flat_map(|word| word.text.split('.')).find_map(|part| part.strip_prefix('v')?.parse().ok());
    let element = width.map_or(Some(Shape::scalar(scalar)), |width| Shape::vector(scalar, width))?;
    let mut lengths = declaration.windows(2).filter(|pair| pair[0].text == "[").map(|pair| pair[1].text.parse());
    match lengths
        .try_fold(None, |total: Option<usize>, length| Some(Some(total.unwrap_or(1).checked_mul(length.ok()?)?)))?
    {
        Some(length) => element.array(length),
        None => Some(element),
    }
}

fn passing(declaration: &[Word], used: Option<&Use>) -> Passing {
    let is_marked = declaration.iter().any(|word| word.text.split('.').any(|part| part == "ptr"));
    match shape(declaration) {
        Some(shape) if shape.size == 8 && (is_marked || used.is_some()) => {
            Passing::Pointer { element: used.and_then(|it| it.element).map(Shape::scalar), writable: true }
        }
        Some(shape) => Passing::Value(shape),
        None if declaration.iter().any(|word| word.text.ends_with("ref")) => Passing::Opaque("a texture or a surface"),
        None => Passing::Unknown,
    }
}

/// How a parameter that serves as an address is used.
#[derive(Default)]
struct Use {
    element: Option<Scalar>,
}

/// Follows each parameter through the registers that are computed from it, in the order of the text.
fn uses<'a>(body: &[Word<'a>]) -> HashMap<&'a str, Use> {
    let (mut origins, mut uses) = (HashMap::<&str, &str>::new(), HashMap::<&str, Use>::new());
    for statement in body.split(|word| word.text == ";") {
        let Some(at) =
            statement.iter().position(|word| word.text.contains('.') && word.text.starts_with(char::is_alphabetic))
        else {
            continue;
        };
        let (opcode, operands) = (statement[at].text, &statement[at + 1..]);
        let address = words::after(operands, "[").and_then(<[_]>::first).map(|word| word.text);
        let target = operands.first().map_or("", |word| word.text);
        let sources = || operands.iter().skip(1).filter_map(|word| origins.get(word.text).copied());
        let origin = match opcode.split('.').next().unwrap_or_default() {
            "ld" if opcode.contains(".param") => address.filter(|_| opcode.ends_with("64")),
            "cvta" => sources().next().inspect(|&origin| _ = uses.entry(origin).or_default()),
            "mov" | "add" => sources().find(|origin| uses.contains_key(origin)).or_else(|| sources().next()),
            "mad" => operands.last().and_then(|word| origins.get(word.text).copied()),
            _ => {
                if let Some(&origin) = address.and_then(|register| origins.get(register)) {
                    let used = uses.entry(origin).or_default();
                    used.element = used.element.or(scalar_in(opcode));
                }
                None
            }
        };
        match origin {
            Some(origin) => origins.insert(target, origin),
            None => origins.remove(target),
        };
    }
    uses
}

fn variable(declaration: &[Word], writable: bool, mentions: &HashMap<&str, usize>) -> Option<ModuleVariable> {
    let (head, initializer) = declaration.split_at(end_of(declaration, &["="]));
    let name = declared_name(head)?;
    Some(ModuleVariable {
        name: name.text.into(),
        span: Some(name.span),
        shape: shape(head),
        evidence: Evidence::Guessed,
        writable,
        has_initializer: !initializer.is_empty(),
        is_used: mentions[name.text] > 1,
    })
}
