use std::{fmt, time::Duration};

/// What one frame drew and uploaded, summed over its cameras.
///
/// The GPU decides what is drawn, so those figures are of the latest frame that it has finished. The bytes are
/// of the latest frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameStats {
    /// The graphics that cameras drew, after culling.
    pub graphics: u64,
    /// The renderer's draw calls that drew something, with those for shadows and the sky.
    pub draw_calls: u64,
    /// The indirect ones for which culling left nothing.
    pub empty_draw_calls: u64,
    /// The vertices of the graphics that cameras drew, at their levels of detail.
    pub vertices: u64,
    /// Their indices: three for each triangle.
    pub indices: u64,
    /// The joints that the GPU posed, for cameras and their shadows.
    pub joints: u64,
    /// The particles that cameras drew. One counts from when it is given off, which may be an eighth of a second
    /// before its birth, until all that were given off with it have died.
    pub particles: u64,
    /// The pipelines that the frame had to compile, and the meshes and textures that it had to upload. Each can be a hitch, which
    /// [`Renderer::prepare`](crate::Renderer::prepare) avoids.
    pub unprepared: u64,
    /// `None` unless the device has [`wgpu::Features::TIMESTAMP_QUERY`].
    pub gpu_time: Option<GpuTime>,
    /// The bytes of transforms, looks, playbacks, instance lists, labels and particles that were uploaded.
    pub instance_bytes_uploaded: u64,
    /// The GPU memory that the renderer holds, without the driver's overhead.
    pub gpu_bytes: u64,
}

/// How long the GPU took over the passes of one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct GpuTime {
    /// Culling and posing.
    pub culling: Duration,
    /// Drawing shadow maps.
    pub shadows: Duration,
    /// Drawing the cameras' pictures.
    pub drawing: Duration,
}

impl fmt::Display for FrameStats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { graphics, draw_calls, indices, joints, .. } = self;
        write!(
            f,
            "{graphics} graphics, {} triangles and {joints} joints in {draw_calls} draw calls",
            indices / 3
        )
    }
}
