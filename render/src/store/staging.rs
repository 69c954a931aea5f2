use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use crate::context::Context;

/// A buffer that has gone unused for this many frames is freed.
pub(super) const IDLE_FRAMES: u32 = 8;

struct Staged {
    buffer: wgpu::Buffer,
    mapped: Arc<AtomicBool>,
    idle_frames: u32,
}

/// Mapped buffers that are reused once the GPU has read them. Unlike wgpu's belt, it gives memory
/// back after a peak.
#[derive(Default)]
pub(super) struct Staging {
    buffers: Vec<Staged>,
}

impl Staging {
    pub fn begin_frame(&mut self) {
        self.buffers.retain_mut(|staged| {
            staged.idle_frames += 1;
            staged.idle_frames <= IDLE_FRAMES
        });
    }

    /// A mapped buffer of at least `size` bytes, to be unmapped before `encoder` is submitted.
    pub fn take(
        &mut self,
        context: &Context,
        encoder: &wgpu::CommandEncoder,
        size: u64,
    ) -> &wgpu::Buffer {
        let size = size.next_power_of_two().min(context.most_storage_bytes());
        let ready = |staged: &Staged| {
            (size..=2 * size).contains(&staged.buffer.size())
                && staged.mapped.swap(false, Ordering::Acquire)
        };
        let index = self.buffers.iter().position(ready).unwrap_or_else(|| {
            let buffer = context.device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("staging"),
                size,
                usage: wgpu::BufferUsages::MAP_WRITE | wgpu::BufferUsages::COPY_SRC,
                mapped_at_creation: true,
            });
            self.buffers.push(Staged { buffer, mapped: Arc::default(), idle_frames: 0 });
            self.buffers.len() - 1
        });
        let staged = &mut self.buffers[index];
        staged.idle_frames = 0;
        let mapped = staged.mapped.clone();
        encoder.map_buffer_on_submit(&staged.buffer, wgpu::MapMode::Write, .., move |result| {
            mapped.store(result.is_ok(), Ordering::Release);
        });
        &staged.buffer
    }

    pub fn gpu_bytes(&self) -> u64 {
        self.buffers.iter().map(|staged| staged.buffer.size()).sum()
    }
}
