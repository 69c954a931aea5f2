//! Input from winit's events.

use glam::Vec2;
use winit::{
    event::{MouseButton, MouseScrollDelta, WindowEvent},
    keyboard::PhysicalKey,
};

use super::{Input, InputEvent, Key, PointerButton, PointerChange};

/// How far a touchpad scrolls for one notch of a wheel.
const PIXELS_PER_NOTCH: f32 = 40.0;

impl Input {
    /// [Feeds](Input::feed) a window's event. If a widget has `taken` it, only releases and moves
    /// count, so that nothing sticks.
    pub fn feed_window_event(&mut self, event: &WindowEvent, taken: bool) {
        use {InputEvent::*, PointerChange::*};
        if matches!(event, WindowEvent::Focused(false)) {
            self.release_all();
        }
        match translate(event) {
            Some(KeyDown(_) | Pointer(Pressed(_) | Scrolled(_))) if taken => {}
            Some(event) => self.feed(event),
            None => {}
        }
    }
}

fn translate(event: &WindowEvent) -> Option<InputEvent> {
    let change = match *event {
        WindowEvent::KeyboardInput { ref event, .. } => {
            let PhysicalKey::Code(code) = event.physical_key else { return None };
            let change =
                if event.state.is_pressed() { InputEvent::KeyDown } else { InputEvent::KeyUp };
            return Key::from_winit(code).map(change);
        }
        WindowEvent::MouseInput { state, button, .. } => match state.is_pressed() {
            true => PointerChange::Pressed(translate_button(button)),
            false => PointerChange::Released(translate_button(button)),
        },
        WindowEvent::CursorMoved { position, .. } => {
            PointerChange::Moved(Vec2::new(position.x as f32, position.y as f32))
        }
        WindowEvent::CursorLeft { .. } => PointerChange::Left,
        WindowEvent::MouseWheel { delta, .. } => PointerChange::Scrolled(match delta {
            MouseScrollDelta::LineDelta(x, y) => Vec2::new(x, y),
            MouseScrollDelta::PixelDelta(by) => {
                Vec2::new(by.x as f32, by.y as f32) / PIXELS_PER_NOTCH
            }
        }),
        _ => return None,
    };
    Some(InputEvent::Pointer(change))
}

fn translate_button(button: MouseButton) -> PointerButton {
    match button {
        MouseButton::Left => PointerButton::Left,
        MouseButton::Middle => PointerButton::Center,
        MouseButton::Right => PointerButton::Right,
        MouseButton::Back => PointerButton::Other(3),
        MouseButton::Forward => PointerButton::Other(4),
        MouseButton::Other(number) => PointerButton::Other(number),
    }
}
