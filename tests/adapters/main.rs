//! The adapters to other libraries and to files, and the `horde` game, each under its features.

#[cfg(feature = "audio")]
mod audio;
mod gamepads;
#[cfg(all(feature = "cli", feature = "netcode"))]
mod horde;
#[cfg(feature = "inspector")]
mod inspector;
#[cfg(feature = "netcode")]
mod netcode;
#[cfg(feature = "physics")]
mod physics;
#[cfg(all(feature = "actions", feature = "animator"))]
mod reloading;
