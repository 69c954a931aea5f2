//! Reads poses as they are drawn.

use fearless_simd::Level;
use glam::Affine3A;

use super::{
    active_clip::ActiveClips, blocks::PoseBlocks, pose::Poses, rig::RigNodes, state::Animation,
};
use crate::{
    animation::clip::JointReach,
    base::{
        asset::Assets,
        id::{Entity, Kind, split},
        math::{
            Transform,
            between::between_locals,
            lanes::{LANES, Row},
            trs::{self, Trs},
        },
        time::Time,
    },
    tree::{
        hierarchy::Hierarchy,
        instances::{Moment, SharedNode},
        storage::{read_lane, write_lane},
    },
};

/// All that a drawn transform depends on.
#[derive(Clone, Copy)]
pub(crate) struct PoseReader<'a> {
    pub hierarchy: &'a Hierarchy,
    pub animation: &'a Animation,
    pub assets: &'a Assets,
    pub time: &'a Time,
}

/// A rig that is being read.
#[derive(Clone, Copy)]
struct OpenRig<'a> {
    hierarchy: &'a Hierarchy,
    nodes: RigNodes<'a>,
    /// Known if it is linked as its template is, which saves looking up each node.
    shared: Option<SharedNode<'a>>,
}

impl<'a> PoseReader<'a> {
    /// Where to draw an entity: its world transform, or with interpolation one between two steps.
    #[inline(always)]
    pub fn drawn_transform(&self, entity: Entity) -> Option<Affine3A> {
        let poses = self.animation.poses(self.assets);
        if !self.hierarchy.is_interpolating() {
            return Some(Affine3A::from_cols_array(&self.hierarchy.world_of(entity, &poses).ok()?));
        }
        let (index, fraction) = (self.hierarchy.index(entity).ok()?, self.time.drawn_fraction());
        Some(self.hierarchy.interpolated(index, fraction, &poses, |node| self.drawn_local(node)))
    }

    /// Whether shared nodes are drawn between two steps by sampling their clips at an earlier time.
    pub fn samples_between_steps(&self) -> bool {
        self.hierarchy.is_interpolating()
            && self.time.state.animations_enabled
            && !self.animation.playlists.is_empty()
    }

    /// The drawn transform of each node of a rig, relative to its root.
    #[expect(clippy::disallowed_methods, reason = "only drawing depends on it")]
    pub fn rig_pose(&self, root: Entity, level: Level, out: &mut Vec<Option<Affine3A>>) {
        out.clear();
        let Some(rig) = self.open(root) else { return };
        let (playlist, mut clips) =
            (self.animation.playlists.get(root.index()), ActiveClips::new());
        if let Some(playlist) = playlist {
            self.drawn_poses().collect_clips((root.index(), playlist), |_| true, &mut clips);
        }
        let rules = playlist.map_or(&[][..], |playlist| &playlist.rules);
        let ([mut authored, mut posed], moment) =
            ([[[Row::default(); 10]; 1]; 2], self.moment(root.index()));
        out.push(Some(Affine3A::IDENTITY));
        for first in 0..rig.nodes.len().div_ceil(LANES) {
            let nodes =
                (first * LANES).max(1) as u32..rig.nodes.len().min((first + 1) * LANES) as u32;
            let rest = match rig.shared.filter(|shared| !shared.has_own_locals()) {
                Some(shared) => &shared.rest_blocks().0[first..=first],
                None => {
                    for (node, index) in
                        nodes.clone().filter_map(|node| Some((node, rig.index(node)?)))
                    {
                        write_lane(
                            &mut authored[0],
                            node as usize % LANES,
                            self.hierarchy.authored_at(index, moment),
                        );
                    }
                    &authored
                }
            };
            PoseBlocks { clips: &clips, first, lanes: u16::MAX, rest }.run(level, &mut posed);
            for node in nodes {
                let place = rig.index(node).and_then(|index| {
                    let Some(parent) =
                        rig.parent(node, index).and_then(|parent| *out.get(parent)?)
                    else {
                        let own = self.drawn_transform(self.hierarchy.entity(index))?;
                        return Some(self.drawn_transform(root)?.inverse() * own);
                    };
                    let local = match rules.iter().any(|rule| rule.node == node) {
                        true => self.drawn_local(index),
                        false => read_lane(&posed[0], node as usize % LANES),
                    };
                    Some(parent * Affine3A::from_cols_array(&trs::to_matrix(&local)))
                });
                out.push(place);
            }
        }
    }

    /// Bounds on each node of a rig that hold for every pose of what is playing.
    pub fn rig_reach(&self, root: Entity, out: &mut Vec<JointReach>) {
        out.clear();
        let Some(rig) = self.open(root) else { return };
        let reach = |local| {
            let local = Transform::from_trs(local);
            JointReach::of(local.translation, local.scale)
        };
        if let Some(shared) = rig.shared {
            for block in shared.rest_blocks().0 {
                let lane = |lane: usize| {
                    let [x, y, z, .., u, v, w] = block.each_ref().map(|row| row.0[lane]);
                    let larger = |a: f32, b: f32| if b > a { b } else { a };
                    JointReach {
                        distance: (x * x + y * y + z * z).sqrt(),
                        scale: larger(larger(u.abs(), v.abs()), w.abs()),
                    }
                };
                out.extend_from_slice(&std::array::from_fn::<_, LANES, _>(lane));
            }
            out.truncate(rig.nodes.len());
            shared.for_each_own_local(Moment::Now, |node, local| out[node] = reach(local));
            // Between steps it is drawn on its way from where it was.
            shared.for_each_own_local(Moment::Drawn(0.0), |node, local| {
                out[node].include(reach(local), false)
            });
        } else {
            let authored = |node| Some(reach(self.hierarchy.authored(rig.index(node)?)));
            out.extend((0..rig.nodes.len() as u32).map(|node| authored(node).unwrap_or_default()));
        }
        if let Some(playlist) = self.animation.playlists.get(root.index()) {
            playlist.widen(self.assets, out);
        }
        out[0] = JointReach { distance: 0.0, scale: 1.0 };
        if let Some(shared) = rig.shared {
            for (node, links) in shared.template.links.iter().enumerate().skip(1) {
                out[node] = out[node].under(out[links.parent as usize]);
            }
            return out.iter_mut().for_each(|reach| *reach = reach.or_anywhere());
        }
        for node in 1..out.len() {
            // A node that has been despawned is drawn nowhere.
            let parent = rig
                .index(node as u32)
                .map(|index| rig.parent(node as u32, index).filter(|&it| it < node));
            out[node] = parent
                .map(|it| {
                    it.map_or(JointReach::ANYWHERE, |it| out[node].under(out[it]).or_anywhere())
                })
                .unwrap_or_default();
        }
    }

    /// The local transform that a shared node is drawn with.
    #[inline(never)]
    pub fn drawn_local(&self, index: u32) -> Trs<f32> {
        let (hierarchy, moment) = (self.hierarchy, self.moment(index));
        let is_ruled = || {
            let joint = hierarchy.joint(index);
            let playlist = self.animation.playlists.get(joint.rig);
            playlist.is_some_and(|it| it.rules.iter().any(|rule| rule.node == joint.node))
        };
        match (self.animation.ruled_before.get(&hierarchy.entity(index)), moment) {
            (Some(before), Moment::Drawn(fraction))
                if !hierarchy.has_jumped(index) && is_ruled() =>
            {
                let now = hierarchy.posed_local(index, &self.animation.poses(self.assets));
                between_locals(before, &now, fraction)
            }
            _ => hierarchy.posed(index, hierarchy.authored_at(index, moment), &self.drawn_poses()),
        }
    }

    /// Cosmetic entities move by frames and not by steps, so they are drawn as they are.
    pub fn moment(&self, index: u32) -> Moment {
        let fraction = self.time.drawn_fraction();
        match self.hierarchy.is_interpolating()
            && fraction < 1.0
            && Kind::of(index) == Kind::Simulated
        {
            true => Moment::Drawn(fraction),
            false => Moment::Now,
        }
    }

    pub fn drawn_poses(&self) -> Poses<'a> {
        let poses = self.animation.poses(self.assets);
        if !self.samples_between_steps() {
            return poses;
        }
        let behind = self.animation.last_delta as f64 * f64::from(1.0 - self.time.drawn_fraction());
        poses.earlier_by(behind as i64)
    }

    fn open(&self, root: Entity) -> Option<OpenRig<'a>> {
        let (hierarchy, rig) =
            (self.hierarchy, self.animation.rigs.get(self.hierarchy.index(root).ok()?)?);

        Some(OpenRig {
            hierarchy,
            nodes: RigNodes::new(root, Some(rig)),
            shared: rig.in_template(hierarchy),
        })
    }
}

impl OpenRig<'_> {
    /// The index of a node, if it lives.
    #[inline]
    fn index(self, node: u32) -> Option<u32> {
        match self.shared.filter(|_| node > 0).map(|shared| shared.index_of(node)) {
            Some(index) => {
                let (page, at) = split(index);
                self.hierarchy.alive_in(page).has(at).then_some(index)
            }
            None => self.hierarchy.index(self.nodes.get(node)?).ok(),
        }
    }

    /// Which of the rig's nodes is the parent of the one that has this number and index.
    #[inline]
    fn parent(self, node: u32, index: u32) -> Option<usize> {
        if let Some(shared) = self.shared {
            return Some(shared.template.links[node as usize].parent as usize);
        }
        let parent = self.hierarchy.links().parent(index)?;
        let number = self.hierarchy.joint(parent).node;
        (self.nodes.get(number) == Some(self.hierarchy.entity(parent))).then_some(number as usize)
    }
}
