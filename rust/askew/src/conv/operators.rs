//! The three convolutions that have one weight, and so the same methods.

use super::settings::{Form, Steps, builder, step_setters};
use super::{Conv2dLayer, ConvTranspose2dLayer, DepthwiseConv2dLayer};
use crate::ffi::check;
use crate::tensor::lend;
use crate::{Context, Float, Result, Shape, Tensor, TensorView, TensorViewMut, sys};

/// The gradients of a convolution that has one weight, each like its tensor.
#[derive(Debug)]
#[non_exhaustive]
pub struct Conv2dGradients<T: Float> {
    /// The input's.
    pub input: Tensor<T>,
    /// The weight's.
    pub weight: Tensor<T>,
    /// That of a bias, whether or not the forward call had one.
    pub bias: Tensor<T>,
}

builder! {
    /// A 2-D convolution. The kernel is not flipped, and padding reads as zero.
    ///
    /// For NCHW and OIHW, the input is `[N, C, H, W]`, the weight `[O, C/groups, kH, kW]`, the bias
    /// `[O]` and the output `[N, O, oH, oW]`. The 16-bit types are summed in `f32`. To use the same
    /// weights more than once, [`prepare`](Self::prepare) a layer.
    ///
    /// ```
    /// use askew::{Context, Conv2d, Padding, TensorView};
    ///
    /// let context = Context::cpu()?;
    /// let values = [1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0];
    /// let input = TensorView::new(&values, &[1, 1, 3, 3])?;
    /// let weight = TensorView::new(&[1.0, 2.0, 3.0, 4.0], &[1, 1, 2, 2])?;
    ///
    /// let conv = Conv2d::new().stride([2, 2]).padding_mode(Padding::Same);
    /// let output = conv.forward(&context, input, weight, None)?;
    /// assert_eq!(output.as_slice()?, [37.0, 21.0, 23.0, 9.0]);
    ///
    /// let ones = TensorView::new(&[1.0; 4], output.shape())?;
    /// let gradients = conv.backward(&context, ones, input, weight)?;
    /// assert_eq!(gradients.weight.as_slice()?, [20.0, 10.0, 10.0, 5.0]);
    /// # Ok::<(), askew::Error>(())
    /// ```
    Conv2d
}

builder! {
    /// A convolution that filters each channel alone: output channel `c*M + m` is channel `c`
    /// filtered by `weight[m, c]`.
    ///
    /// For OIHW, the weight is `[M, C, kH, kW]` and the bias `[C*M]`. For PyTorch's
    /// `[C*M, 1, kH, kW]`, use [`Conv2d`] with `C` groups, which is as fast.
    ///
    /// ```
    /// use askew::{Context, DepthwiseConv2d, TensorView};
    ///
    /// let input = TensorView::new(&[1.0_f32, 10.0], &[1, 2, 1, 1])?;
    /// let weight = TensorView::new(&[1.0, 2.0, 3.0, 4.0], &[2, 2, 1, 1])?;
    /// let output = DepthwiseConv2d::new().forward(&Context::cpu()?, input, weight, None)?;
    /// assert_eq!(output.as_slice()?, [1.0, 3.0, 20.0, 40.0]);
    /// # Ok::<(), askew::Error>(())
    /// ```
    DepthwiseConv2d
}

builder! {
    /// The transpose of the convolution that has the same weight and options, plus a bias: each
    /// input pixel adds the kernel, scaled by its value, to the output. Padding is cut from that.
    ///
    /// For NCHW and OIHW, the input is `[N, C, H, W]`, the weight `[C, O/groups, kH, kW]` and the
    /// bias `[O]`.
    ///
    /// ```
    /// use askew::{Context, ConvTranspose2d, TensorView};
    ///
    /// let input = TensorView::new(&[1.0_f32, 10.0], &[1, 1, 1, 2])?;
    /// let weight = TensorView::new(&[1.0, 2.0, 3.0], &[1, 1, 1, 3])?;
    /// let up = ConvTranspose2d::new().stride([1, 2]);
    /// let output = up.forward(&Context::cpu()?, input, weight, None)?;
    /// assert_eq!(output.as_slice()?, [1.0, 2.0, 3.0 + 10.0, 20.0, 30.0]);
    /// # Ok::<(), askew::Error>(())
    /// ```
    ConvTranspose2d
}

impl Conv2d {
    /// Splits the channels into groups, each of whose outputs reads only its own inputs. Default 1.
    pub const fn groups(mut self, groups: usize) -> Self {
        self.form.groups = groups;
        self
    }
}

impl ConvTranspose2d {
    /// As [`Conv2d::groups`].
    pub const fn groups(mut self, groups: usize) -> Self {
        self.form.groups = groups;
        self
    }

    /// Rows and columns added at the output's end. Each is below the greater of its stride and
    /// dilation, and 0 where the padding mode is `Same` or `Causal`.
    pub const fn output_padding(mut self, output_padding: [usize; 2]) -> Self {
        self.form.output_padding = output_padding;
        self
    }
}

/// Gives a builder its layer and its methods, from its four C functions.
macro_rules! operator {
    ($name:ident, $layer:ident, $query:ident, $forward:ident, $backward:ident, $create:ident) => {
        impl $name {
            /// The output's shape, in the input's layout.
            pub fn output_shape(&self, input: &[usize], weight: &[usize]) -> Result<Shape> {
                let (input, weight) = (Shape::raw(input, "input")?, Shape::raw(weight, "weight")?);
                let options = self.form.options(&self.steps)?;
                // SAFETY: every pointer is to a local.
                Shape::query(|output| unsafe { sys::$query(&input, &weight, &options, output) })
            }

            /// Convolves into a new tensor on the context's device.
            pub fn forward<'t, T: Float>(
                &self,
                context: &Context,
                input: impl Into<TensorView<'t, T>>,
                weight: impl Into<TensorView<'t, T>>,
                bias: Option<TensorView<'_, T>>,
            ) -> Result<Tensor<T>> {
                let (input, weight) = (input.into(), weight.into());
                let shape = self.output_shape(input.shape(), weight.shape())?;
                Tensor::written_by(context, shape, |output| {
                    self.forward_into(context, input, weight, bias, output)
                })
            }

            /// Convolves into `output`, which is untouched if this fails.
            pub fn forward_into<'t, T: Float>(
                &self,
                context: &Context,
                input: impl Into<TensorView<'t, T>>,
                weight: impl Into<TensorView<'t, T>>,
                bias: Option<TensorView<'_, T>>,
                output: impl Into<TensorViewMut<'t, T>>,
            ) -> Result<()> {
                let (input, weight, output) = (input.into(), weight.into(), output.into());
                let options = self.form.options(&self.steps)?;
                lend!(context, input, weight, bias, output);
                // SAFETY: every handle is lent for this call.
                check(unsafe { sys::$forward(context, input, weight, bias, &options, output) })
            }

            /// All the gradients, as new tensors. `grad_output` is like the output.
            pub fn backward<'t, T: Float>(
                &self,
                context: &Context,
                grad_output: impl Into<TensorView<'t, T>>,
                input: impl Into<TensorView<'t, T>>,
                weight: impl Into<TensorView<'t, T>>,
            ) -> Result<Conv2dGradients<T>> {
                let (grad_output, input) = (grad_output.into(), input.into());
                let weight = weight.into();
                // With no gradient wanted, this only checks the arguments.
                self.backward_into(context, grad_output, input, weight, None, None, None)?;
                let outputs = self.form.channels(self.output_shape(input.shape(), weight.shape())?);
                let mut gradients = Conv2dGradients {
                    input: Tensor::zeros(context, input.shape())?,
                    weight: Tensor::zeros(context, weight.shape())?,
                    bias: Tensor::zeros(context, &[outputs])?,
                };
                self.backward_into(
                    context,
                    grad_output,
                    input,
                    weight,
                    Some(gradients.input.view_mut()),
                    Some(gradients.weight.view_mut()),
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
                weight: impl Into<TensorView<'t, T>>,
                grad_input: Option<TensorViewMut<'_, T>>,
                grad_weight: Option<TensorViewMut<'_, T>>,
                grad_bias: Option<TensorViewMut<'_, T>>,
            ) -> Result<()> {
                let (grad_output, input) = (grad_output.into(), input.into());
                let weight = weight.into();
                let options = self.form.options(&self.steps)?;
                lend!(context, grad_output, input, weight, grad_input, grad_weight, grad_bias);
                // SAFETY: every handle is lent for this call.
                check(unsafe {
                    sys::$backward(
                        context,
                        grad_output,
                        input,
                        weight,
                        &options,
                        grad_input,
                        grad_weight,
                        grad_bias,
                    )
                })
            }

            /// Makes a layer on the context's device, with its own packed copy of `weight` and
            /// `bias`.
            pub fn prepare<'t, T: Float>(
                &self,
                context: &Context,
                weight: impl Into<TensorView<'t, T>>,
                bias: Option<TensorView<'_, T>>,
            ) -> Result<$layer<T>> {
                let weight = weight.into();
                let options = self.form.options(&self.steps)?;
                lend!(context, weight, bias);
                // SAFETY: this is a layer's constructor. Every handle is lent for the call, and the
                // layer keeps none of them.
                unsafe {
                    $layer::create(|layer| sys::$create(context, weight, bias, &options, layer))
                }
            }
        }
    };
}

operator!(
    Conv2d,
    Conv2dLayer,
    askew_conv2d_output_shape,
    askew_conv2d,
    askew_conv2d_backward,
    askew_conv2d_layer_create
);
operator!(
    DepthwiseConv2d,
    DepthwiseConv2dLayer,
    askew_depthwise_conv2d_output_shape,
    askew_depthwise_conv2d,
    askew_depthwise_conv2d_backward,
    askew_depthwise_conv2d_layer_create
);
operator!(
    ConvTranspose2d,
    ConvTranspose2dLayer,
    askew_conv_transpose2d_output_shape,
    askew_conv_transpose2d,
    askew_conv_transpose2d_backward,
    askew_conv_transpose2d_layer_create
);
