//! Lets the C library call a Rust parallel loop, and carries its panics around the C frames.

use std::any::Any;
use std::cell::Cell;
use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::panic::{self, AssertUnwindSafe, RefUnwindSafe, UnwindSafe};
use std::sync::Arc;

use crate::{ffi, sys};

thread_local! {
    /// The panic of the loop during this thread's current call. It never outlasts that call, so it
    /// needs no destructor; one would keep `dlclose` from unloading a library built on this crate.
    static PANIC: Cell<Option<ManuallyDrop<Box<dyn Any + Send>>>> = const { Cell::new(None) };
}

/// A closure in the form that `askew_context_options` takes. It must outlive the C context.
#[derive(Clone, Debug)]
pub(crate) struct HostLoop {
    closure: Arc<dyn Any + Send + Sync>,
    entry: sys::askew_parallel_for_fn,
}

// Results are right whatever the closure does, so also after it has panicked.
impl UnwindSafe for HostLoop {}
impl RefUnwindSafe for HostLoop {}

impl HostLoop {
    pub(crate) fn new<F>(closure: F) -> Self
    where
        F: Fn(usize, &(dyn Fn(usize) + Sync)) + Send + Sync + 'static,
    {
        Self { closure: Arc::new(closure), entry: Some(enter::<F>) }
    }

    pub(crate) fn install(&self, options: &mut sys::askew_context_options) {
        options.parallel_for = self.entry;
        options.host_data = Arc::as_ptr(&self.closure).cast::<c_void>().cast_mut();
    }
}

/// Goes on with the panic, if any, that the loop raised during the C call that has just returned.
pub(crate) fn resume_panic() {
    if let Some(payload) = PANIC.take() {
        panic::resume_unwind(ManuallyDrop::into_inner(payload));
    }
}

/// The library's work for one run of the loop.
struct Task {
    run: unsafe extern "C" fn(*mut c_void, i64),
    data: *mut c_void,
}

// SAFETY: context.h lets the loop call the task "in any order and on any threads".
unsafe impl Sync for Task {}

impl Task {
    fn call(&self, index: usize) {
        // SAFETY: a `Task` lives only inside `enter`, so the loop has not returned. The library
        // "ignores surplus tasks", so any index will do, any number of times.
        unsafe { (self.run)(self.data, i64::try_from(index).unwrap_or(i64::MAX)) }
    }
}

/// An `askew_parallel_for_fn`. The closure only borrows the task, so it cannot leave one running
/// or start one later, even by unwinding.
///
/// # Safety
/// `closure` points to a live `F`, and the other arguments come from the library.
unsafe extern "C" fn enter<F: Fn(usize, &(dyn Fn(usize) + Sync))>(
    closure: *mut c_void,
    count: i64,
    run: sys::askew_task_fn,
    data: *mut c_void,
) {
    let Some(run) = run else { return };
    // SAFETY: the caller's promise.
    let closure = unsafe { &*closure.cast::<F>() };
    let task = Task { run, data };

    // After a panic the rest of the call skips the loop, and the library does the work itself. So
    // no foreign code runs while a panic waits, and no nested call can take it for its own.
    let payload = PANIC.take().or_else(|| {
        let work = AssertUnwindSafe(|| closure(ffi::count(count), &|index| task.call(index)));
        panic::catch_unwind(work).err().map(ManuallyDrop::new)
    });
    PANIC.set(payload);
}
