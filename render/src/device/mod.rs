//! Things to draw with and into, for programs that have no device or target of their own.

#[cfg(not(target_family = "wasm"))]
mod blocking;
mod gpu;
mod offscreen;
mod surface;

pub use gpu::Gpu;
pub use offscreen::Offscreen;
pub use surface::WindowSurface;
