//! Resizing, and turning a photo into a tensor.

use askew::{
    Context, Fit, ImageToTensor, Interpolation, Layout, Resize, Result, TensorView, TensorViewMut,
};

use crate::support::assert_rejected;

const ROW: [u8; 4] = [0, 32, 64, 224];

#[test]
fn every_option_of_a_resize_arrives() -> Result<()> {
    let context = Context::cpu()?;
    let row = TensorView::new(&ROW, &[1, 1, 4, 1])?;
    let run = |resize: Resize| resize.forward(&context, row)?.into_vec();
    let halve = Resize::new([1, 2]);
    assert_eq!(run(halve)?, [16, 144]);
    assert_eq!(run(halve.interpolation(Interpolation::Nearest))?, [32, 224]);
    assert_eq!(run(halve.interpolation(Interpolation::Cubic))?, [13, 147]);
    assert_eq!(run(halve.antialias(true))?, [23, 128]);
    assert_eq!(run(halve.layout(Layout::Nchw))?, [48, 48]);
    Ok(())
}

#[test]
fn every_option_of_a_tensor_arrives() -> Result<()> {
    let context = Context::cpu()?;
    let pixel = TensorView::new(&[10_u8, 20, 30], &[1, 1, 3])?;
    let to_tensor = ImageToTensor::new([1, 3])
        .fit(Fit::Letterbox)
        .swap_rb(true)
        .mean(&[1.0, 2.0, 3.0])
        .std(&[1.0, 2.0, 0.5])
        .fill(&[5.0, 6.0, 7.0]);
    let (tensor, matrix) = to_tensor.forward(&context, pixel)?;
    assert_eq!(tensor.as_slice()?, [4.0, 29.0, 4.0, 2.0, 9.0, 2.0, 8.0, 14.0, 8.0]);
    assert_eq!(matrix.as_slice()?, [1.0, 0.0, -1.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]);
    assert_eq!(matrix.as_slice()?, to_tensor.matrix(pixel.shape())?.as_flattened());

    let mut channels_last = [0.0_f64; 9];
    let slot = TensorViewMut::with_strides(&mut channels_last, &[3, 1, 3], &[1, 9, 3])?;
    to_tensor.fit(Fit::LetterboxTopLeft).forward_into(&context, pixel, slot, None)?;
    assert_eq!(channels_last, [29.0, 9.0, 14.0, 4.0, 2.0, 8.0, 4.0, 2.0, 8.0]);
    Ok(())
}

#[test]
fn mistakes_are_named() -> Result<()> {
    let nearest = ImageToTensor::new([2, 2]).interpolation(Interpolation::Nearest);
    assert_rejected(nearest.antialias(true).output_shape(&[4, 4, 3]), "antialias");
    assert_rejected(nearest.fill(&[256.0]).matrix(&[4, 4, 3]), "fill");
    let row = TensorView::new(&ROW, &[1, 4, 1])?;
    assert_rejected(Resize::new([2, 2]).forward(&Context::cpu()?, row), "input");
    Ok(())
}
