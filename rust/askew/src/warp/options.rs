//! The named choices of the sampling operators.

use crate::sys;

/// Which way a matrix maps. Libraries disagree, so there is no default.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(i32)]
pub enum Direction {
    /// From an output pixel to the point that it reads, as in MegEngine, and in OpenCV with
    /// `WARP_INVERSE_MAP`.
    OutputToInput = sys::ASKEW_DIRECTION_OUTPUT_TO_INPUT,
    /// From an input pixel to where it lands, as in OpenCV and kornia. The matrix is inverted.
    InputToOutput = sys::ASKEW_DIRECTION_INPUT_TO_OUTPUT,
}

/// Which pixels (*taps*) a point reads along each axis, and what they weigh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(i32)]
#[non_exhaustive]
pub enum Interpolation {
    /// The nearest pixel, with ties to even.
    Nearest = sys::ASKEW_INTERPOLATION_NEAREST,
    /// Two taps.
    Linear = sys::ASKEW_INTERPOLATION_LINEAR,
    /// Four taps: Keys' kernel with a = -0.75.
    Cubic = sys::ASKEW_INTERPOLATION_CUBIC,
}

/// What a tap outside the image reads. The pictures are of a row of four pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(i32)]
#[non_exhaustive]
pub enum Border {
    /// `b b b | 0 1 2 3 | b b b`, where `b` is the border value. Edges blend with it.
    Constant = sys::ASKEW_BORDER_CONSTANT,
    /// `0 0 0 | 0 1 2 3 | 3 3 3`
    Replicate = sys::ASKEW_BORDER_REPLICATE,
    /// `2 1 0 | 0 1 2 3 | 3 2 1`
    Reflect = sys::ASKEW_BORDER_REFLECT,
    /// `3 2 1 | 0 1 2 3 | 2 1 0`
    Reflect101 = sys::ASKEW_BORDER_REFLECT101,
    /// `1 2 3 | 0 1 2 3 | 0 1 2`
    Wrap = sys::ASKEW_BORDER_WRAP,
    /// `o o o | 0 1 2 3 | o o o`, where `o` is what the output pixel held. Edges blend with it.
    Transparent = sys::ASKEW_BORDER_TRANSPARENT,
}

/// The two channels that a byte holds, the even one in its low 4 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(i32)]
#[non_exhaustive]
pub enum Packing {
    /// Codes from 0 to 15.
    Uint4 = sys::ASKEW_PACKING_UINT4,
    /// Codes from -8 to 7, in two's complement.
    Int4 = sys::ASKEW_PACKING_INT4,
}
