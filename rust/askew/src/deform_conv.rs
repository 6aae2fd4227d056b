//! Deformable convolution.

use std::marker::PhantomData;

use crate::conv::settings::{Steps, step_setters};
use crate::ffi::{self, Handle, check};
use crate::tensor::lend;
use crate::{Context, Float, Result, Shape, Tensor, TensorView, TensorViewMut, sys};

/// A 2-D convolution whose taps each move by an offset (DCNv1), and may be scaled by a mask
/// (DCNv2).
///
/// | tensor | shape                |                                                        |
/// |--------|----------------------|--------------------------------------------------------|
/// | input  | `[N, C, H, W]`       | `N` may be 0                                           |
/// | weight | `[O, C/G, kH, kW]`   | `G` groups; `G` divides `C` and `O`                    |
/// | offset | `[N, 2*D*T, oH, oW]` | `T = kH*kW` taps; `D` offset groups; `D` divides `C`   |
/// | mask   | `[N, D*T, oH, oW]`   | optional; used as given, with no sigmoid               |
/// | bias   | `[O]`                | optional                                               |
/// | output | `[N, O, oH, oW]`     |                                                        |
///
/// For tap `t` of offset group `d`, let `q = d*T + t`. Offset channel `2q` moves it down and
/// `2q + 1` to the right, in input pixels, and mask channel `q` scales it. Samples are bilinear,
/// with zeros outside the image. One that lies a whole pixel or more outside, or whose offset is
/// not finite, counts as 0, whatever its mask holds.
///
/// All tensors have one [`Float`] type. The 16-bit types are summed in `f32`.
///
/// Planar and [channels-last](TensorView::channels_last) tensors run at full speed, in any mixture.
/// To use the same weights more than once, [`prepare`](Self::prepare) a layer.
///
/// ```
/// use askew::{Context, DeformConv2d, TensorView};
///
/// let context = Context::cpu()?;
/// let input = TensorView::new(&[10.0_f32, 20.0, 40.0], &[1, 1, 1, 3])?;
/// let weight = TensorView::new(&[1.0, -1.0], &[1, 1, 1, 2])?;
/// // The first tap moves right by a half, and the second by one.
/// let offset = TensorView::new(&[0.0, 0.5, 0.0, 1.0], &[1, 4, 1, 1])?;
///
/// let conv = DeformConv2d::new().stride([1, 2]);
/// let output = conv.forward(&context, input, offset, weight, None, None)?;
/// assert_eq!(output.as_slice()?, [15.0 - 40.0]);
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct DeformConv2d {
    steps: Steps,
    groups: usize,
    offset_groups: usize,
    scale: f64,
    accumulate: bool,
}

/// The gradients of a deformable convolution, each like its tensor.
#[derive(Debug)]
#[non_exhaustive]
pub struct DeformConv2dGradients<T: Float> {
    /// The input's.
    pub input: Tensor<T>,
    /// The offset's.
    pub offset: Tensor<T>,
    /// The weight's.
    pub weight: Tensor<T>,
    /// That of a bias, whether or not the forward call had one.
    pub bias: Tensor<T>,
    /// The mask's, if there is a mask.
    pub mask: Option<Tensor<T>>,
}

impl DeformConv2d {
    /// Starts from a stride and dilation of 1, and no padding.
    pub const fn new() -> Self {
        Self { steps: Steps::DEFAULT, groups: 1, offset_groups: 1, scale: 1.0, accumulate: false }
    }

    step_setters!();

    /// `G`, for [`prepare`](Self::prepare). Default 1. Other calls take it from their shapes.
    pub const fn groups(self, groups: usize) -> Self {
        Self { groups, ..self }
    }

    /// `D`, for [`prepare`](Self::prepare). Default 1. Other calls take it from their shapes.
    pub const fn offset_groups(self, offset_groups: usize) -> Self {
        Self { offset_groups, ..self }
    }

    /// Multiplies the weight's and the bias's gradients. Finite. Default 1.
    pub const fn scale(self, scale: f64) -> Self {
        Self { scale, ..self }
    }

    /// Has [`backward_into`](Self::backward_into) add the weight's and the bias's gradients to what
    /// their tensors hold. Off by default.
    pub const fn accumulate(self, accumulate: bool) -> Self {
        Self { accumulate, ..self }
    }

    /// The output's shape, `[N, O, oH, oW]`, where
    /// `oH = (H + top + bottom - dilation * (kH - 1) - 1) / stride + 1`, rounded down.
    ///
    /// ```
    /// let conv = askew::DeformConv2d::new().stride([2, 2]).padding([1, 1]);
    /// assert_eq!(conv.output_shape(&[1, 3, 50, 84], &[8, 3, 3, 3])?, [1, 8, 25, 42]);
    /// # Ok::<(), askew::Error>(())
    /// ```
    pub fn output_shape(&self, input: &[usize], weight: &[usize]) -> Result<Shape> {
        let (input, weight) = (Shape::raw(input, "input")?, Shape::raw(weight, "weight")?);
        let options = self.options()?;
        // SAFETY: every pointer is to a local.
        Shape::query(|output| unsafe {
            sys::askew_deform_conv2d_output_shape(&input, &weight, &options, output)
        })
    }

    /// Convolves into a new tensor on the context's device. `G` and `D` follow from the shapes.
    pub fn forward<'t, T: Float>(
        &self,
        context: &Context,
        input: impl Into<TensorView<'t, T>>,
        offset: impl Into<TensorView<'t, T>>,
        weight: impl Into<TensorView<'t, T>>,
        bias: Option<TensorView<'_, T>>,
        mask: Option<TensorView<'_, T>>,
    ) -> Result<Tensor<T>> {
        let (input, offset, weight) = (input.into(), offset.into(), weight.into());
        Tensor::written_by(context, self.output_shape(input.shape(), weight.shape())?, |output| {
            self.forward_into(context, input, offset, weight, bias, mask, output)
        })
    }

    /// Convolves into `output`, which is untouched if this fails.
    #[expect(clippy::too_many_arguments, reason = "the same arguments as in C and Python")]
    pub fn forward_into<'t, T: Float>(
        &self,
        context: &Context,
        input: impl Into<TensorView<'t, T>>,
        offset: impl Into<TensorView<'t, T>>,
        weight: impl Into<TensorView<'t, T>>,
        bias: Option<TensorView<'_, T>>,
        mask: Option<TensorView<'_, T>>,
        output: impl Into<TensorViewMut<'t, T>>,
    ) -> Result<()> {
        let (input, offset, weight) = (input.into(), offset.into(), weight.into());
        let output = output.into();
        let options = self.options()?;
        lend!(context, input, offset, weight, bias, mask, output);
        // SAFETY: every handle is lent for this call.
        check(unsafe {
            sys::askew_deform_conv2d(context, input, offset, weight, bias, mask, &options, output)
        })
    }

    /// All the gradients, as new tensors. `grad_output` is like the output.
    ///
    /// A sample that counts as 0 has offset and mask gradients of 0. At a whole coordinate, the
    /// slope is that towards the next pixel.
    ///
    /// ```
    /// use askew::{Context, DeformConv2d, TensorView};
    ///
    /// let input = TensorView::new(&[10.0_f32, 30.0], &[1, 1, 1, 2])?;
    /// let offset = TensorView::new(&[0.0, 0.25], &[1, 2, 1, 1])?;
    /// let one = TensorView::new(&[1.0], &[1, 1, 1, 1])?;
    ///
    /// let conv = DeformConv2d::new().stride([1, 2]);
    /// let gradients = conv.backward(&Context::cpu()?, one, input, offset, one, None)?;
    /// assert_eq!(gradients.input.as_slice()?, [0.75, 0.25]);
    /// assert_eq!(gradients.offset.as_slice()?, [0.0 - 15.0, 30.0 - 10.0]);
    /// # Ok::<(), askew::Error>(())
    /// ```
    pub fn backward<'t, T: Float>(
        &self,
        context: &Context,
        grad_output: impl Into<TensorView<'t, T>>,
        input: impl Into<TensorView<'t, T>>,
        offset: impl Into<TensorView<'t, T>>,
        weight: impl Into<TensorView<'t, T>>,
        mask: Option<TensorView<'_, T>>,
    ) -> Result<DeformConv2dGradients<T>> {
        let (grad_output, input, offset) = (grad_output.into(), input.into(), offset.into());
        let weight = weight.into();
        // With no gradient wanted, this only checks the arguments.
        self.backward_into(
            context,
            grad_output,
            input,
            offset,
            weight,
            mask,
            None,
            None,
            None,
            None,
            None,
        )?;
        let outputs = self.output_shape(input.shape(), weight.shape())?[1];
        let mut gradients = DeformConv2dGradients {
            input: Tensor::zeros(context, input.shape())?,
            offset: Tensor::zeros(context, offset.shape())?,
            weight: Tensor::zeros(context, weight.shape())?,
            bias: Tensor::zeros(context, &[outputs])?,
            mask: mask.map(|mask| Tensor::zeros(context, mask.shape())).transpose()?,
        };
        self.backward_into(
            context,
            grad_output,
            input,
            offset,
            weight,
            mask,
            Some(gradients.input.view_mut()),
            Some(gradients.offset.view_mut()),
            Some(gradients.weight.view_mut()),
            Some(gradients.bias.view_mut()),
            gradients.mask.as_mut().map(Tensor::view_mut),
        )?;
        Ok(gradients)
    }

    /// Writes the gradients that are given, and saves the work of the others. `grad_mask` needs a
    /// `mask`.
    #[expect(clippy::too_many_arguments, reason = "the same arguments as in C")]
    pub fn backward_into<'t, T: Float>(
        &self,
        context: &Context,
        grad_output: impl Into<TensorView<'t, T>>,
        input: impl Into<TensorView<'t, T>>,
        offset: impl Into<TensorView<'t, T>>,
        weight: impl Into<TensorView<'t, T>>,
        mask: Option<TensorView<'_, T>>,
        grad_input: Option<TensorViewMut<'_, T>>,
        grad_offset: Option<TensorViewMut<'_, T>>,
        grad_weight: Option<TensorViewMut<'_, T>>,
        grad_bias: Option<TensorViewMut<'_, T>>,
        grad_mask: Option<TensorViewMut<'_, T>>,
    ) -> Result<()> {
        let (grad_output, input, offset) = (grad_output.into(), input.into(), offset.into());
        let weight = weight.into();
        let options = self.options()?;
        lend!(context, grad_output, input, offset, weight, mask);
        lend!(grad_input, grad_offset, grad_weight, grad_bias, grad_mask);
        // SAFETY: every handle is lent for this call.
        check(unsafe {
            sys::askew_deform_conv2d_backward(
                context,
                grad_output,
                input,
                offset,
                weight,
                mask,
                &options,
                grad_input,
                grad_offset,
                grad_weight,
                grad_bias,
                grad_mask,
            )
        })
    }

    /// Makes a layer on the context's device, with its own packed copy of `weight` and `bias`.
    /// Set [`groups`](Self::groups) and [`offset_groups`](Self::offset_groups) first.
    pub fn prepare<'t, T: Float>(
        &self,
        context: &Context,
        weight: impl Into<TensorView<'t, T>>,
        bias: Option<TensorView<'_, T>>,
    ) -> Result<DeformConv2dLayer<T>> {
        let weight = weight.into();
        let options = self.options()?;
        let groups = ffi::int(self.groups, "groups")?;
        let offset_groups = ffi::int(self.offset_groups, "offset_groups")?;
        lend!(context, weight, bias);
        // SAFETY: every handle is lent for this call, and the layer keeps none of them. This is the
        // destructor for what the constructor makes.
        let handle = unsafe {
            Handle::create(sys::askew_deform_conv2d_layer_free, |layer| {
                let create = sys::askew_deform_conv2d_layer_create;
                create(context, weight, bias, groups, offset_groups, &options, layer)
            })
        }?;
        Ok(DeformConv2dLayer { handle, element: PhantomData })
    }

    fn options(&self) -> Result<sys::askew_deform_conv2d_options> {
        Ok(sys::askew_deform_conv2d_options {
            struct_size: ffi::struct_size::<sys::askew_deform_conv2d_options>(),
            stride: ffi::ints(self.steps.stride, "stride")?,
            padding: ffi::ints(self.steps.padding, "padding")?,
            dilation: ffi::ints(self.steps.dilation, "dilation")?,
            allow_tf32: self.steps.allow_tf32.into(),
            scale: self.scale,
            accumulate: self.accumulate.into(),
        })
    }
}

impl Default for DeformConv2d {
    fn default() -> Self {
        Self::new()
    }
}

/// A deformable convolution with its weights packed, from [`DeformConv2d::prepare`]. It
/// gives the same results as the builder's own `forward`, bit for bit.
///
/// It never changes, so any number of threads may use it at the same time, with any contexts on its
/// device.
///
/// ```
/// use askew::{Context, DeformConv2d, Tensor, TensorView};
///
/// let context = Context::cpu()?;
/// let weight = TensorView::new(&[1.0_f32; 9], &[1, 1, 3, 3])?;
/// let layer = DeformConv2d::new().padding([1, 1]).prepare(&context, weight, None)?;
///
/// let offset = Tensor::zeros(&context, &[1, 18, 2, 2])?;
/// let mut output = Tensor::zeros(&context, &layer.output_shape(&[1, 1, 2, 2])?)?;
/// for (frame, sum) in [([1.0, 2.0, 3.0, 4.0], 10.0), ([5.0, 6.0, 7.0, 8.0], 26.0)] {
///     let input = TensorView::new(&frame, &[1, 1, 2, 2])?;
///     layer.forward_into(&context, input, offset.view(), None, output.view_mut())?;
///     assert_eq!(output.as_slice()?, [sum; 4]);
/// }
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Debug)]
pub struct DeformConv2dLayer<T> {
    handle: Handle<sys::askew_deform_conv2d_layer>,
    element: PhantomData<T>,
}

impl<T: Float> DeformConv2dLayer<T> {
    /// The output's shape for an input of shape `input`.
    pub fn output_shape(&self, input: &[usize]) -> Result<Shape> {
        let input = Shape::raw(input, "input")?;
        // SAFETY: the layer is live, and the other pointers are to locals.
        Shape::query(|output| unsafe {
            sys::askew_deform_conv2d_layer_output_shape(self.handle.as_ptr(), &input, output)
        })
    }

    /// Convolves into a new tensor on the context's device.
    pub fn forward<'t>(
        &self,
        context: &Context,
        input: impl Into<TensorView<'t, T>>,
        offset: impl Into<TensorView<'t, T>>,
        mask: Option<TensorView<'_, T>>,
    ) -> Result<Tensor<T>> {
        let (input, offset) = (input.into(), offset.into());
        Tensor::written_by(context, self.output_shape(input.shape())?, |output| {
            self.forward_into(context, input, offset, mask, output)
        })
    }

    /// Convolves into `output`, which is untouched if this fails.
    pub fn forward_into<'t>(
        &self,
        context: &Context,
        input: impl Into<TensorView<'t, T>>,
        offset: impl Into<TensorView<'t, T>>,
        mask: Option<TensorView<'_, T>>,
        output: impl Into<TensorViewMut<'t, T>>,
    ) -> Result<()> {
        let (input, offset, output) = (input.into(), offset.into(), output.into());
        let layer = self.handle.as_ptr();
        lend!(context, input, offset, mask, output);
        // SAFETY: the layer is live, and every other handle is lent for this call.
        check(unsafe {
            sys::askew_deform_conv2d_layer_forward(context, layer, input, offset, mask, output)
        })
    }
}
