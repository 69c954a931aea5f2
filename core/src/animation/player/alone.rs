//! The part of a pass that touches nothing but an entity's own playlist and transform. It is a job for each page of
//! ids, and does all that most entities ever need.

use std::collections::VecDeque;

use smallvec::SmallVec;

use super::{
    events::{Notification, PlaybackEnded},
    own_writes::OwnWrites,
    playback::PlaybackId,
    resolved::Resolved,
    root_motion::move_root,
    schedule::{Schedule, Span},
    writes::Writes,
};
use crate::{
    animation::sample::{LoopMode, Playlist, Rig, Running},
    base::{
        asset::Assets,
        id::{ID_PAGE, IdSet, PageMask},
    },
    ecs::component::{Column, Mut, PageWriter},
    tree::hierarchy::Hierarchy,
};

/// How many entities' playbacks are asked for at a time.
pub(super) const REQUESTED: usize = 32;

/// Which of the playbacks' events anyone listens for.
#[derive(Clone, Copy)]
pub(crate) struct Heard {
    /// Markers or wraps.
    pub crossings: bool,
    pub ends: bool,
    pub moves: bool,
}

/// What all jobs of a pass share.
#[derive(Clone, Copy)]
pub(super) struct Pass<'a> {
    pub hierarchy: &'a Hierarchy,
    pub assets: &'a Assets,
    pub resolved: &'a Resolved,
    pub rigs: &'a Column<Rig>,
    pub posed_roots: &'a IdSet,
    pub has_listed_rigs: bool,
    /// What the clock read before it, and reads now.
    pub clocks: Span,
    pub heard: Heard,
}

/// What the passes over one kind of entity keep.
#[derive(Default)]
pub(super) struct Passes {
    /// By page of ids.
    pub pages: Vec<Option<Box<PagePass>>>,
    /// Within the spans of all pages.
    pub quiet: Span,
    /// The revision of the clips that spans are worked out for, and whether markers are heard.
    pub planned_for: (u64, bool),

    // Scratch, kept for its memory.
    pub visited: IdSet,
    pub listed: Vec<u32>,
    pub events: [VecDeque<Notification>; 2],
}

/// A page's schedule, and what its job leaves to be done in order.
#[derive(Default)]
pub(super) struct PagePass {
    pub schedule: Schedule,
    /// The places that need the whole world.
    pub left: PageMask,
    /// Those that need the next pass too.
    pub busy: PageMask,
    pub with_ik: PageMask,
    /// Those whose sweep may have changed.
    pub reposed: PageMask,
    /// Markers, wraps and root motion, and then ends, each in the order of their entities.
    pub events: [Vec<Notification>; 2],
    pub own_writes: OwnWrites,
    /// Those that may have to be blended with other entities'.
    pub writes: Writes,
}

impl PagePass {
    /// Visits the places that are `watched`, and those whose time has come. `held` have playlists.
    pub fn run(
        &mut self,
        pass: &Pass<'_>,
        (page, mut playlists): (usize, PageWriter<'_, Playlist>),
        [watched, held]: [&PageMask; 2],
    ) {
        self.own_writes.clear();
        let mut places = self.schedule.wake(pass.clocks).or(watched).and(held).places().peekable();
        while places.peek().is_some() {
            let lend = |at| Some((at, playlists.lend(at)?));
            let some: SmallVec<[_; REQUESTED]> =
                places.by_ref().take(REQUESTED).filter_map(lend).collect();
            Playlist::request(some.iter().map(|(_, playlist)| &**playlist));
            for (at, playlist) in some {
                let index = (page * ID_PAGE + at) as u32;
                match pass.is_alone(index, &playlist) {
                    true => self.visit(pass, index, playlist),
                    false => self.left.set(at, true),
                }
            }
        }
    }

    fn visit(&mut self, pass: &Pass<'_>, index: u32, mut playlist: Mut<'_, Playlist>) {
        let (Pass { hierarchy, assets, heard, .. }, at) = (*pass, index as usize % ID_PAGE);
        let (clocks @ [_, clock], [early, late]) =
            ([pass.clocks.first, pass.clocks.last], &mut self.events);
        for running in
            playlist.playbacks.iter().filter(|it| heard.crossings && !it.head.is_paused())
        {
            running.crossings(hierarchy.entity(index), assets, clocks, |event| early.push(event));
        }
        let has_extras = playlist.playbacks.iter().any(|running| running.extras.is_some());
        if has_extras && let Some(moved) = move_root((hierarchy, index), &playlist, assets, clocks)
        {
            early.extend(heard.moves.then_some(Notification::Moved(moved)));
        }
        if playlist.playbacks.iter().any(|running| running.head.is_due()) {
            let due = playlist.playbacks.iter_mut().filter(|running| running.head.is_due());
            due.for_each(|running| running.head.begin(clock));
        }
        if has_extras {
            self.own_writes.gather(
                (hierarchy, index, &playlist),
                (assets, pass.resolved, clock),
                &mut self.writes,
            );
        }
        if playlist.playbacks.iter().any(|running| running.ended_fade(clock).is_some()) {
            playlist.playbacks.retain_mut(|running| {
                let stops = running.has_faded_out(clock);
                if stops && heard.ends {
                    let playback =
                        PlaybackId { root: hierarchy.entity(index), serial: running.serial };
                    late.push(Notification::Ended(PlaybackEnded { playback, finished: false }));
                }
                running.settle_fade(clock);
                !stops
            });
            self.reposed.set(at, pass.has_listed_rigs || pass.posed_roots.contains(index));
        }
        self.plan(at, &playlist, assets, (clock, heard));
    }

    /// Says when a place is next to be visited.
    pub fn plan(
        &mut self,
        at: usize,
        playlist: &Playlist,
        assets: &Assets,
        (clock, heard): (i64, Heard),
    ) {
        if playlist.needs_passes() {
            self.busy.set(at, true);
            self.with_ik.set(at, playlist.has_ik());
        } else {
            let spans =
                playlist.playbacks.iter().map(|it| it.quiet_span(assets, clock, heard.crossings));
            self.schedule.set(at, spans.fold(Span::ALL, Span::and));
        }
    }
}

impl Pass<'_> {
    /// Whether nothing starts to write properties in this pass, or leaves values behind.
    fn is_alone(&self, index: u32, playlist: &Playlist) -> bool {
        let clock = self.clocks.last;
        let is_plain = |running: &Running| {
            let (head, fade) = (&running.head, running.ended_fade(clock));
            let has_plain_extras = running.extras.as_ref().is_none_or(|extras| {
                let writes = !extras.bindings.is_empty();
                extras.fired.is_none()
                    && !(head.is_due() && (writes || extras.blend_in > 0))
                    && !(writes && fade.is_some())
                    // Any other entity may be a joint, which its rig's playbacks read.
                    && (extras.motion.is_none() || self.rigs.presence.holds(index))
            });
            has_plain_extras
                && !running.awaits_restart
                && fade.is_none_or(|fade| !fade.then_stop || fade.to == Some(0.0))
                && !(head.mode == LoopMode::Once
                    && head.has_finished(running.course(self.assets), clock))
        };
        let playbacks = &playlist.playbacks;
        playbacks.iter().all(is_plain)
            && (playbacks.is_empty() || !playbacks.iter().all(|it| it.has_faded_out(clock)))
    }
}

impl Running {
    pub(super) fn has_faded_out(&self, clock: i64) -> bool {
        self.ended_fade(clock).is_some_and(|fade| fade.then_stop)
    }
}
