//! The command line.

use std::ffi::OsString;
use std::iter::Peekable;
use std::path::PathBuf;

use image::ImageFormat;

use crate::Result;
use crate::corners::{self, Corners};

pub const USAGE: &str = "\
usage: askew-demo [--output FILE] [PHOTO [--corners X,Y X,Y X,Y X,Y] | --page | --detect]

With no photo, shows all of these on pictures that it draws itself.

  PHOTO          a PNG or JPEG to bend with a deformable convolution
  --corners ...  flattens the page with these corners instead: its top left, top right,
                 bottom right and bottom left, in pixels from the photo's top left
  --page         flattens only the demo's own page
  --detect       only finds tilted labels in a dense map of rectangles, and crops them upright
  --output FILE  the PNG or JPEG to write (default: askew-demo.png)";

pub enum Task {
    Bend(PathBuf),
    Flatten(PathBuf, Corners),
    FlattenOwnPage,
    Detect,
    /// Everything, on the demo's own pictures.
    Tour,
}

pub struct Arguments {
    pub task: Task,
    pub output: PathBuf,
}

impl Arguments {
    /// Returns `None` if the user asked for help.
    pub fn parse(words: impl Iterator<Item = OsString>) -> Result<Option<Self>> {
        let mut words = words.peekable();
        let (mut photo, mut corners, mut own_scene) = (None, None, None);
        let mut output = PathBuf::from("askew-demo.png");
        while let Some(word) = words.next() {
            match &*word.to_string_lossy() {
                "-h" | "--help" => return Ok(None),
                "-o" | "--output" => {
                    output = words.next().ok_or("--output: expected a file, got none")?.into();
                }
                "--page" => own_scene = Some(("--page", Task::FlattenOwnPage)),
                "--detect" => own_scene = Some(("--detect", Task::Detect)),
                "--corners" => corners = Some(take_corners("", &mut words)?),
                other if other.starts_with("--corners=") => {
                    corners = Some(take_corners(&other["--corners=".len()..], &mut words)?);
                }
                other if other.starts_with('-') || photo.is_some() => {
                    return Err(format!("unexpected argument {other}\n\n{USAGE}").into());
                }
                _ => photo = Some(PathBuf::from(word)),
            }
        }
        if !matches!(ImageFormat::from_path(&output), Ok(ImageFormat::Png | ImageFormat::Jpeg)) {
            let output = output.display();
            return Err(format!("--output: expected a .png or .jpg file, got {output}").into());
        }
        let task = match (photo, corners, own_scene) {
            (None, None, None) => Task::Tour,
            (None, None, Some((_, task))) => task,
            (Some(photo), None, None) => Task::Bend(photo),
            (Some(photo), Some(corners), None) => Task::Flatten(photo, corners),
            (None, Some(_), _) => return Err("--corners: expected a photo too, got none".into()),
            (Some(photo), _, Some((flag, _))) => {
                return Err(format!("{flag}: expected no photo, got {}", photo.display()).into());
            }
        };
        Ok(Some(Self { task, output }))
    }
}

/// Reads corners from `start` and the words after it, however the shell has split them.
fn take_corners(
    start: &str,
    words: &mut Peekable<impl Iterator<Item = OsString>>,
) -> Result<Corners> {
    let mut text = start.to_owned();
    while let Some(word) = words.next_if(|word| {
        let (word, so_far) = (word.to_string_lossy(), corners::numbers(&text));
        // A word that is needed is taken even if it is wrong, so that the error can quote it.
        let needed = so_far.is_ok_and(|numbers| numbers.len() < 8) && !word.starts_with("--");
        needed || corners::numbers(&word).is_ok()
    }) {
        text = format!("{text} {}", word.to_string_lossy());
    }
    Ok(Corners::parse(&text).map_err(|problem| format!("--corners: {problem}"))?)
}
