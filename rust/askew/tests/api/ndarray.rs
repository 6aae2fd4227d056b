//! The feature `ndarray`. Addresses show that nothing is copied.

use std::ptr;

use askew::{Context, DeformConv2d, Device, Result, Tensor, TensorView, TensorViewMut, Upsample};
use ndarray::{Array, Array2, Array4, ArrayD, ArrayRef4, Ix2, Ix3, Ix4, IxDyn, s};

use crate::support::{assert_rejected, noise};

fn numbers() -> Array4<f32> {
    Array::from_iter((0..120_u8).map(f32::from)).into_shape_with_order((2, 3, 4, 5)).unwrap()
}

#[test]
fn every_kind_of_view_goes_in_and_out_at_its_address() -> Result<()> {
    let (context, array) = (&Context::cpu()?, numbers());
    let row = array.slice(s![1, 2, 3, ..;-1]);
    for part in [
        array.view(),
        array.slice(s![1.., ..;2, 1..3, 1..]),
        array.slice(s![..;-1, .., ..;-2, 2..3;-1]),
        array.view().permuted_axes([0, 3, 1, 2]),
        row.broadcast((2, 3, 4, 5)).unwrap(),
    ] {
        let view = TensorView::from(part);
        assert_eq!((view.as_ptr(), view.strides()), (part.as_ptr(), part.strides()));
        assert!(view.to_tensor(context)?.as_slice()?.iter().eq(part));
        let back = view.into_array::<Ix4>()?;
        assert_eq!((back.as_ptr(), back), (part.as_ptr(), part));
    }
    Ok(())
}

#[test]
fn operators_take_arrays_and_write_between_anothers_elements() -> Result<()> {
    let (context, mut array) = (&Context::cpu()?, numbers());
    let mut want = array.clone();
    want.slice_mut(s![.., .., ..;-1, 1..;2]).assign(&array.slice(s![.., .., .., ..4;2]));

    let (input, output) = array.multi_slice_mut((s![.., .., .., ..4;2], s![.., .., ..;-1, 1..;2]));
    Upsample::new([1, 1]).forward_into(context, &input, output)?;
    assert_eq!(array, want);
    Ok(())
}

#[test]
fn a_convolution_of_arrays_is_that_of_their_copies() -> Result<()> {
    let (context, conv) = (&Context::cpu()?, DeformConv2d::new());
    let (input, weight) = (numbers(), noise(&[2, 3, 1, 1], 1.0, 1).into_array::<Ix4>()?);
    let shift = ndarray::array![[[0.25_f32]], [[-0.5]]];
    let (input, offset) =
        (input.slice(s![.., .., ..;-1, ..]), shift.broadcast((2, 2, 4, 5)).unwrap());
    let borrowed: &ArrayRef4<f32> = &weight;
    let mut got = Array4::zeros((2, 2, 4, 5));
    conv.forward_into(context, input, offset, borrowed, None, None, &mut got)?;

    let (input, offset) = (input.as_standard_layout(), offset.as_standard_layout());
    assert_eq!(
        got,
        conv.forward(context, &input, &offset, &weight, None, None)?.into_array::<Ix4>()?
    );
    assert!(got.sum() != 0.0);
    Ok(())
}

#[test]
fn a_writable_view_comes_out_reversed() -> Result<()> {
    let mut values = [0; 6];
    TensorViewMut::with_strides(&mut values, &[2, 3], &[1, -2])?.into_array::<Ix2>()?[[1, 0]] = 7;
    assert_eq!(values, [0, 0, 0, 0, 0, 7]);
    Ok(())
}

#[test]
fn strides_that_are_never_taken_do_not_reach_ndarray() -> Result<()> {
    let one = TensorView::with_strides(&[1, 2], &[1, 2], &[isize::MIN, 1])?;
    assert_eq!(one.into_array::<Ix2>()?, ndarray::array![[1, 2]]);
    let mut none = Array2::<u8>::zeros((0, 9));
    assert_eq!(TensorViewMut::from(&mut none).into_array::<IxDyn>()?.shape(), [0, 9]);
    assert_eq!(TensorView::from(&none).into_array::<Ix2>()?.slice(s![.., 8..]).len(), 0);
    Ok(())
}

#[test]
fn an_owned_array_hands_over_its_memory() -> Result<()> {
    let array = numbers().slice_move(s![..1, .., .., ..]);
    let (address, want) = (array.as_ptr(), array.to_owned());
    let tensor = Tensor::from_array(array)?;
    assert_eq!((tensor.view().as_ptr(), tensor.shape()), (address, want.shape()));
    let array = tensor.into_array::<Ix4>()?;
    assert_eq!((array.as_ptr(), array), (address, want));

    assert_rejected(Tensor::from_array(numbers().reversed_axes()), "array: expected row-major");
    assert_rejected(Tensor::from_array(numbers().slice_move(s![1, .., .., ..])), "array: ");
    Ok(())
}

#[test]
fn the_number_of_axes_is_checked() -> Result<()> {
    let mut deep = ArrayD::<f32>::zeros(vec![1; 9]);
    assert_rejected(TensorView::from_array(&deep), "shape: expected at most 8 axes");
    assert_rejected(TensorViewMut::from_array(&mut deep), "shape: expected at most 8 axes");
    assert_rejected(TensorView::from(&numbers()).into_array::<Ix3>(), "tensor: expected 3 axes");
    assert_rejected(Tensor::from_array(numbers())?.into_array::<Ix2>(), "tensor: expected 2 axes");
    Ok(())
}

#[test]
fn device_memory_never_becomes_an_array() -> Result<()> {
    // SAFETY: there are no elements.
    let view = unsafe {
        TensorViewMut::<u8>::from_raw_parts(ptr::null_mut(), &[0], &[1], Device::Cuda(0))
    }?;
    assert_rejected(view.view().into_array::<IxDyn>(), "tensor: expected one in host memory");
    assert_rejected(view.into_array::<IxDyn>(), "tensor: expected one in host memory");
    Ok(())
}
