//! However a view is cut and rearranged, it reads and writes exactly the elements that it should.

use askew::{Context, Result, TensorView, TensorViewMut};
use proptest::collection::vec;
use proptest::prelude::*;

/// Each element of the buffer holds its own place.
const LENGTH: i32 = 300;

#[derive(Clone, Debug)]
enum Step {
    Narrow {
        axis: usize,
        start: usize,
        end: usize,
    },
    Select {
        axis: usize,
        index: usize,
    },
    Split {
        axis: usize,
        index: usize,
        second: bool,
    },
    Swap(usize, usize),
    Insert(usize),
    /// To `[rows, elements / rows]`.
    Reshape {
        rows: usize,
    },
}

fn step() -> impl Strategy<Value = Step> {
    let number = || prop_oneof![12 => 0..3_usize, 3 => 3..6_usize, 1 => Just(usize::MAX)];
    prop_oneof![
        (number(), 0..2_usize, number()).prop_map(|(axis, start, end)| Step::Narrow {
            axis,
            start,
            end
        }),
        (number(), number()).prop_map(|(axis, index)| Step::Select { axis, index }),
        (number(), number(), any::<bool>()).prop_map(|(axis, index, second)| Step::Split {
            axis,
            index,
            second
        }),
        (number(), number()).prop_map(|(a, b)| Step::Swap(a, b)),
        number().prop_map(Step::Insert),
        (1..5_usize).prop_map(|rows| Step::Reshape { rows }),
    ]
}

/// The size and stride of each axis: any at all, or those of a dense tensor with some reversed.
fn axes() -> impl Strategy<Value = Vec<(usize, isize)>> {
    let size = || prop_oneof![1 => Just(0), 20 => 1..5_usize];
    let stride = prop_oneof![20 => -30..30_isize, 1 => Just(isize::MIN), 1 => Just(isize::MAX)];
    let dense = vec((size(), prop::bool::weighted(0.2)), 0..5).prop_map(|axes| {
        let inner = |axis: usize| {
            axes[axis + 1..].iter().map(|&(size, _)| size as isize).product::<isize>()
        };
        let signed = |axis: usize| if axes[axis].1 { -inner(axis) } else { inner(axis) };
        (0..axes.len()).map(|axis| (axes[axis].0, signed(axis))).collect()
    });
    prop_oneof![vec((size(), stride), 0..5), dense]
}

fn indices(shape: &[usize]) -> Vec<Vec<usize>> {
    shape.iter().fold(vec![vec![]], |outer, &size| {
        outer.iter().flat_map(|index| (0..size).map(move |i| [index, &[i][..]].concat())).collect()
    })
}

fn swapped(rank: usize, a: usize, b: usize) -> Vec<usize> {
    (0..rank)
        .map(|axis| {
            if axis == a {
                b
            } else if axis == b {
                a
            } else {
                axis
            }
        })
        .collect()
}

/// A shape, and the place of each element in row-major order. It knows nothing of strides.
#[derive(Debug)]
struct Model {
    shape: Vec<usize>,
    places: Vec<i32>,
}

impl Model {
    fn new(shape: &[usize], strides: &[isize]) -> Option<Self> {
        let offset = |index: &Vec<usize>| {
            index.iter().zip(strides).map(|(&i, &s)| i as i128 * s as i128).sum()
        };
        let offsets: Vec<i128> = indices(shape).iter().map(offset).collect();
        let lowest = offsets.iter().copied().min().unwrap_or(0);
        let place =
            |offset: &i128| i32::try_from(offset - lowest).ok().filter(|&place| place < LENGTH);
        Some(Self {
            shape: shape.into(),
            places: offsets.iter().map(place).collect::<Option<_>>()?,
        })
    }

    fn is_dense(&self) -> bool {
        self.places.windows(2).all(|pair| pair[1] == pair[0] + 1)
    }

    /// The model of `shape` whose element at each index is this one's at `source(index)`.
    fn gather(&self, shape: Vec<usize>, source: impl Fn(&mut Vec<usize>)) -> Self {
        let place = |mut index: Vec<usize>| {
            source(&mut index);
            self.places[index.iter().zip(&self.shape).fold(0, |flat, (i, size)| flat * size + i)]
        };
        Self { places: indices(&shape).into_iter().map(place).collect(), shape }
    }

    fn narrow(&self, axis: usize, start: usize, end: usize) -> Option<Self> {
        let mut shape = self.shape.clone();
        let size = shape.get_mut(axis).filter(|size| end <= **size)?;
        *size = end.checked_sub(start)?;
        Some(self.gather(shape, |index| index[axis] += start))
    }

    /// `None` if the step must be refused.
    fn after(&self, step: &Step) -> Option<Self> {
        let (rank, count, places) = (self.shape.len(), self.places.len(), self.places.clone());
        match *step {
            Step::Narrow { axis, start, end } => self.narrow(axis, start, end),
            Step::Select { axis, index } => {
                let mut slice = self.narrow(axis, index, index.checked_add(1)?)?;
                slice.shape.remove(axis);
                Some(slice)
            }
            Step::Split { axis, index, second: false } => self.narrow(axis, 0, index),
            Step::Split { axis, index, .. } => self.narrow(axis, index, *self.shape.get(axis)?),
            Step::Swap(a, b) => {
                let axes = swapped(rank, a, b);
                let shape = axes.iter().map(|&axis| self.shape.get(axis).copied());
                let source = |index: &mut Vec<usize>| {
                    *index = axes.iter().map(|&axis| index[axis]).collect()
                };
                Some(self.gather(shape.collect::<Option<_>>()?, source))
            }
            Step::Insert(axis) => (axis <= rank && rank < 8).then(|| Self {
                shape: [&self.shape[..axis], &[1], &self.shape[axis..]].concat(),
                places,
            }),
            Step::Reshape { rows } => (count % rows == 0 && self.is_dense())
                .then(|| Self { shape: vec![rows, count / rows], places }),
        }
    }
}

/// The two kinds of view have the same methods, but no trait for them.
macro_rules! stepper {
    ($name:ident, $view:ident) => {
        fn $name<'a>(view: $view<'a, i32>, step: &Step) -> Result<$view<'a, i32>> {
            let (rank, count) = (view.shape().len(), view.shape().iter().product::<usize>());
            match *step {
                Step::Narrow { axis, start, end } => view.narrow(axis, start..end),
                Step::Select { axis, index } => view.select(axis, index),
                Step::Split { axis, index, second: false } => Ok(view.split_at(axis, index)?.0),
                Step::Split { axis, index, .. } => Ok(view.split_at(axis, index)?.1),
                Step::Swap(a, b) => view.permute(&swapped(rank, a, b)),
                Step::Insert(axis) => view.insert_axis(axis),
                Step::Reshape { rows } => view.reshape(&[rows, count / rows]),
            }
        }
    };
}

stepper!(step_view, TensorView);
stepper!(step_view_mut, TensorViewMut);

proptest! {
    #![proptest_config(super::config(2000))]

    #[test]
    fn a_view_reads_the_elements_of_its_model(axes in axes(), steps in vec(step(), 1..10)) {
        let (context, data) = (Context::builder().num_threads(1).build()?, Vec::from_iter(0..LENGTH));
        let (shape, strides): (Vec<_>, Vec<_>) = axes.into_iter().unzip();
        let view = TensorView::with_strides(&data, &shape, &strides);
        let model = Model::new(&shape, &strides);
        prop_assert_eq!(view.is_ok(), model.is_some());
        let (Ok(mut view), Some(mut model)) = (view, model) else { return Ok(()) };

        for step in &steps {
            match (step_view(view, step), model.after(step)) {
                (Ok(next), Some(expected)) => (view, model) = (next, expected),
                (got, expected) => prop_assert!(got.is_err() && expected.is_none(), "{step:?}"),
            }
            prop_assert_eq!(view.shape(), &model.shape);
            let read = indices(&model.shape).into_iter().map(|index| view.get(&index));
            prop_assert_eq!(&read.collect::<Result<Vec<_>>>()?, &model.places);
            prop_assert_eq!(&view.to_tensor(&context)?.into_vec()?, &model.places);
            prop_assert_eq!(view.as_slice().ok(), model.is_dense().then_some(&model.places[..]));
        }
    }

    #[test]
    fn a_view_writes_the_elements_of_its_model_once_each(axes in axes(), steps in vec(step(), 0..6)) {
        let (context, mut data) = (Context::builder().num_threads(1).build()?, [-1; LENGTH as usize]);
        let (shape, strides): (Vec<_>, Vec<_>) = axes.into_iter().unzip();
        let Ok(mut view) = TensorViewMut::with_strides(&mut data, &shape, &strides) else {
            return Ok(());
        };
        let mut model = Model::new(&shape, &strides).expect("a view that is accepted is in bounds");
        for step in &steps {
            match model.after(step) {
                Some(expected) => (view, model) = (step_view_mut(view, step)?, expected),
                None => prop_assert!(step_view_mut(view.view_mut(), step).is_err(), "{step:?}"),
            }
        }
        let numbers = Vec::from_iter(0..model.places.len() as i32);
        view.copy_from(&context, TensorView::new(&numbers, &model.shape)?)?;

        let written: Vec<i32> = model.places.iter().map(|&place| data[place as usize]).collect();
        prop_assert_eq!(data.iter().filter(|&&value| value != -1).count(), numbers.len());
        prop_assert_eq!(written, numbers);
    }
}
