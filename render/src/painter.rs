//! Issues draw calls.

use std::ops::Range;

use tierra_core::{Material, Topology, World};

use crate::{
    RenderError,
    catalog::{Catalog, Draw, Placement},
    context::Context,
    culling::Segment,
    report::Tally,
    resources::{GpuPrimitive, Output, Resources, STREAMS, Utility, Variant, texture_mask},
    scene::DrawId,
};

/// The instances of a call.
pub(crate) enum Instances<'a> {
    /// The GPU has put the arguments at this offset.
    Indirect(&'a wgpu::Buffer, u64),
    Direct(Range<u32>),
}

pub(crate) struct Painter<'a> {
    pub context: &'a Context,
    pub world: &'a World,
    pub catalog: &'a Catalog,
    pub segments: &'a [Segment],
    pub resources: &'a mut Resources,
    /// The frame's first failure. What fails is left out and the rest is drawn.
    pub fault: &'a mut Option<RenderError>,
}

/// A pass, and the vertex buffers that it has been given, since wgpu does not skip those that are set again.
pub(crate) struct Canvas<'a> {
    pub pass: wgpu::RenderPass<'a>,
    /// `None` for shadows.
    output: Option<Output>,
    streams: [Option<wgpu::Buffer>; STREAMS],
}

impl<'a> Canvas<'a> {
    pub fn new(
        mut pass: wgpu::RenderPass<'a>,
        output: Option<Output>,
        view: &wgpu::BindGroup,
    ) -> Self {
        pass.set_bind_group(0, view, &[]);
        Self { pass, output, streams: Default::default() }
    }
}

impl Painter<'_> {
    /// Vertex buffer 0 is the caller's to set. Returns what each instance counts as, unless the call failed.
    pub fn draw(
        &mut self,
        canvas: &mut Canvas<'_>,
        id: DrawId,
        instances: Instances<'_>,
    ) -> Option<Tally> {
        let piece = self.catalog.piece(id.piece);
        let draw = &piece.levels(true)[id.level].draws[id.position];
        canvas.pass.set_bind_group(1, self.segments[id.segment].draw_bindings(), &[]);
        let is_indexed =
            self.prepare(canvas, draw, piece.key.placement, id.mirrored != draw.mirrored);
        let is_indexed = is_indexed.map_err(|error| self.fault.get_or_insert(error)).ok()?;
        let (pass, corners, geometry) =
            (&mut canvas.pass, 0..draw.surface.corners(), &draw.surface.geometry);
        match (instances, is_indexed) {
            (Instances::Indirect(buffer, offset), true) => {
                pass.draw_indexed_indirect(buffer, offset)
            }
            (Instances::Indirect(buffer, offset), false) => pass.draw_indirect(buffer, offset),
            (Instances::Direct(instances), true) => pass.draw_indexed(corners, 0, instances),
            (Instances::Direct(instances), false) => pass.draw(corners, instances),
        }
        let [vertices, indices] =
            [geometry.positions.len(), geometry.drawn_indices().len()].map(|it| it as u32);
        Some(canvas.output.map(|_| Tally { graphics: 0, vertices, indices }).unwrap_or_default())
    }

    /// Sets the pipeline and all that belongs to the surface. Says whether that has indices.
    fn prepare(
        &mut self,
        canvas: &mut Canvas<'_>,
        draw: &Draw,
        placement: Placement,
        mirrored: bool,
    ) -> Result<bool, RenderError> {
        let (context, assets, surface, plain) =
            (self.context, self.world.assets(), &draw.surface, Material::default());
        let (
            Canvas { pass, output, streams: bound },
            Resources { meshes, materials, textures, pipelines, .. },
        ) = (canvas, &mut *self.resources);
        let found = surface.material.and_then(|handle| assets.get(handle));
        let material = found.unwrap_or(&plain);
        let topology =
            if surface.is_wireframe() { Topology::Lines } else { surface.geometry.topology };
        let solid = topology == Topology::Triangles;
        let GpuPrimitive { streams, stream_mask, indices, edges, morphs, .. } =
            meshes.get(context, assets, surface)?;
        let back = if mirrored { wgpu::Face::Front } else { wgpu::Face::Back };
        let variant = Variant {
            output: *output,
            topology,
            hidden_face: (solid && !material.double_sided).then_some(back),
            stream_mask: *stream_mask,
            placement: match placement {
                Placement::Own => 0,
                Placement::Given => 1,
                Placement::Rigged(_) | Placement::Attached(_) => 2,
            },
            skinned: surface.skinned,
            morphed: !surface.geometry.morph_targets.is_empty(),
            sprite: surface.mesh.is_none(),
            alpha_mode: material.alpha_mode,
            unlit: material.unlit || !solid && !Variant::has_normals(*stream_mask),
            texture_mask: texture_mask(material, assets),
            shader: material.shader.filter(|&shader| assets.get(shader).is_some()),
        };
        pass.set_pipeline(pipelines.mesh(context, assets, variant)?);
        pass.set_bind_group(
            2,
            materials.get(context, self.world, textures, (found.and(surface.material), material)),
            &[],
        );
        pass.set_bind_group(3, morphs, &[]);
        for ((slot, stream), bound) in (1..).zip(streams).zip(bound) {
            if bound.as_ref() != Some(stream) {
                pass.set_vertex_buffer(slot, bound.insert(stream.clone()).slice(..));
            }
        }
        let indices = if surface.is_wireframe() { edges } else { indices };
        Ok(indices
            .as_ref()
            .inspect(|it| pass.set_index_buffer(it.slice(..), wgpu::IndexFormat::Uint32))
            .is_some())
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
    }
}
