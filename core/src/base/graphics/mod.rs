//! What gets drawn, as plain data: meshes, materials, images, lights and cameras.
//!
//! Nothing here touches a GPU, so servers, tracks and actions can use all of it.

mod aabb;
mod appearance;
mod camera;
mod color;
mod environment;
mod geometry;
mod graphic;
mod image;
mod light;
mod material;
mod mesh;
mod rect;
mod shapes;
mod skin;
#[cfg(test)]
mod tests;

pub use aabb::Aabb;
pub use appearance::Appearance;
pub use camera::{Camera, Projection};
pub use color::Color;
pub use environment::{Background, Environment, Sky, ToneMapping};
pub use geometry::{Geometry, MeshError, MorphTarget, Topology};
pub use graphic::{Graphic, Layers, Shape, Sprite};
pub use image::{Image, ImageError, Pixels};
pub use light::{Light, LightKind};
pub use material::{AlphaMode, Filter, Material, Sampler, Shader, Texture, UvSet, Wrap};
pub use mesh::{Lod, LodMetric, Mesh, Primitive};
pub use rect::Rect;
pub use skin::{Joint, Skin};
