//! Flattens a page that was photographed at an angle.

use askew::{Context, Direction, Interpolation, Quad, Tensor, WarpPerspective};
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
    let mut picture = warp.forward_image(context, photo, &matrix)?;
    let time = timing::measure(|| warp.forward_image_into(context, photo, &matrix, &mut picture))?;
    let summary = format!("cubic perspective warp of RGB to {width}x{height}: {time}");
    Ok(Outcome { picture, summary })
}

/// The `[1, 3, 3]` matrix that takes one set of corners to another.
pub fn matrix_between(context: &Context, from: &Corners, to: &Corners) -> Result<Tensor<f64>> {
    let (from, to) = ([Quad::new(from.centred())], [Quad::new(to.centred())]);
    let (matrix, valid) = askew::perspective_transform(context, &from, &to)?;
    if valid.as_slice()? != [true] {
        return Err("--corners: expected four corners, got three all but in line".into());
    }
    Ok(matrix)
}
