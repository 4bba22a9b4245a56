//! The `amdgpu_kernel` functions of a module of LLVM IR.

use crate::words::{self, Word};
use kerf_model::{Encoding, Evidence, Exports, ModuleVariable, Parameter, Passing, Scalar, Shape, Signature};
use std::collections::HashMap;

/// A type with more parts than this counts as unknown. It also ends a type that contains itself.
const MOST_TYPE_PARTS: u32 = 256;

type Words<'a> = &'a [Word<'a>];

pub fn read_llvm(source: &str) -> Exports {
    let all = words::split(source, ";");
    let mut module = Module::default();
    let (mut functions, mut globals, mut rest) = (Vec::new(), Vec::new(), &all[..]);
    while let [first, following @ ..] = rest {
        let is_line_end = |pair: Words| source[pair[0].span.end as usize..pair[1].span.start as usize].contains('\n');
        let line = &rest[..rest.windows(2).position(is_line_end).map_or(rest.len(), |at| at + 1)];
        rest = match (first.text, line.get(1).map(|word| word.text)) {
            ("define", _) => {
                let (function, after) = Function::split(following);
                functions.extend(function);
                after
            }
            (name, second) => {
                match (name, second, line) {
                    ("attributes", _, [_, _, number, rest @ ..]) => _ = module.attributes.insert(number.text, rest),
                    ("!", _, [_, number, rest @ ..]) => _ = module.metadata.insert(number.text, rest),
                    (_, Some("="), _) if name.starts_with('@') => globals.push(line),
                    (_, Some("="), [_, _, _, definition @ ..]) => _ = module.types.insert(name, definition),
                    _ => {}
                }
                &rest[line.len()..]
            }
        };
    }
    let mut mentions: HashMap<&str, usize> = HashMap::new();
    all.iter().for_each(|word| *mentions.entry(word.text).or_default() += 1);
    let needs_shared = globals.iter().any(|line| address_space(line) == Some("3") && words::has(line, "external"));
    let kernels = functions.iter().filter(|function| words::has(function.prefix, "amdgpu_kernel"));
    Exports {
        kernels: kernels.map(|function| Signature { needs_shared, ..module.signature(function) }).collect(),
        variables: globals.iter().filter_map(|line| module.variable(line, &mentions)).collect(),
        may_vary: mentions.keys().any(|word| may_vary(word)),
        warnings: Vec::new(),
    }
}

/// Whether what `ref` computes of it depends on the size of a wave.
pub fn uses_waves(source: &str) -> bool {
    const ACROSS: [&str; 7] =
        ["readfirstlane", "readlane", "ballot", "ds.bpermute", "wave.reduce", "mbcnt", "wavefrontsize"];
    let mut names = words::split(source, ";").into_iter().filter_map(|word| word.text.strip_prefix("@llvm.amdgcn."));
    names.any(|name| ACROSS.iter().any(|start| name.starts_with(start)))
}

fn may_vary(word: &str) -> bool {
    const WORDS: [&str; 7] = ["half", "bfloat", "float", "double", "atomicrmw", "cmpxchg", "asm"];
    // Most of the target's intrinsics depend on the size of a wave.
    const STEADY: [&str; 6] = ["workitem.id", "workgroup.id", "s.barrier", "dispatch.ptr", "implicitarg.ptr", "perm"];
    let is_steady = |name: &str| STEADY.iter().any(|steady| name == *steady || name.starts_with(&format!("{steady}.")));
    WORDS.contains(&word) || word.strip_prefix("@llvm.amdgcn.").is_some_and(|name| !is_steady(name))
}

fn bare(name: &str) -> &str {
    name[1..].trim_matches('"')
}

fn address_space<'a>(words: Words<'a>) -> Option<&'a str> {
    Some(words::after(words, "addrspace")?.get(1)?.text)
}

struct Function<'a> {
    prefix: Words<'a>,
    name: Word<'a>,
    parameters: Words<'a>,
    suffix: Words<'a>,
    body: Words<'a>,
}

impl<'a> Function<'a> {
    /// Reads on from `define`, and returns what follows the function too.
    fn split(words: Words<'a>) -> (Option<Self>, Words<'a>) {
        let Some(at) = words.iter().position(|word| word.text.starts_with('@')) else { return (None, &[]) };
        let (parameters, rest) = words::bracketed(&words[at + 1..]);
        let (suffix, rest) = rest.split_at(rest.iter().position(|word| word.text == "{").unwrap_or(rest.len()));
        let (body, rest) = words::bracketed(rest);
        (Some(Self { prefix: &words[..at], name: words[at], parameters, suffix, body }), rest)
    }
}

#[derive(Default)]
struct Module<'a> {
    types: HashMap<&'a str, Words<'a>>,
    attributes: HashMap<&'a str, Words<'a>>,
    metadata: HashMap<&'a str, Words<'a>>,
}

impl<'a> Module<'a> {
    fn signature(&self, function: &Function<'a>) -> Signature {
        let group = words::after(function.suffix, "#").and_then(|rest| self.attributes.get(rest.first()?.text));
        let bounds = [function.suffix, group.copied().unwrap_or_default()]
            .into_iter()
            .find_map(|attributes| words::after(attributes, "\"amdgpu-flat-work-group-size\"")?.get(1));
        let required_size = words::after(function.suffix, "reqd_work_group_size").and_then(|rest| {
            let mut sizes = self.metadata.get(rest.get(1)?.text)?.iter().filter_map(|word| word.text.parse().ok());
            Some([sizes.next()?, sizes.next()?, sizes.next()?])
        });
        let name = bare(function.name.text);
        let accesses = self.accesses(function.body);
        Signature {
            name: name.into(),
            aliases: words::source_names(name),
            span: Some(function.name.span),
            parameters: words::list(function.parameters).map(|it| self.parameter(it, &accesses)).collect(),
            required_size,
            most_invocations: bounds
                .and_then(|word| word.text.trim_matches('"').split_once(',')?.1.trim().parse().ok()),
            ..Signature::default()
        }
    }

    fn parameter(&self, declaration: Words<'a>, accesses: &HashMap<&str, Shape>) -> Parameter {
        let last = declaration[declaration.len() - 1];
        let own = Some(last.text).filter(|text| declaration.len() > 1 && text.starts_with('%'));
        let by_reference = words::after(declaration, "byref").map(|rest| words::bracketed(rest).0);
        let is_pointer = declaration[0].text == "ptr" || words::has(declaration, "*");
        let value = |words| self.shape(words).map_or(Passing::Unknown, Passing::Value);
        let (passing, evidence) = match by_reference {
            Some(ty) => (value(ty), Evidence::Signless),
            None if !is_pointer => (value(declaration), Evidence::Signless),
            None if address_space(declaration) == Some("3") => {
                (Passing::Opaque("a pointer to local memory, which HIP cannot pass"), Evidence::Declared)
            }
            None => {
                let is_constant = address_space(declaration) == Some("4") || words::has(declaration, "readonly");
                let element = own.and_then(|own| accesses.get(own)).cloned();
                (Passing::Pointer { element, writable: !is_constant }, Evidence::Guessed)
            }
        };
        // clang adds `.coerce` to the name of a pointer whose address space it changes.
        let name =
            own.map(bare).filter(|name| name.parse::<u32>().is_err()).map(|name| name.trim_end_matches(".coerce"));
        Parameter { name: name.map(String::from), alias: None, span: Some(last.span), passing, evidence }
    }

    /// The type that is first loaded or stored through each pointer, or through one computed from it.
    fn accesses(&self, body: Words<'a>) -> HashMap<&'a str, Shape> {
        let (mut bases, mut accesses) = (HashMap::new(), HashMap::new());
        for (at, word) in body.iter().enumerate() {
            if !["getelementptr", "addrspacecast", "load", "store"].contains(&word.text) {
                continue;
            }
            let operands = &body[at + 1..body.len().min(at + 64)];
            let Some(pointer) =
                words::after(operands, "ptr").and_then(|it| it.iter().find(|it| it.text.starts_with(['%', '@'])))
            else {
                continue;
            };
            let base = bases.get(pointer.text).copied().unwrap_or(pointer.text);
            if word.text == "load" || word.text == "store" {
                let start = operands.iter().take_while(|word| ["volatile", "atomic"].contains(&word.text)).count();
                if let Some(shape) = self.shape(&operands[start..]) {
                    accesses.entry(base).or_insert(shape);
                }
            } else if at >= 2 && body[at - 1].text == "=" {
                bases.insert(body[at - 2].text, base);
            }
        }
        accesses
    }

    /// The type that `words` start with.
    fn shape(&self, words: Words<'a>) -> Option<Shape> {
        self.shape_within(words, "struct", &mut { MOST_TYPE_PARTS })
    }

    fn shape_within(&self, words: Words<'a>, name: &str, parts_left: &mut u32) -> Option<Shape> {
        *parts_left = parts_left.checked_sub(1)?;
        let mut record = |fields: Words<'a>, is_packed: bool| {
            let fields = words::list(words::bracketed(fields).0).enumerate().map(|(at, field)| {
                let shape = self.shape_within(field, "struct", parts_left)?;
                Some((at.to_string(), Shape { align: if is_packed { 1 } else { shape.align }, ..shape }))
            });
            Shape::record(name, fields.collect::<Option<_>>()?, 1)
        };
        let texts: Vec<&str> = words.iter().take(3).map(|word| word.text).collect();
        match texts[..] {
            ["{", ..] => record(words, false),
            ["<", "{", ..] => record(&words[1..], true),
            ["<", width, "x"] => {
                Shape::vector(self.shape_within(&words[3..], name, parts_left)?.ty.sole_scalar()?, width.parse().ok()?)
            }
            ["[", length, "x"] => self.shape_within(&words[3..], name, parts_left)?.array(length.parse().ok()?),
            ["half", ..] => Some(Shape::scalar(Scalar::F16)),
            ["float", ..] => Some(Shape::scalar(Scalar::F32)),
            ["double", ..] => Some(Shape::scalar(Scalar::F64)),
            ["bfloat", ..] => Some(Shape::scalar(Scalar::U16).encoding(Encoding::Bfloat16)),
            ["i1", ..] => Some(Shape::scalar(Scalar::U8).encoding(Encoding::Flag)),
            [named, ..] if named.starts_with('%') => self.shape_within(self.types.get(named)?, bare(named), parts_left),
            [integer, ..] => Scalar::unsigned_of_bits(integer.strip_prefix('i')?.parse().ok()?).map(Shape::scalar),
            [] => None,
        }
    }

    fn variable(&self, line: Words<'a>, mentions: &HashMap<&str, usize>) -> Option<ModuleVariable> {
        let at = line.iter().position(|word| word.text == "global" || word.text == "constant")?;
        let (head, definition) = (&line[..at], &line[at + 1..]);
        let space = address_space(head).filter(|space| ["1", "4"].contains(space))?;
        // Only what the host is said to set can be filled without the optimiser having folded it away.
        let is_open = words::has(head, "externally_initialized");
        let is_hidden =
            ["private", "internal", "appending", "external"].iter().any(|linkage| words::has(head, linkage));
        let value = words::list(definition).next()?.last()?.text;
        (!is_hidden && (is_open || line[at].text == "global")).then(|| ModuleVariable {
            name: bare(line[0].text).into(),
            span: Some(line[0].span),
            shape: self.shape(definition),
            evidence: Evidence::Signless,
            writable: space == "1" && line[at].text == "global",
            has_initializer: !["zeroinitializer", "undef", "poison", "0"].contains(&value),
            is_used: mentions[line[0].text] > 1,
        })
    }
}
