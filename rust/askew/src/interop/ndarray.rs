//! The arrays and views of the `ndarray` crate, with whatever strides they have.

use ndarray::{
    Array, ArrayBase, ArrayRef, ArrayView, ArrayViewMut, Axis, Data, DataMut, Dim, Dimension,
    ShapeBuilder, StrideShape,
};

use crate::error::reject;
use crate::{Device, Element, Result, Tensor, TensorView, TensorViewMut};

impl<'a, T: Element> TensorView<'a, T> {
    /// Views an array with no copy, however it is sliced, reversed or broadcast. This fails if it
    /// has more than 8 axes. One whose type fixes the number also converts with `into()`, so
    /// operators take `&array` as it is.
    ///
    /// ```
    /// use askew::TensorView;
    /// use ndarray::{array, s};
    ///
    /// let array = array![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
    /// let view = TensorView::from_array(array.slice(s![..;-1, ..;2]).into_dyn())?;
    /// assert_eq!(view.strides(), [-3, 2]);
    /// assert_eq!(view.as_ptr(), &array[[1, 0]]);
    /// # Ok::<(), askew::Error>(())
    /// ```
    pub fn from_array<D: Dimension>(array: impl Into<ArrayView<'a, T, D>>) -> Result<Self> {
        let array = array.into();
        // SAFETY: the array borrows exactly these elements for `'a`.
        unsafe { Self::from_raw_parts(array.as_ptr(), array.shape(), array.strides(), Device::Cpu) }
    }

    /// The same elements as an array, with no copy. This fails unless they are on the CPU and `D`
    /// has their number of axes, which `IxDyn` always has.
    pub fn into_array<D: Dimension>(self) -> Result<ArrayView<'a, T, D>> {
        let forwards = Forwards::<T, D>::of(self)?;
        // SAFETY: see `Forwards`. The elements are this view's, which borrows them for `'a`.
        let mut array = unsafe { ArrayView::from_shape_ptr(forwards.shape, forwards.lowest) };
        reversed(self).for_each(|axis| array.invert_axis(axis));
        Ok(array)
    }
}

impl<'a, T: Element> TensorViewMut<'a, T> {
    /// As [`TensorView::from_array`], for writing.
    pub fn from_array<D: Dimension>(array: impl Into<ArrayViewMut<'a, T, D>>) -> Result<Self> {
        let mut array = array.into();
        let origin = array.as_mut_ptr();
        // SAFETY: the array borrows exactly these elements for `'a`, and is given up for the view.
        unsafe { Self::from_raw_parts(origin, array.shape(), array.strides(), Device::Cpu) }
    }

    /// As [`TensorView::into_array`], for writing.
    pub fn into_array<D: Dimension>(self) -> Result<ArrayViewMut<'a, T, D>> {
        let Forwards { shape, lowest } = Forwards::<T, D>::of(self.view())?;
        // SAFETY: see `Forwards`. The elements are this view's, each once, and it is given up for
        // the array. A view passes on its pointer as it is, so that may be written through.
        let mut array = unsafe { ArrayViewMut::from_shape_ptr(shape, lowest.cast_mut()) };
        reversed(self.view()).for_each(|axis| array.invert_axis(axis));
        Ok(array)
    }
}

impl<T: Element> Tensor<T> {
    /// Takes over an array's memory. This fails unless the array is in standard layout and starts
    /// where its memory does; view any other.
    pub fn from_array<D: Dimension>(array: Array<T, D>) -> Result<Self> {
        let (sizes, count) = (array.raw_dim(), array.len());
        if !array.is_standard_layout() {
            let (shape, strides) = (array.shape(), array.strides());
            reject!("array: expected row-major order, got strides {strides:?} for shape {shape:?}");
        }
        let (mut elements, first) = array.into_raw_vec_and_offset();
        if let Some(first @ 1..) = first {
            reject!("array: expected one that starts where its memory does, got offset {first}");
        }
        elements.truncate(count);
        Self::from_vec(elements, sizes.slice())
    }

    /// Gives the elements to an array, with no copy. This fails as [`TensorView::into_array`] does.
    ///
    /// ```
    /// use askew::{Context, Upsample};
    /// use ndarray::{Array4, array};
    ///
    /// let small = array![[[[1.0_f32, 2.0]]]];
    /// let large: Array4<f32> = Upsample::new([1, 2]).forward(&Context::cpu()?, &small)?.into_array()?;
    /// assert_eq!(large, array![[[[1.0, 1.0, 2.0, 2.0]]]]);
    /// # Ok::<(), askew::Error>(())
    /// ```
    pub fn into_array<D: Dimension>(self) -> Result<Array<T, D>> {
        let sizes: D = dimension(self.shape())?;
        Ok(Array::from_shape_vec(sizes, self.into_vec()?).expect("a tensor is row-major"))
    }
}

/// A view's elements, with every axis running towards higher addresses.
///
/// That is what `from_shape_ptr` needs. It also needs every step along an axis to stay within one
/// allocation, which an empty view's strides need not do, so that gets the strides of 0.
struct Forwards<T, D> {
    shape: StrideShape<D>,
    lowest: *const T,
}

impl<T: Element, D: Dimension> Forwards<T, D> {
    fn of(view: TensorView<'_, T>) -> Result<Self> {
        if view.device() != Device::Cpu {
            reject!("tensor: expected one in host memory, got one on {}", view.device());
        }
        let sizes: D = dimension(view.shape())?;
        if view.shape().contains(&0) {
            return Ok(Self { shape: sizes.into(), lowest: std::ptr::dangling() });
        }
        let (mut strides, mut lowest) = (D::zeros(sizes.ndim()), view.as_ptr());
        for (axis, (&size, &stride)) in view.shape().iter().zip(view.strides()).enumerate() {
            // An axis of one element may have any stride, even one that cannot be negated.
            if size > 1 {
                strides[axis] = stride.unsigned_abs();
                lowest = lowest.wrapping_sub(stride.min(0).unsigned_abs() * (size - 1));
            }
        }
        Ok(Self { shape: sizes.strides(strides), lowest })
    }
}

/// The axes that run towards lower addresses.
fn reversed<T: Element>(view: TensorView<'_, T>) -> impl Iterator<Item = Axis> {
    (0..view.shape().len()).filter(move |&axis| view.strides()[axis] < 0).map(Axis)
}

fn dimension<D: Dimension>(shape: &[usize]) -> Result<D> {
    if let Some(rank) = D::NDIM.filter(|&rank| rank != shape.len()) {
        reject!("tensor: expected {rank} axes, got {shape:?}");
    }
    let mut sizes = D::zeros(shape.len());
    sizes.slice_mut().copy_from_slice(shape);
    Ok(sizes)
}

/// ndarray's own checks are ours: sizes and spans fit an `isize`, and the strides of a writable array
/// step over each other. Its fixed dimensions end at 6.
const ARRAY_FITS: &str = "an array of fixed dimension has the layout of a tensor";

/// Converts an array of fixed dimension `N` that is, or derefs to, something with a `$view()`.
macro_rules! convert {
    ([$($storage:tt)*] $array:ty => $view:ident, |$name:ident| $as_view:expr) => {
        impl<'a, T: Element, $($storage)* const N: usize> From<$array> for $view<'a, T>
        where
            Dim<[usize; N]>: Dimension,
        {
            fn from($name: $array) -> Self {
                Self::from_array($as_view).expect(ARRAY_FITS)
            }
        }
    };
}

type Fixed<const N: usize> = Dim<[usize; N]>;

convert!([] ArrayView<'a, T, Fixed<N>> => TensorView, |array| array);
convert!([] &'a ArrayRef<T, Fixed<N>> => TensorView, |array| array.view());
convert!([S: Data<Elem = T>,] &'a ArrayBase<S, Fixed<N>> => TensorView, |array| array.view());
convert!([] ArrayViewMut<'a, T, Fixed<N>> => TensorViewMut, |array| array);
convert!([] &'a mut ArrayRef<T, Fixed<N>> => TensorViewMut, |array| array.view_mut());
convert!([S: DataMut<Elem = T>,] &'a mut ArrayBase<S, Fixed<N>> => TensorViewMut, |array| array.view_mut());
