//! Rollback netcode. Each peer writes a log of its players' inputs, with an entry for each *turn*:
//! a step, counted from the start of the match. `exchange` copies the logs between peers, and
//! `session` runs the world by them.

// Each module uses only those listed before it.
mod error;
mod settings;
mod transport;

mod log;
mod packet;
mod ring;

mod inputs;
mod pacing;
mod roster;

mod exchange;

mod session;

pub use error::NetError;
pub use inputs::{NetInput, PlayerInputs};
pub use roster::{Connection, Player};
pub use session::NetSession;
pub use settings::NetSettings;
pub use transport::{Transport, UdpTransport};
