//! Blends and writes the tracks that are not part of a pose.

use crate::{
    animation::{Mode, Owner, Place, Running, Sample, Share, combine},
    id::Kind,
    world::World,
};

/// What one playback has for one property in this pass.
struct Write {
    target: (Owner, u64),
    /// The playback's serial, and the clip's place in it.
    order: (u64, u32),
    place: Place,
    share: Share,
    rest: Sample,
}

/// Lists that are kept for their memory.
#[derive(Default)]
pub(super) struct Writes {
    writes: Vec<Write>,
    /// For each property, when its latest playback started, where its writes begin, and the result.
    results: Vec<((u64, u32), usize, Sample)>,
}

impl World {
    pub(super) fn gather_writes(
        &self,
        index: u32,
        wanted: impl Fn(&Running) -> bool,
        Writes { writes, .. }: &mut Writes,
    ) {
        let animation = &self.scene.animation;
        let playbacks =
            animation.animators.get(index).into_iter().flat_map(|animator| &animator.playbacks);
        for running in playbacks.filter(|running| {
            running.is_active() && !running.bindings().is_empty() && wanted(running)
        }) {
            running.layers(self.assets(), animation.clock(index), |layer| {
                for binding in
                    running.bindings().iter().filter(|binding| binding.clip == layer.index)
                {
                    let Some(track) = binding.track_in(layer.clip) else { continue };
                    let sample = |time| track.curve.sample(time);
                    writes.push(Write {
                        target: (binding.owner, binding.identity),
                        order: (running.serial, layer.index),
                        place: track.place.clone(),
                        share: layer.share(layer.value(
                            sample(layer.time),
                            sample,
                            Some(binding.found),
                        )),
                        rest: binding.rest,
                    });
                }
            });
        }
    }

    pub(super) fn apply_writes(&mut self, kind: Kind, Writes { writes, results }: &mut Writes) {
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
        self.with_resolved(|world, resolved| {
            for (_, start, value) in results.drain(..) {
                let Write { target: (owner, _), place, .. } = &writes[start];
                world.write_place(resolved, (*owner, place), &value, kind);
            }
        });
        writes.clear();
    }

    /// Writes the properties of one playback without waiting for a pass.
    pub(super) fn write_now(&mut self, index: u32, serial: u64) {
        self.with_attachment(|world, writes: &mut Writes| {
            let playbacks =
                world.scene.animation.animators.get(index).map_or(&[][..], |a| &a.playbacks);
            let blends = |running: &Running| {
                running.weight.is_some() || running.additive || running.layer > 0
            };
            let with_others = playbacks.iter().any(blends);
            world.gather_writes(index, |running| with_others || running.serial == serial, writes);
            world.apply_writes(Kind::of(index), writes);
        });
    }
}
