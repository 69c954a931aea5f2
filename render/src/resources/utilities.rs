//! The pipelines that draw no mesh.

use wgpu::{PrimitiveTopology, VertexStepMode, vertex_attr_array};

use super::recipe::{Output, Recipe, vertex_stream};
use crate::{
    context::{Context, LIGHT_FORMAT},
    labels::LabelKind,
};

macro_rules! with_view {
    ($($file:literal),+ $(; $first:literal)?) => {
        concat!($($first,)? include_str!("../shaders/view.wgsl"), $(include_str!(concat!("../shaders/", $file))),+)
    };
}

const COMPOSITE_SOURCE: &str = concat!(
    include_str!("../shaders/whole_picture.wgsl"),
    include_str!("../shaders/composite.wgsl")
);
const FILM_SOURCES: [&str; 2] = [
    with_view!("whole_picture.wgsl", "film.wgsl"; "alias Exposed = texture_2d<f32>; const SAMPLES = 1;"),
    with_view!("whole_picture.wgsl", "film.wgsl"; "alias Exposed = texture_multisampled_2d<f32>; const SAMPLES = 4;"),
];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Utility {
    Sky(Output),
    Lines(Output),
    Composite { format: wgpu::TextureFormat, blend: bool },
    Film { step: FilmStep, is_multisampled: bool },
    Labels { kind: LabelKind, is_solid: bool, output: Output },
}

/// The fragment shaders of `film.wgsl`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum FilmStep {
    Copy,
    Excess,
    Shrink,
    Grow,
    Develop { output: Output, has_depth: bool },
}

impl Utility {
    pub(super) fn create(self, context: &Context) -> wgpu::RenderPipeline {
        let all = &context.layouts;
        let (source, groups): (_, &[_]) = match self {
            Utility::Sky(_) | Utility::Lines(_) => (with_view!("backdrop.wgsl"), &[&all.camera]),
            Utility::Composite { .. } => (COMPOSITE_SOURCE, &[&all.picture]),
            Utility::Film { is_multisampled, .. } => {
                let at = usize::from(is_multisampled);
                (FILM_SOURCES[at], &[&all.cascade, &all.exposed[at], &all.filtered])
            }
            Utility::Labels { .. } => {
                (with_view!("label.wgsl"), &[&all.cascade, &all.labels, &all.filtered])
            }
        };
        let base = Recipe {
            module: &context.shader("utility", source),
            layout: &context.pipeline_layout(groups),
            entry_points: ("vertex", Some("fragment")),
            constants: &[],
            buffers: &[],
            primitive: Default::default(),
            output: None,
            blend: false,
            depth: Some(false),
        };
        match self {
            Utility::Sky(output) => Recipe {
                entry_points: ("sky_vertex", Some("sky_fragment")),
                output: Some(output),
                ..base
            }
            .create(context),
            Utility::Lines(output) => Recipe {
                entry_points: ("line_vertex", Some("line_fragment")),
                buffers: &[vertex_stream(
                    &vertex_attr_array![0 => Float32x3, 1 => Float32x4],
                    VertexStepMode::Vertex,
                    false,
                )],
                primitive: wgpu::PrimitiveState {
                    topology: PrimitiveTopology::LineList,
                    ..base.primitive
                },
                output: Some(output),
                blend: true,
                ..base
            }
            .create(context),
            Utility::Composite { format, blend } => {
                Recipe { output: Some(Output { format, samples: 1 }), blend, depth: None, ..base }
                    .create(context)
            }
            Utility::Film { step, .. } => step.recipe(base).create(context),
            Utility::Labels { kind, is_solid, output } => Recipe {
                entry_points: (
                    "vertex",
                    Some(["billboard_fragment", "bar_fragment", "glyph_fragment"][kind as usize]),
                ),
                constants: &[("KIND", (kind as u8).into()), ("SOLID", is_solid.into())],
                output: Some(output),
                blend: !is_solid,
                depth: Some(is_solid),
                ..base
            }
            .create(context),
        }
    }
}

impl FilmStep {
    fn recipe(self, base: Recipe<'_>) -> Recipe<'_> {
        let light = Output { format: LIGHT_FORMAT, samples: 1 };
        let (fragment, output, has_depth) = match self {
            FilmStep::Copy => ("copy_fragment", light, false),
            FilmStep::Excess => ("excess_fragment", light, false),
            FilmStep::Shrink => ("shrink_fragment", light, false),
            FilmStep::Grow => ("grow_fragment", light, false),
            FilmStep::Develop { output, has_depth } => ("develop_fragment", output, has_depth),
        };
        Recipe {
            entry_points: ("vertex", Some(fragment)),
            output: Some(output),
            blend: self == FilmStep::Grow,
            depth: has_depth.then_some(false),
            ..base
        }
    }
}
