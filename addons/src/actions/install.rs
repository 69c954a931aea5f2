//! Where in a frame the triggers are raised.

use tierra_core::{
    Addon, Phase, Place, World,
    addon::{Hook, InstallResult},
    describe,
};

use super::{
    data::{ActionState, Bindings, Completions, Firing, Trigger},
    gestures::{Gestures, raise_input_triggers},
    run::{self, Watchers, forget_answers, raise_if_bound, test_overlaps},
};
use crate::scratch::add_scratch;

pub(crate) struct ActionsAddon;

impl Addon for ActionsAddon {
    fn install(self, world: &mut World) -> InstallResult {
        let bindings = || describe!(Bindings { list, overlaps }).named("tierra::Bindings");
        world.register_component(bindings())?;
        world.register_resource(bindings())?;
        world.register_component(describe!(ActionState { 0 }))?;
        world.register_component(describe!(Completions).named("tierra::Completions"))?;
        world.register_event(describe!(Firing))?;
        run::add_scratch_resources(world);
        add_scratch::<Gestures>(world);

        let phases: [(_, _, fn(&mut World)); 8] = [
            ("input triggers", Place::Before(Phase::Input), begin_frame),
            ("frame triggers", Place::Before(Phase::EveryFrame), raise_every_frame),
            ("start of a step's triggers", Place::Before(Phase::BeforeStep), separate_steps),
            ("step triggers", Place::Before(Phase::Update), raise_every_step),
            ("overlaps of a step", Place::Before(Phase::AfterStep), test_step_overlaps),
            ("end of a step's triggers", Place::After(Phase::AfterStep), separate_steps),
            ("overlaps of a frame", Place::Before(Phase::AfterRender), test_frame_overlaps),
            ("end of a frame's triggers", Place::After(Phase::AfterRender), forget_answers),
        ];
        for (name, place, system) in phases {
            let phase = world.add_phase(name, place)?;
            world.add_system(phase, system)?;
        }
        world.add_hook(Hook::BeforeAnimation, run::drop_stopped_completions);
        world.add_hook(Hook::AfterAnimation, run::raise_completions);
        world.add_hook(Hook::AfterRestore, forget_answers);
        Ok(())
    }
}

fn begin_frame(world: &mut World) {
    forget_answers(world);
    raise_input_triggers(world);
}

fn raise_every_frame(world: &mut World) {
    raise_if_bound(world, Trigger::EveryFrame);
}

fn raise_every_step(world: &mut World) {
    raise_if_bound(world, Trigger::EveryStep);
}

/// A step of lockstep must not depend on what was asked in the frame around it.
fn separate_steps(world: &mut World) {
    if world.time().is_lockstep() {
        forget_answers(world);
    }
}

fn test_step_overlaps(world: &mut World) {
    if world.time().is_lockstep() {
        test_overlaps(world, Watchers::Simulated);
    }
}

fn test_frame_overlaps(world: &mut World) {
    let lockstep = world.time().is_lockstep();
    test_overlaps(world, if lockstep { Watchers::Cosmetic } else { Watchers::All });
}
