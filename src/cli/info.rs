//! `tierra info`: what a model holds, and what of it is ignored.

use std::collections::BTreeSet;
use std::io::{self, Write};

use tierra_assets::Model;
use tierra_core::{Camera, Image, Light, Material, Mesh, Prefab, Skin, Topology};

use super::Result;
use super::model::ModelArgs;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    model: ModelArgs,
}

pub fn run(args: &Args) -> Result {
    let model = args.model.load_quietly()?;
    let out = &mut io::stdout().lock();
    writeln!(out, "model      {}", model.name())?;
    write_nodes(out, &model)?;
    write_assets(out, model.prefab())?;
    if !model.variant_names().is_empty() {
        writeln!(out, "variants   {}", model.variant_names().len())?;
        model
            .variant_names()
            .iter()
            .enumerate()
            .try_for_each(|(index, name)| writeln!(out, "  {index} {name:?}"))?;
    }
    writeln!(out, "clips      {}", model.clips().len())?;
    for (index, (name, clip)) in model.clips().enumerate() {
        let clip = model.prefab().assets().get(clip).expect("a prefab holds its clips");
        let (seconds, tracks) = (clip.duration(), clip.driven_nodes().count());
        writeln!(
            out,
            "  {index} {name:?}: {seconds:.3} s, {}",
            counted(tracks, "track", "tracks")
        )?;
    }
    writeln!(out, "warnings   {}", model.warnings().len())?;
    for warning in model.warnings() {
        writeln!(out, "  {warning}")?;
    }
    Ok(())
}

fn write_nodes(out: &mut impl Write, model: &Model) -> io::Result<()> {
    writeln!(out, "scenes     {}", model.scene_names().len())?;
    for (index, name) in model.scene_names().iter().enumerate() {
        let mark = if model.scene() == Some(index) { " (loaded)" } else { "" };
        writeln!(out, "  {index} {name:?}{mark}")?;
    }

    let prefab = model.prefab();
    let nodes = 0..prefab.len() as u32;
    let mut depths = Vec::new();
    for node in nodes.clone() {
        depths.push(prefab.parent(node).map_or(0, |parent| depths[parent as usize] + 1));
    }
    let own_depths = model.nodes().iter().flatten().map(|&node| depths[node as usize]);
    let own = own_depths.clone().count();
    writeln!(out, "nodes      {own}")?;
    writeln!(out, "depth      {}", own_depths.max().unwrap_or(0_u32))?;
    writeln!(out, "instances  {}", prefab.len() - 1 - own)?;
    writeln!(
        out,
        "cameras    {}",
        nodes.clone().filter_map(|it| prefab.get::<Camera>(it)).count()
    )?;
    writeln!(out, "lights     {}", nodes.filter_map(|it| prefab.get::<Light>(it)).count())
}

fn write_assets(out: &mut impl Write, prefab: &Prefab) -> io::Result<()> {
    let assets = prefab.assets();
    let meshes: Vec<_> = assets.iter::<Mesh>().map(|(_, mesh)| mesh).collect();
    let parts = meshes.iter().flat_map(|mesh| mesh.primitives()).map(|part| part.geometry());
    let surfaces = parts.clone().filter(|part| part.topology == Topology::Triangles);
    let details = [
        counted(parts.clone().count(), "primitive", "primitives"),
        counted(parts.map(|part| part.positions.len()).sum(), "vertex", "vertices"),
        counted(surfaces.map(|it| it.drawn_indices().len() / 3).sum(), "triangle", "triangles"),
        counted(
            meshes.iter().map(|it| it.morph_target_count()).sum(),
            "morph target",
            "morph targets",
        ),
    ];
    writeln!(out, "meshes     {} ({})", meshes.len(), details.join(", "))?;
    writeln!(out, "materials  {}", assets.iter::<Material>().count())?;
    writeln!(out, "images     {}", assets.iter::<Image>().count())?;
    let joints = assets.iter::<Skin>().flat_map(|(_, skin)| skin.joints());
    let joints: BTreeSet<_> = joints.map(|joint| joint.node).collect();
    let skins = counted(assets.iter::<Skin>().count(), "skin", "skins");
    writeln!(out, "joints     {} ({skins})", joints.len())?;
    let names: Vec<_> =
        joints.iter().filter_map(|&node| Some(format!("{:?}", prefab.name(node)?))).collect();
    names.chunks(6).try_for_each(|names| writeln!(out, "  {}", names.join(" ")))
}

fn counted(count: usize, one: &str, many: &str) -> String {
    format!("{count} {}", if count == 1 { one } else { many })
}
