//! Sampling at a grid: that each option reaches the library, and the gradients.

use askew::{Context, GridPadding, GridSample, Interpolation, Result, Tensor, TensorView};

use crate::support::{assert_rejected, contexts};

const ROW: [f32; 4] = [10.0, 20.0, 40.0, 80.0];

#[test]
fn each_option_changes_what_a_point_reads() -> Result<()> {
    // These are the columns 1.75, -1 and 4.5, or with aligned corners 1.6875, -0.375 and 3.75.
    let points = [0.125_f32, 0.0, -1.25, 0.0, 1.5, 0.0];
    let plain = GridSample::default();
    for context in &contexts() {
        let row = TensorView::new(&ROW, &[1, 1, 1, 4])?.to_tensor(context)?;
        let grid = TensorView::new(&points, &[1, 1, 3, 2])?.to_tensor(context)?;
        for (sample, want) in [
            (plain, [35.0, 0.0, 0.0]),
            (plain.mode(Interpolation::Nearest), [40.0, 0.0, 0.0]),
            (plain.padding_mode(GridPadding::Border), [35.0, 10.0, 80.0]),
            (plain.padding_mode(GridPadding::Reflection), [35.0, 10.0, 60.0]),
            (plain.align_corners(true), [33.75, 6.25, 20.0]),
        ] {
            let output = sample.forward(context, &row, &grid)?;
            assert_eq!(output.view().to_host(context)?.as_slice()?, want, "{sample:?}");
        }
    }
    Ok(())
}

#[test]
fn gradients_come_together_or_alone() -> Result<()> {
    let (context, sample) = (&Context::cpu()?, GridSample::new().align_corners(true));
    let row = TensorView::new(&ROW, &[1, 1, 1, 4])?;
    let grid = TensorView::new(&[0.5_f32, 0.0], &[1, 1, 1, 2])?;
    let upstream = TensorView::new(&[2.0], &[1; 4])?;

    // The point is column 2.25, and a unit of the grid is 1.5 columns.
    let gradients = sample.backward(context, upstream, row, grid)?;
    assert_eq!(gradients.input.as_slice()?, [0.0, 0.0, 1.5, 0.5]);
    assert_eq!(gradients.grid.as_slice()?, [2.0 * 40.0 * 1.5, 0.0]);

    let mut alone = Tensor::from_vec(vec![f32::NAN; 2], grid.shape())?;
    sample.backward_into(context, upstream, row, grid, None, Some(alone.view_mut()))?;
    assert_eq!(alone.as_slice()?, gradients.grid.as_slice()?);
    Ok(())
}

#[test]
fn bad_arguments_are_named() -> Result<()> {
    let (context, sample) = (&Context::cpu()?, GridSample::new());
    let row = TensorView::new(&ROW, &[1, 1, 1, 4])?;
    let grid = TensorView::new(&ROW, &[1, 1, 2, 2])?;
    assert_eq!(sample.output_shape(row.shape(), grid.shape())?, [1, 1, 1, 2]);
    assert_rejected(sample.forward(context, row, row), "grid");
    assert_rejected(sample.backward(context, row, row, grid), "grad_output");
    Ok(())
}

#[cfg(feature = "half")]
#[test]
fn half_precision_takes_an_f32_grid() -> Result<()> {
    let pixels = ROW.map(half::bf16::from_f32);
    let row = TensorView::new(&pixels, &[1, 1, 1, 4])?;
    let grid = TensorView::new(&[0.0_f32; 2], &[1, 1, 1, 2])?;
    let output = GridSample::new().forward(&Context::cpu()?, row, grid)?;
    assert_eq!(output.as_slice()?, [half::bf16::from_f32(30.0)]);
    Ok(())
}
