//! The least rectangle around points.

use std::ptr;

use crate::ffi::check;
use crate::tensor::lend;
use crate::{Context, Coordinate, Indices, Result, Shape, Tensor, TensorView, TensorViewMut, sys};

/// Finds the box of least area that holds the points `[P, 2]`. Its angle is in `[-π/4, π/4)`.
///
/// The result is `[5]`. With `offsets`, `[S + 1]`, it is `[S, 5]`: a box for each set
/// `offsets[s]..offsets[s + 1]`. A set with a coordinate that is not finite gives five NaNs, as
/// does an empty one among many.
///
/// ```
/// use askew::{Context, RotatedBox, min_area_rect};
///
/// let points = [[1.0, 2.0], [3.0, 2.0], [2.0, 5.0], [3.0, 9.0], [1.0, 9.0]];
/// let found = min_area_rect(&Context::cpu()?, &points, None)?;
/// assert_eq!(found.as_boxes()?, [RotatedBox::new(2.0, 5.5, 2.0, 7.0, 0.0)]);
/// # Ok::<(), askew::Error>(())
/// ```
pub fn min_area_rect<'t, C: Coordinate>(
    context: &Context,
    points: impl Into<TensorView<'t, C>>,
    offsets: Option<Indices<'_>>,
) -> Result<Tensor<C>> {
    let points = points.into();
    let list = Shape::raw(points.shape(), "points")?;
    let sets = match offsets {
        Some(Indices::I32(view)) => Some(Shape::raw(view.shape(), "offsets")?),
        Some(Indices::I64(view)) => Some(Shape::raw(view.shape(), "offsets")?),
        None => None,
    };
    let sets = sets.as_ref().map_or(ptr::null(), ptr::from_ref);
    // SAFETY: every pointer is to a local, or is the null that means one set.
    let shape =
        Shape::query(|out| unsafe { sys::askew_min_area_rect_output_shape(&list, sets, out) })?;
    Tensor::written_by(context, shape, |boxes| min_area_rect_into(context, points, offsets, boxes))
}

/// As [`min_area_rect`], into the caller's tensor, or with `offsets` a slice of
/// [`RotatedBox`](crate::RotatedBox).
pub fn min_area_rect_into<'t, C: Coordinate>(
    context: &Context,
    points: impl Into<TensorView<'t, C>>,
    offsets: Option<Indices<'_>>,
    boxes: impl Into<TensorViewMut<'t, C>>,
) -> Result<()> {
    let points = points.into();
    let boxes = boxes.into();
    lend!(context, points, offsets, boxes);
    // SAFETY: every handle is lent for this call.
    check(unsafe { sys::askew_min_area_rect(context, points, offsets, boxes) })
}
