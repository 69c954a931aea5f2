use tierra_core::{Entity, World, glam::Mat4};

use crate::Target;

/// A game's own wgpu drawing, inside the renderer's frame. Add it with
/// [`Renderer::add_pass`](crate::Renderer::add_pass).
#[allow(unused_variables, reason = "the names document the defaults")]
pub trait Pass: Send + 'static {
    /// Draws into a camera's pass, after the scene has been tone mapped and with its depth.
    fn draw(&mut self, frame: &PassFrame<'_>, view: &PassView, pass: &mut wgpu::RenderPass<'_>) {}

    /// Records work after all cameras, such as a render pass over the finished target.
    fn finish(&mut self, frame: &PassFrame<'_>, encoder: &mut wgpu::CommandEncoder) {}

    /// Says that the renderer has moved to a new device, so that objects made on the old one
    /// must be made again.
    fn device_changed(&mut self) {}
}

/// The frame that a [`Pass`] takes part in.
#[non_exhaustive]
pub struct PassFrame<'a> {
    /// What is being drawn.
    pub world: &'a World,
    /// The renderer's device.
    pub device: &'a wgpu::Device,
    /// The renderer's queue.
    pub queue: &'a wgpu::Queue,
    /// What the frame is drawn into. It is never empty.
    pub target: &'a Target,
}

/// The camera that a [`Pass`] draws for, and what its pipelines must match.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PassView {
    /// The camera's entity.
    pub camera: Entity,
    /// The camera's projection. Depth is 1 at the near plane and 0 at the far one.
    pub clip_from_world: Mat4,
    /// The viewport's width and height in pixels.
    pub size: [u32; 2],
    /// The format of the one colour attachment.
    pub color_format: wgpu::TextureFormat,
    /// The format of the depth attachment.
    pub depth_format: wgpu::TextureFormat,
    /// The samples in each pixel.
    pub samples: u32,
}
