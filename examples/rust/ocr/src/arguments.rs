//! The command line.

use std::env;
use std::ffi::OsString;
use std::path::PathBuf;

use crate::Result;

pub const USAGE: &str = "\
usage: askew-ocr --models FOLDER [--runtime FILE] [--output FOLDER] PHOTO_OR_FOLDER

Prints the text in a PNG or JPEG, or in each file of a folder.

  --models FOLDER  holds PP-OCR's detector and recogniser, and perhaps its classifier
  --runtime FILE   ONNX Runtime's shared library (default: $ORT_DYLIB_PATH, or the system's)
  --output FOLDER  gets an annotated picture and a table for each photo (default: askew-ocr)";

pub struct Arguments {
    pub input: PathBuf,
    pub models: PathBuf,
    pub runtime: PathBuf,
    pub output: PathBuf,
}

impl Arguments {
    /// Returns `None` if the user asked for help.
    pub fn parse(mut words: impl Iterator<Item = OsString>) -> Result<Option<Self>> {
        let (mut input, mut models, mut output) = (None, None, None);
        let mut runtime = env::var_os("ORT_DYLIB_PATH").filter(|path| !path.is_empty());
        while let Some(word) = words.next() {
            let name = word.to_string_lossy();
            let option = match &*name {
                "-h" | "--help" => return Ok(None),
                "--models" => &mut models,
                "--runtime" => &mut runtime,
                "--output" => &mut output,
                _ if name.starts_with('-') || input.is_some() => {
                    return Err(format!("unexpected argument {name}\n\n{USAGE}").into());
                }
                _ => {
                    input = Some(word);
                    continue;
                }
            };
            *option = Some(words.next().ok_or(format!("{name}: expected a path, got none"))?);
        }
        let (Some(input), Some(models)) = (input, models) else {
            return Err(format!("expected --models, and a photo or a folder\n\n{USAGE}").into());
        };
        let systems = format!("{}onnxruntime{}", env::consts::DLL_PREFIX, env::consts::DLL_SUFFIX);
        Ok(Some(Self {
            input: input.into(),
            models: models.into(),
            runtime: runtime.unwrap_or(systems.into()).into(),
            output: output.unwrap_or("askew-ocr".into()).into(),
        }))
    }
}
