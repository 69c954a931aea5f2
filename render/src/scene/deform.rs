//! Joint matrices, morph weights and bounds for the graphics of a chunk that change shape.

use std::ops::Range;

use tierra_core::{Entity, Handle, Mesh, Skin, World, glam::Affine3A};

use super::{
    cull::Sphere,
    kinds::Kind,
    record::{WORDS_PER_BLOCK, matrix_rows},
};
use crate::{map::HashMap, store::Mirror};

/// A skinned or morphed graphic.
pub(super) struct Deformed {
    pub item: usize,
    entity: Entity,
    mesh: Handle<Mesh>,
    /// The index of its palette.
    palette: Option<usize>,
    morph_targets: usize,
    pub joint_blocks: Range<usize>,
    pub weight_blocks: Range<usize>,
    /// Whether its joints turn its triangles inside out.
    pub joints_mirror: Option<bool>,
}

/// The joint matrices of one skin on one rig, which all its meshes share.
struct Palette {
    skin: Handle<Skin>,
    blocks: Range<usize>,
}

#[derive(Default)]
pub(super) struct Deformations {
    /// In order of palette.
    pub items: Vec<Deformed>,
    palettes: Vec<Palette>,
    palette_indices: HashMap<(Entity, Handle<Skin>), usize>,
    matrices: Vec<Affine3A>,
    rows: Vec<[[u32; 4]; 3]>,
    weights: Vec<f32>,
}

impl Deformations {
    pub fn clear(&mut self) {
        self.items.clear();
        self.palettes.clear();
        self.palette_indices.clear();
    }

    /// Adds a graphic if its kind deforms, taking the blocks it needs from `next_block` on.
    #[inline]
    pub fn add(
        &mut self,
        world: &World,
        (item, entity): (usize, Entity),
        kind: &Kind,
        next_block: &mut usize,
    ) {
        let deforms = kind.skin.is_some() || kind.morph_targets > 0;
        let Some(mesh) = kind.mesh.filter(|_| deforms) else { return };
        let mut take = |words: usize| {
            let first = *next_block;
            *next_block += words.div_ceil(WORDS_PER_BLOCK);
            first..*next_block
        };
        let palette = kind.skin.and_then(|skin| {
            let rig = *world.rig_nodes(entity)?.first()?;
            let joints = world.assets().get(skin)?.joints().len();
            Some(*self.palette_indices.entry((rig, skin)).or_insert_with(|| {
                self.palettes.push(Palette { skin, blocks: take(joints * 12) });
                self.palettes.len() - 1
            }))
        });
        self.items.push(Deformed {
            item,
            entity,
            mesh,
            palette,
            morph_targets: kind.morph_targets,
            joint_blocks: palette.map_or(0..0, |index| self.palettes[index].blocks.clone()),
            weight_blocks: take(kind.morph_targets),
            joints_mirror: None,
        });
    }

    /// Call after the last [`Deformations::add`].
    pub fn finish(&mut self) {
        self.items.sort_unstable_by_key(|deformed| deformed.palette);
    }

    pub fn has_morphs(&self) -> bool {
        self.items.iter().any(|deformed| deformed.morph_targets > 0)
    }

    /// Writes joints and weights to `mirror`, and reports each item's world bounds. With `since`,
    /// it passes over items that cannot have changed after that revision.
    pub fn refresh(
        &mut self,
        world: &World,
        since: Option<u64>,
        mirror: &mut Mirror,
        mut report: impl FnMut(usize, Sphere),
    ) {
        let changed = |e| since.is_none_or(|revision| world.drawn_changed_since(e, revision));
        let assets = world.assets();
        for group in self.items.chunk_by_mut(|a, b| a.palette.is_some() && a.palette == b.palette) {
            let palette = group[0].palette.map(|index| &self.palettes[index]);
            let skin = palette.and_then(|palette| assets.get(palette.skin));
            let joints = skin.map_or(&[][..], Skin::joints);
            let nodes = world.rig_nodes(group[0].entity).unwrap_or_default();
            let node = |index: u32| nodes.get(index as usize).copied();
            if !group.iter().any(|item| item.morph_targets > 0 || changed(item.entity))
                && !joints.iter().filter_map(|joint| node(joint.node)).any(changed)
            {
                continue;
            }

            // The vertices of a joint that was despawned stay at rest, relative to the graphic.
            let rest = world.drawn_transform(group[0].entity).unwrap_or_default();
            self.matrices.clear();
            self.matrices.extend(joints.iter().map(|joint| {
                let posed = node(joint.node).and_then(|entity| world.drawn_transform(entity));
                posed.map_or(rest, |posed| posed * joint.inverse_bind)
            }));
            if let Some(palette) = palette {
                self.rows.clear();
                self.rows.extend(self.matrices.iter().map(matrix_rows));
                mirror.write_words(palette.blocks.start, bytemuck::cast_slice(&self.rows));
            }

            for item in group {
                self.weights.clear();
                if item.morph_targets > 0 {
                    world.morph_weights(item.entity, &mut self.weights);
                    self.weights.resize(item.morph_targets, 0.0);
                    let words = bytemuck::cast_slice(&self.weights);
                    mirror.write_words(item.weight_blocks.start, words);
                }
                item.joints_mirror = self.matrices.first().map(|m| m.matrix3.determinant() < 0.0);
                let shown = world.is_visible(item.entity).then(|| assets.get(item.mesh)).flatten();
                let bounds = shown.zip(world.drawn_transform(item.entity)).map(|(mesh, at)| {
                    Sphere::around(mesh.posed_bounds(&at, &self.weights, &self.matrices))
                });
                report(item.item, bounds.unwrap_or(Sphere::NOTHING));
            }
        }
    }
}
