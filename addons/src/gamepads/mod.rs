//! Gamepads, whatever library reads them.

mod backend;
mod event;
mod state;

pub(crate) use backend::GamepadsAddon;
pub use backend::{GamepadBackend, WorldGamepads};
pub use event::{GamepadChange, GamepadEvent, PadButton, Side};
pub use state::{DeadZoneError, Gamepad, Gamepads};
