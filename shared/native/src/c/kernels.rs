//! The kernels and the device's variables among the declarations.

use super::Dialect;
use super::items::{Form, Item};
use super::lexer::{self, Token};
use super::preprocess::Unit;
use super::syntax::{self, is_at};
use super::types::{Class, Scope, Types};
use kerf_model::{Evidence, Exports, ModuleVariable, Parameter, Passing, Signature};
use std::collections::{HashMap, HashSet};

/// An entry as the case writes it, and with its macros expanded.
pub type Entry<'a> = (&'a str, Vec<Token>);

pub fn is_kernel(item: &Item, dialect: Dialect) -> bool {
    let keywords: &[&str] = if dialect == Dialect::Opencl { &["kernel", "__kernel"] } else { &["__global__"] };
    item.form == Form::Function && item.says(keywords)
}

pub fn exports(unit: &Unit, items: &[Item], entries: &[Entry], dialect: Dialect) -> Exports {
    let mut mentions: HashMap<&str, Vec<usize>> = HashMap::new();
    for (at, token) in unit.tokens.iter().enumerate().filter(|(_, token)| token.is_word()) {
        mentions.entry(&token.text).or_default().push(at);
    }
    let is_dynamic = |run: &[Token]| ["extern", "__shared__"].iter().all(|word| run.iter().any(|token| token.is(word)));
    let needs_shared =
        mentions.contains_key("HIP_DYNAMIC_SHARED") || unit.tokens.split(|it| it.is_any(&[";", "{"])).any(is_dynamic);
    let reader = Reader { unit, types: Types::new(items, dialect, unit.packs), mentions, needs_shared };

    // Prototypes, explicit instantiations and overloads all go with the first declaration of their name.
    let (mut families, mut positions) = (Vec::<(String, Vec<&Item>)>::new(), HashMap::new());
    for item in items.iter().filter(|item| is_kernel(item, dialect)) {
        let name = full_name(item);
        let position = *positions.entry(name.clone()).or_insert(families.len());
        if position == families.len() {
            families.push((name, Vec::new()));
        }
        families[position].1.push(item);
    }
    Exports {
        kernels: families.iter().flat_map(|(name, family)| reader.family(name, family, entries)).collect(),
        variables: items.iter().flat_map(|item| reader.variables(item)).collect(),
        ..Exports::default()
    }
}

/// With the namespaces around it, and those that it names as in `void ns::k()`.
fn full_name(item: &Item) -> String {
    let end = item.function.map_or(0, |(name, _)| name);
    let mut start = end;
    while start >= 2 && item.tokens[start - 1].is("::") {
        start -= 2;
    }
    item.qualified(&item.tokens[start..=end].iter().map(|token| &*token.text).collect::<String>())
}

/// A list of template arguments in one spelling, so that equal ones compare equal.
fn spell_arguments(arguments: &[&[Token]]) -> String {
    let tight = |argument: &&[Token]| {
        let tokens = argument.iter().map(|token| Token { follows_space: false, ..token.clone() });
        lexer::spell(&tokens.collect::<Vec<_>>())
    };
    arguments.iter().map(tight).collect::<Vec<_>>().join(",")
}

struct Reader<'a> {
    unit: &'a Unit,
    types: Types<'a>,
    /// Where each word is among the tokens.
    mentions: HashMap<&'a str, Vec<usize>>,
    needs_shared: bool,
}

impl Reader<'_> {
    fn family(&self, name: &str, family: &[&Item], entries: &[Entry]) -> Vec<Signature> {
        let short = name.rsplit("::").next().unwrap_or(name);
        let is_template = |item: &&Item| item.template.as_ref().is_some_and(|parameters| !parameters.is_empty());
        let is_plain = |item: &&Item| item.template.is_none() && !item.says(&["template"]);
        let best = |is_wanted: &dyn Fn(&&Item) -> bool| {
            family.iter().copied().filter(is_wanted).min_by_key(|item| item.body.is_none())
        };
        let mut signatures = Vec::new();
        if let Some(item) = best(&is_plain) {
            let mut signature = self.signature(name.into(), item, family, &Scope::of(item));
            signature.aliases = vec![short.into(), format!("::{name}")];
            if family.iter().copied().filter(|item| is_plain(item) && item.body.is_some()).count() > 1 {
                signature.obstacle = Some(format!("`{name}` is overloaded; give the kernel to run a name of its own"));
            }
            signatures.push(signature);
        }
        if let Some(item) = best(&is_template) {
            signatures.extend(self.instances(name, short, item, entries));
        }
        signatures
    }

    /// The instances of a template that the case names, or else those that the file itself does.
    fn instances(&self, name: &str, short: &str, item: &Item, entries: &[Entry]) -> Vec<Signature> {
        let parameters = item.template.as_deref().unwrap_or_default();
        let instance = |arguments: &[&[Token]], alias: &str| {
            let scope = self.types.bind(item, arguments, &Scope::of(item));
            let signature = self.signature(format!("{name}<{}>", spell_arguments(arguments)), item, &[item], &scope);
            Signature { aliases: vec![alias.into()], ..signature }
        };
        let named = entries.iter().filter_map(|(written, tokens)| {
            let path = syntax::path(tokens).0;
            let spelled = path.iter().map(|part| &*part.name.text).collect::<Vec<_>>().join("::");
            let arguments = path.last()?.arguments.as_deref()?;
            (spelled == name || name.ends_with(&format!("::{spelled}"))).then(|| instance(arguments, written))
        });
        let mut signatures: Vec<Signature> = named.collect();
        // A pack makes parameters that this reader cannot count, so the directives must give them.
        if parameters.iter().any(|parameter| parameter.iter().any(|token| token.is("..."))) && !signatures.is_empty() {
            return Vec::new();
        }
        let mut seen = HashSet::new();
        let written =
            self.mentions[short].iter().filter_map(|&at| syntax::path(&self.unit.tokens[at..]).0.pop()?.arguments);
        let is_known = |arguments: &Vec<&[Token]>| {
            arguments.iter().copied().flatten().all(|it| !it.is_word() || self.types.is_known(it))
        };
        let mut written: Vec<_> =
            written.filter(is_known).filter(|it| seen.insert(spell_arguments(it))).take(64).collect();
        if written.is_empty() && parameters.iter().all(|parameter| syntax::split_initializer(parameter).1.is_some()) {
            written.push(Vec::new());
        }
        let written = written.iter().map(|arguments| instance(arguments, short));
        signatures.extend(written.map(|mut it| {
            it.aliases.push(name.into());
            it
        }));
        if signatures.is_empty() {
            let example: Vec<&str> =
                parameters.iter().map(|it| if it[0].is_any(&["typename", "class"]) { "float" } else { "1" }).collect();
            let obstacle = format!(
                "`{name}` is a template; give its arguments, as in `// kerf: entry {name}<{}>`",
                example.join(",")
            );
            let signature = self.signature(name.into(), item, &[item], &Scope::of(item));
            signatures.push(Signature { aliases: vec![short.into()], obstacle: Some(obstacle), ..signature });
        }
        signatures
    }

    /// Attributes may be on any declaration in `family`.
    fn signature(&self, name: String, item: &Item, family: &[&Item], scope: &Scope) -> Signature {
        let (own_name, open) = item.function.unwrap_or_default();
        let declared = syntax::inside(item.tokens, open);
        // Where the parenthesis was left open, the body ends the parameters.
        let is_closed = is_at(item.tokens, open + declared.len() + 1, ")");
        let declared =
            &declared[..declared.iter().position(|token| !is_closed && token.is("{")).unwrap_or(declared.len())];
        let declarations = syntax::list(declared).into_iter().filter(|it| !matches!(it, [only] if only.is("void")));
        let parameters: Vec<Parameter> = declarations.map(|declaration| self.parameter(declaration, scope)).collect();
        let attribute = |names: &[&str]| -> Option<Vec<Option<u32>>> {
            let heads = family.iter().map(|item| &item.tokens[..item.body.unwrap_or(item.tokens.len())]);
            let arguments = heads.filter_map(|head| syntax::arguments_of(head, names)).next()?;
            Some(arguments.iter().map(|argument| self.types.count(argument, scope)?.try_into().ok()).collect())
        };
        let required =
            attribute(&["reqd_work_group_size"]).and_then(|sizes| sizes.into_iter().collect::<Option<Vec<u32>>>());
        Signature {
            name,
            span: self.unit.locate(item.tokens[own_name].span),
            required_size: required.and_then(|sizes| sizes.try_into().ok()),
            most_invocations: attribute(&["__launch_bounds__"]).and_then(|bounds| *bounds.first()?),
            needs_shared: self.needs_shared || parameters.iter().any(|parameter| parameter.passing == Passing::Local),
            parameters,
            ..Signature::default()
        }
    }

    fn parameter(&self, tokens: &[Token], scope: &Scope) -> Parameter {
        let (base, declarators) = self.types.declaration(tokens, None, scope);
        let name = declarators.first().and_then(|declarator| declarator.name);
        let passing = match declarators.first().map_or(base.class, |declarator| declarator.passed()) {
            Class::Data(shape) => Passing::Value(shape),
            Class::Pointer { element, writable } => Passing::Pointer { element, writable },
            Class::LocalPointer => Passing::Local,
            Class::Opaque(what) => Passing::Opaque(what),
            Class::Unknown => Passing::Unknown,
        };
        let span = self.unit.locate(name.unwrap_or(&tokens[0]).span);
        Parameter {
            name: name.map(|name| name.text.to_string()),
            alias: None,
            span,
            passing,
            evidence: Evidence::Declared,
        }
    }

    fn variables(&self, item: &Item) -> Vec<ModuleVariable> {
        let is_variable =
            item.form == Form::Variable && item.template.is_none() && self.types.dialect != Dialect::Opencl;
        if !is_variable || !item.says(&["__constant__", "__device__", "__managed__"]) || item.says(&["constexpr"]) {
            return Vec::new();
        }
        let (_, declarators) = self.types.declaration(item.declaration(), Some(item), &Scope::of(item));
        let variables = declarators.iter().filter_map(|declarator| {
            let (name, ty) = (declarator.name?, declarator.whole());
            // The compiler folds a `const` with a value into the code, and pointers cannot be filled.
            let is_folded = ty.is_const && declarator.initializer.is_some();
            let is_declaration = item.says(&["extern"]) && !item.tokens.iter().any(|token| token.is("\"C\""));
            (matches!(ty.class, Class::Data(_) | Class::Unknown) && !is_folded && !is_declaration).then(|| {
                ModuleVariable {
                    name: item.qualified(&name.text),
                    span: self.unit.locate(name.span),
                    shape: ty.shape().cloned(),
                    evidence: Evidence::Declared,
                    writable: !item.says(&["__constant__"]) && !ty.is_const,
                    has_initializer: declarator.initializer.is_some(),
                    is_used: self.mentions[&*name.text].len() > 1,
                }
            })
        });
        variables.collect()
    }
}
