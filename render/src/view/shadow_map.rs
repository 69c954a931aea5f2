use wgpu::{StoreOp, TextureUsages};

use super::attachments::{FAR, begin_pass};
use crate::{
    context::{Context, DEPTH_FORMAT, texture_bytes, texture_descriptor},
    report::Timer,
};

/// A layer of depth for each cascade, and then those of lamps. Cameras take turns with it.
pub(crate) struct ShadowMap {
    pub(super) all: wgpu::TextureView,
    pub(super) sampler: wgpu::Sampler,
    layers: Vec<wgpu::TextureView>,
}

impl ShadowMap {
    pub fn new(context: &Context, (side, layers): (u32, u32)) -> Self {
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        let mut descriptor = texture_descriptor("shadows", [side; 2], DEPTH_FORMAT, usage);
        descriptor.size.depth_or_array_layers = layers;
        let texture = context.device.create_texture(&descriptor);
        let view = |dimension, base_array_layer, array_layer_count| {
            let dimension = Some(dimension);
            texture.create_view(&wgpu::TextureViewDescriptor {
                dimension,
                base_array_layer,
                array_layer_count,
                ..Default::default()
            })
        };
        let sampler = context.device.create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: wgpu::FilterMode::Linear,
            min_filter: wgpu::FilterMode::Linear,
            compare: Some(wgpu::CompareFunction::GreaterEqual),
            ..Default::default()
        });
        Self {
            all: view(wgpu::TextureViewDimension::D2Array, 0, None),
            sampler,
            layers: (0..layers)
                .map(|layer| view(wgpu::TextureViewDimension::D2, layer, Some(1)))
                .collect(),
        }
    }

    /// Starts the pass that draws a layer.
    pub fn begin<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        layer: usize,
        timer: Option<Timer<'_>>,
    ) -> wgpu::RenderPass<'a> {
        let depth = (&self.layers[layer], wgpu::Operations { load: FAR, store: StoreOp::Store });
        begin_pass(encoder, "shadows", (None, Some(depth)), timer)
    }

    /// Its side in texels, and its number of layers.
    pub fn shape(&self) -> (u32, u32) {
        (self.all.texture().width(), self.layers.len() as u32)
    }

    pub fn gpu_bytes(&self) -> u64 {
        texture_bytes(&self.all)
    }
}
