//! Rollback netcode: ggrs decides when to save, restore and step, and a world does it.

mod error;
mod inputs;
mod ring;
mod session;
mod settings;
mod transport;

pub use error::NetError;
pub use inputs::{NetInput, PlayerInputs};
pub use session::{Connection, NetSession, Player};
pub use settings::NetSettings;
pub use transport::{Transport, UdpTransport};
