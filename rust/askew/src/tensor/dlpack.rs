//! Exchanging tensors with other libraries through DLPack, without a copy.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::ptr::{self, NonNull};

use super::lend;
use super::memory::Memory;
use super::raw::RawView;
use crate::ffi::{self, Handle};
use crate::sys::{self, DLManagedTensor, DLManagedTensorVersioned};
use crate::{Element, Result, Tensor, TensorView, TensorViewMut};

/// Another library's tensor, received through DLPack. Unlike a [`Tensor`], it may have any strides
/// and be read-only. Dropping it gives the memory back: on a GPU, once the queued work has run.
///
/// ```
/// use askew::{ForeignTensor, Tensor};
///
/// let managed = Tensor::from_vec(vec![1_i32, 2, 3], &[3])?.into_dlpack()?;
/// // SAFETY: `managed` is a new export, and nothing else has its elements.
/// let tensor = unsafe { ForeignTensor::<i32>::from_dlpack(managed) }?;
/// assert_eq!(tensor.view().as_slice()?, [1, 2, 3]);
/// # Ok::<(), askew::Error>(())
/// ```
pub struct ForeignTensor<T> {
    handle: Handle<sys::askew_tensor>,
    raw: RawView<T>,
    elements: PhantomData<T>,
}

impl<T: Element> ForeignTensor<T> {
    /// Takes over a DLPack 1.x tensor. If this fails, as it does when the elements are not `T`, the
    /// deleter has been called.
    ///
    /// # Safety
    /// `managed` is valid and the caller's to give away, and its deleter may run on any thread. Its
    /// elements are initialised, and a `bool` is 0 or 1. Nothing else writes them while a view of
    /// the result lives, nor reads them while a mutable view does.
    ///
    /// On a CUDA device, the deleter may be called after the drop, and a view counts as living
    /// until the work that is queued with it has run. The producer's work is ordered before that.
    pub unsafe fn from_dlpack(managed: NonNull<DLManagedTensorVersioned>) -> Result<Self> {
        // SAFETY: the caller's promise. This is the destructor for what the constructor makes.
        Self::adopt(unsafe {
            Handle::create(sys::askew_tensor_free, |tensor| {
                sys::askew_tensor_from_dlpack(managed.as_ptr(), tensor)
            })
        }?)
    }

    /// As [`from_dlpack`](Self::from_dlpack), for the struct from before DLPack 1.0.
    ///
    /// # Safety
    /// As for `from_dlpack`. This struct cannot mark memory as read-only, so if it is, do not call
    /// [`view_mut`](Self::view_mut).
    pub unsafe fn from_dlpack_legacy(managed: NonNull<DLManagedTensor>) -> Result<Self> {
        // SAFETY: the caller's promise. This is the destructor for what the constructor makes.
        Self::adopt(unsafe {
            Handle::create(sys::askew_tensor_free, |tensor| {
                sys::askew_tensor_from_dlpack_legacy(managed.as_ptr(), tensor)
            })
        }?)
    }

    fn adopt(handle: Handle<sys::askew_tensor>) -> Result<Self> {
        // SAFETY: the handle is live.
        let raw = unsafe { RawView::of_handle(handle.as_ptr(), "managed") }?;
        Ok(Self { handle, raw, elements: PhantomData })
    }

    /// Borrows the elements for reading.
    pub fn view(&self) -> TensorView<'_, T> {
        // SAFETY: the library checked the alignment, the handle keeps the elements alive, and the
        // importer promised the rest.
        unsafe { TensorView::from_raw(self.raw) }
    }

    /// Borrows the elements for writing. This fails if they are read-only, or if the strides do not
    /// pass the check of [`TensorViewMut::with_strides`].
    pub fn view_mut(&mut self) -> Result<TensorViewMut<'_, T>> {
        // SAFETY: as in `view`, and `self` stays borrowed.
        unsafe { TensorViewMut::from_handle(self.handle.as_ptr()) }
    }
}

impl<'a, T: Element> From<&'a ForeignTensor<T>> for TensorView<'a, T> {
    fn from(tensor: &'a ForeignTensor<T>) -> Self {
        tensor.view()
    }
}

impl<T> fmt::Debug for ForeignTensor<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.raw.debug("ForeignTensor", formatter)
    }
}

impl<T: Element> Tensor<T> {
    /// Gives this tensor away as DLPack 1.0, without a copy. The receiver calls the deleter once,
    /// from any thread; otherwise the tensor leaks.
    ///
    /// For device memory, [make the receiver's stream wait](crate::cuda::stream_wait). Its work
    /// must be on the default stream, or have ended, when it calls the deleter.
    pub fn into_dlpack(mut self) -> Result<NonNull<DLManagedTensorVersioned>> {
        let mut managed = ptr::null_mut();
        if let Memory::Device(handle, _) = self.memory() {
            // SAFETY: the handle is live. It owns its memory, which the export keeps alive.
            ffi::check(unsafe { sys::askew_tensor_to_dlpack(handle.as_ptr(), &mut managed) })?;
            // SAFETY: the call succeeded, so it gave an export.
            return Ok(unsafe { NonNull::new_unchecked(managed) });
        }

        let tensor = self.view_mut();
        lend!(tensor);
        // SAFETY: the handle is lent for this call. The export outlives it, but only borrows the
        // elements, which do not move with `self` and are kept alive below.
        ffi::check(unsafe { sys::askew_tensor_to_dlpack(tensor, &mut managed) })?;

        // SAFETY: the call succeeded, so this is a new export that nothing else has seen.
        let (managed, header) =
            unsafe { (NonNull::new_unchecked(managed), &mut *managed.cast::<Header>()) };
        let export = Box::new(Export { library: header.manager, _tensor: self });
        header.manager =
            Manager { context: Box::into_raw(export).cast(), deleter: Some(delete::<T>) };
        Ok(managed)
    }
}

/// The start of a `DLManagedTensorVersioned`, which is the same in every version of DLPack.
#[repr(C)]
struct Header {
    version: [u32; 2],
    manager: Manager,
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Manager {
    context: *mut c_void,
    deleter: Option<unsafe extern "C" fn(*mut Header)>,
}

/// Stands in for the manager of the library's export, to keep the elements alive for as long.
struct Export<T> {
    library: Manager,
    _tensor: Tensor<T>,
}

/// # Safety
/// `header` is from [`Tensor::<T>::into_dlpack`], and is not used again.
unsafe extern "C" fn delete<T>(header: *mut Header) {
    // SAFETY: the context is the box made in `into_dlpack`, and the library's deleter gets its
    // struct back as it made it.
    unsafe {
        let export = Box::from_raw((*header).manager.context.cast::<Export<T>>());
        (*header).manager = export.library;
        if let Some(deleter) = export.library.deleter {
            deleter(header);
        }
    }
}
