//! Tells which lines are upside down.

use askew::{Context, Quad};
use image::RgbImage;

use crate::Result;
use crate::models::Model;
use crate::network::Network;
use crate::reader::{BATCH, line_crop};

/// A line counts only if the network is this sure.
const SURE: f32 = 0.9;

pub struct Classifier(Network);

impl Classifier {
    pub fn new(model: Model) -> Self {
        Self(model.network)
    }

    /// The indices of those quads.
    pub fn upside_down(
        &mut self,
        context: &Context,
        photo: &RgbImage,
        quads: &[Quad],
    ) -> Result<Vec<usize>> {
        let crop = line_crop(self.0.input_size([48, 192]));
        let mut flags = Vec::new();
        for quads in quads.chunks(BATCH) {
            let crops = crop.forward(context, photo, quads, None)?;
            self.0.run(crops.batch.view(), |scores| {
                for row in 0..quads.len() {
                    flags.push(scores.get(&[row, 1])? > SURE);
                }
                Ok(())
            })?;
        }
        Ok((0..flags.len()).filter(|&index| flags[index]).collect())
    }
}
