//! The new tensors that operators return.

use crate::{Context, Element, Error, Result, Tensor, TensorViewMut};

/// From this many bytes on, two refused calls cost nothing beside writing the output.
const LARGE: usize = 16 << 20;

impl<T: Element> Tensor<T> {
    /// Makes an operator's allocating form from its `_into` form.
    pub(crate) fn written_by(
        context: &Context,
        shape: impl AsRef<[usize]>,
        mut write: impl FnMut(TensorViewMut<'_, T>) -> Result<()>,
    ) -> Result<Self> {
        let mut tensor = Self::output_of(context, shape.as_ref(), &mut write)?;
        write(tensor.view_mut())?;
        Ok(tensor)
    }

    /// Zeros for `write` to fill later. A shape query sees only some of a call's inputs, so a
    /// large output is allocated only once the library has found no fault in the others.
    pub(crate) fn output_of(
        context: &Context,
        shape: &[usize],
        mut write: impl FnMut(TensorViewMut<'_, T>) -> Result<()>,
    ) -> Result<Self> {
        if shape.iter().fold(size_of::<T>(), |bytes, &size| bytes.saturating_mul(size)) >= LARGE {
            // The library checks inputs before outputs, and an error says what came. So one that is
            // the same for two wrong outputs is not about them, unless there was no memory for it.
            let mut refusal = |wrong: &[usize]| write(Self::zeros(context, wrong)?.view_mut());
            match (refusal(&[0; 2]), refusal(&[0; 3])) {
                (Err(error), Err(again)) if error == again && !error.message().is_empty() => {
                    return Err(error);
                }
                _ => {}
            }
        }
        Self::zeros(context, shape).map_err(|error| {
            let reason = error.message().trim_start_matches("shape: ");
            Error::new(error.code(), format_args!("output: {reason}"))
        })
    }
}
