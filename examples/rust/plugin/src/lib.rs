//! A library in Rust, to which a C program hands its askew context and tensors.
//!
//! Handles belong to the copy of askew that made them. So build this with `ASKEW_DIR`, which links
//! it to the host's shared library, as `CMakeLists.txt` does. This file is the boundary, and has
//! all the `unsafe` code.

mod thumbnail;

use std::ffi::c_char;
use std::panic::{self, UnwindSafe};

use askew::sys::{self, askew_context, askew_status, askew_tensor};
use askew::{Context, TensorView, TensorViewMut};

/// Why a call failed.
#[derive(Debug)]
#[repr(C)]
pub struct PluginError {
    /// One line, as a C string.
    pub message: [c_char; 256],
}

/// Straightens a page of a photo into a small picture, with values from 0 to 1.
///
/// - `photo` is uint8 `[1, H, W, C]`.
/// - `corners` is float64 `[1, 4, 2]`: x and y of the picture's corner pixels in the photo,
///   clockwise from the top left.
/// - `thumbnail` is float32 `[1, C, height, width]`. A failed call leaves it untouched.
/// - `error` may be null. Only a failed call writes it.
///
/// # Safety
/// Each handle is null, which is an error, or live and on the CPU. During the call nothing else
/// writes the tensors or reads `thumbnail`, which shares no element with the others.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn plugin_thumbnail(
    context: *mut askew_context,
    photo: *const askew_tensor,
    corners: *const askew_tensor,
    thumbnail: *mut askew_tensor,
    error: Option<&mut PluginError>,
) -> askew_status {
    guard(error, || {
        // SAFETY: the caller's promise. Nothing that is made here outlives the call.
        let (context, photo, corners, thumbnail) = unsafe {
            (
                Context::from_handle(context)?,
                TensorView::from_handle(photo).map_err(about("photo"))?,
                TensorView::from_handle(corners).map_err(about("corners"))?,
                TensorViewMut::from_handle(thumbnail).map_err(about("thumbnail"))?,
            )
        };
        thumbnail::draw(&context, photo, corners, thumbnail)
    })
}

/// Panics, to show what the host sees of a bug in the plugin.
#[unsafe(no_mangle)]
pub extern "C" fn plugin_panic(error: Option<&mut PluginError>) -> askew_status {
    guard(error, || panic!("a bug"))
}

struct Failure {
    status: askew_status,
    message: String,
}

impl From<askew::Error> for Failure {
    fn from(error: askew::Error) -> Self {
        Self { status: error.code(), message: error.to_string() }
    }
}

/// Says which argument an error is about.
fn about(name: &str) -> impl FnOnce(askew::Error) -> Failure {
    move |error| Failure { status: error.code(), message: format!("{name}: {error}") }
}

/// Turns a failure or a panic into a status. A panic that reached C would abort the host.
fn guard(
    error: Option<&mut PluginError>,
    body: impl FnOnce() -> Result<(), Failure> + UnwindSafe,
) -> askew_status {
    let outcome = panic::catch_unwind(body).unwrap_or_else(|payload| {
        let literal = payload.downcast_ref::<&str>().copied();
        let text = literal.or_else(|| payload.downcast_ref::<String>().map(String::as_str));
        let message = format!("the plugin panicked: {}", text.unwrap_or("no reason given"));
        Err(Failure { status: sys::ASKEW_ERROR_INTERNAL, message })
    });
    let Err(failure) = outcome else { return sys::ASKEW_OK };
    if let Some(error) = error {
        *error = PluginError { message: [0; 256] };
        let [text @ .., _terminator] = &mut error.message;
        for (to, from) in text.iter_mut().zip(failure.message.bytes()) {
            *to = from as c_char;
        }
    }
    failure.status
}
