//! The operators whose bins move by offsets.

use super::{sampling_ratio, shared_methods};
use crate::error::reject;
use crate::ffi::{self, check};
use crate::tensor::lend;
use crate::{Context, CoordinateFor, Float, Result, Shape, Tensor, TensorView, TensorViewMut, sys};

/// The gradients of a [`DeformRoiPool`] or a [`DeformPsRoiPool`], each like its tensor.
#[derive(Debug)]
#[non_exhaustive]
pub struct RoiGradients<T: Float> {
    /// The input's.
    pub input: Tensor<T>,
    /// The offset's, if there is an offset.
    pub offset: Option<Tensor<T>>,
}

macro_rules! gradients {
    ($backward:ident) => {
        /// The gradients of `input` and, if there is one, of `offset`, in new tensors.
        pub fn backward<'t, T: Float, R: CoordinateFor<T>>(
            &self,
            context: &Context,
            grad_output: impl Into<TensorView<'t, T>>,
            input: impl Into<TensorView<'t, T>>,
            rois: impl Into<TensorView<'t, R>>,
            offset: Option<TensorView<'_, T>>,
        ) -> Result<RoiGradients<T>> {
            let (grad_output, input, rois) = (grad_output.into(), input.into(), rois.into());
            // With no gradient wanted, this only checks the arguments.
            self.backward_into(context, grad_output, input, rois, offset, None, None)?;
            let mut grad_input = Tensor::zeros(context, input.shape())?;
            let mut grad_offset =
                offset.map(|like| Tensor::zeros(context, like.shape())).transpose()?;
            let to = (Some(grad_input.view_mut()), grad_offset.as_mut().map(Tensor::view_mut));
            self.backward_into(context, grad_output, input, rois, offset, to.0, to.1)?;
            Ok(RoiGradients { input: grad_input, offset: grad_offset })
        }

        /// Overwrites the gradients that are given, and saves the work of one that is not.
        #[expect(clippy::too_many_arguments, reason = "the same arguments as in C")]
        pub fn backward_into<'t, T: Float, R: CoordinateFor<T>>(
            &self,
            context: &Context,
            grad_output: impl Into<TensorView<'t, T>>,
            input: impl Into<TensorView<'t, T>>,
            rois: impl Into<TensorView<'t, R>>,
            offset: Option<TensorView<'_, T>>,
            grad_input: Option<TensorViewMut<'_, T>>,
            grad_offset: Option<TensorViewMut<'_, T>>,
        ) -> Result<()> {
            let (grad_output, input, rois) = (grad_output.into(), input.into(), rois.into());
            let options = self.options()?;
            lend!(context, grad_output, input, rois, offset, grad_input, grad_offset);
            // SAFETY: every handle is lent for this call.
            check(unsafe {
                sys::$backward(
                    context,
                    grad_output,
                    input,
                    rois,
                    offset,
                    &options,
                    grad_input,
                    grad_offset,
                )
            })
        }
    };
}

/// Aligned [`RoiAlign`](crate::RoiAlign) in which each bin moves by an offset (DCNv2).
///
/// `offset` is `[K, 2, oH, oW]`. Channel 0 is x and channel 1 is y, the reverse of deformable
/// convolution.
///
/// ```
/// use askew::{Context, DeformRoiPool, TensorView};
///
/// let input = TensorView::new(&[10.0_f32, 30.0], &[1, 1, 1, 2])?;
/// let rois = TensorView::new(&[0.0_f32, 0.0, 0.0, 1.0, 1.0], &[1, 5])?;
/// let offset = TensorView::new(&[0.5, 0.0], &[1, 2, 1, 1])?;
///
/// let pool = DeformRoiPool::new([1, 1]).gamma(0.5);
/// let pooled = pool.forward(&Context::cpu()?, input, rois, Some(offset))?;
/// assert_eq!(pooled.as_slice()?, [15.0]);
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct DeformRoiPool {
    output_size: [usize; 2],
    spatial_scale: f64,
    sampling_ratio: usize,
    gamma: f64,
}

impl DeformRoiPool {
    /// Starts from the bins: height, width.
    pub const fn new(output_size: [usize; 2]) -> Self {
        Self { output_size, spatial_scale: 1.0, sampling_ratio: 0, gamma: 0.1 }
    }

    /// The share of a box's width or height that an offset of 1 moves. 0.1 by default.
    pub const fn gamma(self, gamma: f64) -> Self {
        Self { gamma, ..self }
    }

    sampling_ratio!();
    shared_methods!(askew_deform_roi_pool_output_shape);

    /// Pools into a new tensor on the context's device.
    pub fn forward<'t, T: Float, R: CoordinateFor<T>>(
        &self,
        context: &Context,
        input: impl Into<TensorView<'t, T>>,
        rois: impl Into<TensorView<'t, R>>,
        offset: Option<TensorView<'_, T>>,
    ) -> Result<Tensor<T>> {
        let (input, rois) = (input.into(), rois.into());
        Tensor::written_by(context, self.output_shape(input.shape(), rois.shape())?, |output| {
            self.forward_into(context, input, rois, offset, output)
        })
    }

    /// Pools into `output`, which is untouched if this fails.
    pub fn forward_into<'t, T: Float, R: CoordinateFor<T>>(
        &self,
        context: &Context,
        input: impl Into<TensorView<'t, T>>,
        rois: impl Into<TensorView<'t, R>>,
        offset: Option<TensorView<'_, T>>,
        output: impl Into<TensorViewMut<'t, T>>,
    ) -> Result<()> {
        let (input, rois, output) = (input.into(), rois.into(), output.into());
        let options = self.options()?;
        lend!(context, input, rois, offset, output);
        // SAFETY: every handle is lent for this call.
        check(unsafe { sys::askew_deform_roi_pool(context, input, rois, offset, &options, output) })
    }

    gradients!(askew_deform_roi_pool_backward);

    fn options(&self) -> Result<sys::askew_deform_roi_pool_options> {
        Ok(sys::askew_deform_roi_pool_options {
            struct_size: ffi::struct_size::<sys::askew_deform_roi_pool_options>(),
            output_size: ffi::ints(self.output_size, "output_size")?,
            spatial_scale: self.spatial_scale,
            sampling_ratio: ffi::int(self.sampling_ratio, "sampling_ratio")?,
            gamma: self.gamma,
        })
    }
}

/// Deformable position-sensitive pooling (DCNv1).
///
/// | tensor | shape                  |                                                   |
/// |--------|------------------------|---------------------------------------------------|
/// | input  | `[N, O*gH*gW, H, W]`   | each group of bins has channels of its own        |
/// | rois   | `[K, 5]`               | batch index, x1, y1, x2, y2                       |
/// | offset | `[K, 2*Q, pH, pW]`     | optional; x, then y, for `Q` classes that divide `O` |
/// | output | `[K, O, oH, oW]`       |                                                   |
/// | count  | `[K, O, oH, oW]`       | each bin's live samples                           |
///
/// Corners are rounded before they are scaled. A bin's samples start at its edge, and its value is
/// the mean of the live ones: those at most half a pixel outside the outermost centres.
///
/// ```
/// use askew::{Context, DeformPsRoiPool, TensorView};
///
/// let context = Context::cpu()?;
/// let pixels = [1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0];
/// let input = TensorView::new(&pixels, &[1, 1, 3, 3])?;
/// let rois = TensorView::new(&[0.0_f32, 0.0, 0.0, 2.0, 1.0], &[1, 5])?;
/// let offset = Some(TensorView::new(&[0.5, -0.25], &[1, 2, 1, 1])?);
/// let pool = DeformPsRoiPool::new([1, 1], 1).samples_per_part(2).offset_scale(0.5);
///
/// let (pooled, count) = pool.forward(&context, input, rois, offset)?;
/// assert_eq!((pooled.as_slice()?, count.as_slice()?), (&[2.75][..], &[2][..]));
///
/// let grad_output = TensorView::new(&[1.0], &[1, 1, 1, 1])?;
/// let gradients = pool.backward(&context, grad_output, input, rois, offset)?;
/// assert_eq!(gradients.offset.expect("there is an offset").as_slice()?, [1.5, 3.0]);
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct DeformPsRoiPool {
    output_size: [usize; 2],
    output_channels: usize,
    group_size: [usize; 2],
    part_size: Option<[usize; 2]>,
    spatial_scale: f64,
    samples_per_part: usize,
    offset_scale: f64,
}

impl DeformPsRoiPool {
    /// Starts from the bins, height and width, and from `O`.
    pub const fn new(output_size: [usize; 2], output_channels: usize) -> Self {
        Self {
            output_size,
            output_channels,
            group_size: [1; 2],
            part_size: None,
            spatial_scale: 1.0,
            samples_per_part: 4,
            offset_scale: 0.1,
        }
    }

    /// `gH` and `gW`, 1 by default. Bin `(i, j)` of output channel `o` reads input channel
    /// `(o*gH + i*gH/oH)*gW + j*gW/oW`.
    pub const fn group_size(self, group_size: [usize; 2]) -> Self {
        Self { group_size, ..self }
    }

    /// `pH` and `pW`, by default the output's size. Bin `(i, j)` takes the offset of part
    /// `(i*pH/oH, j*pW/oW)`.
    pub const fn part_size(self, part_size: [usize; 2]) -> Self {
        Self { part_size: Some(part_size), ..self }
    }

    /// The samples along each side of a bin, 1 to 256. 4 by default.
    pub const fn samples_per_part(self, samples_per_part: usize) -> Self {
        Self { samples_per_part, ..self }
    }

    /// The share of a box's width or height that an offset of 1 moves. 0.1 by default.
    pub const fn offset_scale(self, offset_scale: f64) -> Self {
        Self { offset_scale, ..self }
    }

    shared_methods!(askew_deform_psroi_pool_output_shape);

    /// The output and the counts, in new tensors on the context's device.
    pub fn forward<'t, T: Float, R: CoordinateFor<T>>(
        &self,
        context: &Context,
        input: impl Into<TensorView<'t, T>>,
        rois: impl Into<TensorView<'t, R>>,
        offset: Option<TensorView<'_, T>>,
    ) -> Result<(Tensor<T>, Tensor<i32>)> {
        let (input, rois) = (input.into(), rois.into());
        let shape = self.output_shape(input.shape(), rois.shape())?;
        let mut output = Tensor::output_of(context, &shape, |output| {
            self.forward_into(context, input, rois, offset, output, None)
        })?;
        let mut count = Tensor::zeros(context, &shape)?;
        self.forward_into(context, input, rois, offset, &mut output, Some(count.view_mut()))?;
        Ok((output, count))
    }

    /// Pools into `output`, and `count` if that is given. They are untouched if this fails.
    pub fn forward_into<'t, T: Float, R: CoordinateFor<T>>(
        &self,
        context: &Context,
        input: impl Into<TensorView<'t, T>>,
        rois: impl Into<TensorView<'t, R>>,
        offset: Option<TensorView<'_, T>>,
        output: impl Into<TensorViewMut<'t, T>>,
        count: Option<TensorViewMut<'_, i32>>,
    ) -> Result<()> {
        let (input, rois, output) = (input.into(), rois.into(), output.into());
        let options = self.options()?;
        lend!(context, input, rois, offset, output, count);
        // SAFETY: every handle is lent for this call.
        check(unsafe {
            sys::askew_deform_psroi_pool(context, input, rois, offset, &options, output, count)
        })
    }

    gradients!(askew_deform_psroi_pool_backward);

    fn options(&self) -> Result<sys::askew_deform_psroi_pool_options> {
        // To the library, zeros mean the output's size.
        if self.part_size == Some([0; 2]) {
            reject!("part_size: expected at least 1, got [0, 0]");
        }
        Ok(sys::askew_deform_psroi_pool_options {
            struct_size: ffi::struct_size::<sys::askew_deform_psroi_pool_options>(),
            output_size: ffi::ints(self.output_size, "output_size")?,
            output_channels: ffi::int(self.output_channels, "output_channels")?,
            group_size: ffi::ints(self.group_size, "group_size")?,
            part_size: ffi::ints(self.part_size.unwrap_or([0; 2]), "part_size")?,
            spatial_scale: self.spatial_scale,
            samples_per_part: ffi::int(self.samples_per_part, "samples_per_part")?,
            offset_scale: self.offset_scale,
        })
    }
}
