//! Perspective warps and their gradients.

use std::marker::PhantomData;

use super::form::{FusedF32, FusedI8, Nchw4, Packed, Plain, Takes};
use crate::error::reject;
use crate::ffi::{self, check};
use crate::tensor::lend;
use crate::{
    Border, Context, Coordinate, Direction, Element, Float, Indices, Interpolation, Layout,
    Packing, Result, Shape, Tensor, TensorView, TensorViewMut, sys,
};

/// Warps a batch of images, each by a 3x3 matrix that acts on the column (x, y, 1).
///
/// | tensor         | shape          |                                                       |
/// |----------------|----------------|-------------------------------------------------------|
/// | `input`        | `[N, H, W, C]` | or as the [`layout`](Self::layout) or form says       |
/// | `matrices`     | `[M, 3, 3]`    | `f32` or `f64`, whatever the images' type             |
/// | `matrix_index` | `[M]`          | the image that each matrix reads; without it, `M = N` |
/// | `output`       | `M` images     | of the builder's size                                 |
///
/// **Pixel centres are at integers.** Shrinking does not filter. An integer result is rounded once,
/// to nearest with ties to even, and saturated. A pixel whose point is not finite, as on the
/// horizon, gets the border value under every border but the transparent one.
///
/// An index outside the batch, or a matrix that must be inverted and cannot be, is an error that
/// names the row. On CUDA it comes from [`Context::synchronize`].
///
/// ```
/// use askew::{Border, Context, Direction, TensorView, WarpPerspective};
///
/// let context = Context::cpu()?;
/// let image = TensorView::new(&[10_u8, 20, 40], &[1, 1, 3, 1])?;
/// // Moves the picture half a pixel to the right.
/// let matrix = TensorView::new(&[1.0, 0.0, 0.5, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0], &[1, 3, 3])?;
///
/// let warp = WarpPerspective::new([1, 4], Direction::InputToOutput).border(Border::Replicate);
/// assert_eq!(warp.forward(&context, image, matrix, None)?.as_slice()?, [10, 15, 30, 40]);
/// # Ok::<(), askew::Error>(())
/// ```
///
/// # Forms
///
/// | method                                   | input                       | output       |
/// |------------------------------------------|-----------------------------|--------------|
/// |                                          | any [`Pixel`](crate::Pixel) | as the input |
/// | [`nchw4`](Self::nchw4)                   | `i8` `[N, C/4, H, W, 4]`    | as the input |
/// | [`packed_nhwc`](Self::packed_nhwc)       | `u8` `[N, H, W, C/2]`       | as the input |
/// | [`packed_nchw64`](Self::packed_nchw64)   | `u8` `[N, C/64, H, W, 32]`  | as the input |
/// | [`fused_f32_nchw`](Self::fused_f32_nchw) | `u8`, NHWC or NCHW          | `f32`, NCHW  |
/// | [`fused_i8_nchw4`](Self::fused_i8_nchw4) | `u8`, NHWC or NCHW          | `i8`, NCHW4  |
///
/// All but the first are linear, and have no transparent border and no backward. The form fixes the
/// types, so this output, which should be `f32`, does not compile:
///
/// ```compile_fail,E0277
/// # use askew::{Context, Direction, TensorView, TensorViewMut, WarpPerspective};
/// fn run(context: &Context, a: TensorView<u8>, m: TensorView<f64>, output: TensorViewMut<u8>) {
///     let warp = WarpPerspective::new([8, 8], Direction::InputToOutput).fused_f32_nchw(1.0, 0);
///     warp.forward_into(context, a, m, None, output);
/// }
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct WarpPerspective<'a, F = Plain> {
    size: [usize; 2],
    direction: Direction,
    interpolation: Interpolation,
    border: Border,
    border_value: &'a [f64],
    encoding: Encoding,
    form: PhantomData<F>,
}

/// The gradients of a [`WarpPerspective`], each like its tensor.
#[derive(Debug)]
#[non_exhaustive]
pub struct WarpGradients<T: Float, M: Coordinate> {
    /// The input's.
    pub input: Tensor<T>,
    /// The matrices', all nine entries of each.
    pub matrices: Tensor<M>,
}

/// How the input and the output hold their pixels, in C's terms.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Encoding {
    layout: sys::askew_layout,
    packed: sys::askew_packing,
    output_layout: sys::askew_layout,
    output_dtype: sys::askew_dtype,
    zero_point: u8,
    scale: f64,
}

impl Encoding {
    /// The same for both.
    const fn kept(layout: sys::askew_layout, packed: sys::askew_packing) -> Self {
        Self { layout, packed, output_layout: 0, output_dtype: 0, zero_point: 0, scale: 1.0 }
    }
}

impl<'a> WarpPerspective<'a> {
    /// Starts from NHWC images, linear interpolation and a constant border of 0. `size` is the
    /// output's height and width.
    pub const fn new(size: [usize; 2], direction: Direction) -> Self {
        Self {
            size,
            direction,
            interpolation: Interpolation::Linear,
            border: Border::Constant,
            border_value: &[0.0],
            encoding: Encoding::kept(sys::ASKEW_LAYOUT_NHWC, sys::ASKEW_PACKING_NONE),
            form: PhantomData,
        }
    }

    /// What the input's axes mean.
    pub const fn layout(self, layout: Layout) -> Self {
        self.with_form(Encoding::kept(layout as i32, sys::ASKEW_PACKING_NONE))
    }

    /// How a point between pixels is read.
    pub const fn interpolation(self, interpolation: Interpolation) -> Self {
        Self { interpolation, ..self }
    }

    /// Takes `i8` `[N, C/4, H, W, 4]`, with channel `c` at `[n, c/4, y, x, c%4]`.
    pub const fn nchw4(self) -> WarpPerspective<'a, Nchw4> {
        self.with_form(Encoding::kept(sys::ASKEW_LAYOUT_NCHW4, sys::ASKEW_PACKING_NONE))
    }

    /// Takes `u8` `[N, H, W, C/2]`, with channel `c` in byte `c/2`.
    pub const fn packed_nhwc(self, packing: Packing) -> WarpPerspective<'a, Packed> {
        self.with_form(Encoding::kept(sys::ASKEW_LAYOUT_NHWC, packing as i32))
    }

    /// Takes `u8` `[N, C/64, H, W, 32]`, with channel `c` in byte `[n, c/64, y, x, c%64/2]`.
    pub const fn packed_nchw64(self, packing: Packing) -> WarpPerspective<'a, Packed> {
        self.with_form(Encoding::kept(sys::ASKEW_LAYOUT_NCHW64, packing as i32))
    }

    /// Turns `u8` images into `f32` `[M, C, oH, oW]` in the same pass. A value is
    /// `(blend - zero_point) * scale`, where the blend is not rounded and `scale` is positive.
    ///
    /// ```
    /// use askew::{Context, Direction, TensorView, WarpPerspective};
    ///
    /// let image = TensorView::new(&[130_u8, 0, 133, 8], &[1, 1, 2, 2])?;
    /// let matrix = TensorView::new(&[1.0, 0.0, 0.5, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0], &[1, 3, 3])?;
    /// let warp = WarpPerspective::new([1, 1], Direction::OutputToInput).fused_f32_nchw(0.5, 128);
    ///
    /// let output = warp.forward(&Context::cpu()?, image, matrix, None)?;
    /// assert_eq!(output.shape(), [1, 2, 1, 1]);
    /// assert_eq!(output.as_slice()?, [1.75, -62.0]);
    /// # Ok::<(), askew::Error>(())
    /// ```
    pub const fn fused_f32_nchw(self, scale: f64, zero_point: u8) -> WarpPerspective<'a, FusedF32> {
        let (output_layout, output_dtype) = (sys::ASKEW_LAYOUT_NCHW, sys::ASKEW_DTYPE_FLOAT32);
        self.with_form(Encoding { output_layout, output_dtype, zero_point, scale, ..self.encoding })
    }

    /// Turns `u8` images into `i8` `[M, ceil(C/4), oH, oW, 4]` in the same pass. A value is
    /// `blend - zero_point`, rounded and saturated. Spare lanes are 0.
    pub const fn fused_i8_nchw4(self, zero_point: u8) -> WarpPerspective<'a, FusedI8> {
        let (output_layout, output_dtype) = (sys::ASKEW_LAYOUT_NCHW4, sys::ASKEW_DTYPE_INT8);
        self.with_form(Encoding { output_layout, output_dtype, zero_point, ..self.encoding })
    }

    /// The gradients of [`forward`](Self::forward), in new tensors like `input` and `matrices`.
    ///
    /// Matrices that share an image add up in its gradient, and an image that none reads gets
    /// zeros. `background` is what the output held before the forward call. Only the transparent
    /// border needs it.
    ///
    /// ```
    /// use askew::{Context, Direction, TensorView, WarpPerspective};
    ///
    /// let image = TensorView::new(&[10.0_f32, 30.0], &[1, 1, 2, 1])?;
    /// let matrix = TensorView::new(&[1.0, 0.0, 0.25, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0], &[1, 3, 3])?;
    /// let grad_output = TensorView::new(&[1.0], &[1, 1, 1, 1])?;
    ///
    /// let warp = WarpPerspective::new([1, 1], Direction::OutputToInput);
    /// let gradients = warp.backward(&Context::cpu()?, grad_output, image, matrix, None, None)?;
    /// assert_eq!(gradients.input.as_slice()?, [0.75, 0.25]);
    /// // Reading further right gains 20 for each pixel.
    /// assert_eq!(gradients.matrices.view().get(&[0, 0, 2])?, 20.0);
    /// # Ok::<(), askew::Error>(())
    /// ```
    pub fn backward<'t, T: Float, M: Coordinate>(
        &self,
        context: &Context,
        grad_output: impl Into<TensorView<'t, T>>,
        input: impl Into<TensorView<'t, T>>,
        matrices: impl Into<TensorView<'t, M>>,
        matrix_index: Option<Indices<'_>>,
        background: Option<TensorView<'_, T>>,
    ) -> Result<WarpGradients<T, M>> {
        let (grad_output, input, matrices) = (grad_output.into(), input.into(), matrices.into());
        // With no gradient wanted, this only checks the arguments.
        self.backward_into(
            context,
            grad_output,
            input,
            matrices,
            matrix_index,
            background,
            None,
            None,
        )?;
        let mut grad_input = Tensor::zeros(context, input.shape())?;
        let mut grad_matrices = Tensor::zeros(context, matrices.shape())?;
        self.backward_into(
            context,
            grad_output,
            input,
            matrices,
            matrix_index,
            background,
            Some(grad_input.view_mut()),
            Some(grad_matrices.view_mut()),
        )?;
        Ok(WarpGradients { input: grad_input, matrices: grad_matrices })
    }

    /// Overwrites the gradients that are given, and saves the work of one that is not.
    #[expect(clippy::too_many_arguments, reason = "the same arguments as in C")]
    pub fn backward_into<'t, T: Float, M: Coordinate>(
        &self,
        context: &Context,
        grad_output: impl Into<TensorView<'t, T>>,
        input: impl Into<TensorView<'t, T>>,
        matrices: impl Into<TensorView<'t, M>>,
        matrix_index: Option<Indices<'_>>,
        background: Option<TensorView<'_, T>>,
        grad_input: Option<TensorViewMut<'_, T>>,
        grad_matrices: Option<TensorViewMut<'_, M>>,
    ) -> Result<()> {
        let (grad_output, input, matrices) = (grad_output.into(), input.into(), matrices.into());
        let options = self.options()?;
        lend!(context, grad_output, input, matrices, matrix_index, background);
        lend!(grad_input, grad_matrices);
        // SAFETY: every handle is lent for this call, and `self` borrows the options' list.
        check(unsafe {
            sys::askew_warp_perspective_backward(
                context,
                grad_output,
                input,
                matrices,
                matrix_index,
                background,
                &options,
                grad_input,
                grad_matrices,
            )
        })
    }

    const fn with_form<F>(self, encoding: Encoding) -> WarpPerspective<'a, F> {
        let Self { size, direction, interpolation, border, border_value, .. } = self;
        let form = PhantomData;
        WarpPerspective { size, direction, interpolation, border, border_value, encoding, form }
    }
}

impl<'a, F> WarpPerspective<'a, F> {
    /// What a tap outside the image reads.
    pub const fn border(self, border: Border) -> Self {
        Self { border, ..self }
    }

    /// One number for all channels, or one for each, in the input's units. For integer images each
    /// must be finite, and is rounded and saturated.
    pub const fn border_value(self, border_value: &'a [f64]) -> Self {
        Self { border_value, ..self }
    }

    /// The output's shape.
    ///
    /// ```
    /// let warp = askew::WarpPerspective::new([48, 320], askew::Direction::InputToOutput);
    /// let (input, matrices) = ([1, 720, 1280, 3], [5, 3, 3]);
    /// assert_eq!(warp.output_shape(&input, &matrices)?, [5, 48, 320, 3]);
    /// assert_eq!(warp.fused_i8_nchw4(128).output_shape(&input, &matrices)?, [5, 1, 48, 320, 4]);
    /// # Ok::<(), askew::Error>(())
    /// ```
    pub fn output_shape(&self, input: &[usize], matrices: &[usize]) -> Result<Shape> {
        let (input, matrices) = (Shape::raw(input, "input")?, Shape::raw(matrices, "matrices")?);
        let options = self.options()?;
        // SAFETY: every pointer is to a local, and `self` borrows the options' list.
        Shape::query(|output| unsafe {
            sys::askew_warp_perspective_output_shape(&input, &matrices, &options, output)
        })
    }

    /// Warps into a new tensor on the context's device. That has nothing for a transparent border
    /// to show, so such a border is an error here.
    pub fn forward<'t, T: Element, M: Coordinate>(
        &self,
        context: &Context,
        input: impl Into<TensorView<'t, T>>,
        matrices: impl Into<TensorView<'t, M>>,
        matrix_index: Option<Indices<'_>>,
    ) -> Result<Tensor<F::Output>>
    where
        F: Takes<T>,
    {
        let (input, matrices) = (input.into(), matrices.into());
        if self.border == Border::Transparent {
            reject!("border: expected one that does not read the output, got Transparent");
        }
        Tensor::written_by(context, self.output_shape(input.shape(), matrices.shape())?, |output| {
            self.forward_into(context, input, matrices, matrix_index, output)
        })
    }

    /// Warps into `output`, or with a transparent border, draws over it.
    ///
    /// ```
    /// use askew::{Border, Context, Direction, TensorView, TensorViewMut, WarpPerspective};
    ///
    /// let sticker = TensorView::new(&[200_u8], &[1, 1, 1, 1])?;
    /// let matrix = TensorView::new(&[1.0, 0.0, 2.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0], &[1, 3, 3])?;
    /// let mut canvas = [1, 2, 3, 4];
    ///
    /// let output = TensorViewMut::new(&mut canvas, &[1, 1, 4, 1])?;
    /// WarpPerspective::new([1, 4], Direction::InputToOutput)
    ///     .border(Border::Transparent)
    ///     .forward_into(&Context::cpu()?, sticker, matrix, None, output)?;
    /// assert_eq!(canvas, [1, 2, 200, 4]);
    /// # Ok::<(), askew::Error>(())
    /// ```
    pub fn forward_into<'t, T: Element, M: Coordinate>(
        &self,
        context: &Context,
        input: impl Into<TensorView<'t, T>>,
        matrices: impl Into<TensorView<'t, M>>,
        matrix_index: Option<Indices<'_>>,
        output: impl Into<TensorViewMut<'t, F::Output>>,
    ) -> Result<()>
    where
        F: Takes<T>,
    {
        let (input, matrices, output) = (input.into(), matrices.into(), output.into());
        let options = self.options()?;
        lend!(context, input, matrices, matrix_index, output);
        // SAFETY: every handle is lent for this call, and `self` borrows the options' list.
        check(unsafe {
            sys::askew_warp_perspective(context, input, matrices, matrix_index, &options, output)
        })
    }

    fn options(&self) -> Result<sys::askew_warp_perspective_options> {
        Ok(sys::askew_warp_perspective_options {
            struct_size: ffi::struct_size::<sys::askew_warp_perspective_options>(),
            size: ffi::ints(self.size, "size")?,
            direction: self.direction as i32,
            interpolation: self.interpolation as i32,
            border: self.border as i32,
            layout: self.encoding.layout,
            packed: self.encoding.packed,
            output_layout: self.encoding.output_layout,
            output_dtype: self.encoding.output_dtype,
            zero_point: self.encoding.zero_point.into(),
            scale: self.encoding.scale,
            border_value_count: ffi::int(self.border_value.len(), "border_value")?,
            border_value: self.border_value.as_ptr(),
        })
    }
}
