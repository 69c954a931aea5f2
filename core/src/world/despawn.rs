use serde::{Deserialize, Serialize};

use super::World;
use crate::{base::id::Entity, ecs::component::Event, tree::hierarchy::EntityError};

/// The event sent for each entity of a subtree that is about to be despawned, parents first.
/// [Observers](World::observe) can still read all of the subtree.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WillDespawn(pub Entity);

impl Event for WillDespawn {}

impl World {
    /// Removes an entity and everything beneath it, with their components and playbacks.
    ///
    /// Cosmetic children come back if a restore revives their parent. In a game that
    /// [confirms](World::confirm) its steps they live on, undrawn, until the despawn is final.
    pub fn despawn(&mut self, entity: Entity) -> Result<(), EntityError> {
        self.despawn_all(&[entity])
    }

    /// Despawns many entities in one parallel cascade. They may repeat or lie beneath each other,
    /// but if one was despawned earlier, none is touched.
    pub fn despawn_all(&mut self, entities: &[Entity]) -> Result<(), EntityError> {
        entities.iter().try_for_each(|&entity| self.scene.hierarchy.index(entity).map(drop))?;
        let may_be_undone = self.tracks_absences();
        if may_be_undone {
            self.begin_despawn(entities);
        }
        if self.is_heard::<WillDespawn>() {
            self.announce_despawn(entities);
        }
        if may_be_undone {
            self.finish_despawn(entities);
        }
        self.remove_subtrees(entities);
        self.run_followups();
        Ok(())
    }

    fn announce_despawn(&mut self, tops: &[Entity]) {
        let mut doomed = std::mem::take(&mut self.spawned);
        doomed.clear();
        self.scene.hierarchy.list_subtrees(tops, &mut self.dead, &mut doomed);
        for &entity in &doomed {
            self.publish(WillDespawn(entity), u64::MAX, entity.is_cosmetic());
        }
        self.spawned = doomed;
    }

    /// Despawns living entities without telling anyone.
    pub(crate) fn remove_subtrees(&mut self, tops: &[Entity]) {
        profiling::scope!("despawn");
        let (mut dead, pool) = (std::mem::take(&mut self.dead), self.pool.clone());
        self.scene.hierarchy.remove_subtrees(tops, &mut dead, &pool);
        self.player().freeze_stray_joints(&dead);
        self.set_values_aside();
        self.scene.hierarchy.free_ids(&dead, &pool);
        self.share_values_in(&dead, |_| false);
        self.columns_mut().for_each(|column| column.remove_all(&dead, &pool));
        self.reserve_ids_set_aside();
        self.dead = dead;
    }
}
