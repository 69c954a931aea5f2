//! The pipelines that draw meshes, sprites and particles.

use tierra_core::{AlphaMode, Handle, Shader, Topology};
use wgpu::{PrimitiveTopology, VertexStepMode, vertex_attr_array};

use super::{
    meshes::{INFLUENCE_BYTES, STREAMS},
    recipe::{Output, Recipe, vertex_stream},
};
use crate::context::Context;

/// But for the last, which has the joints.
const STREAM_ATTRIBUTES: [&[wgpu::VertexAttribute]; STREAMS - 1] = [
    &vertex_attr_array![1 => Float32x3],
    &vertex_attr_array![2 => Float32x3],
    &vertex_attr_array![3 => Float32x4],
    &vertex_attr_array![4 => Float32x2],
    &vertex_attr_array![5 => Float32x2],
    &vertex_attr_array![6 => Float32x4],
];

/// `PLACEMENT` in `vertex.wgsl`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Placing {
    Own,
    Given,
    Posed,
    Particle,
}

/// Everything that such a pipeline depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    /// `None` draws a shadow.
    pub output: Option<Output>,
    pub topology: Topology,
    pub hidden_face: Option<wgpu::Face>,
    pub stream_mask: u8,
    /// The sets of joints that its vertices have, and whether those place them.
    pub joint_sets: u8,
    pub skinned: bool,
    pub placing: Placing,
    pub morphed: bool,
    pub sprite: bool,
    pub dot: bool,
    pub alpha_mode: AlphaMode,
    pub unlit: bool,
    pub clearcoat: bool,
    pub glass: bool,
    pub writes_depth: bool,
    pub texture_mask: u16,
    pub shader: Option<Handle<Shader>>,
    pub displaces: bool,
}

impl Variant {
    pub fn has_normals(stream_mask: u8) -> bool {
        stream_mask & 2 != 0
    }

    fn is_sorted(&self) -> bool {
        (self.alpha_mode == AlphaMode::Blend || self.glass) && self.placing != Placing::Particle
    }

    /// Forgets what a shadow does not depend on, so that fewer pipelines are compiled.
    pub(super) fn simplified(self) -> Self {
        let shadow = Self { hidden_face: None, unlit: false, clearcoat: false, ..self };
        match (self.output, self.alpha_mode) {
            (Some(_), _) => self,
            (None, AlphaMode::Mask) => shadow,
            (None, _) => {
                Self { texture_mask: 0, shader: self.shader.filter(|_| self.displaces), ..shadow }
            }
        }
    }

    fn constants(&self) -> [(&'static str, f64); 15] {
        let alpha_mode = match self.alpha_mode {
            AlphaMode::Mask => 1.0,
            AlphaMode::Blend => 2.0,
            AlphaMode::Add => 3.0,
            _ => 0.0,
        };
        [
            ("PLACEMENT", (self.placing as u8).into()),
            ("SORTED", self.is_sorted().into()),
            ("JOINT_SETS", (self.joint_sets * u8::from(self.skinned)).into()),
            ("MORPHED", self.morphed.into()),
            ("SPRITE", self.sprite.into()),
            ("ROUND_DOT", self.dot.into()),
            ("HAS_NORMALS", Self::has_normals(self.stream_mask).into()),
            ("HAS_TANGENTS", (self.stream_mask & 6 == 6).into()),
            ("HAS_VALUES", self.shader.is_some().into()),
            ("TEXTURES", self.texture_mask.into()),
            ("ALPHA_MODE", alpha_mode),
            ("UNLIT", self.unlit.into()),
            ("CLEARCOAT", self.clearcoat.into()),
            ("GLASS", self.glass.into()),
            ("TRIANGLES", (self.topology == Topology::Triangles).into()),
        ]
    }

    pub(super) fn create(
        &self,
        context: &Context,
        module: &wgpu::ShaderModule,
        layout: &wgpu::PipelineLayout,
    ) -> wgpu::RenderPipeline {
        // An indirect draw cannot start at any instance but 0, so it is told where its list is by a constant.
        let draw = vertex_attr_array![0 => Uint32x4];
        let step = if self.is_sorted() { VertexStepMode::Instance } else { VertexStepMode::Vertex };
        let mut buffers = vec![vertex_stream(&draw, step, !self.is_sorted())];
        buffers.extend(STREAM_ATTRIBUTES.iter().enumerate().map(|(index, attributes)| {
            vertex_stream(attributes, VertexStepMode::Vertex, self.stream_mask >> index & 1 == 0)
        }));
        // The shader declares four sets. Those that the mesh lacks lie on its first, and are not read.
        let array_stride = u64::from(self.joint_sets) * INFLUENCE_BYTES as u64;
        let mut sets = vertex_attr_array![7 => Uint16x4, 8 => Float32x4, 9 => Uint16x4, 10 => Float32x4, 11 => Uint16x4, 12 => Float32x4, 13 => Uint16x4, 14 => Float32x4];
        sets.iter_mut()
            .filter(|it| it.offset >= array_stride)
            .for_each(|it| it.offset %= INFLUENCE_BYTES as u64);
        buffers.push(Some(wgpu::VertexBufferLayout {
            array_stride,
            step_mode: VertexStepMode::Vertex,
            attributes: &sets,
        }));

        let topology = match self.topology {
            Topology::Points => PrimitiveTopology::PointList,
            Topology::Lines => PrimitiveTopology::LineList,
            _ => PrimitiveTopology::TriangleList,
        };
        let recipe = Recipe {
            module,
            layout,
            entry_points: match (self.output, self.alpha_mode) {
                (Some(_), _) => ("color_vertex", Some("color_fragment")),
                (None, AlphaMode::Mask) => ("shadow_vertex", Some("shadow_fragment")),
                (None, _) => ("shadow_vertex", None),
            },
            constants: &self.constants(),
            buffers: &buffers,
            primitive: wgpu::PrimitiveState {
                topology,
                cull_mode: self.hidden_face,
                ..Default::default()
            },
            output: self.output,
            blend: self.glass || matches!(self.alpha_mode, AlphaMode::Blend | AlphaMode::Add),
            depth: Some(self.writes_depth),
        };
        recipe.create(context)
    }
}
