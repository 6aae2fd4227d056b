//! Rotated boxes and quads: their corners, overlap and suppression, and the least rectangle.

mod corners;
mod iou;
mod nms;
mod rect;
mod shapes;

pub use corners::{
    boxes_to_quads, boxes_to_quads_into, rrect_to_quads, rrect_to_quads_backward,
    rrect_to_quads_backward_into, rrect_to_quads_into,
};
pub use iou::{BoxIouRotated, QuadIou};
pub use nms::{NmsMethod, NmsQuads, NmsRotated};
pub use rect::{min_area_rect, min_area_rect_into};
pub use shapes::{Quad, RotatedBox};
