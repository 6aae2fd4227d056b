//! Memory that an operator writes, and that then becomes a candle tensor with no copy.

use askew::TensorViewMut;
use candle_core::op::BackpropOp;
use candle_core::{Shape, Storage, Tensor};

use crate::call::{Backend, Call, Outcome};
use crate::dtype::Element;

/// Zeros on a call's device, in row-major order.
pub(crate) enum Output<T> {
    Cpu(askew::Tensor<T>),
    #[cfg(feature = "cuda")]
    Cuda(crate::cuda::Buffer<T>),
}

/// An output that has been written, and is not in a graph yet.
pub(crate) struct Written {
    pub(crate) storage: Storage,
    pub(crate) shape: Shape,
}

/// The gradient of an input, if autograd has any use for it.
pub(crate) struct Gradient<T>(Option<Output<T>>);

impl Call<'_> {
    pub(crate) fn output<T: Element>(&self, shape: &[usize]) -> Outcome<Output<T>> {
        Ok(match &self.backend {
            Backend::Cpu(context) => Output::Cpu(askew::Tensor::zeros(context, shape)?),
            #[cfg(feature = "cuda")]
            Backend::Cuda(queue) => Output::Cuda(queue.zeros(shape)?),
        })
    }

    /// An output of `shape` that `write` fills.
    pub(crate) fn written<T: Element>(
        &self,
        shape: &[usize],
        write: impl FnOnce(TensorViewMut<'_, T>) -> askew::Result<()>,
    ) -> Outcome<Written> {
        let mut output = self.output(shape)?;
        write(output.view_mut()?)?;
        output.finish()
    }

    pub(crate) fn gradient<'t, T: Element>(
        &self,
        input: impl Into<Option<&'t Tensor>>,
    ) -> Outcome<Gradient<T>> {
        let tracked = input.into().filter(|input| input.track_op());
        Ok(Gradient(tracked.map(|input| self.output(input.dims())).transpose()?))
    }
}

impl<T: Element> Output<T> {
    pub(crate) fn view_mut(&mut self) -> Outcome<TensorViewMut<'_, T>> {
        match self {
            Self::Cpu(tensor) => Ok(tensor.view_mut()),
            #[cfg(feature = "cuda")]
            Self::Cuda(buffer) => Ok(buffer.view_mut()?),
        }
    }

    pub(crate) fn finish(self) -> Outcome<Written> {
        match self {
            Self::Cpu(tensor) => {
                let shape = tensor.shape().into();
                Ok(Written {
                    storage: Storage::Cpu(T::to_cpu_storage_owned(tensor.into_vec()?)),
                    shape,
                })
            }
            #[cfg(feature = "cuda")]
            Self::Cuda(buffer) => Ok(buffer.finish()),
        }
    }
}

impl Output<u8> {
    /// candle has no `bool`, and keeps flags as bytes.
    pub(crate) fn flags_mut(&mut self) -> Outcome<TensorViewMut<'_, bool>> {
        let mut bytes = self.view_mut()?;
        let origin = bytes.as_mut_ptr().cast();
        // SAFETY: the flags take the place of a view that lasts as long. Its bytes start as 0, which
        // is `false`, and every `bool` is a byte.
        Ok(unsafe {
            TensorViewMut::from_raw_parts(origin, bytes.shape(), bytes.strides(), bytes.device())
        }?)
    }
}

impl Written {
    /// A tensor that no gradient passes through.
    pub(crate) fn detached(self) -> Tensor {
        Tensor::from_storage(self.storage, self.shape, BackpropOp::none(), false)
    }
}

impl<T: Element> Gradient<T> {
    pub(crate) fn view_mut(&mut self) -> Outcome<Option<TensorViewMut<'_, T>>> {
        self.0.as_mut().map(Output::view_mut).transpose()
    }

    pub(crate) fn finish(self) -> Outcome<Option<Tensor>> {
        self.0.map(|output| Ok(output.finish()?.detached())).transpose()
    }
}
