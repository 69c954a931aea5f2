//! Render pipelines, compiled when first needed.

use naga::{front::wgsl, valid};
use tierra_core::{Assets, Handle, Shader};

use super::{utilities::Utility, variant::Variant};
use crate::{RenderError, context::Context, map::HashMap};

const MESH_SOURCE: &str = concat!(
    include_str!("../shaders/view.wgsl"),
    include_str!("../shaders/particle.wgsl"),
    include_str!("../shaders/vertex.wgsl"),
    include_str!("../shaders/surface.wgsl"),
    include_str!("../shaders/shadows.wgsl"),
    include_str!("../shaders/lighting.wgsl"),
);
const PLAIN_SHADE: &str = "fn shade(surface: Surface) -> Surface { return surface; }";

/// The game's source comes first, so that errors give its own line numbers.
fn source_of(name: &str, shader: Option<&Shader>) -> Result<String, RenderError> {
    let own = shader.map_or(PLAIN_SHADE, Shader::source);
    let code = own.lines().flat_map(|line| line.split("//").next());
    let words: Vec<_> = code
        .flat_map(|line| line.split(|it: char| !it.is_alphanumeric() && it != '_'))
        .filter(|it| !it.is_empty())
        .collect();
    let defines = |function| words.windows(2).any(|pair| pair == ["fn", function]);
    let (point, shade) = match shader.and_then(Shader::reach) {
        Some(_) => ("displace(point)", if defines("shade") { "" } else { PLAIN_SHADE }),
        None if defines("displace") && words.contains(&"MeshPoint") => {
            let message = "it defines `displace`, so `Shader::displacing` must say how far that moves vertices".into();
            return Err(RenderError::Shader { name: name.into(), message });
        }
        None => ("point", ""),
    };
    Ok(format!(
        "{own}\n{shade}\n{MESH_SOURCE}\nfn displaced_point(point: MeshPoint) -> MeshPoint {{ return {point}; }}"
    ))
}

/// Finds the mistakes in a material's shader, with no device. The error calls it `name`.
pub fn check_shader(name: &str, shader: &Shader) -> Result<(), RenderError> {
    let (source, refusal) = (source_of(name, Some(shader))?, |message| RenderError::Shader {
        name: name.into(),
        message,
    });
    let module =
        wgsl::parse_str(&source).map_err(|error| refusal(error.emit_to_string(&source)))?;
    let mut validator = valid::Validator::new(
        valid::ValidationFlags::all(),
        valid::Capabilities::default() | valid::Capabilities::SHADER_FLOAT16_IN_FLOAT32,
    );
    validator.validate(&module).map(drop).map_err(|error| refusal(error.emit_to_string(&source)))
}

/// A shader and the pipelines made from it.
#[derive(Clone)]
struct Program {
    revision: Option<u64>,
    module: Result<wgpu::ShaderModule, RenderError>,
    pipelines: HashMap<Variant, Result<wgpu::RenderPipeline, RenderError>>,
}

pub(crate) struct Pipelines {
    /// `None` is the built-in material.
    programs: HashMap<Option<Handle<Shader>>, Program>,
    utilities: HashMap<Utility, wgpu::RenderPipeline>,
    color_layout: wgpu::PipelineLayout,
    shadow_layout: wgpu::PipelineLayout,
    pub compiled: u64,
}

impl Pipelines {
    pub fn new(context: &Context) -> Self {
        let all = &context.layouts;
        let mesh_layout =
            |view| context.pipeline_layout(&[view, &all.instances, &all.material, &all.morphs]);
        Self {
            programs: HashMap::default(),
            utilities: HashMap::default(),
            color_layout: mesh_layout(&all.camera),
            shadow_layout: mesh_layout(&all.cascade),
            compiled: 0,
        }
    }

    pub fn follow(&mut self, assets: &Assets) {
        self.programs
            .retain(|shader, program| shader.and_then(|s| assets.revision(s)) == program.revision);
    }

    /// Shares what `other` has and this lacks.
    pub fn absorb(&mut self, other: &Pipelines) {
        self.utilities.extend(other.utilities.clone());
        for (&shader, program) in &other.programs {
            let own = self.programs.entry(shader).or_insert_with(|| program.clone());
            if own.revision == program.revision {
                own.pipelines.extend(program.pipelines.clone());
            }
        }
    }

    pub fn mesh(
        &mut self,
        context: &Context,
        assets: &Assets,
        variant: Variant,
    ) -> Result<&wgpu::RenderPipeline, RenderError> {
        let variant = variant.simplified();
        let name = || variant.shader.and_then(|shader| assets.name(shader)).unwrap_or("built-in");
        let program = self.programs.entry(variant.shader).or_insert_with(|| {
            let source = source_of(name(), variant.shader.and_then(|shader| assets.get(shader)));
            Program {
                revision: variant.shader.and_then(|shader| assets.revision(shader)),
                module: source.and_then(|source| {
                    validated(context, name(), || context.shader(name(), &source))
                }),
                pipelines: HashMap::default(),
            }
        });
        let module = program.module.as_ref().map_err(Clone::clone)?;
        let layout =
            if variant.output.is_some() { &self.color_layout } else { &self.shadow_layout };
        let create = || {
            self.compiled += 1;
            validated(context, name(), || variant.create(context, module, layout))
        };
        program.pipelines.entry(variant).or_insert_with(create).as_ref().map_err(Clone::clone)
    }

    pub fn utility(&mut self, context: &Context, utility: Utility) -> &wgpu::RenderPipeline {
        self.utilities.entry(utility).or_insert_with(|| {
            self.compiled += 1;
            utility.create(context)
        })
    }
}

fn validated<T>(
    context: &Context,
    name: &str,
    create: impl FnOnce() -> T,
) -> Result<T, RenderError> {
    let scope = context.device.push_error_scope(wgpu::ErrorFilter::Validation);
    let created = create();
    context.scopes.end(scope, Some(name)).map_or(Ok(created), Err)
}
