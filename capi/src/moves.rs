//! Keeps track of the world matrices that a host has been told of.

use std::collections::VecDeque;

use tierra_core::{
    Entity, Graphic, World,
    addon::{ChangeReader, IdSet, IdTable, MotionReader},
};

use crate::geometry::{TierraEntity, TierraMatrix};

/// An entity that is new, has moved or is gone.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TierraMove {
    /// The entity.
    pub entity: TierraEntity,
    /// Its world matrix. If it is gone, its last.
    pub matrix: TierraMatrix,
    /// Whether it has been despawned, or a restore or a load has taken it away.
    pub is_gone: bool,
}

pub(crate) struct Moves {
    motion: MotionReader,
    lives: ChangeReader,
    /// For each index, what the host was told last.
    told: IdTable<Option<(Entity, TierraMatrix)>>,
    waiting: VecDeque<TierraMove>,
    /// Scratch, kept for its memory.
    sets: [IdSet; 2],
}

/// A bare joint matters only to skins.
fn is_reported(world: &World, entity: Entity) -> bool {
    world.place_in_rig(entity).is_none_or(|(root, _)| root == entity)
        || world.get::<Graphic>(entity).is_some()
}

impl Moves {
    pub fn new(world: &mut World) -> Self {
        let (told, waiting, sets) = Default::default();
        Moves {
            motion: MotionReader::new(world),
            lives: ChangeReader::of_hierarchy(world),
            told,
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
        moved.sort();
        for index in moved.iter() {
            let entity = world.entity_at(index).filter(|&entity| is_reported(world, entity));
            let now = entity
                .and_then(|entity| Some((entity, world.world_transform(entity).ok()?.into())));
            let before = self.told[index];
            if now.is_some() {
                self.motion.watch(world, index);
            }
            if now != before {
                let gone =
                    before.filter(|&(before, _)| Some(before) != entity).map(|it| (it, true));
                let both = gone.into_iter().chain(now.map(|it| (it, false)));
                let news = both.map(|((entity, matrix), is_gone)| TierraMove {
                    entity: entity.to_bits(),
                    matrix,
                    is_gone,
                });
                self.waiting.extend(news);
                self.told[index] = now;
            }
        }
    }
}
