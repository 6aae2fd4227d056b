//! The pipeline.

#![forbid(unsafe_code)]

use askew::{
    Border, Context, Direction, Pool, PoolKind, TensorView, TensorViewMut, WarpPerspective,
    perspective_transform, sys,
};

use crate::Failure;

/// A warp does not filter, so this warps to twice the size and averages each four pixels.
pub(crate) fn draw(
    context: &Context,
    photo: TensorView<'_, u8>,
    corners: TensorView<'_, f64>,
    thumbnail: TensorViewMut<'_, f32>,
) -> Result<(), Failure> {
    let &[1, _, height @ 2..=4096, width @ 2..=4096] = thumbnail.shape() else {
        let shape = thumbnail.shape();
        return refuse(format!("thumbnail: expected [1, C, 2..=4096, 2..=4096], got {shape:?}"));
    };
    let size = [2 * height, 2 * width];

    // The thumbnail's corner pixels lie between the outer two of the doubled picture.
    let [bottom, right] = size.map(|side| side as f64 - 1.5);
    let page = [[[0.5, 0.5], [right, 0.5], [right, bottom], [0.5, bottom]]];
    let (matrix, valid) = perspective_transform(context, &page, corners)?;
    if valid.as_slice()? != [true] {
        return refuse("corners: expected a quad, got three corners in line or one too far".into());
    }

    let warp = WarpPerspective::new(size, Direction::OutputToInput).border(Border::Replicate);
    let doubled = warp.fused_f32_nchw(1.0 / 255.0, 0).forward(context, photo, &matrix, None)?;
    Ok(Pool::new(PoolKind::Avg, [2, 2]).forward_into(context, &doubled, thumbnail)?)
}

fn refuse(message: String) -> Result<(), Failure> {
    Err(Failure { status: sys::ASKEW_ERROR_INVALID_ARGUMENT, message })
}
