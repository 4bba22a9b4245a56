//! Fills in the programs in `templates/`.
//!
//! `@{name}` is replaced by a value, which is not looked at again. The lines between `@if name` and `@else` or `@end`
//! are kept if that switch is on, so that a reproducer has no code that its case does not need.

#[derive(Clone, Default)]
pub struct Values {
    texts: Vec<(&'static str, String)>,
    switches: Vec<(&'static str, bool)>,
}

impl Values {
    pub fn text(mut self, name: &'static str, text: impl ToString) -> Self {
        self.texts.push((name, text.to_string()));
        self
    }

    pub fn switch(mut self, name: &'static str, is_on: bool) -> Self {
        self.switches.push((name, is_on));
        self
    }

    pub fn fill(&self, template: &str) -> String {
        let (mut text, mut conditions) = (String::new(), Vec::new());
        for line in template.split_inclusive('\n') {
            match (line.trim(), line.trim().strip_prefix("@if ")) {
                (_, Some(name)) => conditions.push(*find(&self.switches, name)),
                ("@else", _) => *conditions.last_mut().expect("an `@if` comes first") ^= true,
                ("@end", _) => _ = conditions.pop(),
                _ if conditions.contains(&false) => {}
                _ => {
                    let mut parts = line.split("@{");
                    text.extend(parts.next());
                    for (name, rest) in parts.filter_map(|part| part.split_once('}')) {
                        text.extend([find(&self.texts, name), rest]);
                    }
                }
            }
        }
        text
    }
}

fn find<'a, T>(values: &'a [(&str, T)], name: &str) -> &'a T {
    &values.iter().find(|(own, _)| *own == name).unwrap_or_else(|| panic!("the template names `{name}`")).1
}
