//! Bends a picture with a deformable convolution whose offsets follow a twisting lens.

use askew::{Context, DeformConv2d, Tensor, TensorView, TensorViewMut};
use image::{DynamicImage, Rgb32FImage, RgbImage};

use crate::canvas::{self, Point};
use crate::sheet::{self, Panel};
use crate::timing;
use crate::{Outcome, Result};

/// Sharpens a little, to make up for the magnification.
const KERNEL: [f32; 9] = [-0.05, -0.1, -0.05, -0.1, 1.6, -0.1, -0.05, -0.1, -0.05];
const CENTRE_TAP: usize = 4;

pub fn run(context: &Context, image: RgbImage) -> Result<Outcome> {
    let (height, width) = (image.height() as usize, image.width() as usize);
    let shape = [1, 3, height, width];

    // Each colour is filtered by itself.
    let mut weight = [[[0.0; 9]; 3]; 3];
    (0..3).for_each(|colour| weight[colour][colour] = KERNEL);
    let weight = TensorView::new(weight.as_flattened().as_flattened(), &[3, 3, 3, 3])?;
    let layer = DeformConv2d::new().padding([1, 1]).prepare(context, weight, None)?;

    // An image's buffer is channels-last already, so askew takes it as it is.
    let pixels = DynamicImage::from(image.clone()).into_rgb32f();
    let input = TensorView::channels_last(&pixels, &shape)?;
    let offset = offsets(height, width)?;
    let mut result = Rgb32FImage::new(image.width(), image.height());
    let mut output = TensorViewMut::channels_last(&mut result, &shape)?;

    let time = timing::measure(|| layer.forward_into(context, input, &offset, None, &mut output))?;

    let grid = draw_grid(&image, offset.view())?;
    Ok(Outcome {
        picture: sheet::compose(&[
            Panel { caption: "Input", image },
            Panel { caption: "Sampling grid", image: grid },
            Panel { caption: "Result", image: DynamicImage::from(result).into_rgb8() },
        ]),
        summary: format!("3x3 deformable convolution of RGB at {width}x{height}: {time}"),
    })
}

/// Where the output at `point` looks in the input: the middle is turned and magnified, and the
/// effect fades towards the edges.
fn lens(point: Point, size: Point) -> Point {
    let [u, v] = [0, 1].map(|axis| (2.0 * point[axis] + 1.0) / size[axis] - 1.0);
    let strength = (1.0 - (u * u + v * v)).max(0.0).powi(2);
    let (sin, cos) = (0.9 * strength).sin_cos();
    let scale = 1.0 - 0.3 * strength;
    let moved = [scale * (u * cos - v * sin), scale * (u * sin + v * cos)];
    // Staying inside keeps the zeros around the image from showing at its edge.
    [0, 1].map(|axis| (((moved[axis] + 1.0) * size[axis] - 1.0) / 2.0).clamp(0.0, size[axis] - 1.0))
}

/// The offsets that send each tap through the lens: `[1, 18, H, W]`, y before x for each tap.
fn offsets(height: usize, width: usize) -> askew::Result<Tensor<f32>> {
    let plane = height * width;
    let mut values = vec![0.0; 2 * KERNEL.len() * plane];
    for (tap, planes) in values.chunks_mut(2 * plane).enumerate() {
        let (down, right) = planes.split_at_mut(plane);
        for pixel in 0..plane {
            let x = (pixel % width + tap % 3) as f32 - 1.0;
            let y = (pixel / width + tap / 3) as f32 - 1.0;
            let moved = lens([x, y], [width as f32, height as f32]);
            (right[pixel], down[pixel]) = (moved[0] - x, moved[1] - y);
        }
    }
    Tensor::from_vec(values, &[1, 2 * KERNEL.len(), height, width])
}

/// Draws, over the dimmed input, where evenly spaced rows and columns of the output took their
/// centre taps. It reads the very offsets that the operator was given.
fn draw_grid(image: &RgbImage, offset: TensorView<'_, f32>) -> askew::Result<RgbImage> {
    const SPACING: usize = 32;
    let (height, width) = (image.height() as usize, image.width() as usize);
    let sample = |row: usize, column: usize| -> askew::Result<Point> {
        let down = offset.get(&[0, 2 * CENTRE_TAP, row, column])?;
        let right = offset.get(&[0, 2 * CENTRE_TAP + 1, row, column])?;
        Ok([column as f32 + right, row as f32 + down])
    };
    let lines = |size: usize| (size.min(SPACING + size % SPACING) / 2..size).step_by(SPACING);

    let mut grid = image.clone();
    grid.iter_mut().for_each(|value| *value = *value / 5 * 2);
    let mut stroke =
        |points: Vec<Point>| canvas::line(&mut grid, &points, 0.7, [110.0, 220.0, 255.0]);
    for row in lines(height) {
        stroke((0..width).map(|column| sample(row, column)).collect::<askew::Result<_>>()?);
    }
    for column in lines(width) {
        stroke((0..height).map(|row| sample(row, column)).collect::<askew::Result<_>>()?);
    }
    for row in lines(height) {
        for column in lines(width) {
            canvas::dot(&mut grid, sample(row, column)?, 2.4, [255.0, 208.0, 84.0]);
        }
    }
    Ok(grid)
}
