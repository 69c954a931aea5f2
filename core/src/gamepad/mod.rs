//! Gamepads, whatever library reads them.

mod backend;
mod event;
mod state;

pub use backend::GamepadBackend;
pub use event::{GamepadChange, GamepadEvent, PadButton, Side};
pub use state::{DeadZoneError, Gamepad, Gamepads};
