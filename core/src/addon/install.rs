use std::{
    any::{TypeId, type_name},
    error::Error,
};

use tierra_jobs::Pool;

use crate::{ecs::component::short_name, world::World};

/// What [`Addon::install`] returns.
pub type InstallResult = Result<(), Box<dyn Error + Send + Sync>>;

/// A feature that adds itself to a world: its types, phases, systems and hooks. It needs no window.
///
/// ```
/// use tierra_core::{Addon, Phase, Place, ResMut, World, addon::InstallResult, describe};
///
/// struct Census;
///
/// impl Addon for Census {
///     fn install(self, world: &mut World) -> InstallResult {
///         world.register_resource(describe!(u64))?;
///         world.insert_resource(0u64);
///         let phase = world.add_phase("census", Place::After(Phase::Update))?;
///         world.add_system(phase, |mut steps: ResMut<u64>| *steps += 1)?;
///         Ok(())
///     }
/// }
///
/// let mut world = World::new();
/// world.install(Census)?;
/// world.step();
/// assert_eq!(world.resource::<u64>(), Some(&1));
/// # Ok::<(), tierra_core::AddonError>(())
/// ```
pub trait Addon: 'static {
    /// Adds everything to `world`. [`World::install`] calls it.
    fn install(self, world: &mut World) -> InstallResult;
}

/// Why an add-on was not installed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AddonError {
    /// The world has an add-on of this type already.
    #[error("the add-on `{0}` is installed already")]
    Twice(&'static str),
    /// Its [`Addon::install`] gave an error. What it had added by then stays.
    #[error("the add-on `{addon}` could not be installed: {cause}")]
    Failed {
        /// Its type's name.
        addon: &'static str,
        /// Its error.
        cause: Box<dyn Error + Send + Sync>,
    },
}

/// What [`install_in_every_world`](crate::install_in_every_world) leaves for the linker to collect.
#[doc(hidden)]
pub struct EveryWorld {
    pub module: &'static str,
    pub install: fn(&mut World) -> Result<(), AddonError>,
}

inventory::collect!(EveryWorld);

/// Has every world of a program that links this crate start with some add-ons, so that a save file
/// with their state opens before the game has used them. Crates take turns in the order of their names.
///
/// ```
/// # use tierra_core::{Addon, World, addon::InstallResult};
/// # struct Weather;
/// # impl Addon for Weather { fn install(self, _: &mut World) -> InstallResult { Ok(()) } }
/// tierra_core::install_in_every_world!(|world| world.install(Weather));
/// # fn main() {
/// assert!(World::new().has_addon::<Weather>());
/// # }
/// ```
#[macro_export]
macro_rules! install_in_every_world {
    ($install:expr) => {
        $crate::addon::submit! {
            $crate::addon::EveryWorld { module: module_path!(), install: $install }
        }
    };
}

impl World {
    /// An empty world with a thread for each core, started when first needed.
    pub fn new() -> Self {
        Self::with_pool(Pool::default())
    }

    /// An empty world that runs its parallel work on `pool`.
    ///
    /// # Panics
    /// If an add-on that is [for every world](crate::install_in_every_world) cannot be installed.
    pub fn with_pool(pool: Pool) -> Self {
        let mut world = World::without_addons(pool);
        let mut linked: Vec<_> = inventory::iter::<EveryWorld>.into_iter().collect();
        linked.sort_by_key(|addons| addons.module);
        for EveryWorld { install, .. } in linked {
            install(&mut world).unwrap_or_else(|error| panic!("{error}"));
        }
        world
    }

    /// Installs an add-on, once.
    pub fn install<A: Addon>(&mut self, addon: A) -> Result<(), AddonError> {
        let name = short_name(type_name::<A>());
        if self.has_addon::<A>() {
            return Err(AddonError::Twice(name));
        }
        addon.install(self).map_err(|cause| AddonError::Failed { addon: name, cause })?;
        self.addons.push(TypeId::of::<A>());
        Ok(())
    }

    /// Whether an add-on of this type is installed.
    pub fn has_addon<A: Addon>(&self) -> bool {
        self.addons.contains(&TypeId::of::<A>())
    }
}

impl Default for World {
    fn default() -> Self {
        Self::new()
    }
}
