//! The kinds of command. Several of one kind in a row are applied together, and in parallel where that
//! gives the result of applying each in turn.

use std::{any::TypeId, collections::vec_deque::Drain, error::Error, marker::PhantomData};

use super::World;
use crate::{
    base::{
        id::{Entity, IdSet},
        math::{Transform, trs::Trs},
    },
    ecs::component::{Bundle, Component, may_be_shared},
};

pub(super) type Outcome = Result<(), Box<dyn Error + Send + Sync>>;

/// Fewer spawns, insertions or removals than this are quicker one by one.
const LEAST_BATCHED: usize = 64;

pub(super) trait Command: Send + Sized + 'static {
    /// Kept for its memory.
    type Scratch: Default + Send;

    /// Whether those of neighbouring lanes of a parallel query may be applied as one run.
    const JOINS_LANES: bool = true;

    fn apply(self, world: &mut World) -> Outcome;

    /// Whether [`Command::apply_together`] suits a run. It does not if any would be refused.
    fn can_go_together(_run: &[Self], _world: &World) -> bool {
        false
    }

    fn apply_together(_run: Drain<'_, Self>, _scratch: &mut Self::Scratch, _world: &mut World) {}
}

/// Any edit.
pub(super) struct Run<F>(pub F);

impl<F: FnOnce(&mut World) -> Outcome + Send + 'static> Command for Run<F> {
    type Scratch = ();
    const JOINS_LANES: bool = false;

    fn apply(self, world: &mut World) -> Outcome {
        self.0(world)
    }
}

/// If the entity is gone by then, nothing happens.
pub(super) struct Despawn(pub Entity);

impl Command for Despawn {
    type Scratch = Vec<Entity>;
    /// Observers' commands are applied after each run, so recordings depend on where the runs end.
    const JOINS_LANES: bool = false;

    fn apply(self, world: &mut World) -> Outcome {
        _ = world.despawn(self.0);
        Ok(())
    }

    fn can_go_together(run: &[Self], _: &World) -> bool {
        run.len() > 1
    }

    fn apply_together(run: Drain<'_, Self>, living: &mut Vec<Entity>, world: &mut World) {
        living.clear();
        living.extend(run.map(|it| it.0).filter(|&entity| world.contains(entity)));
        world.despawn_all(living).expect("all are alive");
    }
}

pub(super) struct Move(pub Entity, pub Transform);

impl Command for Move {
    type Scratch = (Vec<Entity>, Vec<Transform>);

    fn apply(self, world: &mut World) -> Outcome {
        Ok(world.set_transform(self.0, self.1)?)
    }

    fn can_go_together(run: &[Self], world: &World) -> bool {
        run.len() >= LEAST_BATCHED
            && run.iter().all(|it| world.contains(it.0) && it.1.check(None).is_ok())
    }

    fn apply_together(run: Drain<'_, Self>, lists: &mut Self::Scratch, world: &mut World) {
        lists.0.clear();
        lists.1.clear();
        lists.extend(run.map(|Move(entity, transform)| (entity, transform)));
        world.edit_transforms(&lists.0, |at, mut own| own.set(lists.1[at])).expect("all are alive");
    }
}

/// A simulated root, whose id is reserved.
pub(super) struct Spawn<B>(pub Entity, pub B);

pub(super) struct Spawning<B: Bundle> {
    /// Each command's entity and position, in the order of the entities.
    order: Vec<(Entity, u32)>,
    bundles: Vec<Option<B>>,
    roots: Vec<Entity>,
    locals: Vec<Trs<f32>>,
    lists: B::Lists,
}

impl<B: Bundle> Default for Spawning<B> {
    fn default() -> Self {
        let (order, bundles, roots, locals, lists) = Default::default();
        Spawning { order, bundles, roots, locals, lists }
    }
}

impl<B: Bundle> Command for Spawn<B> {
    type Scratch = Spawning<B>;

    fn apply(self, world: &mut World) -> Outcome {
        let spawned = world.spawn_as(self.0, None, self.1);
        Ok(spawned.inspect_err(|_| world.scene.hierarchy.forfeit(self.0))?)
    }

    fn can_go_together(run: &[Self], _: &World) -> bool {
        let is_sound = |it: &Self| it.1.given_transform().is_none_or(|it| it.check(None).is_ok());
        run.len() >= LEAST_BATCHED && run.iter().all(is_sound)
    }

    fn apply_together(run: Drain<'_, Self>, scratch: &mut Spawning<B>, world: &mut World) {
        let Spawning { order, bundles, roots, locals, lists } = scratch;
        for (position, Spawn(root, bundle)) in (0..).zip(run) {
            order.push((root, position));
            bundles.push(Some(bundle));
        }
        order.sort_unstable_by_key(|(root, _)| root.index());
        for (rank, (root, position)) in (0..).zip(order.drain(..)) {
            let bundle = bundles[position as usize].take();
            roots.push(root);
            locals.push(bundle.given_transform().unwrap_or(Transform::IDENTITY).to_trs());
            bundle.list_components(rank, 0, lists);
        }
        world.scene.hierarchy.spawn_roots_as(roots, locals, &world.pool);
        world.insert_lists::<B>(lists, roots);
        bundles.clear();
        roots.clear();
        locals.clear();
    }
}

pub(super) struct Insert<B>(pub Entity, pub B);

impl<B: Bundle> Command for Insert<B> {
    type Scratch = (Vec<Entity>, B::Lists);

    fn apply(self, world: &mut World) -> Outcome {
        Ok(world.insert(self.0, self.1)?)
    }

    /// As when a query gives components to the entities that it visits.
    fn can_go_together(run: &[Self], world: &World) -> bool {
        run.len() >= LEAST_BATCHED
            && run.is_sorted_by(|a, b| a.0.index() < b.0.index())
            && run.iter().all(|it| world.contains(it.0) && it.1.given_transform().is_none())
    }

    fn apply_together(
        run: Drain<'_, Self>,
        (entities, lists): &mut Self::Scratch,
        world: &mut World,
    ) {
        entities.clear();
        for (position, Insert(entity, bundle)) in (0..).zip(run) {
            entities.push(entity);
            bundle.list_components(position, 0, lists);
        }
        world.insert_lists::<B>(lists, entities);
    }
}

pub(super) struct Remove<T>(pub Entity, pub PhantomData<fn() -> T>);

impl<T: Component> Command for Remove<T> {
    type Scratch = IdSet;

    fn apply(self, world: &mut World) -> Outcome {
        Ok(world.remove::<T>(self.0).map(drop)?)
    }

    fn can_go_together(run: &[Self], world: &World) -> bool {
        run.len() >= LEAST_BATCHED
            && !may_be_shared::<T>()
            && run.iter().all(|it| world.contains(it.0))
    }

    fn apply_together(run: Drain<'_, Self>, losers: &mut IdSet, world: &mut World) {
        losers.clear();
        run.for_each(|it| losers.insert(it.0.index()));
        losers.sort();
        if let Some(column) = world.components.get_mut(TypeId::of::<T>()) {
            column.remove_all(losers, &world.pool);
        }
    }
}
