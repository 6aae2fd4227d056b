//! Fast, exact vision operators that sample off the pixel grid.
//!
//! ```
//! use askew::{Context, DeformConv2d, TensorView};
//!
//! let context = Context::cpu()?;
//! let input = TensorView::new(&[1.0_f32, 2.0, 3.0, 4.0], &[1, 1, 2, 2])?;
//! let weight = TensorView::new(&[1.0], &[1, 1, 1, 1])?;
//! // Each pixel reads from 0 pixels further down, and half a pixel further right.
//! let offset = TensorView::with_strides(&[0.0, 0.5], &[1, 2, 2, 2], &[0, 1, 0, 0])?;
//!
//! let conv = DeformConv2d::new();
//! let output = conv.forward(&context, input, offset, weight, None, None)?;
//! assert_eq!(output.as_slice()?, [1.5, 1.0, 3.5, 2.0]);
//! # Ok::<(), askew::Error>(())
//! ```
//!
//! - A [`Context`] has the threads, or the [CUDA](cuda) stream, that operators run on, and their
//!   scratch memory.
//! - A [`Tensor`] owns its elements. A [`TensorView`] or [`TensorViewMut`] borrows them, with any
//!   strides and no copy.
//! - An operator, such as [`WarpPerspective`] or [`Crop`], is a builder of its options. Its
//!   `forward` returns a new tensor. Its `forward_into` writes to yours, and allocates nothing on a
//!   warm context. Both take whatever converts to a view: `&tensor`, a slice, an image or an array.
//! - A convolution has weights too. Its builder, such as [`DeformConv2d`], takes them on each call,
//!   or packs them once into a layer, such as [`DeformConv2dLayer`].
//! - Bad arguments and failed allocations of tensors or scratch memory are an [`Error`], never a
//!   panic. A failed call leaves its output untouched.
//!
//! Height comes before width, and strides count elements.
//!
//! # Features
//!
//! The crate needs Rust 1.85, and with `image` 1.88.
//!
//! | feature   | adds                                                                             |
//! |-----------|----------------------------------------------------------------------------------|
//! | `cuda`    | The [CUDA](cuda) back end. Building it needs nvcc.                               |
//! | `half`    | `half::f16` and `half::bf16` as elements                                         |
//! | `image`   | Views of images and sub-images, and `forward_image` to warp or resize one        |
//! | `ndarray` | Views of arrays with any strides, and `into_array`                               |
//! | `rayon`   | `ContextBuilder::rayon` and `rayon_pool`, which use the application's threads    |

#![cfg_attr(docsrs, feature(doc_cfg))]
#![warn(clippy::cast_possible_truncation, clippy::cast_possible_wrap, clippy::cast_sign_loss)]

mod columns;
mod context;
mod conv;
pub mod cuda;
mod deform_conv;
mod device;
mod error;
mod ffi;
mod geometry;
mod grid_sample;
mod heatmap;
mod host_loop;
mod info;
mod interop;
mod layout;
mod mapping;
mod pool;
mod resize;
mod roi;
#[cfg(doctest)]
mod rules;
mod tensor;
mod warp;
mod window;

pub use columns::Columns;
pub use context::{Context, ContextBuilder};
pub use conv::{
    Conv2d, Conv2dGradients, Conv2dLayer, ConvTranspose2d, ConvTranspose2dLayer, DepthwiseConv2d,
    DepthwiseConv2dLayer, SeparableConv2d, SeparableConv2dGradients, SeparableConv2dLayer,
};
pub use deform_conv::{DeformConv2d, DeformConv2dGradients, DeformConv2dLayer};
pub use device::Device;
pub use error::{Error, Result};
pub use geometry::{
    BoxIouRotated, NmsMethod, NmsQuads, NmsRotated, Quad, QuadIou, RotatedBox, boxes_to_quads,
    boxes_to_quads_into, min_area_rect, min_area_rect_into, rrect_to_quads,
    rrect_to_quads_backward, rrect_to_quads_backward_into, rrect_to_quads_into,
};
pub use grid_sample::{GridPadding, GridSample, GridSampleGradients};
pub use heatmap::HeatmapToQuads;
pub use info::{simd_target, simd_targets, version};
#[cfg(feature = "image")]
pub use interop::image::{Image, ImageMut};
pub use layout::{Layout, WeightLayout};
pub use mapping::{MapBoxes, MapPoints, MapQuads};
pub use pool::{Pool, PoolKind, Upsample};
pub use resize::{Fit, ImageToTensor, Resize};
pub use roi::{
    DeformPsRoiPool, DeformRoiPool, PsRoiAlign, PsRoiPool, RoiAlign, RoiAlignRotated, RoiGradients,
};
pub use tensor::{
    Coordinate, CoordinateFor, Element, Float, ForeignTensor, Pixel, Shape, Tensor, TensorView,
    TensorViewMut,
};
pub use warp::{
    Border, Crop, Crops, Direction, Indices, Interpolation, Packing, Photos, WarpGradients,
    WarpPerspective, form, perspective_transform, perspective_transform_into, similarity_transform,
    similarity_transform_into,
};
pub use window::{Padding, Window, WindowSize, tensor_shape, weight_shape};

/// The raw C API.
pub use askew_sys as sys;

#[cfg(doctest)]
#[doc = include_str!("../../../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/rust.md")]
struct Manual;

#[cfg(all(doctest, feature = "image", feature = "ndarray"))]
#[doc = include_str!("../../../docs/rust-crates.md")]
struct OtherCrates;
