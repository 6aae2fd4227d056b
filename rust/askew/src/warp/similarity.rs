//! The turn, scale and shift between two sets of points.

use crate::error::reject;
use crate::ffi::check;
use crate::tensor::lend;
use crate::{Context, Coordinate, Result, Tensor, TensorView, TensorViewMut, sys};

/// Finds the turn, even scale and shift that take one set of points nearest to another, in the
/// sense of least squares. It is never a mirror.
///
/// Both lists are `[M, P, 2]`, or `to_points` is one template `[P, 2]`. This returns the matrices,
/// `[M, 3, 3]`, and whether each is valid, `[M]`. A row whose points coincide or are not finite is
/// all zeros, and does not fail the call.
///
/// With [`Crop::matrices`](crate::Crop::matrices), five landmarks become an aligned face:
///
/// ```
/// use askew::{Context, Crop, Direction, TensorView, similarity_transform};
///
/// // The eyes, the nose and the corners of the mouth: where the model wants them, and where they
/// // are in a photo of someone lying down.
/// let template = [[38.0, 52.0], [74.0, 52.0], [56.0, 72.0], [42.0, 92.0], [70.0, 92.0]];
/// let landmarks = template.map(|[x, y]: [f32; 2]| [300.0 - 2.0 * y, 2.0 * x]);
/// let mut photo = vec![0_u8; 240 * 320];
/// photo[112 * 320 + 156] = 255; // The nose.
///
/// let context = Context::cpu()?;
/// let (matrices, valid) = similarity_transform(&context, &[landmarks], &template)?;
/// assert_eq!(valid.as_slice()?, [true]);
///
/// let align = Crop::matrices([112, 112], Direction::InputToOutput).mean(&[127.5]).std(&[127.5]);
/// let faces = align.forward(&context, TensorView::new(&photo, &[240, 320, 1])?, &matrices, None)?;
/// assert!(faces.batch.view().get(&[0, 0, 72, 56])? > 0.999);
/// # Ok::<(), askew::Error>(())
/// ```
pub fn similarity_transform<'t, C: Coordinate>(
    context: &Context,
    from_points: impl Into<TensorView<'t, C>>,
    to_points: impl Into<TensorView<'t, C>>,
) -> Result<(Tensor<f64>, Tensor<bool>)> {
    let (from_points, to_points) = (from_points.into(), to_points.into());
    let &[count, _, 2] = from_points.shape() else {
        reject!("from_points: expected shape [M, P, 2], got {:?}", from_points.shape());
    };
    let mut matrices = Tensor::output_of(context, &[count, 3, 3], |matrices| {
        similarity_transform_into(context, from_points, to_points, matrices, None)
    })?;
    let mut valid = Tensor::zeros(context, &[count])?;
    let flags = Some(valid.view_mut());
    similarity_transform_into(context, from_points, to_points, matrices.view_mut(), flags)?;
    Ok((matrices, valid))
}

/// As [`similarity_transform`], into the caller's tensors.
pub fn similarity_transform_into<'t, C: Coordinate>(
    context: &Context,
    from_points: impl Into<TensorView<'t, C>>,
    to_points: impl Into<TensorView<'t, C>>,
    matrices: impl Into<TensorViewMut<'t, f64>>,
    valid: Option<TensorViewMut<'_, bool>>,
) -> Result<()> {
    let (from_points, to_points) = (from_points.into(), to_points.into());
    let matrices = matrices.into();
    lend!(context, from_points, to_points, matrices, valid);
    // SAFETY: every handle is lent for this call.
    check(unsafe {
        sys::askew_similarity_transform(context, from_points, to_points, matrices, valid)
    })
}
