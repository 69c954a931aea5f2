//! Sound through kira: it plays a world's confirmed [`SoundRequest`](crate::sound::SoundRequest)s.

mod output;
mod player;
mod sound;
mod voice;

pub use output::Mixer;
pub use player::Audio;
pub use sound::{Sound, SoundError};
