use std::fmt;

/// What one frame drew and uploaded, summed over its cameras.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct FrameStats {
    /// The graphics that cameras drew, after culling.
    pub graphics: u64,
    /// All of the renderer's draw calls, with those for shadows and the sky.
    pub draw_calls: u64,
    /// The vertices of the graphics that cameras drew.
    pub vertices: u64,
    /// Their indices: three for each triangle.
    pub indices: u64,
    /// The joints that posed them.
    pub joints: u64,
    /// The bytes of transforms, tints, joints, morph weights and instance lists that were uploaded.
    pub instance_bytes_uploaded: u64,
    /// The GPU memory that the renderer holds, without the driver's overhead.
    pub gpu_bytes: u64,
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
