//! The GPU's copies of assets. Each is made when first drawn, and freed when its asset changes or
//! goes.

mod albedo;
mod alpha;
mod materials;
mod meshes;
mod mipmaps;
mod pipelines;
mod recipe;
mod sky;
mod textures;
mod utilities;
mod variant;

pub(crate) use materials::texture_mask;
pub(crate) use meshes::{GpuPrimitive, STREAMS};
pub use pipelines::check_shader;
pub(crate) use recipe::Output;
pub(crate) use textures::Reading;
use tierra_core::{Assets, Shader};
pub(crate) use utilities::{FilmStep, Utility};
pub(crate) use variant::{Placing, Variant};

use crate::context::Context;

pub(crate) struct Resources {
    pub meshes: meshes::Meshes,
    pub materials: materials::Materials,
    pub textures: textures::Textures,
    pub skies: sky::Skies,
    pub pipelines: pipelines::Pipelines,
    pub specular_albedo: wgpu::TextureView,
    /// The farthest that any shader moves a vertex, and the revision of the shaders.
    reach: (f32, u64),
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
            reach: (0.0, 0),
            revision: None,
        }
    }

    /// Frees whatever no longer matches its asset. It writes nothing, as the frame may not be drawn.
    pub fn follow(&mut self, assets: &Assets) {
        if self.revision.replace(assets.table_revision()) != self.revision {
            self.meshes.follow(assets);
            self.materials.follow(assets);
            self.textures.follow(assets);
            self.skies.follow(assets);
            self.pipelines.follow(assets);
        }
        if self.reach.1 != assets.kind_revision::<Shader>() {
            let reaches = assets.iter::<Shader>().filter_map(|(_, shader)| shader.reach());
            self.reach = (reaches.fold(0.0, f32::max), assets.kind_revision::<Shader>());
        }
    }

    pub fn reach(&self) -> f32 {
        self.reach.0
    }

    /// Shares what `other` has and this lacks, but for materials, which are quick to make.
    pub fn absorb(&mut self, other: &Resources) {
        self.meshes.absorb(&other.meshes);
        self.textures.absorb(&other.textures);
        self.skies.absorb(&other.skies);
        self.pipelines.absorb(&other.pipelines);
        self.revision = None;
    }

    /// How many pipelines, meshes and textures it has made itself.
    pub fn made(&self) -> u64 {
        self.pipelines.compiled + self.meshes.uploads + self.textures.uploads
    }

    pub fn gpu_bytes(&self) -> u64 {
        self.meshes.gpu_bytes
            + self.materials.gpu_bytes()
            + self.textures.gpu_bytes
            + self.skies.gpu_bytes()
    }
}
