//! What a pointer or a key can do.

use std::sync::Arc;

use glam::Vec2;
use serde::{Deserialize, Serialize};

use tierra_core::Event;

use super::Key;

/// A button of a mouse. A touch or a pen counts as the left one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum PointerButton {
    /// The main one.
    Left,
    /// The middle one, or the wheel.
    Center,
    /// The secondary one.
    Right,
    /// Any other, by the host's number for it.
    Other(u16),
}

/// What a pointer did: see [`feed_pointer`](crate::input::WorldInput::feed_pointer).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum PointerChange {
    /// It moved here, in pixels from the screen's top left.
    Moved(Vec2),
    /// A button went down.
    Pressed(PointerButton),
    /// A button came up.
    Released(PointerButton),
    /// The wheel turned, in notches. Y is positive away from the player.
    Scrolled(Vec2),
    /// It left the screen, or the finger was lifted.
    Left,
    /// Its presses ended without a click, as when the window lost the focus.
    Cancelled,
}

/// The event sent for each change of a pointer, before its triggers.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct PointerEvent {
    /// The host's number for the pointer.
    pub pointer: u64,
    /// What it did.
    pub change: PointerChange,
}

impl Event for PointerEvent {}

/// The event sent for each change of a key, before its trigger.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KeyEvent {
    /// The host's name for the key.
    pub key: Arc<str>,
    /// Whether it went down, and not up.
    pub down: bool,
}

impl Event for KeyEvent {}

/// One change of the keyboard or the mouse.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum InputEvent {
    /// A key went down. Keys do not repeat.
    KeyDown(Key),
    /// A key came up, or the window lost the focus while it was down.
    KeyUp(Key),
    /// The mouse did something.
    Pointer(PointerChange),
}
