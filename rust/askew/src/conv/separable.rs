//! The convolution that has two weights.

use super::SeparableConv2dLayer;
use super::settings::{Form, Steps, builder, step_setters};
use crate::ffi::check;
use crate::tensor::lend;
use crate::{Context, Float, Result, Shape, Tensor, TensorView, TensorViewMut, sys};

/// The gradients of a separable convolution, each like its tensor.
#[derive(Debug)]
#[non_exhaustive]
pub struct SeparableConv2dGradients<T: Float> {
    /// The input's.
    pub input: Tensor<T>,
    /// The depthwise weight's.
    pub depthwise: Tensor<T>,
    /// The pointwise weight's.
    pub pointwise: Tensor<T>,
    /// That of a bias, whether or not the forward call had one.
    pub bias: Tensor<T>,
}

builder! {
    /// A [depthwise](crate::DepthwiseConv2d) convolution with no bias, then a 1x1
    /// convolution with one. Stride, padding and dilation belong to the first.
    ///
    /// For OIHW, `depthwise` is `[M, C, kH, kW]`, `pointwise` is `[O, C*M, 1, 1]` and the bias
    /// `[O]`. Where C and Python leave out `pointwise`, use the depthwise convolution itself.
    ///
    /// ```
    /// use askew::{Context, SeparableConv2d, TensorView};
    ///
    /// let input = TensorView::new(&[1.0_f32, 2.0, 30.0, 50.0], &[1, 2, 1, 2])?;
    /// // The sum of the first channel and the difference of the second, and then both added.
    /// let depthwise = TensorView::new(&[1.0, 1.0, -1.0, 1.0], &[1, 2, 1, 2])?;
    /// let pointwise = TensorView::new(&[1.0, 1.0], &[1, 2, 1, 1])?;
    /// let conv = SeparableConv2d::new();
    /// let output = conv.forward(&Context::cpu()?, input, depthwise, pointwise, None)?;
    /// assert_eq!(output.as_slice()?, [3.0 + 20.0]);
    /// # Ok::<(), askew::Error>(())
    /// ```
    SeparableConv2d
}

impl SeparableConv2d {
    /// The output's shape, in the input's layout.
    pub fn output_shape(
        &self,
        input: &[usize],
        depthwise: &[usize],
        pointwise: &[usize],
    ) -> Result<Shape> {
        let input = Shape::raw(input, "input")?;
        let depthwise = Shape::raw(depthwise, "depthwise")?;
        let pointwise = Shape::raw(pointwise, "pointwise")?;
        let options = self.form.options(&self.steps)?;
        // SAFETY: every pointer is to a local.
        Shape::query(|output| unsafe {
            sys::askew_separable_conv2d_output_shape(
                &input, &depthwise, &pointwise, &options, output,
            )
        })
    }

    /// Convolves into a new tensor on the context's device.
    pub fn forward<'t, T: Float>(
        &self,
        context: &Context,
        input: impl Into<TensorView<'t, T>>,
        depthwise: impl Into<TensorView<'t, T>>,
        pointwise: impl Into<TensorView<'t, T>>,
        bias: Option<TensorView<'_, T>>,
    ) -> Result<Tensor<T>> {
        let (input, depthwise, pointwise) = (input.into(), depthwise.into(), pointwise.into());
        let shape = self.output_shape(input.shape(), depthwise.shape(), pointwise.shape())?;
        Tensor::written_by(context, shape, |output| {
            self.forward_into(context, input, depthwise, pointwise, bias, output)
        })
    }

    /// Convolves into `output`, which is untouched if this fails.
    pub fn forward_into<'t, T: Float>(
        &self,
        context: &Context,
        input: impl Into<TensorView<'t, T>>,
        depthwise: impl Into<TensorView<'t, T>>,
        pointwise: impl Into<TensorView<'t, T>>,
        bias: Option<TensorView<'_, T>>,
        output: impl Into<TensorViewMut<'t, T>>,
    ) -> Result<()> {
        let (input, depthwise, pointwise) = (input.into(), depthwise.into(), pointwise.into());
        let output = output.into();
        let options = self.form.options(&self.steps)?;
        lend!(context, input, depthwise, pointwise, bias, output);
        // SAFETY: every handle is lent for this call.
        check(unsafe {
            sys::askew_separable_conv2d(
                context, input, depthwise, pointwise, bias, &options, output,
            )
        })
    }

    /// All the gradients, as new tensors. `grad_output` is like the output.
    pub fn backward<'t, T: Float>(
        &self,
        context: &Context,
        grad_output: impl Into<TensorView<'t, T>>,
        input: impl Into<TensorView<'t, T>>,
        depthwise: impl Into<TensorView<'t, T>>,
        pointwise: impl Into<TensorView<'t, T>>,
    ) -> Result<SeparableConv2dGradients<T>> {
        let (grad_output, input, depthwise) = (grad_output.into(), input.into(), depthwise.into());
        let pointwise = pointwise.into();
        // With no gradient wanted, this only checks the arguments.
        self.backward_into(
            context,
            grad_output,
            input,
            depthwise,
            pointwise,
            None,
            None,
            None,
            None,
        )?;
        let output = self.output_shape(input.shape(), depthwise.shape(), pointwise.shape())?;
        let mut gradients = SeparableConv2dGradients {
            input: Tensor::zeros(context, input.shape())?,
            depthwise: Tensor::zeros(context, depthwise.shape())?,
            pointwise: Tensor::zeros(context, pointwise.shape())?,
            bias: Tensor::zeros(context, &[self.form.channels(output)])?,
        };
        self.backward_into(
            context,
            grad_output,
            input,
            depthwise,
            pointwise,
            Some(gradients.input.view_mut()),
            Some(gradients.depthwise.view_mut()),
            Some(gradients.pointwise.view_mut()),
            Some(gradients.bias.view_mut()),
        )?;
        Ok(gradients)
    }

    /// Overwrites the gradients that are given, and saves the work of the others.
    #[expect(clippy::too_many_arguments, reason = "the same arguments as in C")]
    pub fn backward_into<'t, T: Float>(
        &self,
        context: &Context,
        grad_output: impl Into<TensorView<'t, T>>,
        input: impl Into<TensorView<'t, T>>,
        depthwise: impl Into<TensorView<'t, T>>,
        pointwise: impl Into<TensorView<'t, T>>,
        grad_input: Option<TensorViewMut<'_, T>>,
        grad_depthwise: Option<TensorViewMut<'_, T>>,
        grad_pointwise: Option<TensorViewMut<'_, T>>,
        grad_bias: Option<TensorViewMut<'_, T>>,
    ) -> Result<()> {
        let (grad_output, input, depthwise) = (grad_output.into(), input.into(), depthwise.into());
        let pointwise = pointwise.into();
        let options = self.form.options(&self.steps)?;
        lend!(context, grad_output, input, depthwise, pointwise);
        lend!(grad_input, grad_depthwise, grad_pointwise, grad_bias);
        // SAFETY: every handle is lent for this call.
        check(unsafe {
            sys::askew_separable_conv2d_backward(
                context,
                grad_output,
                input,
                depthwise,
                pointwise,
                &options,
                grad_input,
                grad_depthwise,
                grad_pointwise,
                grad_bias,
            )
        })
    }

    /// Makes a layer on the context's device, with its own packed copy of the weights and `bias`.
    pub fn prepare<'t, T: Float>(
        &self,
        context: &Context,
        depthwise: impl Into<TensorView<'t, T>>,
        pointwise: impl Into<TensorView<'t, T>>,
        bias: Option<TensorView<'_, T>>,
    ) -> Result<SeparableConv2dLayer<T>> {
        let (depthwise, pointwise) = (depthwise.into(), pointwise.into());
        let options = self.form.options(&self.steps)?;
        let create = sys::askew_separable_conv2d_layer_create;
        lend!(context, depthwise, pointwise, bias);
        // SAFETY: this is a layer's constructor. Every handle is lent for the call, and the layer
        // keeps none of them.
        unsafe {
            SeparableConv2dLayer::create(|layer| {
                create(context, depthwise, pointwise, bias, &options, layer)
            })
        }
    }
}
