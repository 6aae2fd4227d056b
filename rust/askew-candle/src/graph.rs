//! Puts a finished result into candle's graph, whatever the number of its inputs.
//!
//! A custom operator has at most three. So the operator runs first, and its node only hands over the
//! result. The node's inputs are those that autograd tracks, with any after the second joined into
//! one flat tensor, whose gradient candle splits again. Inference makes neither node nor join.

use std::sync::{Mutex, PoisonError};

use candle_core::{
    CpuStorage, CudaStorage, CustomOp3, Error, Layout, Result, Shape, Storage, Tensor,
};

use crate::output::Written;

/// The inputs of an operator, or their gradients.
pub(crate) type Tensors<const N: usize> = [Option<Tensor>; N];

impl Written {
    /// Makes the tensor. Given its gradient, `backward` gives that of each of `inputs` that is
    /// tracked.
    pub(crate) fn with_gradients<const N: usize>(
        self,
        name: &'static str,
        inputs: [Option<&Tensor>; N],
        backward: impl Fn(&Tensor) -> Result<Tensors<N>> + Send + Sync + 'static,
    ) -> Result<Tensor> {
        let tracked: Vec<&Tensor> = inputs.into_iter().flatten().filter(|t| t.track_op()).collect();
        let Some(&first) = tracked.first() else { return Ok(self.detached()) };
        // The first input also fills the places that are spare.
        let second = tracked.get(1).copied().unwrap_or(first);
        let third = join(tracked.get(2..).unwrap_or_default())?.unwrap_or_else(|| first.clone());
        first.apply_op3(second, &third, Node { name, result: Mutex::new(Some(self)), backward })
    }

    /// Makes the tensor of an operator that has no gradients. To detach it would train a model
    /// wrongly, and say nothing.
    pub(crate) fn without_gradients<const N: usize>(
        self,
        name: &'static str,
        inputs: [&Tensor; N],
    ) -> Result<Tensor> {
        let backward = move |_: &Tensor| Err(Error::BackwardNotSupported { op: name });
        self.with_gradients(name, inputs.map(Some), backward)
    }
}

/// Tensors of one type as one.
fn join(tensors: &[&Tensor]) -> Result<Option<Tensor>> {
    match tensors {
        [] => Ok(None),
        &[only] => Ok(Some(only.clone())),
        _ => {
            let flat = tensors.iter().map(|tensor| tensor.flatten_all());
            Tensor::cat(&flat.collect::<Result<Vec<_>>>()?, 0).map(Some)
        }
    }
}

struct Node<F> {
    name: &'static str,
    result: Mutex<Option<Written>>,
    backward: F,
}

impl<F> Node<F> {
    fn take(&self) -> Written {
        let mut result = self.result.lock().unwrap_or_else(PoisonError::into_inner);
        result.take().expect("candle runs a node forwards once")
    }
}

impl<const N: usize, F: Fn(&Tensor) -> Result<Tensors<N>>> CustomOp3 for Node<F> {
    fn name(&self) -> &'static str {
        self.name
    }

    fn cpu_fwd(
        &self,
        _: &CpuStorage,
        _: &Layout,
        _: &CpuStorage,
        _: &Layout,
        _: &CpuStorage,
        _: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        match self.take() {
            Written { storage: Storage::Cpu(storage), shape } => Ok((storage, shape)),
            _ => unreachable!("a result is on its inputs' device"),
        }
    }

    fn cuda_fwd(
        &self,
        _: &CudaStorage,
        _: &Layout,
        _: &CudaStorage,
        _: &Layout,
        _: &CudaStorage,
        _: &Layout,
    ) -> Result<(CudaStorage, Shape)> {
        match self.take() {
            Written { storage: Storage::Cuda(storage), shape } => Ok((storage, shape)),
            _ => unreachable!("a result is on its inputs' device"),
        }
    }

    fn bwd(
        &self,
        _: &Tensor,
        _: &Tensor,
        _: &Tensor,
        _: &Tensor,
        grad_output: &Tensor,
    ) -> Result<(Option<Tensor>, Option<Tensor>, Option<Tensor>)> {
        let gradients = (self.backward)(grad_output)?;
        let mut given = gradients.iter().flatten();
        Ok((given.next().cloned(), given.next().cloned(), join(&given.collect::<Vec<_>>())?))
    }
}
