use std::collections::BTreeMap;

use super::{
    group::Group,
    track::{Interpolation, Property, Track},
};
use crate::{asset::Asset, math::lanes::LANES};

/// A clip may drive nodes and morph targets with indices below this.
const MAX_INDEX: u32 = 1 << 24;
/// Clocks count nanoseconds in 64 bits, so keys must lie within about 30 years.
const MAX_SECONDS: f32 = 1e9;

/// Tracks that play together. It is immutable, and any number of playbacks share it.
///
/// ```
/// use tierra_core::{Clip, Keys, Track, glam::Vec3};
///
/// let rise = Track::translation(0, Keys::linear([0.0, 2.0], [Vec3::ZERO, Vec3::Y]));
/// assert_eq!(Clip::new("rise", [rise])?.duration(), 2.0);
/// # Ok::<(), tierra_core::ClipError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Clip {
    name: String,
    duration: f32,
    tracks: Vec<Track>,
    /// For each [`LANES`] nodes, their translations, rotations and scales.
    blocks: Vec<Option<Box<[Option<Group>; 3]>>>,
    /// By node, for each [`LANES`] of its morph targets.
    morphs: BTreeMap<(u32, usize), Group>,
}

impl Asset for Clip {
    const KIND: &str = "clip";
}

/// Why some tracks do not make a [`Clip`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("clip `{clip}`, {track}: {fault}")]
pub struct ClipError {
    clip: String,
    track: String,
    fault: Fault,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
enum Fault {
    #[error("there are no keys")]
    Empty,
    #[error("there are {0} times but {1} values")]
    Mismatch(usize, usize),
    #[error("key {0} is infinite, NaN or more than {MAX_SECONDS} s away")]
    NotFinite(usize),
    #[error("key {0} is earlier than the one before it")]
    Unsorted(usize),
    #[error("key {0} is a quaternion of length zero")]
    NoRotation(usize),
    #[error("indices must be below {MAX_INDEX}")]
    Index,
}

impl Clip {
    /// Checks `tracks` and lays them out for sampling. Of two that drive the same thing, the later
    /// one counts.
    pub fn new(name: &str, tracks: impl IntoIterator<Item = Track>) -> Result<Self, ClipError> {
        let mut by_target = BTreeMap::new();
        for mut track in tracks {
            let target = track.target;
            let fail = |fault| ClipError { clip: name.into(), track: target.to_string(), fault };
            check(&track).and_then(|()| normalise(&mut track)).map_err(fail)?;
            by_target.insert(target, track);
        }
        let tracks: Vec<Track> = by_target.into_values().collect();
        let duration = tracks.iter().flat_map(|t| t.times.last()).fold(0.0, |a, &b| b.max(a));

        type Lanes<'a> = [Option<&'a Track>; LANES];
        let mut transforms = BTreeMap::<(usize, usize), Lanes>::new();
        let mut morphs = BTreeMap::<(u32, usize), Lanes>::new();
        for track in &tracks {
            let node = track.node() as usize;
            let (lanes, lane) = match track.target.property {
                Property::Translation => (transforms.entry((node / LANES, 0)).or_default(), node),
                Property::Rotation => (transforms.entry((node / LANES, 1)).or_default(), node),
                Property::Scale => (transforms.entry((node / LANES, 2)).or_default(), node),
                Property::MorphWeight(target) => {
                    let target = target as usize;
                    (morphs.entry((track.node(), target / LANES)).or_default(), target)
                }
            };
            lanes[lane % LANES] = Some(track);
        }
        let mut blocks: Vec<Option<Box<[Option<Group>; 3]>>> = Vec::new();
        for ((block, property), lanes) in transforms {
            blocks.resize_with(block + 1, || None);
            blocks[block].get_or_insert_default()[property] = Some(Group::new(&lanes));
        }
        let morphs = morphs.into_iter().map(|(key, lanes)| (key, Group::new(&lanes))).collect();
        Ok(Clip { name: name.into(), duration, tracks, blocks, morphs })
    }

    /// The name that it was given.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The time of its last key, in seconds. A clip starts at 0 even if its first key is later.
    pub fn duration(&self) -> f32 {
        self.duration
    }

    /// Its tracks, in the order of their nodes.
    pub fn tracks(&self) -> &[Track] {
        &self.tracks
    }

    /// The translations (0), rotations (1) or scales (2) of the nodes of `block`.
    #[inline(always)]
    pub(super) fn group(&self, block: usize, property: usize) -> Option<&Group> {
        self.blocks.get(block)?.as_ref()?[property].as_ref()
    }

    #[inline]
    pub(super) fn morph_group(&self, node: u32, block: usize) -> Option<&Group> {
        self.morphs.get(&(node, block))
    }
}

fn check(track: &Track) -> Result<(), Fault> {
    let morph_target = match track.target.property {
        Property::MorphWeight(target) => target,
        _ => 0,
    };
    let keys = track.values.chunks(track.key_width());
    if track.node().max(morph_target) >= MAX_INDEX {
        return Err(Fault::Index);
    } else if keys.len() != track.times.len() {
        return Err(Fault::Mismatch(track.times.len(), keys.len()));
    } else if track.times.is_empty() {
        return Err(Fault::Empty);
    }
    for (i, (time, key)) in track.times.iter().zip(keys).enumerate() {
        if !(time.abs() <= MAX_SECONDS && key.iter().all(|value| value.is_finite())) {
            return Err(Fault::NotFinite(i));
        } else if i > 0 && *time < track.times[i - 1] {
            return Err(Fault::Unsorted(i));
        }
    }
    Ok(())
}

/// Makes rotation keys of unit length. Cubic ones are left alone: their samples are normalised.
fn normalise(track: &mut Track) -> Result<(), Fault> {
    if track.target.property != Property::Rotation {
        return Ok(());
    }
    let (width, cubic) = (track.key_width(), track.interpolation == Interpolation::Cubic);
    for (i, key) in track.values.chunks_mut(width).enumerate() {
        let value = if cubic { &mut key[4..8] } else { key };
        let length = value.iter().map(|&c| f64::from(c) * f64::from(c)).sum::<f64>().sqrt();
        if length < 1e-6 {
            return Err(Fault::NoRotation(i));
        } else if !cubic {
            value.iter_mut().for_each(|c| *c = (f64::from(*c) / length) as f32);
        }
    }
    Ok(())
}
