use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::{
    Bounds, CameraView, Hit, OrientedBox, Ray,
    triangles::{MeshTester, triangle_count},
};
use crate::{
    component::Component,
    graphics::{Camera, Graphic, Layers, Shape},
    id::Entity,
    world::World,
};

/// The component that has picking pass through an entity and all beneath it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unpickable;

impl Component for Unpickable {}

impl World {
    /// The first graphic or [pickable](Bounds::pickable) box along `ray` that is visible, is not
    /// [`Unpickable`] and that `accept` passes.
    ///
    /// A mesh is hit on either face of a triangle, as it is posed; one with no triangles, or a
    /// sprite, on its box. Which entities `accept` is asked about is not specified.
    ///
    /// ```
    /// use tierra_core::{Bounds, Ray, Transform, World, glam::Vec3};
    ///
    /// let mut world = World::new();
    /// let button = world.spawn(Transform::from_xyz(0.0, 0.0, -5.0))?;
    /// world.insert(button, Bounds::from_half_size(Vec3::ONE).pickable())?;
    /// let hit = world.pick(Ray::new(Vec3::ZERO, Vec3::NEG_Z), |_, _| true).unwrap();
    /// assert_eq!((hit.entity, hit.distance), (button, 4.0));
    /// # Ok::<(), tierra_core::EntityError>(())
    /// ```
    pub fn pick(&mut self, ray: Ray, accept: impl Fn(&World, Entity) -> bool) -> Option<Hit> {
        self.pick_on(ray, Some(Layers::ALL), &accept)
    }

    /// [`World::pick`] through `point`, in pixels from the top left of a screen of size `screen`,
    /// among the graphics that the camera there draws. Where cameras overlap, the last to draw is
    /// asked first.
    pub fn pick_at(
        &mut self,
        point: Vec2,
        screen: Vec2,
        accept: impl Fn(&World, Entity) -> bool,
    ) -> Option<Hit> {
        self.pick_on_screen(point, screen, true, &accept)
    }

    pub(crate) fn pick_on_screen(
        &mut self,
        point: Vec2,
        screen: Vec2,
        graphics: bool,
        accept: &dyn Fn(&World, Entity) -> bool,
    ) -> Option<Hit> {
        let mut asked = None;
        while let Some((rank, view)) = self.next_view(point, screen, asked) {
            if let Some(hit) =
                self.pick_on(view.ray(point), graphics.then_some(view.layers()), accept)
            {
                return Some(hit);
            }
            asked = Some(rank);
        }
        None
    }

    /// The last camera to draw at `point` before the one `asked`, with its rank.
    fn next_view(
        &self,
        point: Vec2,
        screen: Vec2,
        asked: Option<(i32, u32)>,
    ) -> Option<((i32, u32), CameraView)> {
        let cameras = self.components.column::<Camera>()?.iter();
        let views = cameras.filter_map(|(index, camera)| {
            let (rank, entity) = ((camera.order, index), self.scene.hierarchy.ids.entity(index));
            let draws = camera.active && camera.target.is_none();
            let view = self.camera_view(entity, screen).filter(|view| view.contains(point))?;
            (draws && asked.is_none_or(|asked| rank < asked)).then_some((rank, view))
        });
        views.max_by_key(|&(rank, _)| rank)
    }

    /// Without `layers`, graphics are not even indexed.
    fn pick_on(
        &mut self,
        ray: Ray,
        layers: Option<Layers>,
        accept: &dyn Fn(&World, Entity) -> bool,
    ) -> Option<Hit> {
        profiling::scope!("pick");
        let (graphics, boxes) = (
            layers.map(|layers| self.spatial::<Graphic>().on_layers(layers)),
            self.spatial::<Bounds>(),
        );
        self.with_attachment(|world, meshes: &mut MeshTester| {
            let world = &*world;
            meshes.forget_changed_meshes(world.assets());
            let wanted = |entity| world.is_pickable(entity) && accept(world, entity);
            let on_box = |entity, local| {
                OrientedBox::new(local, &world.world_transform(entity).ok()?).entered_by(ray)
            };
            let first = boxes.first_along(ray, None, |entity| {
                let bounds = world.get::<Bounds>(entity)?;
                (bounds.pickable && wanted(entity)).then(|| on_box(entity, bounds.local))?
            });
            let Some(graphics) = graphics else { return first };
            graphics.first_along(ray, first, |entity| {
                let graphic = world.get::<Graphic>(entity).filter(|_| wanted(entity))?;
                match graphic.shape {
                    Shape::Sprite(sprite) => on_box(entity, world.assets().get(sprite)?.bounds()),
                    Shape::Mesh(mesh) => match world.assets().get(mesh)? {
                        mesh if triangle_count(mesh) == 0 => on_box(entity, mesh.bounds()),
                        _ => meshes.first_hit(world, entity, graphic, ray),
                    },
                }
            })
        })?
    }

    fn is_pickable(&self, entity: Entity) -> bool {
        let barred = self.components.column::<Unpickable>().filter(|column| !column.is_empty());
        let mut lineage = self.scene.hierarchy.links.lineage(entity.index());
        self.is_visible(entity)
            && barred.is_none_or(|barred| lineage.all(|node| barred.get(node).is_none()))
    }
}
