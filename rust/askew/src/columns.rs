//! The taps of a sliding window written out as columns, and the transpose of that.

use crate::ffi::check;
use crate::tensor::lend;
use crate::{Context, Float, Result, Shape, Tensor, TensorView, TensorViewMut, Window, sys};

/// What each tap of a [`Window`] reads, with 0 for padding: `im2col` for 2 axes, and `vol2col` for 3.
///
/// `[N, C, H, W]` gives `[N, C, kH, kW, oH, oW]`, and volumes have a depth before each height.
/// [`backward`](Self::backward) is the transpose, `col2im` or `col2vol`.
///
/// ```
/// use askew::{Columns, Context, TensorView, Window};
///
/// let context = Context::cpu()?;
/// let im2col = Columns::new(Window::new([1, 2]));
/// let columns = im2col.forward(&context, TensorView::new(&[1.0_f32, 2.0, 3.0], &[1, 1, 1, 3])?)?;
/// assert_eq!(columns.as_slice()?, [1.0, 2.0, 2.0, 3.0]);
/// assert_eq!(im2col.backward(&context, columns.view(), [1, 3])?.as_slice()?, [1.0, 4.0, 3.0]);
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(alias("im2col", "col2im", "vol2col", "col2vol"))]
#[must_use]
pub struct Columns<const N: usize> {
    window: Window<N>,
}

impl<const N: usize> Columns<N> {
    /// The columns of a window over 2 or 3 axes.
    pub const fn new(window: Window<N>) -> Self {
        const { assert!(N == 2 || N == 3, "columns have 2 or 3 axes") };
        Self { window }
    }

    /// The shape of the columns.
    pub fn output_shape(&self, input: &[usize]) -> Result<Shape> {
        let (input, options) = (Shape::raw(input, "input")?, self.window.options()?);
        let query =
            if N == 2 { sys::askew_im2col_output_shape } else { sys::askew_vol2col_output_shape };
        // SAFETY: every pointer is to a local.
        Shape::query(|columns| unsafe { query(&input, &options, columns) })
    }

    /// The shape of the input of `size` that gives `columns`, which must fit it.
    pub fn input_shape(&self, columns: &[usize], size: [usize; N]) -> Result<Shape> {
        let (columns, size) = (Shape::raw(columns, "columns")?, Shape::raw(&size, "size")?);
        let options = self.window.options()?;
        let query =
            if N == 2 { sys::askew_col2im_output_shape } else { sys::askew_col2vol_output_shape };
        // SAFETY: every pointer is to a local.
        Shape::query(|input| unsafe { query(&columns, &size, &options, input) })
    }

    /// Writes the columns to a new tensor on the context's device.
    pub fn forward<'t, T: Float>(
        &self,
        context: &Context,
        input: impl Into<TensorView<'t, T>>,
    ) -> Result<Tensor<T>> {
        let input = input.into();
        Tensor::written_by(context, self.output_shape(input.shape())?, |columns| {
            self.forward_into(context, input, columns)
        })
    }

    /// Writes them to `columns`, which is untouched if this fails.
    pub fn forward_into<'t, T: Float>(
        &self,
        context: &Context,
        input: impl Into<TensorView<'t, T>>,
        columns: impl Into<TensorViewMut<'t, T>>,
    ) -> Result<()> {
        let (input, columns) = (input.into(), columns.into());
        let options = self.window.options()?;
        let unfold = if N == 2 { sys::askew_im2col } else { sys::askew_vol2col };
        lend!(context, input, columns);
        // SAFETY: every handle is lent for this call.
        check(unsafe { unfold(context, input, &options, columns) })
    }

    /// A new tensor of `size`, in which each element is the sum of the taps that read it.
    pub fn backward<'t, T: Float>(
        &self,
        context: &Context,
        columns: impl Into<TensorView<'t, T>>,
        size: [usize; N],
    ) -> Result<Tensor<T>> {
        let columns = columns.into();
        Tensor::written_by(context, self.input_shape(columns.shape(), size)?, |sums| {
            self.backward_into(context, columns, sums)
        })
    }

    /// Overwrites `sums` with those sums.
    pub fn backward_into<'t, T: Float>(
        &self,
        context: &Context,
        columns: impl Into<TensorView<'t, T>>,
        sums: impl Into<TensorViewMut<'t, T>>,
    ) -> Result<()> {
        let (columns, sums) = (columns.into(), sums.into());
        let options = self.window.options()?;
        let fold = if N == 2 { sys::askew_col2im } else { sys::askew_col2vol };
        lend!(context, columns, sums);
        // SAFETY: every handle is lent for this call.
        check(unsafe { fold(context, columns, &options, sums) })
    }
}
