//! Keeps track of the world matrices that a host has been told of.

use std::collections::VecDeque;

use tierra_core::{
    Entity, Graphic, World,
    addon::{ChangeReader, IdSet, IdTable, MotionReader},
};

use crate::geometry::{TierraEntity, TierraMatrix};

/// An entity that is new, has moved, was shown or hidden, or is gone.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TierraMove {
    /// The entity.
    pub entity: TierraEntity,
    /// Its world matrix. If it is gone, its last.
    pub matrix: TierraMatrix,
    /// Whether neither it nor any ancestor is hidden.
    pub is_visible: bool,
    /// Whether it has been despawned, or a restore or a load has taken it away.
    pub is_gone: bool,
}

pub(crate) struct Moves {
    motion: MotionReader,
    lives: ChangeReader,
    /// For each index, what the host was told last.
    told: IdTable<Option<TierraMove>>,
    /// The entities that were not visible at the last look, reported or not.
    hidden: IdSet,
    waiting: VecDeque<TierraMove>,
    /// Scratch, kept for its memory.
    sets: [IdSet; 2],
}

/// Such a joint matters only to skins. `last` remembers whether a rig has one, for its next joints.
fn is_bare_joint(world: &World, entity: Entity, last: &mut Option<(Entity, bool)>) -> bool {
    let Some((root, _)) = world.place_in_rig(entity).filter(|&(root, _)| root != entity) else {
        return false;
    };
    let is_skin = |node| {
        world.get::<Graphic>(node).is_some_and(|it| it.skin.is_some())
            && world.skin_rig(node) == Some(root)
    };
    last.take_if(|last| last.0 != root);
    world.get::<Graphic>(entity).is_none()
        && last
            .get_or_insert_with(|| (root, is_skin(root) || world.descendants(root).any(is_skin)))
            .1
}

impl Moves {
    pub fn new(world: &mut World) -> Self {
        let (told, hidden, waiting, sets) = Default::default();
        Moves {
            motion: MotionReader::new(world),
            lives: ChangeReader::of_hierarchy(world),
            told,
            hidden,
            waiting,
            sets,
        }
    }

    /// Each is taken as it is asked for. The world is looked at again once all have been.
    pub fn take(&mut self, world: &mut World) -> impl Iterator<Item = TierraMove> {
        let mut has_looked = false;
        std::iter::from_fn(move || {
            if self.waiting.is_empty() && !std::mem::replace(&mut has_looked, true) {
                self.look(world);
            }
            self.waiting.pop_front()
        })
    }

    fn look(&mut self, world: &mut World) {
        let [moved, edited] = &mut self.sets;
        world.propagate();
        self.motion.read(world, moved);
        self.lives.read_indices(world, edited);
        moved.insert_all(edited);
        for top in edited.iter().filter_map(|index| world.entity_at(index)) {
            if self.hidden.contains(top.index()) == world.is_visible(top) {
                for entity in std::iter::once(top).chain(world.descendants(top)) {
                    self.hidden.set(entity.index(), !world.is_visible(entity));
                    moved.insert(entity.index());
                }
            }
        }
        moved.sort();
        let mut rig = None;
        for index in moved.iter() {
            let before = self.told[index];
            let is_known = |entity: Entity| before.is_some_and(|it| it.entity == entity.to_bits());
            let entity = world
                .entity_at(index)
                .filter(|&it| is_known(it) || !is_bare_joint(world, it, &mut rig));
            let now = entity.and_then(|entity| {
                let matrix = world.world_transform(entity).ok()?.into();
                Some(TierraMove {
                    entity: entity.to_bits(),
                    matrix,
                    is_visible: world.is_visible(entity),
                    is_gone: false,
                })
            });
            if now.is_some() {
                self.motion.watch(world, index);
            }
            if now != before {
                let gone = before.filter(|_| !entity.is_some_and(is_known));
                self.waiting.extend(
                    gone.map(|it| TierraMove { is_gone: true, ..it }).into_iter().chain(now),
                );
                self.told[index] = now;
            }
        }
    }
}
