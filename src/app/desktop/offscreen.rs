//! Runs an app without a window, and saves its last frame.

use std::{
    io::{self, Write},
    path::Path,
    time::Instant,
};

use image::{ColorType, ImageFormat};
use tierra_core::{Image, Pixels};
use tierra_render::{FrameStats, Gpu, Offscreen, RenderError};

use crate::app::{
    error::AppError,
    session::{Game, Session},
};

/// How many devices in a row may be lost over the last picture.
const MOST_LOSSES: u32 = 3;

pub(super) fn run(game: Game, path: &Path, size: [u32; 2], frames: u32) -> Result<(), AppError> {
    let gpu = Gpu::new()?;
    // A size that is too large is refused before the game runs.
    Offscreen::new(&gpu, size[0], size[1])?;
    let mut session = Session::new(game, &gpu, None);
    session.run_until_frame(frames, size, |session| Ok(recover(session)?))?;
    let (start, mut losses) = (Instant::now(), 0);
    let (stats, image) = loop {
        recover(&mut session)?;
        match shoot(&mut session, size) {
            Err(_) if losses < MOST_LOSSES && session.gpu().is_lost() => losses += 1,
            shot => break shot?,
        }
    };
    session.finish(None);
    let seconds = start.elapsed().as_secs_f32();
    save(&image, path).map_err(|cause| AppError::Screenshot { path: path.into(), cause })?;
    let (path, gpu) = (path.display(), session.gpu().name());
    // The picture is saved, so a closed pipe is no failure.
    let _ = writeln!(
        io::stdout(),
        "{path}: {stats}\nCompiled, uploaded and drawn in {seconds:.2} s by {gpu}"
    );
    Ok(())
}

fn recover(session: &mut Session) -> Result<(), RenderError> {
    if session.gpu().is_lost() {
        session.set_gpu(&Gpu::new()?);
    }
    Ok(())
}

fn shoot(session: &mut Session, size: [u32; 2]) -> Result<(FrameStats, Image), RenderError> {
    let picture = Offscreen::new(session.gpu(), size[0], size[1])?;
    session.draw(picture.target())?;
    let image = picture.read()?;
    Ok((session.stats(), image))
}

/// Without alpha, as a window shows it.
fn save(image: &Image, path: &Path) -> io::Result<()> {
    let Pixels::Rgba8(bytes) = image.pixels() else { unreachable!("an Offscreen reads bytes") };
    let rgb: Vec<u8> = bytes.as_chunks().0.iter().flat_map(|&[r, g, b, _]| [r, g, b]).collect();
    let (width, height) = (image.width(), image.height());
    image::save_buffer_with_format(path, &rgb, width, height, ColorType::Rgb8, ImageFormat::Png)
        .map_err(io::Error::other)
}
