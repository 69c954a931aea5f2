//! Blends the tracks that are not part of a pose.

use crate::{
    animation::{
        clip::{Attribute, Sample},
        sample::{Mode, Playlist, Running, Share, TrackTarget, combine},
    },
    base::asset::Assets,
};

/// What one playback has for one property in this pass.
struct Write {
    target: (TrackTarget, u64),
    /// The playback's serial, and the clip's place in it.
    order: (u64, u32),
    place: Attribute,
    share: Share,
    rest: Sample,
}

/// The values that a pass has sampled and has yet to write.
#[derive(Default)]
pub(super) struct Writes {
    writes: Vec<Write>,
    /// For each property, when its latest playback started, where its writes begin, and the result.
    results: Vec<((u64, u32), usize, Sample)>,
}

impl Writes {
    pub fn append(&mut self, other: &mut Writes) {
        self.writes.append(&mut other.writes);
    }

    pub fn all(&self, holds: impl Fn(TrackTarget, &Attribute) -> bool) -> bool {
        self.writes.iter().all(|write| holds(write.target.0, &write.place))
    }

    /// Samples the bound tracks of the `wanted` playbacks.
    pub fn gather(
        &mut self,
        playlist: &Playlist,
        assets: &Assets,
        clock: i64,
        wanted: impl Fn(&Running) -> bool,
    ) {
        for running in playlist.playbacks.iter().filter(|running| {
            running.is_active() && !running.bindings().is_empty() && wanted(running)
        }) {
            running.for_each_clip(assets, clock, |active| {
                for binding in
                    running.bindings().iter().filter(|binding| binding.clip == active.index)
                {
                    let Some(track) = binding.track_in(active.clip) else { continue };
                    let sample = |time| track.curve.sample(time);
                    self.writes.push(Write {
                        target: (binding.owner, binding.identity),
                        order: (running.serial, active.index),
                        place: track.place.clone(),
                        share: active.share(active.value(
                            sample(active.time),
                            sample,
                            Some(binding.found),
                        )),
                        rest: binding.rest,
                    });
                }
            });
        }
    }

    /// Blends all that was gathered, and gives `write` the result for each property.
    pub fn drain_blended(&mut self, mut write: impl FnMut((TrackTarget, &Attribute), &Sample)) {
        let Writes { writes, results } = self;
        writes
            .sort_unstable_by_key(|write| (write.target, write.share.influence.layer, write.order));
        let mut start = 0;
        for same in writes.chunk_by(|a, b| a.target == b.target) {
            let weighted =
                same.iter().find(|write| !matches!(write.share.influence.mode, Mode::Unweighted));
            let value = combine(weighted.unwrap_or(&same[0]).rest, same, |write| &write.share);
            results.push((same[same.len() - 1].order, start, value));
            start += same.len();
        }
        // A part of a property and the whole of it do not blend: the later playback wins.
        results.sort_unstable_by_key(|&(order, start, _)| (order, start));
        for (_, start, value) in results.drain(..) {
            write((writes[start].target.0, &writes[start].place), &value);
        }
        writes.clear();
    }
}
