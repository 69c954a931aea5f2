//! The textures that passes draw into, besides the target.

use std::sync::OnceLock;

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
    /// A developed picture needs it only if something is drawn over that.
    multisampled: OnceLock<wgpu::TextureView>,
    /// Where a shot that is not direct is drawn, and its binding for being copied.
    pub aside: Option<(wgpu::TextureView, wgpu::BindGroup)>,
}

/// A texture of the shot's size, to draw into.
pub(super) fn attachment(
    context: &Context,
    shot: &Shot,
    label: &str,
    Output { format, samples }: Output,
    usage: TextureUsages,
) -> wgpu::TextureView {
    let plain = texture_descriptor(
        label,
        shot.size.into(),
        format,
        TextureUsages::RENDER_ATTACHMENT | usage,
    );
    context
        .device
        .create_texture(&wgpu::TextureDescriptor { sample_count: samples, ..plain })
        .create_view(&Default::default())
}

impl Attachments {
    pub fn new(context: &Context, shot: &Shot) -> Self {
        let readable = |label, output| {
            attachment(context, shot, label, output, TextureUsages::TEXTURE_BINDING)
        };
        Self {
            made_for: (shot.size, shot.output, shot.direct),
            depth: readable("depth", Output { format: DEPTH_FORMAT, ..shot.output }),
            multisampled: OnceLock::new(),
            aside: (!shot.direct).then(|| {
                let view = readable("viewport", Output { samples: 1, ..shot.output });
                let group = context
                    .bind(&context.layouts.picture, [wgpu::BindingResource::TextureView(&view)]);
                (view, group)
            }),
        }
    }

    pub fn suit(&self, shot: &Shot) -> bool {
        self.made_for == (shot.size, shot.output, shot.direct)
    }

    /// Where the shot's picture ends up.
    pub fn picture<'a>(&'a self, shot: &'a Shot) -> &'a wgpu::TextureView {
        self.aside.as_ref().map_or(&shot.target, |(view, _)| view)
    }

    /// The picture, with the shot's samples. The first pass clears it to the background, and the last finishes it.
    pub fn color<'a>(
        &'a self,
        context: &Context,
        shot: &'a Shot,
        [is_first, is_last]: [bool; 2],
    ) -> wgpu::RenderPassColorAttachment<'a> {
        let create = || attachment(context, shot, "samples", shot.output, TextureUsages::empty());
        let multisampled = (shot.output.samples > 1).then(|| self.multisampled.get_or_init(create));
        wgpu::RenderPassColorAttachment {
            view: multisampled.unwrap_or(self.picture(shot)),
            depth_slice: None,
            resolve_target: multisampled.filter(|_| is_last).map(|_| self.picture(shot)),
            ops: wgpu::Operations {
                load: if is_first { LoadOp::Clear(clear_color(shot)) } else { LoadOp::Load },
                store: if multisampled.is_some() && is_last {
                    StoreOp::Discard
                } else {
                    StoreOp::Store
                },
            },
        }
    }

    pub fn depth(&self, [is_first, is_last]: [bool; 2]) -> Depth<'_> {
        let store = if is_last { StoreOp::Discard } else { StoreOp::Store };
        (&self.depth, wgpu::Operations { load: if is_first { FAR } else { LoadOp::Load }, store })
    }

    pub fn gpu_bytes(&self) -> u64 {
        let aside = self.aside.iter().map(|(view, _)| view);
        aside.chain(self.multisampled.get()).chain([&self.depth]).map(texture_bytes).sum()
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
pub(super) const FAR: LoadOp<f32> = LoadOp::Clear(0.0);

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
