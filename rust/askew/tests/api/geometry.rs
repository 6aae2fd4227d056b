//! Rotated boxes and quads.

use askew::{
    BoxIouRotated, Context, NmsQuads, NmsRotated, Quad, QuadIou, Result, RotatedBox, Tensor,
    TensorView, boxes_to_quads, min_area_rect, min_area_rect_into, perspective_transform,
    rrect_to_quads,
};

use crate::support::{assert_rejected, gpu};

fn row() -> Vec<RotatedBox<f64>> {
    [0.0, 2.0, 4.0].map(|x| RotatedBox::new(x, 0.0, 8.0, 4.0, 0.0)).into()
}

#[test]
fn slices_and_views_share_their_memory() -> Result<()> {
    let boxes = row();
    let view: TensorView<'_, f64> = (&boxes).into();
    assert_eq!((view.shape(), view.get(&[1, 0])?, view.get(&[2, 3])?), (&[3, 5][..], 2.0, 4.0));
    assert!(std::ptr::eq(view.as_boxes()?, boxes.as_slice()));
    assert_rejected(view.as_quads(), "view: expected a shape that ends in [4, 2]");

    let none: &[Quad] = &[];
    assert_eq!(TensorView::<f32>::from(none).shape(), [0, 4, 2]);
    Ok(())
}

#[test]
fn a_tensor_gives_its_memory_to_a_list() -> Result<()> {
    let tensor = Tensor::from_vec((0..40_u8).map(f32::from).collect(), &[40])?;
    let (address, tensor) = (tensor.view().as_ptr(), tensor.reshape(&[5, 4, 2])?);
    let quads = tensor.into_quads()?;
    assert_eq!((quads.len(), quads[4].corners[3]), (5, [38.0, 39.0]));
    assert_eq!(quads.as_ptr().cast(), address);

    // Its capacity is no whole number of boxes.
    let mut numbers = Vec::with_capacity(7);
    numbers.extend([0.0, 0.0, 8.0, 4.0, 0.0]);
    assert_eq!(Tensor::from_vec(numbers, &[5])?.into_boxes()?, row()[..1]);
    assert_rejected(Tensor::from_vec(vec![0.0; 8], &[8])?.into_quads(), "view: expected a shape");
    Ok(())
}

#[test]
fn quads_go_from_one_operator_to_the_next() -> Result<()> {
    let context = &Context::cpu()?;
    let corners = boxes_to_quads(context, &row())?;
    let quads = corners.view().as_quads()?;
    let iou = QuadIou::new().forward(context, &quads[..1], quads)?;
    assert_eq!(iou.as_slice()?, [1.0, 0.6, 1.0 / 3.0]);
    assert_eq!(perspective_transform(context, quads, quads)?.1.as_slice()?, [true; 3]);

    let nms = NmsQuads::new(0.5).max_kept(1);
    assert_eq!(nms.forward(context, quads, &[1.0, 3.0, 2.0], None)?.as_slice()?, [1]);

    let points = TensorView::new(corners.as_slice()?, &[12, 2])?;
    let offsets = Tensor::from_vec(vec![0_i64, 4, 8, 12], &[4])?;
    let offsets = Some((&offsets).into());
    let mut boxes = [RotatedBox::default(); 3];
    min_area_rect_into(context, points, offsets, &mut boxes)?;
    assert_eq!(boxes[..], row());
    assert_eq!(min_area_rect(context, points, offsets)?.view().as_boxes()?, row());
    Ok(())
}

#[test]
fn bad_arguments_are_named() -> Result<()> {
    let (context, boxes) = (&Context::cpu()?, &row());
    assert_rejected(NmsRotated::new(1.5).forward(context, boxes, &[0.0; 3], None), "iou_threshold");
    assert_rejected(NmsRotated::new(0.5).forward(context, boxes, &[0.0; 2], None), "scores");
    assert_rejected(NmsQuads::new(0.5).forward(context, boxes, &[0.0; 3], None), "quads");
    assert_rejected(BoxIouRotated::new().aligned(true).forward(context, boxes, &boxes[1..]), "b");
    assert_rejected(rrect_to_quads::<f64>(context, boxes, 1.0), "rrects");
    Ok(())
}

#[test]
fn kept_indices_stay_on_the_gpu() -> Result<()> {
    let Some(gpu) = &gpu() else { return Ok(()) };
    let boxes = TensorView::<f64>::from(&row()).to_tensor(gpu)?;
    let scores = TensorView::from(&[3.0, 2.0, 1.0]).to_tensor(gpu)?;
    let kept = NmsRotated::new(0.5).forward(gpu, boxes.view(), scores.view(), None)?;
    assert_eq!(kept.device(), gpu.device());
    assert_eq!(kept.view().to_host(gpu)?.as_slice()?, [0, 2]);
    Ok(())
}
