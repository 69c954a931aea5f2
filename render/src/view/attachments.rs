//! The textures that passes draw into, besides the target.

use tierra_core::{Background, glam::UVec2};
use wgpu::{LoadOp, StoreOp, TextureUsages};

use super::Shot;
use crate::{
    context::{Context, DEPTH_FORMAT, texture_bytes, texture_descriptor},
    report::Timer,
    resources::Output,
};

pub(crate) struct Attachments {
    made_for: (UVec2, Output, bool),
    pub depth: wgpu::TextureView,
    multisampled: Option<wgpu::TextureView>,
    /// Where a shot that is not direct is drawn, and its binding for being copied.
    pub aside: Option<(wgpu::TextureView, wgpu::BindGroup)>,
}

impl Attachments {
    pub fn new(context: &Context, shot: &Shot) -> Self {
        let Output { format, samples } = shot.output;
        let create = |label, format, sample_count, usage| {
            let usage = TextureUsages::RENDER_ATTACHMENT | usage;
            let plain = texture_descriptor(label, shot.size.into(), format, usage);
            let texture =
                context.device.create_texture(&wgpu::TextureDescriptor { sample_count, ..plain });
            texture.create_view(&Default::default())
        };
        Self {
            made_for: (shot.size, shot.output, shot.direct),
            depth: create("depth", DEPTH_FORMAT, samples, TextureUsages::TEXTURE_BINDING),
            multisampled: (samples > 1)
                .then(|| create("samples", format, samples, TextureUsages::empty())),
            aside: (!shot.direct).then(|| {
                let view = create("viewport", format, 1, TextureUsages::TEXTURE_BINDING);
                let group = context
                    .bind(&context.layouts.picture, [wgpu::BindingResource::TextureView(&view)]);
                (view, group)
            }),
        }
    }

    pub fn suit(&self, shot: &Shot) -> bool {
        self.made_for == (shot.size, shot.output, shot.direct)
    }

    /// Starts one of the shot's passes. The first clears to its background, and the last finishes the picture.
    pub fn begin<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        shot: &Shot,
        [is_first, is_last]: [bool; 2],
        timer: Option<Timer<'_>>,
    ) -> wgpu::RenderPass<'a> {
        let picture = self.aside.as_ref().map_or(&shot.target, |(view, _)| view);
        let scratch = if is_last { StoreOp::Discard } else { StoreOp::Store };
        let color = wgpu::RenderPassColorAttachment {
            view: self.multisampled.as_ref().unwrap_or(picture),
            depth_slice: None,
            resolve_target: self.multisampled.as_ref().filter(|_| is_last).map(|_| picture),
            ops: wgpu::Operations {
                load: if is_first { LoadOp::Clear(clear_color(shot)) } else { LoadOp::Load },
                store: if self.multisampled.is_some() { scratch } else { StoreOp::Store },
            },
        };
        let depth =
            wgpu::Operations { load: if is_first { FAR } else { LoadOp::Load }, store: scratch };
        begin_pass(encoder, "camera", (Some(color), Some((&self.depth, depth))), timer)
    }

    pub fn gpu_bytes(&self) -> u64 {
        let aside = self.aside.iter().map(|(view, _)| view);
        aside.chain(&self.multisampled).chain([&self.depth]).map(texture_bytes).sum()
    }
}

fn clear_color(shot: &Shot) -> wgpu::Color {
    let Background::Color(color) = shot.environment.background else {
        return wgpu::Color::TRANSPARENT;
    };
    let [r, g, b] =
        [color.r, color.g, color.b].map(f64::from).map(|value| match shot.encodes_srgb() {
            true if value < 0.003_130_8 => value * 12.92,
            true => 1.055 * value.powf(1.0 / 2.4) - 0.055,
            false => value,
        });
    wgpu::Color { r, g, b, a: color.a.into() }
}

/// Clears depth to the far plane.
const FAR: LoadOp<f32> = LoadOp::Clear(0.0);

type Depth<'a> = (&'a wgpu::TextureView, wgpu::Operations<f32>);

pub(crate) fn begin_pass<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    label: &str,
    (color, depth): (Option<wgpu::RenderPassColorAttachment<'_>>, Option<Depth<'_>>),
    timer: Option<Timer<'_>>,
) -> wgpu::RenderPass<'a> {
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some(label),
        color_attachments: color.map(Some).as_slice(),
        depth_stencil_attachment: depth.map(|(view, ops)| wgpu::RenderPassDepthStencilAttachment {
            view,
            depth_ops: Some(ops),
            stencil_ops: None,
        }),
        timestamp_writes: timer.map(Timer::of_render_pass),
        ..Default::default()
    })
}

/// A layer of depth for each cascade. Cameras take turns with it.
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

    /// Starts the pass that draws a cascade.
    pub fn begin<'a>(
        &self,
        encoder: &'a mut wgpu::CommandEncoder,
        cascade: usize,
        timer: Option<Timer<'_>>,
    ) -> wgpu::RenderPass<'a> {
        let depth = (&self.layers[cascade], wgpu::Operations { load: FAR, store: StoreOp::Store });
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
