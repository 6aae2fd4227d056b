//! The types of other crates, each behind the feature of its name.

#[cfg(feature = "image")]
pub(crate) mod image;
#[cfg(feature = "ndarray")]
mod ndarray;
#[cfg(feature = "rayon")]
mod rayon;
