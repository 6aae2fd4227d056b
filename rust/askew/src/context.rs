//! Contexts: the device, threads and scratch memory that operators run on.

mod handle;

use std::ffi::c_void;
use std::{fmt, ptr};

use crate::cuda::{self, BorrowedStream};
use crate::ffi::{self, Handle, check};
use crate::host_loop::HostLoop;
use crate::{Device, Result, sys};

/// The device, threads and scratch memory that operators run on.
///
/// Make one and keep it: its threads start when first needed and its scratch memory is reused. Any
/// number of threads may call with it at the same time. CPU results do not depend on the number of
/// threads.
///
/// ```
/// let context = askew::Context::builder().num_threads(2).build()?;
/// assert_eq!(context.num_threads(), 2);
///
/// context.reserve_scratch(1 << 20)?;
/// assert!(context.scratch_size() >= 1 << 20);
/// context.release_scratch()?;
/// assert_eq!(context.scratch_size(), 0);
/// # Ok::<(), askew::Error>(())
/// ```
pub struct Context {
    // Fields drop in order, so the C context goes before the loop that it points to.
    handle: Handle<sys::askew_context>,
    host_loop: Option<HostLoop>,
    device: Device,
}

impl Context {
    /// Makes a CPU context with as many threads as affinity and the container's quota allow.
    pub fn cpu() -> Result<Self> {
        Self::builder().build()
    }

    /// Makes a context on a [CUDA](cuda) device, with a stream of its own.
    pub fn cuda(ordinal: u16) -> Result<Self> {
        Self::builder().device(Device::Cuda(ordinal)).build()
    }

    /// Starts from the options of [`Context::cpu`].
    pub fn builder<'a>() -> ContextBuilder<'a> {
        ContextBuilder::default()
    }

    /// Where this context's work runs.
    pub fn device(&self) -> Device {
        self.device
    }

    /// The `cudaStream_t` that work is queued on, or `None` on the CPU. A stream that the context
    /// made ends with it.
    pub fn stream(&self) -> Option<*mut c_void> {
        // SAFETY: the handle is live.
        (self.device != Device::Cpu).then(|| unsafe { sys::askew_context_stream(self.as_ptr()) })
    }

    /// Waits for the work on this context's stream. If a kernel found an error in device data since
    /// the last time, this returns the first. On the CPU it does nothing.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the handle is live.
        check(unsafe { sys::askew_context_synchronize(self.as_ptr()) })
    }

    /// Makes later calls on this context run after all that is queued on the device's other
    /// contexts. This thread does not wait. On the CPU it does nothing.
    pub fn wait_for_others(&self) -> Result<()> {
        // SAFETY: the stream is of this device, and lives as long as the context.
        self.stream().map_or(Ok(()), |stream| unsafe { cuda::stream_wait(self.device, stream) })
    }

    /// The most threads that a call uses.
    pub fn num_threads(&self) -> usize {
        // SAFETY: the handle is live.
        ffi::count(unsafe { sys::askew_context_num_threads(self.as_ptr()) })
    }

    /// The bytes of scratch memory held now. Calls that run at the same time each hold their own
    /// block, and blocks are kept for later calls.
    pub fn scratch_size(&self) -> usize {
        // SAFETY: the handle is live.
        ffi::count(unsafe { sys::askew_context_scratch_size(self.as_ptr()) })
    }

    /// The most bytes of scratch memory that any one call has used.
    pub fn scratch_peak(&self) -> usize {
        // SAFETY: the handle is live.
        ffi::count(unsafe { sys::askew_context_scratch_peak(self.as_ptr()) })
    }

    /// Allocates now, so that a later call that needs up to `bytes` does not have to.
    pub fn reserve_scratch(&self, bytes: usize) -> Result<()> {
        let bytes = ffi::int(bytes, "bytes")?;
        // SAFETY: the handle is live.
        check(unsafe { sys::askew_context_reserve_scratch(self.as_ptr(), bytes) })
    }

    /// Changes the [scratch limit](ContextBuilder::scratch_limit), and frees idle blocks above it.
    pub fn set_scratch_limit(&self, bytes: usize) -> Result<()> {
        // SAFETY: the handle is live.
        check(unsafe { sys::askew_context_set_scratch_limit(self.as_ptr(), raw_limit(bytes)) })
    }

    /// Frees the scratch memory that no call is using, and no CUDA graph has captured.
    pub fn release_scratch(&self) -> Result<()> {
        // SAFETY: the handle is live.
        check(unsafe { sys::askew_context_release_scratch(self.as_ptr()) })
    }

    /// The bytes of scratch memory that the most demanding of `calls` would use on this context.
    ///
    /// `calls` gets a stand-in for this context. Operators that are given it check their arguments
    /// and return without reading or writing an element. Copies, and making tensors and layers, are
    /// carried out as usual.
    ///
    /// ```
    /// # use askew::{Context, DeformConv2d, Tensor};
    /// # let context = Context::cpu()?;
    /// # let zeros = |shape: &[usize]| Tensor::<f32>::zeros(&context, shape);
    /// # let (input, offset) = (zeros(&[1, 8, 9, 9])?, zeros(&[1, 18, 7, 7])?);
    /// # let weight = zeros(&[4, 8, 3, 3])?;
    /// # let layer = DeformConv2d::new().prepare(&context, weight.view(), None)?;
    /// let forward = |context: &Context| layer.forward(context, input.view(), offset.view(), None);
    ///
    /// let bytes = context.scratch_needed(forward)?;
    /// assert_eq!(context.scratch_peak(), 0);
    /// forward(&context)?;
    /// assert_eq!(context.scratch_peak(), bytes);
    /// # Ok::<(), askew::Error>(())
    /// ```
    pub fn scratch_needed<R>(&self, calls: impl FnOnce(&Context) -> Result<R>) -> Result<usize> {
        // SAFETY: the model is live, and this is the destructor for what the constructor makes.
        let handle = unsafe {
            Handle::create(sys::askew_context_free, |context| {
                sys::askew_context_create_dry_run(self.as_ptr(), context)
            })
        }?;
        let dry_run = Self { handle, host_loop: self.host_loop.clone(), device: self.device };
        calls(&dry_run)?;
        Ok(dry_run.scratch_peak())
    }

    pub(crate) fn as_ptr(&self) -> *mut sys::askew_context {
        self.handle.as_ptr()
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Context")
            .field("device", &self.device)
            .field("num_threads", &self.num_threads())
            .field("scratch_size", &self.scratch_size())
            .finish_non_exhaustive()
    }
}

/// The options of a [`Context`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct ContextBuilder<'a> {
    device: Device,
    stream: Option<BorrowedStream>,
    num_threads: usize,
    scratch_limit: usize,
    host_loop: Option<HostLoop>,
    share_scratch: Option<&'a Context>,
}

impl<'a> ContextBuilder<'a> {
    /// Where work runs and new tensors live. The default is the CPU.
    pub fn device(self, device: Device) -> Self {
        Self { device, ..self }
    }

    /// Queues CUDA work on the caller's stream. By default, the context makes one of its own.
    ///
    /// ```compile_fail,E0133
    /// askew::Context::builder().stream(std::ptr::null_mut());
    /// ```
    ///
    /// # Safety
    /// `stream` is a `cudaStream_t` of the context's device, or null for the default stream. It
    /// outlives every context that this builder or a clone of it makes.
    ///
    /// If calls are captured in a CUDA graph, their context, tensors and layers live for as long as
    /// the graph may run, and no other graph of that context runs at the same time.
    pub unsafe fn stream(self, stream: *mut c_void) -> Self {
        Self { stream: Some(BorrowedStream(stream)), ..self }
    }

    /// The most threads that a call uses, its own included, up to 1024. The default, 0, is as many
    /// as CPU affinity and the container's quota allow.
    pub fn num_threads(self, num_threads: usize) -> Self {
        Self { num_threads, ..self }
    }

    /// The most bytes of scratch memory that one call may use. The default, 0, is no limit.
    ///
    /// Under a limit, a call takes a slower way to the same result if there is one. Otherwise it
    /// fails with [`Error::ScratchLimit`](crate::Error::ScratchLimit).
    pub fn scratch_limit(self, bytes: usize) -> Self {
        Self { scratch_limit: bytes, ..self }
    }

    /// Runs work on the application's threads instead of the context's own.
    ///
    /// `parallel_for(count, task)` should call `task(i)` for each `i` in `0..count`, in any order
    /// and on any threads. Results are right even if it does not: the calling thread does what is
    /// left. If it panics, the operator finishes without it, and then the panic goes on.
    ///
    /// ```
    /// let context = askew::Context::builder()
    ///     .num_threads(4)
    ///     .parallel_for(|count, task| {
    ///         std::thread::scope(|scope| {
    ///             for i in 0..count {
    ///                 scope.spawn(move || task(i));
    ///             }
    ///         });
    ///     })
    ///     .build()?;
    /// # Ok::<(), askew::Error>(())
    /// ```
    ///
    /// A task cannot outlive the loop:
    ///
    /// ```compile_fail,E0521
    /// askew::Context::builder().parallel_for(|_, task| {
    ///     std::thread::spawn(move || task(0));
    /// });
    /// ```
    pub fn parallel_for<F>(self, parallel_for: F) -> Self
    where
        F: Fn(usize, &(dyn Fn(usize) + Sync)) + Send + Sync + 'static,
    {
        Self { host_loop: Some(HostLoop::new(parallel_for)), ..self }
    }

    /// As [`parallel_for`](Self::parallel_for), for a pool whose size is known.
    #[cfg(feature = "rayon")]
    pub(crate) fn on_pool<F>(self, size: usize, parallel_for: F) -> Self
    where
        F: Fn(usize, &(dyn Fn(usize) + Sync)) + Send + Sync + 'static,
    {
        let size = size.min(ffi::count(sys::ASKEW_MAX_THREADS));
        let num_threads = if self.num_threads == 0 { size } else { self.num_threads };
        self.num_threads(num_threads).parallel_for(parallel_for)
    }

    /// Uses the scratch memory of `other`, on the same device, which makes a short-lived context
    /// cheap. Once this one is built, either may be dropped first.
    pub fn share_scratch(self, other: &'a Context) -> Self {
        Self { share_scratch: Some(other), ..self }
    }

    /// Makes the context.
    pub fn build(self) -> Result<Context> {
        let device = self.device;
        let mut options = sys::askew_context_options {
            struct_size: ffi::struct_size::<sys::askew_context_options>(),
            device: device.to_raw(),
            num_threads: ffi::int(self.num_threads, "num_threads")?,
            scratch_limit: raw_limit(self.scratch_limit),
            parallel_for: None,
            host_data: ptr::null_mut(),
            share_scratch: self.share_scratch.map_or(ptr::null_mut(), Context::as_ptr),
            stream: self.stream.map_or(ptr::null_mut(), |stream| stream.0),
            borrow_stream: self.stream.is_some().into(),
        };
        if let Some(host_loop) = &self.host_loop {
            host_loop.install(&mut options);
        }
        // SAFETY: `share_scratch` is borrowed for this call, the new context keeps the loop alive,
        // and whoever gave the stream vouched for it. This is the destructor for what the
        // constructor makes.
        let handle = unsafe {
            Handle::create(sys::askew_context_free, |context| {
                sys::askew_context_create(&options, context)
            })
        }?;
        Ok(Context { handle, host_loop: self.host_loop, device })
    }
}

/// A limit that is too large for C is as good as the largest that is not.
fn raw_limit(bytes: usize) -> i64 {
    i64::try_from(bytes).unwrap_or(i64::MAX)
}
