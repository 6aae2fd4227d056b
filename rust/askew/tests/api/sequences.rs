//! Random sequences of safe calls, each against a model in plain Rust.

mod handles;
mod views;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run, unless `PROPTEST_RNG_SEED` asks for others.
fn config(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
