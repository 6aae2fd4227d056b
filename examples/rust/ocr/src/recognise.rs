//! From quads on a photo to their text.

use askew::{Context, Quad, TensorView};
use image::RgbImage;
use yaml_rust2::Yaml;

use crate::Result;
use crate::models::Model;
use crate::network::Network;
use crate::reader::{BATCH, Line, line_crop};

/// A batch is padded to the first, and a longer line than the second is squeezed.
const WIDTHS: (usize, usize) = (320, 8000);

pub struct Recogniser {
    network: Network,
    /// The text of each class. The first, the blank, has none.
    classes: Vec<String>,
}

impl Recogniser {
    pub fn new(Model { network, settings }: Model) -> Result<Self> {
        let characters = match settings {
            Some(settings) => listed(&settings["PostProcess"]["character_dict"])
                .ok_or("inference.yml: expected a character_dict of strings")?,
            None => network
                .metadata("character")?
                .ok_or("the recogniser: expected its characters in its metadata, got none")?
                .lines()
                .map(String::from)
                .collect(),
        };
        Ok(Self { network, classes: [vec![String::new()], characters, vec![" ".into()]].concat() })
    }

    /// A line for each quad, in the same order.
    pub fn read(
        &mut self,
        context: &Context,
        photo: &RgbImage,
        quads: &[Quad],
        upside_down: bool,
    ) -> Result<Vec<Line>> {
        // Lines of about one width share a batch, so that little of it is padding.
        let [height, _] = self.network.input_size([48, WIDTHS.0]);
        let (widths, _) = line_crop([height, WIDTHS.1]).measure(context, quads, None)?;
        let widths = widths.as_slice()?;
        let mut order: Vec<usize> = (0..quads.len()).collect();
        order.sort_by_key(|&index| widths[index]);

        let mut lines = vec![Line::default(); quads.len()];
        for batch in order.chunks(BATCH) {
            let width = batch.iter().map(|&i| widths[i] as usize).fold(WIDTHS.0, usize::max);
            let chosen: Vec<Quad> = batch.iter().map(|&i| quads[i]).collect();
            let half_turn = upside_down.then(|| [true; BATCH][..batch.len()].into());
            let crops = line_crop([height, width]).forward(context, photo, &chosen, half_turn)?;

            self.network.run(crops.batch.view(), |output| {
                for (row, &index) in batch.iter().enumerate() {
                    let (text, score) = decode(&self.classes, output.select(0, row)?)?;
                    lines[index] = Line { quad: quads[index], text, score };
                }
                Ok(())
            })?;
        }
        Ok(lines)
    }
}

fn listed(list: &Yaml) -> Option<Vec<String>> {
    let text = |item: &Yaml| match item {
        Yaml::Integer(digit) => Some(digit.to_string()),
        _ => item.as_str().map(String::from),
    };
    list.as_vec()?.iter().map(text).collect()
}

/// Greedy CTC of `[steps, classes]`: the likeliest class of each step, without repeats or
/// blanks. The score is the mean probability of those that stay.
fn decode(classes: &[String], steps: TensorView<'_, f32>) -> Result<(String, f32)> {
    if steps.shape().get(1) != Some(&classes.len()) {
        let (count, shape) = (classes.len(), steps.shape());
        return Err(format!("the recogniser: expected {count} classes, got {shape:?}").into());
    }
    let (mut text, mut sum, mut count, mut previous) = (String::new(), 0.0, 0_u16, 0);
    for step in steps.as_slice()?.chunks(classes.len()) {
        let class = (0..step.len()).fold(0, |best, i| if step[i] > step[best] { i } else { best });
        if class != 0 && class != previous {
            text += &classes[class];
            sum += step[class];
            count += 1;
        }
        previous = class;
    }
    Ok((text, sum / f32::from(count.max(1))))
}
