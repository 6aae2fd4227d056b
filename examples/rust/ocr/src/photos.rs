//! Finds and decodes the photos.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::{Path, PathBuf};

use image::metadata::Orientation;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader, Limits, Rgb, RgbImage};

use crate::{Result, about};

/// What a folder holds, in order, but for what is hidden.
pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in about(folder, fs::read_dir(folder))? {
        let entry = about(folder, entry)?;
        if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}

/// The file itself, or the files of a folder, but for this program's own results.
pub fn list(input: &Path) -> Result<Vec<PathBuf>> {
    if !about(input, fs::metadata(input))?.is_dir() {
        return Ok(vec![input.to_owned()]);
    }
    let is_result = |path: &Path| {
        [".ocr.png", ".ocr.tsv"].iter().any(|suffix| path.to_string_lossy().ends_with(suffix))
    };
    let mut paths = entries(input)?;
    paths.retain(|path| !path.is_dir() && !is_result(path));
    if paths.is_empty() {
        return about(input, Err("expected a folder with photos, got one with no files"));
    }
    Ok(paths)
}

/// Reads a PNG or JPEG, whatever its name, turns it as its EXIF says, and lays it on white.
pub fn load(path: &Path) -> Result<RgbImage> {
    let reader = ImageReader::new(BufReader::new(File::open(path)?)).with_guessed_format()?;
    if !matches!(reader.format(), Some(ImageFormat::Png | ImageFormat::Jpeg)) {
        return Err("expected a PNG or JPEG, got something else".into());
    }
    let mut decoder = reader.into_decoder()?;
    Limits::default().reserve(decoder.total_bytes())?;
    // Damaged metadata is no reason to refuse the pixels.
    let orientation = decoder.orientation().unwrap_or(Orientation::NoTransforms);
    let mut photo = DynamicImage::from_decoder(decoder)?;
    photo.apply_orientation(orientation);
    if !photo.has_alpha() {
        return Ok(photo.into_rgb8());
    }
    let photo = photo.into_rgba8();
    Ok(RgbImage::from_fn(photo.width(), photo.height(), |x, y| {
        let [colour @ .., alpha] = photo[(x, y)].0.map(u32::from);
        Rgb(colour.map(|code| (255 - (255 - code) * alpha / 255) as u8))
    }))
}
