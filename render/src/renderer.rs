use tierra_core::{Counter, EntityError, Prefab, World};

use crate::{
    DebugLines, FrameStats, Pass, Preparation, RenderError, RenderSettings, Target,
    context::Context,
    frame::{Frames, Request},
    rehearsal::{self, Rehearsal},
};

/// Draws a [`World`] through its cameras, on a wgpu device with at least the default limits.
///
/// It only reads the world, and all that it keeps is derived from it. It is fastest when it is
/// given the same world every frame.
pub struct Renderer {
    settings: RenderSettings,
    lines: DebugLines,
    passes: Vec<Box<dyn Pass>>,
    rehearsals: Vec<Rehearsal>,
    pub(crate) frames: Frames,
}

impl Renderer {
    /// A renderer with the default settings. The device needs no optional feature.
    pub fn new(device: &wgpu::Device, queue: &wgpu::Queue) -> Self {
        let frames = Frames::new(Context::new(device, queue));
        Self {
            settings: Default::default(),
            lines: Default::default(),
            passes: Vec::new(),
            rehearsals: Vec::new(),
            frames,
        }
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
        self.rehearsals.clear();
        self.frames.particles =
            std::mem::replace(&mut self.frames, Frames::new(Context::new(device, queue))).particles;
        self.frames.particles.forget_device();
        self.passes.iter_mut().for_each(|pass| pass.device_changed());
    }

    /// Starts to compile pipelines, make levels of detail and upload meshes and textures, on a thread of its own, so that no
    /// frame has to. Frames may go on meanwhile, as for a loading screen.
    ///
    /// It covers `prefabs`, whose assets it [adds](World::add_prefab) to the world, and all that the world has besides rigs,
    /// seen or not. It goes by the present settings and active cameras, and by the `format` of the targets to come.
    pub fn prepare(
        &mut self,
        world: &mut World,
        prefabs: &[&Prefab],
        format: wgpu::TextureFormat,
    ) -> Result<Preparation, EntityError> {
        let stage = rehearsal::stage(world, prefabs)?;
        prefabs.iter().try_for_each(|prefab| world.add_prefab(prefab))?;
        Ok(self
            .rehearsals
            .push_mut(Rehearsal::start(&self.frames, stage, self.settings, format))
            .preparation
            .clone())
    }

    /// Draws every active camera, and submits the commands to the queue without waiting.
    ///
    /// The [figures](FrameStats) of what was drawn are those of the latest frame that the GPU has finished.
    ///
    /// Pixels outside the cameras' viewports are left alone, and an empty target draws nothing.
    ///
    /// # Errors
    /// The first camera, skin, shader, mesh or emitter that could not be drawn; the rest of the frame is
    /// drawn all the same. Nothing is drawn if the target is unsuitable, if the frame as a
    /// whole is too large for the device, if wgpu reports an error, or if the device is lost.
    pub fn render(&mut self, world: &World, target: &Target) -> Result<FrameStats, RenderError> {
        let Self { settings, lines, passes, rehearsals, frames } = self;
        rehearsals.retain(|rehearsal| !rehearsal.hand_over(frames));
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
