//! Threads, the host's loop and scratch memory.

use std::panic::{self, RefUnwindSafe, UnwindSafe};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock, Weak};
use std::thread;

use askew::{Context, DeformConv2dLayer, Error, ForeignTensor, Result};
use askew::{Tensor, TensorView, TensorViewMut};

use crate::support::{Workload, assert_rejected};

const _: () = {
    const fn crosses_threads<T: Send + Sync>() {}
    crosses_threads::<(Context, DeformConv2dLayer<f32>, Error)>();
    crosses_threads::<(Tensor<u8>, ForeignTensor<u8>, TensorView<u8>, TensorViewMut<u8>)>();
    const fn survives_a_panic<T: UnwindSafe + RefUnwindSafe>() {}
    survives_a_panic::<(Context, DeformConv2dLayer<f32>, Tensor<u8>, TensorView<u8>, Error)>();
};

fn with_loop(
    parallel_for: impl Fn(usize, &(dyn Fn(usize) + Sync)) + Send + Sync + 'static,
) -> Result<Context> {
    Context::builder().num_threads(3).parallel_for(parallel_for).build()
}

#[test]
fn too_many_threads_are_refused() {
    assert_rejected(Context::builder().num_threads(1025).build(), "num_threads: ");
    assert_rejected(Context::builder().num_threads(usize::MAX).build(), "num_threads: ");
}

#[test]
fn threads_share_one_context_and_one_layer() -> Result<()> {
    let (work, context) = (Workload::new(), Context::builder().num_threads(3).build()?);
    let expected = work.on_one_thread();
    thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| assert!(work.run(&context).unwrap() == expected));
        }
    });
    Ok(())
}

#[test]
fn the_hosts_loop_runs_the_work_and_is_dropped_with_the_context() -> Result<()> {
    let (work, tasks) = (Workload::new(), Arc::new(AtomicUsize::new(0)));
    let counted = Arc::clone(&tasks);
    let context = with_loop(move |count, task| {
        counted.fetch_add(count, Relaxed);
        thread::scope(|scope| (0..count).for_each(|i| drop(scope.spawn(move || task(i)))));
    })?;
    assert!(work.run(&context)? == work.on_one_thread());
    assert!(tasks.load(Relaxed) >= 2);
    drop(context);
    assert_eq!(Arc::strong_count(&tasks), 1);
    Ok(())
}

#[test]
fn a_wrong_loop_gives_the_right_result() -> Result<()> {
    let work = Workload::new();
    let idle = with_loop(|_, _| {})?;
    let eager = with_loop(|count, task| [0, 0, count, usize::MAX, 1].into_iter().for_each(task))?;
    assert!(work.run(&idle)? == work.on_one_thread());
    assert!(work.run(&eager)? == work.on_one_thread());
    Ok(())
}

#[test]
fn a_panic_in_the_loop_reaches_the_caller_and_spares_the_context() -> Result<()> {
    let (work, entries) = (Workload::new(), AtomicUsize::new(0));
    let context = with_loop(move |count, task| {
        if entries.fetch_add(1, Relaxed) == 0 {
            panic::resume_unwind(Box::new(42_u8));
        }
        (0..count).for_each(task);
    })?;
    let payload = panic::catch_unwind(|| work.run(&context)).unwrap_err();
    assert_eq!(payload.downcast_ref(), Some(&42_u8));
    assert!(work.run(&context)? == work.on_one_thread());
    Ok(())
}

#[test]
fn the_loop_may_call_its_own_context() -> Result<()> {
    let work = Arc::new(Workload::new());
    let nested = Arc::new(OnceLock::new());
    let context = Arc::new_cyclic(|context: &Weak<Context>| {
        let (context, work, nested) = (context.clone(), work.clone(), nested.clone());
        let entries = AtomicUsize::new(0);
        with_loop(move |count, task| {
            if entries.fetch_add(1, Relaxed) == 0 {
                nested.set(work.run(&context.upgrade().unwrap())).unwrap();
            }
            (0..count).for_each(task);
        })
        .unwrap()
    });
    let expected = work.on_one_thread();
    assert!(work.run(&context)? == expected);
    assert!(nested.get() == Some(&Ok(expected)));
    Ok(())
}

#[test]
fn reserving_what_a_call_needs_is_enough() -> Result<()> {
    let (work, context) = (Workload::new(), Context::cpu()?);
    let needed = context.scratch_needed(|context| work.run(context))?;
    assert!(needed > 0);
    assert_eq!(context.scratch_size(), 0);

    context.reserve_scratch(needed)?;
    let reserved = context.scratch_size();
    work.run(&context)?;
    assert_eq!((context.scratch_peak(), context.scratch_size()), (needed, reserved));
    Ok(())
}

#[test]
fn a_scratch_limit_refuses_a_call_until_it_is_lifted() -> Result<()> {
    let (work, context) = (Workload::new(), Context::builder().scratch_limit(16).build()?);
    assert!(matches!(work.run(&context), Err(Error::ScratchLimit { .. })));
    context.set_scratch_limit(usize::MAX)?;
    assert!(work.run(&context)? == work.on_one_thread());
    Ok(())
}

#[test]
fn shared_scratch_outlives_its_first_context() -> Result<()> {
    let first = Context::cpu()?;
    first.reserve_scratch(1 << 22)?;
    let second = Context::builder().share_scratch(&first).build()?;
    drop(first);
    assert!(second.scratch_size() >= 1 << 22);
    let work = Workload::new();
    assert!(work.run(&second)? == work.on_one_thread());
    Ok(())
}
