//! CUDA devices. They need the `cuda` feature, or an installed library that was built with CUDA.
//! Otherwise, asking for one is an [`Error::DeviceUnavailable`](crate::Error::DeviceUnavailable).
//!
//! ```
//! use askew::{Context, DeformConv2d, TensorView};
//!
//! # if askew::cuda::device_count().is_err() && std::env::var_os("ASKEW_REQUIRE_GPU").is_none() {
//! #     return Ok(());
//! # }
//! let gpu = Context::cuda(0)?;
//! let upload = |values: &[f32], shape: &[usize]| TensorView::new(values, shape)?.to_tensor(&gpu);
//! let input = upload(&[10.0, 20.0], &[1, 1, 1, 2])?;
//! let offset = upload(&[0.0, 0.0, 0.5, -1.0], &[1, 2, 1, 2])?;
//! let weight = upload(&[2.0], &[1, 1, 1, 1])?;
//!
//! let conv = DeformConv2d::new();
//! let output = conv.forward(&gpu, input.view(), offset.view(), weight.view(), None, None)?;
//! assert!(output.as_slice().is_err());
//! assert_eq!(output.view().to_host(&gpu)?.as_slice()?, [30.0, 20.0]);
//! # Ok::<(), askew::Error>(())
//! ```
//!
//! - An operator queues its work on the context's stream and returns. Calls on one context run in
//!   order. Between contexts, use [`Context::wait_for_others`] or [`Context::synchronize`];
//!   without either, which values a call reads is unspecified.
//! - Tensors, layers and contexts may be dropped or forgotten at any time. Device memory is freed
//!   only after the work that was queued before the drop.
//! - Queued work never holds host memory: a copy to or from the host is done when it returns.

use std::ffi::c_void;

#[cfg(doc)]
use crate::Context;
use crate::{Device, Result, ffi, sys};

/// The number of CUDA devices, which is at least 1. If there is none to use, the error says whether
/// the build, the driver or the device is what is missing.
pub fn device_count() -> Result<usize> {
    let mut count = 0;
    // SAFETY: `count` is writable.
    ffi::check(unsafe { sys::askew_cuda_device_count(&mut count) })?;
    Ok(ffi::count(count))
}

/// Makes later work on `stream` wait for all the work that askew has queued on `device`. This
/// thread does not wait. Call it before handing a result to another library.
///
/// # Safety
/// `stream` is a live `cudaStream_t` of `device`, or null for the default stream.
pub unsafe fn stream_wait(device: Device, stream: *mut c_void) -> Result<()> {
    // SAFETY: the caller's promise.
    ffi::check(unsafe { sys::askew_cuda_stream_wait(device.to_raw(), stream) })
}

/// The caller's `cudaStream_t`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BorrowedStream(pub(crate) *mut c_void);

// SAFETY: this crate only passes the address on, and CUDA lets any thread use a stream.
unsafe impl Send for BorrowedStream {}
// SAFETY: as above.
unsafe impl Sync for BorrowedStream {}
