use std::sync::{Mutex, PoisonError};

use super::Gamepads;
use crate::world::World;

/// A source of gamepads, as a world sees it: see [`World::set_gamepad_backend`].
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
struct Backend(Mutex<Box<dyn GamepadBackend>>);

impl World {
    /// Has `backend` polled as each frame begins, before any system runs, and inserts the resource
    /// [`Gamepads`] unless it is there.
    pub fn set_gamepad_backend(&mut self, backend: impl GamepadBackend) {
        self.insert_resource(Backend(Mutex::new(Box::new(backend))));
        if self.resource::<Gamepads>().is_none() {
            self.insert_resource(Gamepads::default());
        }
    }

    pub(crate) fn poll_gamepads(&mut self) {
        self.with_resource(|world, pads: &mut Gamepads| {
            if let Some(Backend(backend)) = world.resource_mut() {
                backend.get_mut().unwrap_or_else(PoisonError::into_inner).poll(pads);
            }
            pads.begin_frame();
        });
        // The resource is back in the world by now, for observers to read.
        let mut sent = 0;
        while let Some(&event) = self.resource().and_then(|pads: &Gamepads| pads.events().get(sent))
        {
            self.send(event);
            sent += 1;
        }
    }
}
