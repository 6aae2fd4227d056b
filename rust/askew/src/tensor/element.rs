//! The types that a tensor can hold.

use std::fmt::Debug;

use crate::sys;

/// A type that a tensor can hold. Only askew can implement this.
pub trait Element: Sealed + Copy + Debug + Send + Sync + 'static {}

/// A floating-point [`Element`].
///
/// `half::f16` and `half::bf16` need the `half` feature.
pub trait Float: Element {
    /// The type of the shapes that are found in a map of this type: `f64` for `f64`, else `f32`.
    type Coordinate: Coordinate;
}

impl Float for f32 {
    type Coordinate = f32;
}

impl Float for f64 {
    type Coordinate = f64;
}

#[cfg(feature = "half")]
impl Float for half::f16 {
    type Coordinate = f32;
}

#[cfg(feature = "half")]
impl Float for half::bf16 {
    type Coordinate = f32;
}

/// An [`Element`] that an image can be resampled in: every [`Float`], `u8` and `i8`.
pub trait Pixel: Element {}

impl<T: Float> Pixel for T {}
impl Pixel for u8 {}
impl Pixel for i8 {}

/// An [`Element`] of matrices and shapes, whatever the image's type: `f32` or `f64`.
pub trait Coordinate: Element {}

impl Coordinate for f32 {}
impl Coordinate for f64 {}

/// An [`Element`] of the regions or the grid at which features of type `T` are sampled: `T` itself,
/// or `f32` if `T` has 16 bits. Prefer that, as `f16` has no fractions from 1024 on.
pub trait CoordinateFor<T: Float>: Float {}

impl<T: Float> CoordinateFor<T> for T {}
#[cfg(feature = "half")]
impl CoordinateFor<half::f16> for f32 {}
#[cfg(feature = "half")]
impl CoordinateFor<half::bf16> for f32 {}

/// # Safety
/// The type has the layout of `DTYPE`, zero bytes are a value of it, and so is whatever the library
/// writes to a tensor of `DTYPE`.
pub unsafe trait Sealed {
    const DTYPE: sys::askew_dtype;
}

macro_rules! elements {
    ($($(#[$only:meta])? $name:literal: $type:ty => $dtype:ident,)+) => {$(
        $(#[$only])?
        // SAFETY: every bit pattern is a number, and the library writes a bool as 0 or 1.
        unsafe impl Sealed for $type {
            const DTYPE: sys::askew_dtype = sys::$dtype;
        }
        $(#[$only])?
        impl Element for $type {}
    )+

        /// Names a type of the C library's as Rust does.
        pub(super) fn dtype_name(dtype: sys::askew_dtype) -> &'static str {
            match dtype {
                $(sys::$dtype => $name,)+
                _ => "a type that this crate does not know",
            }
        }
    };
}

elements! {
    "f32": f32 => ASKEW_DTYPE_FLOAT32,
    "f64": f64 => ASKEW_DTYPE_FLOAT64,
    #[cfg(feature = "half")]
    "f16": half::f16 => ASKEW_DTYPE_FLOAT16,
    #[cfg(feature = "half")]
    "bf16": half::bf16 => ASKEW_DTYPE_BFLOAT16,
    "u8": u8 => ASKEW_DTYPE_UINT8,
    "i8": i8 => ASKEW_DTYPE_INT8,
    "i32": i32 => ASKEW_DTYPE_INT32,
    "i64": i64 => ASKEW_DTYPE_INT64,
    "bool": bool => ASKEW_DTYPE_BOOL,
}
