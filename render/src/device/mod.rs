//! Things to draw with and into, for programs that have no device or target of their own.

mod gpu;
mod offscreen;
mod surface;

pub use gpu::Gpu;
pub use offscreen::Offscreen;
pub use surface::WindowSurface;
