//! The GPU's side of a frame before drawing: culling, levels of detail, poses and indirect draws.
//!
//! For each camera, the *early* passes list what it and its cascades see, but for what was hidden in the frame
//! before. Once that is drawn, the *late* passes test all against its depth, and list what has come to light.

mod calls;
mod camera;
mod kernels;
mod layout;
mod pyramid;
#[cfg(test)]
mod read_back;
mod segment;

pub(crate) use calls::Calls;
pub(crate) use camera::CameraCulling;
pub(crate) use segment::{Segment, View};
use wgpu::BufferUsages;

pub(crate) use kernels::Kernels;

use self::kernels::Kernel;
use crate::{
    RenderError,
    context::{Context, Elastic},
    error::check_size,
    scene::Scene,
    store::Store,
};

/// The word of a segment's [figures](Segment::figures) that counts the joints posed, as in `seats.wgsl`.
pub(crate) const JOINTS_WORD: u32 = 4;
/// As in the shaders.
const WORKGROUP: u32 = 64;
/// Where the arguments of the indirect dispatches are, in bytes.
const CLASSIFY_AT: u64 = 0;
const RETEST_AT: u64 = 12;
const POSE_AT: u64 = 24;

pub(crate) struct Culler {
    pub segments: Vec<Segment>,
    pub kernels: Kernels,

    library: Elastic,
    /// How many of the library's rows the GPU has.
    library_rows: usize,
    /// The cascades and cameras that the tables have room for.
    shape: [u32; 2],
}

impl Culler {
    pub fn new(context: &Context) -> Self {
        let library = Elastic::new(context, "clips", BufferUsages::STORAGE);
        Self {
            segments: Vec::new(),
            kernels: Kernels::default(),
            library,
            library_rows: 0,
            shape: [0; 2],
        }
    }

    /// Call it when the scene starts afresh.
    pub fn forget(&mut self) {
        self.library_rows = 0;
    }

    /// Gives the scene's areas their places, and uploads the tables and clips that have changed. `shape` is
    /// the most cascades of any camera, and the number of cameras. Returns the bytes of the tables.
    pub fn follow(
        &mut self,
        (context, encoder): (&Context, &mut wgpu::CommandEncoder),
        scene: &mut Scene,
        store: &mut Store,
        shape: [u32; 2],
    ) -> Result<u64, RenderError> {
        let mut bytes = 0;
        if std::mem::take(&mut scene.is_rearranged)
            | (std::mem::replace(&mut self.shape, shape) != shape)
        {
            profiling::scope!("lay out");
            for position in 0..scene.pages.len() {
                scene.pages[position].area.load = layout::load_of(&scene.pages[position], scene);
            }
            store.place(context, encoder, &mut scene.pages)?;
            let count = store.buffers().len();
            self.segments.resize_with(count, || Segment::new(context));
            for (number, segment) in self.segments.iter_mut().enumerate() {
                segment.layout.build(scene, number, shape);
                bytes += segment.fit(context, count);
            }
        }
        let rows = &scene.catalog.library.rows;
        check_size(
            || "the list of skeletons, in bytes,".into(),
            size_of_val(&rows[..]) as u64,
            context.most_storage_bytes(),
        )?;
        self.library.update(
            context,
            rows,
            std::mem::replace(&mut self.library_rows, rows.len())..rows.len(),
        );
        for (segment, instances) in self.segments.iter_mut().zip(store.buffers()) {
            segment.bind(context, &self.library.buffer, instances);
        }
        Ok(bytes)
    }

    /// How many words of figures the segments before this one have.
    pub fn figures_before(&self, segment: usize) -> u32 {
        self.segments[..segment].iter().map(|segment| segment.figures().1).sum()
    }

    pub fn has_occludable(&self) -> bool {
        self.segments.iter().any(|segment| segment.layout.has_occludable)
    }

    /// Before each camera's early passes.
    pub fn clear(&self, encoder: &mut wgpu::CommandEncoder) {
        for segment in &self.segments {
            encoder.clear_buffer(
                &segment.marks.buffer,
                0,
                Some(u64::from(segment.layout.cleared_words) * 4),
            );
        }
    }

    pub fn early(
        &self,
        context: &Context,
        pass: &mut wgpu::ComputePass<'_>,
        camera: &CameraCulling,
    ) {
        pass.set_bind_group(0, &camera.bindings[0], &[]);
        self.run(context, pass, false);
    }

    pub fn late(
        &self,
        context: &Context,
        pass: &mut wgpu::ComputePass<'_>,
        camera: &CameraCulling,
    ) {
        let kernel = if camera.pyramid.is_multisampled {
            Kernel::MultisampledPyramid
        } else {
            Kernel::Pyramid
        };
        pass.set_pipeline(self.kernels.get(context, kernel));
        camera.pyramid.build(pass);
        pass.set_bind_group(0, &camera.bindings[1], &[]);
        self.run(context, pass, true);
    }

    pub fn gpu_bytes(&self) -> u64 {
        self.library.buffer.size() + self.segments.iter().map(Segment::gpu_bytes).sum::<u64>()
    }

    /// Marks instances, lists them, and poses them.
    fn run(&self, context: &Context, pass: &mut wgpu::ComputePass<'_>, is_late: bool) {
        for segment in &self.segments {
            let (header, (arguments, bindings)) = (&segment.layout.header, &segment.dispatches);
            let direct = |pass: &mut wgpu::ComputePass<'_>, kernel, threads: u32| {
                pass.set_pipeline(self.kernels.get(context, kernel));
                pass.dispatch_workgroups(threads.div_ceil(WORKGROUP), 1, 1);
            };
            let indirect = |pass: &mut wgpu::ComputePass<'_>, kernel, offset| {
                pass.set_pipeline(self.kernels.get(context, kernel));
                pass.dispatch_workgroups_indirect(arguments, offset);
            };
            pass.set_bind_group(1, segment.compute_bindings(), &[]);
            pass.set_bind_group(2, bindings, &[]);
            if is_late {
                indirect(pass, Kernel::Retest, RETEST_AT);
            } else {
                direct(pass, Kernel::Gather, header.packs);
                indirect(pass, Kernel::Classify, CLASSIFY_AT);
            }
            direct(pass, Kernel::Sum, 1);
            let views = if is_late { 1 } else { header.cascades + 1 };
            direct(pass, Kernel::Emit, views * (header.packs + header.draws));
            if segment.layout.has_poses {
                indirect(pass, Kernel::Pose, POSE_AT);
            }
        }
    }
}
