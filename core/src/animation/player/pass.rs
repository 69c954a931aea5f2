//! One animation pass: move the clock, and visit the few playbacks that need more than that.

use std::time::Duration;

use smallvec::SmallVec;

use super::{authored::Found, context::Player, schedule::Span};
use crate::{
    animation::{
        clip::Clip,
        sample::{Animator, Running, TrackTarget},
    },
    base::id::Kind,
};

/// How many entities' playbacks are asked for at a time.
const REQUESTED: usize = 32;

impl Player<'_> {
    /// Makes one pass over the entities of one kind. Markers and wraps are looked for only if anyone
    /// listens, as `is_heard` says.
    pub fn advance(&mut self, kind: Kind, delta: Duration, is_heard: bool) {
        let (any_returning, animation) = (self.any_returning(), &mut *self.animation);
        let delta = i64::try_from(delta.as_nanos()).unwrap_or(i64::MAX);
        animation.solved[kind as usize].clear();
        if kind == Kind::Cosmetic && !any_returning && animation.animated(kind).next().is_none() {
            // The clock stays where it is, so that cached poses stay valid.
            return animation.watched[kind as usize].clear();
        }
        let clock = &mut animation.state_mut(kind).clock;
        let before = std::mem::replace(clock, clock.saturating_add(delta));
        if kind == Kind::Simulated {
            animation.last_delta = delta;
        }
        if any_returning {
            self.advance_leftovers(kind);
        }
        if self.animation.animators.is_empty() {
            return self.animation.watched[kind as usize].clear();
        }
        if kind == Kind::Simulated && self.hierarchy.is_interpolating() {
            self.mark_jumps_since(before);
        }
        let animation = &mut *self.animation;
        let is_rig = |index| animation.rigs.get(index).is_some();
        let moves_rigs = !animation.rigs.is_empty()
            && (kind == Kind::Simulated || animation.animated(kind).any(is_rig));
        animation.moved |= delta > 0 && moves_rigs;
        self.lend(
            |state| &mut state.visits,
            |player, visits| {
                player.list_visits(kind, before, is_heard, visits);
                player.pass(kind, visits, before, is_heard);
            },
        );
    }

    /// Lists the entities that a pass has to look at.
    fn list_visits(&mut self, kind: Kind, before: i64, is_heard: bool, visits: &mut Vec<u32>) {
        let (animation, schedule) =
            (&mut *self.animation, &mut self.state.schedules[kind as usize]);
        let pass = Span { first: before, last: animation.clocks()[kind as usize] };
        let watched = &mut animation.watched[kind as usize];
        if schedule.is_outdated_by(self.assets.kind_revision::<Clip>(), is_heard) {
            let pages = animation.animators.presence.masks();
            let pages = pages.filter(|&(page, _)| Kind::of_page(page) == kind);
            pages.for_each(|(page, mask)| watched.insert_page(page, &mask));
        }
        schedule.wake(pass, watched);
        watched.sort();
        visits.clear();
        visits.extend(watched.iter());
        watched.clear();
    }

    /// `before` is what the clock read before this pass.
    fn pass(&mut self, kind: Kind, visits: &mut Vec<u32>, before: i64, is_heard: bool) {
        self.lend(
            |state| &mut state.writes,
            |player, writes| {
                visits.retain(|&index| player.animation.animators.presence.holds(index));
                for some in visits.chunks(REQUESTED) {
                    player.animation.request_playbacks(some);
                    for &index in some {
                        let is_busy = player
                            .animation
                            .animators
                            .get(index)
                            .is_some_and(Animator::needs_passes);
                        player.report_crossings(index, before, is_heard);
                        if is_busy {
                            player.move_root(index, before);
                            player.begin(index);
                            writes.gather(player.animation, player.assets, index, |_| true);
                        }
                    }
                }
                player.apply_writes(kind, writes);
            },
        );
        // IK may follow any entity, so it waits until all are concluded. Those without are done while in cache.
        let mut waiting = 0;
        for position in 0..visits.len() {
            if position % REQUESTED == 0 {
                self.animation
                    .request_playbacks(&visits[position..visits.len().min(position + REQUESTED)]);
            }
            let index = visits[position];
            self.conclude(index);
            if self.animation.animators.get(index).is_some_and(Animator::has_ik) {
                (visits[waiting], waiting) = (index, waiting + 1);
            } else {
                self.plan_next_visit(index, is_heard);
            }
        }
        visits.truncate(waiting);
        for &index in &*visits {
            self.solve_ik(index);
            self.plan_next_visit(index, is_heard);
        }
    }

    fn plan_next_visit(&mut self, index: u32, is_heard: bool) {
        let animator = self.animation.animators.get(index);
        let is_busy = animator.is_some_and(|animator| animator.needs_passes());
        if let Some(animator) = animator.filter(|_| !is_busy) {
            let clock = self.animation.clock(index);
            let spans =
                animator.playbacks.iter().map(|it| it.quiet_span(self.assets, clock, is_heard));
            let quiet = spans.fold(Span::ALL, Span::and);
            self.state.schedules[Kind::of(index) as usize].set(index, quiet);
        }
        self.animation.set_watched(index, is_busy);
    }

    /// Raises the events for the markers and wraps that this pass has crossed.
    fn report_crossings(&mut self, index: u32, before: i64, is_heard: bool) {
        let root = self.hierarchy.entity(index);
        let clocks = [before, self.animation.clock(index)];
        for at in 0.. {
            let Some(running) =
                self.animation.animators.get(index).and_then(|a| a.playbacks.get(at))
            else {
                break;
            };
            if running.head.is_paused() || !is_heard && !running.has_once_markers() {
                continue;
            }
            let fired = running.crossings(root, &*self.assets, clocks, |event| {
                self.state.outbox.extend(is_heard.then_some(event))
            });
            if !fired.is_empty() {
                let running =
                    &mut self.animation.animators.get_mut(index).expect("read above").playbacks[at];
                running.extras_mut().fired.get_or_insert_default().extend(fired);
            }
        }
    }

    /// Sets going the playbacks whose first pass this is.
    fn begin(&mut self, index: u32) {
        let clock = self.animation.clock(index);
        for at in 0.. {
            let Some(running) =
                self.animation.animators.get(index).and_then(|a| a.playbacks.get(at))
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
            let restarts = std::mem::take(&mut running.awaits_restart);
            let put_back = |player: &mut Self| {
                let animator = player.animation.animators.get_mut(index);
                animator.expect("read above").playbacks[at] = running;
            };
            if restarts {
                self.marking_jumps(index, put_back)
            } else {
                put_back(self)
            }
            self.animation.moved |= restarts;
        }
    }

    /// Blending in starts from what the properties hold just before the first pass.
    fn find_values_again(&mut self, index: u32, running: &mut Running) {
        let root = self.hierarchy.entity(index);
        self.with_resolved(|player, resolved| {
            for at in 0..running.bindings().len() {
                let binding = running.bindings()[at];
                let node = if let TrackTarget::Entity(node) = binding.owner { node } else { root };
                let track = running.track(&binding, player.assets);
                if let Some(Ok(found)) =
                    track.map(|track| player.read_track(resolved, (node, binding.owner), track))
                {
                    running.extras_mut().bindings[at].found = found;
                }
            }
        });
        if running.poses
            && self.animation.animators.get(index).is_some_and(|a| a.playbacks.len() == 1)
        {
            running.extras_mut().found =
                Some(self.capture_pose(index, &running.source, Found::Authored));
        }
    }

    /// Ends the playbacks and fades that are over.
    fn conclude(&mut self, index: u32) {
        let (animation, assets) = (&*self.animation, &*self.assets);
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
            for running in
                self.animation.animators.get_mut(index).into_iter().flat_map(|a| &mut a.playbacks)
            {
                if let Some(fade) = over(running) {
                    (running.weight, running.fade) = (fade.to, None);
                }
            }
            self.repose(index);
        }
    }
}
