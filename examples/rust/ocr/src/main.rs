//! Reads the text in photos: PP-OCR's networks run on ONNX Runtime, and askew does the rest.

#![forbid(unsafe_code)]

mod annotate;
mod arguments;
mod classify;
mod detect;
mod models;
mod network;
mod photos;
mod reader;
mod recognise;

use std::fmt::Write as _;
use std::fs;
use std::io::{self, Write as _};
use std::path::Path;
use std::process::ExitCode;
use std::time::Instant;

use image::RgbImage;

use crate::arguments::{Arguments, USAGE};
use crate::reader::{Line, Reader};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Puts a file's name before an error about it.
fn about<T, E: ToString>(path: &Path, result: std::result::Result<T, E>) -> Result<T> {
    result.map_err(|error| format!("{}: {}", path.display(), error.to_string()).into())
}

/// Writes NAME.ocr.tsv and NAME.ocr.png into the folder.
fn save(folder: &Path, source: &Path, mut photo: RgbImage, lines: &[Line]) -> Result<()> {
    let named = |suffix| {
        let mut name = source.file_name().unwrap_or_default().to_owned();
        name.push(suffix);
        folder.join(name)
    };
    let mut table = String::from("line\tx1\ty1\tx2\ty2\tx3\ty3\tx4\ty4\tscore\ttext\n");
    for (number, line) in (1..).zip(lines) {
        write!(table, "{number}\t")?;
        for coordinate in line.quad.corners.as_flattened() {
            write!(table, "{coordinate:.1}\t")?;
        }
        writeln!(table, "{:.3}\t{}", line.score, line.text)?;
    }
    annotate::draw(&mut photo, lines);
    let (table_path, picture_path) = (named(".ocr.tsv"), named(".ocr.png"));
    about(&table_path, fs::write(&table_path, table))?;
    about(&picture_path, photo.save(&picture_path))
}

/// A photo that cannot be read is reported, and the others are still done.
fn run(arguments: &Arguments) -> Result<()> {
    let paths = photos::list(&arguments.input)?;
    network::start_runtime(&arguments.runtime)?;
    let mut reader = Reader::load(&arguments.models)?;
    about(&arguments.output, fs::create_dir_all(&arguments.output))?;

    let mut failures = 0;
    for (number, path) in (1..).zip(&paths) {
        eprint!("[{number}/{}] {}: ", paths.len(), path.display());
        let start = Instant::now();
        let read = photos::load(path).and_then(|photo| Ok((reader.read(&photo)?, photo)));
        let Ok((lines, photo)) = read.inspect_err(|error| eprintln!("skipped: {error}")) else {
            failures += 1;
            continue;
        };
        let plural = if lines.len() == 1 { "" } else { "s" };
        eprintln!("{} line{plural} in {:.1} s", lines.len(), start.elapsed().as_secs_f32());

        save(&arguments.output, path, photo, &lines)?;
        if paths.len() > 1 {
            writeln!(io::stdout(), "==> {} <==", path.display())?;
        }
        lines.iter().try_for_each(|line| writeln!(io::stdout(), "{}", line.text))?;
    }
    if failures < paths.len() {
        eprintln!("The pictures and tables are in {}", arguments.output.display());
    }
    if failures > 0 {
        return Err(format!("{failures} of {} could not be read", paths.len()).into());
    }
    Ok(())
}

fn main() -> ExitCode {
    let outcome = Arguments::parse(std::env::args_os().skip(1)).and_then(|parsed| match parsed {
        Some(arguments) => run(&arguments),
        None => Ok(writeln!(io::stdout(), "{USAGE}")?),
    });
    if let Err(error) = outcome {
        eprintln!("askew-ocr: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
