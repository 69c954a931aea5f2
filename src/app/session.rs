//! The frame of a running app, which is the same in a window and off screen.

use std::{sync::Arc, time::Duration};

use tierra_addons::input::{Input, PointerChange, WorldInput};
use tierra_core::World;
use tierra_render::{Gpu, RenderError, RenderSettings, Renderer, Target, wgpu::TextureFormat};
use winit::{event::WindowEvent, window::Window};

use super::{AppContext, AppError, Plugin, PluginResult};

/// The length of each frame before a screenshot.
const STILL_DELTA: Duration = Duration::from_nanos(1_000_000_000 / 60);

/// What the app was given to run.
pub(super) struct Game {
    pub world: World,
    pub plugins: Vec<Box<dyn Plugin>>,
    pub settings: RenderSettings,
}

pub(super) struct Session {
    game: Game,
    gpu: Gpu,
    renderer: Renderer,
    input: Input,
    window: Option<Arc<Window>>,
    #[cfg(feature = "egui")]
    overlay: super::overlay::Overlay,
    /// Of the pictures that it draws.
    pub format: TextureFormat,
    started: bool,
    last_refusal: Option<String>,
    last_fault: Option<String>,
    elapsed: Duration,
    pub exiting: bool,
}

impl Session {
    pub fn new(game: Game, gpu: &Gpu, window: Option<Arc<Window>>) -> Self {
        Self {
            renderer: Renderer::new(gpu.device(), gpu.queue()).with_settings(game.settings),
            game,
            gpu: gpu.clone(),
            input: Input::default(),
            #[cfg(feature = "egui")]
            overlay: super::overlay::Overlay::new(window.clone()),
            window,
            format: TextureFormat::Rgba8UnormSrgb,
            started: false,
            last_refusal: None,
            last_fault: None,
            elapsed: Duration::ZERO,
            exiting: false,
        }
    }

    #[cfg(not(target_family = "wasm"))]
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    pub fn set_gpu(&mut self, gpu: &Gpu) {
        self.gpu = gpu.clone();
        self.renderer.set_device(gpu.device(), gpu.queue());
        #[cfg(feature = "egui")]
        self.overlay.forget_device();
    }

    pub fn on_window_event(&mut self, event: &WindowEvent) {
        #[cfg(feature = "egui")]
        let taken = self.overlay.takes(event);
        #[cfg(not(feature = "egui"))]
        let taken = false;
        if matches!(event, WindowEvent::Focused(false)) {
            // The releases that follow are not clicks.
            self.game.world.feed_pointer(0, PointerChange::Cancelled);
        }
        self.input.feed_window_event(event, taken);
    }

    /// The part of a frame before the drawing.
    pub fn advance(&mut self, delta: Duration, size: [u32; 2]) -> Result<(), AppError> {
        self.run_plugins(delta, size).map_err(AppError::Game)?;
        self.input.end_frame();
        Ok(())
    }

    /// Runs the frames before a screenshot, and the last of them up to its drawing. `mend` comes between them.
    pub fn run_until_frame(
        &mut self,
        frames: u32,
        size: [u32; 2],
        mend: impl Fn(&mut Self) -> Result<(), AppError>,
    ) -> Result<(), AppError> {
        self.advance(STILL_DELTA, size)?;
        for _ in 1..frames {
            if self.exiting {
                break;
            }
            self.draw(&Target::EMPTY)?;
            self.finish(None);
            mend(self)?;
            self.advance(STILL_DELTA, size)?;
        }
        Ok(())
    }

    fn run_plugins(&mut self, delta: Duration, size: [u32; 2]) -> PluginResult {
        self.elapsed += delta;
        let Game { world, plugins, .. } = &mut self.game;
        let app = &mut AppContext {
            world,
            renderer: &mut self.renderer,
            gpu: &self.gpu,
            input: &self.input,
            window: self.window.as_deref(),
            size,
            delta,
            elapsed: self.elapsed,
            format: self.format,
            exiting: &mut self.exiting,
        };
        if !std::mem::replace(&mut self.started, true) {
            plugins.iter_mut().try_for_each(|plugin| plugin.start(app))?;
        }
        #[cfg(feature = "egui")]
        self.overlay.lay_out(app, plugins)?;
        plugins.iter_mut().try_for_each(|plugin| plugin.update(app))?;
        #[cfg(feature = "actions")]
        {
            use tierra_addons::actions::WorldActions;
            app.world.pointer_settings_mut().screen = size.map(|pixels| pixels as f32).into();
        }
        app.world.feed_input(app.input);
        for _ in 0..app.world.begin_frame(delta) {
            if !plugins.iter_mut().try_fold(false, |done, p| p.step(app).map(|did| done | did))? {
                app.world.step();
            }
        }
        app.world.prepare_render();
        plugins.iter_mut().try_for_each(|plugin| plugin.before_draw(app))?;
        app.world.propagate();
        Ok(())
    }

    #[cfg(not(target_family = "wasm"))]
    pub fn stats(&self) -> tierra_render::FrameStats {
        self.renderer.stats()
    }

    pub fn draw(&mut self, target: &Target) -> Result<(), RenderError> {
        let result = self.renderer.render(&self.game.world, target).map(drop);
        #[cfg(feature = "egui")]
        self.overlay.draw(&self.gpu, target);
        result
    }

    /// The rest of a frame that may not use the GPU at all.
    pub fn finish_undrawn(&mut self) {
        self.renderer.debug_lines().clear();
        self.end_frame();
    }

    /// The rest of the frame. Reports `fault` and any refused commands, unless the frame before did.
    pub fn finish(&mut self, fault: Option<RenderError>) {
        self.end_frame();
        warn(&mut self.last_fault, fault.map(|fault| fault.to_string()));
    }

    fn end_frame(&mut self) {
        let refused = self.game.world.end_frame().refused;
        let refusal = refused.first().map(|first| match refused.len() - 1 {
            0 => first.to_string(),
            more => format!("{first} (and {more} more refusals in this frame)"),
        });
        warn(&mut self.last_refusal, refusal);
    }
}

fn warn(before: &mut Option<String>, now: Option<String>) {
    if let Some(warning) = now.as_ref().filter(|_| *before != now) {
        #[cfg(target_family = "wasm")]
        web_sys::console::warn_1(&warning.into());
        #[cfg(not(target_family = "wasm"))]
        eprintln!("warning: {warning}");
    }
    *before = now;
}
