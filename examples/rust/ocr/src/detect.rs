//! From a photo to the quads around its lines of text.

use askew::{Context, HeatmapToQuads, ImageToTensor, MapQuads, Quad};
use image::RgbImage;
use yaml_rust2::Yaml;

use crate::Result;
use crate::models::{Model, number};
use crate::network::Network;

pub struct Detector {
    network: Network,
    /// In codes, for blue, green and red.
    mean: Vec<f64>,
    std: Vec<f64>,
    to_quads: HeatmapToQuads,
}

impl Detector {
    pub fn new(Model { network, settings }: Model) -> Result<Self> {
        let Some(settings) = settings else {
            // RapidOCR's settings, which are also askew's defaults.
            let to_quads = HeatmapToQuads::new();
            return Ok(Self { network, mean: vec![127.5], std: vec![127.5], to_quads });
        };
        let post = &settings["PostProcess"];
        let limit = post["max_candidates"].as_i64().and_then(|limit| limit.try_into().ok());
        let to_quads = HeatmapToQuads::new()
            .threshold(number(&post["thresh"], "thresh")?)
            .box_threshold(number(&post["box_thresh"], "box_thresh")?)
            .unclip(number(&post["unclip_ratio"], "unclip_ratio")?)
            .dilate(post["use_dilation"].as_bool().unwrap_or(false))
            .max_candidates(limit.unwrap_or(1000));
        Ok(Self {
            network,
            mean: codes(&settings, "mean")?,
            std: codes(&settings, "std")?,
            to_quads,
        })
    }

    /// The quads, in the photo's coordinates and in reading order.
    pub fn find(&mut self, context: &Context, photo: &RgbImage) -> Result<Vec<Quad>> {
        let size = input_size(photo);
        let (tensor, to_photo) = ImageToTensor::new(size)
            .antialias(true)
            .swap_rb(true)
            .mean(&self.mean)
            .std(&self.std)
            .forward(context, photo)?;
        let (quads, _scores) = self.network.run(tensor.view().insert_axis(0)?, |output| {
            Ok(self.to_quads.forward(context, output.reshape(&size)?)?)
        })?;
        Ok(MapQuads::new().forward(context, &quads, &to_photo)?.into_quads()?)
    }
}

/// One of the lists of the step `NormalizeImage`, which are for pixels from 0 to 1.
fn codes(settings: &Yaml, name: &str) -> Result<Vec<f64>> {
    let mut steps = settings["PreProcess"]["transform_ops"].as_vec().into_iter().flatten();
    let Some(list) = steps.find_map(|step| step["NormalizeImage"][name].as_vec()) else {
        return Err(
            format!("inference.yml: expected NormalizeImage with a {name}, got none").into()
        );
    };
    list.iter().map(|value| Ok(255.0 * number(value, name)?)).collect()
}

/// A large photo shrinks and a small one grows, as in RapidOCR, but a thin one only so far. The
/// network takes multiples of 32.
fn input_size(photo: &RgbImage) -> [usize; 2] {
    const SHRINK_LONG_TO: f64 = 2000.0;
    const GROW_SHORT_TO: f64 = 736.0;
    const MOST: f64 = 3000.0;
    let [height, width] = [photo.height(), photo.width()].map(f64::from);
    let (short, long) = (height.min(width), height.max(width));
    let scale = (SHRINK_LONG_TO / long).min(1.0).max(GROW_SHORT_TO / short).min(MOST / long);
    [height, width]
        .map(|side| 32 * ((side * scale).floor() / 32.0).round_ties_even().max(1.0) as usize)
}
