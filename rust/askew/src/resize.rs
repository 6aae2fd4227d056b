//! Resizing images, and turning a photo into a model's input.

use crate::ffi::{self, check};
use crate::tensor::lend;
use crate::{
    Context, Float, Interpolation, Layout, Pixel, Result, Shape, Tensor, TensorView, TensorViewMut,
    sys,
};

/// Resizes a batch of images, as OpenCV's `resize` does, or with
/// [`antialias`](Self::antialias) as PyTorch's `interpolate` does.
///
/// The outer edges of the input and the output coincide. An integer result is less than one code
/// from the exact value.
///
/// ```
/// use askew::{Context, Resize, TensorView};
///
/// let context = Context::cpu()?;
/// let row = TensorView::new(&[0_u8, 40, 80, 200], &[1, 1, 4, 1])?;
///
/// let longer = Resize::new([1, 8]).forward(&context, row)?;
/// assert_eq!(longer.as_slice()?, [0, 10, 30, 50, 70, 110, 170, 200]);
///
/// assert_eq!(Resize::new([1, 2]).forward(&context, row)?.as_slice()?, [20, 140]);
/// let smooth = Resize::new([1, 2]).antialias(true);
/// assert_eq!(smooth.forward(&context, row)?.as_slice()?, [29, 126]);
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Resize {
    size: [usize; 2],
    interpolation: Interpolation,
    antialias: bool,
    layout: Layout,
}

impl Resize {
    /// Outputs of `size`, height then width.
    pub const fn new(size: [usize; 2]) -> Self {
        Self { size, interpolation: Interpolation::Linear, antialias: false, layout: Layout::Nhwc }
    }

    /// Linear by default. Nearest is OpenCV's `INTER_NEAREST_EXACT`, also in how it settles ties.
    pub const fn interpolation(self, interpolation: Interpolation) -> Self {
        Self { interpolation, ..self }
    }

    /// Widens the filter as the image shrinks, so that every pixel counts. Cubic then has a = -0.5,
    /// and nearest is an error. Off by default.
    pub const fn antialias(self, antialias: bool) -> Self {
        Self { antialias, ..self }
    }

    /// Of the input and the output: NHWC, which is the default, or NCHW.
    pub const fn layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// The input's shape, with the new height and width.
    pub fn output_shape(&self, input: &[usize]) -> Result<Shape> {
        let (input, options) = (Shape::raw(input, "input")?, self.options()?);
        // SAFETY: every pointer is to a local.
        Shape::query(|output| unsafe { sys::askew_resize_output_shape(&input, &options, output) })
    }

    /// Resizes into a new tensor on the context's device.
    pub fn forward<'t, T: Pixel>(
        &self,
        context: &Context,
        input: impl Into<TensorView<'t, T>>,
    ) -> Result<Tensor<T>> {
        let input = input.into();
        Tensor::written_by(context, self.output_shape(input.shape())?, |output| {
            self.forward_into(context, input, output)
        })
    }

    /// Resizes into `output`, which is untouched if this fails.
    pub fn forward_into<'t, T: Pixel>(
        &self,
        context: &Context,
        input: impl Into<TensorView<'t, T>>,
        output: impl Into<TensorViewMut<'t, T>>,
    ) -> Result<()> {
        let (options, input, output) = (self.options()?, input.into(), output.into());
        lend!(context, input, output);
        // SAFETY: every handle is lent for this call.
        check(unsafe { sys::askew_resize(context, input, &options, output) })
    }

    fn options(&self) -> Result<sys::askew_resize_options> {
        Ok(sys::askew_resize_options {
            struct_size: ffi::struct_size::<sys::askew_resize_options>(),
            size: ffi::ints(self.size, "size")?,
            interpolation: self.interpolation as i32,
            layout: self.layout as i32,
            antialias: self.antialias.into(),
        })
    }
}

/// How a photo is fitted to a tensor of another shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(i32)]
#[non_exhaustive]
pub enum Fit {
    /// It fills the tensor.
    Stretch = sys::ASKEW_FIT_STRETCH,
    /// It keeps its shape and is centred, as in Ultralytics' `LetterBox`. A side that would shrink
    /// to nothing keeps one pixel.
    Letterbox = sys::ASKEW_FIT_LETTERBOX,
    /// The same, with all of the padding below or to the right.
    LetterboxTopLeft = sys::ASKEW_FIT_LETTERBOX_TOP_LEFT,
}

/// Turns a `u8` photo `[H, W, C]` into a model's input `[C, height, width]`: resizes it, pads it,
/// and orders and normalises its channels, all in one pass.
///
/// It also gives the matrix from the tensor's pixels to the photo's, with centres at integers,
/// which takes the model's results back.
///
/// ```
/// use askew::{Context, Fit, ImageToTensor, TensorView};
///
/// let photo = TensorView::new(&[10_u8, 30, 50, 70, 10, 30, 50, 70], &[2, 4, 1])?;
/// let to_tensor = ImageToTensor::new([3, 2]).fit(Fit::Letterbox).fill(&[114.0]).std(&[2.0]);
///
/// let (tensor, matrix) = to_tensor.forward(&Context::cpu()?, photo)?;
/// assert_eq!(tensor.as_slice()?, [57.0, 57.0, 10.0, 30.0, 57.0, 57.0]);
/// assert_eq!(matrix.as_slice()?, [2.0, 0.0, 0.5, 0.0, 2.0, -1.5, 0.0, 0.0, 1.0]);
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct ImageToTensor<'a> {
    size: [usize; 2],
    fit: Fit,
    interpolation: Interpolation,
    antialias: bool,
    mean: &'a [f64],
    std: &'a [f64],
    swap_rb: bool,
    fill: &'a [f64],
}

impl<'a> ImageToTensor<'a> {
    /// Tensors of `size`, height then width.
    pub const fn new(size: [usize; 2]) -> Self {
        Self {
            size,
            fit: Fit::Stretch,
            interpolation: Interpolation::Linear,
            antialias: false,
            mean: &[0.0],
            std: &[1.0],
            swap_rb: false,
            fill: &[0.0],
        }
    }

    /// Stretches by default.
    pub const fn fit(self, fit: Fit) -> Self {
        Self { fit, ..self }
    }

    /// As [`Resize::interpolation`].
    pub const fn interpolation(self, interpolation: Interpolation) -> Self {
        Self { interpolation, ..self }
    }

    /// As [`Resize::antialias`].
    pub const fn antialias(self, antialias: bool) -> Self {
        Self { antialias, ..self }
    }

    /// A value is `(code - mean) / std`. The mean is in codes from 0 to 255: one number, or one for
    /// each channel of the tensor. 0 by default.
    pub const fn mean(self, mean: &'a [f64]) -> Self {
        Self { mean, ..self }
    }

    /// As [`mean`](Self::mean), but never 0. It is 1 by default.
    pub const fn std(self, std: &'a [f64]) -> Self {
        Self { std, ..self }
    }

    /// Exchanges channels 0 and 2, before the mean, std and fill apply. Off by default.
    pub const fn swap_rb(self, swap_rb: bool) -> Self {
        Self { swap_rb, ..self }
    }

    /// The padding's code, which is normalised like any other: one, or one for each channel of the
    /// tensor. 0 by default. Ultralytics uses 114.
    pub const fn fill(self, fill: &'a [f64]) -> Self {
        Self { fill, ..self }
    }

    /// The tensor's shape, `[C, height, width]`.
    pub fn output_shape(&self, image: &[usize]) -> Result<Shape> {
        let (image, options) = (Shape::raw(image, "image")?, self.options()?);
        // SAFETY: every pointer is to a local, and `self` borrows the options' lists.
        Shape::query(|output| unsafe {
            sys::askew_image_to_tensor_output_shape(&image, &options, output)
        })
    }

    /// The matrix that [`forward`](Self::forward) would give for a photo of the shape `image`.
    pub fn matrix(&self, image: &[usize]) -> Result<[[f64; 3]; 3]> {
        let (image, options) = (Shape::raw(image, "image")?, self.options()?);
        let mut matrix = [[0.0; 3]; 3];
        let entries = matrix.as_flattened_mut().as_mut_ptr();
        // SAFETY: every pointer is to a local, `matrix` has nine entries, and `self` borrows the
        // options' lists.
        check(unsafe { sys::askew_image_to_tensor_matrix(&image, &options, entries) })?;
        Ok(matrix)
    }

    /// The tensor and its `[3, 3]` matrix, both new and on the context's device.
    pub fn forward<'t>(
        &self,
        context: &Context,
        image: impl Into<TensorView<'t, u8>>,
    ) -> Result<(Tensor<f32>, Tensor<f64>)> {
        let image = image.into();
        let mut matrix = Tensor::zeros(context, &[3, 3])?;
        let tensor = Tensor::written_by(context, self.output_shape(image.shape())?, |output| {
            self.forward_into(context, image, output, Some(matrix.view_mut()))
        })?;
        Ok((tensor, matrix))
    }

    /// Writes `output`, which has any floating-point type and any strides, and `matrix` if it is
    /// given. Both are untouched if this fails.
    ///
    /// ```
    /// use askew::{Context, ImageToTensor, TensorView, TensorViewMut};
    ///
    /// let context = Context::cpu()?;
    /// let to_tensor = ImageToTensor::new([1, 2]).swap_rb(true);
    /// let mut batch = [0.0_f32; 12];
    /// for (photo, slot) in [[1_u8, 2, 3], [4, 5, 6]].iter().zip(batch.chunks_mut(6)) {
    ///     let photo = TensorView::new(photo, &[1, 1, 3])?;
    ///     to_tensor.forward_into(&context, photo, TensorViewMut::new(slot, &[3, 1, 2])?, None)?;
    /// }
    /// assert_eq!(batch, [3.0, 3.0, 2.0, 2.0, 1.0, 1.0, 6.0, 6.0, 5.0, 5.0, 4.0, 4.0]);
    /// # Ok::<(), askew::Error>(())
    /// ```
    pub fn forward_into<'t, T: Float>(
        &self,
        context: &Context,
        image: impl Into<TensorView<'t, u8>>,
        output: impl Into<TensorViewMut<'t, T>>,
        matrix: Option<TensorViewMut<'_, f64>>,
    ) -> Result<()> {
        let (options, image, output) = (self.options()?, image.into(), output.into());
        lend!(context, image, output, matrix);
        // SAFETY: every handle is lent for this call, and `self` borrows the options' lists.
        check(unsafe { sys::askew_image_to_tensor(context, image, &options, output, matrix) })
    }

    fn options(&self) -> Result<sys::askew_image_to_tensor_options> {
        Ok(sys::askew_image_to_tensor_options {
            struct_size: ffi::struct_size::<sys::askew_image_to_tensor_options>(),
            size: ffi::ints(self.size, "size")?,
            fit: self.fit as i32,
            interpolation: self.interpolation as i32,
            antialias: self.antialias.into(),
            swap_rb: self.swap_rb.into(),
            mean_count: ffi::int(self.mean.len(), "mean")?,
            std_count: ffi::int(self.std.len(), "std")?,
            fill_count: ffi::int(self.fill.len(), "fill")?,
            mean: self.mean.as_ptr(),
            std: self.std.as_ptr(),
            fill: self.fill.as_ptr(),
        })
    }
}
