use std::{error::Error, time::Duration};

use tierra_addons::input::Input;
use tierra_core::{EntityError, Prefab, World};
use tierra_render::{Gpu, Preparation, Renderer, wgpu::TextureFormat};

/// An error stops the app, and is what [`App::run`](super::App::run) returns.
pub type PluginResult = Result<(), Box<dyn Error>>;

/// A part of an app that runs on the main thread, with access to everything.
///
/// Logic that should run in parallel, or replay, belongs in the world's systems, which
/// [`Plugin::start`] can add.
#[allow(unused_variables, reason = "the names document the defaults")]
pub trait Plugin: 'static {
    /// Runs once, when the GPU is open and before the first frame.
    fn start(&mut self, app: &mut AppContext<'_>) -> PluginResult {
        Ok(())
    }

    /// Runs each frame, before the world's systems and steps.
    fn update(&mut self, app: &mut AppContext<'_>) -> PluginResult {
        Ok(())
    }

    /// Runs for each step that is due. A plug-in that runs the step itself, or holds it back, as
    /// netcode does, returns `true`; if none does, the app calls [`World::step`].
    fn step(&mut self, app: &mut AppContext<'_>) -> Result<bool, Box<dyn Error>> {
        Ok(false)
    }

    /// Runs each frame, after the steps and before drawing: the place for debug lines.
    fn before_draw(&mut self, app: &mut AppContext<'_>) -> PluginResult {
        Ok(())
    }

    /// Lays out text and widgets over the picture, before [`Plugin::update`]. egui sometimes runs
    /// it twice in a frame.
    #[cfg(feature = "egui")]
    fn ui(&mut self, app: &mut AppContext<'_>, ui: &mut egui::Ui) -> PluginResult {
        Ok(())
    }
}

/// What a [`Plugin`] can see and change.
pub struct AppContext<'a> {
    /// The game.
    pub world: &'a mut World,
    /// For settings, debug lines, passes and the last frame's figures.
    pub renderer: &'a mut Renderer,
    /// The device that is drawing.
    pub gpu: &'a Gpu,
    /// The keyboard and pointer, less what the overlay took.
    pub input: &'a Input,
    /// The window, unless the app runs off screen.
    pub window: Option<&'a winit::window::Window>,
    /// The picture's width and height in pixels. They are 0 while the window is minimised.
    pub size: [u32; 2],
    /// The real time since the last frame.
    pub delta: Duration,
    /// The sum of all deltas so far, this one included.
    pub elapsed: Duration,
    pub(super) format: TextureFormat,
    pub(super) exiting: &'a mut bool,
}

impl AppContext<'_> {
    /// [`Renderer::prepare`] for the app's picture: compiles and uploads, in the background, all that the world and `prefabs` need.
    pub fn prepare(&mut self, prefabs: &[&Prefab]) -> Result<Preparation, EntityError> {
        self.renderer.prepare(self.world, prefabs, self.format)
    }

    /// Makes this frame the last.
    pub fn exit(&mut self) {
        *self.exiting = true;
    }
}

pub(super) struct Update<F>(pub F);

impl<F: FnMut(&mut AppContext<'_>) -> PluginResult + 'static> Plugin for Update<F> {
    fn update(&mut self, app: &mut AppContext<'_>) -> PluginResult {
        self.0(app)
    }
}

pub(super) struct Step<F>(pub F);

impl<F: FnMut(&mut AppContext<'_>) -> PluginResult + 'static> Plugin for Step<F> {
    fn step(&mut self, app: &mut AppContext<'_>) -> Result<bool, Box<dyn Error>> {
        self.0(app).map(|()| true)
    }
}

#[cfg(feature = "egui")]
pub(super) struct Ui<F>(pub F);

#[cfg(feature = "egui")]
impl<F: FnMut(&mut AppContext<'_>, &mut egui::Ui) -> PluginResult + 'static> Plugin for Ui<F> {
    fn ui(&mut self, app: &mut AppContext<'_>, ui: &mut egui::Ui) -> PluginResult {
        self.0(app, ui)
    }
}
