//! Lends candle's device memory and stream to askew.
//!
//! All work is queued on the stream of the tensors' device, where candle also frees them, so memory
//! outlasts the work that uses it. Should a program have several streams, cudarc orders them by
//! events: taking a pointer waits for them, and dropping its guard records them.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::sync::{Mutex, PoisonError};

use askew::{Context, Device, TensorView, TensorViewMut};
use candle_core::cuda::CudaDType;
use candle_core::cuda::cudarc::driver::{
    CudaSlice, CudaStream, DevicePtr, DevicePtrMut, DeviceRepr, SyncOnDrop, ValidAsZeroBits,
};
use candle_core::{CudaDevice, Shape, Storage};

use crate::call::Outcome;
use crate::dtype::Element;
use crate::output::Written;

pub(crate) trait DeviceElement: CudaDType + DeviceRepr + ValidAsZeroBits {}

impl<T: CudaDType + DeviceRepr + ValidAsZeroBits> DeviceElement for T {}

/// One call's use of a stream. candle's default stream is a different one on each thread, so the
/// context lasts for the call, and shares the scratch memory of one that stays.
pub(crate) struct Queue<'a> {
    context: Context,
    gpu: &'a CudaDevice,
    stream: &'a CudaStream,
    reads: RefCell<Vec<SyncOnDrop<'a>>>,
}

impl<'a> Queue<'a> {
    pub(crate) fn new(gpu: &'a CudaDevice, stream: &'a CudaStream) -> Outcome<Self> {
        static SCRATCH: Mutex<BTreeMap<u16, Context>> = Mutex::new(BTreeMap::new());

        let ordinal = stream.context().ordinal();
        let ordinal = u16::try_from(ordinal)
            .map_err(|_| failure!("device: expected an ordinal below 65536, got {ordinal}"))?;
        let mut scratch = SCRATCH.lock().unwrap_or_else(PoisonError::into_inner);
        let lasting = match scratch.entry(ordinal) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(Context::cuda(ordinal)?),
        };
        let builder = Context::builder().device(Device::Cuda(ordinal)).share_scratch(lasting);
        // SAFETY: the stream is of that device, and is borrowed for as long as the context lives.
        let context = unsafe { builder.stream(stream.cu_stream().cast()) }.build()?;
        Ok(Self { context, gpu, stream, reads: RefCell::default() })
    }

    pub(crate) fn context(&self) -> &Context {
        &self.context
    }

    /// Views the elements of a candle layout, which starts at `first`.
    pub(crate) fn view<T: Element>(
        &self,
        elements: &'a CudaSlice<T>,
        first: usize,
        shape: &[usize],
        strides: &[isize],
    ) -> askew::Result<TensorView<'_, T>> {
        let (address, guard) = elements.device_ptr(self.stream);
        self.reads.borrow_mut().push(guard);
        let origin = (address as *const T).wrapping_add(first);
        // SAFETY: a layout lies within its storage. The call's lock keeps writers out until the work
        // is queued, and the stream or the guard puts their work after it.
        unsafe { TensorView::from_raw_parts(origin, shape, strides, self.context.device()) }
    }

    pub(crate) fn zeros<T: Element>(&self, shape: &[usize]) -> Outcome<Buffer<T>> {
        // The strides that candle works out must not overflow, and nor must cudarc's bytes.
        let bytes = shape.iter().try_fold(size_of::<T>(), |n, &size| n.checked_mul(size.max(1)));
        if bytes.is_none_or(|bytes| isize::try_from(bytes).is_err()) {
            return Err(failure!("output: expected at most {} bytes, got {shape:?}", isize::MAX));
        }
        let shape = Shape::from(shape);
        let elements = self.gpu.alloc_zeros(shape.elem_count())?;
        Ok(Buffer { elements, shape, gpu: self.gpu.clone(), device: self.context.device() })
    }
}

/// A new row-major tensor's memory.
pub(crate) struct Buffer<T> {
    elements: CudaSlice<T>,
    shape: Shape,
    gpu: CudaDevice,
    device: Device,
}

impl<T: Element> Buffer<T> {
    pub(crate) fn view_mut(&mut self) -> askew::Result<TensorViewMut<'_, T>> {
        let (stream, dense) =
            (self.gpu.cuda_stream(), candle_core::Layout::contiguous(&self.shape));
        let strides: Vec<isize> = dense.stride().iter().map(|&stride| stride as isize).collect();
        let origin = self.elements.device_ptr_mut(&stream).0 as *mut T;
        // SAFETY: these are the buffer's elements, zeroed on the call's stream. Nothing else has
        // them before `finish`.
        unsafe { TensorViewMut::from_raw_parts(origin, self.shape.dims(), &strides, self.device) }
    }

    pub(crate) fn finish(mut self) -> Written {
        // This records the write, which is queued by now.
        drop(self.elements.device_ptr_mut(&self.gpu.cuda_stream()));
        let storage = Storage::Cuda(T::wrap_cuda_slice(self.elements, self.gpu));
        Written { storage, shape: self.shape }
    }
}
