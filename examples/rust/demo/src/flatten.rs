//! Flattens a page that was photographed at an angle.

use askew::{Context, Direction, Interpolation, Tensor, TensorView, WarpPerspective};
use image::RgbImage;

use crate::corners::Corners;
use crate::{Outcome, Result, timing};

pub fn run(context: &Context, photo: &RgbImage, corners: &Corners) -> Result<Outcome> {
    let refuse = |problem: String| format!("--corners: {problem}");
    corners.require_near(photo.dimensions().into()).map_err(refuse)?;
    let [width, height] = corners.natural_size();
    if width == 0 || height == 0 {
        let problem = format!("expected a page at least a pixel each way, got {width}x{height}");
        return Err(refuse(problem).into());
    }

    let matrix = matrix_between(context, &Corners::of_size([width, height]), corners)?;
    let warp = WarpPerspective::new([height as usize, width as usize], Direction::OutputToInput)
        .interpolation(Interpolation::Cubic)
        .border_value(&[255.0]);
    let input = TensorView::new(photo, &shape_of(photo))?;
    let mut page = Tensor::zeros(context, &warp.output_shape(input.shape(), matrix.shape())?)?;
    let time = timing::measure(|| {
        warp.forward_into(context, input, matrix.view(), None, page.view_mut())
    })?;

    let picture = RgbImage::from_raw(width, height, page.into_vec()?);
    Ok(Outcome {
        picture: picture.expect("the warp was given this size"),
        summary: format!("cubic perspective warp of RGB to {width}x{height}: {time}"),
    })
}

/// The `[1, 3, 3]` matrix that takes one set of corners to another.
pub fn matrix_between(context: &Context, from: &Corners, to: &Corners) -> Result<Tensor<f64>> {
    let (from, to) = (from.centred(), to.centred());
    let from = TensorView::new(from.as_flattened(), &[1, 4, 2])?;
    let to = TensorView::new(to.as_flattened(), &[1, 4, 2])?;
    let (matrix, valid) = askew::perspective_transform(context, from, to)?;
    if valid.as_slice()? != [true] {
        return Err("--corners: expected four corners, got three all but in line".into());
    }
    Ok(matrix)
}

/// An image's buffer is an NHWC batch of one.
pub fn shape_of(image: &RgbImage) -> [usize; 4] {
    [1, image.height() as usize, image.width() as usize, 3]
}
