//! State that belongs to one system.

use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
};

use super::{
    SystemError, SystemParam,
    local_value::LocalValue,
    param::{Moment, Origin, Supply},
    state::{self, LOCALS, Locals, Purpose},
};
use crate::{
    ecs::reflection::{Description, Saved},
    world::World,
};

/// A value that a system keeps between its runs. It starts as the default.
///
/// In the step it is simulation state: it rolls back, is in the checksum and is saved, with no need
/// to register it. A save file knows it by its system's name and its position among that system's
/// locals, so give a closure a [name](super::IntoSystem::named) that lasts.
///
/// ```
/// use tierra_core::{Commands, Local, Phase, Transform, World};
///
/// fn spawn_every_tenth_step(mut waited: Local<u32>, mut commands: Commands) {
///     *waited += 1;
///     if *waited == 10 {
///         *waited = 0;
///         commands.spawn(Transform::IDENTITY);
///     }
/// }
/// # World::new().add_system(Phase::Update, spawn_every_tenth_step).unwrap();
/// ```
#[derive(Debug)]
pub struct Local<'w, T>(&'w mut T);

impl<T> Deref for Local<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0
    }
}

impl<T> DerefMut for Local<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0
    }
}

/// A step's system borrows its value from a resource for each run, by swapping it with `value`. So
/// systems with locals of one type can still run side by side.
pub struct LocalState<T> {
    value: T,
    /// `None` outside the step, where `value` is all there is.
    key: Option<Arc<str>>,
    is_borrowed: bool,
}

impl<T: Saved + Default> SystemParam for Local<'_, T> {
    type State = LocalState<T>;
    type Item<'w> = Local<'w, T>;

    fn init(world: &mut World, origin: Origin) -> LocalState<T> {
        let key = claim(world, origin, Purpose::Local(LocalValue::decode::<T>));
        LocalState { value: T::default(), key, is_borrowed: false }
    }

    fn update(local: &mut LocalState<T>, world: &mut World, moment: Moment) {
        let Some(key) = &local.key else { return };
        if moment == Moment::Removal {
            world.systems.keys.release::<LocalValue>(key, &mut world.resources);
        } else if local.is_borrowed != (moment == Moment::BeforeRun) {
            local.is_borrowed = !local.is_borrowed;
            let stored: &mut LocalValue = state::entry(&mut world.resources, key);
            match stored.get_mut() {
                Some(stored) => std::mem::swap(&mut local.value, stored),
                // The first run: `value` is the default.
                None => *stored = LocalValue(Box::new(T::default())),
            }
        }
    }

    fn fetch<'w>(
        local: &'w mut LocalState<T>,
        _: &mut Supply<'_, 'w>,
    ) -> Result<Local<'w, T>, SystemError> {
        Ok(Local(&mut local.value))
    }
}

/// The key of a system's next local, if it is in the step.
fn claim(world: &mut World, origin: Origin, purpose: Purpose) -> Option<Arc<str>> {
    let stem = format!("{}:local", origin.key?);
    world.register_resource(Description::<Locals>::new(LOCALS)).expect("the name is reserved");
    Some(world.systems.keys.claim(origin.name, &stem, purpose))
}
