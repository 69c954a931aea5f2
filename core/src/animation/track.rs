use std::fmt;

use glam::{Quat, Vec3};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Interpolation {
    Step,
    Linear,
    Cubic,
}

/// Values at times, in seconds, and how to get from one to the next. Times must not decrease; a
/// repeated time is a jump. Outside the keys, the nearest one holds.
#[derive(Clone, Debug)]
pub struct Keys<T> {
    interpolation: Interpolation,
    times: Vec<f32>,
    /// For cubic keys, three to a key.
    values: Vec<T>,
}

impl<T> Keys<T> {
    /// Each value holds until the next key.
    pub fn step(times: impl Into<Vec<f32>>, values: impl Into<Vec<T>>) -> Self {
        Keys { interpolation: Interpolation::Step, times: times.into(), values: values.into() }
    }

    /// Straight lines between keys; for rotations, the shorter arc at an even pace.
    pub fn linear(times: impl Into<Vec<f32>>, values: impl Into<Vec<T>>) -> Self {
        Keys { interpolation: Interpolation::Linear, times: times.into(), values: values.into() }
    }

    /// A Hermite spline. Each key is `[in-tangent, value, out-tangent]`, tangents being per second.
    pub fn cubic(times: impl Into<Vec<f32>>, keys: impl Into<Vec<[T; 3]>>) -> Self {
        let values = keys.into().into_flattened();
        Keys { interpolation: Interpolation::Cubic, times: times.into(), values }
    }

    fn into_track<const N: usize>(self, target: Target, floats: fn(T) -> [f32; N]) -> Track {
        let values = self.values.into_iter().flat_map(floats).collect();
        Track { target, interpolation: self.interpolation, times: self.times, values }
    }
}

/// What a track drives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Target {
    pub node: u32,
    pub property: Property,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Property {
    Translation,
    Rotation,
    Scale,
    MorphWeight(u32),
}

impl Property {
    /// The floats in one value.
    pub fn width(self) -> usize {
        match self {
            Property::Translation | Property::Scale => 3,
            Property::Rotation => 4,
            Property::MorphWeight(_) => 1,
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.property {
            Property::Translation => write!(f, "translation"),
            Property::Rotation => write!(f, "rotation"),
            Property::Scale => write!(f, "scale"),
            Property::MorphWeight(target) => write!(f, "morph weight {target}"),
        }?;
        write!(f, " of node {}", self.node)
    }
}

/// Keys for one property of one node, which is named by its index in the rig's prefab.
#[derive(Clone, Debug)]
pub struct Track {
    pub(super) target: Target,
    pub(super) interpolation: Interpolation,
    pub(super) times: Vec<f32>,
    pub(super) values: Vec<f32>,
}

impl Track {
    /// Moves a node.
    pub fn translation(node: u32, keys: Keys<Vec3>) -> Self {
        keys.into_track(Target { node, property: Property::Translation }, |v| v.to_array())
    }

    /// Turns a node. The keys need not be of unit length.
    pub fn rotation(node: u32, keys: Keys<Quat>) -> Self {
        keys.into_track(Target { node, property: Property::Rotation }, |q| q.to_array())
    }

    /// Scales a node.
    pub fn scale(node: u32, keys: Keys<Vec3>) -> Self {
        keys.into_track(Target { node, property: Property::Scale }, |v| v.to_array())
    }

    /// Drives the weight of one morph target of a node's mesh.
    pub fn morph_weight(node: u32, target: u32, keys: Keys<f32>) -> Self {
        keys.into_track(Target { node, property: Property::MorphWeight(target) }, |weight| [weight])
    }

    /// The node that it drives.
    pub fn node(&self) -> u32 {
        self.target.node
    }

    /// The times of its keys.
    pub fn times(&self) -> &[f32] {
        &self.times
    }

    /// The floats of one key: its value, or its in-tangent, value and out-tangent.
    pub(super) fn key_width(&self) -> usize {
        self.target.property.width()
            * if self.interpolation == Interpolation::Cubic { 3 } else { 1 }
    }
}
