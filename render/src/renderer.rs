use tierra_core::{Counter, World};

use crate::{
    DebugLines, FrameStats, Pass, RenderError, RenderSettings, Target,
    context::Context,
    frame::{Frames, Request},
};

/// Draws a [`World`] through its cameras, on a wgpu device with at least the default limits.
///
/// It only reads the world, and all that it keeps is derived from it. It is fastest when it is
/// given the same world every frame.
pub struct Renderer {
    settings: RenderSettings,
    lines: DebugLines,
    passes: Vec<Box<dyn Pass>>,
    pub(crate) frames: Frames,
}

impl Renderer {
    /// A renderer with the default settings. The device needs no optional feature.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let frames = Frames::new(Context::new(device, queue));
        Self { settings: Default::default(), lines: Default::default(), passes: Vec::new(), frames }
    }

    /// Starts with other settings.
    #[must_use]
    pub fn with_settings(self, settings: RenderSettings) -> Self {
        Self { settings, ..self }
    }

    /// The current settings.
    pub fn settings(&self) -> &RenderSettings {
        &self.settings
    }

    /// The settings for the next frame and those after.
    pub fn settings_mut(&mut self) -> &mut RenderSettings {
        &mut self.settings
    }

    /// The lines that the next frame draws.
    pub fn debug_lines(&mut self) -> &mut DebugLines {
        &mut self.lines
    }

    /// Adds the game's own drawing to every frame. Passes run in the order they were added.
    pub fn add_pass(&mut self, pass: impl Pass) {
        self.passes.push(Box::new(pass));
    }

    /// Moves to another device, after the last one was lost. Settings and passes are kept, and
    /// the next frame uploads what it needs from the world.
    pub fn set_device(&mut self, device: &wgpu::Device, queue: &wgpu::Queue) {
        self.frames = Frames::new(Context::new(device, queue));
        self.passes.iter_mut().for_each(|pass| pass.device_changed());
    }

    /// Draws every active camera, and submits the commands to the queue without waiting.
    ///
    /// The [figures](FrameStats) of what was drawn are those of the latest frame that the GPU has finished.
    ///
    /// Pixels outside the cameras' viewports are left alone, and an empty target draws nothing.
    ///
    /// # Errors
    /// The first camera, skin, shader or mesh that could not be drawn; the rest of the frame is
    /// drawn all the same. Nothing is drawn if the target is unsuitable, if the frame as a
    /// whole is too large for the device, if wgpu reports an error, or if the device is lost.
    pub fn render(&mut self, world: &World, target: &Target) -> Result<FrameStats, RenderError> {
        let Self { settings, lines, passes, frames } = self;
        let result = frames.render(Request { world, target, settings: *settings, lines, passes });
        lines.clear();
        let stats = frames.stats();
        world.counters().add(Counter::VERTICES, stats.vertices);
        world.counters().add(Counter::INDICES, stats.indices);
        world.counters().add(Counter::BONES, stats.joints);
        result.map(|()| stats)
    }

    /// The latest figures, even if the frame had an error. After [`Gpu::wait`](crate::Gpu::wait) or
    /// [`Offscreen::read`](crate::Offscreen::read) they are all of the latest frame.
    pub fn stats(&self) -> FrameStats {
        self.frames.stats()
    }
}
