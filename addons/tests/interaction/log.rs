//! Actions that record that they ran.

use tierra_addons::actions::{Action, Binding, Firing, Trigger, WorldActions};
use tierra_core::{Entity, Transform, World};

#[derive(Default)]
struct Log(Vec<String>);

pub fn note(world: &mut World, text: String) {
    world.register_unsaved::<Log>();
    let mut log = world.remove_resource::<Log>().unwrap_or_default();
    log.0.push(text);
    world.insert_resource(log);
}

pub fn log(text: &'static str) -> Action {
    Action::execute(move |world, _| note(world, text.into()))
}

pub fn log_with(text: impl Fn(&World, Firing) -> String + Send + Sync + 'static) -> Action {
    Action::execute(move |world, firing| note(world, text(world, firing)))
}

/// What was logged since the last call, with spaces between.
pub fn logged(world: &mut World) -> String {
    world.remove_resource::<Log>().unwrap_or_default().0.join(" ")
}

pub fn on_pick(action: Action) -> Binding {
    Binding::on(Trigger::Pick).then(action)
}

/// Picks `entity` this many times, and returns what was logged.
pub fn pick(world: &mut World, entity: Entity, times: usize) -> String {
    (0..times).for_each(|_| world.fire(entity, Trigger::Pick).unwrap());
    logged(world)
}

pub fn named(world: &mut World, name: &str, transform: Transform) -> Entity {
    let entity = world.spawn(transform).unwrap();
    world.set_name(entity, name).unwrap();
    entity
}
