//! Plain lists as views of rank 1, 3x3 arrays as matrices, and pairs as points.

use crate::{Coordinate, Element, TensorView, TensorViewMut};

/// A slice spans at most `isize::MAX` bytes, so its shape is always in range.
pub(crate) const SLICE_FITS: &str = "a slice has the shape of a tensor";

impl<'a, T: Element> From<&'a [T]> for TensorView<'a, T> {
    fn from(list: &'a [T]) -> Self {
        Self::new(list, &[list.len()]).expect(SLICE_FITS)
    }
}

impl<'a, T: Element> From<&'a mut [T]> for TensorViewMut<'a, T> {
    fn from(list: &'a mut [T]) -> Self {
        let shape = [list.len()];
        Self::new(list, &shape).expect(SLICE_FITS)
    }
}

/// Lets arrays and vectors of `$item` convert as their slices do.
macro_rules! like_slices {
    ($element:ident: $bound:ident, $item:ty $(, const $size:ident)?) => {
        impl<'a, $element: $bound, $(const $size: usize,)? const N: usize> From<&'a [$item; N]>
            for TensorView<'a, $element>
        {
            fn from(list: &'a [$item; N]) -> Self {
                list.as_slice().into()
            }
        }

        impl<'a, $element: $bound, $(const $size: usize,)? const N: usize> From<&'a mut [$item; N]>
            for TensorViewMut<'a, $element>
        {
            fn from(list: &'a mut [$item; N]) -> Self {
                list.as_mut_slice().into()
            }
        }

        impl<'a, $element: $bound $(, const $size: usize)?>
            From<&'a Vec<$item>> for TensorView<'a, $element> {
            fn from(list: &'a Vec<$item>) -> Self {
                list.as_slice().into()
            }
        }

        impl<'a, $element: $bound $(, const $size: usize)?>
            From<&'a mut Vec<$item>> for TensorViewMut<'a, $element> {
            fn from(list: &'a mut Vec<$item>) -> Self {
                list.as_mut_slice().into()
            }
        }
    };
}
pub(crate) use like_slices;

like_slices!(T: Element, T);

/// One matrix, row by row: `[3, 3]`.
impl<'a, C: Coordinate> From<&'a [[C; 3]; 3]> for TensorView<'a, C> {
    fn from(matrix: &'a [[C; 3]; 3]) -> Self {
        Self::new(matrix.as_flattened(), &[3, 3]).expect(SLICE_FITS)
    }
}

/// A list of matrices: `[M, 3, 3]`.
impl<'a, C: Coordinate> From<&'a [[[C; 3]; 3]]> for TensorView<'a, C> {
    fn from(list: &'a [[[C; 3]; 3]]) -> Self {
        Self::new(list.as_flattened().as_flattened(), &[list.len(), 3, 3]).expect(SLICE_FITS)
    }
}

impl<'a, C: Coordinate> From<&'a mut [[[C; 3]; 3]]> for TensorViewMut<'a, C> {
    fn from(list: &'a mut [[[C; 3]; 3]]) -> Self {
        let shape = [list.len(), 3, 3];
        Self::new(list.as_flattened_mut().as_flattened_mut(), &shape).expect(SLICE_FITS)
    }
}

like_slices!(C: Coordinate, [[C; 3]; 3]);

/// A list of points, each x and y: `[P, 2]`.
impl<'a, C: Coordinate> From<&'a [[C; 2]]> for TensorView<'a, C> {
    fn from(points: &'a [[C; 2]]) -> Self {
        Self::new(points.as_flattened(), &[points.len(), 2]).expect(SLICE_FITS)
    }
}

impl<'a, C: Coordinate> From<&'a mut [[C; 2]]> for TensorViewMut<'a, C> {
    fn from(points: &'a mut [[C; 2]]) -> Self {
        let shape = [points.len(), 2];
        Self::new(points.as_flattened_mut(), &shape).expect(SLICE_FITS)
    }
}

like_slices!(C: Coordinate, [C; 2]);

/// Rows of at least one point each: `[K, P, 2]`.
impl<'a, C: Coordinate, const P: usize> From<&'a [[[C; 2]; P]]> for TensorView<'a, C> {
    fn from(rows: &'a [[[C; 2]; P]]) -> Self {
        Self::new(rows.as_flattened().as_flattened(), &shape_of_rows(rows)).expect(SLICE_FITS)
    }
}

impl<'a, C: Coordinate, const P: usize> From<&'a mut [[[C; 2]; P]]> for TensorViewMut<'a, C> {
    fn from(rows: &'a mut [[[C; 2]; P]]) -> Self {
        let shape = shape_of_rows(rows);
        Self::new(rows.as_flattened_mut().as_flattened_mut(), &shape).expect(SLICE_FITS)
    }
}

like_slices!(C: Coordinate, [[C; 2]; P], const P);

fn shape_of_rows<C, const P: usize>(rows: &[[[C; 2]; P]]) -> [usize; 3] {
    // Empty rows take no memory, so a slice could have more of them than a tensor can.
    const { assert!(P > 0, "a row has at least one point") };
    [rows.len(), P, 2]
}
