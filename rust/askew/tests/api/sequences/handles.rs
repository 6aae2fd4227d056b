//! Contexts, layers and tensors may be made, mixed, dropped and forgotten in any order.

use std::{mem, thread};

use askew::{
    Context, DeformConv2d, DeformConv2dLayer, Error, ForeignTensor, Result, Tensor, TensorView,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

/// What an output holds before a call.
const UNTOUCHED: f32 = 0.25;

#[derive(Clone, Debug)]
enum Step {
    Context { threads: usize, hosted: bool, shares: Option<Index> },
    Layer { context: Index, weight: f32 },
    Image { side: usize },
    Export { image: Index },
    Limit { context: Index, bytes: usize },
    Reserve { context: Index, bytes: usize },
    Release { context: Index },
    Run { context: Index, layer: Index, image: Index, how: How },
    End { kind: u8, which: Index, forget: bool },
}

#[derive(Clone, Copy, Debug)]
enum How {
    Here,
    OnAnotherThread,
    Dry,
    IntoTooWide,
}

fn step() -> impl Strategy<Value = Step> {
    let (index, bytes) = (any::<Index>, || select(&[0, 1, 1 << 12, 1 << 22][..]));
    let how = select(&[How::Here, How::OnAnotherThread, How::Dry, How::IntoTooWide][..]);
    prop_oneof![
        2 => (1..4_usize, any::<bool>(), any::<Option<Index>>())
            .prop_map(|(threads, hosted, shares)| Step::Context { threads, hosted, shares }),
        2 => (index(), select(&[-1.0, 0.5, 2.0][..]))
            .prop_map(|(context, weight)| Step::Layer { context, weight }),
        // The largest is worth sharing between threads.
        2 => select(&[1, 2, 5, 17, 160][..]).prop_map(|side| Step::Image { side }),
        1 => index().prop_map(|image| Step::Export { image }),
        1 => (index(), bytes()).prop_map(|(context, bytes)| Step::Limit { context, bytes }),
        1 => (index(), bytes()).prop_map(|(context, bytes)| Step::Reserve { context, bytes }),
        1 => index().prop_map(|context| Step::Release { context }),
        6 => (index(), index(), index(), how)
            .prop_map(|(context, layer, image, how)| Step::Run { context, layer, image, how }),
        3 => (0..3_u8, index(), prop::bool::weighted(0.1))
            .prop_map(|(kind, which, forget)| Step::End { kind, which, forget }),
    ]
}

enum Image {
    Own(Tensor<f32>),
    Imported(ForeignTensor<f32>),
}

impl Image {
    fn view(&self) -> TensorView<'_, f32> {
        match self {
            Self::Own(tensor) => tensor.view(),
            Self::Imported(tensor) => tensor.view(),
        }
    }
}

/// What is alive, each with its model: a scratch limit, a weight, or pixels.
#[derive(Default)]
struct World {
    contexts: Vec<(Context, usize)>,
    layers: Vec<(DeformConv2dLayer<f32>, f32)>,
    images: Vec<(Image, Vec<f32>)>,
}

fn pick<T>(list: &[T], index: Index) -> Option<&T> {
    (!list.is_empty()).then(|| index.get(list))
}

fn take<T>(list: &mut Vec<T>, index: Index) -> Option<T> {
    (!list.is_empty()).then(|| list.remove(index.index(list.len())))
}

fn end<T>(list: &mut Vec<T>, index: Index, forget: bool) {
    let item = take(list, index);
    if forget {
        mem::forget(item);
    }
}

impl World {
    /// `None` if the step names something of which none is alive.
    fn take_step(&mut self, step: Step) -> Option<()> {
        match step {
            Step::Context { threads, hosted, shares } => {
                let mut builder = Context::builder().num_threads(threads);
                if hosted {
                    builder = builder.parallel_for(|count, task| (0..count).rev().for_each(task));
                }
                if let Some((other, _)) = shares.and_then(|other| pick(&self.contexts, other)) {
                    builder = builder.share_scratch(other);
                }
                self.contexts.push((builder.build().unwrap(), 0));
            }
            Step::Layer { context, weight } => {
                let ((context, _), weights) = (pick(&self.contexts, context)?, vec![weight]);
                let weights = TensorView::new(&weights, &[1; 4]).unwrap();
                self.layers
                    .push((DeformConv2d::new().prepare(context, weights, None).unwrap(), weight));
            }
            Step::Image { side } => {
                let pixels: Vec<f32> = (1..=side * side).map(|number| number as f32).collect();
                let tensor = Tensor::from_vec(pixels.clone(), &[1, 1, side, side]).unwrap();
                self.images.push((Image::Own(tensor), pixels));
            }
            Step::Export { image } => {
                let (Image::Own(tensor), pixels) = take(&mut self.images, image)? else {
                    return None;
                };
                // SAFETY: this is a new export, and nothing else has its elements.
                let imported = unsafe { ForeignTensor::from_dlpack(tensor.into_dlpack().unwrap()) };
                self.images.push((Image::Imported(imported.unwrap()), pixels));
            }
            Step::Limit { context, bytes } => {
                let (context, _) = take(&mut self.contexts, context)?;
                context.set_scratch_limit(bytes).unwrap();
                self.contexts.push((context, bytes));
            }
            Step::Reserve { context, bytes } => {
                let (context, limit) = pick(&self.contexts, context)?;
                let allowed = *limit == 0 || bytes <= *limit;
                assert_eq!(context.reserve_scratch(bytes).is_ok(), allowed);
                assert!(!allowed || context.scratch_size() >= bytes);
            }
            Step::Release { context } => {
                let (context, _) = pick(&self.contexts, context)?;
                context.release_scratch().unwrap();
                assert_eq!(context.scratch_size(), 0);
            }
            Step::Run { context, layer, image, how } => {
                let (context, layer) = (pick(&self.contexts, context)?, pick(&self.layers, layer)?);
                let result = run(context, layer, pick(&self.images, image)?, how).unwrap();
                self.images.extend(result);
            }
            Step::End { kind: 0, which, forget } => end(&mut self.contexts, which, forget),
            Step::End { kind: 1, which, forget } => end(&mut self.layers, which, forget),
            Step::End { which, forget, .. } => end(&mut self.images, which, forget),
        }
        Some(())
    }
}

/// Has each pixel read its right neighbour, and returns the new image if there is one.
fn run(
    (context, limit): &(Context, usize),
    (layer, weight): &(DeformConv2dLayer<f32>, f32),
    (image, pixels): &(Image, Vec<f32>),
    how: How,
) -> Result<Option<(Image, Vec<f32>)>> {
    let (input, side) = (image.view(), pixels.len().isqrt());
    let offset = TensorView::with_strides(&[0.0, 1.0], &[1, 2, side, side], &[0, 1, 0, 0])?;
    let width = side + usize::from(matches!(how, How::IntoTooWide));
    let mut output = Tensor::from_vec(vec![UNTOUCHED; side * width], &[1, 1, side, width])?;

    let mut call =
        |context: &Context| layer.forward_into(context, input, offset, None, &mut output);
    let outcome = match how {
        How::Here | How::IntoTooWide => call(context),
        How::OnAnotherThread => {
            thread::scope(|scope| scope.spawn(|| call(context)).join().unwrap())
        }
        How::Dry => context.scratch_needed(call).map(drop),
    };
    match (how, outcome) {
        (How::Here | How::OnAnotherThread, Ok(())) => {
            let shifted = pixels.chunks(side).flat_map(|row| row[1..].iter().chain(&[0.0]));
            let expected: Vec<f32> = shifted.map(|pixel| weight * pixel).collect();
            assert!(output.as_slice()? == expected);
            return Ok(Some((Image::Own(output), expected)));
        }
        (How::Dry, Ok(())) | (How::IntoTooWide, Err(Error::InvalidArgument { .. })) => {}
        (_, Err(Error::ScratchLimit { .. })) if *limit != 0 => {}
        unexpected => panic!("{unexpected:?}"),
    }
    assert!(output.as_slice()?.iter().all(|&value| value == UNTOUCHED));
    Ok(None)
}

proptest! {
    #![proptest_config(super::config(200))]

    #[test]
    fn any_order_of_calls_gives_right_results(steps in vec(step(), 1..60)) {
        let mut world = World::default();
        for step in steps {
            world.take_step(step);
        }
        world.contexts.clear();
        for (image, pixels) in &world.images {
            prop_assert!(image.view().as_slice()? == pixels);
        }
    }
}
