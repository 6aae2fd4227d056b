//! Views of the tensors behind C handles.

use std::slice;

use super::element::dtype_name;
use super::layout::Layout;
use super::raw::RawView;
use super::shape::MAX_RANK;
use crate::error::reject;
use crate::{Device, Element, Result, Shape, TensorView, TensorViewMut, sys};

impl<T: Element> RawView<T> {
    /// Where the elements of the argument `name` are.
    ///
    /// # Safety
    /// `tensor` is null or live.
    pub(super) unsafe fn of_handle(tensor: *const sys::askew_tensor, name: &str) -> Result<Self> {
        if tensor.is_null() {
            reject!("{name}: expected a handle, got null");
        }
        // SAFETY: the handle is live, and so are its shape and its stride for each axis.
        let (origin, dtype, device, shape, raw_strides) = unsafe {
            let shape = Shape::from_raw(&*sys::askew_tensor_shape(tensor), name)?;
            (
                sys::askew_tensor_data(tensor).cast(),
                sys::askew_tensor_dtype(tensor),
                Device::from_raw(sys::askew_tensor_device(tensor))?,
                shape,
                slice::from_raw_parts(sys::askew_tensor_strides(tensor), shape.len()),
            )
        };
        if dtype != T::DTYPE {
            reject!("{name}: expected {}, got {}", dtype_name(T::DTYPE), dtype_name(dtype));
        }
        let mut strides = [0; MAX_RANK];
        for (to, &from) in strides.iter_mut().zip(raw_strides) {
            // One that is too large is refused below, unless its axis has no second element.
            *to = isize::try_from(from).unwrap_or(isize::MAX);
        }
        Ok(Self { origin, layout: Layout::strided(&shape, &strides[..shape.len()])?, device })
    }
}

impl<T: Element> TensorView<'_, T> {
    /// Views the elements of a tensor that C code made. Null is an error, and so is a type other
    /// than `T`. The handle stays the caller's.
    ///
    /// ```
    /// use askew::{TensorView, TensorViewMut, sys};
    ///
    /// let values = [1_i32, 2, 3];
    /// let shape = sys::askew_shape { rank: 1, sizes: [3; 8] };
    /// let (device, access) = (sys::ASKEW_DEVICE_CPU, sys::ASKEW_ACCESS_READ_ONLY);
    /// let mut handle = std::ptr::null_mut();
    /// // SAFETY: the handle borrows all of `values`, backwards, and nothing writes them.
    /// unsafe {
    ///     let (last, dtype) = (values.as_ptr().add(2).cast(), sys::ASKEW_DTYPE_INT32);
    ///     sys::askew_tensor_borrow(last, dtype, &shape, &-1, device, access, &mut handle);
    ///     assert_eq!(TensorView::<i32>::from_handle(handle)?.get(&[2])?, 1);
    ///     assert!(TensorView::<f32>::from_handle(handle).is_err());
    ///     assert!(TensorViewMut::<i32>::from_handle(handle).is_err());
    ///     sys::askew_tensor_free(handle);
    /// }
    /// # Ok::<(), askew::Error>(())
    /// ```
    ///
    /// # Safety
    /// `tensor` is null, or a live handle from the copy of the library that this crate is linked
    /// to. Its elements keep the rules of [`from_raw_parts`](Self::from_raw_parts).
    pub unsafe fn from_handle(tensor: *const sys::askew_tensor) -> Result<Self> {
        // SAFETY: the caller's promise.
        unsafe { Ok(Self::from_raw(RawView::of_handle(tensor, "tensor")?)) }
    }
}

impl<T: Element> TensorViewMut<'_, T> {
    /// As [`TensorView::from_handle`], for writing. This also fails if the tensor is read-only, or
    /// if its strides do not pass the check of [`with_strides`](Self::with_strides).
    ///
    /// # Safety
    /// `tensor` is null, or a live handle from the copy of the library that this crate is linked
    /// to. Its elements keep the rules of [`from_raw_parts`](Self::from_raw_parts).
    pub unsafe fn from_handle(tensor: *mut sys::askew_tensor) -> Result<Self> {
        // SAFETY: the handle is null or live.
        let (raw, access) =
            unsafe { (RawView::of_handle(tensor, "tensor")?, sys::askew_tensor_access(tensor)) };
        if access != sys::ASKEW_ACCESS_READ_WRITE {
            reject!("tensor: expected a writable one, got a read-only one");
        }
        raw.layout.require_unique()?;
        // SAFETY: the caller's promise, and the checks above.
        Ok(unsafe { Self::from_raw(raw) })
    }
}
