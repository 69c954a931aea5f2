use tierra_core::World;

/// Gives a world a resource that is no part of the simulation's state, such as a cache or a queue.
pub(crate) fn add_scratch<T: Default + Send + Sync + 'static>(world: &mut World) {
    world.register_unsaved::<T>();
    world.insert_resource(T::default());
}
