//! The light of a scene before it is developed into a picture, and the blurs of it that bloom and glass need.

use tierra_core::glam::UVec2;
use wgpu::TextureUsages;

use super::{Shot, attachments::attachment};
use crate::context::{Context, LIGHT_FORMAT, texture_bytes, texture_descriptor};

/// Bloom reaches about as far as one texel of a level with no shorter side than this.
const LEAST_BLOOM_SIDE: u32 = 8;

pub(crate) struct Film {
    pub light: wgpu::TextureView,
    pub exposed: wgpu::BindGroup,
    /// For the steps that read no blur.
    pub no_blur: wgpu::BindGroup,
    pub bloom: Option<Ladder>,
    pub behind_glass: Option<Ladder>,
}

/// A texture whose mipmaps are drawn one from another.
pub(crate) struct Ladder {
    pub whole: wgpu::TextureView,
    /// Each level, and its binding for being read.
    pub rungs: Vec<(wgpu::TextureView, wgpu::BindGroup)>,
}

impl Film {
    pub fn new(context: &Context, shot: &Shot, blank: &wgpu::TextureView) -> Self {
        let light =
            attachment(context, shot, "light", shot.scene_output(), TextureUsages::TEXTURE_BINDING);
        let exposed = context.bind(
            &context.layouts.exposed[usize::from(shot.output.samples > 1)],
            [wgpu::BindingResource::TextureView(&light)],
        );
        Self {
            light,
            exposed,
            no_blur: context.bind_filtered(blank, &context.smooth_sampler),
            bloom: None,
            behind_glass: None,
        }
    }

    /// Makes or frees its blurs.
    pub fn fit(&mut self, context: &Context, shot: &Shot) {
        let half = (shot.size + 1) / 2;
        let bloom_levels = (half.min_element() / LEAST_BLOOM_SIDE).max(1).ilog2() + 1;
        self.bloom = shot
            .bloom
            .map(|_| self.bloom.take().unwrap_or_else(|| Ladder::new(context, half, bloom_levels)));
        let new = || Ladder::new(context, shot.size, shot.size.min_element().ilog2() + 1);
        self.behind_glass = shot.has_glass.then(|| self.behind_glass.take().unwrap_or_else(new));
    }

    pub fn gpu_bytes(&self) -> u64 {
        self.bloom
            .iter()
            .chain(&self.behind_glass)
            .map(|it| &it.whole)
            .chain([&self.light])
            .map(texture_bytes)
            .sum()
    }
}

impl Ladder {
    fn new(context: &Context, size: UVec2, mip_level_count: u32) -> Self {
        let plain = texture_descriptor(
            "blur",
            size.into(),
            LIGHT_FORMAT,
            TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING,
        );
        let texture =
            context.device.create_texture(&wgpu::TextureDescriptor { mip_level_count, ..plain });
        let rung = |base_mip_level| {
            let view = texture.create_view(&wgpu::TextureViewDescriptor {
                base_mip_level,
                mip_level_count: Some(1),
                ..Default::default()
            });
            (view.clone(), context.bind_filtered(&view, &context.smooth_sampler))
        };
        Self {
            whole: texture.create_view(&Default::default()),
            rungs: (0..mip_level_count).map(rung).collect(),
        }
    }
}
