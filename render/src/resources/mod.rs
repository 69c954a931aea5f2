//! The GPU's copies of assets. Each is made when first drawn, and freed when its asset changes or
//! goes.

mod albedo;
mod alpha;
mod materials;
mod meshes;
mod mipmaps;
mod pipelines;
mod sky;
mod textures;

pub(crate) use materials::texture_mask;
pub(crate) use meshes::{GpuPrimitive, STREAMS};
pub(crate) use pipelines::{Output, Utility, Variant};
pub(crate) use textures::Reading;
use tierra_core::Assets;

use crate::context::Context;

pub(crate) struct Resources {
    pub meshes: meshes::Meshes,
    pub materials: materials::Materials,
    pub textures: textures::Textures,
    pub skies: sky::Skies,
    pub pipelines: pipelines::Pipelines,
    pub specular_albedo: wgpu::TextureView,
    revision: Option<u64>,
}

impl Resources {
    pub fn new(context: &Context) -> Self {
        Self {
            meshes: meshes::Meshes::new(context),
            materials: Default::default(),
            textures: textures::Textures::new(context),
            skies: Default::default(),
            pipelines: pipelines::Pipelines::new(context),
            specular_albedo: albedo::table(context),
            revision: None,
        }
    }

    /// Frees whatever no longer matches its asset. It writes nothing, as the frame may not be drawn.
    pub fn follow(&mut self, assets: &Assets) {
        if self.revision.replace(assets.table_revision()) != self.revision {
            self.materials.follow(assets);
            self.textures.follow(assets);
            self.skies.follow(assets);
            self.pipelines.follow(assets);
        }
    }

    pub fn gpu_bytes(&self) -> u64 {
        self.meshes.gpu_bytes
            + self.materials.gpu_bytes()
            + self.textures.gpu_bytes
            + self.skies.gpu_bytes()
    }
}
