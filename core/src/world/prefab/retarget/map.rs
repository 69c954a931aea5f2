//! Which joint of one skeleton stands for which of another.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use super::{body::Body, fit::Fit};
use crate::{
    animation::Clip,
    base::asset::Handle,
    world::prefab::{Prefab, PrefabError},
};

/// Pairs the joints of a *source* prefab, which has clips, with those of a *target* that is to play them: see
/// [`Prefab::match_joints`].
#[derive(Clone, Debug)]
#[must_use]
pub struct JointMap {
    /// The source and the target, as in all arrays here.
    prefabs: [Prefab; 2],
    bodies: [Body; 2],
    /// For nodes of the target, those of the source. No node is in two pairs.
    pairs: BTreeMap<u32, u32>,
}

impl Prefab {
    /// A copy of one of `source`'s clips that moves this prefab alike, for [`Prefab::add_clip`]. It is short for
    /// [`Prefab::match_joints`] and [`JointMap::retarget`].
    pub fn retarget(&self, source: &Prefab, clip: Handle<Clip>) -> Result<Clip, PrefabError> {
        self.match_joints(source).retarget(clip)
    }

    /// Pairs its joints with those of `source`: first those of the same name; then the parts of a body, so that a
    /// `LeftUpLeg` is a `thigh.L`; and then those whose names differ only in a prefix, in letter case, in punctuation or
    /// in how they tell the side.
    ///
    /// ```
    /// use tierra_core::{Prefab, Transform};
    ///
    /// let rig = |names: [&str; 2]| {
    ///     let mut rig = Prefab::new(Transform::IDENTITY);
    ///     for (parent, name) in (0..).zip(names) {
    ///         let joint = rig.add(parent, Transform::IDENTITY).unwrap();
    ///         rig.set_name(joint, name).unwrap();
    ///     }
    ///     rig
    /// };
    /// let map = rig(["ear.L", "tuft"]).match_joints(&rig(["rig:LeftEar", "rig:Bristle"]));
    /// assert!(map.pairs().eq([("rig:LeftEar", "ear.L")]));
    /// assert!(map.unmatched_targets().eq(["tuft"]));
    /// assert_eq!(map.with("rig:Bristle", "tuft")?.unmatched_sources().count(), 0);
    /// # Ok::<(), tierra_core::PrefabError>(())
    /// ```
    pub fn match_joints(&self, source: &Prefab) -> JointMap {
        let prefabs = [source.clone(), self.clone()];
        let bodies @ [theirs, ours] = &prefabs.each_ref().map(Body::of);
        let parts = ours.parts.iter().filter_map(|(role, &node)| Some((node, theirs.get(*role)?)));
        // The shorter spine is spread over the longer.
        let count = ours.spine.len().min(theirs.spine.len());
        let spine = (0..count)
            .map(|at| [ours, theirs].map(|it| it.spine[at * it.spine.len() / count]).into());
        let exact = namesakes(
            prefabs.each_ref().map(|it| it.names().map(|(node, name)| (node, &**name)).collect()),
        );
        let alike = namesakes(
            bodies
                .each_ref()
                .map(|it| (0..).zip(&it.names).filter(|it| !it.1.text.is_empty()).collect()),
        );

        // A joint that has one name in both may yet be another part of each body.
        let role = |body: &Body, node: u32| {
            body.parts.iter().find(|part| *part.1 == node).map(|part| *part.0)
        };
        let agrees = |&(target, source): &(u32, u32)| {
            let roles = [
                role(theirs, source).filter(|&it| ours.get(it).is_some()),
                role(ours, target).filter(|&it| theirs.get(it).is_some()),
            ];
            roles[0] == roles[1]
        };
        let (mut pairs, mut taken) =
            (BTreeMap::from([(Self::ROOT, Self::ROOT)]), BTreeSet::from([Self::ROOT]));
        for (target, source) in
            exact.into_iter().filter(agrees).chain(parts).chain(spine).chain(alike)
        {
            if !pairs.contains_key(&target) && taken.insert(source) {
                pairs.insert(target, source);
            }
        }
        JointMap { bodies: bodies.clone(), prefabs, pairs }
    }
}

/// The target's and the source's nodes that have the same keys. Those that share one pair up in order.
fn namesakes<K: Ord>([source, target]: [Vec<(u32, K)>; 2]) -> Vec<(u32, u32)> {
    let mut known = BTreeMap::<K, VecDeque<u32>>::new();
    target
        .into_iter()
        .filter(|it| it.0 != Prefab::ROOT)
        .for_each(|(node, key)| known.entry(key).or_default().push_back(node));
    let source = source.into_iter().filter(|it| it.0 != Prefab::ROOT);
    source.filter_map(|(node, key)| Some((known.get_mut(&key)?.pop_front()?, node))).collect()
}

impl JointMap {
    /// Pairs the joints with these names, in place of any pairs that they were in.
    pub fn with(self, source: &str, target: &str) -> Result<Self, PrefabError> {
        let (source, mut map) = (self.prefabs[0].node(source)?, self.without(target)?);
        map.pairs.retain(|_, other| *other != source);
        map.pairs.insert(map.prefabs[1].node(target)?, source);
        Ok(map)
    }

    /// Has the target's joint with this name follow nothing but its parent.
    pub fn without(mut self, target: &str) -> Result<Self, PrefabError> {
        self.pairs.remove(&self.prefabs[1].node(target)?);
        Ok(self)
    }

    /// The names of the source's joint and the target's in each pair.
    pub fn pairs(&self) -> impl Iterator<Item = (&str, &str)> {
        let [source, target] = &self.prefabs;
        self.pairs.iter().filter_map(|(&ours, &theirs)| source.name(theirs).zip(target.name(ours)))
    }

    /// The source's named nodes that are left over. Their motion still reaches the paired joints beneath them.
    pub fn unmatched_sources(&self) -> impl Iterator<Item = &str> {
        let paired = BTreeSet::from_iter(self.pairs.values());
        self.prefabs[0]
            .names()
            .filter(move |(node, _)| !paired.contains(node))
            .map(|(_, name)| &**name)
    }

    /// The target's named nodes that are left over. They follow their parents.
    pub fn unmatched_targets(&self) -> impl Iterator<Item = &str> {
        self.prefabs[1]
            .names()
            .filter(|(node, _)| !self.pairs.contains_key(node))
            .map(|(_, name)| &**name)
    }

    /// A copy of one of the source's clips that moves the target alike, for [`Prefab::add_clip`].
    ///
    /// Each bone points where the source's does, whatever the joints' axes and the rest poses, and keeps its length.
    /// Travel is scaled by the length of the legs, or else of all paired bones. Tracks of the source's materials are left
    /// out.
    pub fn retarget(&self, clip: Handle<Clip>) -> Result<Clip, PrefabError> {
        let source = &self.prefabs[0];
        let missing =
            || PrefabError::MissingClip { name: format!("{clip:?}"), known: source.clip_names() };
        let clip = source.assets().get(clip).ok_or_else(missing)?;
        let tracks = Fit::new(&self.prefabs, &self.bodies, &self.pairs).tracks(clip);
        let moved = Clip::new(clip.name(), tracks).ok().filter(|moved| !moved.listed.is_empty());
        moved
            .map(|moved| clip.timing(moved))
            .ok_or_else(|| PrefabError::NoMatch(clip.name().into()))
    }
}
