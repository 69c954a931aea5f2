//! One animation pass: move the clock, and visit the few playbacks that need more than that.

use std::{
    collections::VecDeque,
    mem::{replace, take},
    time::Duration,
};

use smallvec::SmallVec;

use tierra_jobs::with_standard_floats;

use super::{
    alone::{Heard, Pass, Passes, REQUESTED},
    authored::Found,
    context::Player,
    events::Notification,
    own_writes::write_all,
    root_motion::move_root,
    schedule::Span,
};
use crate::{
    animation::{
        clip::Clip,
        sample::{Animation, Running, TrackTarget},
    },
    base::id::{Kind, split},
};

/// About how long a job takes over an entity.
const NANOS_PER_VISIT: usize = 150;

impl Player<'_> {
    /// Makes one pass over the entities of one kind.
    pub fn advance(&mut self, kind: Kind, delta: Duration, heard: Heard) {
        let (any_returning, animation) = (self.any_returning(), &mut *self.animation);
        let delta = i64::try_from(delta.as_nanos()).unwrap_or(i64::MAX);
        animation.solved[kind as usize].clear();
        if kind == Kind::Cosmetic {
            animation.cosmetic_time = animation.cosmetic_time.saturating_add(delta);
        }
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
        if self.animation.playlists.is_empty() {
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
        let clocks = Span { first: before, last: animation.clocks()[kind as usize] };
        self.lend(
            |state| &mut state.passes[kind as usize],
            |player, passes| {
                if player.pass_alone(kind, passes, clocks, heard) {
                    player.pass_in_order(kind, passes, before, heard);
                }
            },
        );
    }

    /// Runs the job of each page that has anything to do, and says whether there was one.
    fn pass_alone(&mut self, kind: Kind, passes: &mut Passes, clocks: Span, heard: Heard) -> bool {
        let Animation { playlists, watched, rigs, posed_roots, has_listed_rigs, .. } =
            &mut *self.animation;
        let (watched, presence) = (&mut watched[kind as usize], &playlists.presence);
        // Spans that were worked out for other clips, or while nobody listened, may be too long.
        let (revision, was_heard) = replace(
            &mut passes.planned_for,
            (self.assets.kind_revision::<Clip>(), heard.crossings),
        );
        if revision != passes.planned_for.0 || heard.crossings && !was_heard {
            let pages = presence.masks().filter(|&(page, _)| Kind::of_page(page) == kind);
            pages.for_each(|(page, mask)| watched.insert_page(page, &mask));
        }
        let Passes { pages, quiet, visited, .. } = passes;
        let mut nanos = watched.len() * NANOS_PER_VISIT;
        pages.resize_with(pages.len().max(playlists.values.page_count()), Default::default);
        if !quiet.covers(clocks) {
            *quiet = Span::ALL;
            for (page, own) in pages.iter().enumerate() {
                match own.as_ref().map_or(Span::ALL, |own| own.schedule.quiet) {
                    own if own.covers(clocks) => *quiet = quiet.and(own),
                    _ => {
                        watched.touch(page);
                        nanos += 8 * NANOS_PER_VISIT;
                    }
                }
            }
        }
        watched.retain_pages(|page, _| page < playlists.values.page_count());
        watched.sort();
        std::mem::swap(watched, visited);
        watched.clear();
        if visited.is_untouched() {
            return false;
        }

        let (hierarchy, assets, has_listed_rigs) =
            (&*self.hierarchy, &*self.assets, *has_listed_rigs);
        let resolved = self.state.resolved.get_or_insert_default();
        let pass =
            Pass { hierarchy, assets, resolved, rigs, posed_roots, has_listed_rigs, clocks, heard };
        let mut writer = playlists.values.writer();
        let jobs = visited
            .zip_pages(pages)
            .map(|(page, watched, own)| (page, watched, own, writer.page(page).0));
        self.pool.for_each_if_worth(nanos, jobs, |(page, watched, own, playlists)| {
            let own = own.get_or_insert_default();
            with_standard_floats(|| {
                own.run(&pass, (page, playlists), [watched, presence.mask(page)])
            });
        });
        true
    }

    /// Does what the jobs have left. Events come in the order that they would have without the jobs.
    fn pass_in_order(&mut self, kind: Kind, passes: &mut Passes, before: i64, heard: Heard) {
        let Passes { pages, quiet, visited, listed, events: [early, late], .. } = passes;
        let (mut writes, clock) =
            (take(&mut self.state.writes), self.animation.clocks()[kind as usize]);
        listed.clear();
        for (page, _, own) in visited.zip_pages(pages) {
            let own = own.as_mut().expect("its job has run");
            listed.extend(take(&mut own.left).indices(page));
            take(&mut own.reposed).indices(page).for_each(|index| self.repose(index));
            early.extend(own.events[0].drain(..));
            late.extend(own.events[1].drain(..));
            writes.append(&mut own.writes);
        }

        for some in listed.chunks(REQUESTED) {
            self.animation.request_playbacks(some);
            for &index in some {
                self.send_before(index, early);
                self.report_crossings(index, before, heard.crossings);
                let Some(playlist) = self.animation.playlists.get(index) else { continue };
                let moved =
                    move_root((self.hierarchy, index), playlist, self.assets, [before, clock]);
                self.state.outbox.extend(moved.map(Notification::Moved));
                self.begin(index);
                let playlist = self.animation.playlists.get(index).expect("read above");
                writes.gather(playlist, self.assets, clock, |_| true);
            }
        }
        self.state.outbox.extend(early.drain(..));
        self.apply_writes(kind, &mut writes);
        let own =
            visited.pages().filter_map(|(page, _)| Some((page, &pages[page].as_ref()?.own_writes)));
        let parts = (
            &*self.hierarchy,
            &mut *self.components,
            &**self.state.resolved.get_or_insert_default(),
        );
        write_all(own, parts, (self.pool, self.arenas));
        self.state.writes = writes;

        for some in listed.chunks(REQUESTED) {
            self.animation.request_playbacks(some);
            for &index in some {
                self.send_before(index, late);
                self.conclude(index);
                self.animation.set_watched(index, false);
                let (page, at) = split(index);
                if let Some((playlist, own)) =
                    self.animation.playlists.get(index).zip(pages[page].as_mut())
                {
                    own.plan(at, playlist, self.assets, (clock, heard));
                }
            }
        }
        self.state.outbox.extend(late.drain(..));

        // IK may follow any entity, so it waits until all are concluded.
        listed.clear();
        for (page, _, own) in visited.zip_pages(pages) {
            let own = own.as_mut().expect("its job has run");
            self.animation.watched[kind as usize].insert_page(page, &take(&mut own.busy));
            listed.extend(take(&mut own.with_ik).indices(page));
            *quiet = quiet.and(own.schedule.quiet);
        }
        self.solve_all(listed, false);
    }

    fn send_before(&mut self, index: u32, events: &mut VecDeque<Notification>) {
        while let Some(event) = events.pop_front_if(|event| event.entity().index() < index) {
            self.state.outbox.push(event);
        }
    }

    /// Raises the events for the markers and wraps that this pass has crossed.
    fn report_crossings(&mut self, index: u32, before: i64, is_heard: bool) {
        let root = self.hierarchy.entity(index);
        let clocks = [before, self.animation.clock(index)];
        for at in 0.. {
            let Some(running) =
                self.animation.playlists.get(index).and_then(|a| a.playbacks.get(at))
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
                    &mut self.animation.playlists.get_mut(index).expect("read above").playbacks[at];
                running.extras_mut().fired.get_or_insert_default().extend(fired);
            }
        }
    }

    /// Sets going the playbacks whose first pass this is.
    fn begin(&mut self, index: u32) {
        let clock = self.animation.clock(index);
        for at in 0.. {
            let Some(running) =
                self.animation.playlists.get(index).and_then(|a| a.playbacks.get(at))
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
                let playlist = player.animation.playlists.get_mut(index);
                playlist.expect("read above").playbacks[at] = running;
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
            && self.animation.playlists.get(index).is_some_and(|a| a.playbacks.len() == 1)
        {
            running.extras_mut().found =
                Some(self.capture_pose(index, &running.source, Found::Authored));
        }
    }

    /// Ends the playbacks and fades that are over.
    fn conclude(&mut self, index: u32) {
        let (animation, assets) = (&*self.animation, &*self.assets);
        let (clock, Some(playlist)) = (animation.clock(index), animation.playlists.get(index))
        else {
            return;
        };
        let has_finished =
            |running: &&Running| running.head.has_finished(running.course(assets), clock);
        let finished: SmallVec<[u64; 8]> =
            playlist.playbacks.iter().filter(has_finished).map(|r| r.serial).collect();
        let any_over = playlist.playbacks.iter().any(|running| running.ended_fade(clock).is_some());
        if !finished.is_empty() {
            let with_time_left = |running: &Running| {
                let fade = running.fade.filter(|fade| fade.then_stop)?;
                Some((running.clone(), fade.end().saturating_sub(clock)))
            };
            let fading: SmallVec<[_; 1]> =
                playlist.playbacks.iter().filter(has_finished).filter_map(with_time_left).collect();
            self.end_playbacks(index, true, &|running| finished.contains(&running.serial));
            for (running, left) in fading {
                self.return_leftovers_of(index, &running, left);
            }
        }
        if any_over {
            self.end_playbacks(index, false, &|running| running.has_faded_out(clock));
            for running in
                self.animation.playlists.get_mut(index).into_iter().flat_map(|a| &mut a.playbacks)
            {
                running.settle_fade(clock);
            }
            self.repose(index);
        }
    }
}
