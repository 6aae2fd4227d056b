//! Region pooling: that each option reaches the library, and what only Rust has.

use askew::{
    Context, DeformPsRoiPool, DeformRoiPool, PsRoiAlign, PsRoiPool, Result, RoiAlign,
    RoiAlignRotated, Tensor, TensorView,
};

use crate::support::{assert_rejected, noise};

const BOXES: [f32; 10] = [1.0, 1.0, 2.5, 13.0, 11.0, 0.0, -2.0, 0.0, 9.5, 15.0];

fn dot(a: &Tensor<f32>, b: &Tensor<f32>) -> Result<f32> {
    Ok(a.as_slice()?.iter().zip(b.as_slice()?).map(|(a, b)| a * b).sum())
}

#[test]
fn each_backward_is_the_adjoint_of_its_forward() -> Result<()> {
    let context = Context::cpu()?;
    let input = noise(&[2, 12, 8, 9], 1.0, 1);
    let upright = TensorView::new(&BOXES, &[2, 5])?;
    macro_rules! check {
        ($operator:expr, $rois:expr) => {
            let operator = $operator.spatial_scale(0.5);
            let output = operator.forward(&context, input.view(), $rois)?;
            let gradient = operator.backward(&context, output.view(), input.shape(), $rois)?;
            let energy = dot(&output, &output)?;
            assert!(energy > 0.1 && (dot(&gradient, &input)? / energy - 1.0).abs() < 1e-4);
        };
    }
    check!(RoiAlign::new([2, 3]).sampling_ratio(2), upright);
    check!(PsRoiAlign::new([2, 3]), upright);
    check!(PsRoiPool::new([2, 3]), upright);
    let turned = TensorView::new(&[1.0_f32, 8.0, 7.0, 9.0, 5.0, 0.6], &[1, 6])?;
    check!(RoiAlignRotated::new([2, 3]).aligned(false).clockwise(false), turned);
    Ok(())
}

#[test]
fn deformable_pooling_with_no_offset_is_aligned_roi_align() -> Result<()> {
    let context = Context::cpu()?;
    let (input, rois) = (noise(&[2, 3, 16, 16], 1.0, 1), TensorView::new(&BOXES, &[2, 5])?);
    let pool = DeformRoiPool::new([2, 3]).sampling_ratio(3);
    let align = RoiAlign::new([2, 3]).sampling_ratio(3).aligned(true);
    let output = pool.forward(&context, input.view(), rois, None)?;
    assert_eq!(output.as_slice()?, align.forward(&context, input.view(), rois)?.as_slice()?);

    let gradients = pool.backward(&context, output.view(), input.view(), rois, None)?;
    let want = align.backward(&context, output.view(), input.shape(), rois)?;
    assert_eq!(gradients.input.as_slice()?, want.as_slice()?);
    assert!(gradients.offset.is_none());
    Ok(())
}

#[test]
fn bad_arguments_are_named() -> Result<()> {
    let context = Context::cpu()?;
    let (input, rois) = (noise(&[1, 12, 8, 9], 1.0, 1), TensorView::new(&BOXES, &[2, 5])?);
    let pool = DeformPsRoiPool::new([4, 4], 2).group_size([2, 3]).part_size([1, 2]);
    assert_eq!(pool.output_shape(input.shape(), rois.shape())?, [2, 2, 4, 4]);
    assert_rejected(pool.forward(&context, input.view(), rois, None), "rois: expected a whole");
    let offset = Some(input.view());
    assert_rejected(pool.forward(&context, input.view(), rois, offset), "offset");
    let huge = RoiAlign::new([1, 1]).sampling_ratio(usize::MAX);
    assert_rejected(huge.forward(&context, input.view(), rois), "sampling_ratio");
    Ok(())
}

#[cfg(feature = "half")]
#[test]
fn half_precision_takes_f32_boxes() -> Result<()> {
    let pixels = [1.0, 3.0].map(half::f16::from_f32);
    let input = TensorView::new(&pixels, &[1, 1, 1, 2])?;
    let rois = TensorView::new(&[0.0_f32, 0.0, 0.0, 1.0, 1.0], &[1, 5])?;
    let output = RoiAlign::new([1, 1]).forward(&Context::cpu()?, input, rois)?;
    assert_eq!(output.as_slice()?, [half::f16::from_f32(2.0)]);
    Ok(())
}

#[test]
fn no_parts_is_not_taken_for_the_default() {
    let pool = DeformPsRoiPool::new([2, 2], 1).part_size([0, 0]);
    assert_rejected(pool.output_shape(&[1, 1, 4, 4], &[1, 5]), "part_size: ");
}
