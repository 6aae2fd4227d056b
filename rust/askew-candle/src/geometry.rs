//! Rotated boxes and quads. Their tensors are `F32` or `F64`.

use askew::{
    BoxIouRotated, HeatmapToQuads, Indices, MapBoxes, MapPoints, MapQuads, NmsQuads, NmsRotated,
    QuadIou,
};
use candle_core::{Device, Result, Tensor};

use crate::call::run;
use crate::lists::{rows, widened};
use crate::output::Output;

/// The shape of the corners of shapes that are five numbers each.
fn corners_of(shapes: &Tensor) -> Vec<usize> {
    [&shapes.dims()[..shapes.rank().saturating_sub(1)], &[4, 2]].concat()
}

/// See [`askew::rrect_to_quads`]. `rrects` gets a gradient.
pub fn rrect_to_quads(rrects: &Tensor, cell_size: f64) -> Result<Tensor> {
    let quads = run(rrects, &[], |call| {
        let (context, shape) = (call.context(), corners_of(rrects));
        with_type!(Coordinate C = rrects => {
            view!(call: rrects: C);
            call.written(&shape, |to| askew::rrect_to_quads_into(context, rrects, cell_size, to))
        })
    })?;

    let saved = rrects.clone();
    quads.with_gradients("rrect_to_quads", [Some(rrects)], move |grad_quads| {
        let (rrects, shape) = (&saved, saved.dims());
        let gradient = run(rrects, &[Some(grad_quads)], |call| {
            with_type!(Coordinate C = rrects => {
                view!(call: grad_quads: C, rrects: C);
                call.written(shape, |to| {
                    askew::rrect_to_quads_backward_into(call.context(), grad_quads, rrects, to)
                })
            })
        })?;
        Ok([Some(gradient.detached())])
    })
}

/// See [`askew::boxes_to_quads`]. It has no gradient.
pub fn boxes_to_quads(boxes: &Tensor) -> Result<Tensor> {
    let quads = run(boxes, &[], |call| {
        let shape = corners_of(boxes);
        with_type!(Coordinate C = boxes => {
            view!(call: boxes: C);
            call.written(&shape, |to| askew::boxes_to_quads_into(call.context(), boxes, to))
        })
    })?;
    quads.without_gradients("boxes_to_quads", [boxes])
}

/// See [`askew::min_area_rect`]. It has no gradient.
pub fn min_area_rect(points: &Tensor, offsets: Option<&Tensor>) -> Result<Tensor> {
    let offsets = widened(offsets, "offsets")?;
    let offsets = offsets.as_ref();
    let boxes = run(points, &[offsets], |call| {
        let shape = offsets.map_or(vec![5], |offsets| vec![rows(offsets).saturating_sub(1), 5]);
        with_type!(Coordinate C = points => {
            view!(call: points: C, offsets: i64);
            let sets = offsets.map(Indices::from);
            call.written(&shape, |to| askew::min_area_rect_into(call.context(), points, sets, to))
        })
    })?;
    boxes.without_gradients("min_area_rect", [points])
}

macro_rules! transform {
    ($name:ident, $into:ident, $from:ident, $to:ident) => {
        #[doc = concat!("See [`askew::", stringify!($name), "`]. It gives the `F64` matrices and,")]
        /// as `U8`, whether each is valid. It has no gradients.
        pub fn $name($from: &Tensor, $to: &Tensor) -> Result<(Tensor, Tensor)> {
            let (matrices, valid) = run($from, &[Some($to)], |call| {
                let (context, count) = (call.context(), rows($from));
                let mut valid = call.output(&[count])?;
                let flags = Some(valid.flags_mut()?);
                let matrices = with_type!(Coordinate C = $from => {
                    view!(call: $from: C, $to: C);
                    call.written(&[count, 3, 3], |to| askew::$into(context, $from, $to, to, flags))
                })?;
                Ok((matrices, valid.finish()?.detached()))
            })?;
            Ok((matrices.without_gradients(stringify!($name), [$from, $to])?, valid))
        }
    };
}

transform!(perspective_transform, perspective_transform_into, from_quads, to_quads);
transform!(similarity_transform, similarity_transform_into, from_points, to_points);

macro_rules! map {
    ($name:ident, $builder:ident, $shapes:ident) => {
        #[doc = concat!("See [`", stringify!($builder), "`]. It has no gradients.")]
        pub fn $name($shapes: &Tensor, matrices: &Tensor, map: $builder) -> Result<Tensor> {
            let output = run($shapes, &[Some(matrices)], |call| {
                let (context, shape) = (call.context(), $shapes.dims());
                with_type!(Coordinate C = $shapes => with_type!(Coordinate M = matrices => {
                    view!(call: $shapes: C, matrices: M);
                    call.written(shape, |to| map.forward_into(context, $shapes, matrices, to))
                }))
            })?;
            output.without_gradients(stringify!($name), [$shapes, matrices])
        }
    };
}

map!(map_points, MapPoints, points);
map!(map_quads, MapQuads, quads);
map!(map_boxes, MapBoxes, boxes);

/// See [`HeatmapToQuads`]. It gives the quads and scores, detached, on the heatmap's device. They
/// are `F32`, unless the heatmap is `F64`. The work is the CPU's, so one on a GPU is copied there.
pub fn heatmap_to_quads(heatmap: &Tensor, find: HeatmapToQuads) -> Result<(Tensor, Tensor)> {
    let (device, heatmap) = (heatmap.device(), &heatmap.to_device(&Device::Cpu)?);
    let (quads, scores) = run(heatmap, &[], |call| {
        with_type!(Float T = heatmap => {
            view!(call: heatmap: T);
            let (quads, scores) = find.forward(call.context(), heatmap)?;
            Ok((Output::Cpu(quads).finish()?, Output::Cpu(scores).finish()?))
        })
    })?;
    Ok((quads.detached().to_device(device)?, scores.detached().to_device(device)?))
}

macro_rules! iou {
    ($name:ident, $builder:ident) => {
        #[doc = concat!("See [`", stringify!($builder), "`]. It has no gradients.")]
        pub fn $name(a: &Tensor, b: &Tensor, iou: $builder) -> Result<Tensor> {
            let output = run(a, &[Some(b)], |call| {
                let shape = iou.output_shape(a.dims(), b.dims())?;
                with_type!(Coordinate C = a => {
                    view!(call: a: C, b: C);
                    call.written(&shape, |output| iou.forward_into(call.context(), a, b, output))
                })
            })?;
            output.without_gradients(stringify!($name), [a, b])
        }
    };
}

iou!(box_iou_rotated, BoxIouRotated);
iou!(quad_iou, QuadIou);

macro_rules! nms {
    ($name:ident, $builder:ident, $shapes:ident) => {
        #[doc = concat!("See [`", stringify!($builder), "`]. It gives the `I64` indices that are")]
        /// kept, best first, for `index_select`. On a GPU it waits, to learn how many there are.
        pub fn $name(
            $shapes: &Tensor,
            scores: &Tensor,
            labels: Option<&Tensor>,
            nms: $builder,
        ) -> Result<Tensor> {
            let labels = widened(labels, "labels")?;
            let labels = labels.as_ref();
            let (indices, count) = run($shapes, &[Some(scores), labels], |call| {
                let (mut indices, mut count) = (call.output(&[rows($shapes)])?, call.output(&[])?);
                with_type!(Coordinate C = $shapes => {
                    view!(call: $shapes: C, scores: C, labels: i64);
                    let (context, labels) = (call.context(), labels.map(Indices::from));
                    let to = (indices.view_mut()?, count.view_mut()?);
                    nms.forward_into(context, $shapes, scores, labels, to.0, to.1)?;
                });
                Ok((indices.finish()?.detached(), count.finish()?.detached()))
            })?;
            indices.narrow(0, 0, count.to_scalar::<i64>()?.try_into()?)
        }
    };
}

nms!(nms_rotated, NmsRotated, boxes);
nms!(nms_quads, NmsQuads, quads);
