//! Noticing that a device is lost.
//!
//! wgpu returns no error for a call on a lost device, and `Device::poll` panics if it is the first
//! to hear of the loss. So nothing here polls: an empty submission does the same work.

use crate::{RenderError, scopes::end_now};

/// Whether wgpu knows that the device is lost or destroyed. It never waits for the queue.
pub(crate) fn is_known_lost(device: &wgpu::Device) -> bool {
    // A browser tells of a loss only through the callback, and no call fails over it.
    if cfg!(target_family = "wasm") {
        return false;
    }
    let memory = device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
    let probe = device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("loss probe"),
        size: wgpu::MAP_ALIGNMENT,
        usage: wgpu::BufferUsages::MAP_WRITE,
        mapped_at_creation: true,
    });
    end_now(memory).is_none() && probe.get_mapped_range(..).is_err()
}

pub(crate) fn lost() -> RenderError {
    RenderError::Device("it is lost, and another has to be opened".into())
}
