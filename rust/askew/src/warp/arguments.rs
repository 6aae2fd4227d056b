//! Arguments that several operators have.

use std::mem::MaybeUninit;

use crate::error::reject;
use crate::tensor::Lend;
use crate::{Result, Tensor, TensorView, sys};

/// A list of indices of either width. A view converts with `into()`, as does a reference to a
/// tensor, slice, array or `Vec`.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Indices<'a> {
    /// 32-bit indices.
    I32(TensorView<'a, i32>),
    /// 64-bit indices.
    I64(TensorView<'a, i64>),
}

macro_rules! indices {
    ($variant:ident, $index:ty) => {
        impl<'a> From<TensorView<'a, $index>> for Indices<'a> {
            fn from(view: TensorView<'a, $index>) -> Self {
                Self::$variant(view)
            }
        }

        impl<'a> From<&'a Tensor<$index>> for Indices<'a> {
            fn from(tensor: &'a Tensor<$index>) -> Self {
                Self::$variant(tensor.view())
            }
        }

        impl<'a> From<&'a [$index]> for Indices<'a> {
            fn from(list: &'a [$index]) -> Self {
                Self::$variant(list.into())
            }
        }

        impl<'a, const N: usize> From<&'a [$index; N]> for Indices<'a> {
            fn from(list: &'a [$index; N]) -> Self {
                Self::$variant(list.into())
            }
        }

        impl<'a> From<&'a Vec<$index>> for Indices<'a> {
            fn from(list: &'a Vec<$index>) -> Self {
                Self::$variant(list.into())
            }
        }
    };
}

indices!(I32, i32);
indices!(I64, i64);

impl Lend for Indices<'_> {
    type Raw = sys::askew_tensor;

    fn lend(
        &self,
        storage: &mut MaybeUninit<sys::askew_tensor_storage>,
        name: &str,
    ) -> Result<*mut Self::Raw> {
        match self {
            Self::I32(view) => view.lend(storage, name),
            Self::I64(view) => view.lend(storage, name),
        }
    }
}

/// How many quads or matrices the argument `name` holds. Results are sized by that, so it is
/// checked before the library sees it.
pub(super) fn row_count(shape: &[usize], row: [usize; 2], name: &str) -> Result<usize> {
    match shape {
        [count, rest @ ..] if *rest == row => Ok(*count),
        _ => reject!("{name}: expected shape [K, {}, {}], got {shape:?}", row[0], row[1]),
    }
}
