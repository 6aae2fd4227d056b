//! The matrix between two quads.

use super::arguments::row_count;
use crate::ffi::check;
use crate::tensor::lend;
use crate::{Context, Coordinate, Result, Tensor, TensorView, TensorViewMut, sys};

/// Finds the matrices that take each corner of one quad to the same corner of another.
///
/// Both lists are `[M, 4, 2]`: x and y of each corner. This returns the matrices, `[M, 3, 3]`, and
/// whether each is valid, `[M]`. One is valid if the coordinates are within 2^24 and neither quad
/// has three corners in line. Any other is all zeros, and does not fail the call.
///
/// ```
/// use askew::{Context, TensorView, perspective_transform};
///
/// let from = TensorView::new(&[0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 1.0], &[1, 4, 2])?;
/// let to = TensorView::new(&[5.0, 0.0, 7.0, 0.0, 7.0, 4.0, 5.0, 4.0], &[1, 4, 2])?;
///
/// let (matrices, valid) = perspective_transform(&Context::cpu()?, from, to)?;
/// assert_eq!(matrices.as_slice()?, [2.0, 0.0, 5.0, 0.0, 4.0, 0.0, 0.0, 0.0, 1.0]);
/// assert_eq!(valid.as_slice()?, [true]);
/// # Ok::<(), askew::Error>(())
/// ```
pub fn perspective_transform<'t, C: Coordinate>(
    context: &Context,
    from_quads: impl Into<TensorView<'t, C>>,
    to_quads: impl Into<TensorView<'t, C>>,
) -> Result<(Tensor<f64>, Tensor<bool>)> {
    let (from_quads, to_quads) = (from_quads.into(), to_quads.into());
    let count = row_count(from_quads.shape(), [4, 2], "from_quads")?;
    let mut matrices = Tensor::output_of(context, &[count, 3, 3], |matrices| {
        perspective_transform_into(context, from_quads, to_quads, matrices, None)
    })?;
    let mut valid = Tensor::zeros(context, &[count])?;
    let flags = Some(valid.view_mut());
    perspective_transform_into(context, from_quads, to_quads, matrices.view_mut(), flags)?;
    Ok((matrices, valid))
}

/// As [`perspective_transform`], into the caller's tensors.
pub fn perspective_transform_into<'t, C: Coordinate>(
    context: &Context,
    from_quads: impl Into<TensorView<'t, C>>,
    to_quads: impl Into<TensorView<'t, C>>,
    matrices: impl Into<TensorViewMut<'t, f64>>,
    valid: Option<TensorViewMut<'_, bool>>,
) -> Result<()> {
    let matrices = matrices.into();
    let (from_quads, to_quads) = (from_quads.into(), to_quads.into());
    lend!(context, from_quads, to_quads, matrices, valid);
    // SAFETY: every handle is lent for this call.
    check(unsafe {
        sys::askew_perspective_transform(context, from_quads, to_quads, matrices, valid)
    })
}
