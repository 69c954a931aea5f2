//! Render pipelines, compiled when first needed.

use tierra_core::{AlphaMode, Assets, Handle, Shader, Topology};
use wgpu::{PrimitiveTopology, VertexStepMode, vertex_attr_array};

use super::meshes::STREAMS;
use crate::{
    RenderError,
    context::{Context, DEPTH_FORMAT},
    map::HashMap,
};

const MESH_SOURCE: &str = concat!(
    include_str!("../shaders/view.wgsl"),
    include_str!("../shaders/vertex.wgsl"),
    include_str!("../shaders/surface.wgsl"),
    include_str!("../shaders/lighting.wgsl"),
);
const PLAIN_SHADE: &str = "fn shade(surface: Surface) -> Surface { return surface; }";
const BACKDROP_SOURCE: &str =
    concat!(include_str!("../shaders/view.wgsl"), include_str!("../shaders/backdrop.wgsl"));

const STREAM_ATTRIBUTES: [&[wgpu::VertexAttribute]; STREAMS] = [
    &vertex_attr_array![1 => Float32x3],
    &vertex_attr_array![2 => Float32x3],
    &vertex_attr_array![3 => Float32x4],
    &vertex_attr_array![4 => Float32x2],
    &vertex_attr_array![5 => Float32x2],
    &vertex_attr_array![6 => Float32x4],
    &vertex_attr_array![7 => Uint16x4, 8 => Float32x4],
];

/// The colour attachment of a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Output {
    pub format: wgpu::TextureFormat,
    pub samples: u32,
}

/// Everything that a mesh's pipeline depends on.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    /// `None` draws a shadow.
    pub output: Option<Output>,
    pub topology: Topology,
    pub hidden_face: Option<wgpu::Face>,
    pub stream_mask: u8,
    /// As in `vertex.wgsl`.
    pub placement: u8,
    pub skinned: bool,
    pub morphed: bool,
    pub sprite: bool,
    pub alpha_mode: AlphaMode,
    pub unlit: bool,
    pub texture_mask: u8,
    pub shader: Option<Handle<Shader>>,
}

impl Variant {
    pub fn has_normals(stream_mask: u8) -> bool {
        stream_mask & 2 != 0
    }

    fn is_sorted(&self) -> bool {
        self.alpha_mode == AlphaMode::Blend
    }

    /// Forgets what a shadow does not depend on, so that fewer pipelines are compiled.
    fn simplified(self) -> Self {
        match (self.output, self.alpha_mode) {
            (Some(_), _) => self,
            (None, AlphaMode::Mask) => Self { hidden_face: None, ..self },
            (None, _) => {
                Self { hidden_face: None, unlit: false, texture_mask: 0, shader: None, ..self }
            }
        }
    }

    fn constants(&self) -> [(&'static str, f64); 11] {
        let alpha_mode = match self.alpha_mode {
            AlphaMode::Mask => 1.0,
            AlphaMode::Blend => 2.0,
            AlphaMode::Add => 3.0,
            _ => 0.0,
        };
        [
            ("PLACEMENT", self.placement.into()),
            ("SORTED", self.is_sorted().into()),
            ("SKINNED", self.skinned.into()),
            ("MORPHED", self.morphed.into()),
            ("SPRITE", self.sprite.into()),
            ("HAS_NORMALS", Self::has_normals(self.stream_mask).into()),
            ("HAS_TANGENTS", (self.stream_mask & 6 == 6).into()),
            ("TEXTURES", self.texture_mask.into()),
            ("ALPHA_MODE", alpha_mode),
            ("UNLIT", self.unlit.into()),
            ("TRIANGLES", (self.topology == Topology::Triangles).into()),
        ]
    }
}

/// The pipelines that draw no mesh.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Utility {
    Sky(Output),
    Lines(Output),
    Composite { format: wgpu::TextureFormat, blend: bool },
}

/// A shader and the pipelines made from it.
struct Program {
    revision: Option<u64>,
    module: Result<wgpu::ShaderModule, RenderError>,
    pipelines: HashMap<Variant, Result<wgpu::RenderPipeline, RenderError>>,
}

pub(crate) struct Pipelines {
    /// `None` is the built-in material.
    programs: HashMap<Option<Handle<Shader>>, Program>,
    utilities: HashMap<Utility, wgpu::RenderPipeline>,
    color_layout: wgpu::PipelineLayout,
    shadow_layout: wgpu::PipelineLayout,
}

impl Pipelines {
    pub fn new(context: &Context) -> Self {
        let all = &context.layouts;
        let mesh_layout =
            |view| context.pipeline_layout(&[view, &all.instances, &all.material, &all.morphs]);
        Self {
            programs: HashMap::default(),
            utilities: HashMap::default(),
            color_layout: mesh_layout(&all.camera),
            shadow_layout: mesh_layout(&all.cascade),
        }
    }

    pub fn follow(&mut self, assets: &Assets) {
        self.programs
            .retain(|shader, program| shader.and_then(|s| assets.revision(s)) == program.revision);
    }

    pub fn mesh(
        &mut self,
        context: &Context,
        assets: &Assets,
        variant: Variant,
    ) -> Result<&wgpu::RenderPipeline, RenderError> {
        let variant = variant.simplified();
        let name = || variant.shader.and_then(|shader| assets.name(shader)).unwrap_or("built-in");
        let program = self.programs.entry(variant.shader).or_insert_with(|| {
            let shade = variant.shader.and_then(|shader| assets.get(shader));
            // The game's source comes first, so that errors give its own line numbers.
            let source = format!("{}\n{MESH_SOURCE}", shade.map_or(PLAIN_SHADE, Shader::source));
            Program {
                revision: variant.shader.and_then(|shader| assets.revision(shader)),
                module: validated(context, name(), || context.shader(name(), &source)),
                pipelines: HashMap::default(),
            }
        });
        let module = program.module.as_ref().map_err(Clone::clone)?;
        let layout =
            if variant.output.is_some() { &self.color_layout } else { &self.shadow_layout };
        let create =
            || validated(context, name(), || mesh_pipeline(context, module, layout, &variant));
        program.pipelines.entry(variant).or_insert_with(create).as_ref().map_err(Clone::clone)
    }

    pub fn utility(&mut self, context: &Context, utility: Utility) -> &wgpu::RenderPipeline {
        self.utilities.entry(utility).or_insert_with(|| utility_pipeline(context, utility))
    }
}

fn validated<T>(
    context: &Context,
    name: &str,
    create: impl FnOnce() -> T,
) -> Result<T, RenderError> {
    let scope = context.device.push_error_scope(wgpu::ErrorFilter::Validation);
    let created = create();
    match pollster::block_on(scope.pop()) {
        None => Ok(created),
        Some(error) => Err(RenderError::Shader { name: name.into(), message: error.to_string() }),
    }
}

fn vertex_stream(
    attributes: &[wgpu::VertexAttribute],
    step_mode: VertexStepMode,
    constant: bool,
) -> Option<wgpu::VertexBufferLayout<'_>> {
    let array_stride = if constant { 0 } else { attributes.iter().map(|a| a.format.size()).sum() };
    Some(wgpu::VertexBufferLayout { array_stride, step_mode, attributes })
}

/// The choices that differ between our pipelines.
struct Recipe<'a> {
    module: &'a wgpu::ShaderModule,
    layout: &'a wgpu::PipelineLayout,
    entry_points: (&'a str, Option<&'a str>),
    constants: &'a [(&'a str, f64)],
    buffers: &'a [Option<wgpu::VertexBufferLayout<'a>>],
    primitive: wgpu::PrimitiveState,
    output: Option<Output>,
    blend: bool,
    /// Whether depth is written, if it is tested.
    depth: Option<bool>,
}

impl Recipe<'_> {
    fn create(self, context: &Context) -> wgpu::RenderPipeline {
        let Self { module, constants, buffers, primitive, output, .. } = self;
        let options = wgpu::PipelineCompilationOptions { constants, ..Default::default() };
        let blend = self.blend.then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING);
        let target =
            output.map(|output| Some(wgpu::ColorTargetState { blend, ..output.format.into() }));
        let biased = output.is_none() && primitive.topology == PrimitiveTopology::TriangleList;
        let slope_scale = if biased { -1.5 } else { 0.0 };
        context.device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some(self.entry_points.0),
            layout: Some(self.layout),
            vertex: wgpu::VertexState {
                module,
                entry_point: Some(self.entry_points.0),
                compilation_options: options.clone(),
                buffers,
            },
            fragment: self.entry_points.1.map(|entry_point| wgpu::FragmentState {
                module,
                entry_point: Some(entry_point),
                compilation_options: options,
                targets: target.as_slice(),
            }),
            primitive,
            depth_stencil: self.depth.map(|write| wgpu::DepthStencilState {
                format: DEPTH_FORMAT,
                depth_write_enabled: Some(write),
                depth_compare: Some(wgpu::CompareFunction::GreaterEqual),
                stencil: Default::default(),
                bias: wgpu::DepthBiasState { slope_scale, ..Default::default() },
            }),
            multisample: wgpu::MultisampleState {
                count: output.map_or(1, |output| output.samples),
                ..Default::default()
            },
            multiview_mask: None,
            cache: None,
        })
    }
}

fn mesh_pipeline(
    context: &Context,
    module: &wgpu::ShaderModule,
    layout: &wgpu::PipelineLayout,
    variant: &Variant,
) -> wgpu::RenderPipeline {
    // An indirect draw cannot start at any instance but 0, so it is told where its list is by a constant.
    let draw = vertex_attr_array![0 => Uint32x4];
    let step = if variant.is_sorted() { VertexStepMode::Instance } else { VertexStepMode::Vertex };
    let mut buffers = vec![vertex_stream(&draw, step, !variant.is_sorted())];
    buffers.extend(STREAM_ATTRIBUTES.iter().enumerate().map(|(index, attributes)| {
        vertex_stream(attributes, VertexStepMode::Vertex, variant.stream_mask >> index & 1 == 0)
    }));
    let topology = match variant.topology {
        Topology::Points => PrimitiveTopology::PointList,
        Topology::Lines => PrimitiveTopology::LineList,
        _ => PrimitiveTopology::TriangleList,
    };
    let blend = matches!(variant.alpha_mode, AlphaMode::Blend | AlphaMode::Add);
    let recipe = Recipe {
        module,
        layout,
        entry_points: match (variant.output, variant.alpha_mode) {
            (Some(_), _) => ("color_vertex", Some("color_fragment")),
            (None, AlphaMode::Mask) => ("shadow_vertex", Some("shadow_fragment")),
            (None, _) => ("shadow_vertex", None),
        },
        constants: &variant.constants(),
        buffers: &buffers,
        primitive: wgpu::PrimitiveState {
            topology,
            cull_mode: variant.hidden_face,
            ..Default::default()
        },
        output: variant.output,
        blend,
        depth: Some(!blend),
    };
    recipe.create(context)
}

fn utility_pipeline(context: &Context, utility: Utility) -> wgpu::RenderPipeline {
    let (source, group) = match utility {
        Utility::Composite { .. } => {
            (include_str!("../shaders/composite.wgsl"), &context.layouts.picture)
        }
        _ => (BACKDROP_SOURCE, &context.layouts.camera),
    };
    let base = Recipe {
        module: &context.shader("utility", source),
        layout: &context.pipeline_layout(&[group]),
        entry_points: ("vertex", Some("fragment")),
        constants: &[],
        buffers: &[],
        primitive: Default::default(),
        output: None,
        blend: false,
        depth: Some(false),
    };
    let line_ends = vertex_attr_array![0 => Float32x3, 1 => Float32x4];
    let line_buffers = [vertex_stream(&line_ends, VertexStepMode::Vertex, false)];
    let recipe = match utility {
        Utility::Sky(output) => Recipe {
            entry_points: ("sky_vertex", Some("sky_fragment")),
            output: Some(output),
            ..base
        },
        Utility::Lines(output) => Recipe {
            entry_points: ("line_vertex", Some("line_fragment")),
            buffers: &line_buffers,
            primitive: wgpu::PrimitiveState {
                topology: PrimitiveTopology::LineList,
                ..base.primitive
            },
            output: Some(output),
            blend: true,
            ..base
        },
        Utility::Composite { format, blend } => {
            Recipe { output: Some(Output { format, samples: 1 }), blend, depth: None, ..base }
        }
    };
    recipe.create(context)
}
