//! How askew shares device memory and a stream with two other crates. Copy the module that you need,
//! and turn on askew's feature `cuda`.

pub mod with_cudarc;
pub mod with_ort;

/// A result with an error of any of the three crates.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;
