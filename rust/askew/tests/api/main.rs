//! Tests of the public API. They are one program, so that they link once.

mod context;
mod conv;
mod crop;
mod cuda;
mod deform_conv;
mod dlpack;
mod geometry;
mod grid_sample;
mod pool;
mod roi;
mod support;
mod tensor;
mod warp;
