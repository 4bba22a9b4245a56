//! C expressions as text, with enough precedence to leave out most parentheses.

use std::fmt;

/// From the tightest binding to the loosest. Shifts and bitwise operators count as loosest, since few readers know
/// their places.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Level {
    Postfix,
    Prefix,
    Product,
    Sum,
    Comparison,
    Loose,
}

/// An expression with no side effects, unless it is a whole statement or initializer.
#[derive(Clone, Debug)]
pub struct Code {
    text: String,
    level: Level,
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.text)
    }
}

pub fn list(items: impl IntoIterator<Item = impl ToString>) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(", ")
}

impl Code {
    /// A name, or anything else that binds as tightly.
    pub fn atom(text: impl Into<String>) -> Self {
        Self { text: text.into(), level: Level::Postfix }
    }

    pub fn number(text: String) -> Self {
        Self { level: if text.starts_with('-') { Level::Prefix } else { Level::Postfix }, text }
    }

    pub fn call(function: &str, arguments: impl IntoIterator<Item = impl ToString>) -> Self {
        Self::atom(format!("{function}({})", list(arguments)))
    }

    fn within(&self, loosest: Level) -> String {
        if self.level <= loosest { self.text.clone() } else { format!("({self})") }
    }

    pub fn prefix(&self, operator: &str) -> Self {
        Self { text: format!("{operator}{}", self.within(Level::Postfix)), level: Level::Prefix }
    }

    pub fn cast(&self, ty: &str) -> Self {
        Self { text: format!("({ty}){}", self.within(Level::Prefix)), level: Level::Prefix }
    }

    pub fn infix(&self, operator: &str, right: &Self) -> Self {
        let (level, left_limit, right_limit) = match operator {
            "*" | "/" | "%" => (Level::Product, Level::Product, Level::Prefix),
            "+" | "-" => (Level::Sum, Level::Sum, Level::Product),
            "==" | "!=" | "<" | "<=" | ">" | ">=" => (Level::Comparison, Level::Sum, Level::Sum),
            "&&" | "||" => (Level::Loose, Level::Comparison, Level::Comparison),
            _ => (Level::Loose, Level::Prefix, Level::Prefix),
        };
        Self { text: format!("{} {operator} {}", self.within(left_limit), right.within(right_limit)), level }
    }

    pub fn choose(&self, accept: &Self, reject: &Self) -> Self {
        let [condition, accept, reject] = [self, accept, reject].map(|code| code.within(Level::Comparison));
        Self { text: format!("{condition} ? {accept} : {reject}"), level: Level::Loose }
    }

    fn operand_of(&self, operator: char) -> Option<Self> {
        self.text.strip_prefix(operator).filter(|_| self.level == Level::Prefix).map(Self::atom)
    }

    pub fn negated(&self) -> Self {
        self.operand_of('!').unwrap_or_else(|| self.prefix("!"))
    }

    pub fn pointee(&self) -> Self {
        self.prefix("*")
    }

    pub fn address(&self) -> Self {
        self.operand_of('*').unwrap_or_else(|| self.prefix("&"))
    }

    pub fn member(&self, name: &str) -> Self {
        Self::atom(match self.operand_of('*') {
            Some(pointer) => format!("{pointer}->{name}"),
            None => format!("{}.{name}", self.within(Level::Postfix)),
        })
    }

    pub fn index(&self, index: impl fmt::Display) -> Self {
        Self::atom(format!("{}[{index}]", self.within(Level::Postfix)))
    }

    /// Whether this is a name, a member or a number, and so is worth writing twice.
    pub fn is_simple(&self) -> bool {
        self.level <= Level::Prefix && !self.text.contains(['(', '[', '{'])
    }

    /// The value of a decimal integer literal that is not negative.
    pub fn natural_number(&self) -> Option<u64> {
        self.text.trim_end_matches(['u', 'l']).parse().ok()
    }
}
