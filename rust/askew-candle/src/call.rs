//! One call of an operator: its context, and views of candle's storage.

use std::ptr;
use std::sync::OnceLock;

use askew::{Context, TensorView};
use candle_core::{Device, Storage, StorageRef, Tensor, WithDType};

use crate::dtype::Element;

/// An error of either library, so that `?` takes both.
pub(crate) struct Failure(candle_core::Error);

pub(crate) type Outcome<T> = Result<T, Failure>;

impl From<candle_core::Error> for Failure {
    fn from(error: candle_core::Error) -> Self {
        Self(error)
    }
}

impl From<askew::Error> for Failure {
    fn from(error: askew::Error) -> Self {
        Self(candle_core::Error::wrap(error))
    }
}

/// The context of all CPU work. Use it to see, cap or release the scratch memory that it keeps.
pub fn cpu_context() -> candle_core::Result<&'static Context> {
    static CONTEXT: OnceLock<Context> = OnceLock::new();
    if let Some(context) = CONTEXT.get() {
        return Ok(context);
    }
    let threads = candle_core::utils::get_num_threads().min(askew::sys::ASKEW_MAX_THREADS as usize);
    let context = Context::builder().num_threads(threads).rayon().build();
    let context = context.map_err(candle_core::Error::wrap)?;
    Ok(CONTEXT.get_or_init(|| context))
}

/// Where a call runs.
pub(crate) enum Backend<'a> {
    Cpu(&'a Context),
    #[cfg(feature = "cuda")]
    Cuda(crate::cuda::Queue<'a>),
}

/// A call in progress. It holds its tensors' storage against writers.
pub(crate) struct Call<'a> {
    device: &'a Device,
    /// In the order of `tensors`.
    storages: Vec<&'a Storage>,
    tensors: &'a [&'a Tensor],
    pub(crate) backend: Backend<'a>,
}

/// Runs `work` on the device of `first`. It may view that tensor and the `others`.
pub(crate) fn run<R>(
    first: &Tensor,
    others: &[Option<&Tensor>],
    work: impl FnOnce(&Call<'_>) -> Outcome<R>,
) -> candle_core::Result<R> {
    let tensors: Vec<&Tensor> =
        [first].into_iter().chain(others.iter().flatten().copied()).collect();

    // Slices of one tensor share a lock, and taking it twice would deadlock with a waiting writer.
    // Taking the locks by address keeps two calls from waiting on each other's writers.
    let addresses: Vec<_> =
        tensors.iter().map(|tensor| ptr::from_ref(&*tensor.storage_and_layout().0)).collect();
    let mut distinct: Vec<_> = addresses.iter().zip(&tensors).collect();
    distinct.sort_unstable_by_key(|&(&address, _)| address);
    distinct.dedup_by_key(|&mut (&address, _)| address);
    let locks: Vec<StorageRef<'_>> =
        distinct.iter().map(|(_, tensor)| tensor.storage_and_layout().0).collect();
    let storages = addresses
        .iter()
        .filter_map(|&address| locks.iter().map(|lock| &**lock).find(|&s| ptr::eq(s, address)))
        .collect();

    let device = first.device();
    #[cfg(feature = "cuda")]
    let stream;
    let backend = match device {
        Device::Cpu => Backend::Cpu(cpu_context()?),
        #[cfg(feature = "cuda")]
        Device::Cuda(gpu) => {
            stream = gpu.cuda_stream();
            Backend::Cuda(crate::cuda::Queue::new(gpu, &stream).map_err(|failure| failure.0)?)
        }
        _ => candle_core::bail!(
            "device: expected the CPU, or CUDA with askew-candle's feature `cuda`, got {:?}",
            device.location()
        ),
    };
    work(&Call { device, storages, tensors: &tensors, backend }).map_err(|failure| failure.0)
}

impl Call<'_> {
    pub(crate) fn context(&self) -> &Context {
        match &self.backend {
            Backend::Cpu(context) => context,
            #[cfg(feature = "cuda")]
            Backend::Cuda(queue) => queue.context(),
        }
    }

    /// Views the argument `name`, which is one of the call's tensors.
    fn view<T: Element>(&self, tensor: &Tensor, name: &str) -> Outcome<TensorView<'_, T>> {
        if !tensor.device().same_device(self.device) {
            let (want, got) = (self.device.location(), tensor.device().location());
            return Err(failure!("{name}: expected the device {want:?}, got another, {got:?}"));
        }
        let (want, got) = (<T as WithDType>::DTYPE, tensor.dtype());
        if got != want {
            return Err(failure!("{name}: expected {want:?}, got {got:?}"));
        }
        let place = self.tensors.iter().position(|held| held.id() == tensor.id());
        let storage =
            self.storages[place.expect("a call views only the tensors that it was given")];

        let (first, shape) = (tensor.layout().start_offset(), tensor.dims());
        // One that is too large is refused by the view, unless its axis has no second element.
        let signed = |&stride: &usize| isize::try_from(stride).unwrap_or(isize::MAX);
        let strides: Vec<isize> = tensor.stride().iter().map(signed).collect();
        let view = match (storage, &self.backend) {
            (Storage::Cpu(storage), _) => {
                let elements = storage.as_slice::<T>()?.get(first..).unwrap_or_default();
                TensorView::with_strides(elements, shape, &strides)
            }
            #[cfg(feature = "cuda")]
            (Storage::Cuda(storage), Backend::Cuda(queue)) => {
                queue.view(storage.as_cuda_slice()?, first, shape, &strides)
            }
            _ => unreachable!("the tensor is on the call's device"),
        };
        view.map_err(|error| failure!("{name}: {error}"))
    }
}

/// A tensor, or an optional one.
pub(crate) trait Argument {
    type View<'c, T: Element>;

    fn view<'c, T: Element>(self, call: &'c Call<'_>, name: &str) -> Outcome<Self::View<'c, T>>;
}

impl Argument for &Tensor {
    type View<'c, T: Element> = TensorView<'c, T>;

    fn view<'c, T: Element>(self, call: &'c Call<'_>, name: &str) -> Outcome<Self::View<'c, T>> {
        call.view(self, name)
    }
}

impl Argument for Option<&Tensor> {
    type View<'c, T: Element> = Option<TensorView<'c, T>>;

    fn view<'c, T: Element>(self, call: &'c Call<'_>, name: &str) -> Outcome<Self::View<'c, T>> {
        self.map(|tensor| call.view(tensor, name)).transpose()
    }
}
