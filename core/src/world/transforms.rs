use glam::{Affine3A, Quat, Vec3, Vec3A};
use tierra_jobs::with_standard_floats;

use super::World;
use crate::{
    base::{
        id::Entity,
        math::{
            Transform,
            trs::{SCALE, TRANSLATION},
        },
    },
    tree::hierarchy::EntityError,
    world::scene::Scene,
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
    #[inline(always)]
    pub fn world_transform(&self, entity: Entity) -> Result<Affine3A, EntityError> {
        #[inline(never)]
        fn evaluate(world: &World, entity: Entity) -> Result<Affine3A, EntityError> {
            Ok(Affine3A::from_cols_array(&world.scene.hierarchy.world_of(entity, &world.poses())?))
        }

        // A look-up that stays in registers lets the next one wait for memory at the same time.
        if self.is_propagated()
            && let Some(matrix) = self.scene.hierarchy.stored_world_of(entity)
        {
            let axis =
                |first: usize| Vec3A::new(matrix[first], matrix[first + 1], matrix[first + 2]);
            return Ok(Affine3A::from_cols(axis(0), axis(3), axis(6), axis(9)));
        }
        evaluate(self, entity)
    }

    /// The world transform that [`World::propagate`] stored: `None` for a despawned entity, and whenever
    /// anything has changed since. It is also `None` for a rig's joints and all beneath them, unless the
    /// [level of detail](World::set_animation_lod) is off.
    #[inline]
    pub fn stored_transform(&self, entity: Entity) -> Option<Affine3A> {
        match self.is_propagated().then(|| self.scene.hierarchy.stored_world_of(entity))? {
            Some(matrix) => Some(Affine3A::from_cols_array(&matrix)),
            None => self.animation_lod().is_none().then(|| self.world_transform(entity).ok())?,
        }
    }

    /// Where to draw an entity: its world transform, or, with
    /// [interpolation](crate::Timing::interpolated), where it is between the last two steps.
    #[inline]
    pub fn drawn_transform(&self, entity: Entity) -> Option<Affine3A> {
        self.pose_reader().drawn_transform(entity)
    }

    /// Sets an entity's transform relative to its parent. Clips override the parts that they drive.
    #[inline]
    pub fn set_transform(
        &mut self,
        entity: Entity,
        transform: Transform,
    ) -> Result<(), EntityError> {
        self.scene.hierarchy.set_transform(entity, transform)
    }

    /// Sets only the translation.
    #[inline]
    pub fn set_translation(
        &mut self,
        entity: Entity,
        translation: Vec3,
    ) -> Result<(), EntityError> {
        self.scene.hierarchy.try_write(entity, TRANSLATION, translation.to_array())
    }

    /// Sets only the rotation, at unit length.
    #[inline]
    pub fn set_rotation(&mut self, entity: Entity, rotation: Quat) -> Result<(), EntityError> {
        self.scene.hierarchy.set_rotation(entity, rotation)
    }

    /// Sets only the scale.
    #[inline]
    pub fn set_scale(&mut self, entity: Entity, scale: Vec3) -> Result<(), EntityError> {
        self.scene.hierarchy.try_write(entity, SCALE, scale.to_array())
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
        let (world, parent) = (world.to_cols_array(), self.parent(entity));
        let local = self.scene.hierarchy.local_for(entity, world, parent, &self.poses())?;
        self.set_transform(entity, local)
    }

    /// Has an entity and all beneath it drawn where this step leaves them, not on the way there.
    /// They still ride on a parent that moves.
    pub fn teleport(&mut self, entity: Entity) -> Result<(), EntityError> {
        let index = self.scene.hierarchy.index(entity)?;
        self.scene.hierarchy.mark_subtree_jump(index);
        Ok(())
    }

    /// Stores every world transform that is out of date, in parallel, but for those that the
    /// [level of detail](World::set_animation_lod) leaves to be worked out when they are read. A frame
    /// does this before drawing. It changes no result, only what reading costs.
    pub fn propagate(&mut self) {
        profiling::scope!("propagate");
        self.send_redraws();
        let Scene { hierarchy, animation, assets, .. } = &mut self.scene;
        let level = self.simd.1;
        animation.before_sweep(hierarchy, assets);
        hierarchy.prepare_sweep(&self.pool);
        with_standard_floats(|| {
            let poser = |ids| animation.poses(assets).in_bulk(ids, level);
            hierarchy.sweep((poser, animation.moved), &self.pool, &self.arenas, level);
        });
        animation.after_sweep();
        if animation.stores_joints {
            self.store_joints();
        }
    }

    /// [`World::propagate`], and then poses every rig whatever the level of detail. Until the next change,
    /// reading a joint is a look-up. That pays before reading most joints of most rigs.
    pub fn propagate_with_joints(&mut self) {
        self.propagate();
        self.store_joints();
    }

    /// [`World::propagate`], for those who go on to write transforms and read them as they are now.
    pub(crate) fn propagate_and_remember(&mut self) {
        self.propagate();
        self.scene.hierarchy.remember_attached();
    }

    fn store_joints(&mut self) {
        profiling::scope!("pose");
        let Scene { hierarchy, animation, assets, .. } = &mut self.scene;
        hierarchy.store_joint_matrices(|hierarchy, matrices| {
            animation.poses(assets).store_joints(
                hierarchy,
                matrices,
                (&self.pool, &self.arenas),
                self.simd.1,
            );
        });
    }

    #[inline(always)]
    pub(crate) fn is_propagated(&self) -> bool {
        !self.scene.hierarchy.is_dirty() && !self.scene.animation.moved
    }
}
