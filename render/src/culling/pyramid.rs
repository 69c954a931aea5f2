//! The farthest depth in ever larger squares of a camera's picture. Each level has a value for 4 by 4 of the
//! one before, counted from the top left corner, so that no size needs a special case.

use tierra_core::glam::UVec2;
use wgpu::{BindingResource, BufferUsages};

use crate::context::Context;

/// As in `pyramid.wgsl`.
const WORKGROUP_SIDE: u32 = 8;

pub(super) struct Pyramid {
    pub buffer: wgpu::Buffer,
    /// Each level's size, and what making it reads. Empty if the device has no room for them.
    levels: Vec<(UVec2, wgpu::BindGroup)>,
    pub is_multisampled: bool,
}

impl Pyramid {
    pub fn new(context: &Context, depth: &wgpu::TextureView) -> Self {
        let (texture, mut steps, mut start) = (depth.texture(), Vec::new(), 0);
        let (mut size, mut source) = (UVec2::new(texture.width(), texture.height()), u32::MAX);
        // A test reads up to 4 by 4 values, so a level of that size is the last.
        while steps.is_empty() || size.max_element() > 4 {
            let smaller = (size + 3) / 4;
            steps.push((smaller, [size.x, size.y, source, start]));
            (size, source, start) = (smaller, start, start + smaller.element_product());
        }
        let bytes = u64::from(start) * 4;
        let fits = bytes <= context.most_storage_bytes();
        let buffer =
            context.buffer("depth pyramid", if fits { bytes } else { 4 }, BufferUsages::STORAGE);
        let is_multisampled = texture.sample_count() > 1;
        let levels = steps.iter().filter(|_| fits).map(|(size, step)| {
            let step =
                context.buffer_of("pyramid level", bytemuck::bytes_of(step), BufferUsages::UNIFORM);
            let resources = [
                step.as_entire_binding(),
                buffer.as_entire_binding(),
                BindingResource::TextureView(depth),
            ];
            (*size, context.bind(&context.layouts.pyramid[usize::from(is_multisampled)], resources))
        });
        Self { levels: levels.collect(), buffer, is_multisampled }
    }

    pub fn none(context: &Context) -> Self {
        Self {
            buffer: context.buffer("no pyramid", 4, BufferUsages::STORAGE),
            levels: Vec::new(),
            is_multisampled: false,
        }
    }

    pub fn exists(&self) -> bool {
        !self.levels.is_empty()
    }

    /// With its pipeline set.
    pub fn build(&self, pass: &mut wgpu::ComputePass<'_>) {
        for (size, bindings) in &self.levels {
            pass.set_bind_group(0, bindings, &[]);
            pass.dispatch_workgroups(
                size.x.div_ceil(WORKGROUP_SIDE),
                size.y.div_ceil(WORKGROUP_SIDE),
                1,
            );
        }
    }
}
