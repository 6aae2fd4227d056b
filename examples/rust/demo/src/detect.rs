//! A text detector's whole path: a dense map of rectangles, quads, suppression, then upright crops.

use askew::{Context, Crop, Crops, NmsQuads, Quad, Tensor, TensorView};
use image::{Rgb, RgbImage};

use crate::canvas::{self, Colour};
use crate::labels::{self, CELL_SIZE};
use crate::sheet::{self, BACKGROUND, Panel};
use crate::{Outcome, Result, timing};

const LEAST_SCORE: f32 = 0.5;
const IOU_THRESHOLD: f64 = 0.3;
const CROP_SIZE: [usize; 2] = [52, 320];
/// From the top of one crop on their sheet to that of the next.
const CROP_PITCH: u32 = 60;
const MARKER: Colour = [255.0, 208.0, 84.0];

pub fn run(context: &Context) -> Result<Outcome> {
    let (photo, map) = (labels::photograph(context)?, labels::predict());

    let rects = TensorView::new(map.rects.as_flattened(), &map.shape)?;
    let mut corners = Tensor::zeros(context, &[1, map.shape[1], map.shape[2], 4, 2])?;
    let corners_time = timing::measure(|| {
        askew::rrect_to_quads_into(context, rects, CELL_SIZE.into(), &mut corners)
    })?;

    let cells = corners.as_quads()?.iter().zip(&map.scores);
    let (candidates, scores): (Vec<Quad>, Vec<f32>) =
        cells.filter(|&(_, &score)| score >= LEAST_SCORE).unzip();
    let (mut indices, mut count) = (vec![0; candidates.len()], [0]);
    let nms = NmsQuads::new(IOU_THRESHOLD);
    let nms_time = timing::measure(|| {
        nms.forward_into(context, &candidates, &scores, None, &mut indices, &mut count)
    })?;

    // The order of the cells is that of reading.
    indices.truncate(count[0] as usize);
    indices.sort_unstable();
    let kept: Vec<Quad> = indices.iter().map(|&index| candidates[index as usize]).collect();
    let crop = Crop::quads(CROP_SIZE).keep_aspect(true);
    let mut crops = crop.forward(context, &photo, &kept, None)?;
    let crop_time = timing::measure(|| {
        crop.forward_into(context, &photo, &kept, None, &mut crops.batch, None, None)
    })?;

    let panels = [
        Panel { caption: "Quads of the surer cells", image: outlined(&photo, &candidates, 0.3) },
        Panel { caption: "Kept", image: outlined(&photo, &kept, 3.0) },
        Panel { caption: "Upright crops", image: contact_sheet(&crops)? },
    ];
    let summary = [
        format!("rectangles of {} cells to quads: {corners_time}", map.scores.len()),
        format!("suppression of {} quads to {}: {nms_time}", candidates.len(), kept.len()),
        format!("upright crops of them: {crop_time}"),
    ];
    Ok(Outcome { picture: sheet::compose(&panels), summary: summary.join("\n") })
}

fn outlined(photo: &RgbImage, quads: &[Quad], width: f32) -> RgbImage {
    let mut picture = photo.clone();
    for quad in quads {
        // Quads lie on pixel edges, and the canvas counts from pixel centres.
        let outline = [0, 1, 2, 3, 0].map(|i| quad.corners[i].map(|at| at - 0.5));
        canvas::line(&mut picture, &outline, width, MARKER);
    }
    picture
}

fn contact_sheet(crops: &Crops) -> Result<RgbImage> {
    let (batch, widths) = (crops.batch.as_slice()?, crops.widths.as_slice()?);
    let [height, width] = CROP_SIZE;
    Ok(RgbImage::from_fn(width as u32, widths.len() as u32 * CROP_PITCH, |x, y| {
        let (crop, row) = ((y / CROP_PITCH) as usize, (y % CROP_PITCH) as usize);
        if row >= height || x >= widths[crop] as u32 {
            return BACKGROUND;
        }
        let at = |channel| ((crop * 3 + channel) * height + row) * width + x as usize;
        Rgb([0, 1, 2].map(|channel| batch[at(channel)].round() as u8))
    }))
}
