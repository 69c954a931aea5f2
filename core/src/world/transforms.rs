use glam::{Affine3A, Quat, Vec3};
use tierra_jobs::with_standard_floats;

use super::World;
use crate::{
    hierarchy::EntityError,
    id::Entity,
    math::{
        Transform,
        trs::{self, Matrix, ROTATION, SCALE, TRANSLATION},
    },
    scene::Scene,
    storage::Dormancy,
};

impl World {
    /// An entity's transform relative to its parent, as animated.
    #[inline]
    pub fn transform(&self, entity: Entity) -> Result<Transform, EntityError> {
        let index = self.scene.hierarchy.index(entity)?;
        Ok(Transform::from_trs(self.scene.hierarchy.posed_local(index, &self.poses())))
    }

    /// An entity's transform relative to the world. It is never out of date.
    ///
    /// After [`World::propagate`] this is a look-up. After an edit it costs the entity's depth.
    #[inline]
    pub fn world_transform(&self, entity: Entity) -> Result<Affine3A, EntityError> {
        Ok(Affine3A::from_cols_array(&self.matrix(entity)?))
    }

    /// The world transform that [`World::propagate`] stored, which evaluates nothing: `None` for a
    /// despawned entity, for one that the [level of detail](World::set_animation_lod) left out, and
    /// whenever anything has changed since.
    #[inline]
    pub fn stored_transform(&self, entity: Entity) -> Option<Affine3A> {
        let address = self.scene.hierarchy.address(entity).ok()?;
        if !self.is_propagated() || self.scene.hierarchy.store.was_skipped(address) {
            return None;
        }
        Some(Affine3A::from_cols_array(&self.scene.hierarchy.store.world(address)))
    }

    /// Sets an entity's transform relative to its parent. Clips override the parts that they drive.
    #[inline]
    pub fn set_transform(
        &mut self,
        entity: Entity,
        transform: Transform,
    ) -> Result<(), EntityError> {
        let written = self.write_local(entity, 0, transform.to_trs());
        written.map_err(|error| explain(error, transform.rotation))
    }

    /// Sets only the translation.
    #[inline]
    pub fn set_translation(
        &mut self,
        entity: Entity,
        translation: Vec3,
    ) -> Result<(), EntityError> {
        self.write_local(entity, TRANSLATION, translation.to_array())
    }

    /// Sets only the rotation, at unit length.
    #[inline]
    pub fn set_rotation(&mut self, entity: Entity, rotation: Quat) -> Result<(), EntityError> {
        let unit = trs::to_unit(rotation.to_array()).unwrap_or([f32::NAN; 4]);
        self.write_local(entity, ROTATION, unit).map_err(|error| explain(error, rotation))
    }

    /// Sets only the scale.
    #[inline]
    pub fn set_scale(&mut self, entity: Entity, scale: Vec3) -> Result<(), EntityError> {
        self.write_local(entity, SCALE, scale.to_array())
    }

    /// Gives an entity the local transform that puts it at `world`.
    pub fn set_world_transform(
        &mut self,
        entity: Entity,
        world: Affine3A,
    ) -> Result<(), EntityError> {
        self.scene.hierarchy.index(entity)?;
        if !world.is_finite() {
            return Err(EntityError::NotFinite(Some(entity)));
        }
        let local = self.local_for(entity, world.to_cols_array(), self.parent(entity))?;
        self.set_transform(entity, local)
    }

    /// Samples the rigs and stores every world transform that is out of date, in parallel. A frame
    /// does this before drawing. It changes no result, only what reading costs.
    pub fn propagate(&mut self) {
        self.propagate_with(Dormancy::Skip);
    }

    /// `dormancy` counts only if there is a level of detail.
    pub(super) fn propagate_with(&mut self, dormancy: Dormancy) {
        profiling::scope!("propagate");
        self.follow_clips();
        if self.scene.animation.lod.is_some() {
            self.prepare_detail(dormancy);
        }
        let Scene { hierarchy, animation, assets, .. } = &mut self.scene;
        let level = self.simd.1;
        hierarchy.prepare_sweep(&self.pool);
        with_standard_floats(|| {
            let poser = |ids, joints| animation.poses(assets).in_bulk(ids, joints, level);
            hierarchy.sweep(poser, &self.pool, &self.arenas, level);
        });
        (animation.moved, animation.clips_changed) = (false, false);
        self.conclude_detail();
    }

    #[inline(always)]
    pub(crate) fn is_propagated(&self) -> bool {
        !self.scene.hierarchy.store.is_dirty() && !self.scene.animation.moved
    }

    #[inline(always)]
    pub(super) fn matrix(&self, entity: Entity) -> Result<Matrix<f32>, EntityError> {
        let hierarchy = &self.scene.hierarchy;
        Ok(hierarchy.world(entity.index(), hierarchy.address(entity)?, &self.poses()))
    }

    /// The local transform that puts `entity` at `world`, if it is a child of `parent`.
    pub(super) fn local_for(
        &self,
        entity: Entity,
        world: Matrix<f32>,
        parent: Option<Entity>,
    ) -> Result<Transform, EntityError> {
        let parent = parent.map_or(Ok(trs::IDENTITY), |parent| self.matrix(parent))?;
        Transform::from_matrix(&trs::relative_to(&parent, &world))
            .ok_or(EntityError::Unreachable(entity))
    }

    #[inline(always)]
    fn write_local<const N: usize>(
        &mut self,
        entity: Entity,
        first: usize,
        values: [f32; N],
    ) -> Result<(), EntityError> {
        let hierarchy = &self.scene.hierarchy;
        let local = hierarchy.store.local(hierarchy.address(entity)?);
        if !trs::all_finite(values) {
            return Err(EntityError::NotFinite(Some(entity)));
        }
        hierarchy.write(entity.index(), local, first, values);
        Ok(())
    }
}

/// A rotation of no length has become NaN by the time that it is written.
#[cold]
fn explain(error: EntityError, rotation: Quat) -> EntityError {
    match error {
        EntityError::NotFinite(entity) => EntityError::of_bad_transform(entity, rotation),
        other => other,
    }
}
