//! The world, and every way of editing it: at once, by commands, or in answer to events.

mod absence;
mod buffer;
mod callbacks;
mod commands;
mod data;
mod despawn;
mod detail;
mod events;
mod hooks;
pub(crate) mod identity;
mod link;
mod local_look;
mod observer_store;
mod observers;
mod posing;
mod properties;
mod refusal;
mod refuse;
mod register;
mod report;
mod spawn;
mod timeline;
mod transforms;

use std::{
    any::{Any, TypeId},
    fmt,
    ops::Deref,
    sync::Arc,
};

use fearless_simd::Level;
use tierra_jobs::{FrameArenas, Pool};

pub use crate::component::{Event, Sent};
pub(crate) use absence::SnapshotIds;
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
pub(crate) use refusal::Refusals;
pub use register::Register;
pub use report::FrameReport;
pub(crate) use report::OpenFrame;

use crate::{
    asset::Assets,
    component::{AnyColumn, Channels, Components, Resources, TypeTable},
    hierarchy::Roots,
    id::{Entity, IdSet},
    math::{SimdError, SimdLevel},
    registry::Registry,
    scene::Scene,
    system::Systems,
    time::{Counters, Random, Time},
    tracking::Tracking,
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
    pub(crate) resources: Resources,
    pub(crate) channels: Channels,
    pub(crate) systems: Systems,
    pub(crate) registry: Arc<Registry>,
    pub(crate) time: Time,
    pub(crate) counters: Counters,
    pub(crate) refusals: Refusals,
    pub(crate) pool: Pool,
    pub(crate) arenas: FrameArenas,
    /// What the layers above keep in a world: its schedule, its registry and so on.
    attachments: TypeTable<Option<Box<dyn Any + Send + Sync>>>,
    simd: (SimdLevel, Level),
    observers: observer_store::ObserverStore,
    pub(crate) callbacks: callbacks::Callbacks<World>,
    pub(crate) frame: OpenFrame,
    /// Made by the first snapshot, checksum or save.
    pub(crate) tracking: Option<Box<Tracking>>,
    /// The types of the add-ons that are installed.
    pub(crate) addons: Vec<TypeId>,
    pub(crate) absences: absence::Absences,
    strict_linking: bool,
    pub(crate) roots: Roots,
    id: WorldId,
    /// Scratch lists, kept for their memory.
    spawned: Vec<Entity>,
    dead: IdSet,
}

impl World {
    pub(crate) fn without_addons(pool: Pool) -> Self {
        let best = SimdLevel::best();
        let mut world = World {
            scene: Scene::default(),
            components: Components::default(),
            resources: TypeTable::default(),
            channels: TypeTable::default(),
            systems: Systems::default(),
            registry: Registry::builtin(),
            time: Time::default(),
            counters: Counters::default(),
            refusals: Refusals::default(),
            pool,
            arenas: FrameArenas::new(),
            attachments: TypeTable::default(),
            simd: (best, best.checked().expect("the best level is available")),
            observers: observer_store::ObserverStore::default(),
            absences: absence::Absences::default(),
            callbacks: callbacks::Callbacks::default(),
            frame: OpenFrame::default(),
            tracking: None,
            addons: Vec::new(),
            strict_linking: false,
            roots: Roots::default(),
            id: WorldId::new(),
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
        self.clips_may_change();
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
        let own: [&mut dyn AnyColumn; 3] = [names, &mut animation.rigs, &mut animation.animators];
        own.into_iter().chain(self.components.entries.iter_mut().map(|column| &mut **column))
    }

    pub(crate) fn attachment<T: Any>(&self) -> Option<&T> {
        self.attachments.get(TypeId::of::<T>())?.as_ref()?.downcast_ref()
    }

    /// The attachment of type `T`, made if need be; `None` if it is lent out.
    pub(crate) fn attachment_mut<T: Any + Default + Send + Sync>(&mut self) -> Option<&mut T> {
        let new = || Some(Box::new(T::default()) as _);
        self.attachments.get_or_insert(TypeId::of::<T>(), new).as_mut()?.downcast_mut()
    }

    /// Lends `work` the attachment of type `T` beside the world, and puts it back even if `work`
    /// panics. Gives `None` if it is out already.
    pub(crate) fn with_attachment<T: Any + Default + Send + Sync, R>(
        &mut self,
        work: impl FnOnce(&mut World, &mut T) -> R,
    ) -> Option<R> {
        struct Loan<'a>(&'a mut World, TypeId, Option<Box<dyn Any + Send + Sync>>);
        impl Drop for Loan<'_> {
            fn drop(&mut self) {
                *self.0.attachments.get_or_insert(self.1, || None) = self.2.take();
            }
        }

        let key = TypeId::of::<T>();
        let taken = self.attachments.get_or_insert(key, || Some(Box::new(T::default()))).take()?;
        let mut loan = Loan(self, key, Some(taken));
        Some(work(loan.0, loan.2.as_mut()?.downcast_mut()?))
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
