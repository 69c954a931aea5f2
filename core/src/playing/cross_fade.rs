use smallvec::SmallVec;

use crate::{
    animation::{Binding, Fade, Layer, Layers, Running, Source},
    asset::Assets,
    world::World,
};

/// A playback that fades out from less than this stops at once, so interruptions cannot pile up.
const NEGLIGIBLE: f32 = 1e-5;

impl World {
    /// Gives the playbacks that `heir` takes over from the weights that they have in effect, and
    /// fades them. A clip takes over from its layer's clips, and a tween from its tweens.
    pub(super) fn fade_layer(&mut self, index: u32, heir: &Running, fade: Fade) {
        let (assets, clock) = (&self.scene.assets, fade.start);
        let Some(animator) = self.scene.animation.animators.get(index) else { return };
        let is_concerned = |other: &Running| {
            let is_tween = |running: &Running| matches!(running.source, Source::Tween(_));
            other.layer == heir.layer && !other.additive && is_tween(other) == is_tween(heir)
        };
        let is_hidden = |direct: &Running| {
            let wins = |other: &&Running| {
                other.weight_at(clock).map_or(other.serial > direct.serial, |w| w > 0.0)
            };
            let rivals =
                animator.playbacks.iter().filter(|other| is_concerned(other) && other.is_active());
            rivals.filter(wins).any(|rival| overlap(direct, rival, assets))
        };
        let is_spent = |other: &&Running| match other.weight_at(clock) {
            _ if !other.is_active() => true,
            Some(weight) => weight < NEGLIGIBLE,
            None => is_hidden(other),
        };
        let spent = animator.playbacks.iter().filter(|other| is_concerned(other)).filter(is_spent);
        let spent: SmallVec<[u64; 8]> = spent.map(|other| other.serial).collect();
        self.end_playbacks(index, false, &|other| spent.contains(&other.serial));

        let animator = self.scene.animation.animators.get_mut(index);
        for other in
            animator.into_iter().flat_map(|a| &mut a.playbacks).filter(|other| is_concerned(other))
        {
            other.start_fade(fade);
        }
    }
}

/// Whether two playbacks drive anything in common.
fn overlap(first: &Running, second: &Running, assets: &Assets) -> bool {
    let (mut ours, mut theirs) = (Layers::new(), Layers::new());
    first.layers(assets, 0, |layer| ours.push(layer));
    second.layers(assets, 0, |layer| theirs.push(layer));
    let lanes = |layer: &Layer<'_>, part| layer.group(part).map_or(0, |(_, lanes)| lanes);
    let same = |a: &Binding, b: &Binding| (a.owner, a.identity) == (b.owner, b.identity);
    first.bindings().iter().any(|a| second.bindings().iter().any(|b| same(a, b)))
        || first.poses
            && second.poses
            && ours.iter().any(|our| {
                our.clip.parts().any(|part| {
                    theirs.iter().any(|their| lanes(our, part) & lanes(their, part) != 0)
                })
            })
}
