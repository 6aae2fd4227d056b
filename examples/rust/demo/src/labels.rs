//! A photo of tilted labels, and what a text detector would say of it. The demo has no network, so
//! it works the answer out from where it put the labels, and adds noise.

use askew::{Border, Context, Direction, Quad, RotatedBox, WarpPerspective};
use image::{Rgb, RgbImage};

use crate::sheet::PANEL_SIDE;
use crate::{Result, canvas, font};

pub const CELL_SIZE: u32 = 8;
pub const SIZE: [u32; 2] = [PANEL_SIDE, PANEL_SIDE * 3 / 4];

const HEIGHT: u32 = 44;
/// The text, the centre and the angle.
const LABELS: [(&str, [f32; 2], f32); 8] = [
    ("Dense", [110.0, 70.0], -0.35),
    ("Rectangles", [400.0, 76.0], 0.22),
    ("become", [130.0, 190.0], 0.5),
    ("quads", [340.0, 200.0], -0.6),
    ("Suppress", [560.0, 270.0], 1.3),
    ("then", [80.0, 370.0], -1.1),
    ("crop", [250.0, 320.0], 2.9),
    ("upright", [390.0, 400.0], -0.25),
];

/// A detector's output for each cell of a grid over the photo.
pub struct Map {
    pub shape: [usize; 4],
    /// The distances to the top, right, bottom and left of the cell's label, and its angle.
    pub rects: Vec<[f32; 5]>,
    pub scores: Vec<f32>,
}

fn boxes() -> [RotatedBox; 8] {
    LABELS.map(|(text, [x, y], angle)| {
        RotatedBox::new(x, y, (40 + 22 * text.len()) as f32, HEIGHT as f32, angle)
    })
}

pub fn photograph(context: &Context) -> Result<RgbImage> {
    let mut photo = RgbImage::from_fn(SIZE[0], SIZE[1], |_, y| {
        let colour = canvas::mix([40.0, 74.0, 78.0], [70.0, 108.0, 104.0], y as f32 / 480.0);
        Rgb(colour.map(|value| value as u8))
    });
    let warp = WarpPerspective::new([SIZE[1] as usize, SIZE[0] as usize], Direction::InputToOutput)
        .border(Border::Transparent);
    for ((text, ..), place) in LABELS.iter().zip(boxes()) {
        let mut label = RgbImage::from_fn(place.width as u32, HEIGHT, |x, _| {
            Rgb(if x < 18 { [204, 62, 52] } else { [248, 245, 236] })
        });
        font::write(&mut label, text, [34.0, 11.0], 22.0, [36.0, 40.0, 56.0]);

        // Boxes lie on pixel edges, but a matrix puts pixel centres at whole numbers.
        let level =
            RotatedBox { cx: place.width / 2.0, cy: place.height / 2.0, angle: 0.0, ..place };
        let ends = [level, place].map(|at| RotatedBox { cx: at.cx - 0.5, cy: at.cy - 0.5, ..at });
        let mut quads = [Quad::default(); 2];
        askew::boxes_to_quads_into(context, &ends, &mut quads)?;
        let (matrix, _) = askew::perspective_transform(context, &quads[..1], &quads[1..])?;
        warp.forward_image_into(context, &label, &matrix, &mut photo)?;
    }
    Ok(photo)
}

/// Like a network, it is surest and most exact in the middle of a label.
pub fn predict() -> Map {
    let [columns, rows] = SIZE.map(|side| (side / CELL_SIZE) as usize);
    let mut state = 1_u32;
    let mut noise = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        (state >> 8) as f32 / (1 << 23) as f32 - 1.0
    };
    let cells = (0..rows * columns).map(|cell| {
        let [x, y] = [cell % columns, cell / columns].map(|i| (i as f32 + 0.5) * CELL_SIZE as f32);
        for label in boxes() {
            let (sin, cos) = label.angle.sin_cos();
            let [dx, dy] = [x - label.cx, y - label.cy];
            let [along, down] = [dx * cos + dy * sin, dy * cos - dx * sin];
            let [half_width, half_height] = [label.width / 2.0, label.height / 2.0];
            let doubt = (along / half_width).abs().max((down / half_height).abs());
            if doubt < 1.0 {
                let sides = [
                    half_height + down,
                    half_width - along,
                    half_height - down,
                    half_width + along,
                ];
                let [top, right, bottom, left] = sides.map(|side| side + 9.0 * doubt * noise());
                let angle = label.angle + 0.12 * doubt * noise();
                return ([top, right, bottom, left, angle], 1.0 - 0.7 * doubt);
            }
        }
        ([0.0; 5], 0.0)
    });
    let (rects, scores) = cells.unzip();
    Map { shape: [1, rows, columns, 5], rects, scores }
}
