//! Tensors and views, and above all the checks that keep safe code within its memory.

use askew::{Context, Device, Result, Tensor, TensorView, TensorViewMut};

use crate::support::assert_rejected;

#[test]
fn shapes_must_fit_their_data() {
    assert_rejected(Tensor::from_vec(vec![0_u8; 7], &[2, 3]), "data: expected 6 elements");
    assert_rejected(TensorViewMut::new(&mut [0_u8; 5], &[2, 3]), "data: ");
    assert_rejected(TensorView::channels_last(&[0_u8; 5], &[1, 2, 3]), "data: ");
    assert_rejected(TensorView::channels_last(&[0_u8; 5], &[5]), "shape: ");
    assert_rejected(TensorView::new(&[0_u8], &[1; 9]), "shape: expected at most 8 axes");
    // The product wraps to 0.
    assert_rejected(TensorView::<u8>::new(&[], &[usize::MAX / 2 + 1, 2]), "shape: ");
    assert_rejected(TensorView::<u8>::new(&[], &[0, usize::MAX]), "shape: ");
}

#[test]
fn strides_that_overflow_are_refused() {
    for stride in [isize::MAX, isize::MIN, isize::MAX / 2 + 1] {
        assert_rejected(TensorView::with_strides(&[0_u8; 4], &[3], &[stride]), "strides: ");
    }
    assert_rejected(TensorView::with_strides(&[0_u8; 4], &[2, 2], &[1]), "strides: ");
}

/// Every small layout, against a list of where its elements are.
#[test]
fn a_view_is_accepted_only_if_it_stays_in_bounds_and_writes_each_element_once() -> Result<()> {
    let context = Context::cpu()?;
    let data: Vec<i32> = (0..9).collect();
    let shapes = (1..=3).flat_map(|rows| (1..=3).map(move |columns| [rows, columns]));
    for shape @ [rows, columns] in shapes {
        for strides @ [down, right] in (-4..=4).flat_map(|a| (-4..=4).map(move |b| [a, b])) {
            let offsets = (0..rows as isize)
                .flat_map(|i| (0..columns as isize).map(move |j| i * down + j * right));
            let lowest = offsets.clone().min().unwrap();
            let places: Vec<i32> = offsets.map(|offset| (offset - lowest) as i32).collect();
            let in_bounds = places.iter().all(|&place| place < 9);
            let unique = (1..places.len()).all(|i| !places[..i].contains(&places[i]));

            let view = TensorView::with_strides(&data, &shape, &strides);
            assert_eq!(view.is_ok(), in_bounds, "{shape:?} {strides:?}");
            if let Ok(view) = view {
                assert_eq!(view.to_tensor(&context)?.as_slice()?, places);
                assert_eq!(view.get(&[rows - 1, columns - 1])?, places[places.len() - 1]);
                assert_eq!(
                    view.as_slice().is_ok(),
                    places.iter().copied().eq(0..places.len() as i32)
                );
            }
            let writable = TensorViewMut::with_strides(&mut [0; 9], &shape, &strides).is_ok();
            assert!(!writable || (in_bounds && unique), "{shape:?} {strides:?}");
        }
    }
    Ok(())
}

#[test]
fn a_reversed_view_with_gaps_can_be_written() -> Result<()> {
    let mut values = [0; 8];
    let mut view = TensorViewMut::with_strides(&mut values, &[2, 2], &[-5, 2])?.permute(&[1, 0])?;
    view.copy_from(&Context::cpu()?, TensorView::new(&[1, 2, 3, 4], &[2, 2])?)?;
    assert_rejected(view.into_slice(), "strides: ");
    assert_eq!(values, [2, 0, 4, 0, 0, 1, 0, 3]);
    Ok(())
}

#[test]
fn parts_of_a_view_stay_within_it() -> Result<()> {
    let view = TensorView::with_strides(&[1, 2, 3, 4, 5, 6], &[2, 3], &[-3, 1])?;
    let (top, bottom) = view.split_at(0, 1)?;
    assert_eq!((top.as_slice()?, bottom.as_slice()?), (&[4, 5, 6][..], &[1, 2, 3][..]));
    assert_eq!(view.split_at(0, 2)?.1.as_slice()?, []);

    assert_rejected(view.narrow(2, 0..1), "axis: ");
    assert_rejected(view.narrow(1, 1..4), "range: ");
    assert_rejected(view.narrow(1, std::ops::Range { start: 2, end: 1 }), "range: ");
    assert_rejected(view.split_at(1, 4), "index: ");
    assert_rejected(view.select(2, 0), "axis: ");
    assert_rejected(view.select(1, 3), "index: expected less than 3, got 3");
    assert_rejected(view.reshape(&[6]), "strides: expected row-major");
    assert_rejected(top.reshape(&[2, 2]), "shape: expected 3 elements, as in [1, 3], got [2, 2]");
    for axes in [&[0, 0][..], &[0, 2], &[0], &[0, 1, 2]] {
        assert_rejected(view.permute(axes), "axes: ");
    }
    for index in [&[2, 0][..], &[0, 3], &[0], &[0, 0, 0]] {
        assert_rejected(view.get(index), "index: ");
    }
    Ok(())
}

#[test]
fn scalars_and_empty_tensors_work() -> Result<()> {
    let context = Context::cpu()?;
    assert_eq!(TensorView::new(&[true], &[])?.to_tensor(&context)?.as_slice()?, [true]);
    assert_eq!(Tensor::<f64>::zeros(&context, &[3, 0])?.into_vec()?, []);
    assert_eq!(Tensor::<i64>::zeros(&context, &[2, 2])?.into_vec()?, [0; 4]);
    Ok(())
}

#[test]
fn device_memory_cannot_be_read_as_host_memory() -> Result<()> {
    let mut values = [0_u8; 4];
    // SAFETY: the view only claims to be on a GPU, and nothing reads it there.
    let mut view =
        unsafe { TensorViewMut::from_raw_parts(values.as_mut_ptr(), &[4], &[1], Device::Cuda(1)) }?;
    let message = "tensor: expected one in host memory, got one on cuda:1";
    assert_rejected(view.view().narrow(0, 1..2)?.get(&[0]), message);
    assert_rejected(view.view().as_slice(), message);
    assert_rejected(view.get_mut(&[0]), message);
    assert_rejected(view.into_slice(), message);
    Ok(())
}

#[test]
fn an_inserted_axis_moves_no_element() -> Result<()> {
    let view = TensorView::new(&[1, 2, 3, 4, 5, 6], &[2, 3])?;
    for (axis, shape) in [[1, 2, 3], [2, 1, 3], [2, 3, 1]].into_iter().enumerate() {
        let (got, want) = (view.insert_axis(axis)?, TensorView::new(view.as_slice()?, &shape)?);
        assert_eq!((got.shape(), got.strides()), (want.shape(), want.strides()));
        assert_eq!(got.as_ptr(), view.as_ptr());
    }
    assert_rejected(view.insert_axis(3), "axis: expected at most 2, got 3");
    assert_rejected(TensorView::new(&[1], &[1; 8])?.insert_axis(0), "shape: expected at most 8");
    Ok(())
}
