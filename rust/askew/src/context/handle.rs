//! Contexts that a C host owns.

use super::Context;
use crate::error::reject;
use crate::ffi::Handle;
use crate::{Device, Result, sys};

impl Context {
    /// Works with a context that C code made, and so with its threads, stream and scratch memory.
    /// Dropping the result does not free it. Null is an error.
    ///
    /// ```
    /// use askew::{Context, sys};
    ///
    /// let mut handle = std::ptr::null_mut();
    /// // SAFETY: the handle is freed after the last use of `context`.
    /// unsafe {
    ///     assert_eq!(sys::askew_context_create(std::ptr::null(), &mut handle), sys::ASKEW_OK);
    ///     Context::from_handle(handle)?.reserve_scratch(4096)?;
    ///     assert!(sys::askew_context_scratch_size(handle) >= 4096);
    ///     sys::askew_context_free(handle);
    /// }
    /// # Ok::<(), askew::Error>(())
    /// ```
    ///
    /// # Safety
    /// `handle` is null, or comes from the copy of the library that this crate is linked to and
    /// outlives the result. If it borrows a stream, the rules of
    /// [`ContextBuilder::stream`](super::ContextBuilder::stream) hold for that.
    pub unsafe fn from_handle(handle: *mut sys::askew_context) -> Result<Self> {
        extern "C" fn keep(_: *mut sys::askew_context) {}

        if handle.is_null() {
            reject!("context: expected a handle, got null");
        }
        // SAFETY: the handle is live. The place for it is writable, and `keep` frees nothing.
        unsafe {
            let device = Device::from_raw(sys::askew_context_device(handle))?;
            let handle = Handle::create(keep, |place| {
                place.write(handle);
                sys::ASKEW_OK
            })?;
            Ok(Self { handle, host_loop: None, device })
        }
    }
}
