//! Runs askew on a photo, and writes a picture of what it did.

#![forbid(unsafe_code)]

mod arguments;
mod bend;
mod canvas;
mod corners;
mod desk;
mod detect;
mod flatten;
mod font;
mod labels;
mod photo;
mod scene;
mod sheet;
mod timing;

use std::io::{self, Write};
use std::process::ExitCode;

use askew::Context;
use image::RgbImage;

use crate::arguments::{Arguments, Task, USAGE};
use crate::sheet::PANEL_SIDE;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// What a demonstration has to show.
struct Outcome {
    picture: RgbImage,
    /// What ran and how long it took, a line for each operator.
    summary: String,
}

fn demonstrate(context: &Context, task: &Task) -> Result<Outcome> {
    match task {
        Task::Bend(path) => bend::run(context, photo::load(path, PANEL_SIDE)?),
        Task::Flatten(path, corners) => flatten::run(context, &photo::load_whole(path)?, corners),
        Task::FlattenOwnPage => desk::run(context),
        Task::Detect => detect::run(context),
        Task::Tour => {
            let bent = bend::run(context, scene::draw(PANEL_SIDE, PANEL_SIDE * 3 / 4))?;
            let flat = desk::run(context)?;
            let found = detect::run(context)?;
            Ok(Outcome {
                picture: sheet::stack(&sheet::stack(&bent.picture, &flat.picture), &found.picture),
                summary: [bent.summary, flat.summary, found.summary].join("\n"),
            })
        }
    }
}

fn run() -> Result<String> {
    let Some(arguments) = Arguments::parse(std::env::args_os().skip(1))? else {
        return Ok(USAGE.to_owned());
    };
    let context = Context::cpu()?;
    let Outcome { picture, summary } = demonstrate(&context, &arguments.task)?;

    let output = arguments.output.display();
    picture.save(&arguments.output).map_err(|error| format!("cannot write {output}: {error}"))?;
    Ok(format!(
        "{summary}\nSIMD target: {}, threads: {}\nwrote {output}",
        askew::simd_target()?,
        context.num_threads(),
    ))
}

fn main() -> ExitCode {
    if let Err(error) = run().and_then(|report| Ok(writeln!(io::stdout(), "{report}")?)) {
        eprintln!("askew-demo: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}
