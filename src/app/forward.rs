//! Hands an app's input on to its world, which turns it into triggers.

use tierra_core::{PointerButton, PointerChange, World, glam::UVec2};

use super::{Button, Input, InputEvent, Key};

impl Input {
    /// Feeds this frame's events to `world`, as pointer 0 on a screen of `size`.
    pub(super) fn forward(&self, world: &mut World, size: [u32; 2]) {
        world.pointer_settings_mut().screen = UVec2::from(size).as_vec2();
        for &event in self.events() {
            let mut feed = |change| world.feed_pointer(0, change);
            match event {
                InputEvent::ButtonDown(down) => feed(PointerChange::Pressed(button(down))),
                InputEvent::ButtonUp(up) => feed(PointerChange::Released(button(up))),
                InputEvent::PointerMoved(to) => feed(PointerChange::Moved(to)),
                InputEvent::PointerLeft => feed(PointerChange::Left),
                InputEvent::Scrolled(by) => feed(PointerChange::Scrolled(by)),
                InputEvent::KeyDown(key) => world.feed_key(name(key), true),
                InputEvent::KeyUp(key) => world.feed_key(name(key), false),
            }
        }
    }
}

fn button(button: Button) -> PointerButton {
    match button {
        Button::Left => PointerButton::Left,
        Button::Middle => PointerButton::Center,
        Button::Right => PointerButton::Right,
        Button::Back => PointerButton::Other(3),
        Button::Forward => PointerButton::Other(4),
        Button::Other(number) => PointerButton::Other(number),
    }
}

/// `KeyR` is `R` and `Digit1` is `1`; the rest keep their names, such as `Space`.
fn name(key: Key) -> String {
    format!("{key:?}").trim_start_matches("Key").trim_start_matches("Digit").into()
}
