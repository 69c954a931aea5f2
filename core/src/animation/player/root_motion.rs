//! Moves a rig's root by the travel that its playbacks take out of the pose.

use glam::{DQuat, DVec3, Quat, Vec3};
use smallvec::SmallVec;

use super::events::RootMoved;
use crate::{
    animation::{
        clip::{Floats, Sample, power},
        sample::{ActiveClip, Course, Extraction, LoopMode, Playlist, Running, Share, combine},
    },
    base::{asset::Assets, math::Transform},
    tree::hierarchy::Hierarchy,
};

/// Moves the entity `index` as its playbacks do between two readings of the clock, and says how, if at all.
pub(super) fn move_root(
    (hierarchy, index): (&Hierarchy, u32),
    playlist: &Playlist,
    assets: &Assets,
    [before, clock]: [i64; 2],
) -> Option<RootMoved> {
    let playbacks = &playlist.playbacks;
    let motion_of =
        |running: &Running| running.extras.as_ref()?.motion.filter(|_| !running.head.is_paused());
    let leader = playbacks.iter().rev().find_map(motion_of)?;
    let (still, node) = ([Vec3::ZERO.to_floats(), Quat::IDENTITY.to_floats()], leader.motion.node);

    let mut shares = SmallVec::<[[Share; 2]; 4]>::new();
    for running in playbacks.iter().filter(|running| !running.head.is_paused()) {
        let progress = [before, clock].map(|clock| running.head.progress_at(clock));
        let is_masked = running
            .extras
            .as_ref()
            .and_then(|e| e.mask.as_ref())
            .is_some_and(|m| !m.contains(node));
        running.for_each_clip(assets, clock, |active| {
            let travel = motion_of(running)
                .map(|motion| motion.travel(&active, running.course(assets), progress));
            // A playback that moves the node without root motion blends in as no travel at all.
            if !is_masked && (travel.is_some() || active.clip.transform_keys(node, 0).is_some()) {
                shares.push(travel.unwrap_or(still).map(|value| active.share(value)));
            }
        });
    }
    let [offset, turn] = [0, 1].map(|part| combine(still[part], &shares, |both| &both[part]));
    let (root, translation, rotation) =
        (hierarchy.entity(index), Vec3::from_floats(&offset), Quat::from_floats(&turn));
    if [offset, turn] == still {
        return None;
    }
    if leader.motion.applied {
        let mut placed = Transform::from_trs(hierarchy.authored(index));
        let facing = placed.rotation.as_dquat();
        placed.translation += (facing * (placed.scale * translation).as_dvec3()).as_vec3();
        if rotation != Quat::IDENTITY {
            placed.rotation = DQuat::normalize(facing * rotation.as_dquat()).as_quat();
        }
        // Travel beyond the range of floats is dropped.
        _ = hierarchy.try_write(root, 0, placed.to_trs());
    }
    Some(RootMoved { root, translation, rotation })
}

/// A translation and then a turn.
#[derive(Clone, Copy)]
struct Move(DQuat, DVec3);

impl Move {
    const NONE: Move = Move(DQuat::IDENTITY, DVec3::ZERO);

    fn then(self, next: Move) -> Move {
        Move((self.0 * next.0).normalize(), self.1 + self.0 * next.1)
    }

    fn undone(self) -> Move {
        Move(self.0.conjugate(), self.0.conjugate() * -self.1)
    }
}

impl Extraction {
    /// The translation and the turn that a layer makes from one progress to another.
    fn travel(&self, active: &ActiveClip<'_>, course: Course, progress: [i64; 2]) -> [Sample; 2] {
        let curve = |property| {
            active.clip.transform_keys(self.motion.node, property).filter(|_| self.takes(property))
        };
        let (translations, rotations) = (curve(0), curve(1));
        let position = |time| {
            let local = translations
                .map_or(DVec3::ZERO, |curve| Vec3::from_floats(&curve.sample(time)).as_dvec3());
            self.frame.transform_point3(local) * self.axes()
        };
        let (start, origin) = (active.ends[0], position(active.ends[0]));
        // The root turns about the node, which therefore stays on its path.
        let pivot = if self.motion.node == 0 { DVec3::ZERO } else { origin };
        let reached = |time| {
            let (sine, cosine) = rotations
                .map_or((0.0, 1.0), |keys| self.turn(&keys.sample(time), &keys.sample(start)));
            let turn = DQuat::from_xyzw(0.0, sine, 0.0, cosine);
            Move(turn, position(time) - origin + pivot - turn * pivot)
        };

        let passage = active.running.passage(course, active.clip);
        let [from, to] = progress.map(|progress| passage.course.lap(passage.progress(progress)));
        let at = |(lap, along)| reached(passage.clip_time(passage.course.time(lap, along)));
        let mut laps = Move::NONE;
        if from.0 != to.0 && active.running.head.mode != LoopMode::Yoyo {
            let lap = reached(active.ends[1]);
            laps = power(
                if to.0 < from.0 { lap.undone() } else { lap },
                to.0.abs_diff(from.0),
                laps,
                Move::then,
            );
        }
        let Move(turn, offset) = at(from).undone().then(laps).then(at(to));
        [offset.as_vec3().to_floats(), turn.as_quat().to_floats()]
    }
}
