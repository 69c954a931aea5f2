use super::World;
use crate::world::registry::RegistryError;

/// A type that [`World::register`] takes. `#[derive(Component)]`, `#[derive(Event)]` and
/// `#[derive(Resource)]` implement this for a type that is also `Clone`, `Serialize` and
/// `Deserialize`. A type can have only one of the three derives.
///
/// Save files and [paths](World::property) know the type by its name, without its module. Paths can
/// address the fields of a struct, except those that serde skips or writes by a function of yours.
///
/// | Attribute | Meaning |
/// | --- | --- |
/// | `#[tierra(name = "Old")]` | Another [name](crate::Description::named) for the type |
/// | `#[tierra(version = 2)]` | Its [version](crate::Description::version) in save files |
/// | `#[tierra(skip)]` on a field | Paths cannot address it. It is saved all the same |
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be registered",
    note = "it needs `Clone`, `Serialize`, `Deserialize`, and a derive of `Component`, `Event` or `Resource`"
)]
pub trait Register {
    /// Calls [`World::register_component`], or its like, with the type's description.
    fn register(world: &mut World) -> Result<(), RegistryError>;
}

impl World {
    /// Makes a component, event or resource part of snapshots, checksums and save files, and
    /// addressable by [paths](World::property).
    ///
    /// ```
    /// use tierra_core::{Component, World};
    ///
    /// #[derive(Component, Clone, serde::Serialize, serde::Deserialize)]
    /// struct Health {
    ///     current: f32,
    /// }
    ///
    /// let mut world = World::new();
    /// world.register::<Health>()?;
    /// let unit = world.spawn(Health { current: 3.0 })?;
    /// assert_eq!(world.read::<f32>(unit, &world.property("Health.current")?)?, 3.0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn register<T: Register>(&mut self) -> Result<(), RegistryError> {
        T::register(self)
    }
}
