use std::{
    panic::{self, AssertUnwindSafe},
    time::Duration,
};

use tierra_jobs::with_standard_floats;

use crate::{
    base::{
        id::Kind,
        time::{Counter, scaled},
    },
    world::{
        FrameReport, Hook, OpenFrame, World,
        scene::Scene,
        system::{Phase, Schedule, SystemError},
    },
};

impl World {
    /// Runs a whole frame that covers `delta` of time.
    ///
    /// A host that draws, or has anything else to do in between, calls the parts itself:
    ///
    /// ```
    /// # let (mut world, delta) = (tierra_core::World::new(), std::time::Duration::ZERO);
    /// for _ in 0..world.begin_frame(delta) {
    ///     world.step();
    /// }
    /// world.prepare_render();
    /// // Draw `&world` here.
    /// world.end_frame().check()?;
    /// # Ok::<(), tierra_core::Refusal>(())
    /// ```
    ///
    /// # Panics
    /// If a system does. The world and its pool stay usable, but the frame is left half done.
    pub fn frame(&mut self, delta: Duration) -> FrameReport {
        self.show_unfinished_replay();
        for _ in 0..self.begin_frame(delta) {
            self.step();
        }
        self.prepare_render();
        self.end_frame()
    }

    /// Opens a frame, runs the phases before the simulation, and returns how many steps are due.
    pub fn begin_frame(&mut self, delta: Duration) -> u32 {
        let due = self.with_schedule(|world, schedule| {
            world.arenas.reset();
            world.check_confirmer();
            let (began, dropped) = (world.counters.start(), world.time.begin_frame(delta));
            let report = FrameReport { dropped, ..FrameReport::default() };
            let cosmetic_delta = world.time.cosmetic_delta();
            let open = OpenFrame { report, delta, cosmetic_delta, began, handed_off: None };
            world.frame = open;
            schedule.run(Phase::Input, world);
            schedule.run(Phase::BeforeAnimations, world);
            schedule.run(Phase::EveryFrame, world);
            world.time.update_drawn_fraction();
            world.time.steps_due
        });
        due.unwrap_or(0)
    }

    /// Runs one step of the simulation: systems, animation and physics. In lockstep it needs no
    /// frame around it, which is how a server or a replay runs.
    pub fn step(&mut self) {
        profiling::scope!("step");
        self.with_schedule(|world, schedule| {
            world.check_confirmer();
            if world.time.take_due_step() {
                world.propagate();
                let Scene { hierarchy, animation, assets, .. } = &mut world.scene;
                hierarchy.begin_interpolation(&world.pool);
                animation.begin_interpolation(hierarchy, assets);
            }
            world.time.begin_step();
            world.scene.omits_cosmetic = world.time.is_lockstep();
            let stepped = panic::catch_unwind(AssertUnwindSafe(|| world.simulate(schedule)));
            (world.time.in_step, world.scene.omits_cosmetic) = (false, false);
            stepped.unwrap_or_else(|panic| panic::resume_unwind(panic));
            world.time.end_step();
            world.end_finished_replay();
            world.frame.report.steps = world.frame.report.steps.saturating_add(1);
        });
    }

    /// Runs the phases before drawing, and stores all world transforms.
    pub fn prepare_render(&mut self) {
        self.with_schedule(|world, schedule| {
            world.present();
            schedule.run(Phase::Cameras, world);
            schedule.run(Phase::BeforeRender, world);
            world.follow_ik_targets(Kind::Cosmetic);
            let start = world.counters.start();
            world.propagate();
            world.scene.hierarchy.interpolate_all(world.time.drawn_fraction(), &world.pool);
            world.counters.stop(Counter::PROPAGATION, start);
            world.frame.handed_off = world.counters.start();
        });
    }

    /// Runs the last phase and closes the frame's counters.
    pub fn end_frame(&mut self) -> FrameReport {
        let report = self.with_schedule(|world, schedule| {
            world.present();
            let frame = std::mem::take(&mut world.frame);
            world.counters.stop(Counter::RENDER, frame.handed_off);
            schedule.run(Phase::AfterRender, world);
            world.counters.stop(Counter::FRAME, frame.began);
            world.counters.end_frame(frame.delta);
            profiling::finish_frame!();
            frame.report
        });
        FrameReport { refused: self.take_refusals(), ..report.unwrap_or_default() }
    }

    /// Turns from the frame's steps to what the player sees. A second call does nothing.
    fn present(&mut self) {
        self.show_unfinished_replay();
        self.time.end_due_steps();
        if let Some(delta) = self.frame.cosmetic_delta.take() {
            self.run_animation(delta, World::animate_cosmetic);
        }
    }

    fn run_animation(&mut self, delta: Duration, animate: fn(&mut World, Duration)) {
        if self.time.state.animations_enabled {
            let (start, delta) = (self.counters.start(), scaled(delta, self.time.state.scale));
            self.run_hooks(Hook::BeforeAnimation);
            animate(self, delta);
            self.run_hooks(Hook::AfterAnimation);
            self.counters.stop(Counter::ANIMATIONS, start);
        }
    }

    fn simulate(&mut self, schedule: &mut Schedule) {
        let delta = self.time.delta();
        schedule.run(Phase::BeforeStep, self);
        schedule.run(Phase::Update, self);
        // Where no frame advances the cosmetic playbacks, new steps do.
        let is_frameless = self.time.frame() == 0 || self.time.paused;
        let animates = self.time.state.animations_enabled;
        match is_frameless && !self.time.is_replaying() {
            true => self.run_animation(delta, World::animate),
            false => self.run_animation(delta, World::animate_simulated),
        }
        schedule.run(Phase::AfterAnimations, self);
        if self.time.state.physics_enabled {
            self.advance_physics(schedule, delta);
        }
        if animates {
            self.follow_ik_targets(Kind::Simulated);
        }
        schedule.run(Phase::AfterStep, self);
        if animates {
            self.follow_ik_targets(Kind::Simulated);
        }
    }

    /// Refuses `work` if it is asked for from inside a phase.
    fn with_schedule<R>(&mut self, work: impl FnOnce(&mut World, &mut Schedule) -> R) -> Option<R> {
        let done = with_standard_floats(|| self.lend_schedule(work));
        if done.is_none() {
            self.refusals.add("a frame within a frame", SystemError::Running.into());
        }
        done
    }
}
