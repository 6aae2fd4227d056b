//! Finds PP-OCR's models in a folder, in either of the forms in which they are published.

use std::fs;
use std::path::{Path, PathBuf};

use yaml_rust2::{Yaml, YamlLoader};

use crate::network::Network;
use crate::{Result, about, photos};

pub struct Model {
    pub network: Network,
    /// The official form's `inference.yml`.
    pub settings: Option<Yaml>,
}

impl Model {
    /// The model that has `role` as a word of its name: a file `NAME.onnx`, as in RapidOCR, or a
    /// folder `NAME` with `inference.onnx` and `inference.yml`.
    pub fn find(folder: &Path, role: &str) -> Result<Option<Self>> {
        let mut found: Vec<PathBuf> = photos::entries(folder)?;
        found.retain(|path| {
            let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
            let is_model = name.ends_with(".onnx") || path.join("inference.onnx").exists();
            is_model && name.split(['_', '-', '.']).any(|word| word == role)
        });
        match found.as_slice() {
            [] => Ok(None),
            [path] if path.is_dir() => Self::official(path).map(Some),
            [path] => Ok(Some(Self { network: Network::load(path)?, settings: None })),
            _ => about(folder, Err(format!("expected one \"{role}\" model, got {found:?}"))),
        }
    }

    /// As [`find`](Self::find), for one that is needed.
    pub fn require(folder: &Path, role: &str) -> Result<Self> {
        let missing = format!("expected *_{role}*.onnx or *_{role}*/inference.onnx, got neither");
        about(folder, Self::find(folder, role)?.ok_or(missing))
    }

    fn official(folder: &Path) -> Result<Self> {
        let path = folder.join("inference.yml");
        let text = about(&path, fs::read_to_string(&path))?;
        let settings = about(&path, YamlLoader::load_from_str(&text))?.into_iter().next();
        let settings = about(&path, settings.ok_or("expected settings, got an empty file"))?;
        Ok(Self {
            network: Network::load(&folder.join("inference.onnx"))?,
            settings: Some(settings),
        })
    }
}

/// A setting that must be a number.
pub fn number(value: &Yaml, name: &str) -> Result<f64> {
    let number = value.as_f64().or(value.as_i64().map(|whole| whole as f64));
    Ok(number.ok_or_else(|| format!("inference.yml: {name}: expected a number, got {value:?}"))?)
}
