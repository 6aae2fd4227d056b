//! Pooling and nearest upsampling.

use crate::error::reject;
use crate::ffi::{self, check};
use crate::tensor::lend;
use crate::window::per_axis;
use crate::{
    Context, Float, Layout, Padding, Result, Shape, Tensor, TensorView, TensorViewMut, Window,
    WindowSize, sys,
};

/// What a window makes of its taps inside the input. With none it gives 0, and passes no gradient.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(i32)]
#[non_exhaustive]
pub enum PoolKind {
    /// The greatest, or NaN if any is NaN. The first such tap gets the gradient.
    Max = sys::ASKEW_POOL_MAX,
    /// The average. See [`Pool::include_padding`].
    Avg = sys::ASKEW_POOL_AVG,
    /// `sum(|x|^p)^(1/p)`. See [`Pool::p`].
    Pnorm = sys::ASKEW_POOL_PNORM,
}

/// Pooling over `N` axes: 2 for images and 3 for volumes. [`size`](Self::size) also takes 1.
///
/// The window is as a [`Window`]. Results have the input's layout.
///
/// ```
/// use askew::{Context, Padding, Pool, PoolKind, TensorView};
///
/// let context = Context::cpu()?;
/// let values = [1.0_f32, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0];
/// let input = TensorView::new(&values, &[1, 1, 3, 3])?;
/// let pool = Pool::new(PoolKind::Max, [2, 2]).padding_mode(Padding::Same);
///
/// let output = pool.forward(&context, input)?;
/// assert_eq!(output.as_slice()?, [5.0, 6.0, 8.0, 9.0]);
/// let gradient = pool.backward(&context, output.view(), input)?;
/// assert_eq!(gradient.as_slice()?, [0.0, 0.0, 0.0, 0.0, 5.0, 6.0, 0.0, 8.0, 9.0]);
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Pool<const N: usize> {
    kind: PoolKind,
    window: Window<N>,
    layout: Layout,
    include_padding: bool,
    p: f64,
}

impl<const N: usize> Pool<N> {
    /// Starts from a stride that is the kernel, a dilation of 1, no padding, and channels first.
    pub const fn new(kind: PoolKind, kernel: [usize; N]) -> Self {
        let window = Window::new(kernel).stride(kernel);
        Self { kind, window, layout: channels_first(N), include_padding: false, p: 2.0 }
    }

    /// The step between outputs. At least 1.
    pub const fn stride(self, stride: [usize; N]) -> Self {
        Self { window: self.window.stride(stride), ..self }
    }

    /// The padding on both ends of each axis.
    pub const fn padding(self, padding: [usize; N]) -> Self {
        Self { window: self.window.padding(padding), ..self }
    }

    /// The padding before each axis, and after each.
    pub const fn padding_ends(self, before: [usize; N], after: [usize; N]) -> Self {
        Self { window: self.window.padding_ends(before, after), ..self }
    }

    /// Has the padding worked out from the input's size.
    pub const fn padding_mode(self, mode: Padding) -> Self {
        Self { window: self.window.padding_mode(mode), ..self }
    }

    /// The step between taps. At least 1.
    pub const fn dilation(self, dilation: [usize; N]) -> Self {
        Self { window: self.window.dilation(dilation), ..self }
    }

    /// The layout of every tensor.
    pub const fn layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// Divides an average by all the kernel's taps, also those in the padding. Off by default.
    pub const fn include_padding(self, include_padding: bool) -> Self {
        Self { include_padding, ..self }
    }

    /// The power of a p-norm: finite and at least 1. It is 2 by default.
    pub const fn p(self, p: f64) -> Self {
        Self { p, ..self }
    }

    /// The output's size and the padding, for an input of `size`.
    pub fn size(&self, size: [usize; N]) -> Result<WindowSize<N>> {
        self.window.conv_size(size)
    }

    /// The output's shape.
    pub fn output_shape(&self, input: &[usize]) -> Result<Shape> {
        let (input, options) = (Shape::raw(input, "input")?, self.options()?);
        // SAFETY: every pointer is to a local.
        Shape::query(|output| unsafe { sys::askew_pool_output_shape(&input, &options, output) })
    }

    /// Pools into a new tensor on the context's device.
    pub fn forward<'t, T: Float>(
        &self,
        context: &Context,
        input: impl Into<TensorView<'t, T>>,
    ) -> Result<Tensor<T>> {
        let input = input.into();
        Tensor::written_by(context, self.output_shape(input.shape())?, |output| {
            self.forward_into(context, input, output)
        })
    }

    /// Pools into `output`, which is untouched if this fails.
    pub fn forward_into<'t, T: Float>(
        &self,
        context: &Context,
        input: impl Into<TensorView<'t, T>>,
        output: impl Into<TensorViewMut<'t, T>>,
    ) -> Result<()> {
        let (input, output) = (input.into(), output.into());
        let options = self.options()?;
        lend!(context, input, output);
        // SAFETY: every handle is lent for this call.
        check(unsafe { sys::askew_pool(context, input, &options, output) })
    }

    /// The gradient of `input`, given that of the output, as a new tensor.
    pub fn backward<'t, T: Float>(
        &self,
        context: &Context,
        grad_output: impl Into<TensorView<'t, T>>,
        input: impl Into<TensorView<'t, T>>,
    ) -> Result<Tensor<T>> {
        let (grad_output, input) = (grad_output.into(), input.into());
        self.output_shape(input.shape())?.require(grad_output.shape(), "grad_output")?;
        Tensor::written_by(context, input.shape(), |grad_input| {
            self.backward_into(context, grad_output, input, grad_input)
        })
    }

    /// Overwrites `grad_input` with that gradient.
    pub fn backward_into<'t, T: Float>(
        &self,
        context: &Context,
        grad_output: impl Into<TensorView<'t, T>>,
        input: impl Into<TensorView<'t, T>>,
        grad_input: impl Into<TensorViewMut<'t, T>>,
    ) -> Result<()> {
        let (grad_output, input) = (grad_output.into(), input.into());
        let grad_input = grad_input.into();
        let options = self.options()?;
        lend!(context, grad_output, input, grad_input);
        // SAFETY: every handle is lent for this call.
        check(unsafe {
            sys::askew_pool_backward(context, grad_output, input, &options, grad_input)
        })
    }

    fn options(&self) -> Result<sys::askew_pool_options> {
        let mut window = self.window.options()?;
        // To the library, a stride of 0 would mean the kernel.
        if (0..N).any(|axis| window.stride[axis] == 0 && window.kernel[axis] != 0) {
            reject!("stride: expected at least 1, got 0");
        }
        window.stride[N..].fill(0);
        Ok(sys::askew_pool_options {
            struct_size: ffi::struct_size::<sys::askew_pool_options>(),
            kernel: window.kernel,
            stride: window.stride,
            padding: window.padding,
            dilation: window.dilation,
            padding_mode: self.window.mode as i32,
            kind: self.kind as i32,
            layout: self.layout as i32,
            include_padding: self.include_padding.into(),
            p: self.p,
        })
    }
}

/// Nearest upsampling over `N` axes, 2 or 3: `output[u] = input[u / factor]` on each.
///
/// ```
/// use askew::{Context, TensorView, Upsample};
///
/// let context = Context::cpu()?;
/// let upsample = Upsample::new([1, 3]);
/// let output = upsample.forward(&context, TensorView::new(&[1.0_f32, 2.0], &[1, 1, 1, 2])?)?;
/// assert_eq!(output.as_slice()?, [1.0, 1.0, 1.0, 2.0, 2.0, 2.0]);
/// assert_eq!(upsample.backward(&context, output.view())?.as_slice()?, [3.0, 6.0]);
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Upsample<const N: usize> {
    factors: [usize; N],
    layout: Layout,
}

impl<const N: usize> Upsample<N> {
    /// Starts from channels first. Each factor is at least 1.
    pub const fn new(factors: [usize; N]) -> Self {
        const { assert!(N == 2 || N == 3, "upsampling has 2 or 3 axes") };
        Self { factors, layout: channels_first(N) }
    }

    /// The layout of every tensor.
    pub const fn layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// The output's shape.
    pub fn output_shape(&self, input: &[usize]) -> Result<Shape> {
        let (input, options) = (Shape::raw(input, "input")?, self.options()?);
        // SAFETY: every pointer is to a local.
        Shape::query(|output| unsafe { sys::askew_upsample_output_shape(&input, &options, output) })
    }

    /// The shape of the input and its gradient. The factors must divide the sizes of `grad_output`.
    pub fn input_shape(&self, grad_output: &[usize]) -> Result<Shape> {
        let (output, options) = (Shape::raw(grad_output, "grad_output")?, self.options()?);
        // SAFETY: every pointer is to a local.
        Shape::query(|input| unsafe { sys::askew_upsample_input_shape(&output, &options, input) })
    }

    /// Upsamples into a new tensor on the context's device.
    pub fn forward<'t, T: Float>(
        &self,
        context: &Context,
        input: impl Into<TensorView<'t, T>>,
    ) -> Result<Tensor<T>> {
        let input = input.into();
        Tensor::written_by(context, self.output_shape(input.shape())?, |output| {
            self.forward_into(context, input, output)
        })
    }

    /// Upsamples into `output`, which is untouched if this fails.
    pub fn forward_into<'t, T: Float>(
        &self,
        context: &Context,
        input: impl Into<TensorView<'t, T>>,
        output: impl Into<TensorViewMut<'t, T>>,
    ) -> Result<()> {
        let (input, output) = (input.into(), output.into());
        let options = self.options()?;
        lend!(context, input, output);
        // SAFETY: every handle is lent for this call.
        check(unsafe { sys::askew_upsample(context, input, &options, output) })
    }

    /// The input's gradient, which is the sum of each block of the output's, as a new tensor.
    pub fn backward<'t, T: Float>(
        &self,
        context: &Context,
        grad_output: impl Into<TensorView<'t, T>>,
    ) -> Result<Tensor<T>> {
        let grad_output = grad_output.into();
        Tensor::written_by(context, self.input_shape(grad_output.shape())?, |grad_input| {
            self.backward_into(context, grad_output, grad_input)
        })
    }

    /// Overwrites `grad_input` with that gradient.
    pub fn backward_into<'t, T: Float>(
        &self,
        context: &Context,
        grad_output: impl Into<TensorView<'t, T>>,
        grad_input: impl Into<TensorViewMut<'t, T>>,
    ) -> Result<()> {
        let (grad_output, grad_input) = (grad_output.into(), grad_input.into());
        let options = self.options()?;
        lend!(context, grad_output, grad_input);
        // SAFETY: every handle is lent for this call.
        check(unsafe { sys::askew_upsample_backward(context, grad_output, &options, grad_input) })
    }

    fn options(&self) -> Result<sys::askew_upsample_options> {
        Ok(sys::askew_upsample_options {
            struct_size: ffi::struct_size::<sys::askew_upsample_options>(),
            factors: per_axis(self.factors, 0, "factors")?,
            layout: self.layout as i64,
        })
    }
}

const fn channels_first(axes: usize) -> Layout {
    if axes == 3 { Layout::Ncdhw } else { Layout::Nchw }
}
