use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use crate::RenderError;

/// A wgpu device with the default limits. Clones share it.
#[derive(Clone, Debug)]
pub struct Gpu {
    pub(super) instance: wgpu::Instance,
    pub(super) adapter: wgpu::Adapter,
    device: wgpu::Device,
    queue: wgpu::Queue,
    lost: Arc<AtomicBool>,
}

impl Gpu {
    /// Opens the fastest GPU, or else a software driver. wgpu's environment variables, such as
    /// `WGPU_BACKEND` and `WGPU_POWER_PREF`, apply.
    pub fn new() -> Result<Self, RenderError> {
        Self::open(Self::instance(), None)
    }

    /// Opens wgpu's noop back end, which checks calls and draws nothing. It needs no driver, and
    /// serves for timing the CPU's share of a frame.
    pub fn noop() -> Result<Self, RenderError> {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.backends = wgpu::Backends::NOOP;
        descriptor.backend_options.noop = wgpu::NoopBackendOptions::enabled();
        Self::open(wgpu::Instance::new(descriptor), None)
    }

    pub(super) fn instance() -> wgpu::Instance {
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env())
    }

    pub(super) fn open(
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
        let adapter = pollster::block_on(instance.request_adapter(&options))
            .map_err(|error| RenderError::NoDriver(error.to_string()))?;
        let (device, queue) = pollster::block_on(adapter.request_device(&Default::default()))
            .map_err(|error| RenderError::Device(error.to_string()))?;
        let lost = Arc::new(AtomicBool::new(false));
        let flag = lost.clone();
        device.set_device_lost_callback(move |_, _| flag.store(true, Relaxed));
        let flag = lost.clone();
        // wgpu's own handler also panics over the invalid objects that a loss leaves behind.
        device.on_uncaptured_error(Arc::new(move |error| {
            assert!(flag.load(Relaxed), "wgpu: {error}")
        }));
        Ok(Self { instance, adapter, device, queue, lost })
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
        // A device reports its loss only when it is polled.
        let _ = self.device.poll(wgpu::PollType::Poll);
        self.lost.load(Relaxed)
    }

    /// Waits until all submitted frames are drawn.
    pub fn wait(&self) -> Result<(), RenderError> {
        let status = self.device.poll(wgpu::PollType::wait_indefinitely());
        status.map(drop).map_err(|error| RenderError::Device(error.to_string()))
    }
}
