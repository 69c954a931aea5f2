//! Root motion: the travel of one joint, taken out of the pose and given to the rig's root.
//!
//! glam's `f64` types have no SIMD back ends, so they give the same bits everywhere.

use glam::{DAffine3, DQuat, DVec3, Vec3};
use serde::{Deserialize, Serialize};

use crate::animation::clip::{Floats, Sample, SampleKind, TransformTrack};

/// Which motion a playback takes out of its pose: see
/// [`Playback::root_motion`](crate::Playback::root_motion).
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct RootMotion {
    pub(crate) node: u32,
    vertical: bool,
    turning: bool,
    pub(crate) applied: bool,
}

impl RootMotion {
    /// The travel of a node, such as the hips, across the XZ plane of the rig's root. For node 0,
    /// the root itself, it is the travel along all three axes.
    pub fn new(node: u32) -> Self {
        RootMotion { node, vertical: node == 0, turning: false, applied: true }
    }

    /// Takes the travel along Y too.
    pub fn vertical(self) -> Self {
        RootMotion { vertical: true, ..self }
    }

    /// Takes the node's turning about Y too.
    pub fn turning(self) -> Self {
        RootMotion { turning: true, ..self }
    }

    /// Leaves the root where it is, for the game to move by each
    /// [`RootMoved`](crate::RootMoved).
    pub fn unapplied(self) -> Self {
        RootMotion { applied: false, ..self }
    }

    /// Whether it leaves nothing of `track`, which moves the root itself.
    pub(crate) fn replaces(&self, track: &TransformTrack<'_>) -> bool {
        track.property.is_some_and(|property| self.takes(property))
            && self.node == 0
            && track.node == 0
    }

    fn takes(&self, property: usize) -> bool {
        property == 0 || property == 1 && self.turning
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Extraction {
    pub motion: RootMotion,
    /// Takes the space of the node's parent to that of the root.
    pub frame: DAffine3,
}

fn point(sample: &Sample) -> DVec3 {
    Vec3::from_floats(sample).as_dvec3()
}

fn rotation(sample: &Sample) -> DQuat {
    DQuat::from_array(sample.first().map(f64::from))
}

impl Extraction {
    /// Whether it takes from the translation (0), rotation (1) or scale (2).
    pub(crate) fn takes(&self, property: usize) -> bool {
        self.motion.takes(property)
    }

    pub(crate) fn takes_from(&self, track: &TransformTrack<'_>) -> bool {
        track.property.is_some_and(|property| self.takes(property))
            && track.node == self.motion.node
    }

    /// What stays of the node's `value`, given that at the start of the range.
    pub(crate) fn remainder(&self, value: &Sample, start: &Sample) -> Sample {
        if value.kind == SampleKind::Rotation {
            let (sine, cosine) = self.turn(value, start);
            let undo = DQuat::from_vec4((self.up() * -sine).extend(cosine));
            return (undo * rotation(value)).as_quat().to_floats();
        }
        let taken = self.frame.transform_vector3(point(value) - point(start)) * self.axes();
        (point(value) - self.frame.matrix3.inverse() * taken).as_vec3().to_floats()
    }

    pub(crate) fn axes(&self) -> DVec3 {
        DVec3::new(1.0, f64::from(self.motion.vertical), 1.0)
    }

    /// The root's Y axis in the space of the node's parent, as an axis of rotation.
    fn up(&self) -> DVec3 {
        let axes = self.frame.matrix3;
        (axes.inverse().y_axis * axes.determinant()).normalize_or(DVec3::Y)
    }

    /// The sine and cosine of half the angle turned about Y.
    pub(crate) fn turn(&self, value: &Sample, start: &Sample) -> (f64, f64) {
        let turned = rotation(value) * rotation(start).conjugate();
        let half = glam::DVec2::new(turned.xyz().dot(self.up()), turned.w);
        half.normalize_or(glam::DVec2::Y).into()
    }
}
