//! Lays captioned pictures side by side.

use image::{Rgb, RgbImage, imageops};

use crate::font;

/// The longer side of a panel, in pixels.
pub const PANEL_SIDE: u32 = 640;

pub const BACKGROUND: Rgb<u8> = Rgb([20, 22, 30]);
const MARGIN: u32 = 24;
/// A letter's height, and also the distance from one to the next.
const LETTER: u32 = 18;

pub struct Panel {
    pub caption: &'static str,
    pub image: RgbImage,
}

/// Puts one sheet below another.
pub fn stack(upper: &RgbImage, lower: &RgbImage) -> RgbImage {
    let width = upper.width().max(lower.width());
    let mut sheet = RgbImage::from_pixel(width, upper.height() + lower.height(), BACKGROUND);
    imageops::replace(&mut sheet, upper, 0, 0);
    imageops::replace(&mut sheet, lower, 0, upper.height().into());
    sheet
}

pub fn compose(panels: &[Panel]) -> RgbImage {
    let width =
        |panel: &Panel| panel.image.width().max(panel.caption.len() as u32 * LETTER) + MARGIN;
    let top = MARGIN + LETTER + MARGIN * 2 / 3;
    let tallest = panels.iter().map(|panel| panel.image.height()).max().unwrap_or(0);
    let mut sheet = RgbImage::from_pixel(
        MARGIN + panels.iter().map(width).sum::<u32>(),
        top + tallest + MARGIN,
        BACKGROUND,
    );

    let mut left = MARGIN;
    for panel in panels {
        let corner = [left as f32 + 1.0, MARGIN as f32];
        font::write(&mut sheet, panel.caption, corner, LETTER as f32, [226.0, 230.0, 240.0]);
        imageops::replace(&mut sheet, &panel.image, left.into(), top.into());
        left += width(panel);
    }
    sheet
}
