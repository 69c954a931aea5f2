//! Copies values between a rig's pose, which its clips derive, and its *authored* transforms and morph
//! weights, which are stored and show wherever no clip drives.

use std::sync::Arc;

use smallvec::SmallVec;

use super::{
    context::Player,
    leftover::{Leftover, Leftovers},
};
use crate::{
    animation::{
        clip::{Attribute, Clip, Part, Sample},
        sample::{
            ActiveClip, ActiveClips, Animation, MorphWeights, RigNodes, Running, Source,
            TrackTarget, blend_part, sample_part,
        },
    },
    base::{
        asset::Handle,
        id::bits,
        math::lanes::{LANES, Row},
    },
    ecs::component::Components,
    tree::{hierarchy::Hierarchy, instances::SharedNode},
};

/// Which pose to capture.
#[derive(Clone, Copy)]
pub(super) enum Found {
    Authored,
    Posed,
    /// That of a clip at a time, over the prefab's.
    In(Handle<Clip>, f32),
}

/// The authored values of one rig.
struct Authored<'a> {
    hierarchy: &'a Hierarchy,
    animation: &'a Animation,
    components: &'a mut Components,
    nodes: RigNodes<'a>,
    /// Which entity indices may be touched. Those that are being despawned have no slots any more.
    wanted: &'a dyn Fn(u32) -> bool,
}

impl Authored<'_> {
    fn index(&self, node: usize) -> Option<u32> {
        self.hierarchy
            .index(self.nodes.get(node as u32)?)
            .ok()
            .filter(|&index| (self.wanted)(index))
    }

    fn read(&self, part: Part) -> [Row; 4] {
        let mut rows = [Row::default(); 4];
        for lane in 0..LANES {
            match part {
                Part::Transform { block, property } => {
                    let Some(index) = self.index(block * LANES + lane) else { continue };
                    let local = self.hierarchy.authored(index);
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

    /// Writes `lanes` of `rows`, and remembers them as leftovers of the clips that were `showing`
    /// them.
    fn write(&mut self, part: Part, lanes: u16, rows: &[Row; 4], showing: &[ActiveClip<'_>]) {
        let (hierarchy, rig, before) = (self.hierarchy, self.nodes.root.index(), self.read(part));
        let playlist = self.animation.playlists.get(rig);
        let rules = playlist.map_or(&[][..], |playlist| &playlist.rules);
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
                    // It was drawn in the clip's pose, and not on its way from the authored one.
                    hierarchy.instances().mark_jump(index);
                    Attribute::Transform(property)
                }
                Part::Morph { block, .. } => {
                    let weights = self.components.column_mut::<MorphWeights>().get_mut(index);
                    if let Some(weight) = weights.and_then(|w| w.0.get_mut(block * LANES + lane)) {
                        *weight = rows[0].0[lane];
                    }
                    Attribute::MorphWeight((block * LANES + lane) as u32)
                }
            };
            let drives = |active: &&ActiveClip<'_>| {
                active.group(part).is_some_and(|(_, own)| own >> lane & 1 == 1)
            };
            let is_kept = (self.wanted)(rig) && !(node == 0 && place.is_placement());
            if let Some(active) = showing.iter().find(drives).filter(|_| is_kept) {
                let value = |rows: &[Row; 4]| {
                    let floats: [f32; 4] = std::array::from_fn(|i| rows[i].0[lane]);
                    Sample::new(part.kind(), &floats[..part.kind().width()])
                };
                let (owner, values) =
                    (TrackTarget::Entity(hierarchy.entity(index)), [&value(&before), &value(rows)]);
                if let Some(new) = Leftover::new(owner, &place, active.running.layer, values) {
                    Leftovers::add(self.components, rig, new);
                }
            }
        }
    }
}

fn lanes_of(showing: &ActiveClips<'_>, part: Part) -> u16 {
    showing.iter().filter_map(|active| active.group(part)).fold(0, |all, (_, lanes)| all | lanes)
}

impl Player<'_> {
    /// Has a playback that is about to start remember the pose that `rig` is in.
    pub(super) fn remember_pose(&mut self, rig: u32, running: &mut Running) {
        let (assets, mut showing) = (&*self.assets, ActiveClips::new());
        if let Some(playlist) = self.animation.playlists.get(rig) {
            self.animation.poses(assets).collect_clips(
                (rig, playlist),
                |it| it.head.has_begun(),
                &mut showing,
            );
        }
        let blends_in = running.extras.as_ref().is_some_and(|extras| extras.blend_in > 0);
        let alone = match &showing[..] {
            [only]
                if !blends_in
                    && only.is_plain
                    && only.weight.is_none()
                    && !only.running.additive =>
            {
                Some(only)
            }
            _ => None,
        };
        let is_unedited = || self.shared_nodes(rig).is_some_and(SharedNode::has_template_locals);
        let covers =
            |own: &Clip, clip| own.covers(clip, true) || own.covers(clip, false) && is_unedited();
        let whole = alone
            .filter(|only| running.source.clips(assets).all(|(_, clip)| covers(only.clip, clip)));
        let found_in = whole
            .and_then(|only| Some((only.running.source.handle(only.index as usize)?, only.time)));
        drop(showing);
        let found =
            found_in.is_none().then(|| self.capture_pose(rig, &running.source, Found::Posed));
        let extras = running.extras_mut();
        (extras.found, extras.found_in) = (found, found_in);
    }

    fn shared_nodes(&self, rig: u32) -> Option<SharedNode<'_>> {
        self.animation.rigs.get(rig)?.first_shared(self.hierarchy)
    }

    /// The values of all that the clips of `source` drive on `rig`.
    pub(super) fn capture_pose(&mut self, rig: u32, source: &Source, how: Found) -> Arc<[f32]> {
        let (hierarchy, animation, assets) = (&*self.hierarchy, &*self.animation, &*self.assets);
        let (poses, level) = (animation.poses(assets), self.level);
        let nodes = animation.nodes(hierarchy, rig);
        let (authored, mut showing) = (
            Authored {
                hierarchy,
                animation,
                components: &mut *self.components,
                nodes,
                wanted: &|_| true,
            },
            ActiveClips::new(),
        );
        if let Some(playlist) = animation.playlists.get(rig).filter(|_| matches!(how, Found::Posed))
        {
            poses.collect_clips((rig, playlist), |running| running.head.has_begun(), &mut showing);
        }
        let clips = source.clips(assets).map(|(_, clip)| clip);
        let shared = animation.rigs.get(rig).and_then(|rig| rig.first_shared(hierarchy));
        let length = clips.clone().map(|clip| clip.rows * LANES).sum();
        let mut found: Arc<[f32]> = std::iter::repeat_n(0.0, length).collect();
        let mut out = Arc::make_mut(&mut found).chunks_mut(LANES);
        for part in clips.flat_map(|clip| clip.parts()) {
            let mut rows = authored.read(part);
            blend_part(level, &showing, part, &mut rows);
            if let Found::In(clip, time) = how {
                if let (Part::Transform { block, property }, Some(shared)) = (part, shared) {
                    let own = shared
                        .template
                        .blocks
                        .get(block)
                        .map_or(&[][..], |block| &block[Part::CHANNELS[property]..]);
                    rows.iter_mut().zip(own).for_each(|(row, own)| *row = *own);
                }
                assets.get(clip).inspect(|clip| sample_part(level, (clip, time), part, &mut rows));
            }
            rows[..part.kind().width()]
                .iter()
                .zip(&mut out)
                .for_each(|(row, out)| out.copy_from_slice(&row.0));
        }
        found
    }

    /// Replaces `out` with the translations, rotations and scales of each block of an entity's nodes,
    /// as its clips pose them.
    pub(super) fn posed_locals(&mut self, index: u32, out: &mut Vec<[Row; 4]>) {
        let (hierarchy, animation, assets) = (&*self.hierarchy, &*self.animation, &*self.assets);
        let (poses, level, mut showing) = (animation.poses(assets), self.level, ActiveClips::new());
        let nodes = animation.nodes(hierarchy, index);
        if let Some(playlist) = animation.playlists.get(index) {
            poses.collect_clips((index, playlist), |_| true, &mut showing);
        }
        let authored = Authored {
            hierarchy,
            animation,
            components: &mut *self.components,
            nodes,
            wanted: &|_| true,
        };
        out.clear();
        for block in 0..nodes.len().div_ceil(LANES) {
            for part in [0, 1, 2].map(|property| Part::Transform { block, property }) {
                let mut rows = authored.read(part);
                blend_part(level, &showing, part, &mut rows);
                out.push(rows);
            }
        }
    }

    /// Writes the pose that the `leaving` playbacks of `rig` show into the authored values, so that
    /// it stays when they go. It skips what another playback drives, and the entity indices that
    /// are not `wanted`.
    pub(super) fn bake_pose(
        &mut self,
        rig: u32,
        leaving: &dyn Fn(&Running) -> bool,
        wanted: &dyn Fn(u32) -> bool,
    ) {
        let (hierarchy, animation, assets) = (&*self.hierarchy, &*self.animation, &*self.assets);
        let (poses, level) = (animation.poses(assets), self.level);
        let (Some(playlist), Some(_)) = (animation.playlists.get(rig), animation.rigs.get(rig))
        else {
            return;
        };
        let (mut going, mut staying) = (ActiveClips::new(), ActiveClips::new());
        poses.collect_clips((rig, playlist), leaving, &mut going);
        let Some(top) = going.last().map(|active| active.running.layer) else { return };
        let covers =
            |running: &Running| !leaving(running) && !running.additive && running.layer <= top;
        poses.collect_clips((rig, playlist), covers, &mut staying);

        let mut parts: SmallVec<[Part; 64]> =
            going.iter().flat_map(|active| active.clip.parts()).collect();
        parts.sort_unstable();
        parts.dedup();
        let mut authored = Authored {
            hierarchy,
            animation,
            components: &mut *self.components,
            nodes: animation.nodes(hierarchy, rig),
            wanted,
        };
        for part in parts {
            let open = lanes_of(&going, part) & !lanes_of(&staying, part);
            if open != 0 {
                let mut rows = authored.read(part);
                blend_part(level, &going, part, &mut rows);
                authored.write(part, open, &rows, &going);
            }
        }
        drop((going, staying));
        self.share_what_is_left(rig);
    }

    /// Writes the pose that a playback found at its start back into the authored values, but for
    /// those that another playback drives.
    pub(super) fn restore_found_pose(&mut self, rig: u32, running: &Running) {
        let found = running.extras.as_ref().and_then(|extras| match extras.found_in {
            Some((clip, time)) => {
                Some(self.capture_pose(rig, &running.source, Found::In(clip, time)))
            }
            None => extras.found.clone(),
        });
        let (hierarchy, animation, assets) = (&*self.hierarchy, &*self.animation, &*self.assets);
        let poses = animation.poses(assets);
        let (Some(found), Some(playlist), Some(_)) =
            (found, animation.playlists.get(rig), animation.rigs.get(rig))
        else {
            return;
        };
        let (mut own, mut others) = (ActiveClips::new(), ActiveClips::new());
        running.for_each_clip(assets, animation.clock(rig), |active| own.push(active));
        let covers = |other: &Running| {
            other.serial != running.serial && !other.additive && other.layer <= running.layer
        };
        poses.collect_clips((rig, playlist), covers, &mut others);
        let mut authored = Authored {
            hierarchy,
            animation,
            components: &mut *self.components,
            nodes: animation.nodes(hierarchy, rig),
            wanted: &|_| true,
        };
        for (active, part) in
            own.iter().flat_map(|active| active.clip.parts().map(move |part| (active, part)))
        {
            let Some((group, lanes)) = active.group(part) else { continue };
            let saved =
                found.as_chunks().0.iter().skip(active.first_row as usize + group.first_row);
            let mut rows = authored.read(part);
            rows.iter_mut().zip(saved).for_each(|(row, saved)| row.0 = *saved);
            authored.write(part, lanes & !lanes_of(&others, part), &rows, &own);
        }
        drop((own, others));
        self.share_what_is_left(rig);
    }
}
