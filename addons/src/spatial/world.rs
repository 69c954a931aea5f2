use glam::Vec2;
use tierra_core::{Aabb, Addon, Entity, Graphic, PlayError, World, addon::InstallResult, describe};

use super::{
    Bounds, CameraView, Hit, Ray, Spatial, Unpickable, Volume, feet, pick, query,
    surface::Surfaces, tracker::Trackers, view, volume,
};
use crate::scratch::add_scratch;

/// The methods of a [`World`] that find entities by where they are.
pub trait WorldSpatial {
    /// Brings the index of [`Bounds`] or of graphics up to date, at a cost that follows what has
    /// changed. The first call builds it.
    ///
    /// Drop the result before the next call, or that has to copy the index.
    ///
    /// ```
    /// use tierra_addons::spatial::{Bounds, WorldSpatial};
    /// use tierra_core::{Transform, World, glam::Vec3};
    ///
    /// let mut world = World::new();
    /// let mine = world.spawn(Transform::from_xyz(3.0, 0.0, 0.0))?;
    /// world.insert(mine, Bounds::from_half_size(Vec3::ONE))?;
    /// let spatial = world.spatial::<Bounds>();
    /// assert_eq!(spatial.in_sphere(Vec3::ZERO, 2.0).next().unwrap().entity, mine);
    /// # Ok::<(), tierra_core::EntityError>(())
    /// ```
    fn spatial<V: Volume>(&mut self) -> Spatial<V>;

    /// The world box around an entity's [`Bounds`], or else around its graphic as it is posed.
    /// `None` if it has neither.
    fn world_bounds(&self, entity: Entity) -> Option<Aabb>;

    /// How this entity's [`Camera`](tierra_core::Camera) sees a screen of this size; `None` if it has no camera.
    ///
    /// The camera is where it is drawn, or in a step where it is simulated.
    fn camera_view(&self, camera: Entity, screen: Vec2) -> Option<CameraView>;

    /// The first graphic or [pickable](Bounds::pickable) box along `ray` that is visible, is not
    /// [`Unpickable`] and that `accept` passes.
    ///
    /// A graphic is hit where it is drawn: not on a back face that is left out, nor where it is clear.
    /// A step must not depend on looks, so there a mesh is hit on either face of any triangle and a
    /// sprite on all its rectangle, at their world transforms.
    ///
    /// Which entities `accept` is asked about is not specified.
    ///
    /// ```
    /// use tierra_addons::spatial::{Bounds, Ray, WorldSpatial};
    /// use tierra_core::{Transform, World, glam::Vec3};
    ///
    /// let mut world = World::new();
    /// let button = world.spawn(Transform::from_xyz(0.0, 0.0, -5.0))?;
    /// world.insert(button, Bounds::from_half_size(Vec3::ONE).pickable())?;
    /// let hit = world.pick(Ray::new(Vec3::ZERO, Vec3::NEG_Z), |_, _| true).unwrap();
    /// assert_eq!((hit.entity, hit.distance), (button, 4.0));
    /// # Ok::<(), tierra_core::EntityError>(())
    /// ```
    fn pick(&mut self, ray: Ray, accept: impl Fn(&World, Entity) -> bool) -> Option<Hit>;

    /// Stands each of `feet` on the ground beneath it, with [`Ik::foot`](tierra_core::Ik::foot). The ground is what a
    /// [`pick`](crate::spatial::WorldSpatial::pick) finds among the entities that `is_ground` passes, within `reach` above or
    /// below the rig's root. Call it after the animations of each step, and [`World::release_joint`] to end it.
    fn plant_feet(
        &mut self,
        feet: &[Entity],
        reach: f32,
        is_ground: impl Fn(&World, Entity) -> bool,
    ) -> Result<(), PlayError>;

    /// [`pick`](crate::spatial::WorldSpatial::pick) through `point`, in pixels from the top left of a screen of size `screen`,
    /// among the graphics that the camera there draws, at the level of detail that it draws. Where
    /// cameras overlap, the last to draw is asked first, and the next only if it shows through.
    ///
    /// Materials count even in a step, except in lockstep.
    fn pick_at(
        &mut self,
        point: Vec2,
        screen: Vec2,
        accept: impl Fn(&World, Entity) -> bool,
    ) -> Option<Hit>;
}

impl WorldSpatial for World {
    fn spatial<V: Volume>(&mut self) -> Spatial<V> {
        query::spatial(self)
    }

    fn world_bounds(&self, entity: Entity) -> Option<Aabb> {
        volume::world_bounds(self, entity)
    }

    fn camera_view(&self, camera: Entity, screen: Vec2) -> Option<CameraView> {
        view::camera_view(self, camera, screen)
    }

    fn pick(&mut self, ray: Ray, accept: impl Fn(&World, Entity) -> bool) -> Option<Hit> {
        pick::pick(self, ray, accept)
    }

    fn plant_feet(
        &mut self,
        feet: &[Entity],
        reach: f32,
        is_ground: impl Fn(&World, Entity) -> bool,
    ) -> Result<(), PlayError> {
        feet::plant_feet(self, feet, reach, is_ground)
    }

    fn pick_at(
        &mut self,
        point: Vec2,
        screen: Vec2,
        accept: impl Fn(&World, Entity) -> bool,
    ) -> Option<Hit> {
        pick::pick_at(self, point, screen, accept)
    }
}

pub(crate) struct SpatialAddon;

impl Addon for SpatialAddon {
    fn install(self, world: &mut World) -> InstallResult {
        world.register_component(describe!(Bounds { local, layers, pickable }))?;
        world.register_component(describe!(Unpickable))?;
        add_scratch::<Trackers<Bounds>>(world);
        add_scratch::<Trackers<Graphic>>(world);
        add_scratch::<Surfaces>(world);
        Ok(())
    }
}
