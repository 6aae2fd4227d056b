//! Tests of the public API. They are one program, as linking candle is slow.

mod gradients;
mod peers;
mod support;
mod tensors;
