//! How candle's tensors go in and come out: strides, types and mistakes.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread;

use askew_candle::askew::{
    self, Border, Crop, Direction, GridSample, ImageToTensor, NmsQuads, QuadIou, RoiAlign,
    WarpPerspective,
};
use askew_candle::{DeformConv2d, DeformConv2dConfig, deform_conv2d, roi_align, warp_perspective};
use candle_core::{DType, Device, Result, Tensor, Var};
use candle_nn::VarBuilder;

use crate::support::{assert_close, assert_rejected, noise, tensor, values};

const CONV: askew::DeformConv2d = askew::DeformConv2d::new();

#[test]
fn sliced_permuted_and_broadcast_tensors_are_read_where_they_lie() -> Result<()> {
    let input = noise(&[3, 6, 7, 4], 1).narrow(0, 1, 2)?.narrow(2, 2, 5)?.permute((0, 3, 1, 2))?;
    let offset = noise(&[1, 2, 1, 5], 2).broadcast_as((2, 2, 6, 5))?;
    let weight = noise(&[4, 3, 1, 1], 3).transpose(0, 1)?;
    let got = deform_conv2d(&input, &offset, &weight, None, None, CONV)?;
    let [input, offset, weight] = [input, offset, weight].map(|t| t.force_contiguous().unwrap());
    assert_close(
        &got,
        &deform_conv2d(&input, &offset, &weight, None, None, CONV)?,
        1e-14,
        "output",
    );
    Ok(())
}

#[test]
fn every_floating_type_runs_and_16_bits_take_f32_positions() -> Result<()> {
    let (row, point) = (tensor(&[[[[10.0, 30.0]]]]), tensor(&[[[[0.25, 0.0]]]]));
    let [f16, bf16, f32, f64] = [DType::F16, DType::BF16, DType::F32, DType::F64];
    for (pixels, positions) in [(f64, f64), (f32, f32), (f16, f16), (f16, f32), (bf16, f32)] {
        let grid = Var::from_tensor(&point.to_dtype(positions)?)?;
        let output = askew_candle::grid_sample(&row.to_dtype(pixels)?, &grid, GridSample::new())?;
        assert_eq!((output.dtype(), values(&output)), (pixels, vec![25.0]));
        assert_eq!(values(output.backward()?.get(&grid).unwrap())[0], 20.0);
    }
    Ok(())
}

#[test]
fn photos_are_warped_normalised_and_cropped() -> Result<()> {
    let photo = tensor(&[[[0_u8], [10], [20], [30]]]);
    let shift = tensor(&[[[1.0, 0.0, 0.5], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]]);
    let warp = WarpPerspective::new([1, 4], Direction::OutputToInput).border_value(&[100.0]);
    let batch = Tensor::stack(&[photo.zeros_like()?, photo.clone()], 0)?;
    let warped = warp_perspective(&batch, &shift, Some(&tensor(&[1_u32])), warp)?;
    assert_eq!((warped.dtype(), values(&warped)), (DType::U8, vec![5.0, 15.0, 25.0, 65.0]));
    let see_through = warp.border(Border::Transparent).border_value(&[f64::NAN]);
    assert_rejected(warp_perspective(&batch, &shift, None, see_through), "border: ");

    let (planes, matrix) = askew_candle::image_to_tensor(&photo, ImageToTensor::new([1, 2]))?;
    assert_eq!((planes.dims(), values(&planes)), (&[1, 1, 2][..], vec![5.0, 25.0]));
    assert_eq!(values(&matrix)[..3], [2.0, 0.0, 0.5]);

    let quads = tensor(&[[[1.0, 0.0], [3.0, 0.0], [3.0, 1.0], [1.0, 1.0]]]);
    let (crops, widths) = askew_candle::crop_quads(&photo, &quads, Crop::quads([1, 2]))?;
    assert_eq!((values(&crops), widths.to_vec1::<i32>()?), (vec![10.0, 20.0], vec![2]));
    let crop = Crop::matrices([1, 2], Direction::OutputToInput);
    assert_eq!(values(&askew_candle::crop_matrices(&photo, &shift, crop)?.0), [5.0, 15.0]);
    Ok(())
}

#[test]
fn shapes_go_through_each_geometric_operator() -> Result<()> {
    let boxes = tensor(&[[0.0, 0.0, 8.0, 4.0, 0.0], [2.0, 0.0, 8.0, 4.0, 0.0]]);
    let quads = askew_candle::boxes_to_quads(&boxes)?;
    assert_eq!(values(&quads)[..4], [-4.0, -2.0, 4.0, -2.0]);
    assert_eq!(
        values(&askew_candle::quad_iou(&quads, &quads, QuadIou::new())?),
        [1.0, 0.6, 0.6, 1.0]
    );

    let (points, sets) = (quads.reshape((8, 2))?, tensor(&[0_u32, 4, 8]));
    assert_eq!(values(&askew_candle::min_area_rect(&points, Some(&sets))?), values(&boxes));
    assert_eq!(values(&askew_candle::min_area_rect(&points, None)?), [1.0, 0.0, 10.0, 4.0, 0.0]);

    let to = Tensor::stack(&[quads.get(1)?, quads.get(1)?.zeros_like()?], 0)?;
    let (matrices, valid) = askew_candle::perspective_transform(&quads, &to)?;
    assert_eq!(
        (&values(&matrices)[..3], valid.to_vec1::<u8>()?),
        (&[1.0, 0.0, 2.0][..], vec![1, 0])
    );

    let (scores, nms) = (tensor(&[0.1, 0.9]), NmsQuads::new(0.5));
    let kept = |labels| askew_candle::nms_quads(&quads, &scores, labels, nms)?.to_vec1::<i64>();
    let labels = tensor(&[3_u32, 4]);
    assert_eq!((kept(None)?, kept(Some(&labels))?), (vec![1], vec![1, 0]));
    assert_rejected(kept(Some(&scores)), "labels: expected integers");
    Ok(())
}

#[test]
fn shapes_are_found_fitted_and_mapped() -> Result<()> {
    let patch = Tensor::ones((6, 10), DType::F32, &Device::Cpu)?;
    let heatmap = patch.pad_with_zeros(0, 2, 2)?.pad_with_zeros(1, 3, 3)?;
    let find = askew::HeatmapToQuads::new();
    let (quads, scores) = askew_candle::heatmap_to_quads(&heatmap, find)?;
    let pixels = heatmap.flatten_all()?.to_vec1::<f32>()?;
    let view = askew::TensorView::new(&pixels, heatmap.dims()).unwrap();
    let want = find.forward(askew_candle::cpu_context()?, view).unwrap();
    assert_eq!(quads.to_vec3::<f32>()?, [want.0.as_quads().unwrap()[0].corners]);
    assert_eq!(scores.to_vec1::<f32>()?, want.1.as_slice().unwrap());
    let (precise, _) = askew_candle::heatmap_to_quads(&heatmap.to_dtype(DType::F64)?, find)?;
    assert_eq!((precise.dtype(), precise.dims()), (DType::F64, quads.dims()));

    let from = tensor(&[[[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]]]);
    let (shift, valid) = askew_candle::similarity_transform(&from, &(&from + 5.0)?)?;
    assert_eq!(valid.to_vec1::<u8>()?, [1]);
    let points = askew_candle::map_points(&from, &shift, askew::MapPoints::new())?;
    assert_close(&points, &(&from + 5.0)?, 1e-12, "points");
    let moved = askew_candle::map_quads(&quads, &shift, askew::MapQuads::new().inverse(true))?;
    assert_close(&moved, &(&quads - 5.0)?, 1e-6, "quads");
    let boxes = tensor(&[[1.0, 2.0, 8.0, 4.0, 0.0]]);
    let moved = askew_candle::map_boxes(&boxes, &shift, askew::MapBoxes::new())?;
    assert_close(&moved, &tensor(&[[6.0, 7.0, 8.0, 4.0, 0.0]]), 1e-12, "boxes");
    Ok(())
}

#[test]
fn empty_lists_give_empty_results() -> Result<()> {
    let (input, none) = (Var::from_tensor(&noise(&[1, 2, 3, 3], 1))?, noise(&[0, 5], 1));
    let pooled = roi_align(&input, &none, RoiAlign::new([2, 2]))?;
    assert_eq!(pooled.dims(), [0, 2, 2, 2]);
    assert_eq!(values(pooled.backward()?.get(&input).unwrap()), [0.0; 18]);
    let kept = askew_candle::nms_rotated(&none, &noise(&[0], 1), None, askew::NmsRotated::new(0.5));
    assert_eq!(kept?.dims(), [0]);
    Ok(())
}

#[test]
fn mistakes_name_the_argument() -> Result<()> {
    let (input, rois, pool) = (noise(&[1, 2, 3, 3], 1), noise(&[1, 5], 2), RoiAlign::new([1, 1]));
    assert_rejected(
        roi_align(&input, &rois.to_dtype(DType::F32)?, pool),
        "rois: expected F64, got F32",
    );
    assert_rejected(roi_align(&input.to_dtype(DType::U32)?, &rois, pool), "input: expected one of");
    assert_rejected(roi_align(&input, &input, pool), "rois: ");
    assert_rejected(askew_candle::rrect_to_quads(&tensor(1.0), 1.0), "rrects: ");

    let layer = |config| DeformConv2d::new(config, VarBuilder::zeros(DType::F64, &Device::Cpu));
    let config = DeformConv2dConfig::new(2, 4, [1, 1]);
    assert_rejected(layer(config.groups(0)), "groups: ");
    assert_rejected(layer(config.offset_groups(3)), "offset_groups: ");
    assert_rejected(layer(config.stride([0, 1])), "stride");
    assert_rejected(layer(DeformConv2dConfig::new(2, usize::MAX, [3, 3])), "config: ");
    assert_rejected(layer(config)?.forward(&input, &noise(&[1, 4, 3, 3], 1), None), "offset: ");
    Ok(())
}

#[test]
fn a_writer_does_not_deadlock_a_call_that_reads_one_tensor_twice() -> Result<()> {
    let (first, weight) = (noise(&[1, 2, 2, 2], 1), noise(&[1, 2, 1, 1], 2));
    let want = values(&deform_conv2d(&first, &first, &weight, None, None, CONV)?);
    let (shared, done) = (Var::from_tensor(&first)?, AtomicBool::new(false));
    let same = thread::scope(|scope| {
        scope.spawn(|| {
            while !done.load(Relaxed) {
                shared.set(&first).unwrap();
            }
        });
        let input = shared.as_detached_tensor();
        let run = || deform_conv2d(&input, &input, &weight, None, None, CONV);
        let same = (0..300).all(|_| run().is_ok_and(|output| values(&output) == want));
        done.store(true, Relaxed);
        same
    });
    assert!(same);
    Ok(())
}
