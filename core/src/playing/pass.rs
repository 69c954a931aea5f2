//! One animation pass: move the clock, visit the few playbacks that need more, then send events.

use std::time::Duration;

use glam::{DQuat, Quat, Vec3};
use smallvec::SmallVec;

use super::{bind::Resolved, writes::Writes};
use crate::{
    animation::{
        Floats, MarkerReached, Notification, Owner, PlaybackEnded, PlaybackWrapped, RootMoved,
        Running, Share, combine,
    },
    id::{self, Entity},
    math::Transform,
    world::{Event, World},
};

impl Event for MarkerReached {}
impl Event for PlaybackWrapped {}
impl Event for PlaybackEnded {}
impl Event for RootMoved {}

/// The entities that a pass visits, kept for their memory.
#[derive(Default)]
struct Visits(Vec<u32>);

#[derive(Default)]
struct Outbox(Vec<Notification>);

/// Up to one cosmetic rig for this many animators, a sweep is told which rigs have moved. That costs
/// more for each, but leaves a simulated crowd unsampled in a frame with no step.
const ANIMATORS_PER_MARKED_RIG: usize = 8;

impl World {
    /// Advances every playback, and sends their events once all values are written. Frames and steps
    /// do this; call it yourself if you use neither.
    ///
    /// Rigs that merely loop cost nothing here, unless markers or wraps are listened for.
    pub fn animate(&mut self, delta: Duration) {
        self.advance(id::Kind::Simulated, delta);
        if !self.is_repeating_a_step() {
            self.advance(id::Kind::Cosmetic, delta);
        }
        self.send_notifications();
    }

    /// [`World::animate`] for the [cosmetic](World::spawn_cosmetic) entities alone. Each frame does
    /// this unless the world is paused, so call it to keep a menu or a camera moving in a pause.
    pub fn animate_cosmetic(&mut self, delta: Duration) {
        self.advance(id::Kind::Cosmetic, delta);
        self.send_notifications();
    }

    pub(crate) fn animate_simulated(&mut self, delta: Duration) {
        self.advance(id::Kind::Simulated, delta);
        self.send_notifications();
    }

    /// Whether a step is running that the cosmetic entities, which are not rolled back, have had.
    pub(super) fn is_repeating_a_step(&self) -> bool {
        self.time.in_step && self.time.is_replaying()
    }

    fn advance(&mut self, kind: id::Kind, delta: Duration) {
        let (any_returning, animation) = (self.any_returning(), &mut self.scene.animation);
        let delta = i64::try_from(delta.as_nanos()).unwrap_or(i64::MAX);
        animation.solved[kind as usize].clear();
        if kind == id::Kind::Cosmetic && !any_returning && animation.animated(kind).next().is_none()
        {
            // With its clock left alone, nothing that caches poses sees a change.
            return animation.watched[kind as usize].clear();
        }
        let clock = &mut animation.state_mut(kind).clock;
        let before = std::mem::replace(clock, clock.saturating_add(delta));
        if kind == id::Kind::Simulated {
            animation.last_delta = delta;
        }
        if any_returning {
            self.advance_leftovers(kind);
        }
        if self.scene.animation.animators.is_empty() {
            return self.scene.animation.watched[kind as usize].clear();
        }
        if kind == id::Kind::Simulated && self.scene.hierarchy.is_interpolating() {
            self.mark_jumps_since(before);
        }
        self.with_attachment(|world, Visits(visits)| {
            if delta > 0 {
                world.outdate_poses(kind, visits);
            }
            world.with_attachment(|world, writes| world.pass(kind, visits, writes, before));
        });
    }

    fn outdate_poses(&mut self, kind: id::Kind, rigs: &mut Vec<u32>) {
        let animation = &mut self.scene.animation;
        if animation.moved || kind == id::Kind::Simulated || animation.rigs.is_empty() {
            return animation.moved |= !animation.rigs.is_empty();
        }
        // With a level of detail no sweep samples, and a marked rig would lose its bounds.
        let most = match animation.lod {
            Some(_) => 0,
            None => animation.animators.presence.len() / ANIMATORS_PER_MARKED_RIG,
        };
        let is_rig = |&index: &u32| animation.rigs.get(index).is_some();
        rigs.clear();
        rigs.extend(animation.animated(kind).filter(is_rig).take(most + 1));
        match rigs.len() > most {
            true => animation.moved = true,
            false => rigs.iter().for_each(|&rig| self.repose(rig)),
        }
    }

    fn pass(&mut self, kind: id::Kind, visits: &mut Vec<u32>, writes: &mut Writes, before: i64) {
        let is_heard = self.is_heard::<MarkerReached>() || self.is_heard::<PlaybackWrapped>();
        let animation = &mut self.scene.animation;
        visits.clear();
        if is_heard {
            visits.extend(animation.animated(kind));
        } else {
            animation.watched[kind as usize].sort();
            visits.extend(animation.watched[kind as usize].iter());
        }
        animation.watched[kind as usize].clear();

        self.with_attachment(|world, Outbox(outbox)| {
            visits.retain(|&index| {
                let Some(animator) = world.scene.animation.animators.get(index) else {
                    return false;
                };
                let is_busy = animator.needs_passes();
                world.cross(index, before, is_heard, outbox);
                if is_busy {
                    world.move_root(index, before, outbox);
                    world.begin(index);
                    world.gather_writes(index, |_| true, writes);
                }
                is_busy
            });
        });
        self.apply_writes(kind, writes);
        visits.iter().for_each(|&index| self.conclude(index));
        for &index in &*visits {
            self.solve_ik(index);
            let animation = &mut self.scene.animation;
            let is_busy = animation.animators.get(index).is_some_and(|a| a.needs_passes());
            animation.set_watched(index, is_busy);
        }
    }

    fn cross(&mut self, index: u32, before: i64, is_heard: bool, outbox: &mut Vec<Notification>) {
        let (root, scene) = (self.scene.hierarchy.entity(index), &mut self.scene);
        let clocks = [before, scene.animation.clock(index)];
        for at in 0.. {
            let Some(running) =
                scene.animation.animators.get(index).and_then(|a| a.playbacks.get(at))
            else {
                break;
            };
            if running.head.is_paused()
                || !is_heard && running.extras.as_ref().is_none_or(|e| e.fired.is_none())
            {
                continue;
            }
            let fired = running.crossings(root, &scene.assets, clocks, |event| {
                outbox.extend(is_heard.then_some(event))
            });
            if !fired.is_empty() {
                let running =
                    &mut scene.animation.animators.get_mut(index).expect("read above").playbacks
                        [at];
                running.extras_mut().fired.get_or_insert_default().extend(fired);
            }
        }
    }

    fn move_root(&mut self, index: u32, before: i64, outbox: &mut Vec<Notification>) {
        let (scene, clock) = (&self.scene, self.scene.animation.clock(index));
        let playbacks = scene.animation.animators.get(index).map_or(&[][..], |a| &a.playbacks);
        let motion_of = |running: &Running| {
            running.extras.as_ref()?.motion.filter(|_| !running.head.is_paused())
        };
        let Some(leader) = playbacks.iter().rev().find_map(motion_of) else { return };
        let (still, node) =
            ([Vec3::ZERO.to_floats(), Quat::IDENTITY.to_floats()], leader.motion.node);

        let mut shares = SmallVec::<[[Share; 2]; 4]>::new();
        for running in playbacks.iter().filter(|running| !running.head.is_paused()) {
            let progress = [before, clock].map(|clock| running.head.progress_at(clock));
            let is_masked = running
                .extras
                .as_ref()
                .and_then(|e| e.mask.as_ref())
                .is_some_and(|m| !m.contains(node));
            running.layers(&scene.assets, clock, |layer| {
                let travel = motion_of(running)
                    .map(|motion| motion.travel(&layer, running.course(&scene.assets), progress));
                // One that drives the node and takes no motion from it slows the others down.
                if !is_masked && (travel.is_some() || layer.clip.transform_curve(node, 0).is_some())
                {
                    shares.push(travel.unwrap_or(still).map(|value| layer.share(value)));
                }
            });
        }
        let [offset, turn] = [0, 1].map(|part| combine(still[part], &shares, |both| &both[part]));
        let (root, translation, rotation) =
            (scene.hierarchy.entity(index), Vec3::from_floats(&offset), Quat::from_floats(&turn));
        if [offset, turn] == still {
            return;
        }
        if leader.motion.applied {
            let mut placed = Transform::from_trs(scene.hierarchy.local(index).read(0));
            let facing = placed.rotation.as_dquat();
            placed.translation += (facing * (placed.scale * translation).as_dvec3()).as_vec3();
            if rotation != Quat::IDENTITY {
                placed.rotation = DQuat::normalize(facing * rotation.as_dquat()).as_quat();
            }
            // Travel beyond the range of floats is dropped.
            _ = self.set_transform(root, placed);
        }
        outbox.push(Notification::Moved(RootMoved { root, translation, rotation }));
    }

    /// Sets going the playbacks whose first pass this is.
    fn begin(&mut self, index: u32) {
        let clock = self.scene.animation.clock(index);
        for at in 0.. {
            let Some(running) =
                self.scene.animation.animators.get(index).and_then(|a| a.playbacks.get(at))
            else {
                break;
            };
            if !running.head.is_due() {
                continue;
            }
            let mut running = running.clone();
            if !running.head.has_begun()
                && running.extras.as_ref().is_some_and(|extras| extras.blend_in > 0)
            {
                self.find_values_again(index, &mut running);
            }
            if !running.head.has_begun() && self.is_drawn_between_steps(index) {
                self.mark_first_writes(&running);
            }
            running.head.begin(clock);
            let was_withheld = std::mem::take(&mut running.withheld);
            let put_back = |world: &mut World| {
                let animator = world.scene.animation.animators.get_mut(index);
                animator.expect("read above").playbacks[at] = running;
            };
            if was_withheld {
                self.marking_jumps(index, put_back)
            } else {
                put_back(self)
            }
            self.scene.animation.moved |= was_withheld;
        }
    }

    /// Blending in starts from what the properties hold just before the first pass.
    fn find_values_again(&mut self, index: u32, running: &mut Running) {
        let root = self.scene.hierarchy.entity(index);
        self.with_resolved(|world, resolved| {
            for at in 0..running.bindings().len() {
                let binding = running.bindings()[at];
                let node = if let Owner::Entity(node) = binding.owner { node } else { root };
                let track = running.track(&binding, world.assets());
                if let Some(Ok(found)) =
                    track.map(|track| world.read_track(resolved, (node, binding.owner), track))
                {
                    running.extras_mut().bindings[at].found = found;
                }
            }
        });
        if running.poses
            && self.scene.animation.animators.get(index).is_some_and(|a| a.playbacks.len() == 1)
        {
            running.extras_mut().found = Some(self.capture_pose(index, &running.source, false));
        }
    }

    /// Ends the playbacks and fades that are over.
    fn conclude(&mut self, index: u32) {
        let (animation, assets) = (&self.scene.animation, &self.scene.assets);
        let (clock, Some(animator)) = (animation.clock(index), animation.animators.get(index))
        else {
            return;
        };
        let has_finished =
            |running: &&Running| running.head.has_finished(running.course(assets), clock);
        let finished: SmallVec<[u64; 8]> =
            animator.playbacks.iter().filter(has_finished).map(|r| r.serial).collect();
        let over = move |running: &Running| {
            running.fade.filter(|fade| clock.saturating_sub(fade.start) >= fade.length)
        };
        let any_over = animator.playbacks.iter().any(|running| over(running).is_some());
        if !finished.is_empty() {
            let with_time_left = |running: &Running| {
                let fade = running.fade.filter(|fade| fade.then_stop)?;
                Some((running.clone(), fade.end().saturating_sub(clock)))
            };
            let fading: SmallVec<[_; 1]> =
                animator.playbacks.iter().filter(has_finished).filter_map(with_time_left).collect();
            self.end_playbacks(index, true, &|running| finished.contains(&running.serial));
            for (running, left) in fading {
                self.return_leftovers_of(index, &running, left);
            }
        }
        if any_over {
            self.end_playbacks(index, false, &|running| {
                over(running).is_some_and(|fade| fade.then_stop)
            });
            for running in self
                .scene
                .animation
                .animators
                .get_mut(index)
                .into_iter()
                .flat_map(|a| &mut a.playbacks)
            {
                if let Some(fade) = over(running) {
                    (running.weight, running.fade) = (fade.to, None);
                }
            }
            self.repose(index);
        }
    }

    pub(super) fn with_resolved<R>(
        &mut self,
        work: impl FnOnce(&mut World, &mut Resolved) -> R,
    ) -> R {
        self.with_attachment(work).expect("reading and writing tracks do not nest")
    }

    pub(super) fn notify_later(&mut self, event: Notification) {
        self.with_attachment(|_, Outbox(outbox)| outbox.push(event));
    }

    pub(super) fn send_notifications(&mut self) {
        if self.attachment::<Outbox>().is_none_or(|Outbox(outbox)| outbox.is_empty()) {
            return;
        }
        self.with_attachment(|world, Outbox(outbox)| {
            for event in outbox.drain(..) {
                match event {
                    Notification::Marker(event) => world.publish_for(event.playback.root, event),
                    Notification::Wrapped(event) => world.publish_for(event.playback.root, event),
                    Notification::Ended(event) => world.publish_for(event.playback.root, event),
                    Notification::Moved(event) => world.publish_for(event.root, event),
                }
            }
        });
        self.run_followups();
    }

    fn publish_for(&mut self, entity: Entity, event: impl Event) {
        self.publish(event, u64::MAX, entity.is_cosmetic());
    }
}
