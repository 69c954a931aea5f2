//! Issues draw calls.

use std::ops::Range;

use tierra_core::{AlphaMode, Color, Handle, Material, Mesh, Topology, World};

use crate::{
    FrameStats, RenderError,
    catalog::{Catalog, Draw, Piece, Placement, Surface, Sweep, Traits},
    context::Context,
    culling::Segment,
    particles::Batch,
    report::Tally,
    resources::{
        GpuPrimitive, Output, Placing, Resources, STREAMS, Utility, Variant, texture_mask,
    },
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

/// A surface, and how its instances are placed.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub surface: &'a Surface,
    pub placing: Placing,
    pub mirrored: bool,
    /// Particles with no shape of their own.
    pub is_dot: bool,
}

impl<'a> Subject<'a> {
    /// `mirrored` is whether the instances' entities are.
    pub fn of(piece: &Piece, draw: &'a Draw, mirrored: bool) -> Self {
        let placing = match piece.key.placement {
            Placement::Own => Placing::Own,
            Placement::Given => Placing::Given,
            Placement::Rigged(_) | Placement::Attached(_) => Placing::Posed,
        };
        Self { surface: &draw.surface, placing, mirrored: mirrored != draw.mirrored, is_dot: false }
    }
}

/// What is drawn with where there is no material.
fn plain_material(is_dot: bool) -> Material {
    if is_dot {
        Material::unlit(Color::WHITE).with_alpha_mode(AlphaMode::Add)
    } else {
        Material::default()
    }
}

/// Whether it hides what is drawn behind it later. Glass does only if much of it may be solid.
fn writes_depth(material: &Material, traits: Traits) -> bool {
    let is_varied = material.finish.transmission_texture.is_some()
        || material.metallic_roughness_texture.is_some() && material.metallic > 0.0;
    let is_clear = traits.is_glass
        && !is_varied
        && material.finish.transmission * (1.0 - material.metallic) >= 0.5;
    matches!(material.alpha_mode, AlphaMode::Opaque | AlphaMode::Mask) && !is_clear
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
        canvas.pass.set_bind_group(1, self.segments[id.segment].draw_bindings(), &[]);
        self.draw_subject(
            canvas,
            Subject::of(piece, &piece.levels(true)[id.level].draws[id.position], id.mirrored),
            instances,
        )
    }

    /// Draws the parts of a batch's shape that belong to `sweep`, and adds them to `stats`.
    pub fn draw_particles(
        &mut self,
        canvas: &mut Canvas<'_>,
        batch: &Batch,
        sweep: Sweep,
        stats: &mut FrameStats,
    ) {
        let (assets, key, count) = (self.world.assets(), batch.key, batch.particles());
        let primitives = key
            .mesh
            .map_or(Some(&*crate::catalog::SQUARE), |mesh| assets.get(mesh))
            .map_or(&[][..], Mesh::primitives);
        for (position, primitive) in
            primitives.iter().enumerate().filter(|(_, it)| it.geometry().drawn_indices().len() > 0)
        {
            let material = key.material.or(primitive.material());
            let traits = Traits::new(
                material.and_then(|it| assets.get(it)).unwrap_or(&plain_material(key.is_dot)),
                assets,
            );
            // They are not sorted, so they cannot be glass.
            let traits = Traits { is_glass: false, ..traits };
            if traits.sweep() == sweep {
                let surface = &Surface {
                    geometry: primitive.geometry().clone(),
                    mesh: key.mesh,
                    material,
                    traits,
                    skinned: false,
                };
                batch.bind(&mut canvas.pass);
                let subject = Subject {
                    surface,
                    placing: Placing::Particle,
                    mirrored: false,
                    is_dot: key.is_dot,
                };
                self.draw_subject(canvas, subject, Instances::Direct(0..count))
                    .inspect(|tally| tally.add_to(stats, count));
                self.resources.meshes.keep(assets, surface);
                stats.particles +=
                    u64::from(count) * u64::from(position == 0 && canvas.output.is_some());
            }
        }
    }

    fn draw_subject(
        &mut self,
        canvas: &mut Canvas<'_>,
        subject: Subject<'_>,
        instances: Instances<'_>,
    ) -> Option<Tally> {
        let (Canvas { pass, output, streams: bound }, surface) = (canvas, subject.surface);
        let (pipeline, material, GpuPrimitive { streams, indices, edges, morphs, .. }) =
            self.make_ready(subject, *output)?;
        pass.set_pipeline(pipeline);
        pass.set_bind_group(2, material, &[]);
        pass.set_bind_group(3, morphs, &[]);
        for ((slot, stream), bound) in (1..).zip(streams).zip(bound) {
            if bound.as_ref() != Some(stream) {
                pass.set_vertex_buffer(slot, bound.insert(stream.clone()).slice(..));
            }
        }
        let indices = if surface.is_wireframe() { edges } else { indices };
        let is_indexed = indices
            .as_ref()
            .inspect(|it| pass.set_index_buffer(it.slice(..), wgpu::IndexFormat::Uint32))
            .is_some();
        match (instances, is_indexed) {
            (Instances::Indirect(buffer, offset), true) => {
                pass.draw_indexed_indirect(buffer, offset)
            }
            (Instances::Indirect(buffer, offset), false) => pass.draw_indirect(buffer, offset),
            (Instances::Direct(instances), true) => {
                pass.draw_indexed(0..surface.corners(), 0, instances)
            }
            (Instances::Direct(instances), false) => pass.draw(0..surface.corners(), instances),
        }
        let [vertices, indices] =
            [surface.geometry.positions.len(), surface.geometry.drawn_indices().len()]
                .map(|it| it as u32);
        Some(output.map(|_| Tally { graphics: 0, vertices, indices }).unwrap_or_default())
    }

    /// Its pipeline, its material and its buffers, which are made if need be. `None` after a fault.
    pub fn make_ready(
        &mut self,
        Subject { surface, placing, mirrored, is_dot }: Subject<'_>,
        output: Option<Output>,
    ) -> Option<(&wgpu::RenderPipeline, &wgpu::BindGroup, &GpuPrimitive)> {
        let (context, assets, plain) = (self.context, self.world.assets(), plain_material(is_dot));
        let Resources { meshes, materials, textures, pipelines, .. } = &mut *self.resources;
        let found = surface.material.and_then(|handle| assets.get(handle));
        let material = found.unwrap_or(&plain);
        let topology =
            if surface.is_wireframe() { Topology::Lines } else { surface.geometry.topology };
        let solid = topology == Topology::Triangles;
        let primitive = meshes
            .get(context, assets, surface)
            .map_err(|error| self.fault.get_or_insert(error))
            .ok()?;
        let back = if mirrored { wgpu::Face::Front } else { wgpu::Face::Back };
        let variant = Variant {
            output,
            topology,
            hidden_face: (solid && !material.double_sided).then_some(back),
            stream_mask: primitive.stream_mask,
            joint_sets: surface.geometry.influences().count() as u8,
            skinned: surface.skinned,
            placing,
            morphed: !surface.geometry.morph_targets.is_empty() && placing != Placing::Particle,
            sprite: surface.mesh.is_none(),
            dot: is_dot,
            alpha_mode: material.alpha_mode,
            unlit: material.unlit || !solid && !Variant::has_normals(primitive.stream_mask),
            clearcoat: material.finish.clearcoat > 0.0,
            glass: surface.traits.is_glass,
            writes_depth: writes_depth(material, surface.traits),
            texture_mask: texture_mask(material, assets),
            shader: material.shader.filter(|&shader| assets.get(shader).is_some()),
            displaces: surface.traits.displaces,
        };
        let pipeline = pipelines
            .mesh(context, assets, variant)
            .map_err(|error| self.fault.get_or_insert(error))
            .ok()?;
        Some((
            pipeline,
            materials.get(context, self.world, textures, (found.and(surface.material), material)),
            primitive,
        ))
    }

    /// The texture that labels with this material have. Without one it is white.
    pub fn picture_of(&mut self, handle: Option<Handle<Material>>) -> &wgpu::BindGroup {
        let (Resources { materials, textures, .. }, plain) =
            (&mut *self.resources, Material::default());
        let found = handle.and_then(|handle| self.world.assets().get(handle));
        materials.picture(
            self.context,
            self.world,
            textures,
            (found.and(handle), found.unwrap_or(&plain)),
        )
    }

    /// Draws `vertices` with a pipeline whose bindings are already set.
    pub fn draw_utility(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        utility: Utility,
        vertices: Range<u32>,
    ) {
        pass.set_pipeline(self.resources.pipelines.utility(self.context, utility));
        pass.draw(vertices, 0..1);
    }
}
