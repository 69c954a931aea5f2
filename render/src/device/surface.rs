use std::sync::Arc;

use wgpu::CurrentSurfaceTexture as Current;

use super::Gpu;
use crate::{RenderError, Target};

/// A window to draw into, and a device that can. It follows the window's size, and replaces a
/// surface that is lost.
pub struct WindowSurface {
    gpu: Gpu,
    window: Arc<dyn wgpu::DisplayAndWindowHandle>,
    surface: Option<wgpu::Surface<'static>>,
    /// The size that `surface` is configured for, and the format of its views.
    configured: Option<([u32; 2], wgpu::TextureFormat)>,
}

fn surface_error(error: impl ToString) -> RenderError {
    RenderError::Surface(error.to_string())
}

impl WindowSurface {
    /// Opens the fastest GPU that can draw into `window`, such as a winit window.
    pub fn new(window: Arc<dyn wgpu::DisplayAndWindowHandle>) -> Result<Self, RenderError> {
        let instance = Gpu::instance();
        // With no driver there is no surface either, and the missing driver is the better message.
        let surface = instance.create_surface(window.clone());
        let gpu = Gpu::open(instance, surface.as_ref().ok())?;
        Ok(Self { gpu, window, surface: Some(surface.map_err(surface_error)?), configured: None })
    }

    /// The device that draws into the window.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// Opens a new device if the old one [is lost](Gpu::is_lost), and says whether it did.
    pub fn recover(&mut self) -> Result<bool, RenderError> {
        let lost = self.gpu.is_lost();
        if lost {
            self.surface = None;
            *self = Self::new(self.window.clone())?;
        }
        Ok(lost)
    }

    /// Calls `draw` with the window's next image, given its size in pixels, and then shows that.
    /// While the window is minimised or hidden, the target is empty.
    pub fn present<R>(
        &mut self,
        size: [u32; 2],
        draw: impl FnOnce(&Target) -> R,
    ) -> Result<R, RenderError> {
        let Some((image, format)) = self.acquire(size)? else { return Ok(draw(&Target::EMPTY)) };
        let descriptor = wgpu::TextureViewDescriptor { format: Some(format), ..Default::default() };
        let result =
            draw(&Target::new(&image.texture.create_view(&descriptor)).with_format(format));
        self.gpu.queue().present(image);
        Ok(result)
    }

    fn acquire(
        &mut self,
        size: [u32; 2],
    ) -> Result<Option<(wgpu::SurfaceTexture, wgpu::TextureFormat)>, RenderError> {
        if size.contains(&0) {
            return Ok(None);
        }
        let surface = match &mut self.surface {
            Some(surface) => surface,
            lost => lost.insert(
                self.gpu.instance.create_surface(self.window.clone()).map_err(surface_error)?,
            ),
        };
        let format = match self.configured {
            Some((configured, format)) if configured == size => format,
            _ => configure(&self.gpu, surface, size)?,
        };
        self.configured = None;
        match surface.get_current_texture() {
            Current::Suboptimal(image) => return Ok(Some((image, format))),
            Current::Outdated => return Ok(None),
            Current::Lost => self.surface = None,
            Current::Validation => {
                return Err(surface_error("wgpu refused to give its next image"));
            }
            current => {
                self.configured = Some((size, format));
                if let Current::Success(image) = current {
                    return Ok(Some((image, format)));
                }
            }
        }
        Ok(None)
    }
}

/// Returns the format in which to view the surface's images.
fn configure(
    gpu: &Gpu,
    surface: &wgpu::Surface<'_>,
    size: [u32; 2],
) -> Result<wgpu::TextureFormat, RenderError> {
    let [width, height] = size.map(|side| side.min(gpu.device().limits().max_texture_dimension_2d));
    let config = surface.get_default_config(&gpu.adapter, width, height);
    let mut config = config.ok_or_else(|| surface_error("the GPU cannot show images in it"))?;
    let formats = surface.get_capabilities(&gpu.adapter).formats;
    config.format = formats.into_iter().find(wgpu::TextureFormat::is_srgb).unwrap_or(config.format);
    config.present_mode = wgpu::PresentMode::AutoVsync;
    surface.configure(gpu.device(), &config);
    Ok(config.format)
}
