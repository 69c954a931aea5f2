//! Adds a playback that has been checked to those of its entity.

use super::{
    context::Player,
    playback::{Content, Playback, PlaybackId},
};
use crate::{
    animation::{
        clip::nanoseconds,
        sample::{Playlist, Running, Source},
    },
    base::id::{Entity, Kind},
};

impl Player<'_> {
    pub(super) fn launch(
        &mut self,
        entity: Entity,
        playback: &Playback,
        running: Running,
    ) -> PlaybackId {
        let add = |player: &mut Self| player.add_playback(entity, playback, running);
        let is_gradual = playback.cross_fade.is_some_and(|seconds| seconds > 0.0)
            && playback.stop_others != Some(true);
        if is_gradual { add(self) } else { self.marking_jumps(entity.index(), add) }
    }

    fn add_playback(
        &mut self,
        entity: Entity,
        playback: &Playback,
        mut running: Running,
    ) -> PlaybackId {
        let (index, animation) = (entity.index(), &mut *self.animation);
        let started = &mut animation.state_mut(Kind::of(index)).started;
        running.serial = *started;
        *started += 1;
        let id = PlaybackId { root: entity, serial: running.serial };

        let is_plain = playback.weight.is_none() && playback.cross_fade.is_none();
        if playback.stop_others.unwrap_or(playback.subject == Content::Attached && is_plain) {
            self.end_playbacks(index, false, &|_| true);
        }
        let others =
            self.animation.playlists.get(index).map_or(&[][..], |playlist| &playlist.playbacks);
        let is_direct =
            |other: &Running| other.weight.is_none() && !other.additive && other.layer == 0;
        let is_showing =
            |other: &Running| other.poses && other.is_active() && other.head.has_begun();
        let is_first_weighted = running.weight.is_some()
            && !running.additive
            && running.layer == 0
            && playback.cross_fade.is_none()
            && others
                .iter()
                .all(|other| other.layer > 0 || other.additive || other.weight.is_none());
        if running.poses && (others.iter().any(is_showing) || playback.blend_in > 0.0) {
            self.remember_pose(index, &mut running);
            if is_first_weighted {
                // It will blend over what the unweighted playbacks show now, so that becomes the
                // rest.
                self.bake(index, &|other| is_direct(other) && is_showing(other));
            }
        }
        if let Some(seconds) = playback.cross_fade {
            let fade_out = running.fade_in(self.animation.clock(index), nanoseconds(seconds));
            if !running.additive {
                self.fade_layer(index, &running, fade_out);
                if !matches!(running.source, Source::Tween(_)) {
                    self.return_leftovers_under(index, &running, fade_out.length);
                }
            }
        }

        let is_instant = matches!(&playback.subject, Content::Tween(tween) if tween.seconds == 0.0);
        let (clock, playlists) = (self.animation.clock(index), &mut self.animation.playlists);
        if playlists.get(index).is_none() {
            // One that starts with a cross-fade will have others, and its memory stays together if it need not grow.
            playlists
                .insert(index, Playlist::with_room(1 + usize::from(playback.cross_fade.is_some())));
        }
        let poses = running.poses;
        playlists.get_mut(index).expect("just added").insert(running, clock);
        self.animation.set_watched(index, true);
        if poses {
            self.repose(index);
        }
        if is_instant {
            self.write_now(index, id.serial);
        }
        id
    }
}
