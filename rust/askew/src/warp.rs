//! Perspective warps, the matrix between two quads, and batches of crops.

mod arguments;
mod crop;
pub mod form;
mod options;
mod perspective;
mod photos;
mod similarity;
mod transform;

pub use arguments::Indices;
pub use crop::{Crop, Crops};
pub use options::{Border, Direction, Interpolation, Packing};
pub use perspective::{WarpGradients, WarpPerspective};
pub use photos::Photos;
pub use similarity::{similarity_transform, similarity_transform_into};
pub use transform::{perspective_transform, perspective_transform_into};
