//! What the compute passes read about one camera.

use bytemuck::{Pod, Zeroable};
use tierra_core::glam::{Mat4, UVec2, Vec2, Vec3, Vec4};
use wgpu::{BindingResource, BufferBinding, BufferUsages};

use super::pyramid::Pyramid;
use crate::{
    context::Context,
    sight::{MOST_CASCADES, Sight},
    view::Shot,
};

/// `Sight` in `seats.wgsl`, which explains the fields, padded to where the next may be bound.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Uniform {
    clip_from_world: Mat4,
    planes: [[Vec4; 6]; MOST_CASCADES + 1],
    eye: Vec3,
    unit_coverage: f32,
    forward: Vec3,
    unit_error: f32,
    clocks: [i64; 2],
    lens: Vec2,
    size: UVec2,
    layers: u32,
    cascades: u32,
    perspective: u32,
    camera: u32,
    occludes: u32,
    is_late: u32,
    sample_grid: f32,
    padding: [u32; 33],
}

pub(crate) struct CameraCulling {
    uniform: wgpu::Buffer,
    /// For the early passes and for the late ones.
    pub(super) bindings: [wgpu::BindGroup; 2],
    pub(super) pyramid: Pyramid,
}

impl CameraCulling {
    /// Without `depth`, it is only for shadows.
    pub fn new(context: &Context, depth: Option<&wgpu::TextureView>) -> Self {
        let pyramid =
            depth.map_or_else(|| Pyramid::none(context), |depth| Pyramid::new(context, depth));
        let size = size_of::<Uniform>() as u64;
        let uniform =
            context.buffer("sight", 2 * size, BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        let bindings = [0, size].map(|offset| {
            let own = BufferBinding { buffer: &uniform, offset, size: size.try_into().ok() };
            context.bind(
                &context.layouts.sight,
                [BindingResource::Buffer(own), pyramid.buffer.as_entire_binding()],
            )
        });
        Self { uniform, bindings, pyramid }
    }

    pub fn can_occlude(&self) -> bool {
        self.pyramid.exists()
    }

    /// For the camera with this `number` in the frame.
    pub fn update(
        &self,
        context: &Context,
        (shot, sight): (&Shot, &Sight),
        clocks: [i64; 2],
        number: usize,
        occludes: bool,
    ) {
        let early = Uniform {
            clip_from_world: shot.clip_from_world,
            planes: sight.frusta.map(|frustum| frustum.0),
            eye: sight.eye,
            unit_coverage: sight.unit_coverage,
            forward: sight.forward,
            unit_error: sight.unit_error,
            clocks,
            lens: Vec2::new(shot.clip_from_view.x_axis.x, shot.clip_from_view.y_axis.y),
            size: shot.size,
            layers: sight.layers.0,
            cascades: sight.cascades as u32,
            perspective: sight.perspective.into(),
            camera: number as u32,
            occludes: occludes.into(),
            is_late: 0,
            sample_grid: if sight.culls { shot.output.samples as f32 } else { 0.0 },
            padding: [0; 33],
        };
        context.queue.write_buffer(
            &self.uniform,
            0,
            bytemuck::bytes_of(&[early, Uniform { is_late: 1, ..early }]),
        );
    }

    pub fn gpu_bytes(&self) -> u64 {
        self.pyramid.buffer.size()
    }
}
