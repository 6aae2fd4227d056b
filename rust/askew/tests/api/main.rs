//! Tests of the public API. They are one program, so that they link once.

mod context;
mod conv;
mod crop;
mod cuda;
mod deform_conv;
mod dlpack;
mod geometry;
mod grid_sample;
#[cfg(feature = "image")]
mod image;
#[cfg(feature = "ndarray")]
mod ndarray;
mod pool;
#[cfg(feature = "rayon")]
mod rayon;
mod resize;
mod roi;
mod sequences;
mod shapes;
mod support;
mod tensor;
mod warp;
