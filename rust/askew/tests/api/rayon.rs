//! The feature `rayon`.

use std::panic;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Barrier, mpsc};

use askew::{Context, Result};
use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::support::Workload;

fn pool(threads: usize) -> Arc<ThreadPool> {
    Arc::new(ThreadPoolBuilder::new().num_threads(threads).build().unwrap())
}

#[test]
fn the_number_of_threads_is_the_pools_unless_it_is_set() -> Result<()> {
    let (five, builder) = (pool(5), Context::builder);
    assert_eq!(builder().rayon().build()?.num_threads(), rayon::current_num_threads());
    assert_eq!(five.install(|| builder().rayon().build())?.num_threads(), 5);
    assert_eq!(builder().rayon_pool(five.clone()).build()?.num_threads(), 5);
    assert_eq!(builder().num_threads(2).rayon_pool(five.clone()).build()?.num_threads(), 2);
    assert_eq!(builder().rayon_pool(five).num_threads(2).build()?.num_threads(), 2);
    Ok(())
}

#[test]
fn a_call_waits_for_the_given_pool() -> Result<()> {
    let (work, given, gate) = (Workload::new(), pool(2), Arc::new(Barrier::new(3)));
    let context = Context::builder().rayon_pool(given.clone()).build()?;

    // Both of its threads stay between two meetings.
    let held = Arc::clone(&gate);
    given.spawn_broadcast(move |_| (0..2).for_each(|_| _ = held.wait()));
    gate.wait();

    // The only thread of another pool gets to its next job only while it waits for the given one.
    let (sender, released) = mpsc::channel();
    let (result, waited) = pool(1).install(move || {
        rayon::spawn(move || _ = sender.send(gate.wait()));
        (work.run(&context), released.try_recv().is_ok())
    });
    assert!(waited && result? == Workload::new().on_one_thread());
    Ok(())
}

#[test]
fn calls_nest_in_the_same_pool_and_in_another() -> Result<()> {
    let (work, own) = (Workload::new(), pool(3));
    let expected = work.on_one_thread();
    let builder = Context::builder().num_threads(3);
    for context in [builder.clone().rayon().build()?, builder.rayon_pool(own.clone()).build()?] {
        let many = || (0..6).into_par_iter().all(|_| work.run(&context).unwrap() == expected);
        assert!(work.run(&context)? == expected);
        assert!(many() && own.install(many) && pool(1).install(many));
    }
    Ok(())
}

#[test]
fn eight_threads_of_a_pool_share_one_context_and_one_layer() -> Result<()> {
    let (work, eight, start) = (Workload::new(), pool(8), Barrier::new(8));
    let context = Context::builder().rayon_pool(eight.clone()).build()?;
    // Each thread has two calls, so one that waits for its first can steal another's second.
    let results = eight.broadcast(|_| {
        start.wait();
        rayon::join(|| work.run(&context), || work.run(&context))
    });
    let expected = Ok(work.on_one_thread());
    assert!(results.iter().all(|(first, second)| *first == expected && *second == expected));
    Ok(())
}

#[test]
fn a_panic_on_a_worker_reaches_only_the_call_that_it_worked_for() -> Result<()> {
    let (work, first) = (Workload::new(), AtomicBool::new(true));
    let builder = Context::builder().num_threads(3).parallel_for(move |count, task| {
        (0..count).into_par_iter().for_each(|index| {
            if index == 1 && first.swap(false, Relaxed) {
                panic::resume_unwind(Box::new(42_u8));
            }
            task(index);
        });
    });
    let (context, expected) = (builder.build()?, Ok(work.on_one_thread()));
    let outcomes = pool(8).broadcast(|_| panic::catch_unwind(|| work.run(&context) == expected));

    let (finished, panicked): (Vec<_>, Vec<_>) = outcomes.into_iter().partition(Result::is_ok);
    assert_eq!(finished.into_iter().flatten().collect::<Vec<_>>(), [true; 7]);
    assert_eq!(panicked[0].as_ref().unwrap_err().downcast_ref(), Some(&42_u8));
    Ok(())
}
