//! From candle's types, which are known at run time, to askew's, which are parameters.

use candle_core::WithDType;

/// A type that both libraries' tensors hold.
#[cfg(not(feature = "cuda"))]
pub(crate) trait Element: askew::Element + WithDType {}
/// A type that both libraries' tensors hold.
#[cfg(feature = "cuda")]
pub(crate) trait Element: askew::Element + WithDType + crate::cuda::DeviceElement {}

impl Element for f32 {}
impl Element for f64 {}
impl Element for half::f16 {}
impl Element for half::bf16 {}
impl Element for u8 {}
impl Element for i32 {}
impl Element for i64 {}

/// Evaluates `$body` with `$T` as the type of the variable `$tensor`, which is one of a family.
macro_rules! with_type {
    (Coordinate $($rest:tt)+) => { with_type!([F32: f32, F64: f64] $($rest)+) };
    (Float $($rest:tt)+) => {
        with_type!([F32: f32, F64: f64, F16: half::f16, BF16: half::bf16] $($rest)+)
    };
    (Pixel $($rest:tt)+) => {
        with_type!([U8: u8, F32: f32, F64: f64, F16: half::f16, BF16: half::bf16] $($rest)+)
    };
    ([$($dtype:ident: $type:ty),+] $T:ident = $tensor:ident => $body:expr) => {
        match $tensor.dtype() {
            $(candle_core::DType::$dtype => {
                type $T = $type;
                $body
            })+
            other => {
                let (name, known) = (stringify!($tensor), [$(candle_core::DType::$dtype),+]);
                return Err(failure!("{name}: expected one of {known:?}, got {other:?}"));
            }
        }
    };
}

/// As `with_type!`, for floating-point features and the positions that they are sampled at. Those
/// have the features' type, or are `f32` beside a 16-bit one.
macro_rules! with_position_types {
    ($T:ident = $input:ident, $P:ident = $positions:ident => $body:expr) => {
        match ($input.dtype(), $positions.dtype()) {
            (candle_core::DType::F16 | candle_core::DType::BF16, candle_core::DType::F32) => {
                type $P = f32;
                with_type!([F16: half::f16, BF16: half::bf16] $T = $input => $body)
            }
            _ => with_type!(Float $T = $input => {
                type $P = $T;
                $body
            }),
        }
    };
}

/// A `Failure` with a formatted message.
macro_rules! failure {
    ($($message:tt)+) => {
        $crate::call::Failure::from(candle_core::Error::msg(format_args!($($message)+)))
    };
}

/// Shadows each named tensor, or optional tensor, with its view.
macro_rules! view {
    ($call:ident: $($name:ident: $type:ty),+) => {$(
        let $name = $crate::call::Argument::view::<$type>($name, $call, stringify!($name))?;
    )+};
}
