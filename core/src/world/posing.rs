//! Moves values between a rig's pose, which is derived, and its authored transforms and weights.

use std::sync::Arc;

use smallvec::SmallVec;

use super::World;
use crate::{
    animation::{
        Animator, Layer, Layers, Leftover, Leftovers, MorphWeights, Owner, Part, Place, Running,
        Sample, Source, blend_part,
    },
    component::Components,
    id::{Entity, bits},
    math::lanes::{LANES, Row},
    scene::Scene,
};

/// The authored values of one rig.
struct Authored<'a> {
    scene: &'a Scene,
    components: &'a mut Components,
    nodes: &'a [Entity],
    /// Which entity indices may be touched. Those that are being despawned have no slots any more.
    wanted: &'a dyn Fn(u32) -> bool,
}

impl Authored<'_> {
    fn index(&self, node: usize) -> Option<u32> {
        self.scene.index(*self.nodes.get(node)?).filter(|&index| (self.wanted)(index))
    }

    fn read(&self, part: Part) -> [Row; 4] {
        let mut rows = [Row::default(); 4];
        for lane in 0..LANES {
            match part {
                Part::Transform { block, property } => {
                    let Some(index) = self.index(block * LANES + lane) else { continue };
                    let local = self.scene.hierarchy.local(index).read::<10>(0);
                    let floats = &local[Part::CHANNELS[property]..][..part.kind().width()];
                    rows.iter_mut().zip(floats).for_each(|(row, &float)| row.0[lane] = float);
                }
                Part::Morph { node, block } => {
                    let column = self.components.column::<MorphWeights>();
                    let weights = self.index(node as usize).and_then(|index| column?.get(index));
                    rows[0].0[lane] =
                        *weights.and_then(|w| w.0.get(block * LANES + lane)).unwrap_or(&0.0);
                }
            }
        }
        rows
    }

    /// `layers` are those that the values come from, by which they are remembered as leftovers.
    fn write(&mut self, part: Part, lanes: u16, rows: &[Row; 4], layers: &[Layer<'_>]) {
        let (hierarchy, rig, before) =
            (&self.scene.hierarchy, self.nodes[0].index(), self.read(part));
        let animator = self.scene.animation.animators.get(rig);
        let rules = animator.map_or(&[][..], |animator| &animator.rules);
        for lane in bits(lanes.into()) {
            let node = match part {
                Part::Transform { block, .. } => block * LANES + lane,
                Part::Morph { node, .. } => node as usize,
            };
            let Some(index) = self.index(node) else { continue };
            let floats = rows[..part.kind().width()].iter().map(|row| row.0[lane]);
            if !floats.clone().all(f32::is_finite) {
                continue;
            }
            let place = match part {
                Part::Transform { .. } if rules.iter().any(|rule| rule.unlinks(node as u32)) => {
                    continue;
                }
                Part::Transform { property, .. } => {
                    for (channel, float) in (Part::CHANNELS[property]..).zip(floats) {
                        hierarchy.write(index, channel, [float]);
                    }
                    Place::Transform(property)
                }
                Part::Morph { block, .. } => {
                    let weights = self.components.column_mut::<MorphWeights>().get_mut(index);
                    if let Some(weight) = weights.and_then(|w| w.0.get_mut(block * LANES + lane)) {
                        *weight = rows[0].0[lane];
                    }
                    Place::MorphWeight((block * LANES + lane) as u32)
                }
            };
            let drives =
                |layer: &&Layer<'_>| layer.group(part).is_some_and(|(_, own)| own >> lane & 1 == 1);
            let is_kept = (self.wanted)(rig) && !(node == 0 && place.is_placement());
            if let Some(layer) = layers.iter().find(drives).filter(|_| is_kept) {
                let value = |rows: &[Row; 4]| {
                    let floats: [f32; 4] = std::array::from_fn(|i| rows[i].0[lane]);
                    Sample::new(part.kind(), &floats[..part.kind().width()])
                };
                let (owner, values) =
                    (Owner::Entity(self.nodes[node]), [&value(&before), &value(rows)]);
                if let Some(new) = Leftover::new(owner, &place, layer.running.layer, values) {
                    Leftovers::add(self.components, rig, new);
                }
            }
        }
    }
}

fn lanes_of(layers: &Layers<'_>, part: Part) -> u16 {
    layers.iter().filter_map(|layer| layer.group(part)).fold(0, |all, (_, lanes)| all | lanes)
}

impl World {
    /// Replaces `out` with the weights of an entity's morph targets, as animated.
    pub fn morph_weights(&self, entity: Entity, out: &mut Vec<f32>) {
        out.clear();
        if let Some(MorphWeights(authored)) = self.get(entity) {
            out.extend(authored);
            let joint = self.scene.hierarchy.joint(entity.index());
            self.poses().morph(entity, joint, self.simd.1, out);
        }
    }

    /// What the clips of `source` would find on `rig`: its pose if `posed`, else its authored values.
    pub(crate) fn capture_pose(&mut self, rig: u32, source: &Source, posed: bool) -> Arc<[f32]> {
        let (scene, level) = (&self.scene, self.simd.1);
        let nodes = scene.animation.rigs.get(rig).map_or(&[][..], |rig| &rig.nodes);
        let (authored, mut layers) = (
            Authored { scene, components: &mut self.components, nodes, wanted: &|_| true },
            Layers::new(),
        );
        if let Some(animator) = scene.animation.animators.get(rig).filter(|_| posed) {
            scene.poses().collect_layers(
                (rig, animator),
                |running| running.head.has_begun(),
                &mut layers,
            );
        }
        let clips = source.clips(&scene.assets).map(|(_, clip)| clip);
        let length = clips.clone().map(|clip| clip.rows * LANES).sum();
        let mut found: Arc<[f32]> = std::iter::repeat_n(0.0, length).collect();
        let mut out = Arc::make_mut(&mut found).chunks_mut(LANES);
        for part in clips.flat_map(|clip| clip.parts()) {
            let mut rows = authored.read(part);
            blend_part(level, &layers, part, &mut rows);
            rows[..part.kind().width()]
                .iter()
                .zip(&mut out)
                .for_each(|(row, out)| out.copy_from_slice(&row.0));
        }
        found
    }

    /// Replaces `out` with the translations, rotations and scales of each block of an entity's nodes,
    /// as its clips pose them.
    pub(crate) fn posed_locals(&mut self, index: u32, out: &mut Vec<[Row; 4]>) {
        let (scene, level, mut layers) = (&self.scene, self.simd.1, Layers::new());
        let alone = [scene.hierarchy.entity(index)];
        let nodes = scene.animation.rigs.get(index).map_or(&alone[..], |rig| &rig.nodes);
        if let Some(animator) = scene.animation.animators.get(index) {
            scene.poses().collect_layers((index, animator), |_| true, &mut layers);
        }
        let authored =
            Authored { scene, components: &mut self.components, nodes, wanted: &|_| true };
        out.clear();
        for block in 0..nodes.len().div_ceil(LANES) {
            for part in [0, 1, 2].map(|property| Part::Transform { block, property }) {
                let mut rows = authored.read(part);
                blend_part(level, &layers, part, &mut rows);
                out.push(rows);
            }
        }
    }

    /// Makes what the `leaving` playbacks of `rig` show its authored pose, where no other takes over
    /// and for the entity indices that are `wanted`.
    pub(crate) fn bake_pose(
        &mut self,
        rig: u32,
        leaving: &dyn Fn(&Running) -> bool,
        wanted: &dyn Fn(u32) -> bool,
    ) {
        let (scene, level) = (&self.scene, self.simd.1);
        let (Some(animator), Some(nodes)) =
            (scene.animation.animators.get(rig), scene.animation.rigs.get(rig))
        else {
            return;
        };
        let (mut going, mut staying) = (Layers::new(), Layers::new());
        scene.poses().collect_layers((rig, animator), leaving, &mut going);
        let Some(top) = going.last().map(|layer| layer.running.layer) else { return };
        let covers =
            |running: &Running| !leaving(running) && !running.additive && running.layer <= top;
        scene.poses().collect_layers((rig, animator), covers, &mut staying);

        let mut parts: SmallVec<[Part; 64]> =
            going.iter().flat_map(|layer| layer.clip.parts()).collect();
        parts.sort_unstable();
        parts.dedup();
        let mut authored =
            Authored { scene, components: &mut self.components, nodes: &nodes.nodes, wanted };
        for part in parts {
            let open = lanes_of(&going, part) & !lanes_of(&staying, part);
            if open != 0 {
                let mut rows = authored.read(part);
                blend_part(level, &going, part, &mut rows);
                authored.write(part, open, &rows, &going);
            }
        }
    }

    /// Puts the pose that a playback found back into the authored one, where no other drives it.
    pub(crate) fn restore_found_pose(&mut self, rig: u32, running: &Running) {
        let scene = &self.scene;
        let found = running.extras.as_ref().and_then(|extras| extras.found.as_ref());
        let (Some(found), Some(animator), Some(nodes)) =
            (found, scene.animation.animators.get(rig), scene.animation.rigs.get(rig))
        else {
            return;
        };
        let (mut own, mut others) = (Layers::new(), Layers::new());
        running.layers(&scene.assets, scene.animation.clock(rig), |layer| own.push(layer));
        let covers = |other: &Running| {
            other.serial != running.serial && !other.additive && other.layer <= running.layer
        };
        scene.poses().collect_layers((rig, animator), covers, &mut others);
        let mut authored = Authored {
            scene,
            components: &mut self.components,
            nodes: &nodes.nodes,
            wanted: &|_| true,
        };
        for (layer, part) in
            own.iter().flat_map(|layer| layer.clip.parts().map(move |part| (layer, part)))
        {
            let Some((group, lanes)) = layer.group(part) else { continue };
            let saved = found.as_chunks().0.iter().skip(layer.first_row as usize + group.first_row);
            let mut rows = authored.read(part);
            rows.iter_mut().zip(saved).for_each(|(row, saved)| row.0 = *saved);
            authored.write(part, lanes & !lanes_of(&others, part), &rows, &own);
        }
    }

    /// Has the next sweep visit all of a rig, since what drives it has changed.
    pub(crate) fn repose(&mut self, rig: u32) {
        let Scene { hierarchy, animation, assets, .. } = &mut self.scene;
        let poses_root =
            |animator: &Animator| animation.clips_changed || animator.poses_root(assets);
        animation.posed_roots.set(rig, animation.animators.get(rig).is_some_and(poses_root));
        for &node in animation.rigs.get(rig).iter().flat_map(|rig| &*rig.nodes) {
            if let Ok(address) = hierarchy.address(node) {
                hierarchy.local_at(address).mark_dirty();
            }
        }
    }

    /// Rebuilds what is derived from the playbacks of an entity.
    pub(crate) fn playbacks_changed(&mut self, index: u32) {
        self.scene.animation.set_watched(index, true);
        self.repose(index);
    }

    pub(crate) fn drop_idle_animator(&mut self, index: u32) {
        let animators = &mut self.scene.animation.animators;
        if animators.get(index).is_some_and(|a| a.playbacks.is_empty() && a.rules.is_empty()) {
            animators.remove(index);
        }
    }

    pub(crate) fn clips_may_change(&mut self) {
        let animation = &mut self.scene.animation;
        if !animation.animators.is_empty() {
            (animation.moved, animation.clips_changed) = (true, true);
        }
    }
}
