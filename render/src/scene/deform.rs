//! Joint matrices, morph weights and bounds for the graphics of a chunk that change shape.

use std::ops::Range;

use tierra_core::{Entity, Handle, Joint, Mesh, Skin, World, drawing::Drawn, glam::Affine3A};

use super::{
    cull::Sphere,
    kinds::Kind,
    record::{WORDS_PER_BLOCK, matrix_rows},
};
use crate::{map::HashMap, store::Mirror};

/// A skinned or morphed graphic.
pub(super) struct Deformed {
    pub item: usize,
    /// Whether it is posed only while its rig is in view.
    pub in_rig: bool,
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
            let rig = world.skin_rig(entity)?;
            let joints = world.assets().get(skin)?.joints().len();
            Some(*self.palette_indices.entry((rig, skin)).or_insert_with(|| {
                self.palettes.push(Palette { skin, blocks: take(joints * 12) });
                self.palettes.len() - 1
            }))
        });
        self.items.push(Deformed {
            item,
            in_rig: false,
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
        let changed = |e| since.is_none_or(|revision| Drawn::of(world).changed_since(e, revision));
        let mut next = 0;
        while let Some(first) = self.items.get(next) {
            let group = self.group(next);
            if !first.in_rig {
                let rig = world.skin_rig(first.entity);
                let node = |index: u32| world.rig_node(rig?, index);
                let mut joints =
                    self.joints(world, next).iter().filter_map(|joint| node(joint.node));
                let is_due = |item: &Deformed| item.morph_targets > 0 || changed(item.entity);
                if self.items[group.clone()].iter().any(is_due) || joints.any(changed) {
                    let joint = |index| world.drawn_transform(node(index)?);
                    let own = |_, entity| world.drawn_transform(entity);
                    self.deform(world, next, joint, own, mirror, &mut report);
                }
            }
            next = group.end;
        }
    }

    /// Does that for the items from `first` on that share its palette, given where each node of the
    /// rig and each item is. Returns where they end.
    pub fn deform(
        &mut self,
        world: &World,
        first: usize,
        node: impl Fn(u32) -> Option<Affine3A>,
        own: impl Fn(usize, Entity) -> Option<Affine3A>,
        mirror: &mut Mirror,
        mut report: impl FnMut(usize, Sphere),
    ) -> usize {
        let (group, joints, leader) =
            (self.group(first), self.joints(world, first), &self.items[first]);
        // The vertices of a joint that was despawned stay at rest, relative to the graphic.
        let rest = own(leader.item, leader.entity).unwrap_or_default();
        self.matrices.clear();
        self.matrices.extend(
            joints
                .iter()
                .map(|joint| node(joint.node).map_or(rest, |posed| posed * joint.inverse_bind)),
        );
        if leader.palette.is_some() {
            self.rows.clear();
            self.rows.extend(self.matrices.iter().map(matrix_rows));
            mirror.write_words(leader.joint_blocks.start, bytemuck::cast_slice(&self.rows));
        }

        for item in &mut self.items[group.clone()] {
            self.weights.clear();
            if item.morph_targets > 0 {
                world.morph_weights(item.entity, &mut self.weights);
                self.weights.resize(item.morph_targets, 0.0);
                mirror.write_words(item.weight_blocks.start, bytemuck::cast_slice(&self.weights));
            }
            item.joints_mirror = self.matrices.first().map(|m| m.matrix3.determinant() < 0.0);
            let shown =
                world.is_drawn(item.entity).then(|| world.assets().get(item.mesh)).flatten();
            let bounds = shown.zip(own(item.item, item.entity)).map(|(mesh, at)| {
                Sphere::around(mesh.posed_bounds(&at, &self.weights, &self.matrices))
            });
            report(item.item, bounds.unwrap_or(Sphere::NOTHING));
        }
        group.end
    }

    fn group(&self, first: usize) -> Range<usize> {
        let palette = self.items[first].palette;
        let shares = |other: &&Deformed| palette.is_some() && other.palette == palette;
        first..first + 1 + self.items[first + 1..].iter().take_while(shares).count()
    }

    fn joints<'w>(&self, world: &'w World, item: usize) -> &'w [Joint] {
        let skin = self.items[item]
            .palette
            .and_then(|index| world.assets().get(self.palettes[index].skin));
        skin.map_or(&[], Skin::joints)
    }
}
