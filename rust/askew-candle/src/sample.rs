//! Resampling images: warps, grids, resizing and crops.

use askew::form::Regions;
use askew::{Crop, GridSample, ImageToTensor, Indices, Resize, WarpPerspective};
use candle_core::{Result, Tensor};

use crate::call::run;
use crate::lists::{rows, widened};
use crate::output::Written;

/// See [`WarpPerspective`], whose layout is NHWC unless it is set. `input` is `U8` or floating
/// point, and then it and `matrices` get gradients. There is no transparent border.
///
/// The graph keeps `warp`, so its border value is `'static`, as a literal such as `&[255.0]` is.
pub fn warp_perspective(
    input: &Tensor,
    matrices: &Tensor,
    matrix_index: Option<&Tensor>,
    warp: WarpPerspective<'static>,
) -> Result<Tensor> {
    // A border value may be NaN, which equals nothing.
    let plain = warp.border_value(&[]);
    if plain == plain.border(askew::Border::Transparent) {
        candle_core::bail!("border: expected one that does not read the output, got Transparent");
    }
    let index = widened(matrix_index, "matrix_index")?;
    let matrix_index = index.as_ref();
    let output = run(input, &[Some(matrices), matrix_index], |call| {
        let (context, shape) = (call.context(), warp.output_shape(input.dims(), matrices.dims())?);
        view!(call: matrix_index: i64);
        let index = matrix_index.map(Indices::from);
        with_type!(Pixel T = input => with_type!(Coordinate M = matrices => {
            view!(call: input: T, matrices: M);
            call.written(&shape, |out| warp.forward_into(context, input, matrices, index, out))
        }))
    })?;
    if input.dtype().is_int() {
        return Ok(output.detached());
    }

    let inputs = [Some(input), Some(matrices)];
    let (input, matrices) = (input.clone(), matrices.clone());
    output.with_gradients("warp_perspective", inputs, move |grad_output| {
        let (input, matrices, matrix_index) = (&input, &matrices, index.as_ref());
        run(input, &[Some(grad_output), Some(matrices), matrix_index], |call| {
            view!(call: matrix_index: i64);
            let (context, index) = (call.context(), matrix_index.map(Indices::from));
            with_type!(Float T = input => with_type!(Coordinate M = matrices => {
                let (mut x, mut m) = (call.gradient(input)?, call.gradient(matrices)?);
                view!(call: grad_output: T, input: T, matrices: M);
                let to = (x.view_mut()?, m.view_mut()?);
                warp.backward_into(context, grad_output, input, matrices, index, None, to.0, to.1)?;
                Ok([x.finish()?, m.finish()?])
            }))
        })
    })
}

/// See [`GridSample`]. Both tensors get gradients.
pub fn grid_sample(input: &Tensor, grid: &Tensor, sample: GridSample) -> Result<Tensor> {
    let output = run(input, &[Some(grid)], |call| {
        let shape = sample.output_shape(input.dims(), grid.dims())?;
        with_position_types!(T = input, G = grid => {
            view!(call: input: T, grid: G);
            call.written(&shape, |output| sample.forward_into(call.context(), input, grid, output))
        })
    })?;

    let inputs = [Some(input), Some(grid)];
    let (input, grid) = (input.clone(), grid.clone());
    output.with_gradients("grid_sample", inputs, move |grad_output| {
        let (input, grid) = (&input, &grid);
        run(input, &[Some(grad_output), Some(grid)], |call| {
            with_position_types!(T = input, G = grid => {
                let (mut x, mut g) = (call.gradient(input)?, call.gradient(grid)?);
                view!(call: grad_output: T, input: T, grid: G);
                let to = (x.view_mut()?, g.view_mut()?);
                sample.backward_into(call.context(), grad_output, input, grid, to.0, to.1)?;
                Ok([x.finish()?, g.finish()?])
            })
        })
    })
}

/// See [`Resize`], whose layout is NHWC unless it is set. `input` is `U8` or floating point. It has
/// no gradient.
pub fn resize(input: &Tensor, resize: Resize) -> Result<Tensor> {
    let output = run(input, &[], |call| {
        let shape = resize.output_shape(input.dims())?;
        with_type!(Pixel T = input => {
            view!(call: input: T);
            call.written(&shape, |output| resize.forward_into(call.context(), input, output))
        })
    })?;
    output.without_gradients("resize", [input])
}

/// See [`ImageToTensor`]. `image` is `U8`. It gives the `F32` tensor, and the `F64` matrix from its
/// pixels to the image's.
pub fn image_to_tensor(image: &Tensor, convert: ImageToTensor<'_>) -> Result<(Tensor, Tensor)> {
    run(image, &[], |call| {
        let mut tensor = call.output::<f32>(&convert.output_shape(image.dims())?)?;
        let mut matrix = call.output(&[3, 3])?;
        view!(call: image: u8);
        convert.forward_into(
            call.context(),
            image,
            tensor.view_mut()?,
            Some(matrix.view_mut()?),
        )?;
        Ok((tensor.finish()?.detached(), matrix.finish()?.detached()))
    })
}

/// See [`Crop::quads`]. It gives the `F32` batch and the `I32` widths, and no gradients.
pub fn crop_quads(image: &Tensor, quads: &Tensor, crop: Crop<'_>) -> Result<(Tensor, Tensor)> {
    let (batch, widths) = crops(image, quads, crop)?;
    Ok((batch.without_gradients("crop_quads", [quads])?, widths))
}

/// See [`Crop::matrices`]. It gives the `F32` batch and the `I32` widths, and no gradients.
pub fn crop_matrices(
    image: &Tensor,
    matrices: &Tensor,
    crop: Crop<'_, askew::form::Matrices>,
) -> Result<(Tensor, Tensor)> {
    let (batch, widths) = crops(image, matrices, crop)?;
    Ok((batch.without_gradients("crop_matrices", [matrices])?, widths))
}

fn crops(
    image: &Tensor,
    regions: &Tensor,
    crop: Crop<'_, impl Regions>,
) -> Result<(Written, Tensor)> {
    run(image, &[Some(regions)], |call| {
        let count = rows(regions);
        let (context, shape) = (call.context(), crop.output_shape(image.dims(), count)?);
        let mut widths = call.output(&[count])?;
        let to = Some(widths.view_mut()?);
        let batch = with_type!(Coordinate C = regions => {
            view!(call: image: u8, regions: C);
            call.written(&shape, |out| crop.forward_into(context, image, regions, None, out, to, None))
        })?;
        Ok((batch, widths.finish()?.detached()))
    })
}
