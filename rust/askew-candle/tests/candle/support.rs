//! Data and assertions that several test modules use.

use std::fmt::Debug;

use candle_core::{DType, Device, Result, Tensor};

/// `F64` values spread over `-1..1`, the same on every run.
pub fn noise(shape: &[usize], seed: u64) -> Tensor {
    let mut state = seed;
    let values = (0..shape.iter().product::<usize>()).map(|_| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(0x9e37_79b9_7f4a_7c15);
        (state >> 40) as f64 / f64::from(1 << 23) - 1.0
    });
    Tensor::from_vec(values.collect(), shape, &Device::Cpu).unwrap()
}

pub fn tensor(array: impl candle_core::NdArray) -> Tensor {
    Tensor::new(array, &Device::Cpu).unwrap()
}

pub fn values(tensor: &Tensor) -> Vec<f64> {
    tensor.to_dtype(DType::F64).unwrap().flatten_all().unwrap().to_vec1().unwrap()
}

/// Each element is within `tolerance` of the largest that is wanted, which is not 0.
#[track_caller]
pub fn assert_close(got: &Tensor, want: &Tensor, tolerance: f64, what: &str) {
    assert_eq!(got.dims(), want.dims(), "{what}");
    let (got, want) = (values(got), values(want));
    let largest = want.iter().fold(0.0, |largest, value| value.abs().max(largest));
    assert!(largest > 0.0, "{what} is all zeros");
    for (index, (got, want)) in got.iter().zip(&want).enumerate() {
        assert!((got - want).abs() <= tolerance * largest, "{what}[{index}]: {got}, not {want}");
    }
}

#[track_caller]
pub fn assert_rejected<T: Debug>(result: Result<T>, start: &str) {
    match result {
        Err(error) if error.to_string().starts_with(start) => {}
        other => panic!("expected an error that starts {start:?}, got {other:?}"),
    }
}
