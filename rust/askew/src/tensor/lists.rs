//! Plain lists as views of rank 1.

use crate::{Element, TensorView, TensorViewMut};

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
    ($element:ident: $bound:ident, $item:ty) => {
        impl<'a, $element: $bound, const N: usize> From<&'a [$item; N]>
            for TensorView<'a, $element>
        {
            fn from(list: &'a [$item; N]) -> Self {
                list.as_slice().into()
            }
        }

        impl<'a, $element: $bound, const N: usize> From<&'a mut [$item; N]>
            for TensorViewMut<'a, $element>
        {
            fn from(list: &'a mut [$item; N]) -> Self {
                list.as_mut_slice().into()
            }
        }

        impl<'a, $element: $bound> From<&'a Vec<$item>> for TensorView<'a, $element> {
            fn from(list: &'a Vec<$item>) -> Self {
                list.as_slice().into()
            }
        }

        impl<'a, $element: $bound> From<&'a mut Vec<$item>> for TensorViewMut<'a, $element> {
            fn from(list: &'a mut Vec<$item>) -> Self {
                list.as_mut_slice().into()
            }
        }
    };
}
pub(crate) use like_slices;

like_slices!(T: Element, T);
