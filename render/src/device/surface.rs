use std::sync::Arc;

use wgpu::CurrentSurfaceTexture as Current;

use super::Gpu;
use crate::{RenderError, Target, loss, scopes::end_now};

/// How many frames in a row a surface may fail before that is an error. It does so now and then, as
/// when its window changes or another thread submits while it is configured.
const MOST_FAILURES: u32 = 60;

/// A window to draw into, and a device that can. It follows the window's size, and replaces a
/// surface that is lost.
pub struct WindowSurface {
    gpu: Gpu,
    pub(super) window: Arc<dyn wgpu::DisplayAndWindowHandle>,
    surface: Option<wgpu::Surface<'static>>,
    /// The size that `surface` is configured for, and the format of its views.
    configured: Option<([u32; 2], wgpu::TextureFormat)>,
    failures: u32,
}

fn surface_error(error: impl ToString) -> RenderError {
    RenderError::Surface(error.to_string())
}

impl WindowSurface {
    /// Opens the fastest GPU that can draw into `window`, such as a winit window.
    pub async fn request(
        window: Arc<dyn wgpu::DisplayAndWindowHandle>,
    ) -> Result<Self, RenderError> {
        let instance = Gpu::instance();
        // With no driver there is no surface either, and the missing driver is the better message.
        let surface = instance.create_surface(window.clone());
        let gpu = Gpu::open(instance, surface.as_ref().ok()).await?;
        let surface = Some(surface.map_err(surface_error)?);
        Ok(Self { gpu, window, surface, configured: None, failures: 0 })
    }

    /// The device that draws into the window.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// The format that its targets will have. `None` while its surface is lost.
    pub fn format(&self) -> Option<wgpu::TextureFormat> {
        Some(view_format(&self.gpu, best_format(&self.gpu, self.surface.as_ref()?)?))
    }

    /// Calls `draw` with the window's next image, given its size in pixels, and then shows that.
    /// The target is empty while the window is minimised or the device is lost.
    ///
    /// It waits for the screen, which on Wayland can last for as long as the window is hidden.
    pub fn present<R>(
        &mut self,
        size: [u32; 2],
        draw: impl FnOnce(&Target) -> R,
    ) -> Result<R, RenderError> {
        let Some((image, format)) = self.acquire(size)? else { return Ok(draw(&Target::EMPTY)) };
        let texture = Release(image.texture.clone());
        let descriptor = wgpu::TextureViewDescriptor { format: Some(format), ..Default::default() };
        let result = draw(&Target::new(&texture.0.create_view(&descriptor)).with_format(format));
        let presented = self.attempt(|| self.gpu.present(image));
        drop(texture);
        if presented.is_err() {
            self.drop_surface();
        }
        Ok(result)
    }

    fn acquire(
        &mut self,
        size: [u32; 2],
    ) -> Result<Option<(wgpu::SurfaceTexture, wgpu::TextureFormat)>, RenderError> {
        if size.contains(&0) || self.gpu.is_known_lost() {
            return Ok(None);
        }
        self.replace_surface()?;
        let (current, format) = match self.next_image(size) {
            Ok(next) => next,
            Err(error) => {
                self.drop_surface();
                self.failures += 1;
                return if self.failures < MOST_FAILURES { Ok(None) } else { Err(error) };
            }
        };
        (self.configured, self.failures) = (Some((size, format)), 0);
        match current {
            Current::Success(image) => return Ok(Some((image, format))),
            Current::Suboptimal(image) => {
                self.configured = None;
                return Ok(Some((image, format)));
            }
            Current::Outdated => self.configured = None,
            Current::Lost | Current::Validation => self.drop_surface(),
            Current::Timeout | Current::Occluded => {}
        }
        Ok(None)
    }

    fn next_image(&self, size: [u32; 2]) -> Result<(Current, wgpu::TextureFormat), RenderError> {
        let surface = self.surface.as_ref().expect("a lost surface has been replaced");
        let format = match self.configured {
            Some((configured, format)) if configured == size => format,
            _ => self.attempt(|| configure(&self.gpu, surface, size))??,
        };
        // After a loss it may not be configured, and wgpu would panic.
        if self.gpu.is_known_lost() {
            return Err(loss::lost());
        }
        Ok((self.attempt(|| surface.get_current_texture())?, format))
    }

    /// Makes an error of what wgpu reports during `call`.
    fn attempt<T>(&self, call: impl FnOnce() -> T) -> Result<T, RenderError> {
        let scopes = [wgpu::ErrorFilter::Validation, wgpu::ErrorFilter::OutOfMemory]
            .map(|filter| self.gpu.device().push_error_scope(filter));
        let result = call();
        let errors = scopes.into_iter().rev().map(end_now);
        errors.fold(None, Option::or).map_or(Ok(result), |error| Err(surface_error(error)))
    }

    pub(super) fn drop_surface(&mut self) {
        (self.surface, self.configured) = (None, None);
    }

    pub(super) fn replace_surface(&mut self) -> Result<(), RenderError> {
        if self.surface.is_none() {
            let surface = self.gpu.instance.create_surface(self.window.clone());
            self.surface = Some(surface.map_err(surface_error)?);
        }
        Ok(())
    }
}

/// Frees a window's image when dropped. One that was not presented, as after a loss, stays in wgpu's
/// lists, and wgpu panics if it outlives its surface.
struct Release(wgpu::Texture);

impl Drop for Release {
    fn drop(&mut self) {
        // A browser shows its image only when the frame's code has returned.
        if !cfg!(target_family = "wasm") {
            self.0.destroy();
        }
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
    config.format = best_format(gpu, surface).unwrap_or(config.format);
    config.present_mode = wgpu::PresentMode::AutoVsync;
    let viewed_as = view_format(gpu, config.format);
    config.view_formats.extend(Some(viewed_as).filter(|&format| format != config.format));
    surface.configure(gpu.device(), &config);
    Ok(viewed_as)
}

/// A canvas has no sRGB format, but can be viewed as one.
fn view_format(gpu: &Gpu, format: wgpu::TextureFormat) -> wgpu::TextureFormat {
    let abilities = gpu.adapter.get_downlevel_capabilities().flags;
    if abilities.contains(wgpu::DownlevelFlags::SURFACE_VIEW_FORMATS) {
        format.add_srgb_suffix()
    } else {
        format
    }
}

fn best_format(gpu: &Gpu, surface: &wgpu::Surface<'_>) -> Option<wgpu::TextureFormat> {
    let formats = surface.get_capabilities(&gpu.adapter).formats;
    formats.iter().find(|format| format.is_srgb()).or(formats.first()).copied()
}
