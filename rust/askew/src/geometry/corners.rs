//! From rectangles to their corners.

use crate::ffi::check;
use crate::tensor::lend;
use crate::{Context, Coordinate, Result, Shape, Tensor, TensorView, TensorViewMut, sys};

/// Turns a dense map of rotated rectangles, `[B, H, W, 5]`, into their corners, `[B, H, W, 4, 2]`.
///
/// The cell in row y and column x has its centre at `(x + 0.5, y + 0.5) * cell_size`. It holds the
/// distances from there to the top, right, bottom and left sides, then the angle. Give a planar map
/// as `map.permute(&[0, 2, 3, 1])`.
///
/// ```
/// use askew::{Context, Quad, TensorView, rrect_to_quads};
///
/// let map = TensorView::new(&[1.0, 2.0, 3.0, 4.0, 0.0], &[1, 1, 1, 5])?;
/// let quads = rrect_to_quads(&Context::cpu()?, map, 10.0)?;
/// let corners = [[1.0, 4.0], [7.0, 4.0], [7.0, 8.0], [1.0, 8.0]];
/// assert_eq!(quads.as_quads()?, [Quad { corners }]);
/// # Ok::<(), askew::Error>(())
/// ```
pub fn rrect_to_quads<'t, C: Coordinate>(
    context: &Context,
    rrects: impl Into<TensorView<'t, C>>,
    cell_size: f64,
) -> Result<Tensor<C>> {
    let rrects = rrects.into();
    Tensor::written_by(context, quads_shape(rrects.shape())?, |quads| {
        rrect_to_quads_into(context, rrects, cell_size, quads)
    })
}

fn quads_shape(rrects: &[usize]) -> Result<Shape> {
    let map = Shape::raw(rrects, "rrects")?;
    // SAFETY: both pointers are to locals.
    Shape::query(|quads| unsafe { sys::askew_rrect_to_quads_output_shape(&map, quads) })
}

/// As [`rrect_to_quads`], into the caller's tensor.
pub fn rrect_to_quads_into<'t, C: Coordinate>(
    context: &Context,
    rrects: impl Into<TensorView<'t, C>>,
    cell_size: f64,
    quads: impl Into<TensorViewMut<'t, C>>,
) -> Result<()> {
    let (rrects, quads) = (rrects.into(), quads.into());
    lend!(context, rrects, quads);
    // SAFETY: every handle is lent for this call.
    check(unsafe { sys::askew_rrect_to_quads(context, rrects, cell_size, quads) })
}

/// The gradient of [`rrect_to_quads`] for `rrects`. It does not depend on the cell size.
///
/// ```
/// use askew::{Context, TensorView, rrect_to_quads_backward};
///
/// let map = TensorView::new(&[1.0, 2.0, 3.0, 4.0, 0.0], &[1, 1, 1, 5])?;
/// // Only the first corner's x matters.
/// let grad = TensorView::new(&[1.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0], &[1, 1, 1, 4, 2])?;
/// let gradient = rrect_to_quads_backward(&Context::cpu()?, grad, map)?;
/// assert_eq!(gradient.as_slice()?, [0.0, 0.0, 0.0, -1.0, 1.0]);
/// # Ok::<(), askew::Error>(())
/// ```
pub fn rrect_to_quads_backward<'t, C: Coordinate>(
    context: &Context,
    grad_quads: impl Into<TensorView<'t, C>>,
    rrects: impl Into<TensorView<'t, C>>,
) -> Result<Tensor<C>> {
    let (grad_quads, rrects) = (grad_quads.into(), rrects.into());
    quads_shape(rrects.shape())?.require(grad_quads.shape(), "grad_quads")?;
    Tensor::written_by(context, rrects.shape(), |gradient| {
        rrect_to_quads_backward_into(context, grad_quads, rrects, gradient)
    })
}

/// As [`rrect_to_quads_backward`], into the caller's tensor.
pub fn rrect_to_quads_backward_into<'t, C: Coordinate>(
    context: &Context,
    grad_quads: impl Into<TensorView<'t, C>>,
    rrects: impl Into<TensorView<'t, C>>,
    grad_rrects: impl Into<TensorViewMut<'t, C>>,
) -> Result<()> {
    let (grad_quads, rrects, grad_rrects) = (grad_quads.into(), rrects.into(), grad_rrects.into());
    lend!(context, grad_quads, rrects, grad_rrects);
    // SAFETY: every handle is lent for this call.
    check(unsafe { sys::askew_rrect_to_quads_backward(context, grad_quads, rrects, grad_rrects) })
}

/// Gives the corners, `[K, 4, 2]`, of boxes `[K, 5]`. At angle 0 they are the top left, top right,
/// bottom right and bottom left, as [`Crop::quads`](crate::Crop::quads) takes them.
///
/// ```
/// use askew::{Context, RotatedBox, boxes_to_quads};
///
/// let boxes = [RotatedBox::new(5.0, 3.0, 4.0, 2.0, 0.0)];
/// let quads = boxes_to_quads(&Context::cpu()?, &boxes)?;
/// assert_eq!(quads.as_quads()?[0].corners[0], [3.0, 2.0]);
/// # Ok::<(), askew::Error>(())
/// ```
pub fn boxes_to_quads<'t, C: Coordinate>(
    context: &Context,
    boxes: impl Into<TensorView<'t, C>>,
) -> Result<Tensor<C>> {
    let boxes = boxes.into();
    let list = Shape::raw(boxes.shape(), "boxes")?;
    // SAFETY: both pointers are to locals.
    let shape = Shape::query(|out| unsafe { sys::askew_boxes_to_quads_output_shape(&list, out) })?;
    Tensor::written_by(context, shape, |quads| boxes_to_quads_into(context, boxes, quads))
}

/// As [`boxes_to_quads`], into the caller's tensor or slice of [`Quad`](crate::Quad).
pub fn boxes_to_quads_into<'t, C: Coordinate>(
    context: &Context,
    boxes: impl Into<TensorView<'t, C>>,
    quads: impl Into<TensorViewMut<'t, C>>,
) -> Result<()> {
    let (boxes, quads) = (boxes.into(), quads.into());
    lend!(context, boxes, quads);
    // SAFETY: every handle is lent for this call.
    check(unsafe { sys::askew_boxes_to_quads(context, boxes, quads) })
}
