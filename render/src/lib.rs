//! Tierra's batched wgpu renderer. It only reads the world.
//!
//! ```
//! use tierra_core::{Camera, Graphic, Mesh, Transform, World};
//! use tierra_render::{Gpu, Offscreen, Renderer};
//!
//! let mut world = World::new();
//! let cube = world.assets_mut().insert("cube", Mesh::cube());
//! let thing = world.spawn(Transform::from_xyz(0.0, 0.0, -4.0))?;
//! world.insert(thing, Graphic::new(cube))?;
//! let eye = world.spawn(Transform::IDENTITY)?;
//! world.insert(eye, Camera::default())?;
//!
//! let gpu = Gpu::new()?;
//! let picture = Offscreen::new(&gpu, 64, 48)?;
//! let mut renderer = Renderer::new(gpu.device(), gpu.queue());
//! renderer.render(&world, picture.target())?;
//! assert_eq!((picture.read()?.width(), renderer.stats().graphics), (64, 1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bounds;
mod catalog;
mod context;
mod culling;
mod detail;
mod device;
mod effects;
mod error;
mod frame;
mod labels;
mod lines;
mod loss;
mod map;
mod packing;
mod painter;
mod particles;
mod pass;
mod preparation;
mod rehearsal;
mod renderer;
mod report;
mod resources;
mod scene;
mod scopes;
mod settings;
mod sight;
mod stats;
mod store;
mod take;
mod target;
mod view;

pub use device::{Gpu, Offscreen, WindowSurface};
pub use effects::*;
pub use error::RenderError;
pub use lines::DebugLines;
pub use pass::{Pass, PassFrame, PassView};
pub use preparation::Preparation;
pub use renderer::Renderer;
pub use resources::check_shader;
pub use settings::RenderSettings;
pub use stats::{FrameStats, GpuTime};
pub use target::Target;
pub use wgpu;
