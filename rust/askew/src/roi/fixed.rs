//! The operators whose bins do not move.

use super::{sampling_ratio, shared_methods};
use crate::ffi::{self, check};
use crate::tensor::lend;
use crate::{Context, CoordinateFor, Float, Result, Shape, Tensor, TensorView, TensorViewMut, sys};

macro_rules! passes {
    ($forward:ident, $backward:ident) => {
        /// Pools into a new tensor on the context's device.
        pub fn forward<'t, T: Float, R: CoordinateFor<T>>(
            &self,
            context: &Context,
            input: impl Into<TensorView<'t, T>>,
            rois: impl Into<TensorView<'t, R>>,
        ) -> Result<Tensor<T>> {
            let (input, rois) = (input.into(), rois.into());
            Tensor::written_by(context, self.output_shape(input.shape(), rois.shape())?, |output| {
                self.forward_into(context, input, rois, output)
            })
        }

        /// Pools into `output`, which is untouched if this fails.
        pub fn forward_into<'t, T: Float, R: CoordinateFor<T>>(
            &self,
            context: &Context,
            input: impl Into<TensorView<'t, T>>,
            rois: impl Into<TensorView<'t, R>>,
            output: impl Into<TensorViewMut<'t, T>>,
        ) -> Result<()> {
            let (input, rois, output) = (input.into(), rois.into(), output.into());
            let options = self.options()?;
            lend!(context, input, rois, output);
            // SAFETY: every handle is lent for this call.
            check(unsafe { sys::$forward(context, input, rois, &options, output) })
        }

        /// The input's gradient, in a new tensor. It does not depend on the input's values.
        pub fn backward<'t, T: Float, R: CoordinateFor<T>>(
            &self,
            context: &Context,
            grad_output: impl Into<TensorView<'t, T>>,
            input_shape: &[usize],
            rois: impl Into<TensorView<'t, R>>,
        ) -> Result<Tensor<T>> {
            let (grad_output, rois) = (grad_output.into(), rois.into());
            let output = self.output_shape(input_shape, rois.shape())?;
            output.require(grad_output.shape(), "grad_output")?;
            Tensor::written_by(context, input_shape, |grad_input| {
                self.backward_into(context, grad_output, rois, grad_input)
            })
        }

        /// Overwrites `grad_input`, which has the input's shape.
        pub fn backward_into<'t, T: Float, R: CoordinateFor<T>>(
            &self,
            context: &Context,
            grad_output: impl Into<TensorView<'t, T>>,
            rois: impl Into<TensorView<'t, R>>,
            grad_input: impl Into<TensorViewMut<'t, T>>,
        ) -> Result<()> {
            let (grad_output, rois) = (grad_output.into(), rois.into());
            let grad_input = grad_input.into();
            let options = self.options()?;
            lend!(context, grad_output, rois, grad_input);
            // SAFETY: every handle is lent for this call.
            check(unsafe { sys::$backward(context, grad_output, rois, &options, grad_input) })
        }
    };
}

/// Cuts each box into bins, and averages a grid of bilinear samples in each.
///
/// | tensor | shape            |                                         |
/// |--------|------------------|-----------------------------------------|
/// | input  | `[N, C, H, W]`   | `N` may be 0                            |
/// | rois   | `[K, 5]`         | batch index, x1, y1, x2, y2; `K` may be 0 |
/// | output | `[K, C, oH, oW]` |                                         |
///
/// A sample more than a pixel outside the outermost centres counts as 0. A box that is not finite
/// gives zeros. A batch index that names no image is an error, which on CUDA comes from the next
/// synchronise.
///
/// ```
/// use askew::{Context, RoiAlign, TensorView};
///
/// let context = Context::cpu()?;
/// let input = TensorView::new(&[1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0], &[1, 1, 2, 3])?;
/// let rois = TensorView::new(&[0.0_f32, 0.0, 0.0, 32.0, 16.0], &[1, 5])?;
/// let align = RoiAlign::new([1, 1]).spatial_scale(1.0 / 16.0).aligned(true);
///
/// let pooled = align.forward(&context, input, rois)?;
/// assert_eq!(pooled.as_slice()?, [1.5]);
///
/// let grad_output = TensorView::new(&[1.0_f32], &[1, 1, 1, 1])?;
/// let grad_input = align.backward(&context, grad_output, input.shape(), rois)?;
/// assert_eq!(grad_input.as_slice()?, [0.5, 0.5, 0.0, 0.0, 0.0, 0.0]);
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct RoiAlign {
    output_size: [usize; 2],
    spatial_scale: f64,
    sampling_ratio: usize,
    aligned: bool,
}

impl RoiAlign {
    /// Starts from the bins: height, width.
    pub const fn new(output_size: [usize; 2]) -> Self {
        Self { output_size, spatial_scale: 1.0, sampling_ratio: 0, aligned: false }
    }

    /// Puts boxes on pixel edges. By default, as in torchvision, they are on pixel centres, and at
    /// least one pixel wide.
    pub const fn aligned(self, aligned: bool) -> Self {
        Self { aligned, ..self }
    }

    sampling_ratio!();
    shared_methods!(askew_roi_align_output_shape);
    passes!(askew_roi_align, askew_roi_align_backward);

    fn options(&self) -> Result<sys::askew_roi_align_options> {
        Ok(sys::askew_roi_align_options {
            struct_size: ffi::struct_size::<sys::askew_roi_align_options>(),
            output_size: ffi::ints(self.output_size, "output_size")?,
            spatial_scale: self.spatial_scale,
            sampling_ratio: ffi::int(self.sampling_ratio, "sampling_ratio")?,
            aligned: self.aligned.into(),
        })
    }
}

/// [`RoiAlign`] of rotated boxes. `rois` is `[K, 6]`: batch index, centre x, centre y, width,
/// height, radians.
///
/// ```
/// use askew::{Context, RoiAlignRotated, TensorView};
///
/// let input = TensorView::new(&[1.0_f32, 2.0, 3.0], &[1, 1, 3, 1])?;
/// // A quarter turn lays the box's width along the column.
/// let upright = [0.0, 0.5, 1.5, 3.0, 1.0, std::f32::consts::FRAC_PI_2];
/// let rois = TensorView::new(&upright, &[1, 6])?;
///
/// let pooled = RoiAlignRotated::new([1, 3]).forward(&Context::cpu()?, input, rois)?;
/// assert_eq!(pooled.as_slice()?, [1.0, 2.0, 3.0]);
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct RoiAlignRotated {
    output_size: [usize; 2],
    spatial_scale: f64,
    sampling_ratio: usize,
    aligned: bool,
    clockwise: bool,
}

impl RoiAlignRotated {
    /// Starts from the bins: height, width.
    pub const fn new(output_size: [usize; 2]) -> Self {
        Self { output_size, spatial_scale: 1.0, sampling_ratio: 0, aligned: true, clockwise: true }
    }

    /// As [`RoiAlign::aligned`], but on by default.
    pub const fn aligned(self, aligned: bool) -> Self {
        Self { aligned, ..self }
    }

    /// Whether a positive angle turns a box clockwise on screen. On by default.
    pub const fn clockwise(self, clockwise: bool) -> Self {
        Self { clockwise, ..self }
    }

    sampling_ratio!();
    shared_methods!(askew_roi_align_rotated_output_shape);
    passes!(askew_roi_align_rotated, askew_roi_align_rotated_backward);

    fn options(&self) -> Result<sys::askew_roi_align_rotated_options> {
        Ok(sys::askew_roi_align_rotated_options {
            struct_size: ffi::struct_size::<sys::askew_roi_align_rotated_options>(),
            output_size: ffi::ints(self.output_size, "output_size")?,
            spatial_scale: self.spatial_scale,
            sampling_ratio: ffi::int(self.sampling_ratio, "sampling_ratio")?,
            aligned: self.aligned.into(),
            clockwise: self.clockwise.into(),
        })
    }
}

/// Aligned [`RoiAlign`] in which each bin has channels of its own.
///
/// `C` is `O*oH*oW`. Bin `(i, j)` of output channel `o` reads input channel `(o*oH + i)*oW + j`.
///
/// ```
/// use askew::{Context, PsRoiAlign, TensorView};
///
/// let input = TensorView::new(&[1.0_f32, 2.0, 10.0, 20.0], &[1, 2, 1, 2])?;
/// let rois = TensorView::new(&[0.0_f32, 0.0, 0.0, 2.0, 1.0], &[1, 5])?;
///
/// let pooled = PsRoiAlign::new([1, 2]).forward(&Context::cpu()?, input, rois)?;
/// assert_eq!(pooled.as_slice()?, [1.0, 20.0]);
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct PsRoiAlign {
    output_size: [usize; 2],
    spatial_scale: f64,
    sampling_ratio: usize,
}

impl PsRoiAlign {
    /// Starts from the bins: height, width.
    pub const fn new(output_size: [usize; 2]) -> Self {
        Self { output_size, spatial_scale: 1.0, sampling_ratio: 0 }
    }

    sampling_ratio!();
    shared_methods!(askew_ps_roi_align_output_shape);
    passes!(askew_ps_roi_align, askew_ps_roi_align_backward);

    fn options(&self) -> Result<sys::askew_ps_roi_align_options> {
        Ok(sys::askew_ps_roi_align_options {
            struct_size: ffi::struct_size::<sys::askew_ps_roi_align_options>(),
            output_size: ffi::ints(self.output_size, "output_size")?,
            spatial_scale: self.spatial_scale,
            sampling_ratio: ffi::int(self.sampling_ratio, "sampling_ratio")?,
        })
    }
}

/// Averages the whole pixels in each bin, with the channels of [`PsRoiAlign`].
///
/// Scaled corners are rounded. As in torchvision, the last row and column are never read.
///
/// ```
/// use askew::{Context, PsRoiPool, TensorView};
///
/// let input = TensorView::new(&[1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0], &[1, 1, 2, 3])?;
/// let rois = TensorView::new(&[0.0_f32, 0.0, 0.0, 3.0, 2.0], &[1, 5])?;
///
/// let pooled = PsRoiPool::new([1, 1]).forward(&Context::cpu()?, input, rois)?;
/// assert_eq!(pooled.as_slice()?, [1.5]);
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct PsRoiPool {
    output_size: [usize; 2],
    spatial_scale: f64,
}

impl PsRoiPool {
    /// Starts from the bins: height, width.
    pub const fn new(output_size: [usize; 2]) -> Self {
        Self { output_size, spatial_scale: 1.0 }
    }

    shared_methods!(askew_ps_roi_pool_output_shape);
    passes!(askew_ps_roi_pool, askew_ps_roi_pool_backward);

    fn options(&self) -> Result<sys::askew_ps_roi_pool_options> {
        Ok(sys::askew_ps_roi_pool_options {
            struct_size: ffi::struct_size::<sys::askew_ps_roi_pool_options>(),
            output_size: ffi::ints(self.output_size, "output_size")?,
            spatial_scale: self.spatial_scale,
        })
    }
}
