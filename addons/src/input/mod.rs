//! The keyboard and pointers. The host feeds them to a world, and each frame begins by sending what
//! was fed as events. None of it is simulation state.

mod events;
mod feed;
mod key;
mod state;
#[cfg(feature = "winit")]
mod window;

pub use events::{InputEvent, KeyEvent, PointerButton, PointerChange, PointerEvent};
pub(crate) use feed::InputAddon;
pub use feed::WorldInput;
#[cfg(feature = "actions")]
pub(crate) use feed::{Fed, Feed};
pub use key::Key;
pub use state::Input;
