//! Targets on the runners of `kerf.toml`.

mod bench;
mod failures;
mod gateway;
mod labs;
mod losses;
mod names;
mod tls;

pub fn tests() -> Vec<libtest_mimic::Trial> {
    [names::tests(), failures::tests(), gateway::tests(), labs::tests(), losses::tests(), tls::tests()]
        .into_iter()
        .flatten()
        .collect()
}
