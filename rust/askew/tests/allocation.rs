//! What the crate asks of Rust's allocator. This is its own program because it replaces that.
//! The C++ suite counts the library's own allocations.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::ptr;

use askew::{
    Context, Crop, DeformConv2d, Direction, Error, ForeignTensor, Photos, Result, Tensor,
    TensorView, TensorViewMut, WarpPerspective, perspective_transform_into,
};

// Each test has its own thread, and so its own counts.
thread_local! {
    static ALLOCATED: Cell<usize> = const { Cell::new(0) };
    static FREED: Cell<usize> = const { Cell::new(0) };
    static LARGEST_GRANTED: Cell<usize> = const { Cell::new(usize::MAX) };
}

struct Counting;

// SAFETY: every request fails or goes to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if layout.size() > LARGEST_GRANTED.get() {
            return ptr::null_mut();
        }
        ALLOCATED.set(ALLOCATED.get() + layout.size());
        // SAFETY: the caller's promise.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        FREED.set(FREED.get() + layout.size());
        // SAFETY: the caller's promise.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

/// The bytes that `work` allocates and frees.
fn traffic(work: impl FnOnce() -> Result<()>) -> Result<(usize, usize)> {
    let before = (ALLOCATED.get(), FREED.get());
    work()?;
    Ok((ALLOCATED.get() - before.0, FREED.get() - before.1))
}

#[test]
fn views_queries_and_into_calls_allocate_nothing() -> Result<()> {
    let hosted = Context::builder().parallel_for(|count, task| (0..count).for_each(task));
    for context in [Context::cpu()?, hosted.num_threads(2).build()?] {
        let (ones, mut values) = (vec![1.0_f32; 32 * 64 * 64], vec![0.0; 32 * 62 * 62]);
        let offset = Tensor::zeros(&context, &[1, 18, 62, 62])?;
        let weight = TensorView::with_strides(&ones, &[32, 32, 3, 3], &[0; 4])?;
        let conv = DeformConv2d::new();
        let layer = conv.prepare(&context, weight, None)?;

        let bytes = traffic(|| {
            let input = TensorView::channels_last(&ones, &[1, 32, 64, 64])?;
            let mut output = TensorViewMut::new(&mut values, &layer.output_shape(input.shape())?)?;
            conv.forward_into(
                &context,
                input,
                offset.view(),
                weight,
                None,
                None,
                output.view_mut(),
            )?;
            layer.forward_into(&context, input, offset.view(), None, output)
        })?;
        assert_eq!(bytes, (0, 0));
        assert!(values.iter().all(|&value| value == 32.0 * 9.0));

        let input = TensorView::new(&ones, &[1, 32, 64, 64])?;
        let bytes = traffic(|| layer.forward(&context, input, offset.view(), None).map(drop))?;
        assert_eq!(bytes, (4 * values.len(), 4 * values.len()));
    }
    Ok(())
}

#[test]
fn ordinary_convolutions_into_views_allocate_nothing() -> Result<()> {
    let (context, conv) = (&Context::cpu()?, askew::Conv2d::new());
    let (mut output, mut gradient) = ([0.0], [0.0]);
    let input = TensorView::new(&[3.0_f32], &[1; 4])?;
    let weight = TensorView::new(&[2.0], &[1; 4])?;
    let layer = conv.prepare(context, weight, None)?;
    let bytes = traffic(|| {
        layer.forward_into(context, input, TensorViewMut::new(&mut output, &[1; 4])?)?;
        let grad_output = TensorView::new(&output, &[1; 4])?;
        let wanted = Some(TensorViewMut::new(&mut gradient, &[1; 4])?);
        conv.backward_into(context, grad_output, input, weight, wanted, None, None)
    })?;
    assert_eq!((bytes, output, gradient), ((0, 0), [6.0], [12.0]));
    Ok(())
}

#[test]
fn warps_and_crops_into_views_allocate_nothing() -> Result<()> {
    let context = &Context::cpu()?;
    let (mut entries, mut warped, mut gradient) = ([0.0; 9], [0.0], [0.0]);
    let (mut cropped, mut width) = ([0.0], [0]);
    let bytes = traffic(|| {
        let square = TensorView::new(&[0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0, 1.0], &[1, 4, 2])?;
        let mut matrix = TensorViewMut::new(&mut entries, &[1, 3, 3])?;
        perspective_transform_into(context, square, square, matrix.view_mut(), None)?;

        let warp = WarpPerspective::new([1, 1], Direction::InputToOutput).border_value(&[1.0]);
        let (image, matrix) = (TensorView::new(&[5.0], &[1; 4])?, matrix.view());
        warp.forward_into(context, image, matrix, None, TensorViewMut::new(&mut warped, &[1; 4])?)?;
        let grad_input = Some(TensorViewMut::new(&mut gradient, &[1; 4])?);
        warp.backward_into(context, image, image, matrix, None, None, grad_input, None)?;

        let crop = Crop::quads([1, 1]).mean(&[2.0]);
        let images = &[TensorView::new(&[9], &[1; 3])?; 64];
        let photos = Photos::Several { images, image_index: TensorView::new(&[63], &[1])?.into() };
        let output = TensorViewMut::new(&mut cropped, &[1; 4])?;
        crop.forward_into(context, photos, square, None, output, None, None)?;
        crop.measure_into(context, square, None, Some(TensorViewMut::new(&mut width, &[1])?), None)
    })?;
    assert_eq!(bytes, (0, 0));
    assert_eq!((warped, gradient, cropped, width), ([5.0], [5.0], [7.0], [1]));
    Ok(())
}

#[test]
fn geometry_into_slices_allocates_nothing() -> Result<()> {
    let context = &Context::cpu()?;
    let boxes = [0.0, 2.0, 4.0].map(|x| askew::RotatedBox::new(x, 0.0, 8.0, 4.0, 0.0));
    let (mut quads, mut kept, mut count) = ([askew::Quad::default(); 3], [0; 3], [0]);
    let bytes = traffic(|| {
        askew::boxes_to_quads_into(context, &boxes, &mut quads)?;
        let nms = askew::NmsQuads::new(0.5);
        nms.forward_into(context, &quads, &[3.0, 2.0, 1.0], None, &mut kept, &mut count)
    })?;
    assert_eq!(bytes, (0, 0));
    assert_eq!((kept, count), ([0, 2, -1], [2]));
    Ok(())
}

#[test]
fn running_out_of_memory_is_an_error() -> Result<()> {
    let context = Context::cpu()?;
    LARGEST_GRANTED.set(0);
    let result = Tensor::<f32>::zeros(&context, &[4]);
    LARGEST_GRANTED.set(usize::MAX);
    assert!(matches!(result, Err(Error::OutOfMemory { .. })));

    let result = Tensor::<f32>::zeros(&context, &[isize::MAX as usize]);
    assert!(matches!(result, Err(Error::InvalidArgument { .. })));
    Ok(())
}

#[test]
fn a_wrong_gradient_is_refused_before_results_are_allocated() -> Result<()> {
    let context = &Context::cpu()?;
    let ones =
        |shape: &[usize]| TensorView::with_strides(&[1.0_f32], shape, &[0; 4][..shape.len()]);
    let (large, wrong, one) = (ones(&[1, 1, 999, 999])?, ones(&[1, 2, 3, 4])?, ones(&[1; 4])?);
    let (offset, grid) = (ones(&[1, 2, 999, 999])?, ones(&[1, 1, 1, 2])?);
    let (rois, matrix, map) = (ones(&[0, 5])?, ones(&[1, 3, 3])?, ones(&[1, 999, 999, 5])?);
    let warp = WarpPerspective::new([1, 1], Direction::OutputToInput);
    let (allocated, _) = traffic(|| {
        for error in [
            DeformConv2d::new().backward(context, wrong, large, offset, one, None).err(),
            askew::Conv2d::new().backward(context, wrong, large, one).err(),
            askew::SeparableConv2d::new().backward(context, wrong, large, one, one).err(),
            askew::GridSample::new().backward(context, wrong, large, grid).err(),
            askew::Pool::new(askew::PoolKind::Max, [2, 2]).backward(context, wrong, large).err(),
            askew::RoiAlign::new([1, 1]).backward(context, wrong, large.shape(), rois).err(),
            askew::DeformRoiPool::new([1, 1]).backward(context, wrong, large, rois, None).err(),
            askew::rrect_to_quads_backward(context, wrong, map).err(),
            warp.backward(context, wrong, large, matrix, None, None).err(),
        ] {
            assert!(error.as_ref().is_some_and(|e| e.message().starts_with("grad_")), "{error:?}");
        }
        Ok(())
    })?;
    assert!(allocated < 10_000, "{allocated} bytes are more than the messages take");
    Ok(())
}

/// The error of a call that is granted no more than a megabyte at a time.
fn capped<R>(call: impl FnOnce() -> Result<R>) -> String {
    LARGEST_GRANTED.set(1 << 20);
    let error = call().err();
    LARGEST_GRANTED.set(usize::MAX);
    error.map_or("no error".into(), |error| error.to_string())
}

/// `$call` has a large output. With `$right` it asks for that, and with `$wrong` it does not.
macro_rules! assert_checked_first {
    ($name:ident = $right:expr, $wrong:expr => $call:expr) => {
        for ($name, start) in [($right, "output: no memory"), ($wrong, stringify!($name))] {
            let error = capped(|| $call);
            assert!(error.starts_with(start), "{}: {error}", stringify!($call));
        }
    };
}

#[test]
fn every_input_is_checked_before_a_large_output_is_allocated() -> Result<()> {
    use askew::*;

    fn filled<T: Element>(value: &'static [T], shape: &[usize]) -> TensorView<'static, T> {
        TensorView::with_strides(value, shape, &[0; 8][..shape.len()]).unwrap()
    }
    const SIDE: usize = 4096;
    const MANY: usize = SIDE * SIDE;
    let context = &Context::cpu()?;
    let ones = |shape: &[usize]| filled(&[1.0_f32], shape);
    let (large, one, odd) = (ones(&[1, 1, SIDE, SIDE]), ones(&[1; 4]), ones(&[7]));

    let (deform, offset) = (DeformConv2d::new(), ones(&[1, 2, SIDE, SIDE]));
    let layer = deform.prepare(context, one, None)?;
    assert_checked_first!(offset = offset, odd => layer.forward(context, large, offset, None));
    assert_checked_first!(mask = None, Some(odd) => layer.forward(context, large, offset, mask));
    assert_checked_first!(offset = offset, odd =>
        deform.forward(context, large, offset, one, None, None));
    assert_checked_first!(bias = None, Some(odd) =>
        deform.forward(context, large, offset, one, bias, None));
    assert_checked_first!(mask = None, Some(odd) =>
        deform.forward(context, large, offset, one, None, mask));
    assert_checked_first!(bias = None, Some(odd) =>
        Conv2d::new().forward(context, large, one, bias));
    assert_checked_first!(bias = None, Some(odd) =>
        DepthwiseConv2d::new().forward(context, large, one, bias));
    assert_checked_first!(bias = None, Some(odd) =>
        ConvTranspose2d::new().forward(context, large, one, bias));
    assert_checked_first!(bias = None, Some(odd) =>
        SeparableConv2d::new().forward(context, large, one, one, bias));

    let rois = filled(&[0.0_f32], &[MANY, 5]);
    assert_checked_first!(offset = None, Some(odd) =>
        DeformRoiPool::new([1, 1]).forward(context, one, rois, offset));
    assert_checked_first!(offset = None, Some(odd) =>
        DeformPsRoiPool::new([1, 1], 1).forward(context, one, rois, offset));

    let (photo, matrix, seven) = (filled(&[0_u8], &[1; 3]), ones(&[1, 3, 3]), &[0; 7]);
    let warp = WarpPerspective::new([SIDE; 2], Direction::OutputToInput);
    assert_checked_first!(matrix_index = None, Some(seven.into()) =>
        warp.forward(context, one, matrix, matrix_index));
    let (quads, flags) = (ones(&[MANY, 4, 2]), filled(&[false], &[7]));
    assert_checked_first!(half_turn = None, Some(flags) =>
        Crop::quads([1, 1]).forward(context, photo, quads, half_turn));
    assert_checked_first!(half_turn = None, Some(flags) =>
        Crop::quads([1, 1]).measure(context, quads, half_turn));
    assert_checked_first!(to_quads = quads, odd => perspective_transform(context, quads, to_quads));
    assert_checked_first!(to_points = quads, odd =>
        similarity_transform(context, quads, to_points));

    assert_checked_first!(matrices = matrix, odd =>
        MapQuads::new().forward(context, quads, matrices));
    assert_checked_first!(points = quads, rois => MapPoints::new().forward(context, points, matrix));
    assert_checked_first!(boxes = rois, quads => MapBoxes::new().forward(context, boxes, matrix));
    let scores = ones(&[MANY]);
    assert_checked_first!(scores = scores, odd =>
        NmsQuads::new(0.5).forward(context, quads, scores, None));

    // The shape queries of the rest see every input. None may take the check for a failure.
    let (columns, pool) = (Columns::new(Window::new([1, 1])), Pool::new(PoolKind::Max, [1, 1]));
    let (align, conv) = (RoiAlign::new([1, 1]), Conv2d::new().prepare(context, one, None)?);
    let (map, corners) = (ones(&[1, SIDE, SIDE, 5]), ones(&[1, SIDE, SIDE, 4, 2]));
    let sets = Some(filled(&[0], &[MANY]).into());
    for error in [
        capped(|| large.to_tensor(context)),
        capped(|| conv.forward(context, large)),
        capped(|| columns.forward(context, large)),
        capped(|| columns.backward(context, ones(&[1, 1, 1, 1, SIDE, SIDE]), [SIDE; 2])),
        capped(|| pool.forward(context, large)),
        capped(|| pool.backward(context, large, large)),
        capped(|| Upsample::new([1, 1]).forward(context, large)),
        capped(|| Upsample::new([1, 1]).backward(context, large)),
        capped(|| Resize::new([SIDE; 2]).forward(context, one)),
        capped(|| ImageToTensor::new([SIDE; 2]).forward(context, photo)),
        capped(|| GridSample::new().forward(context, one, ones(&[1, SIDE, SIDE, 2]))),
        capped(|| align.forward(context, one, rois)),
        capped(|| align.backward(context, one, large.shape(), rois.narrow(0, 0..1)?)),
        capped(|| boxes_to_quads(context, rois)),
        capped(|| rrect_to_quads(context, map, 1.0)),
        capped(|| rrect_to_quads_backward(context, corners, map)),
        capped(|| min_area_rect(context, ones(&[1, 2]), sets)),
        capped(|| QuadIou::new().aligned(true).forward(context, quads, quads)),
    ] {
        assert!(error.starts_with("output: no memory"), "{error}");
    }
    Ok(())
}

#[test]
fn an_export_keeps_its_elements_until_it_is_deleted() -> Result<()> {
    let mut imported = None;
    let (allocated, freed) = traffic(|| {
        let managed = Tensor::from_vec(vec![1_u8; 5000], &[5000])?.into_dlpack()?;
        // SAFETY: `managed` is a new export, and nothing else has its elements.
        imported = Some(unsafe { ForeignTensor::<u8>::from_dlpack(managed) }?);
        Ok(())
    })?;
    assert!(allocated >= 5000 && freed == 0);
    let deleted = traffic(|| {
        drop(imported);
        Ok(())
    })?;
    assert_eq!(deleted, (0, allocated));
    Ok(())
}
