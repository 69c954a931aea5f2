//! What all of the renderer's pipelines have in common.

use wgpu::{PrimitiveTopology, VertexStepMode};

use crate::context::{Context, DEPTH_FORMAT};

/// The colour attachment of a pass.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Output {
    pub format: wgpu::TextureFormat,
    pub samples: u32,
}

pub(super) fn vertex_stream(
    attributes: &[wgpu::VertexAttribute],
    step_mode: VertexStepMode,
    constant: bool,
) -> Option<wgpu::VertexBufferLayout<'_>> {
    let array_stride = if constant { 0 } else { attributes.iter().map(|a| a.format.size()).sum() };
    Some(wgpu::VertexBufferLayout { array_stride, step_mode, attributes })
}

/// The choices that differ between our pipelines.
pub(super) struct Recipe<'a> {
    pub module: &'a wgpu::ShaderModule,
    pub layout: &'a wgpu::PipelineLayout,
    pub entry_points: (&'a str, Option<&'a str>),
    pub constants: &'a [(&'a str, f64)],
    pub buffers: &'a [Option<wgpu::VertexBufferLayout<'a>>],
    pub primitive: wgpu::PrimitiveState,
    pub output: Option<Output>,
    pub blend: bool,
    /// Whether depth is written, if it is tested.
    pub depth: Option<bool>,
}

impl Recipe<'_> {
    pub fn create(self, context: &Context) -> wgpu::RenderPipeline {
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
