//! The compute pipelines of culling and posing, compiled when first needed.

use std::sync::OnceLock;

use crate::context::Context;

const CULL_SOURCE: &str = concat!(
    include_str!("../shaders/seats.wgsl"),
    include_str!("../shaders/cull.wgsl"),
    include_str!("../shaders/lists.wgsl"),
);
const POSE_SOURCE: &str = concat!(
    include_str!("../shaders/seats.wgsl"),
    include_str!("../shaders/sample.wgsl"),
    include_str!("../shaders/pose.wgsl"),
);
const PYRAMID_SOURCES: [&str; 2] = [
    concat!(
        "alias Depth = texture_depth_2d; const SAMPLES = 1;",
        include_str!("../shaders/pyramid.wgsl")
    ),
    concat!(
        "alias Depth = texture_depth_multisampled_2d; const SAMPLES = 4;",
        include_str!("../shaders/pyramid.wgsl")
    ),
];

#[derive(Clone, Copy)]
pub(super) enum Kernel {
    Gather,
    Classify,
    Retest,
    Sum,
    Emit,
    Pose,
    Pyramid,
    MultisampledPyramid,
}

#[derive(Default)]
pub(crate) struct Kernels {
    cull_module: OnceLock<wgpu::ShaderModule>,
    pipelines: [OnceLock<wgpu::ComputePipeline>; 8],
}

impl Kernels {
    pub fn compile_all(&self, context: &Context) {
        use Kernel::*;
        for kernel in [Gather, Classify, Retest, Sum, Emit, Pose, Pyramid, MultisampledPyramid] {
            self.get(context, kernel);
        }
    }

    /// Shares what `other` has and this lacks.
    pub fn absorb(&self, other: &Kernels) {
        for (own, other) in self.pipelines.iter().zip(&other.pipelines) {
            other.get().inspect(|&made| _ = own.set(made.clone()));
        }
    }

    pub(super) fn get(&self, context: &Context, kernel: Kernel) -> &wgpu::ComputePipeline {
        self.pipelines[kernel as usize].get_or_init(|| {
            let (layouts, of_segments) = (
                &context.layouts,
                [&context.layouts.sight, &context.layouts.segment, &context.layouts.dispatches],
            );
            let cull = |entry, groups: usize| {
                let module = self.cull_module.get_or_init(|| context.shader("cull", CULL_SOURCE));
                context.compute_pipeline(module, entry, &of_segments[..groups])
            };
            let pyramid = |at: usize| {
                context.compute_pipeline(
                    &context.shader("pyramid", PYRAMID_SOURCES[at]),
                    "reduce",
                    &[&layouts.pyramid[at]],
                )
            };
            match kernel {
                Kernel::Gather => cull("gather", 3),
                Kernel::Classify => cull("classify", 2),
                Kernel::Retest => cull("retest", 2),
                Kernel::Sum => cull("sum", 3),
                Kernel::Emit => cull("emit", 2),
                Kernel::Pose => context.compute_pipeline(
                    &context.shader("pose", POSE_SOURCE),
                    "pose",
                    &of_segments[..2],
                ),
                Kernel::Pyramid => pyramid(0),
                Kernel::MultisampledPyramid => pyramid(1),
            }
        })
    }
}
