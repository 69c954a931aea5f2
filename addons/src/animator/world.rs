use tierra_core::{
    Addon, Prefab, World,
    addon::{Components, Hook, InstallResult},
    describe,
};

use super::{
    animated::Animated,
    asset::Animator,
    building::build,
    error::AnimatorError,
    events::{StateEntered, StateLeft},
    graph::AnimatorGraph,
    run::Runner,
};
use crate::scratch::add_scratch;

pub(crate) struct AnimatorAddon;

impl Addon for AnimatorAddon {
    fn install(self, world: &mut World) -> InstallResult {
        world.register_component(describe!(Animated).named("tierra::Animated"))?;
        world.register_event(describe!(StateEntered).named("tierra::StateEntered"))?;
        world.register_event(describe!(StateLeft).named("tierra::StateLeft"))?;
        add_scratch::<Runner>(world);
        // Outside a step, it is the cosmetic playbacks that are about to advance.
        world.add_hook(Hook::BeforeAnimation, |world| run(world, world.time().is_in_step()));
        Ok(())
    }
}

fn run(world: &mut World, with_simulated: bool) {
    if !Components::<Animated>::of(world).is_empty() {
        let is_repeating = world.time().is_in_step() && world.time().is_replaying();
        world.with_resource(|world, runner: &mut Runner| {
            runner.run(world, [with_simulated, !is_repeating])
        });
    }
}

/// The methods of animators on a [`World`].
pub trait WorldAnimators {
    /// Checks `graph` against the clips and joints of `prefab`, and adds it to the assets under `name`, with those of the
    /// prefab. It replaces any animator of that name, whose characters stay in their states if those are still there and play the same.
    /// Their other layers start again.
    fn add_animator(
        &mut self,
        name: &str,
        graph: &AnimatorGraph,
        prefab: &Prefab,
    ) -> Result<Animator, AnimatorError>;

    /// Takes the transitions that are due. Steps and frames do this before playbacks advance. Call it if you use
    /// [`World::animate`] instead, or to show characters that were spawned since the last step.
    fn run_animators(&mut self);
}

impl WorldAnimators for World {
    fn add_animator(
        &mut self,
        name: &str,
        graph: &AnimatorGraph,
        prefab: &Prefab,
    ) -> Result<Animator, AnimatorError> {
        let animator = build(name, graph, prefab, self)?;
        self.add_prefab(prefab)?;
        if let Some(old) = self.assets().get(animator.handle()).cloned() {
            let own = Components::<Animated>::of(self)
                .iter()
                .filter(|(_, it)| it.animator() == animator.handle());
            for character in Vec::from_iter(own.map(|(entity, _)| entity)) {
                self.get_mut::<Animated>(character)
                    .expect("it was just found")
                    .follow_edit(&old, &animator);
            }
        }
        self.assets_mut().insert(name, animator.clone());
        Ok(animator)
    }

    fn run_animators(&mut self) {
        run(self, true);
    }
}
