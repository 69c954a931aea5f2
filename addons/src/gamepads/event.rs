use glam::Vec2;
use serde::{Deserialize, Serialize};

use tierra_core::Event;

/// A gamepad's button, by index. The constants are the standard (Xbox) layout; buttons that have no
/// place in it get higher indices.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PadButton(pub u32);

#[allow(missing_docs, reason = "the names are those on the pad")]
impl PadButton {
    pub const A: Self = Self(0);
    pub const B: Self = Self(1);
    pub const X: Self = Self(2);
    pub const Y: Self = Self(3);
    pub const LEFT_BUMPER: Self = Self(4);
    pub const RIGHT_BUMPER: Self = Self(5);
    pub const LEFT_TRIGGER: Self = Self(6);
    pub const RIGHT_TRIGGER: Self = Self(7);
    pub const BACK: Self = Self(8);
    pub const START: Self = Self(9);
    pub const LEFT_STICK: Self = Self(10);
    pub const RIGHT_STICK: Self = Self(11);
    pub const UP: Self = Self(12);
    pub const DOWN: Self = Self(13);
    pub const LEFT: Self = Self(14);
    pub const RIGHT: Self = Self(15);
    pub const GUIDE: Self = Self(16);
}

/// Which of a gamepad's two sticks or two triggers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Side {
    /// The left one.
    Left,
    /// The right one.
    Right,
}

/// One change of a gamepad.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum GamepadChange {
    /// It was plugged in, or was there at the start.
    Connected,
    /// It was unplugged. Its buttons, sticks and triggers have been released first.
    Disconnected,
    /// A button went down.
    ButtonDown(PadButton),
    /// A button came up.
    ButtonUp(PadButton),
    /// A stick moved here. Each axis runs from −1 to 1, with X to the right and Y up.
    Stick(Side, Vec2),
    /// A trigger moved here, from 0 to 1.
    Trigger(Side, f32),
}

/// The event of a gamepad changing, sent as a frame begins.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GamepadEvent {
    /// The pad's index, which stays the same whatever happens to other pads.
    pub pad: usize,
    /// What changed.
    pub change: GamepadChange,
}

impl Event for GamepadEvent {}
