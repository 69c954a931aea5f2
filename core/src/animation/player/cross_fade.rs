use smallvec::SmallVec;

use super::context::Player;
use crate::{
    animation::sample::{ActiveClip, ActiveClips, BoundTrack, Fade, Running, Source},
    base::asset::Assets,
};

/// A playback that fades out from less than this stops at once, so interruptions cannot pile up.
pub(super) const NEGLIGIBLE: f32 = 1e-5;

impl Running {
    /// Has it come in from weight 0, and returns the fade of those that it takes over from.
    pub(super) fn fade_in(&mut self, start: i64, length: i64) -> Fade {
        self.fade = Some(Fade { start, length, to: self.weight.replace(0.0), then_stop: false });
        Fade { start, length, to: Some(0.0), then_stop: true }
    }

    pub(super) fn takes_over_from(&self, other: &Running) -> bool {
        let is_tween = |running: &Running| matches!(running.source, Source::Tween(_));
        other.layer == self.layer
            && !self.additive
            && !other.additive
            && is_tween(other) == is_tween(self)
    }
}

impl Player<'_> {
    /// Fades out the playbacks that `heir` takes over from: the clips of its layer if it is a clip,
    /// or the tweens if it is a tween. Those that do not show at all are stopped at once.
    pub(super) fn fade_layer(&mut self, index: u32, heir: &Running, fade: Fade) {
        let (assets, clock) = (&*self.assets, fade.start);
        let Some(playlist) = self.animation.playlists.get(index) else { return };
        let is_concerned = |other: &Running| heir.takes_over_from(other);
        let is_hidden = |direct: &Running| {
            let wins = |other: &&Running| {
                other.weight_at(clock).map_or(other.serial > direct.serial, |w| w > 0.0)
            };
            let rivals =
                playlist.playbacks.iter().filter(|other| is_concerned(other) && other.is_active());
            rivals.filter(wins).any(|rival| overlap(direct, rival, assets))
        };
        let is_spent = |other: &&Running| match other.weight_at(clock) {
            _ if !other.is_active() => true,
            Some(weight) => weight < NEGLIGIBLE,
            None => is_hidden(other),
        };
        let spent = playlist.playbacks.iter().filter(|other| is_concerned(other)).filter(is_spent);
        let spent: SmallVec<[u64; 8]> = spent.map(|other| other.serial).collect();
        self.end_playbacks(index, false, &|other| spent.contains(&other.serial));

        let playlist = self.animation.playlists.get_mut(index);
        for other in
            playlist.into_iter().flat_map(|a| &mut a.playbacks).filter(|other| is_concerned(other))
        {
            other.start_fade(fade);
        }
    }
}

/// Whether two playbacks drive anything in common.
fn overlap(first: &Running, second: &Running, assets: &Assets) -> bool {
    let (mut ours, mut theirs) = (ActiveClips::new(), ActiveClips::new());
    first.for_each_clip(assets, 0, |active| ours.push(active));
    second.for_each_clip(assets, 0, |active| theirs.push(active));
    let lanes = |active: &ActiveClip<'_>, part| active.group(part).map_or(0, |(_, lanes)| lanes);
    let same = |a: &BoundTrack, b: &BoundTrack| (a.owner, a.identity) == (b.owner, b.identity);
    first.bindings().iter().any(|a| second.bindings().iter().any(|b| same(a, b)))
        || first.poses
            && second.poses
            && ours.iter().any(|our| {
                our.clip.parts().any(|part| {
                    theirs.iter().any(|their| lanes(our, part) & lanes(their, part) != 0)
                })
            })
}
