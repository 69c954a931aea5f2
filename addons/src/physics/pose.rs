//! Between the hierarchy's matrices and rapier's poses, which have no scale.
//!
//! glam's `f64` types have no SIMD back ends, so the arithmetic here gives the same bits everywhere.

use rapier3d::math::{Pose, Rotation, Vector};
use tierra_core::{
    Entity, Transform, World,
    glam::{Affine3A, DAffine3, DQuat, Quat, Vec3},
};

use super::{
    PhysicsError,
    error::{Check, SIGNED, SIZE},
};

/// Scales that differ by less than this share of themselves differ only by rounding.
const SCALE_TOLERANCE: f32 = 1e-4;

pub(super) fn to_rapier(vector: Vec3) -> Vector {
    Vector::from_array(vector.to_array())
}

pub(super) fn from_rapier(vector: Vector) -> Vec3 {
    Vec3::from_array(vector.to_array())
}

pub(super) fn is_close(first: f32, second: f32) -> bool {
    (first - second).abs() <= SCALE_TOLERANCE * first.abs()
}

pub(super) fn is_same_scale(first: Vec3, second: Vec3) -> bool {
    (0..3).all(|axis| is_close(first[axis], second[axis]))
}

pub(super) fn is_even(scale: Vec3) -> bool {
    is_same_scale(scale.abs(), Vec3::splat(scale.x.abs()))
}

pub(super) fn world_matrix(world: &World, entity: Entity) -> Affine3A {
    world.world_transform(entity).expect("a query or a link has just given the entity")
}

/// The pose and the scale of a matrix.
pub(super) fn split(entity: Entity, matrix: Affine3A) -> Result<(Pose, Vec3), PhysicsError> {
    let check = Check(Some(entity));
    check.vector("position", matrix.translation.into(), SIGNED)?;
    let transform = Transform::from_affine(matrix).ok_or(PhysicsError::Sheared(entity))?;
    check.vector("scale", transform.scale.abs(), SIZE)?;
    let rotation = Rotation::from_array(transform.rotation.to_array());
    Ok((Pose::from_parts(to_rapier(transform.translation), rotation), transform.scale))
}

/// The matrix of `entity` relative to the pose of its ancestor `body`, which has this `scale`. It
/// is made from local transforms, so no rounding changes it while the body moves.
pub(super) fn within(world: &World, entity: Entity, body: Entity, scale: Vec3) -> Affine3A {
    let path = [entity].into_iter().chain(world.ancestors(entity)).take_while(|&e| e != body);
    let locals = path.filter_map(|entity| world.transform(entity).ok());
    let relative =
        locals.fold(DAffine3::IDENTITY, |below, up| up.to_affine().as_daffine3() * below);
    (DAffine3::from_scale(scale.as_dvec3()) * relative).as_affine3a()
}

/// Puts an entity, of this `scale` in the world, at `pose`. Its local scale stays as it is.
pub(super) fn place(world: &mut World, entity: Entity, pose: &Pose, scale: Vec3) -> Option<()> {
    let (local, parent) = (world.transform(entity).ok()?, world.parent(entity));
    let mut wanted = Transform::from_translation(from_rapier(pose.translation))
        .with_rotation(Quat::from_array(pose.rotation.to_array()));
    if parent.is_some() || local.scale.min_element() < 0.0 {
        let parent = parent.map_or(Affine3A::IDENTITY, |parent| world_matrix(world, parent));
        let unscaled = parent.as_daffine3().inverse()
            * wanted.with_scale(scale).to_affine().as_daffine3()
            * DAffine3::from_scale(local.scale.as_dvec3().recip());
        let matrix = unscaled.matrix3;
        let [x, y, z] = [matrix.x_axis, matrix.y_axis, matrix.z_axis].map(|axis| axis.normalize());
        let rotation = DQuat::from_rotation_axes(x, y, z).normalize();
        wanted = Transform::from_translation(unscaled.translation.as_vec3())
            .with_rotation(rotation.as_quat());
    }
    world.set_transform(entity, wanted.with_scale(local.scale)).ok()
}
