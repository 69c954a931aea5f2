//! The calls that wait for a GPU, which a browser does not allow.

use std::{
    sync::{
        Arc,
        mpsc::{self, Receiver, RecvTimeoutError},
    },
    time::{Duration, Instant},
};

use tierra_core::{Image, Pixels};

use super::{Gpu, Offscreen, WindowSurface};
use crate::{RenderError, loss};

/// The shortest time between two looks at whether the GPU is done.
const SHORTEST_WAIT: Duration = Duration::from_micros(50);

impl Gpu {
    /// [`Gpu::request`], waited for.
    pub fn new() -> Result<Self, RenderError> {
        pollster::block_on(Self::request())
    }

    /// Opens wgpu's noop back end, which checks calls and draws nothing. It needs no driver, and
    /// serves for timing the CPU's share of a frame.
    pub fn noop() -> Result<Self, RenderError> {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.backends = wgpu::Backends::NOOP;
        // Its own limits have alignments that wgpu's check of indirect draws panics on.
        descriptor.backend_options.noop = wgpu::NoopBackendOptions {
            limits: Some(Default::default()),
            ..wgpu::NoopBackendOptions::enabled()
        };
        pollster::block_on(Self::open(wgpu::Instance::new(descriptor), None))
    }

    /// Waits until all submitted frames are drawn, or the device is lost.
    pub fn wait(&self) -> Result<(), RenderError> {
        let (sender, done) = mpsc::channel();
        self.queue().on_submitted_work_done(move || _ = sender.send(()));
        self.wait_for(&done)
    }

    /// Waits for what one of wgpu's callbacks sends.
    fn wait_for<T>(&self, callback: &Receiver<T>) -> Result<T, RenderError> {
        let start = Instant::now();
        // Asking is also what runs the callbacks.
        while !self.is_lost() {
            match callback.recv_timeout(SHORTEST_WAIT.max(start.elapsed() / 32)) {
                Ok(sent) => return Ok(sent),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        Err(loss::lost())
    }
}

impl WindowSurface {
    /// [`WindowSurface::request`], waited for.
    pub fn new(window: Arc<dyn wgpu::DisplayAndWindowHandle>) -> Result<Self, RenderError> {
        pollster::block_on(Self::request(window))
    }

    /// Opens a new device if the old one [is lost](Gpu::is_lost), and says whether it did. A driver
    /// may refuse while it restarts, so call it again after an error.
    ///
    /// It also replaces a lost surface, which some systems allow only on the window's own thread.
    pub fn recover(&mut self) -> Result<bool, RenderError> {
        let lost = self.gpu().is_lost();
        if lost {
            self.drop_surface();
            *self = Self::new(self.window.clone())?;
        }
        self.replace_surface()?;
        Ok(lost)
    }
}

impl Offscreen {
    /// Waits for the GPU, and returns the picture as [`Pixels::Rgba8`]. A lost device is an error.
    pub fn read(&self) -> Result<Image, RenderError> {
        let failed = |error: &dyn std::error::Error| RenderError::Device(error.to_string());
        let view =
            self.target().view().ok_or_else(|| RenderError::Target("it has no pixels".into()))?;
        let (texture, [width, height]) = (view.texture(), self.target().size());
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
        let (sender, mapped) = mpsc::channel();
        buffer.map_async(wgpu::MapMode::Read, .., move |result| drop(sender.send(result)));
        self.gpu.wait_for(&mapped)?.map_err(|error| failed(&error))?;

        let rows = buffer.get_mapped_range(..).map_err(|error| failed(&error))?;
        let rows: Vec<_> =
            rows.chunks(stride as usize).map(|row| &row[..width as usize * 4]).collect();
        Image::new(width, height, Pixels::Rgba8(rows.concat())).map_err(|error| failed(&error))
    }
}
