//! `tierra pose`: one sample of a model, through the ordinary spawn, animate and propagate path.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::Duration;

use serde::Serialize;
use tierra_assets::Model;
use tierra_core::glam::Mat4;
use tierra_core::{Aabb, Entity, Graphic, LoopMode, Playback, World};

use super::Result;
use super::model::{ModelArgs, seconds};

#[derive(clap::Args)]
#[command(mut_arg("file", |file| file.required(true).help("A .glb or .gltf file")))]
pub struct Args {
    #[command(flatten)]
    model: ModelArgs,
    /// The clip to apply, by index or name [default: none, which gives the rest pose]
    #[arg(long)]
    clip: Option<String>,
    /// Seconds into the clip. Beyond either end, the pose there holds
    #[arg(long, default_value = "0", value_parser = seconds, allow_negative_numbers = true)]
    time: f32,
}

#[derive(Serialize)]
struct Sample {
    clip: Option<usize>,
    time: f32,
    /// By index in the file.
    nodes: BTreeMap<usize, Node>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bounds: Option<Aabb>,
}

#[derive(Serialize)]
struct Node {
    world: [f32; 16],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    weights: Vec<f32>,
}

pub fn run(args: &Args) -> Result {
    let model = args.model.load()?;
    let clip = args.clip.as_ref().map(|clip| args.model.clip(&model, clip)).transpose()?;
    let mut world = World::new();
    let mut entities = Vec::new();
    world.spawn_batch(model.prefab(), 1, &mut entities)?;
    if let Some(clip) = clip {
        let playback = Playback::new(clip).looping(LoopMode::Constant).phase(args.time.max(0.0));
        world.play(entities[0], playback)?;
    }
    world.animate(Duration::ZERO);
    world.propagate();

    let in_file = |error| format!("{}: {error}", args.model.label());
    let sample = Sample {
        clip: model.clips().position(|(_, handle)| Some(handle) == clip),
        time: args.time,
        nodes: nodes(&world, &model, &entities).map_err(in_file)?,
        bounds: Some(bounds(&world, &entities).map_err(in_file)?).filter(|it| !it.is_empty()),
    };
    Ok(writeln!(std::io::stdout(), "{}", serde_json::to_string(&sample)?)?)
}

fn nodes(world: &World, model: &Model, entities: &[Entity]) -> Result<BTreeMap<usize, Node>> {
    let mut nodes = BTreeMap::new();
    for (index, node) in model.nodes().iter().enumerate() {
        let Some(entity) = node.map(|node| entities[node as usize]) else { continue };
        let matrix = world.world_transform(entity)?;
        if !matrix.is_finite() {
            return Err(format!("nodes[{index}]: its world transform is not finite").into());
        }
        let mut weights = Vec::new();
        world.morph_weights(entity, &mut weights);
        nodes.insert(index, Node { world: Mat4::from(matrix).to_cols_array(), weights });
    }
    Ok(nodes)
}

/// The tight box around every morphed and skinned vertex.
pub fn bounds(world: &World, entities: &[Entity]) -> Result<Aabb> {
    let matrices = entities.iter().map(|&entity| Ok(world.world_transform(entity)?));
    let matrices = matrices.collect::<Result<Vec<_>>>()?;
    let (mut bounds, mut weights) = (Aabb::EMPTY, Vec::new());
    for (&entity, matrix) in entities.iter().zip(&matrices) {
        let Some(graphic) = world.get::<Graphic>(entity) else { continue };
        let Some(mesh) = graphic.mesh().and_then(|mesh| world.assets().get(mesh)) else { continue };
        let skin = graphic.skin.and_then(|skin| world.assets().get(skin));
        let joints = skin.map(|skin| skin.joint_matrices(|node| matrices[node as usize]));
        let joints: Vec<_> = joints.into_iter().flatten().collect();
        world.morph_weights(entity, &mut weights);
        for primitive in mesh.primitives() {
            bounds =
                primitive.posed_positions(matrix, &weights, &joints).fold(bounds, Aabb::including);
        }
    }
    Ok(bounds)
}
