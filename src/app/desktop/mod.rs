//! Runs an app in a window of its own, or off screen.

mod offscreen;
mod pace;
mod presenter;
mod window;

use std::{env, path::PathBuf};

use winit::{error::EventLoopError, event_loop::EventLoop};

use super::{error::AppError, setup::App};

pub(super) fn run(app: App) -> Result<(), AppError> {
    let asked = app.screenshot.or_else(|| env::var_os("TIERRA_SCREENSHOT").map(PathBuf::from));
    let path = match asked {
        Some(path) => path,
        None => match EventLoop::new() {
            Ok(events) => return window::run(app.game, events, &app.title, app.size),
            Err(EventLoopError::Os(_)) => {
                eprintln!("There is no display to open a window on, so this is drawn off screen.");
                "tierra.png".into()
            }
            Err(error) => return Err(AppError::Window(error.to_string())),
        },
    };
    offscreen::run(app.game, &path, app.size, app.screenshot_frames)
}
