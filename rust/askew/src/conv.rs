//! Ordinary convolutions: grouped, depthwise, separable and transposed.

mod layer;
mod operators;
mod separable;
pub(crate) mod settings;

pub use layer::{Conv2dLayer, ConvTranspose2dLayer, DepthwiseConv2dLayer, SeparableConv2dLayer};
pub use operators::{Conv2d, Conv2dGradients, ConvTranspose2d, DepthwiseConv2d};
pub use separable::{SeparableConv2d, SeparableConv2dGradients};
