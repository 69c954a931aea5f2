use std::sync::{Mutex, PoisonError};

use super::{GamepadEvent, Gamepads};
use crate::scratch::add_scratch;
use tierra_core::{Addon, Phase, Place, World, addon::InstallResult, describe};

/// A source of gamepads, as a world sees it: see [`set_gamepad_backend`](crate::gamepads::WorldGamepads::set_gamepad_backend).
pub trait GamepadBackend: Send + 'static {
    /// [Feeds](Gamepads::feed) what has happened since the last call.
    fn poll(&mut self, pads: &mut Gamepads);
}

impl<F: FnMut(&mut Gamepads) + Send + 'static> GamepadBackend for F {
    fn poll(&mut self, pads: &mut Gamepads) {
        self(pads);
    }
}

// The mutex is never locked; it lets a world be shared whatever the backend holds.
#[derive(Default)]
struct Backend(Option<Mutex<Box<dyn GamepadBackend>>>);

/// The methods of a [`World`] for gamepads.
pub trait WorldGamepads {
    /// Has `backend` polled as each frame begins, before any system runs, and inserts the resource
    /// [`Gamepads`] unless it is there.
    fn set_gamepad_backend(&mut self, backend: impl GamepadBackend);
}

impl WorldGamepads for World {
    fn set_gamepad_backend(&mut self, backend: impl GamepadBackend) {
        self.insert_resource(Backend(Some(Mutex::new(Box::new(backend)))));
        if self.resource::<Gamepads>().is_none() {
            self.insert_resource(Gamepads::default());
        }
    }
}

pub(crate) struct GamepadsAddon;

impl Addon for GamepadsAddon {
    fn install(self, world: &mut World) -> InstallResult {
        add_scratch::<Backend>(world);
        world.register_event(describe!(GamepadEvent).named("tierra::GamepadEvent"))?;
        let phase = world.add_phase("gamepads", Place::Before(Phase::Input))?;
        world.add_system(phase, poll_gamepads)?;
        Ok(())
    }
}

fn poll_gamepads(world: &mut World) {
    world.with_resource(|world, pads: &mut Gamepads| {
        if let Some(Backend(Some(backend))) = world.resource_mut() {
            backend.get_mut().unwrap_or_else(PoisonError::into_inner).poll(pads);
        }
        pads.begin_frame();
    });
    // The resource is back in the world by now, for observers to read.
    let mut sent = 0;
    while let Some(&event) = world.resource().and_then(|pads: &Gamepads| pads.events().get(sent)) {
        world.send(event);
        sent += 1;
    }
}
