use std::time::Duration;

use crate::{
    animation::for_addons::Steering,
    base::id::IdSet,
    ecs::component::{Component, Mut},
    world::World,
};

impl World {
    /// Calls `work`, in parallel, for those of `entities` that have a `C`, with that and with their playbacks. It is
    /// how a state machine drives a crowd. `entities` is left with just those.
    ///
    /// `pages` has a value for each page of ids, for `work` to note things in. A page's entities take their turns
    /// in the order of their indices.
    ///
    /// ```
    /// use tierra_core::{Component, Transform, World, addon::IdSet};
    ///
    /// struct Haste(f32);
    /// impl Component for Haste {}
    ///
    /// let mut world = World::new();
    /// let runner = world.spawn(Haste(2.0))?;
    /// let mut hurried = IdSet::from_iter([runner.index()]);
    /// world.steer::<Haste, ()>(&mut hurried, &mut Vec::new(), |haste, playbacks, ()| {
    ///     playbacks.set_speed(0, haste.0);
    /// });
    /// # Ok::<(), tierra_core::EntityError>(())
    /// ```
    pub fn steer<C: Component, P: Default + Send>(
        &mut self,
        entities: &mut IdSet,
        pages: &mut Vec<P>,
        work: impl Fn(Mut<'_, C>, &mut Steering<'_>, &mut P) + Sync,
    ) {
        let mut mistakes = Vec::new();
        self.with_player(|player| {
            player.steer((entities, pages), work, &mut |cause| mistakes.push(cause))
        });
        mistakes.into_iter().for_each(|cause| self.refuse("steering", cause));
    }

    /// What the clock of the simulated entities' playbacks reads, and that of the cosmetic ones'.
    pub fn animation_clocks(&self) -> [Duration; 2] {
        self.scene.animation.clocks().map(|clock| Duration::from_nanos(clock.max(0) as u64))
    }
}
