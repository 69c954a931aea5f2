//! The pointer and keys: fed by the host, and turned into triggers as a frame begins.

mod feed;
mod gesture;
mod settings;

pub use gesture::Pointer;
pub use settings::PointerSettings;
