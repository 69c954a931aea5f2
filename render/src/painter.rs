//! Turns batches into draw calls.

use tierra_core::{AlphaMode, Material, Mesh, Primitive, Topology, World};

use crate::{
    FrameStats, RenderError,
    context::Context,
    resources::{GpuPrimitive, Output, Resources, Utility, Variant, texture_mask},
    scene::Batch,
    store::Store,
};

/// The materials that one sweep over the batches draws.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sweep {
    Solid,
    Blended,
    Added,
}

impl Sweep {
    fn of(material: &Material) -> Self {
        match material.alpha_mode {
            AlphaMode::Blend => Self::Blended,
            AlphaMode::Add => Self::Added,
            _ => Self::Solid,
        }
    }
}

pub(crate) struct Painter<'a> {
    pub context: &'a Context,
    pub world: &'a World,
    pub store: &'a Store,
    pub resources: &'a mut Resources,
    /// The mesh of every sprite.
    pub square: &'a Mesh,
    pub stats: &'a mut FrameStats,
    /// The frame's first failure. What fails is left out and the rest is drawn.
    pub fault: &'a mut Option<RenderError>,
}

impl Painter<'_> {
    /// Draws the batches' primitives that belong to `sweep`. No `output` means shadows.
    pub fn draw(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        output: Option<Output>,
        batches: &[Batch],
        sweep: Sweep,
    ) {
        let (assets, plain) = (self.world.assets(), Material::default());
        for batch in batches {
            let Some(mesh) = batch.key.mesh.map_or(Some(self.square), |mesh| assets.get(mesh))
            else {
                continue;
            };
            for (index, primitive) in mesh.primitives().iter().enumerate() {
                let handle = batch.key.material.or(primitive.material());
                let found = handle.and_then(|handle| assets.get(handle));
                let material = found.unwrap_or(&plain);
                if Sweep::of(material) != sweep || primitive.geometry().drawn_indices().len() == 0 {
                    continue;
                }
                let Resources { materials, textures, .. } = self.resources;
                let bindings = materials.get(
                    self.context,
                    self.world,
                    textures,
                    (found.and(handle), material),
                );
                pass.set_bind_group(2, bindings, &[]);
                if let Err(error) =
                    self.draw_primitive(pass, output, batch, (index, primitive), material)
                {
                    self.fault.get_or_insert(error);
                }
                if output.is_some() && batch.key.skinned && index == 0 {
                    self.stats.joints += (mesh.joint_count() * batch.instances.len()) as u64;
                }
            }
        }
    }

    fn draw_primitive(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        output: Option<Output>,
        batch: &Batch,
        (index, primitive): (usize, &Primitive),
        material: &Material,
    ) -> Result<(), RenderError> {
        let (assets, geometry, key) = (self.world.assets(), primitive.geometry(), batch.key);
        let wireframe = material.wireframe && geometry.topology == Topology::Triangles;
        let topology = if wireframe { Topology::Lines } else { geometry.topology };
        let solid = topology == Topology::Triangles;
        let GpuPrimitive { streams, stream_mask, indices, edges, morphs, .. } = self
            .resources
            .meshes
            .get(self.context, assets, (key.mesh, index), geometry, wireframe)?;
        let back = if key.mirrored { wgpu::Face::Front } else { wgpu::Face::Back };
        let variant = Variant {
            output,
            topology,
            hidden_face: (solid && !material.double_sided).then_some(back),
            stream_mask: *stream_mask,
            skinned: key.skinned && !geometry.joints.is_empty(),
            morphed: !geometry.morph_targets.is_empty(),
            sprite: key.mesh.is_none(),
            alpha_mode: material.alpha_mode,
            unlit: material.unlit || !solid && !Variant::has_normals(*stream_mask),
            texture_mask: texture_mask(material, assets),
            shader: material.shader.filter(|&shader| assets.get(shader).is_some()),
        };
        pass.set_pipeline(self.resources.pipelines.mesh(self.context, assets, variant)?);
        pass.set_bind_group(1, self.store.bindings(batch.segment), &[]);
        pass.set_bind_group(3, morphs, &[]);
        for (slot, stream) in (1..).zip(streams) {
            pass.set_vertex_buffer(slot, stream.slice(..));
        }

        let (corners, instances) = (geometry.drawn_indices().len() as u32, batch.instances.clone());
        match if wireframe { edges } else { indices } {
            Some(indices) => {
                pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
                pass.draw_indexed(0..corners * if wireframe { 2 } else { 1 }, 0, instances);
            }
            None => pass.draw(0..corners, instances),
        }
        self.stats.draw_calls += 1;
        if output.is_some() {
            self.stats.vertices += (geometry.positions.len() * batch.instances.len()) as u64;
            self.stats.indices += u64::from(corners) * batch.instances.len() as u64;
        }
        Ok(())
    }

    /// Draws `vertices` with a pipeline whose bindings are already set.
    pub fn draw_utility(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        utility: Utility,
        vertices: u32,
    ) {
        pass.set_pipeline(self.resources.pipelines.utility(self.context, utility));
        pass.draw(0..vertices, 0..1);
        self.stats.draw_calls += 1;
    }
}
