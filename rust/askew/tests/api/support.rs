//! Data and assertions that several test modules use.

use std::fmt::Debug;
use std::io::{self, Write};
use std::{env, thread};

use askew::{Context, DeformConv2d, DeformConv2dLayer, Error, Result, Tensor};

/// A tensor of values spread over `-scale..scale`, the same on every run.
pub fn noise(shape: &[usize], scale: f32, seed: u64) -> Tensor<f32> {
    let mut state = seed;
    let values = (0..shape.iter().product::<usize>()).map(|_| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(0x9e37_79b9);
        ((state >> 40) as f32 / (1 << 23) as f32 - 1.0) * scale
    });
    Tensor::from_vec(values.collect(), shape).unwrap()
}

/// A context on the first GPU. Without one the test is skipped, unless `ASKEW_REQUIRE_GPU` is set.
pub fn gpu() -> Option<Context> {
    match Context::cuda(0) {
        Err(Error::DeviceUnavailable { message: reason, .. })
            if env::var_os("ASKEW_REQUIRE_GPU").is_none() =>
        {
            skip(&reason);
            None
        }
        context => Some(context.unwrap()),
    }
}

/// One on the CPU, and one on a GPU if there is one.
pub fn contexts() -> Vec<Context> {
    [Context::cpu().unwrap()].into_iter().chain(gpu()).collect()
}

/// Says why this test checks nothing here. The harness would hide an `eprintln!`.
pub fn skip(reason: &str) {
    let test = thread::current();
    let line = format!("skipped {}: {reason}\n", test.name().unwrap_or("a test"));
    io::stderr().write_all(line.as_bytes()).unwrap();
}

#[track_caller]
pub fn assert_rejected<T: Debug>(result: Result<T>, start: &str) {
    match result {
        Err(Error::InvalidArgument { message, .. }) if message.starts_with(start) => {}
        other => panic!("expected an invalid argument that starts {start:?}, got {other:?}"),
    }
}

/// A call that is large enough to be shared between threads.
pub struct Workload {
    layer: DeformConv2dLayer<f32>,
    input: Tensor<f32>,
    offset: Tensor<f32>,
}

impl Workload {
    pub fn new() -> Self {
        let weight = noise(&[32, 32, 3, 3], 1.0, 1);
        let conv = DeformConv2d::new().padding([1, 1]);
        Self {
            layer: conv.prepare(&Context::cpu().unwrap(), weight.view(), None).unwrap(),
            input: noise(&[2, 32, 48, 48], 1.0, 2),
            offset: noise(&[2, 18, 48, 48], 3.0, 3),
        }
    }

    pub fn run(&self, context: &Context) -> Result<Vec<f32>> {
        self.layer.forward(context, self.input.view(), self.offset.view(), None)?.into_vec()
    }

    /// What every other way of running it must equal, bit for bit.
    pub fn on_one_thread(&self) -> Vec<f32> {
        self.run(&Context::builder().num_threads(1).build().unwrap()).unwrap()
    }
}
