//! The feature `rayon`.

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
