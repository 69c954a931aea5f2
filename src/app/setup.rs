//! What an app is told before it runs.

use std::path::PathBuf;

use tierra_core::World;
use tierra_render::RenderSettings;

use super::{
    plugin::{self, AppContext, Plugin, PluginResult},
    session::Game,
};

/// Runs a world in a window: input, plug-ins, [`World::frame`] and drawing, once for each frame.
///
/// Frames follow the screen. While the window is hidden, or the screen or the device is not ready,
/// they go on without drawing.
///
/// It runs off screen instead, and saves its last frame as a PNG, when [`App::with_screenshot`] or
/// the environment variable `TIERRA_SCREENSHOT` names a file, or when there is no display.
///
/// ```no_run
/// use tierra::{App, Key, World};
///
/// App::new(World::new())
///     .with_title("Asteroids")
///     .on_update(|app| {
///         if app.input.pressed(Key::Escape) {
///             app.exit();
///         }
///         Ok(())
///     })
///     .run()?;
/// # Ok::<(), tierra::AppError>(())
/// ```
#[must_use = "an app does nothing until it is run"]
pub struct App {
    pub(super) game: Game,
    pub(super) title: String,
    pub(super) size: [u32; 2],
    pub(super) screenshot: Option<PathBuf>,
    pub(super) screenshot_frames: u32,
}

impl App {
    /// An app for `world`, with a window of 1280 by 720.
    pub fn new(world: World) -> Self {
        Self {
            game: Game { world, plugins: Vec::new(), settings: RenderSettings::default() },
            title: "Tierra".into(),
            size: [1280, 720],
            screenshot: None,
            screenshot_frames: 60,
        }
    }

    /// Names the window.
    pub fn with_title(self, title: impl Into<String>) -> Self {
        Self { title: title.into(), ..self }
    }

    /// Sets the window's first size in logical pixels, and a screenshot's in real ones.
    pub fn with_size(self, width: u32, height: u32) -> Self {
        Self { size: [width, height], ..self }
    }

    /// Sets the renderer's first settings.
    pub fn with_settings(mut self, settings: RenderSettings) -> Self {
        self.game.settings = settings;
        self
    }

    /// Runs off screen and saves a PNG, in place of opening a window. A browser shows that picture in the canvas.
    pub fn with_screenshot(self, path: impl Into<PathBuf>) -> Self {
        Self { screenshot: Some(path.into()), ..self }
    }

    /// Sets which frame a screenshot shows; the default is the 60th. Off screen, each frame is a
    /// sixtieth of a second and only the last is drawn.
    pub fn with_screenshot_frame(self, frame: u32) -> Self {
        Self { screenshot_frames: frame, ..self }
    }

    /// Adds a plug-in. At each point of the frame, plug-ins run in the order they were added.
    pub fn with_plugin(mut self, plugin: impl Plugin) -> Self {
        self.game.plugins.push(Box::new(plugin));
        self
    }

    /// Adds a plug-in that has only [`Plugin::update`].
    pub fn on_update(
        self,
        update: impl FnMut(&mut AppContext<'_>) -> PluginResult + 'static,
    ) -> Self {
        self.with_plugin(plugin::Update(update))
    }

    /// Has `step` called in place of [`World::step`]: see [`Plugin::step`].
    pub fn on_step(self, step: impl FnMut(&mut AppContext<'_>) -> PluginResult + 'static) -> Self {
        self.with_plugin(plugin::Step(step))
    }

    /// Adds a plug-in that has only [`Plugin::ui`].
    #[cfg(feature = "egui")]
    pub fn on_ui(
        self,
        ui: impl FnMut(&mut AppContext<'_>, &mut egui::Ui) -> PluginResult + 'static,
    ) -> Self {
        self.with_plugin(plugin::Ui(ui))
    }
}
