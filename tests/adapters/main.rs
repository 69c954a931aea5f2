//! The adapters to other libraries, each under its feature.

#[cfg(feature = "audio")]
mod audio;
mod gamepads;
#[cfg(feature = "inspector")]
mod inspector;
#[cfg(feature = "netcode")]
mod netcode;
#[cfg(feature = "physics")]
mod physics;
