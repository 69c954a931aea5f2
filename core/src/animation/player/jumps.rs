//! With interpolation, a node is drawn on the straight way from one step's place to the next. This
//! marks the nodes that animation makes jump instead, so that they are drawn where they land.

use super::context::Player;
use crate::{
    animation::{
        clip::{Part, Sample},
        sample::{BoundTrack, Running, TrackTarget, combine},
    },
    base::{
        id::{Entity, Kind},
        math::lanes::{LANES, Row},
    },
};

impl Player<'_> {
    /// Whether what happens to the entity now will be drawn between two steps.
    pub(super) fn is_drawn_between_steps(&self, index: u32) -> bool {
        self.hierarchy.is_interpolating()
            && self.time.steps_due == 0
            && Kind::of(index) == Kind::Simulated
    }

    /// Runs `edit`, in which no time passes, and marks the nodes of the entity `index` that it moves.
    pub(super) fn marking_jumps<R>(&mut self, index: u32, edit: impl FnOnce(&mut Self) -> R) -> R {
        // An edit within another is covered by that one.
        if !self.is_drawn_between_steps(index) || self.is_marking_jumps {
            return edit(self);
        }
        let compare = |player: &mut Self, [before, after]: &mut [Vec<[Row; 4]>; 2]| {
            player.posed_locals(index, before);
            player.is_marking_jumps = true;
            let result = edit(player);
            player.is_marking_jumps = false;
            player.posed_locals(index, after);
            for (at, (before, after)) in before.iter().zip(&*after).enumerate() {
                let kind = Part::Transform { block: 0, property: at % 3 }.kind();
                let value = |rows: &[Row; 4], lane: usize| {
                    Sample::new(kind, &rows.map(|row| row.0[lane])[..kind.width()])
                };
                for lane in
                    (0..LANES).filter(|&lane| value(before, lane).jumps_to(&value(after, lane)))
                {
                    player.mark_node(index, (at / 3 * LANES + lane) as u32);
                }
            }
            result
        };
        self.lend(|state| &mut state.compared_poses, compare)
    }

    /// Marks the wraps and step keys that the simulation's clock has just passed.
    pub(super) fn mark_jumps_since(&mut self, before: i64) {
        self.lend(
            |state| &mut state.expected_jumps,
            |player, nodes| {
                let (animation, assets) = (&*player.animation, &*player.assets);
                let clocks = [before, animation.state.clock];
                if player.is_drawn_between_steps(0) {
                    // Shared nodes are sampled at the drawn time, so they need no marks.
                    let all = animation
                        .animated(Kind::Simulated)
                        .take_while(|_| animation.has_listed_rigs);
                    let writing = animation.watched[Kind::Simulated as usize].iter();
                    let some = animation
                        .posed_roots
                        .iter()
                        .chain(writing)
                        .filter(|&it| Kind::of(it) == Kind::Simulated);
                    for index in all.chain(some) {
                        let Some(playlist) = animation.playlists.get(index) else { continue };
                        for running in &playlist.playbacks {
                            running.jumps(assets, clocks, |node| {
                                player
                                    .driven_node(index, node)
                                    .into_iter()
                                    .for_each(|it| nodes.insert(it));
                            });
                        }
                    }
                    nodes.iter().for_each(|node| player.hierarchy.mark_jump(node));
                }
                nodes.clear();
            },
        );
    }

    /// Marks the transforms that will jump when a playback writes them for the first time.
    pub(super) fn mark_first_writes(&mut self, running: &Running) {
        self.find_sudden_writes(running, |player, node| player.hierarchy.mark_jump(node));
    }

    /// The same for a playback that will write again in the next pass.
    pub(super) fn expect_resumed(&mut self, running: &Running) {
        self.lend(
            |state| &mut state.expected_jumps,
            |player, nodes| {
                player.find_sudden_writes(running, |_, node| nodes.insert(node));
            },
        );
    }

    fn find_sudden_writes(&mut self, running: &Running, mut found: impl FnMut(&mut Self, u32)) {
        if running.fade.is_some_and(|fade| fade.length > 0) {
            return;
        }
        self.with_resolved(|player, resolved| {
            for binding in running.bindings() {
                let Some(node) = player.moved_by(running, binding) else { continue };
                let mut jumps = false;
                running.for_each_clip(player.assets, player.animation.state.clock, |active| {
                    let track =
                        binding.track_in(active.clip).filter(|_| active.index == binding.clip);
                    let Some(track) = track else { return };
                    let Ok(now) = player.read_track(resolved, (node, binding.owner), track) else {
                        return;
                    };
                    let sample = |time| track.curve.sample(time);
                    let share = active.share(active.value(sample(active.time), sample, Some(now)));
                    jumps |= now.jumps_to(&combine(now, &[share], |share| share));
                });
                if jumps {
                    found(player, node.index());
                }
            }
        });
    }

    /// Has the next pass mark the transforms for which the `leaving` playbacks have been hiding the
    /// values of others, which will then show at once.
    pub(super) fn expect_uncovered(&mut self, index: u32, leaving: &dyn Fn(&Running) -> bool) {
        self.lend(
            |state| &mut state.expected_jumps,
            |player, nodes| {
                let (all, clock) = (player.running_on(index), player.animation.state.clock);
                for (at, running) in all.iter().enumerate().filter(|(_, running)| leaving(running))
                {
                    let mut shows = false;
                    running.for_each_clip(player.assets, clock, |active| {
                        shows |= active.weight != Some(0.0)
                    });
                    let is_blended = running.weight.is_some() || running.additive;
                    let beneath = &all[..if is_blended { all.len() } else { at }];
                    let beneath =
                        beneath.iter().filter(|other| other.is_active() && !leaving(other));
                    for binding in
                        running.bindings().iter().filter(|_| shows && running.is_active())
                    {
                        let is_same = |other: &BoundTrack| {
                            (other.owner, other.identity) == (binding.owner, binding.identity)
                        };
                        if beneath.clone().flat_map(Running::bindings).any(is_same)
                            && let Some(node) = player.moved_by(running, binding)
                        {
                            nodes.insert(node.index());
                        }
                    }
                }
            },
        );
    }

    /// The living entity whose transform a binding writes.
    fn moved_by(&self, running: &Running, binding: &BoundTrack) -> Option<Entity> {
        running.track(binding, self.assets)?.place.transform_part()?;
        let TrackTarget::Entity(node) = binding.owner else { return None };
        self.contains(node).then_some(node)
    }

    fn mark_node(&mut self, index: u32, node: u32) {
        if let Some(node) = self.driven_node(index, node) {
            self.hierarchy.mark_jump(node);
        }
    }

    /// The index of a node of the entity `index`, if it lives and clips may move it.
    fn driven_node(&self, index: u32, node: u32) -> Option<u32> {
        let animation = &*self.animation;
        let mut rules = animation.playlists.get(index).into_iter().flat_map(|it| &it.rules);
        self.index(self.nodes(index).get(node)?).filter(|_| !rules.any(|rule| rule.unlinks(node)))
    }
}
