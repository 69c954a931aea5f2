//! Entities, vectors and transforms as C sees them.

use bytemuck::{Pod, Zeroable};
use tierra_core::{
    Entity, Transform,
    glam::{Affine3A, Quat, Vec3},
};

use crate::status::{Outcome, TierraStatus::TierraErrorStale, fail};

/// The id of a node in a world. It is never 0, and once its entity is despawned it finds nothing. It is the same on
/// every machine, so it may be kept in a component.
pub type TierraEntity = u64;

/// A point, a direction or a scale.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct TierraVec3 {
    pub x: f32,
    pub y: f32,
    pub z: f32,
}

/// A rotation. A world brings it to unit length, and refuses one of no length.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct TierraQuat {
    pub x: f32,
    pub y: f32,
    pub z: f32,
    pub w: f32,
}

/// Where a node is relative to its parent: scaled, then rotated, then translated.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct TierraTransform {
    pub translation: TierraVec3,
    pub rotation: TierraQuat,
    pub scale: TierraVec3,
}

/// An affine matrix, as its four columns.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[allow(missing_docs, reason = "the names say it all")]
pub struct TierraMatrix {
    pub x_axis: TierraVec3,
    pub y_axis: TierraVec3,
    pub z_axis: TierraVec3,
    pub translation: TierraVec3,
}

/// The transform that changes nothing.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_identity() -> TierraTransform {
    Transform::IDENTITY.into()
}

#[inline]
pub(crate) fn entity(bits: TierraEntity) -> Outcome<Entity> {
    Entity::from_bits(bits).map_or_else(
        || fail(TierraErrorStale, format_args!("{bits} is not the id of an entity")),
        Ok,
    )
}

/// 0 is none.
pub(crate) fn optional_entity(bits: TierraEntity) -> Outcome<Option<Entity>> {
    (bits != 0).then(|| entity(bits)).transpose()
}

impl From<Vec3> for TierraVec3 {
    #[inline]
    fn from(Vec3 { x, y, z }: Vec3) -> Self {
        TierraVec3 { x, y, z }
    }
}

impl From<TierraVec3> for Vec3 {
    #[inline]
    fn from(TierraVec3 { x, y, z }: TierraVec3) -> Self {
        Vec3 { x, y, z }
    }
}

impl From<TierraQuat> for Quat {
    #[inline]
    fn from(TierraQuat { x, y, z, w }: TierraQuat) -> Self {
        Quat::from_xyzw(x, y, z, w)
    }
}

impl From<Transform> for TierraTransform {
    #[inline]
    fn from(Transform { translation, rotation, scale }: Transform) -> Self {
        let [x, y, z, w] = rotation.to_array();
        TierraTransform {
            translation: translation.into(),
            rotation: TierraQuat { x, y, z, w },
            scale: scale.into(),
        }
    }
}

impl From<TierraTransform> for Transform {
    #[inline]
    fn from(TierraTransform { translation, rotation, scale }: TierraTransform) -> Self {
        Transform {
            translation: translation.into(),
            rotation: rotation.into(),
            scale: scale.into(),
        }
    }
}

impl From<Affine3A> for TierraMatrix {
    #[inline]
    fn from(matrix: Affine3A) -> Self {
        let [x_axis, y_axis, z_axis, translation] =
            matrix.to_cols_array_2d().map(|it| Vec3::from(it).into());
        TierraMatrix { x_axis, y_axis, z_axis, translation }
    }
}
