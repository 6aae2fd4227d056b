//! Sampling images at the points of a grid.

use crate::ffi::{self, check};
use crate::tensor::lend;
use crate::{
    Context, CoordinateFor, Float, Interpolation, Result, Shape, Tensor, TensorView, TensorViewMut,
    sys,
};

/// What a grid's point outside the image reads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(i32)]
#[non_exhaustive]
pub enum GridPadding {
    /// Zeros. Edges blend with them.
    Zeros = sys::ASKEW_GRID_PADDING_ZEROS,
    /// The nearest pixel of the image.
    Border = sys::ASKEW_GRID_PADDING_BORDER,
    /// The image, mirrored about -1 and 1.
    Reflection = sys::ASKEW_GRID_PADDING_REFLECTION,
}

/// Samples each image at its grid's points, as PyTorch's `grid_sample` does.
///
/// | tensor | shape            |                                        |
/// |--------|------------------|----------------------------------------|
/// | input  | `[N, C, H, W]`   | `N` may be 0                           |
/// | grid   | `[N, oH, oW, 2]` | x and y, from -1 to 1 across the image |
/// | output | `[N, C, oH, oW]` |                                        |
///
/// A point that is not finite gives 0 under every padding, and gets no gradient.
///
/// ```
/// use askew::{Context, GridPadding, GridSample, TensorView};
///
/// let context = Context::cpu()?;
/// let row = TensorView::new(&[10.0_f32, 20.0, 40.0, 80.0], &[1, 1, 1, 4])?;
/// let grid = TensorView::new(&[0.0_f32, 0.0, 1.5, 0.0], &[1, 1, 2, 2])?;
/// let sample = GridSample::new().padding_mode(GridPadding::Border);
///
/// assert_eq!(sample.forward(&context, row, grid)?.as_slice()?, [30.0, 80.0]);
///
/// let ones = TensorView::new(&[1.0_f32; 2], &[1, 1, 1, 2])?;
/// let gradients = sample.backward(&context, ones, row, grid)?;
/// assert_eq!(gradients.input.as_slice()?, [0.0, 0.5, 0.5, 1.0]);
/// assert_eq!(gradients.grid.as_slice()?, [40.0, 0.0, 0.0, 0.0]);
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct GridSample {
    mode: Interpolation,
    padding_mode: GridPadding,
    align_corners: bool,
}

/// The gradients of a [`GridSample`], each like its tensor.
#[derive(Debug)]
#[non_exhaustive]
pub struct GridSampleGradients<T: Float, G: Float = T> {
    /// The input's.
    pub input: Tensor<T>,
    /// The grid's.
    pub grid: Tensor<G>,
}

impl Default for GridSample {
    fn default() -> Self {
        Self::new()
    }
}

impl GridSample {
    /// Starts from PyTorch's defaults: linear, with zeros outside, and corners that are not aligned.
    pub const fn new() -> Self {
        Self { mode: Interpolation::Linear, padding_mode: GridPadding::Zeros, align_corners: false }
    }

    /// Which pixels a point reads.
    pub const fn mode(self, mode: Interpolation) -> Self {
        Self { mode, ..self }
    }

    /// What a point outside the image reads.
    pub const fn padding_mode(self, padding_mode: GridPadding) -> Self {
        Self { padding_mode, ..self }
    }

    /// Puts -1 and 1 on the centres of the outermost pixels, not on their outer edges.
    pub const fn align_corners(self, align_corners: bool) -> Self {
        Self { align_corners, ..self }
    }

    /// The output's shape, `[N, C, oH, oW]`.
    pub fn output_shape(&self, input: &[usize], grid: &[usize]) -> Result<Shape> {
        let (input, grid) = (Shape::raw(input, "input")?, Shape::raw(grid, "grid")?);
        // SAFETY: every pointer is to a local.
        Shape::query(|output| unsafe { sys::askew_grid_sample_output_shape(&input, &grid, output) })
    }

    /// Samples into a new tensor on the context's device.
    pub fn forward<'t, T: Float, G: CoordinateFor<T>>(
        &self,
        context: &Context,
        input: impl Into<TensorView<'t, T>>,
        grid: impl Into<TensorView<'t, G>>,
    ) -> Result<Tensor<T>> {
        let (input, grid) = (input.into(), grid.into());
        Tensor::written_by(context, self.output_shape(input.shape(), grid.shape())?, |output| {
            self.forward_into(context, input, grid, output)
        })
    }

    /// Samples into `output`, which is untouched if this fails.
    pub fn forward_into<'t, T: Float, G: CoordinateFor<T>>(
        &self,
        context: &Context,
        input: impl Into<TensorView<'t, T>>,
        grid: impl Into<TensorView<'t, G>>,
        output: impl Into<TensorViewMut<'t, T>>,
    ) -> Result<()> {
        let (input, grid, output) = (input.into(), grid.into(), output.into());
        let options = self.options();
        lend!(context, input, grid, output);
        // SAFETY: every handle is lent for this call.
        check(unsafe { sys::askew_grid_sample(context, input, grid, &options, output) })
    }

    /// The gradients of the input and of the grid, in new tensors.
    pub fn backward<'t, T: Float, G: CoordinateFor<T>>(
        &self,
        context: &Context,
        grad_output: impl Into<TensorView<'t, T>>,
        input: impl Into<TensorView<'t, T>>,
        grid: impl Into<TensorView<'t, G>>,
    ) -> Result<GridSampleGradients<T, G>> {
        let (grad_output, input, grid) = (grad_output.into(), input.into(), grid.into());
        // With no gradient wanted, this only checks the arguments.
        self.backward_into(context, grad_output, input, grid, None, None)?;
        let mut grad_input = Tensor::zeros(context, input.shape())?;
        let mut grad_grid = Tensor::zeros(context, grid.shape())?;
        let (for_input, for_grid) = (Some(grad_input.view_mut()), Some(grad_grid.view_mut()));
        self.backward_into(context, grad_output, input, grid, for_input, for_grid)?;
        Ok(GridSampleGradients { input: grad_input, grid: grad_grid })
    }

    /// Overwrites the gradients that are given, and does no work for the other.
    pub fn backward_into<'t, T: Float, G: CoordinateFor<T>>(
        &self,
        context: &Context,
        grad_output: impl Into<TensorView<'t, T>>,
        input: impl Into<TensorView<'t, T>>,
        grid: impl Into<TensorView<'t, G>>,
        grad_input: Option<TensorViewMut<'_, T>>,
        grad_grid: Option<TensorViewMut<'_, G>>,
    ) -> Result<()> {
        let (grad_output, input, grid) = (grad_output.into(), input.into(), grid.into());
        let options = self.options();
        lend!(context, grad_output, input, grid, grad_input, grad_grid);
        // SAFETY: every handle is lent for this call.
        check(unsafe {
            sys::askew_grid_sample_backward(
                context,
                grad_output,
                input,
                grid,
                &options,
                grad_input,
                grad_grid,
            )
        })
    }

    fn options(self) -> sys::askew_grid_sample_options {
        sys::askew_grid_sample_options {
            struct_size: ffi::struct_size::<sys::askew_grid_sample_options>(),
            mode: self.mode as i32,
            padding_mode: self.padding_mode as i32,
            align_corners: self.align_corners.into(),
        }
    }
}
