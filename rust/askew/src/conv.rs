//! Ordinary convolutions: grouped, depthwise, separable and transposed.

mod layer;
mod operators;
mod separable;
pub(crate) mod settings;

pub use layer::{Conv2d, ConvTranspose2d, DepthwiseConv2d, SeparableConv2d};
pub use operators::{
    Conv2dGradients, Conv2dOptions, ConvTranspose2dOptions, DepthwiseConv2dOptions,
};
pub use separable::{SeparableConv2dGradients, SeparableConv2dOptions};
