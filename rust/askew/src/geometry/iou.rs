//! The area that two shapes share, over that of their union.

use crate::ffi::{self, check};
use crate::tensor::lend;
use crate::{Context, Coordinate, Result, Shape, Tensor, TensorView, TensorViewMut, sys};

/// The IoU of boxes `[A, 5]` and `[B, 5]`, or slices of [`RotatedBox`](crate::RotatedBox).
///
/// It is from 0 to 1. A box that is not finite, or has a side of 0 or less, overlaps nothing.
///
/// ```
/// use askew::{BoxIouRotated, Context, RotatedBox};
///
/// let boxes = [0.0, 2.0].map(|x| RotatedBox::new(x, 0.0, 8.0, 4.0, 0.0));
/// let iou = BoxIouRotated::new().forward(&Context::cpu()?, &boxes, &boxes)?;
/// assert_eq!(iou.as_slice()?, [1.0, 0.6, 0.6, 1.0]);
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct BoxIouRotated {
    aligned: bool,
}

/// The IoU of quads `[A, 4, 2]` and `[B, 4, 2]`, or slices of [`Quad`](crate::Quad).
///
/// A quad stands for the convex hull of its corners. One that is not finite, or has no area,
/// overlaps nothing.
///
/// ```
/// use askew::{Context, Quad, QuadIou};
///
/// let square = [Quad::new([[0.0, 0.0], [4.0, 0.0], [4.0, 4.0], [0.0, 4.0]])];
/// let diamond = [Quad::new([[2.0, 0.0], [4.0, 2.0], [2.0, 4.0], [0.0, 2.0]])];
/// let iou = QuadIou::new().aligned(true).forward(&Context::cpu()?, &square, &diamond)?;
/// assert_eq!(iou.as_slice()?, [0.5]);
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct QuadIou {
    aligned: bool,
}

fn options(aligned: bool) -> sys::askew_iou_options {
    let struct_size = ffi::struct_size::<sys::askew_iou_options>();
    sys::askew_iou_options { struct_size, aligned: aligned.into() }
}

macro_rules! iou {
    ($operator:ident, $query:ident, $function:ident) => {
        impl $operator {
            /// Compares each row of `a` with every row of `b`, which gives `[A, B]`.
            pub const fn new() -> Self {
                Self { aligned: false }
            }

            /// Compares two lists of one length row by row, which gives `[A]`. Off by default.
            pub const fn aligned(self, aligned: bool) -> Self {
                Self { aligned }
            }

            /// The shape of the result, for lists of these shapes.
            pub fn output_shape(&self, a: &[usize], b: &[usize]) -> Result<Shape> {
                let (a, b) = (Shape::raw(a, "a")?, Shape::raw(b, "b")?);
                let options = options(self.aligned);
                // SAFETY: every pointer is to a local.
                Shape::query(|output| unsafe { sys::$query(&a, &b, &options, output) })
            }

            /// Measures into a new tensor.
            pub fn forward<'t, C: Coordinate>(
                &self,
                context: &Context,
                a: impl Into<TensorView<'t, C>>,
                b: impl Into<TensorView<'t, C>>,
            ) -> Result<Tensor<C>> {
                let (a, b) = (a.into(), b.into());
                let shape = self.output_shape(a.shape(), b.shape())?;
                Tensor::written_by(context, shape, |out| self.forward_into(context, a, b, out))
            }

            /// Measures into `output`.
            pub fn forward_into<'t, C: Coordinate>(
                &self,
                context: &Context,
                a: impl Into<TensorView<'t, C>>,
                b: impl Into<TensorView<'t, C>>,
                output: impl Into<TensorViewMut<'t, C>>,
            ) -> Result<()> {
                let output = output.into();
                let (a, b, options) = (a.into(), b.into(), options(self.aligned));
                lend!(context, a, b, output);
                // SAFETY: every handle is lent for this call.
                check(unsafe { sys::$function(context, a, b, &options, output) })
            }
        }
    };
}

iou!(BoxIouRotated, askew_box_iou_rotated_output_shape, askew_box_iou_rotated);
iou!(QuadIou, askew_quad_iou_output_shape, askew_quad_iou);
