use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet, btree_map::Entry},
    sync::Arc,
};

use super::{
    error::{ClipError, Fault, MAX_INDEX},
    exact::ExactKeys,
    group::{Group, GroupKeys, Part},
    jumps::Jumps,
    keys::Curve,
    packed::{PackedKeys, Records},
    reach::{JointReach, reach_of_tracks},
    seconds::{nanoseconds, seconds},
    skeleton::{Bone, Skeleton},
    steps::Steps,
    track::{Attribute, Track},
    track_keys::{TrackKeys, TransformTrack},
    value::{Sample, SampleKind},
};
use crate::base::{asset::Asset, id::bits, math::lanes::LANES};

/// Tracks that play together, with markers and named ranges. Any number of playbacks share it.
///
/// ```
/// use tierra_core::{Clip, Keys, Track, glam::Vec3};
///
/// let rise = Track::translation(0, Keys::linear([0.0, 2.0], [Vec3::ZERO, Vec3::Y]));
/// let clip = Clip::new("rise", [rise])?.with_marker("halfway", 1.0)?;
/// assert_eq!(clip.duration(), 2.0);
/// # Ok::<(), tierra_core::ClipError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Clip {
    name: String,
    duration: f32,
    /// The duration in nanoseconds.
    pub(crate) length: i64,
    /// Its tracks but for the packed ones, in the order of their nodes. The root's are always here.
    pub(crate) listed: Vec<Track>,
    /// How many nodes a rig needs to play it.
    pub(crate) node_count: u32,
    /// The keys of the packed tracks that vary.
    records: Option<Arc<Records>>,
    /// It holds differences, and not poses.
    pub(crate) is_additive: bool,
    pub(crate) steps: Option<Steps>,
    /// In order of time.
    pub(crate) markers: Vec<Marker>,
    ranges: BTreeMap<String, [f32; 2]>,
    /// For each [`LANES`] nodes, their translations, rotations and scales.
    blocks: Vec<Option<Box<[Option<Group>; 3]>>>,
    morphs: BTreeMap<Part, Group>,
    /// How many rows hold one value of each group.
    pub(crate) rows: usize,
    /// Whether some track is not part of a pose.
    pub(crate) has_properties: bool,
    /// Whether some track has an easing that makes a difference.
    pub(crate) is_eased: bool,
    /// The lanes that it drives of each property of each block of nodes.
    lanes: Vec<[u16; 3]>,
    /// By node.
    pub(crate) reach: Vec<JointReach>,
    pub(crate) jumps: Jumps,
    /// Known once it has been added to a prefab.
    pub(crate) skeleton: Option<Arc<Skeleton>>,
}

impl Asset for Clip {
    const KIND: &str = "clip";

    fn same_as(&self, other: &Self) -> bool {
        let same = |a: &Track, b: &Track| a.target() == b.target() && a.curve == b.curve;
        let (ours, theirs) = (self.tracks(), other.tracks());
        (&self.name, self.length, &self.markers, &self.ranges, ours.len())
            == (&other.name, other.length, &other.markers, &other.ranges, theirs.len())
            && ours.iter().zip(&*theirs).all(|(a, b)| same(a, b))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Marker {
    pub name: Arc<str>,
    pub time: i64,
    pub once: bool,
    pub syncs: bool,
}

impl Clip {
    /// Checks `tracks` and lays them out for sampling. Of two that drive the same thing, the later
    /// one counts.
    pub fn new(name: &str, tracks: impl IntoIterator<Item = Track>) -> Result<Self, ClipError> {
        let (mut kept, mut positions) = (Vec::new(), BTreeMap::new());
        for mut track in tracks {
            let morph_target =
                if let Attribute::MorphWeight(target) = track.place { target } else { 0 };
            let fits = (track.node.max(morph_target) < MAX_INDEX).then_some(()).ok_or(Fault::Index);
            fits.and_then(|()| track.curve.prepare())
                .map_err(|fault| fault.of(name, track.label()))?;
            match positions.entry(track.target()) {
                Entry::Occupied(position) => kept[*position.get()] = track,
                Entry::Vacant(position) => {
                    position.insert(kept.len());
                    kept.push(track);
                }
            }
        }
        Ok(Clip::of_checked(name, kept))
    }

    fn of_checked(name: &str, mut kept: Vec<Track>) -> Self {
        kept.sort_by_key(Track::node);
        let duration = kept.iter().flat_map(|t| t.times().last()).fold(0.0, |a, &b| b.max(a));

        let mut parts = BTreeMap::<Part, [Option<&Curve>; LANES]>::new();
        for track in &kept {
            let (node, index) = (track.node, track.node as usize);
            let (part, lane) = match track.place {
                Attribute::Transform(property) => {
                    (Part::Transform { block: index / LANES, property }, index)
                }
                Attribute::MorphWeight(target) => {
                    (Part::Morph { node, block: target as usize / LANES }, target as usize)
                }
                _ => continue,
            };
            parts.entry(part).or_default()[lane % LANES] = Some(&track.curve);
        }
        let mut blocks: Vec<Option<Box<[Option<Group>; 3]>>> = Vec::new();
        let (mut morphs, mut rows, mut times) = (BTreeMap::new(), 0, Default::default());
        for (part, curves) in parts {
            let lanes =
                curves.iter().rfold(0, |bits, curve| bits << 1 | u16::from(curve.is_some()));
            let keys = GroupKeys::Exact(ExactKeys::new(&curves, &mut times));
            let group = Group { lanes, first_row: rows, keys };
            rows += part.kind().width();
            if let Part::Transform { block, property } = part {
                blocks.resize_with(block + 1, || None);
                blocks[block].get_or_insert_default()[property] = Some(group);
            } else {
                morphs.insert(part, group);
            }
        }
        let mut clip = Clip {
            name: name.into(),
            duration,
            length: nanoseconds(duration),
            has_properties: !kept.iter().all(Track::is_pose),
            is_eased: kept.iter().any(|track| track.curve.is_eased()),
            lanes: blocks
                .iter()
                .map(|it| {
                    it.as_deref().map_or([0; 3], |it| {
                        it.each_ref().map(|it| it.as_ref().map_or(0, |it| it.lanes))
                    })
                })
                .collect(),
            reach: reach_of_tracks(&kept),
            jumps: Jumps::default(),
            node_count: kept.last().map_or(0, |track| track.node + 1),
            listed: kept,
            records: None,
            is_additive: false,
            steps: None,
            markers: Vec::new(),
            ranges: BTreeMap::new(),
            blocks,
            morphs,
            rows,
            skeleton: None,
        };
        clip.jumps = Jumps::of(clip.transform_tracks(), duration);
        clip
    }

    /// A copy with these keys for some groups, in place of their tracks.
    pub(super) fn with_packed(&self, groups: impl Iterator<Item = (Part, PackedKeys)>) -> Clip {
        let mut clip = self.clone();
        for (part, keys) in groups {
            let Part::Transform { block, property } = part else { continue };
            if let PackedKeys::Varying { records, .. } = &keys {
                clip.records = Some(records.clone());
            }
            let group = clip.blocks[block].as_mut().and_then(|groups| groups[property].as_mut());
            group.expect("it is one of its parts").keys = GroupKeys::Packed(keys);
            clip.listed.retain(|track| {
                let is_packed = matches!(track.place, Attribute::Transform(own) if own == property);
                !is_packed || track.node == 0 || track.node as usize / LANES != block
            });
        }
        clip.listed.shrink_to_fit();
        clip.reach = reach_of_tracks(&clip.tracks());
        clip.jumps = Jumps::of(clip.transform_tracks(), clip.duration);
        clip
    }

    /// Adds a marker, which sends [`MarkerReached`](crate::MarkerReached) on every lap.
    pub fn with_marker(self, name: &str, seconds: f32) -> Result<Self, ClipError> {
        self.marked(name, seconds, [false, false])
    }

    /// Adds a marker that fires only once in each playback.
    pub fn with_marker_once(self, name: &str, seconds: f32) -> Result<Self, ClipError> {
        self.marked(name, seconds, [true, false])
    }

    /// Adds a marker by which a loop keeps in step with others in a blend space, or when it is
    /// [synced](crate::Playback::synced). Mark each footfall, say as `"left"` and `"right"`. Clips must use the same
    /// names in the same order, but may start anywhere and have any number of strides.
    pub fn with_sync_marker(self, name: &str, seconds: f32) -> Result<Self, ClipError> {
        let mut clip = self.marked(name, seconds, [false, true])?;
        let syncing = clip.markers.iter().filter(|marker| marker.syncs);
        clip.steps =
            Steps::new(syncing.map(|it| (it.time, it.name.clone())).collect(), clip.length);
        Ok(clip)
    }

    /// Names a range, for [`Playback::named_range`](crate::Playback::named_range).
    pub fn with_range(mut self, name: &str, from: f32, to: f32) -> Result<Self, ClipError> {
        if !(from.is_finite() && to.is_finite()) {
            return Err(Fault::Time.of(&self.name, format_args!("range `{name}`")));
        }
        self.ranges.insert(name.into(), [from, to]);
        Ok(self)
    }

    /// This clip's differences from the pose that `reference` has at a time, to be played
    /// [additively](crate::Playback::additive). Where `reference` has no track, this clip's own
    /// value at that time serves.
    pub fn additive(&self, reference: &Clip, seconds: f32) -> Result<Clip, ClipError> {
        if !seconds.is_finite() {
            return Err(Fault::Time.of(&self.name, "reference pose"));
        }
        let reference = reference.tracks();
        let differences = self.rebuilt(|mut track| {
            let same = |other: &&Track| {
                other.target() == track.target() && other.curve.kind == track.curve.kind
            };
            let base = reference.iter().find(same).unwrap_or(&track).curve.sample(seconds);
            let tangent = |rate: Sample| {
                if base.kind == SampleKind::Rotation { rate.minus(&base) } else { rate }
            };
            track.curve.map(|value| value.minus(&base), tangent);
            Some(track)
        })?;
        Ok(Clip { skeleton: self.skeleton.clone(), is_additive: true, ..differences })
    }

    /// The name that it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The time of its last key, in seconds. A clip starts at 0 even if its first key is later.
    pub fn duration(&self) -> f32 {
        self.duration
    }

    /// Its tracks, in the order of their nodes. [Compressed](crate::Prefab::compress_clips) ones are unpacked
    /// for the occasion.
    pub fn tracks(&self) -> Cow<'_, [Track]> {
        let mut tracks = Cow::Borrowed(&self.listed[..]);
        for (node, property, keys) in self.packed_tracks() {
            tracks.to_mut().push(Track::transform(node, property, keys.to_curve()));
        }
        if let Cow::Owned(tracks) = &mut tracks {
            tracks.sort_by_key(Track::node);
        }
        tracks
    }

    /// The node of each track, in any order. It unpacks nothing.
    pub fn driven_nodes(&self) -> impl Iterator<Item = u32> {
        self.listed.iter().map(Track::node).chain(self.packed_tracks().map(|track| track.0))
    }

    /// The node, property and keys of each track that is not listed.
    pub(crate) fn packed_tracks(&self) -> impl Iterator<Item = (u32, usize, TrackKeys<'_>)> {
        let groups =
            (0..self.blocks.len()).flat_map(|block| (0..3).map(move |property| (block, property)));
        let packed = groups.filter_map(|(block, property)| {
            let group = self.transform_groups(block)[property].as_ref()?;
            let GroupKeys::Packed(keys) = &group.keys else { return None };
            let kind = Part::Transform { block, property }.kind();
            let track = move |lane| {
                ((block * LANES + lane) as u32, property, TrackKeys::Packed(keys, lane, kind))
            };
            Some(bits(group.lanes.into()).map(track))
        });
        packed.flatten().filter(|track| track.0 != 0)
    }

    /// The tracks that move nodes, each with a number for [`Clip::transform_track`].
    pub(crate) fn transform_tracks(&self) -> impl Iterator<Item = (u32, TransformTrack<'_>)> {
        let listed = (0..)
            .zip(&self.listed)
            .filter_map(|(at, track)| Some((at, TransformTrack::of(track)?)));
        listed.chain(self.packed_tracks().map(|(node, property, keys)| {
            let number = self.listed.len() as u32 + 3 * node + property as u32;
            (number, TransformTrack { node, property: Some(property), keys })
        }))
    }

    pub(crate) fn transform_track(&self, number: u32) -> Option<TransformTrack<'_>> {
        let Some(packed) = number.checked_sub(self.listed.len() as u32) else {
            return TransformTrack::of(&self.listed[number as usize]);
        };
        let (node, property) = (packed / 3, packed as usize % 3);
        Some(TransformTrack {
            node,
            property: Some(property),
            keys: self.transform_keys(node, property)?,
        })
    }

    /// The names and times of its markers, in order of time.
    pub fn markers(&self) -> impl Iterator<Item = (&str, f32)> {
        self.markers.iter().map(|marker| (&*marker.name, seconds(marker.time)))
    }

    /// Its named ranges, in the order of their names.
    pub fn ranges(&self) -> impl Iterator<Item = (&str, [f32; 2])> {
        self.ranges.iter().map(|(name, range)| (&**name, *range))
    }

    /// The time of a key, for some nanoseconds. From its end on, that is exactly the duration.
    #[inline(always)]
    pub(crate) fn seconds_at(&self, time: i64) -> f32 {
        if time >= self.length { self.duration } else { seconds(time) }
    }

    /// Ties it to a skeleton, unless it was made for one already. `bone` gives `None` for the root
    /// and for nodes that do not exist.
    pub(crate) fn made_for(mut self, id: u64, bone: impl Fn(u32) -> Option<Bone>) -> Self {
        if self.skeleton.is_none() {
            let nodes = BTreeSet::from_iter(self.driven_nodes());
            let driven = nodes.into_iter().filter_map(|node| Some((node, bone(node)?))).collect();
            self.skeleton = Some(Arc::new(Skeleton { id, driven }));
        }
        self
    }

    /// Whether it drives every morph weight that `other` does, and every part of the root's transform or, with
    /// `joints`, of any node's.
    pub(crate) fn covers(&self, other: &Clip, joints: bool) -> bool {
        let (own, theirs) = (self.lanes.as_flattened(), other.lanes.as_flattened());
        let counted = |at: usize| if joints { u16::MAX } else { u16::from(at < 3) };
        let has = |(part, group): (&Part, &Group)| {
            self.morphs.get(part).is_some_and(|own| group.lanes & !own.lanes == 0)
        };
        theirs
            .iter()
            .enumerate()
            .all(|(at, theirs)| theirs & !own.get(at).unwrap_or(&0) & counted(at) == 0)
            && other.morphs.iter().all(has)
    }

    /// Whether it drives the root's transform.
    pub(crate) fn drives_root(&self) -> bool {
        self.lanes.first().is_some_and(|first| first.iter().any(|lanes| lanes & 1 == 1))
    }

    pub(crate) fn has_once_markers(&self) -> bool {
        self.markers.iter().any(|marker| marker.once)
    }

    /// The same name, duration, markers and ranges with other tracks, for no skeleton yet.
    pub(crate) fn rebuilt(
        &self,
        track: impl FnMut(Track) -> Option<Track>,
    ) -> Result<Clip, ClipError> {
        Ok(self.timing(Clip::new(&self.name, self.tracks().iter().cloned().filter_map(track))?))
    }

    /// [`Clip::rebuilt`] with other indices for its nodes, no two the same, and without the tracks
    /// of those that get none. Keys keep their bits, which normalising them again could change.
    pub(crate) fn renumbered(&self, number: impl Fn(u32) -> Option<u32>) -> Clip {
        let moved = |track: &Track| Some(Track { node: number(track.node)?, ..track.clone() });
        self.timing(Clip::of_checked(&self.name, self.tracks().iter().filter_map(moved).collect()))
    }

    /// [`Clip::rebuilt`] with tracks that drive other materials.
    pub(crate) fn with_materials(
        &self,
        other: impl Fn(crate::Handle<crate::Material>) -> crate::Handle<crate::Material>,
    ) -> Clip {
        self.timing(Clip::of_checked(
            &self.name,
            self.tracks().iter().map(|track| track.with_material(&other)).collect(),
        ))
    }

    /// `clip` with this one's duration, markers and ranges.
    pub(crate) fn timing(&self, clip: Clip) -> Clip {
        let (markers, ranges) = (self.markers.clone(), self.ranges.clone());
        let (steps, is_additive) = (self.steps.clone(), self.is_additive);
        Clip {
            duration: self.duration,
            length: self.length,
            markers,
            ranges,
            steps,
            is_additive,
            ..clip
        }
    }

    #[inline(always)]
    pub(crate) fn group(&self, part: Part) -> Option<&Group> {
        match part {
            Part::Transform { block, property } => self.transform_groups(block)[property].as_ref(),
            Part::Morph { .. } => self.morphs.get(&part),
        }
    }

    /// The groups for the translations, rotations and scales of one block of nodes.
    #[inline(always)]
    pub(crate) fn transform_groups(&self, block: usize) -> &[Option<Group>; 3] {
        static NONE: [Option<Group>; 3] = [None, None, None];
        self.blocks.get(block).and_then(Option::as_deref).unwrap_or(&NONE)
    }

    /// Asks for the memory that sampling all transforms at `time` will need.
    #[inline]
    pub(crate) fn request_keys(&self, time: f32) {
        if let Some(records) = &self.records {
            return records.request(time);
        }
        for groups in self.blocks.iter().flatten() {
            for (group, width) in groups.iter().zip([3, 4, 3]) {
                if let Some(Group { keys: GroupKeys::Exact(keys), .. }) = group {
                    keys.request(time, width);
                }
            }
        }
    }

    /// What its groups drive, in the order of their rows.
    pub(crate) fn parts(&self) -> impl Iterator<Item = Part> {
        let blocks = (0..self.blocks.len()).filter(|&block| self.blocks[block].is_some());
        let transforms = blocks
            .flat_map(|block| (0..3).map(move |property| Part::Transform { block, property }));
        transforms.filter(|&part| self.group(part).is_some()).chain(self.morphs.keys().copied())
    }

    /// The keys for the translation (0), rotation (1) or scale (2) of a node.
    pub(crate) fn transform_keys(&self, node: u32, property: usize) -> Option<TrackKeys<'_>> {
        let (block, lane) = (node as usize / LANES, node as usize % LANES);
        let group = self.transform_groups(block)[property]
            .as_ref()
            .filter(|it| it.lanes >> lane & 1 == 1)?;
        if let (GroupKeys::Packed(keys), 1..) = (&group.keys, node) {
            return Some(TrackKeys::Packed(keys, lane, Part::Transform { block, property }.kind()));
        }
        let from = self.listed.partition_point(|track| track.node < node);
        let is_it =
            |track: &&Track| matches!(track.place, Attribute::Transform(own) if own == property);
        Some(TrackKeys::Listed(&self.listed[from..].iter().find(is_it)?.curve))
    }

    fn marked(
        mut self,
        name: &str,
        seconds: f32,
        [once, syncs]: [bool; 2],
    ) -> Result<Self, ClipError> {
        if !(0.0..=self.duration).contains(&seconds) {
            return Err(Fault::Outside.of(&self.name, format_args!("marker `{name}`")));
        }
        let time = nanoseconds(seconds);
        let position = self.markers.partition_point(|marker| marker.time <= time);
        self.markers.insert(position, Marker { name: name.into(), time, once, syncs });
        Ok(self)
    }
}
