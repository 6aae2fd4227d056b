//! Boxes and quads as plain values, and slices of them as tensors.

use std::{ptr, slice};

use crate::error::reject;
use crate::tensor::{SLICE_FITS, like_slices};
use crate::{Coordinate, Result, Tensor, TensorView, TensorViewMut};

/// A rectangle at an angle: one row of a `[K, 5]` tensor. x runs right and y runs down.
///
/// A slice, array or `Vec` of them converts to a [`TensorView`] with no copy, so operators take it
/// as it is. [`TensorView::as_boxes`] and [`Tensor::into_boxes`] go the other way.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct RotatedBox<C = f32> {
    /// The centre's x.
    pub cx: C,
    /// The centre's y.
    pub cy: C,
    /// The side that is level at angle 0.
    pub width: C,
    /// The other side.
    pub height: C,
    /// In radians, clockwise on screen.
    pub angle: C,
}

impl<C> RotatedBox<C> {
    /// A box from its five numbers, in a tensor's order.
    pub const fn new(cx: C, cy: C, width: C, height: C, angle: C) -> Self {
        Self { cx, cy, width, height, angle }
    }
}

/// Four corners: one row of a `[K, 4, 2]` tensor.
///
/// A slice, array or `Vec` of them converts to a [`TensorView`] with no copy, so operators take it
/// as it is, [`Crop`](crate::Crop) included. [`TensorView::as_quads`] and
/// [`Tensor::into_quads`] go the other way.
///
/// ```
/// use askew::{Context, Crop, Quad, TensorView};
///
/// let photo = TensorView::new(&[0_u8, 10, 20, 30], &[1, 4, 1])?;
/// let quads = [Quad::new([[1.0, 0.0], [3.0, 0.0], [3.0, 1.0], [1.0, 1.0]])];
/// let crops = Crop::quads([1, 2]).forward(&Context::cpu()?, photo, &quads, None)?;
/// assert_eq!(crops.batch.as_slice()?, [10.0, 20.0]);
/// # Ok::<(), askew::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
pub struct Quad<C = f32> {
    /// x and y of each. For a crop: its top left, top right, bottom right and bottom left.
    pub corners: [[C; 2]; 4],
}

impl<C> Quad<C> {
    /// A quad from its corners.
    pub const fn new(corners: [[C; 2]; 4]) -> Self {
        Self { corners }
    }
}

/// Converts between slices of `$row`, which is `#[repr(C)]` and holds nothing but coordinates of
/// the shape `$size`, and views.
macro_rules! rows {
    ($row:ident, $as_rows:ident, $into_rows:ident, [$($size:literal),+]) => {
        impl<'a, C: Coordinate> From<&'a [$row<C>]> for TensorView<'a, C> {
            fn from(rows: &'a [$row<C>]) -> Self {
                let count = rows.len() $(* $size)+;
                // SAFETY: a row is that many coordinates, with their alignment and no padding.
                let numbers = unsafe { slice::from_raw_parts(rows.as_ptr().cast(), count) };
                Self::new(numbers, &[rows.len(), $($size),+]).expect(SLICE_FITS)
            }
        }

        impl<'a, C: Coordinate> From<&'a mut [$row<C>]> for TensorViewMut<'a, C> {
            fn from(rows: &'a mut [$row<C>]) -> Self {
                let (shape, count) = ([rows.len(), $($size),+], rows.len() $(* $size)+);
                // SAFETY: as above, and any coordinates make a valid row.
                let numbers = unsafe { slice::from_raw_parts_mut(rows.as_mut_ptr().cast(), count) };
                Self::new(numbers, &shape).expect(SLICE_FITS)
            }
        }

        like_slices!(C: Coordinate, $row<C>);

        impl<'a, C: Coordinate> TensorView<'a, C> {
            #[doc = concat!("The elements as a list of [`", stringify!($row), "`], with no copy.")]
            ///
            #[doc = concat!("This fails unless the shape ends in `", stringify!([$($size),+]), "`,")]
            /// and as [`as_slice`](Self::as_slice) does.
            pub fn $as_rows(&self) -> Result<&'a [$row<C>]> {
                let (row, shape) = ([$($size),+], self.shape());
                if !shape.ends_with(&row) {
                    reject!("view: expected a shape that ends in {row:?}, got {shape:?}");
                }
                let numbers = self.as_slice()?;
                let count = numbers.len() $(/ $size)+;
                // SAFETY: a row is that many coordinates, with their alignment and no padding.
                Ok(unsafe { slice::from_raw_parts(numbers.as_ptr().cast(), count) })
            }
        }

        impl<C: Coordinate> Tensor<C> {
            #[doc = concat!("As [`TensorView::", stringify!($as_rows), "`].")]
            pub fn $as_rows(&self) -> Result<&[$row<C>]> {
                self.view().$as_rows()
            }

            #[doc = concat!("Gives the elements to a list of [`", stringify!($row), "`], which")]
            /// takes no copy unless they came in a `Vec` with spare capacity.
            ///
            #[doc = concat!("This fails as [`TensorView::", stringify!($as_rows), "`] does.")]
            pub fn $into_rows(self) -> Result<Vec<$row<C>>> {
                let count = self.$as_rows()?.len();
                let numbers = Box::into_raw(self.into_vec()?.into_boxed_slice());
                let rows = ptr::slice_from_raw_parts_mut(numbers.cast::<$row<C>>(), count);
                // SAFETY: the box had exactly the coordinates of that many rows, and so their size
                // and alignment.
                Ok(unsafe { Box::from_raw(rows) }.into_vec())
            }
        }
    };
}

rows!(RotatedBox, as_boxes, into_boxes, [5]);
rows!(Quad, as_quads, into_quads, [4, 2]);
