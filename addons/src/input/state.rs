use glam::Vec2;

use super::{InputEvent, Key, PointerButton, PointerChange};

/// The keyboard and the pointer: how they stand, and what happened since the last frame.
///
/// Plug-ins are given it. For systems, insert an `Input` as a resource, and the app keeps that up
/// to date.
#[derive(Clone, Debug, Default)]
pub struct Input {
    events: Vec<InputEvent>,
    keys: Vec<Key>,
    buttons: Vec<PointerButton>,
    pointer: Option<Vec2>,
    /// Each held button, and how far the pointer has moved in this frame while it was down.
    drags: Vec<(PointerButton, Vec2)>,
    /// Where each button last went down.
    presses: Vec<(PointerButton, Vec2)>,
}

impl Input {
    /// This frame's events, in order.
    pub fn events(&self) -> &[InputEvent] {
        &self.events
    }

    /// Whether the key is down.
    pub fn held(&self, key: Key) -> bool {
        self.keys.contains(&key)
    }

    /// Whether the key went down in this frame, even if it is up again.
    pub fn pressed(&self, key: Key) -> bool {
        self.events.contains(&InputEvent::KeyDown(key))
    }

    /// Whether the key came up in this frame.
    pub fn released(&self, key: Key) -> bool {
        self.events.contains(&InputEvent::KeyUp(key))
    }

    /// −1, 0 or 1, from two keys that oppose each other.
    pub fn axis(&self, negative: Key, positive: Key) -> f32 {
        f32::from(self.held(positive)) - f32::from(self.held(negative))
    }

    /// Whether the button is down.
    pub fn button_held(&self, button: PointerButton) -> bool {
        self.buttons.contains(&button)
    }

    /// Whether the button went down in this frame, even if it is up again.
    pub fn button_pressed(&self, button: PointerButton) -> bool {
        self.events.contains(&InputEvent::Pointer(PointerChange::Pressed(button)))
    }

    /// Whether the button came up in this frame.
    pub fn button_released(&self, button: PointerButton) -> bool {
        self.events.contains(&InputEvent::Pointer(PointerChange::Released(button)))
    }

    /// The pointer in pixels from the window's top left, unless it is elsewhere.
    pub fn pointer(&self) -> Option<Vec2> {
        self.pointer
    }

    /// How far the pointer moved in this frame while `button` was down, in pixels.
    pub fn drag(&self, button: PointerButton) -> Vec2 {
        self.drags.iter().filter(|(held, _)| *held == button).map(|(_, moved)| moved).sum()
    }

    /// Where the pointer was when `button` went down, while it is held and in the frame in which it
    /// comes up.
    pub fn pressed_at(&self, button: PointerButton) -> Option<Vec2> {
        let (_, place) = self.presses.iter().find(|(pressed, _)| *pressed == button)?;
        (self.button_held(button) || self.button_released(button)).then_some(*place)
    }

    /// How far the wheel turned in this frame, in notches.
    pub fn scroll(&self) -> Vec2 {
        let turn = |event: &InputEvent| {
            if let InputEvent::Pointer(PointerChange::Scrolled(by)) = event {
                *by
            } else {
                Vec2::ZERO
            }
        };
        self.events.iter().map(turn).sum()
    }

    /// Records an event, unless it changes nothing. A host with its own loop, or a test, calls it.
    pub fn feed(&mut self, event: InputEvent) {
        let changed = match event {
            InputEvent::KeyDown(key) => hold(&mut self.keys, key, true),
            InputEvent::KeyUp(key) => hold(&mut self.keys, key, false),
            InputEvent::Pointer(PointerChange::Pressed(button)) if self.button_held(button) => {
                false
            }
            InputEvent::Pointer(PointerChange::Pressed(button)) => {
                self.presses.retain(|(pressed, _)| *pressed != button);
                self.presses.extend(self.pointer.map(|place| (button, place)));
                hold(&mut self.buttons, button, true)
            }
            InputEvent::Pointer(PointerChange::Released(button)) => {
                hold(&mut self.buttons, button, false)
            }
            InputEvent::Pointer(PointerChange::Moved(to)) => {
                let moved = self.pointer.replace(to).map_or(Vec2::ZERO, |from| to - from);
                self.drags.extend(self.buttons.iter().map(|&button| (button, moved)));
                true
            }
            InputEvent::Pointer(PointerChange::Left) => self.pointer.take().is_some(),
            InputEvent::Pointer(PointerChange::Cancelled) => self.buttons.drain(..).count() > 0,
            InputEvent::Pointer(PointerChange::Scrolled(_)) => true,
        };
        if changed {
            self.events.push(event);
        }
    }

    /// Forgets this frame's events, and keeps what is held.
    pub fn end_frame(&mut self) {
        self.events.clear();
        self.drags.clear();
    }

    /// Unlike a derived `clone_from`, it reuses the memory.
    pub(super) fn copy_from(&mut self, other: &Input) {
        let Input { events, keys, buttons, pointer, drags, presses } = other;
        self.presses.clone_from(presses);
        self.events.clone_from(events);
        self.keys.clone_from(keys);
        self.buttons.clone_from(buttons);
        self.drags.clone_from(drags);
        self.pointer = *pointer;
    }

    /// Lets go of every key and button, as when the window loses the focus.
    pub fn release_all(&mut self) {
        let release = |button| InputEvent::Pointer(PointerChange::Released(button));
        self.events.extend(self.keys.drain(..).map(InputEvent::KeyUp));
        self.events.extend(self.buttons.drain(..).map(release));
    }
}

/// Adds or removes `item`, and says whether that changed the list.
fn hold<T: PartialEq>(held: &mut Vec<T>, item: T, down: bool) -> bool {
    match (held.iter().position(|other| *other == item), down) {
        (None, true) => held.push(item),
        (Some(index), false) => drop(held.remove(index)),
        _ => return false,
    }
    true
}

#[cfg(test)]
mod tests {
    use super::{InputEvent::*, *};

    #[test]
    fn a_tap_and_a_drag_inside_one_frame_are_not_missed() {
        let (mut input, at) =
            (Input::default(), |x| Pointer(PointerChange::Moved(Vec2::new(x, 0.0))));
        let drag = [
            at(1.0),
            at(3.0),
            Pointer(PointerChange::Pressed(PointerButton::Left)),
            at(10.0),
            Pointer(PointerChange::Released(PointerButton::Left)),
            at(50.0),
        ];
        drag.into_iter()
            .chain([KeyDown(Key::Space), KeyUp(Key::Space)])
            .for_each(|e| input.feed(e));
        assert!(input.pressed(Key::Space) && input.released(Key::Space) && !input.held(Key::Space));
        assert_eq!(
            (input.drag(PointerButton::Left).x, input.drag(PointerButton::Right).x),
            (7.0, 0.0)
        );
        assert_eq!(input.pressed_at(PointerButton::Left), Some(Vec2::X * 3.0));
        input.end_frame();
        assert_eq!(input.pressed_at(PointerButton::Left), None);
    }

    #[test]
    fn a_held_key_is_pressed_once_and_released_when_the_focus_goes() {
        let mut input = Input::default();
        input.feed(KeyDown(Key::KeyW));
        input.end_frame();
        input.feed(KeyDown(Key::KeyW));
        assert!(input.held(Key::KeyW) && !input.pressed(Key::KeyW));
        input.release_all();
        assert!(input.released(Key::KeyW) && !input.held(Key::KeyW));
    }
}
