//! Checks a playback against its entity, and only then starts it.

use std::sync::Arc;

use glam::DAffine3;

use super::{
    context::Player,
    error::{PlayError, duration},
    playback::{AttachedClips, Content, Playback, PlaybackId, Range},
    resolved::Resolved,
};
use crate::{
    animation::{
        clip::{
            Clip, JointMask, Sample, SampleKind, TransformTrack, Tween, TweenClip, nanoseconds,
        },
        sample::{
            BoundTrack, Extraction, LoopMode, Rig, RigNodes, RootMotion, Running, Source,
            TrackTarget,
        },
    },
    base::{id::Entity, math::Transform},
    ecs::reflection::PropertyError,
};

impl Player<'_> {
    pub fn play(&mut self, entity: Entity, playback: &Playback) -> Result<PlaybackId, PlayError> {
        let running = self.prepare(entity, playback)?;
        Ok(self.launch(entity, playback, running))
    }

    /// Starts a playback on each of `entities`, which are `top` and some beneath it, or on none.
    pub fn play_on_each(
        &mut self,
        top: Entity,
        mut entities: Vec<Entity>,
        playback: &Playback,
    ) -> Result<Vec<PlaybackId>, PlayError> {
        entities.retain(|&entity| {
            (playback.subject != Content::Attached || self.get::<AttachedClips>(entity).is_some())
                && !(self.time.in_step && entity.is_cosmetic() && !top.is_cosmetic())
        });
        let mut prepared = Vec::with_capacity(entities.len());
        for entity in entities {
            match self.prepare(entity, playback) {
                // A cosmetic entity must not decide whether the simulation's request succeeds.
                Err(_) if entity.is_cosmetic() && !top.is_cosmetic() => {}
                running => prepared.push((entity, running?)),
            }
        }
        let launch = |(entity, running)| self.launch(entity, playback, running);
        Ok(prepared.into_iter().map(launch).collect())
    }

    fn prepare(&mut self, entity: Entity, playback: &Playback) -> Result<Running, PlayError> {
        self.with_resolved(|player, resolved| player.prepare_with(resolved, entity, playback))
    }

    fn prepare_with(
        &self,
        resolved: &mut Resolved,
        entity: Entity,
        playback: &Playback,
    ) -> Result<Running, PlayError> {
        let index = self.hierarchy.index(entity)?;
        let source = self.source(resolved, entity, &playback.subject)?;
        source.check(entity, self.assets)?;
        let range = self.range(entity, &source, &playback.range)?;
        let mut running = playback.start(source, range, self.assets)?;
        running.poses =
            self.animation.rigs.get(index).is_some() && !matches!(running.source, Source::Tween(_));
        let bindings = self.bind_tracks(resolved, entity, &running, playback)?;
        let motion = playback
            .root_motion
            .map(|motion| self.extraction(entity, &running.source, motion))
            .transpose()?;
        let counts_markers =
            running.source.clips(self.assets).any(|(_, clip)| clip.has_once_markers());
        if !bindings.is_empty() || motion.is_some() || counts_markers {
            let extras = running.extras_mut();
            (extras.bindings, extras.motion, extras.fired) =
                (bindings, motion, counts_markers.then(Vec::new));
        }
        Ok(running)
    }

    fn source(
        &self,
        resolved: &mut Resolved,
        entity: Entity,
        subject: &Content,
    ) -> Result<Source, PlayError> {
        Ok(match (subject.plain_source()?, subject) {
            (Some(source), _) => source,
            (_, Content::Tween(tween)) => {
                Source::Tween(Arc::new(self.tween_clip(resolved, entity, tween)?))
            }
            _ => Source::Together(
                self.get::<AttachedClips>(entity).map_or(&[][..], |all| &all.clips).into(),
            ),
        })
    }

    fn tween_clip(
        &self,
        resolved: &mut Resolved,
        entity: Entity,
        tween: &Tween,
    ) -> Result<TweenClip, PlayError> {
        duration("duration", tween.seconds)?;
        if tween.easing.is_some_and(|easing| easing.is_custom()) {
            return Err(PlayError::CustomEasing);
        }
        let (mut tween, track) = (tween.clone(), tween.track());
        let place = (entity, self.owner_of(entity, &track)?);
        let present = self.read_track(resolved, place, &track)?;
        let from = *tween.from.get_or_insert(present);
        if from.kind != present.kind {
            let (actual, asked) = (present.kind.name(), from.kind.name());
            return Err(PropertyError::WrongType { path: tween.path, actual, asked }.into());
        }
        Ok(tween.try_into()?)
    }

    fn range(&self, entity: Entity, source: &Source, range: &Range) -> Result<[i64; 2], PlayError> {
        let [from, to] = match range {
            Range::Whole => return Ok([0, i64::MAX]),
            Range::Seconds(range) => *range,
            Range::Named(name) => {
                let attached =
                    self.get::<AttachedClips>(entity).into_iter().flat_map(|all| &all.ranges);
                let own = source.clips(self.assets).flat_map(|(_, clip)| clip.ranges());
                let all: Vec<_> =
                    attached.map(|(name, range)| (&**name, *range)).chain(own).collect();
                let known = || all.iter().map(|range| range.0.into()).collect();
                let missing = || PlayError::MissingRange { name: name.clone(), known: known() };
                all.iter().find(|range| range.0 == name).ok_or_else(missing)?.1
            }
        };
        let duration = match source {
            _ if source.is_phased() => 1.0,
            _ => source.clips(self.assets).fold(0.0, |most, (_, clip)| clip.duration().max(most)),
        };
        if from.is_nan() || to.is_nan() {
            Err(PlayError::NotFinite("range"))
        } else if from.min(to) > duration || from.max(to) < 0.0 {
            Err(PlayError::RangeOutside { from, to, duration })
        } else {
            Ok([from, to].map(nanoseconds))
        }
    }

    /// Checks the nodes of every track, and binds those that each pass must write.
    fn bind_tracks(
        &self,
        resolved: &mut Resolved,
        entity: Entity,
        running: &Running,
        playback: &Playback,
    ) -> Result<Vec<BoundTrack>, PlayError> {
        let (mut bindings, nodes) = (Vec::new(), self.nodes(entity.index()));
        let rig = self.animation.rigs.get(entity.index());

        for (index, clip) in running.source.clips(self.assets) {
            if let Some(node) =
                clip.node_count.checked_sub(1).filter(|&n| n as usize >= nodes.len())
            {
                let missing = |_| PlayError::MissingNode { clip: clip.name().into(), node };
                return Err(rig.map_or(PlayError::NotARig(entity), missing));
            }
            if let Some(rig) = rig {
                self.check_skeleton((rig, nodes), clip, playback.mask.as_ref())?;
            }
            if running.poses && !clip.has_properties {
                continue;
            }
            for (position, track) in (0..).zip(&clip.listed) {
                let node = nodes.get(track.node).expect("checked above");
                if running.poses && track.is_pose()
                    || !self.contains(node)
                    || playback.mask.as_ref().is_some_and(|mask| !mask.contains(track.node))
                    || playback
                        .root_motion
                        .zip(TransformTrack::of(track))
                        .is_some_and(|(motion, it)| motion.replaces(&it))
                {
                    continue;
                } else if playback.mode == LoopMode::Relative
                    && track.curve.kind == SampleKind::Matrix
                {
                    return Err(PlayError::RelativeMatrix(track.label()));
                }
                let (owner, identity) = (self.owner_of(node, track)?, track.identity);
                let found = self.read_track(resolved, (node, owner), track)?;
                if let Some(path) =
                    resolved.resource_path(&track.place).filter(|_| entity.is_cosmetic())
                {
                    return Err(PlayError::CosmeticWrite { entity, path: path.into() });
                }
                let rest = self
                    .shared_rest([entity, node], owner, identity, playback)
                    .filter(|rest| rest.kind == found.kind);
                bindings.push(BoundTrack {
                    clip: index as u32,
                    track: position,
                    owner,
                    identity,
                    found,
                    rest: rest.unwrap_or(found),
                });
            }
        }
        Ok(bindings)
    }

    /// Each node that a clip drives must have the name that it had in the clip's own prefab, or with
    /// no name the same parent.
    fn check_skeleton(
        &self,
        (rig, nodes): (&Rig, RigNodes<'_>),
        clip: &Clip,
        mask: Option<&JointMask>,
    ) -> Result<(), PlayError> {
        let Some(skeleton) = clip.skeleton.as_ref().filter(|own| own.id != rig.skeleton) else {
            return Ok(());
        };
        for &(node, (parent, ref name)) in &skeleton.driven {
            let Some(entity) = nodes.get(node) else { continue };
            let fits = match name {
                Some(name) => self.name(entity) == Some(name),
                // A joint that the game has taken out of the rig says nothing about it.
                None => self.parent(entity).is_none_or(|above| {
                    nodes.get(parent) == Some(above) || !nodes.iter().any(|node| node == above)
                }),
            };
            if !fits && self.contains(entity) && mask.is_none_or(|mask| mask.contains(node)) {
                let (clip, wanted) = (clip.name().into(), name.as_deref().map(String::from));
                let found = self.name(entity).map(String::from);
                return Err(PlayError::OtherSkeleton { clip, node, wanted, found });
            }
        }
        Ok(())
    }

    /// The rest value that another playback already has for this property, if the new one will
    /// blend with it. They must agree on that.
    fn shared_rest(
        &self,
        [entity, node]: [Entity; 2],
        owner: TrackTarget,
        identity: u64,
        playback: &Playback,
    ) -> Option<Sample> {
        let hosts = [Some(entity), Some(node), self.rig_nodes(node).map(|nodes| nodes.root)];
        let playlists =
            hosts.into_iter().filter_map(|host| self.animation.playlists.get(host?.index()));
        let blends = |other: &&Running| {
            other.weight.is_some() || other.additive || playback.cross_fade.is_some()
        };
        let mut bindings = playlists
            .flat_map(|playlist| &playlist.playbacks)
            .filter(blends)
            .flat_map(Running::bindings);
        bindings
            .find(|other| (other.owner, other.identity) == (owner, identity))
            .map(|other| other.rest)
    }

    fn extraction(
        &self,
        root: Entity,
        source: &Source,
        motion: RootMotion,
    ) -> Result<Extraction, PlayError> {
        let mut frame = DAffine3::IDENTITY;
        if motion.node != 0 {
            self.animation.rigs.get(root.index()).ok_or(PlayError::NotARig(root))?;
            let clip = || source.clip(0, self.assets).map_or("", |clip| clip.name()).into();
            let missing = || PlayError::MissingNode { clip: clip(), node: motion.node };
            let node = self.nodes(root.index()).get(motion.node).ok_or_else(missing)?;
            for above in self.ancestors(node).take_while(|&above| above != root) {
                let authored = Transform::from_trs(self.hierarchy.authored(above.index()));
                frame =
                    DAffine3::from_cols_array(&authored.to_affine().to_cols_array().map(f64::from))
                        * frame;
            }
        }
        let extraction = Extraction { motion, frame };
        frame.inverse().is_finite().then_some(extraction).ok_or(PlayError::NotFinite("root motion"))
    }
}
