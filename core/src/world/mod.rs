//! The world, and every way of editing it: at once, by commands, or in answer to events.

mod absence;
mod animation;
mod animation_control;
mod animation_poses;
mod batched;
mod buffer;
mod callbacks;
mod commands;
mod data;
mod despawn;
mod events;
mod hooks;
pub(crate) mod identity;
mod link;
mod local_look;
mod observer_store;
mod observers;
mod properties;
mod redraw;
mod redraw_store;
mod refusal;
mod refuse;
mod register;
mod report;
mod shared_values;
pub(crate) mod shown_export;
mod spawn;
mod timeline;
mod transforms;

pub(crate) mod byte_component;
pub mod drawing;
pub(crate) mod mirror;
pub(crate) mod outline;
pub(crate) mod prefab;
pub(crate) mod query;
pub(crate) mod registry;
pub(crate) mod scene;
pub(crate) mod system;

use std::{any::TypeId, fmt, ops::Deref, sync::Arc};

use fearless_simd::Level;
use tierra_jobs::{FrameArenas, Pool};

pub(crate) use absence::{Absences, Kinship, SnapshotIds};
pub use animation::Reach;
pub(crate) use buffer::{CommandBuffer, IdShare, LANES_PER_SYSTEM};
pub use callbacks::Hook;
pub(crate) use callbacks::PhysicsSlot;
pub use commands::Commands;
pub use despawn::WillDespawn;
pub(crate) use identity::WorldId;
pub use link::Keep;
pub(crate) use local_look::LocalTint;
pub use observers::{Notice, Observer, ObserverId};
pub use refusal::Refusal;
pub(crate) use refusal::{BadWrites, Refusals};
pub use register::Register;
pub use report::FrameReport;
pub(crate) use report::OpenFrame;
pub use timeline::Confirming;

use crate::{
    animation::PlayerState,
    base::{
        asset::Assets,
        asset::Merged,
        id::{Entity, IdSet},
        math::{SimdError, SimdLevel},
        time::{Counters, Random, Time},
    },
    ecs::component::{AnyColumn, Channels, Components, Packing, Resources, TypeTable},
    tracking::Tracking,
    tree::hierarchy::Roots,
    world::{registry::Registry, scene::Scene, system::Systems},
};

/// Entities in one hierarchy, with their components, animation, systems and time.
///
/// Worlds share nothing unless they are given the same [`Pool`]. Methods that read the shape of the
/// tree come from [`Scene`].
///
/// ```
/// use tierra_core::{Transform, World};
///
/// let mut world = World::new();
/// let ship = world.spawn(Transform::from_xyz(10.0, 0.0, 0.0))?;
/// let turret = world.spawn_child(ship, Transform::from_xyz(1.0, 0.0, 0.0))?;
/// assert_eq!(world.world_transform(turret)?.translation.x, 11.0);
///
/// world.despawn(ship)?;
/// assert!(!world.contains(turret));
/// # Ok::<(), tierra_core::EntityError>(())
/// ```
pub struct World {
    pub(crate) scene: Scene,
    pub(crate) components: Components,
    pub(crate) packing: Packing,
    pub(crate) resources: Resources,
    pub(crate) channels: Channels,
    pub(crate) systems: Systems,
    pub(crate) registry: Arc<Registry>,
    player: PlayerState,
    pub(crate) time: Time,
    pub(crate) counters: Counters,
    pub(crate) refusals: Refusals,
    pub(crate) pool: Pool,
    pub(crate) arenas: FrameArenas,
    pub(crate) simd: (SimdLevel, Level),
    observers: observer_store::ObserverStore,
    pub(crate) callbacks: callbacks::Callbacks<World>,
    pub(crate) frame: OpenFrame,
    /// Made by the first snapshot, checksum or save.
    pub(crate) tracking: Option<Box<Tracking>>,
    /// The types of the add-ons that are installed.
    pub(crate) addons: Vec<TypeId>,
    pub(crate) absences: absence::Absences,
    strict_linking: bool,
    /// Rigs get an ordinary id for each node, as they did when a recording of version 1 was made.
    pub(crate) lists_rigs: bool,
    redraws: redraw_store::Redraws,
    pub(crate) roots: Roots,
    id: WorldId,
    merged: Merged,
    /// Scratch lists, kept for their memory.
    spawned: Vec<Entity>,
    pub(crate) dead: IdSet,
}

impl World {
    pub(crate) fn without_addons(pool: Pool) -> Self {
        let best = SimdLevel::best();
        let mut world = World {
            scene: Scene::default(),
            components: Components::default(),
            packing: Packing::default(),
            resources: TypeTable::default(),
            channels: TypeTable::default(),
            systems: Systems::default(),
            registry: Registry::builtin(),
            player: PlayerState::default(),
            time: Time::default(),
            counters: Counters::default(),
            refusals: Refusals::default(),
            pool,
            arenas: FrameArenas::new(),
            simd: (best, best.checked().expect("the best level is available")),
            observers: observer_store::ObserverStore::default(),
            absences: absence::Absences::default(),
            callbacks: callbacks::Callbacks::default(),
            frame: OpenFrame::default(),
            tracking: None,
            addons: Vec::new(),
            strict_linking: false,
            lists_rigs: false,

            redraws: redraw_store::Redraws::default(),
            roots: Roots::default(),
            id: WorldId::new(),
            merged: Merged::default(),
            spawned: Vec::new(),
            dead: IdSet::default(),
        };
        world.insert_resource(Random::new(0));
        world
    }

    pub(crate) fn id(&self) -> &WorldId {
        &self.id
    }

    /// The threads that it runs on, for work of your own.
    pub fn pool(&self) -> &Pool {
        &self.pool
    }

    /// The instructions that its kernels use.
    pub fn simd(&self) -> SimdLevel {
        self.simd.0
    }

    /// [`World::simd`] for `fearless_simd::dispatch!`, to run kernels of your own with.
    #[inline(always)]
    pub fn simd_level(&self) -> Level {
        self.simd.1
    }

    /// Uses other instructions than the best. No result changes.
    pub fn set_simd(&mut self, level: SimdLevel) -> Result<(), SimdError> {
        self.simd = (level, level.checked()?);
        Ok(())
    }

    /// [`Scene::assets`], to be changed.
    pub fn assets_mut(&mut self) -> &mut Assets {
        self.scene.animation.clips_may_change();
        &mut self.scene.assets
    }

    /// Steps, frames and the time that they took.
    pub fn time(&self) -> &Time {
        &self.time
    }

    /// Figures for each frame, such as the time of each phase.
    pub fn counters(&self) -> &Counters {
        &self.counters
    }

    /// [`World::counters`], to add some or switch them off.
    pub fn counters_mut(&mut self) -> &mut Counters {
        &mut self.counters
    }

    /// The columns of the engine's own per-entity state, and then the components.
    pub(crate) fn columns_mut(&mut self) -> impl Iterator<Item = &mut dyn AnyColumn> {
        let Scene { names, animation, .. } = &mut self.scene;
        let own: [&mut dyn AnyColumn; 3] = [names, &mut animation.rigs, &mut animation.playlists];
        own.into_iter().chain(self.components.entries.iter_mut().map(|column| &mut **column))
    }
}

impl Deref for World {
    type Target = Scene;

    #[inline(always)]
    fn deref(&self) -> &Scene {
        &self.scene
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (entities, step) = (self.len(), self.time.step());
        f.debug_struct("World")
            .field("entities", &entities)
            .field("step", &step)
            .finish_non_exhaustive()
    }
}
