use std::{error::Error, io, path::PathBuf};

use tierra_render::RenderError;

/// Why an [`App`](super::App) stopped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AppError {
    /// The window system failed.
    #[error("cannot run a window: {0}")]
    Window(String),
    /// There is no GPU driver, or a screenshot could not be drawn in full.
    #[error(transparent)]
    Render(#[from] RenderError),
    /// The screenshot could not be written.
    #[error("{}: {cause}", path.display())]
    Screenshot {
        /// Where it was to go.
        path: PathBuf,
        /// What went wrong.
        cause: io::Error,
    },
    /// A plug-in or a system failed.
    #[error(transparent)]
    Game(Box<dyn Error>),
}
