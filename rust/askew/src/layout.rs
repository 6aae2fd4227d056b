//! What the axes of a tensor mean.

use crate::sys;

/// What the axes of a batch of images or volumes mean. Its strides may still be anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(i32)]
#[non_exhaustive]
pub enum Layout {
    /// `[N, C, H, W]`
    Nchw = sys::ASKEW_LAYOUT_NCHW,
    /// `[N, H, W, C]`
    Nhwc = sys::ASKEW_LAYOUT_NHWC,
    /// `[N, C, D, H, W]`
    Ncdhw = sys::ASKEW_LAYOUT_NCDHW,
    /// `[N, D, H, W, C]`
    Ndhwc = sys::ASKEW_LAYOUT_NDHWC,
}

/// The order of a weight's axes. `O` counts all outputs, and `I` the inputs of one group. `HW`
/// stands for all the kernel's axes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(i32)]
#[non_exhaustive]
pub enum WeightLayout {
    /// `[O, I, kH, kW]`, as in PyTorch and ONNX.
    Oihw = sys::ASKEW_WEIGHT_LAYOUT_OIHW,
    /// `[kH, kW, I, O]`, as in TensorFlow.
    Hwio = sys::ASKEW_WEIGHT_LAYOUT_HWIO,
    /// `[O, kH, kW, I]`
    Ohwi = sys::ASKEW_WEIGHT_LAYOUT_OHWI,
}
