use std::sync::{
    Arc, Mutex,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use crate::{RenderError, loss};

/// A wgpu device with the default limits, and with timestamps and block compression if it has them. Clones share it.
#[derive(Clone, Debug)]
pub struct Gpu {
    pub(super) instance: wgpu::Instance,
    pub(super) adapter: wgpu::Adapter,
    device: Arc<wgpu::Device>,
    queue: wgpu::Queue,
    lost: Arc<AtomicBool>,
    /// Held while an image is presented, which can block the queue for as long as a window is hidden.
    presenting: Arc<Mutex<()>>,
}

impl Gpu {
    /// Opens the fastest GPU, or else a software driver. wgpu's environment variables, such as
    /// `WGPU_BACKEND` and `WGPU_POWER_PREF`, apply. A browser has only this way, since nothing may block there.
    pub async fn request() -> Result<Self, RenderError> {
        Self::open(Self::instance(), None).await
    }

    pub(super) fn instance() -> wgpu::Instance {
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env())
    }

    pub(super) async fn open(
        instance: wgpu::Instance,
        compatible_surface: Option<&wgpu::Surface<'_>>,
    ) -> Result<Self, RenderError> {
        let power_preference =
            wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let options = wgpu::RequestAdapterOptions {
            power_preference,
            compatible_surface,
            ..Default::default()
        };
        let adapter = instance
            .request_adapter(&options)
            .await
            .map_err(|error| RenderError::NoDriver(error.to_string()))?;
        let required_features = adapter.features()
            & (wgpu::Features::TIMESTAMP_QUERY
                | wgpu::Features::TEXTURE_COMPRESSION_BC
                | wgpu::Features::TEXTURE_COMPRESSION_ASTC
                | wgpu::Features::TEXTURE_COMPRESSION_ETC2);
        let descriptor = wgpu::DeviceDescriptor { required_features, ..Default::default() };
        let (device, queue) = adapter
            .request_device(&descriptor)
            .await
            .map_err(|error| RenderError::Device(error.to_string()))?;
        let lost = Arc::new(AtomicBool::new(false));
        let flag = lost.clone();
        device.set_device_lost_callback(move |_, _| flag.store(true, Relaxed));
        let device = Arc::new(device);
        // The device owns its handler, so a strong reference would keep it for ever.
        let (flag, own) = (lost.clone(), Arc::downgrade(&device));
        // wgpu's own handler also panics over the invalid objects that a loss leaves behind.
        device.on_uncaptured_error(Arc::new(move |error| {
            let is_destroyed = || own.upgrade().is_some_and(|device| loss::is_known_lost(&device));
            assert!(flag.load(Relaxed) || is_destroyed(), "wgpu: {error}")
        }));
        Ok(Self { instance, adapter, device, queue, lost, presenting: Arc::default() })
    }

    /// The device.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// Its queue.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// What the driver calls the GPU.
    pub fn name(&self) -> String {
        self.adapter.get_info().name
    }

    /// Whether the CPU stands in for a GPU, so that scenes had better be small.
    pub fn is_software(&self) -> bool {
        self.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    }

    /// Whether the device has stopped working for good. Open another, and hand it to
    /// [`Renderer::set_device`](crate::Renderer::set_device).
    pub fn is_lost(&self) -> bool {
        if let Ok(_idle) = self.presenting.try_lock() {
            // A driver tells of a loss only when it is used.
            self.queue.submit([]);
        }
        self.is_known_lost()
    }

    /// [`Gpu::is_lost`], without asking the driver.
    pub(super) fn is_known_lost(&self) -> bool {
        self.lost.load(Relaxed) || loss::is_known_lost(&self.device)
    }

    pub(super) fn present(&self, image: wgpu::SurfaceTexture) {
        let _presenting = self.presenting.lock();
        self.queue.present(image);
    }
}
