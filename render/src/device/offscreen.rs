use wgpu::TextureUsages;

use super::Gpu;
use crate::{RenderError, Target, context::texture_descriptor, error::check_size};

/// An sRGB texture to draw into and read back.
#[derive(Debug)]
pub struct Offscreen {
    #[cfg_attr(
        target_family = "wasm",
        expect(dead_code, reason = "a browser cannot wait for the picture")
    )]
    pub(super) gpu: Gpu,
    target: Target,
}

impl Offscreen {
    /// A transparent black picture. If either side is 0, the target is empty.
    pub fn new(gpu: &Gpu, width: u32, height: u32) -> Result<Self, RenderError> {
        let limit = gpu.device().limits().max_texture_dimension_2d;
        check_size(
            || "the picture's longer side, in pixels,".into(),
            width.max(height).into(),
            limit.into(),
        )?;
        let mut target = Target::EMPTY;
        if width.min(height) > 0 {
            let usage = TextureUsages::RENDER_ATTACHMENT
                | TextureUsages::COPY_SRC
                | TextureUsages::TEXTURE_BINDING;
            let descriptor =
                texture_descriptor("offscreen", [width, height], target.format(), usage);
            target = Target::new(
                &gpu.device().create_texture(&descriptor).create_view(&Default::default()),
            );
        }
        Ok(Self { gpu: gpu.clone(), target })
    }

    /// What to give [`Renderer::render`](crate::Renderer::render).
    pub fn target(&self) -> &Target {
        &self.target
    }
}
