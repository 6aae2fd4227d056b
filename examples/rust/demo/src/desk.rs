//! Draws a page lying at an angle on a desk, and flattens it again.

use askew::{Border, Context, Direction, WarpPerspective};
use image::{Rgb, RgbImage};

use crate::canvas::{self, Colour};
use crate::corners::Corners;
use crate::flatten::{self, matrix_between};
use crate::sheet::{self, PANEL_SIDE, Panel};
use crate::{Outcome, Result, font};

const PAGE_SIZE: [u32; 2] = [370, 420];
const CORNERS: Corners = Corners([[236.0, 32.0], [520.0, 84.0], [484.0, 456.0], [104.0, 384.0]]);

const INK: Colour = [36.0, 40.0, 56.0];
const MARKER: Colour = [255.0, 208.0, 84.0];
const LINES: [&str; 6] = [
    "Four corners give",
    "one matrix",
    "One pass over the",
    "photo lays it flat",
    "and straight lines",
    "stay straight",
];

pub fn run(context: &Context) -> Result<Outcome> {
    let mut photo = photograph(context, &draw_page())?;
    let Outcome { picture: page, summary } = flatten::run(context, &photo, &CORNERS)?;
    for corner in CORNERS.centred() {
        canvas::dot(&mut photo, corner.map(|at| at as f32), 5.0, MARKER);
    }
    let panels = [
        Panel { caption: "Photo and corners", image: photo },
        Panel { caption: "Flattened", image: page },
    ];
    Ok(Outcome { picture: sheet::compose(&panels), summary })
}

fn draw_page() -> RgbImage {
    let [width, height] = PAGE_SIZE;
    let mut page = RgbImage::from_fn(width, height, |_, y| {
        Rgb(if (84..102).contains(&y) { [204, 62, 52] } else { [248, 245, 236] })
    });
    font::write(&mut page, "Askew", [32.0, 26.0], 38.0, INK);
    for (row, line) in LINES.iter().enumerate() {
        font::write(&mut page, line, [32.0, 126.0 + 27.0 * row as f32], 17.0, INK);
    }
    for y in [304.0, 332.0, 360.0, 388.0] {
        canvas::line(&mut page, &[[32.0, y], [338.0, y]], 1.5, INK);
    }
    for x in [32.0, 134.0, 236.0, 338.0] {
        canvas::line(&mut page, &[[x, 304.0], [x, 388.0]], 1.5, INK);
    }
    page
}

/// The transparent border lets a warp draw over what is there.
fn photograph(context: &Context, page: &RgbImage) -> Result<RgbImage> {
    let mut desk = RgbImage::from_fn(PANEL_SIDE, PANEL_SIDE * 3 / 4, |_, y| {
        let colour = canvas::mix([58.0, 72.0, 92.0], [92.0, 112.0, 134.0], y as f32 / 480.0);
        Rgb(colour.map(|value| value as u8))
    });
    let matrix = matrix_between(context, &Corners::of_size(PAGE_SIZE), &CORNERS)?;
    WarpPerspective::new([desk.height() as usize, desk.width() as usize], Direction::InputToOutput)
        .border(Border::Transparent)
        .forward_image_into(context, page, &matrix, &mut desk)?;
    Ok(desk)
}
