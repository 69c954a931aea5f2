use crate::{
    base::time::{TimeError, Timing},
    world::World,
};

impl World {
    /// Sets how frames turn into steps.
    pub fn set_timing(&mut self, timing: Timing) -> Result<(), TimeError> {
        self.time.set_timing(timing)?;
        if !self.time.is_interpolated() {
            self.scene.hierarchy.end_interpolation();
        }
        Ok(())
    }

    /// Multiplies the time that animation gets from each step. To slow all of the simulation,
    /// use [`World::set_simulation_speed`].
    pub fn set_time_scale(&mut self, scale: f32) -> Result<(), TimeError> {
        if !(0.0..f32::INFINITY).contains(&scale) {
            return Err(TimeError::Scale(scale));
        }
        self.time.state.scale = scale;
        Ok(())
    }

    /// Slow motion, or fast: multiplies the time that each step simulates, for systems, animation
    /// and physics alike, from the next step on. Steps come as often as before. It is simulation
    /// state, and goes from 0 to 1,000.
    pub fn set_simulation_speed(&mut self, speed: f32) -> Result<(), TimeError> {
        if !(0.0..=1000.0).contains(&speed) {
            return Err(TimeError::Speed(speed));
        }
        self.time.state.speed = speed;
        Ok(())
    }

    /// While paused, frames run no steps and build up no backlog. [`World::step`] still runs one.
    pub fn set_paused(&mut self, paused: bool) {
        self.time.paused = paused;
    }

    /// Has the next frame run one step even if it is paused. Unlike a call of [`World::step`], that
    /// step goes through the host's loop, and so through whatever drives its steps.
    pub fn request_step(&mut self) {
        self.time.step_requested = true;
    }

    /// Whether steps advance the playbacks.
    pub fn set_animations_enabled(&mut self, enabled: bool) {
        self.time.state.animations_enabled = enabled;
    }

    /// Whether steps advance the physics plug-in and run its phases.
    pub fn set_physics_enabled(&mut self, enabled: bool) {
        self.time.state.physics_enabled = enabled;
    }
}
