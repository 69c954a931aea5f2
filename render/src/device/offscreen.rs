use tierra_core::{Image, Pixels};
use wgpu::TextureUsages;

use super::Gpu;
use crate::{RenderError, Target, context::texture_descriptor, error::check_size};

/// An sRGB texture to draw into and read back.
#[derive(Debug)]
pub struct Offscreen {
    gpu: Gpu,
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

    /// Waits for the GPU, and returns the picture as [`Pixels::Rgba8`]. A lost device is an error.
    pub fn read(&self) -> Result<Image, RenderError> {
        let failed = |error: &dyn std::error::Error| RenderError::Device(error.to_string());
        let view =
            self.target.view().ok_or_else(|| RenderError::Target("it has no pixels".into()))?;
        let (texture, [width, height]) = (view.texture(), self.target.size());
        let stride = (width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let buffer = self.gpu.device().create_buffer(&wgpu::BufferDescriptor {
            label: Some("readback"),
            size: u64::from(stride) * u64::from(height),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });
        let layout =
            wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() };
        let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
        let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout };
        encoder.copy_texture_to_buffer(texture.as_image_copy(), destination, texture.size());
        self.gpu.queue().submit([encoder.finish()]);
        let (sender, mapped) = std::sync::mpsc::channel();
        buffer.map_async(wgpu::MapMode::Read, .., move |result| drop(sender.send(result)));
        self.gpu.wait_for(&mapped)?.map_err(|error| failed(&error))?;

        let rows = buffer.get_mapped_range(..).map_err(|error| failed(&error))?;
        let rows: Vec<_> =
            rows.chunks(stride as usize).map(|row| &row[..width as usize * 4]).collect();
        Image::new(width, height, Pixels::Rgba8(rows.concat())).map_err(|error| failed(&error))
    }
}
