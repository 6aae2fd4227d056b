//! [askew]'s operators on [candle](candle_core) tensors, with gradients.
//!
//! ```
//! use askew_candle::askew::RoiAlign;
//! use candle_core::{Device, Tensor, Var};
//!
//! let features = Var::new(&[[[[1.0_f32, 2.0, 3.0], [4.0, 5.0, 6.0]]]], &Device::Cpu)?;
//! let rois = Tensor::new(&[[0.0_f32, 0.0, 0.0, 2.0, 1.0]], &Device::Cpu)?;
//!
//! let pooled = askew_candle::roi_align(&features, &rois, RoiAlign::new([1, 1]).aligned(true))?;
//! assert_eq!(pooled.flatten_all()?.to_vec1::<f32>()?, [1.5]);
//!
//! let gradients = pooled.backward()?;
//! let gradient = gradients.get(&features).expect("the features are a variable");
//! assert_eq!(gradient.flatten_all()?.to_vec1::<f32>()?, [0.5, 0.5, 0.0, 0.0, 0.0, 0.0]);
//! # Ok::<(), candle_core::Error>(())
//! ```
//!
//! - A function has the name of askew's operator. It takes the tensors, then askew's builder, whose
//!   documentation has the shapes and the options.
//! - Inputs may have any strides, and are not copied. A result is a new contiguous tensor.
//! - Each function says which of its inputs get gradients. One that has none fails in `backward` if
//!   a variable lies behind it, so detach its inputs.
//! - [`DeformConv2d`] and [`DeformConv2dPack`] are layers that load the weights of torchvision, mmcv
//!   and BiRefNet.
//! - CPU work runs on rayon's current pool, as candle's does. With the feature `cuda`, GPU work is
//!   queued on candle's stream. That has been compiled, but has not run on a GPU.

#[macro_use]
mod dtype;

mod call;
mod conv;
#[cfg(feature = "cuda")]
mod cuda;
mod geometry;
mod graph;
mod layer;
mod lists;
mod output;
mod roi;
mod sample;

pub use askew;
pub use call::cpu_context;
pub use conv::{conv2d, deform_conv2d};
pub use geometry::*;
pub use layer::{DeformConv2d, DeformConv2dConfig, DeformConv2dPack};
pub use roi::*;
pub use sample::*;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/candle.md")]
struct Manual;
