//! Running operators on rayon's threads.

use std::sync::Arc;

use rayon::ThreadPool;
use rayon::prelude::*;

use crate::ContextBuilder;

impl ContextBuilder<'_> {
    /// Runs work on rayon's current pool: the one that the calling thread belongs to, or else the
    /// global one. The context starts no threads of its own, and may be called from inside a
    /// parallel iterator.
    ///
    /// Unless [`num_threads`](Self::num_threads) is set, it is that of the pool that is current now.
    ///
    /// ```
    /// use askew::{Context, Result, Tensor, Upsample};
    /// use rayon::prelude::*;
    ///
    /// let context = Context::builder().rayon().build()?;
    /// let frames = [1.0_f32, 2.0].map(|value| Tensor::from_vec(vec![value], &[1; 4]).unwrap());
    /// let enlarge = |frame| Upsample::new([512, 512]).forward(&context, frame);
    /// let large: Vec<_> = frames.par_iter().map(enlarge).collect::<Result<_>>()?;
    /// assert_eq!(large[1].as_slice()?, [2.0; 512 * 512]);
    /// # Ok::<(), askew::Error>(())
    /// ```
    pub fn rayon(self) -> Self {
        self.on_pool(rayon::current_num_threads(), for_each)
    }

    /// As [`rayon`](Self::rayon), on the given pool, whichever thread calls. A call that is too
    /// small to share runs on the calling thread.
    pub fn rayon_pool(self, pool: impl Into<Arc<ThreadPool>>) -> Self {
        let pool = pool.into();
        self.on_pool(pool.current_num_threads(), move |count, task| {
            pool.install(|| for_each(count, task));
        })
    }
}

/// Each task is one worker's turn, so none should queue behind another.
fn for_each(count: usize, task: &(dyn Fn(usize) + Sync)) {
    (0..count).into_par_iter().with_max_len(1).for_each(task);
}
