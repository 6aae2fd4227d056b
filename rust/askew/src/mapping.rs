//! Points, quads and rotated boxes through 3x3 matrices.

use crate::ffi::{self, check};
use crate::tensor::lend;
use crate::{Context, Coordinate, Result, Tensor, TensorView, TensorViewMut, sys};

/// Takes points `[K, 2]`, or rows of points `[K, P, 2]`, through matrices.
///
/// Points have pixel centres at integers, as matrices do. There is one matrix for all rows,
/// `[3, 3]` or `[1, 3, 3]`, or one for each, `[K, 3, 3]`. One that is zero or not finite gives NaN.
///
/// ```
/// use askew::{Context, MapPoints};
///
/// let context = Context::cpu()?;
/// // From a tensor to its photo, which is twice the size.
/// let matrix = [[2.0, 0.0, 0.5], [0.0, 2.0, 0.5], [0.0, 0.0, 1.0]];
/// let points = &[[0.0_f32, 3.0]];
///
/// let map = MapPoints::new();
/// assert_eq!(map.forward(&context, points, &matrix)?.as_slice()?, [0.5, 6.5]);
/// assert_eq!(map.on_edges(true).forward(&context, points, &matrix)?.as_slice()?, [0.0, 6.0]);
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct MapPoints(Options);

/// As [`MapPoints`], for the corners of quads `[K, 4, 2]`, or of a slice of [`Quad`](crate::Quad).
///
/// Quads lie on pixel edges: half a pixel is taken from them before the matrix, and added after it.
///
/// ```
/// use askew::{Context, MapQuads, Quad};
///
/// let to_photo = [[2.0, 0.0, 0.5], [0.0, 2.0, 0.5], [0.0, 0.0, 1.0]];
/// let in_photo = [Quad::new([[0.0, 0.0], [6.0, 0.0], [6.0, 2.0], [0.0, 2.0]])];
/// let quads = MapQuads::new().inverse(true).forward(&Context::cpu()?, &in_photo, &to_photo)?;
/// assert_eq!(quads.as_quads()?[0].corners[2], [3.0, 1.0]);
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct MapQuads(Options);

/// As [`MapQuads`], for boxes `[K, 5]`, or a slice of [`RotatedBox`](crate::RotatedBox).
///
/// It is exact for a shift, a turn, an even scale and a mirror. Other matrices make a box a
/// parallelogram, and the result has its centre, its area and its longer side. For the exact
/// outline, use [`boxes_to_quads`](crate::boxes_to_quads) and [`MapQuads`].
///
/// ```
/// use askew::{Context, MapBoxes, RotatedBox};
///
/// let to_photo = [[2.0, 0.0, 0.5], [0.0, 2.0, 0.5], [0.0, 0.0, 1.0]];
/// let found = [RotatedBox::new(5.0, 3.0, 4.0, 2.0, 0.25)];
/// let boxes = MapBoxes::new().forward(&Context::cpu()?, &found, &to_photo)?;
/// assert_eq!(boxes.as_boxes()?, [RotatedBox::new(10.0, 6.0, 8.0, 4.0, 0.25)]);
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[must_use]
pub struct MapBoxes(Options);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Options {
    inverse: bool,
    on_edges: bool,
}

impl MapPoints {
    /// The points lie on pixel edges, as the corners of an upright box do. Off by default.
    pub const fn on_edges(self, on_edges: bool) -> Self {
        Self(Options { on_edges, ..self.0 })
    }
}

macro_rules! map {
    ($operator:ident, $shapes:ident, $function:ident) => {
        impl $operator {
            /// Goes through the matrices as they are.
            pub const fn new() -> Self {
                Self(Options { inverse: false, on_edges: false })
            }

            /// Goes through their inverses. A singular one gives NaNs. Off by default.
            pub const fn inverse(self, inverse: bool) -> Self {
                Self(Options { inverse, ..self.0 })
            }

            /// Maps into a new tensor of the same shape, on the context's device.
            pub fn forward<'t, C: Coordinate, M: Coordinate>(
                &self,
                context: &Context,
                $shapes: impl Into<TensorView<'t, C>>,
                matrices: impl Into<TensorView<'t, M>>,
            ) -> Result<Tensor<C>> {
                let ($shapes, matrices) = ($shapes.into(), matrices.into());
                Tensor::written_by(context, $shapes.shape(), |output| {
                    self.forward_into(context, $shapes, matrices, output)
                })
            }

            /// Maps into `output`, which is untouched if this fails.
            pub fn forward_into<'t, C: Coordinate, M: Coordinate>(
                &self,
                context: &Context,
                $shapes: impl Into<TensorView<'t, C>>,
                matrices: impl Into<TensorView<'t, M>>,
                output: impl Into<TensorViewMut<'t, C>>,
            ) -> Result<()> {
                let ($shapes, matrices, output) = ($shapes.into(), matrices.into(), output.into());
                let options = sys::askew_map_options {
                    struct_size: ffi::struct_size::<sys::askew_map_options>(),
                    inverse: self.0.inverse.into(),
                    on_edges: self.0.on_edges.into(),
                };
                lend!(context, $shapes, matrices, output);
                // SAFETY: every handle is lent for this call.
                check(unsafe { sys::$function(context, $shapes, matrices, &options, output) })
            }
        }
    };
}

map!(MapPoints, points, askew_map_points);
map!(MapQuads, quads, askew_map_quads);
map!(MapBoxes, boxes, askew_map_boxes);
