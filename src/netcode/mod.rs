//! Rollback netcode. Each peer writes a log of its players' inputs, with an entry for each *turn*:
//! a step, counted from the start of the match. `exchange` copies the logs between the peers that have seats, and
//! `member` runs the world by them. Any other peer is a `guest`, which one of those feeds.

// Each module uses only those of the groups before its own.
mod error;
mod log;
mod pacing;
mod packet;
mod ring;
mod transport;

mod feed;
mod inputs;
mod lineup;
mod settings;

mod link;
mod roster;

mod guest;
mod hosting;

mod exchange;

mod member;

mod session;

pub use error::NetError;
pub use inputs::{NetInput, PlayerInputs};
pub use lineup::Player;
pub use roster::Connection;
pub use session::NetSession;
pub use settings::NetSettings;
pub use transport::{Address, Transport, UdpTransport};
