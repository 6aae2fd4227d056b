//! Tensors that are lists of shapes, indices or labels.

use candle_core::{DType, Result, Tensor};

/// How many entries a list has. The operator goes on to check its shape.
pub(crate) fn rows(list: &Tensor) -> usize {
    list.dims().first().copied().unwrap_or(0)
}

/// Indices or labels of any integer type as `I64`, for `argmax` and the like give `U32`.
pub(crate) fn widened(list: Option<&Tensor>, name: &str) -> Result<Option<Tensor>> {
    match list {
        Some(list) if !list.dtype().is_int() => {
            candle_core::bail!("{name}: expected integers, got {:?}", list.dtype())
        }
        _ => list.map(|list| list.to_dtype(DType::I64)).transpose(),
    }
}
