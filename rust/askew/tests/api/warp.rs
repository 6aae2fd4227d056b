//! Warps, their gradients and transforms. Every expected value is worked out by hand.

use askew::{
    Border, Context, Direction, Interpolation, Layout, Packing, Result, TensorView, TensorViewMut,
    WarpPerspective, perspective_transform,
};

use crate::support::{assert_rejected, gpu};

const IMAGE: [f32; 4] = [10.0, 20.0, 30.0, 60.0];
/// Output pixels 0 and 1 read (0.25, 0.25) and (1.25, 0.25).
const TILT: [f64; 9] = [2.25, 0.0, 0.25, 0.25, 1.0, 0.25, 1.0, 0.0, 1.0];

fn shift(x: f64) -> [f64; 9] {
    [1.0, 0.0, x, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0]
}

fn matrix(entries: &[f64; 9]) -> TensorView<'_, f64> {
    TensorView::new(entries, &[1, 3, 3]).unwrap()
}

fn row_of(width: usize) -> WarpPerspective<'static> {
    WarpPerspective::new([1, width], Direction::OutputToInput)
}

#[test]
fn a_perspective_blends_with_the_border() -> Result<()> {
    let context = Context::cpu()?;
    let floats = TensorView::new(&IMAGE, &[1, 2, 2, 1])?;
    let output = row_of(2).forward(&context, floats, matrix(&TILT), None)?;
    assert_eq!(output.as_slice()?, [18.75, 22.5]);

    let codes = TensorView::new(&[10_u8, 20, 30, 60], &[1, 1, 2, 2])?;
    let narrow = TILT.map(|entry| entry as f32);
    let narrow = TensorView::new(&narrow, &[1, 3, 3])?;
    let output = row_of(2).layout(Layout::Nchw).forward(&context, codes, narrow, None)?;
    assert_eq!((output.shape(), output.as_slice()?), (&[1, 1, 1, 2][..], &[19, 22][..]));
    Ok(())
}

#[test]
fn each_border_and_direction_reads_its_own_pixels() -> Result<()> {
    let context = Context::cpu()?;
    let image = TensorView::new(&[0_i8, 1, 2, 3], &[1, 1, 4, 1])?;
    for (border, want) in [
        (Border::Constant, [-7, -7, -7, 0, 1, 2, 3, -7, -7, -7]),
        (Border::Replicate, [0, 0, 0, 0, 1, 2, 3, 3, 3, 3]),
        (Border::Reflect, [2, 1, 0, 0, 1, 2, 3, 3, 2, 1]),
        (Border::Reflect101, [3, 2, 1, 0, 1, 2, 3, 2, 1, 0]),
        (Border::Wrap, [1, 2, 3, 0, 1, 2, 3, 0, 1, 2]),
        (Border::Transparent, [9, 9, 9, 0, 1, 2, 3, 9, 9, 9]),
    ] {
        for (direction, x) in [(Direction::OutputToInput, -3.0), (Direction::InputToOutput, 3.0)] {
            let warp =
                WarpPerspective::new([1, 10], direction).border(border).border_value(&[-7.0]);
            let mut got = [9; 10];
            let output = TensorViewMut::new(&mut got, &[1, 1, 10, 1])?;
            warp.forward_into(&context, image, matrix(&shift(x)), None, output)?;
            assert_eq!(got, want, "{border:?}, {direction:?}");
        }
    }
    Ok(())
}

#[test]
fn each_interpolation_weighs_its_own_taps() -> Result<()> {
    let context = Context::cpu()?;
    let image = TensorView::new(&[0.0, 0.0, 32.0, 0.0], &[1, 1, 4, 1])?;
    // Halfway, the cubic weights are -3, 19, 19 and -3 in 32.
    for (interpolation, want) in [
        (Interpolation::Nearest, [0.0, 32.0]),
        (Interpolation::Linear, [0.0, 16.0]),
        (Interpolation::Cubic, [-3.0, 19.0]),
    ] {
        let warp = row_of(2).interpolation(interpolation);
        assert_eq!(warp.forward(&context, image, matrix(&shift(0.5)), None)?.as_slice()?, want);
    }
    Ok(())
}

#[test]
fn an_index_of_either_width_picks_the_image() -> Result<()> {
    let context = Context::cpu()?;
    let images = TensorView::new(&[1_u8, 2, 3, 4], &[2, 1, 2, 1])?;
    let entries = [shift(0.0), shift(1.0), shift(1.0)];
    let matrices = TensorView::new(entries.as_flattened(), &[3, 3, 3])?;
    let (narrow, wide) =
        (TensorView::new(&[1, 0, 1], &[3])?, TensorView::new(&[1_i64, 0, 1], &[3])?);
    for index in [narrow.into(), wide.into()] {
        let output = row_of(1).forward(&context, images, matrices, Some(index))?;
        assert_eq!(output.as_slice()?, [3, 2, 4]);
    }
    let stray = TensorView::new(&[0, 2, 0], &[3])?.into();
    assert_rejected(row_of(1).forward(&context, images, matrices, Some(stray)), "matrix_index");
    Ok(())
}

#[test]
fn blocked_and_packed_forms_blend_each_channel() -> Result<()> {
    let (context, halfway) = (Context::cpu()?, shift(0.5));
    let halfway = matrix(&halfway);

    let blocks = TensorView::new(&[-100_i8, 0, 10, 127, 100, -8, 20, 125], &[1, 1, 1, 2, 4])?;
    let output = row_of(1).nchw4().forward(&context, blocks, halfway, None)?;
    assert_eq!(output.as_slice()?, [0, -4, 15, 126]);

    // The high channel goes from 15, or -1, to 3. The low one goes from 2 to 6.
    let bytes = [[0xF2_u8; 32], [0x36; 32]];
    for (packing, want) in [(Packing::Uint4, 0x94), (Packing::Int4, 0x14)] {
        let image = TensorView::new(bytes.as_flattened(), &[1, 1, 2, 32])?;
        let output = row_of(1).packed_nhwc(packing).forward(&context, image, halfway, None)?;
        assert_eq!(output.as_slice()?, [want; 32]);

        let image = TensorView::new(bytes.as_flattened(), &[1, 1, 1, 2, 32])?;
        let output = row_of(1).packed_nchw64(packing).forward(&context, image, halfway, None)?;
        assert_eq!(output.as_slice()?, [want; 32]);
    }
    Ok(())
}

#[test]
fn fused_forms_keep_the_layout_that_was_set() -> Result<()> {
    let (context, halfway) = (Context::cpu()?, shift(0.5));
    let planes = TensorView::new(&[0_u8, 4, 100, 104, 250, 254], &[1, 3, 1, 2])?;
    let warp = row_of(1).layout(Layout::Nchw);

    let output =
        warp.fused_f32_nchw(0.25, 100).forward(&context, planes, matrix(&halfway), None)?;
    assert_eq!(output.as_slice()?, [-24.5, 0.5, 38.0]);
    let output = warp.fused_i8_nchw4(100).forward(&context, planes, matrix(&halfway), None)?;
    assert_eq!(output.as_slice()?, [-98, 2, 127, 0]);
    Ok(())
}

#[test]
fn gradients_come_together_or_alone() -> Result<()> {
    let context = Context::cpu()?;
    let image = TensorView::new(&IMAGE, &[1, 2, 2, 1])?;
    let upstream = TensorView::new(&[0.0, 1.0], &[1, 1, 2, 1])?;
    let (warp, tilt) = (row_of(2), matrix(&TILT));

    let askew::WarpGradients { input: grad_input, matrices: grad_matrices, .. } =
        warp.backward(&context, upstream, image, tilt, None, None)?;
    assert_eq!(grad_input.as_slice()?, [0.0, 0.5625, 0.0, 0.1875]);
    assert_eq!(grad_matrices.as_slice()?, [-15.0, 0.0, -15.0, 15.0, 0.0, 15.0, 15.0, 0.0, 15.0]);

    // Over a background of 70, the slope along x is 70 - 30, and w is 2.
    let background = Some(TensorView::new(&[0.0, 70.0], &[1, 1, 2, 1])?);
    let mut got = [f64::NAN; 9];
    let only = Some(TensorViewMut::new(&mut got, &[1, 3, 3])?);
    let warp = warp.border(Border::Transparent);
    warp.backward_into(&context, upstream, image, tilt, None, background, None, only)?;
    assert_eq!(got[..3], [20.0, 0.0, 20.0]);
    Ok(())
}

#[test]
fn a_transform_flags_a_flat_quad_and_solves_the_rest() -> Result<()> {
    let square = [0.0_f32, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 1.0];
    let from = TensorView::with_strides(&square, &[2, 4, 2], &[0, 2, 1])?;
    // The first is the square over 1 + x. The second has three corners in line.
    let to = [[0.0, 0.0, 0.5, 0.0, 0.5, 0.5, 0.0, 1.0], [0.0, 0.0, 1.0, 0.0, 2.0, 0.0, 0.0, 1.0]];
    let to = TensorView::new(to.as_flattened(), &[2, 4, 2])?;

    let (matrices, valid) = perspective_transform(&Context::cpu()?, from, to)?;
    assert_eq!(valid.as_slice()?, [true, false]);
    let want = [[1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 0.0, 1.0], [0.0; 9]];
    for (got, want) in matrices.as_slice()?.iter().zip(want.as_flattened()) {
        assert!((got - want).abs() < 1e-12, "{matrices:?}");
    }
    Ok(())
}

#[test]
fn mistakes_are_errors_that_name_the_argument() -> Result<()> {
    let context = Context::cpu()?;
    let (image, tilt) = (TensorView::new(&[1_u8; 4], &[1, 2, 2, 1])?, matrix(&TILT));
    for (warp, start) in [
        (row_of(0), "size"),
        (row_of(usize::MAX), "size"),
        (row_of(1).border(Border::Transparent), "border: "),
        (row_of(1).border_value(&[1.0, 2.0]), "border_value"),
        (row_of(1).border_value(&[f64::NAN]), "border_value"),
    ] {
        assert_rejected(warp.forward(&context, image, tilt, None), start);
    }
    let inverted = WarpPerspective::new([1, 1], Direction::InputToOutput);
    assert_rejected(inverted.forward(&context, image, matrix(&[1.0; 9]), None), "matrices");
    assert_rejected(row_of(1).fused_f32_nchw(0.0, 0).forward(&context, image, tilt, None), "scale");
    assert_rejected(perspective_transform(&context, tilt, tilt), "from_quads: expected shape");
    Ok(())
}

#[cfg(feature = "half")]
#[test]
fn half_precision_pixels_have_full_precision_positions() -> Result<()> {
    use half::f16;

    let row = [f16::ZERO, f16::ONE].repeat(1500);
    let image = TensorView::new(&row, &[1, 1, 3000, 1])?;
    let output = row_of(3000).forward(&Context::cpu()?, image, matrix(&shift(0.25)), None)?;
    assert_eq!(output.as_slice()?, [0.25, 0.75].map(f16::from_f32).repeat(1500));
    Ok(())
}

#[test]
fn a_gpu_warps_and_reports_a_bad_index_late() -> Result<()> {
    let Some(gpu) = gpu() else { return Ok(()) };
    let image = TensorView::new(&IMAGE, &[1, 2, 2, 1])?.to_tensor(&gpu)?;
    let upstream = TensorView::new(&[0.0, 1.0], &[1, 1, 2, 1])?.to_tensor(&gpu)?;
    let (warp, tilt) = (row_of(2), matrix(&TILT).to_tensor(&gpu)?);

    let output = warp.forward(&gpu, image.view(), tilt.view(), None)?;
    assert_eq!(output.view().to_host(&gpu)?.as_slice()?, [18.75, 22.5]);
    let askew::WarpGradients { input: gradient, .. } =
        warp.backward(&gpu, upstream.view(), image.view(), tilt.view(), None, None)?;
    assert_eq!(gradient.view().to_host(&gpu)?.as_slice()?, [0.0, 0.5625, 0.0, 0.1875]);

    let stray = TensorView::new(&[1], &[1])?.to_tensor(&gpu)?;
    warp.forward(&gpu, image.view(), tilt.view(), Some(stray.view().into()))?;
    assert_rejected(gpu.synchronize(), "matrix_index");
    Ok(())
}
