use std::sync::Arc;

use tierra_core::{Addon, Phase, Place, World, addon::InstallResult, describe};

use super::{Input, InputEvent, KeyEvent, PointerChange, PointerEvent};
use crate::scratch::add_scratch;

#[derive(Clone)]
pub(crate) enum Fed {
    Pointer(PointerEvent),
    Key(KeyEvent),
}

/// The resource that holds what the host has fed, in order.
#[derive(Default)]
pub(crate) struct Feed {
    pub this_frame: Vec<Fed>,
    next_frame: Vec<Fed>,
}

/// The methods of a [`World`] for keys and pointers.
pub trait WorldInput {
    /// Queues a change of a pointer for the next frame. Each mouse or finger has its own number.
    ///
    /// ```
    /// use tierra_addons::input::{PointerButton, PointerChange, WorldInput};
    /// use tierra_core::{World, glam::Vec2};
    ///
    /// let mut world = World::new();
    /// world.feed_pointer(0, PointerChange::Moved(Vec2::new(640.0, 360.0)));
    /// world.feed_pointer(0, PointerChange::Pressed(PointerButton::Left));
    /// ```
    fn feed_pointer(&mut self, pointer: u64, change: PointerChange);

    /// Queues a key going down or coming up for the next frame, by its [name](super::Key::name) or
    /// one of the host's own. Leave out the system's repeats.
    fn feed_key(&mut self, key: impl Into<Arc<str>>, down: bool);

    /// Queues all of a frame's events, with the mouse as pointer 0, and copies `input` into the
    /// world's [`Input`] resource if it has one.
    fn feed_input(&mut self, input: &Input);
}

impl WorldInput for World {
    fn feed_pointer(&mut self, pointer: u64, change: PointerChange) {
        feed(self).next_frame.push(Fed::Pointer(PointerEvent { pointer, change }));
    }

    fn feed_key(&mut self, key: impl Into<Arc<str>>, down: bool) {
        feed(self).next_frame.push(Fed::Key(KeyEvent { key: key.into(), down }));
    }

    fn feed_input(&mut self, input: &Input) {
        if let Some(shared) = self.resource_mut::<Input>() {
            shared.copy_from(input);
        }
        for &event in input.events() {
            match event {
                InputEvent::KeyDown(key) => self.feed_key(key.name(), true),
                InputEvent::KeyUp(key) => self.feed_key(key.name(), false),
                InputEvent::Pointer(change) => self.feed_pointer(0, change),
            }
        }
    }
}

pub(crate) struct InputAddon;

impl Addon for InputAddon {
    fn install(self, world: &mut World) -> InstallResult {
        add_scratch::<Feed>(world);
        world.register_event(describe!(KeyEvent))?;
        world.register_event(describe!(PointerEvent))?;
        let phase = world.add_phase("input", Place::Before(Phase::Input))?;
        world.add_system(phase, send_input)?;
        Ok(())
    }
}

fn feed(world: &mut World) -> &mut Feed {
    world.resource_mut().expect("the add-on is in every world")
}

/// What observers feed meanwhile waits for the next frame.
fn send_input(world: &mut World) {
    let Feed { this_frame, next_frame } = feed(world);
    this_frame.clear();
    std::mem::swap(this_frame, next_frame);
    for at in 0..this_frame.len() {
        match feed(world).this_frame[at].clone() {
            Fed::Pointer(event) => world.send(event),
            Fed::Key(event) => world.send(event),
        }
    }
}
