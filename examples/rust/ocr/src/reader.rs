//! The whole pipeline, for one photo.

use std::path::Path;

use askew::{Context, Crop, Interpolation, Quad};
use image::RgbImage;

use crate::Result;
use crate::classify::Classifier;
use crate::detect::Detector;
use crate::models::Model;
use crate::recognise::Recogniser;

/// How many lines a network takes at once.
pub const BATCH: usize = 6;

/// A line with a lower score is dropped.
const LEAST_SCORE: f32 = 0.5;

#[derive(Clone, Default)]
pub struct Line {
    /// On the photo's pixel edges.
    pub quad: Quad,
    pub text: String,
    pub score: f32,
}

/// A line as the classifier and the recogniser take it: straight, level, BGR, from -1 to 1, and
/// padded on the right. Each value is sampled once, from the photo itself.
pub fn line_crop(size: [usize; 2]) -> Crop<'static> {
    Crop::quads(size)
        .interpolation(Interpolation::Cubic)
        .keep_aspect(true)
        .turn_tall(1.5)
        .swap_rb(true)
        .mean(&[127.5])
        .std(&[127.5])
}

pub struct Reader {
    context: Context,
    detector: Detector,
    classifier: Option<Classifier>,
    recogniser: Recogniser,
}

impl Reader {
    pub fn load(models: &Path) -> Result<Self> {
        Ok(Self {
            context: Context::cpu()?,
            detector: Detector::new(Model::require(models, "det")?)?,
            classifier: Model::find(models, "cls")?.map(Classifier::new),
            recogniser: Recogniser::new(Model::require(models, "rec")?)?,
        })
    }

    /// The photo's lines, in reading order.
    pub fn read(&mut self, photo: &RgbImage) -> Result<Vec<Line>> {
        let quads = self.detector.find(&self.context, photo)?;
        let mut lines = self.recogniser.read(&self.context, photo, &quads, false)?;
        if let Some(classifier) = &mut self.classifier {
            // It errs on long lines, so the recogniser has the last word.
            let suspects = classifier.upside_down(&self.context, photo, &quads)?;
            let chosen: Vec<Quad> = suspects.iter().map(|&index| quads[index]).collect();
            let turned = self.recogniser.read(&self.context, photo, &chosen, true)?;
            for (index, line) in suspects.into_iter().zip(turned) {
                if line.score > lines[index].score {
                    lines[index] = line;
                }
            }
        }
        lines.retain(|line| line.score >= LEAST_SCORE && !line.text.trim().is_empty());
        Ok(lines)
    }
}
