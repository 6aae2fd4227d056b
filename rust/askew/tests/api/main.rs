//! Tests of the public API. They are one program, so that they link once.

mod context;
mod conv;
mod crop;
mod cuda;
mod deform_conv;
mod dlpack;
mod pool;
mod roi;
mod geometry;
mod support;
mod tensor;
mod warp;
