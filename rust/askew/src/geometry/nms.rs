//! Non-maximum suppression.

use crate::ffi::{self, check};
use crate::tensor::lend;
use crate::{Context, Coordinate, Indices, Result, Tensor, TensorView, TensorViewMut, sys};

/// How [`NmsRotated`] measures an overlap, and which boxes may suppress.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum NmsMethod {
    /// Exact IoU. Only boxes that are kept suppress.
    #[default]
    Iou,
    /// As in YOLO-OBB: boxes are compared as Gaussians, and all of them suppress. Those far smaller
    /// than one unit look alike, so give pixels.
    ProbIou,
}

/// Non-maximum suppression of boxes `[K, 5]`, or a slice of [`RotatedBox`](crate::RotatedBox).
///
/// A box suppresses those with the same label and a lower score that it overlaps by strictly more
/// than the threshold. Equal scores go by lower index, and a box whose score is NaN is dropped.
///
/// ```
/// use askew::{Context, NmsMethod, NmsRotated, RotatedBox};
///
/// let context = Context::cpu()?;
/// let boxes = [0.0, 2.0, 4.0].map(|x| RotatedBox::new(x, 0.0, 8.0, 4.0, 0.0));
/// let scores = [0.7, 0.8, 0.9];
///
/// let nms = NmsRotated::new(0.5);
/// assert_eq!(nms.forward(&context, &boxes, &scores, None)?.as_slice()?, [2, 0]);
/// let nms = nms.method(NmsMethod::ProbIou);
/// assert_eq!(nms.forward(&context, &boxes, &scores, None)?.as_slice()?, [2]);
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct NmsRotated(Options);

/// As [`NmsRotated`], for the convex hulls of quads `[K, 4, 2]`, or of a slice of
/// [`Quad`](crate::Quad).
///
/// ```
/// use askew::{Context, NmsQuads, Quad, TensorView};
///
/// let quads = [Quad::new([[0.0, 0.0], [4.0, 0.0], [4.0, 4.0], [0.0, 4.0]]); 3];
/// let labels = Some(TensorView::from(&[7, 7, 8]).into());
/// let kept = NmsQuads::new(0.5).forward(&Context::cpu()?, &quads, &[1.0; 3], labels)?;
/// assert_eq!(kept.as_slice()?, [0, 2]);
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct NmsQuads(Options);

#[derive(Clone, Copy, Debug, PartialEq)]
struct Options {
    iou_threshold: f64,
    max_kept: usize,
    method: NmsMethod,
}

impl Options {
    fn raw(self) -> sys::askew_nms_options {
        sys::askew_nms_options {
            struct_size: ffi::struct_size::<sys::askew_nms_options>(),
            iou_threshold: self.iou_threshold,
            max_kept: self.max_kept.try_into().unwrap_or(i64::MAX),
            method: match self.method {
                NmsMethod::Iou => sys::ASKEW_NMS_METHOD_IOU,
                NmsMethod::ProbIou => sys::ASKEW_NMS_METHOD_PROBIOU,
            },
            reserved: 0,
        }
    }
}

impl NmsRotated {
    /// [`NmsMethod::Iou`] by default.
    pub const fn method(self, method: NmsMethod) -> Self {
        Self(Options { method, ..self.0 })
    }
}

macro_rules! nms {
    ($operator:ident, $shapes:ident, $function:ident) => {
        impl $operator {
            /// The threshold is from 0 to 1.
            pub const fn new(iou_threshold: f64) -> Self {
                Self(Options { iou_threshold, max_kept: usize::MAX, method: NmsMethod::Iou })
            }

            /// Stops when this many are kept. There is no limit by default.
            pub const fn max_kept(self, max_kept: usize) -> Self {
                Self(Options { max_kept, ..self.0 })
            }

            /// The indices that are kept, best first. `scores` and `labels` are `[K]`. On a GPU
            /// this waits, to learn how many there are.
            pub fn forward<'t, C: Coordinate>(
                &self,
                context: &Context,
                $shapes: impl Into<TensorView<'t, C>>,
                scores: impl Into<TensorView<'t, C>>,
                labels: Option<Indices<'_>>,
            ) -> Result<Tensor<i64>> {
                let ($shapes, scores) = ($shapes.into(), scores.into());
                let room = $shapes.shape().first().map_or(0, |&rows| rows.min(self.0.max_kept));
                let mut count = Tensor::zeros(context, &[1])?;
                let mut indices = Tensor::output_of(context, &[room], |indices| {
                    self.forward_into(context, $shapes, scores, labels, indices, &mut count)
                })?;
                let outputs = (indices.view_mut(), count.view_mut());
                self.forward_into(context, $shapes, scores, labels, outputs.0, outputs.1)?;
                let kept = ffi::count(count.view().to_host(context)?.as_slice()?[0]);
                indices.view().narrow(0, 0..kept)?.to_tensor(context)
            }

            /// Fills `indices`, of any length, with those that are kept and then -1, and never
            /// waits. `count`, `[]` or `[1]`, gets how many are kept. If that exceeds the length of
            /// `indices`, the worst did not fit.
            pub fn forward_into<'t, C: Coordinate>(
                &self,
                context: &Context,
                $shapes: impl Into<TensorView<'t, C>>,
                scores: impl Into<TensorView<'t, C>>,
                labels: Option<Indices<'_>>,
                indices: impl Into<TensorViewMut<'t, i64>>,
                count: impl Into<TensorViewMut<'t, i64>>,
            ) -> Result<()> {
                let ($shapes, scores, options) = ($shapes.into(), scores.into(), self.0.raw());
                let (indices, count) = (indices.into(), count.into());
                lend!(context, $shapes, scores, labels, indices, count);
                // SAFETY: every handle is lent for this call.
                check(unsafe {
                    sys::$function(context, $shapes, scores, labels, &options, indices, count)
                })
            }
        }
    };
}

nms!(NmsRotated, boxes, askew_nms_rotated);
nms!(NmsQuads, quads, askew_nms_quads);
