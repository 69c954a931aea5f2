//! A ready-made window and loop, for games that do not bring their own.

#[cfg(target_family = "wasm")]
mod browser;
#[cfg(not(target_family = "wasm"))]
mod desktop;
mod error;
mod orbit;
#[cfg(feature = "egui")]
mod overlay;
#[cfg(feature = "egui")]
mod overlay_textures;

mod plugin;

mod session;
mod setup;

pub use error::AppError;
pub use orbit::OrbitCamera;
pub use plugin::{AppContext, Plugin, PluginResult};
pub use setup::App;

impl App {
    /// Runs until the window is closed, a plug-in exits or fails, or the screenshot is saved.
    ///
    /// A window can be opened only from the main thread, and only once in a process.
    ///
    /// In a browser it returns at once, and the app goes on in the page's canvas. An error then takes the canvas's place.
    pub fn run(self) -> Result<(), AppError> {
        #[cfg(target_family = "wasm")]
        return browser::run(self);
        #[cfg(not(target_family = "wasm"))]
        desktop::run(self)
    }
}
