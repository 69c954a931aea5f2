//! Files in, Tierra's prefabs, meshes and clips out: glTF import, mesh simplification and a
//! built-in character.
//!
//! ```
//! use tierra_core::{LoopMode, Playback, Transform, World};
//!
//! // Or `tierra_assets::load("fox.glb")?`.
//! let model = tierra_assets::character();
//! let mut world = World::new();
//! let walker = world.spawn_prefab(model.prefab(), Transform::IDENTITY)?;
//! world.play(walker, Playback::new(model.clip("walk")?).looping(LoopMode::Cycle))?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod character;
mod error;
mod gltf;
mod importer;
#[cfg(feature = "ktx2")]
mod ktx2;
mod limits;
mod lod;
mod model;
mod picture;
mod progress;
mod selector;
mod tangents;
mod variant;
mod vertices;

pub use character::character;
pub use error::{ImportError, ImportErrorKind};
pub use importer::{Importer, Loading, Source, load};
pub use limits::Limits;
pub use lod::{Simplification, Simplified, SimplifyError};
pub use model::Model;
pub use selector::{SelectError, Selector};
pub use variant::Variant;
