//! What gets drawn, as plain data: meshes, materials, images, lights and cameras.
//!
//! Nothing here touches a GPU, so servers, tracks and actions can use all of it.

mod aabb;
mod appearance;
mod camera;
mod color;
mod environment;
mod finish;
mod geometry;
mod graphic;
mod image;
mod light;
mod material;
mod mesh;
mod rect;
mod shader;
mod shapes;
mod skin;
#[cfg(test)]
mod tests;
mod texture;

pub use aabb::Aabb;
pub use appearance::Appearance;
pub use camera::{Camera, Projection};
pub use color::Color;
pub use environment::{Background, Environment, Sky, ToneMapping};
pub use finish::Finish;
pub use geometry::{Geometry, Influences, MeshError, MorphTarget, Topology};
pub use graphic::{Graphic, Layers, Shape, Sprite};
pub use image::{BlockFormat, BlockSource, Image, ImageError, Pixels};
pub use light::{Light, LightKind};
pub use material::{AlphaMode, Material};
pub use mesh::{Lod, LodMetric, Mesh, Primitive};
pub use rect::Rect;
pub use shader::Shader;
pub use skin::{Joint, Skin};
pub use texture::{Filter, Sampler, Texture, UvSet, Wrap};
