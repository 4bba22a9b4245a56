//! An option that takes one of a few names.

use clap::builder::{PossibleValuesParser, TypedValueParser};

pub fn one_of<T: Copy + Send + Sync + 'static>(
    all: impl IntoIterator<Item = (impl Into<String>, T)>,
) -> impl TypedValueParser<Value = T> {
    // clap keeps its names for good.
    let all: Vec<(&str, T)> = all.into_iter().map(|(name, it)| (&*name.into().leak(), it)).collect();
    PossibleValuesParser::new(all.iter().map(|(name, _)| *name)).map(move |typed| {
        all.iter().find(|(name, _)| name.eq_ignore_ascii_case(&typed)).expect("it is a possible value").1
    })
}
