use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::{
    Bounds, CameraView, Found, Hit, Ray,
    probe::Limit,
    strokes::SLACK_PIXELS,
    surface::{Aim, DrawOrder, Surfaces, Touch, has_strokes},
    volume::{Placement, placed},
};
use crate::{
    component::Component,
    graphics::{Background, Camera, Environment, Graphic, Layers},
    id::Entity,
    world::World,
};

/// The component that has picking pass through an entity and all beneath it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unpickable;

impl Component for Unpickable {}

/// The best hit so far.
struct Nearest {
    found: Option<(Entity, Touch)>,
    reach: f32,
    /// Whether equally near hits go by the renderer's order, or else the lowest index wins.
    as_drawn: bool,
}

impl Nearest {
    fn offer(&mut self, entity: Entity, touch: Touch) {
        let wins_tie = self.found.as_ref().is_none_or(|(other, best)| match self.as_drawn {
            true => (touch.order, entity) > (best.order, *other),
            false => entity < *other,
        });
        if touch.distance < self.reach || touch.distance == self.reach && wins_tie {
            self.reach = touch.distance;
            self.found = Some((entity, touch));
        }
    }

    /// Offers a hit in a box that was `entered` at that distance, and narrows the search.
    fn offer_in_box(&mut self, entity: Entity, touch: Touch, entered: f32, limit: &mut Limit) {
        // Rounding must not put a hit before its box, which another order would have skipped.
        self.offer(entity, Touch { distance: touch.distance.max(entered), ..touch });
        *limit = Limit::at(self.reach);
    }
}

impl World {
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
        let (placement, sees_materials) = (self.placement(), !self.time.in_step);
        self.pick_on(&Aim { ray, placement, sees_materials, screen: None }, true, &accept)
    }

    /// [`World::pick`] through `point`, in pixels from the top left of a screen of size `screen`,
    /// among the graphics that the camera there draws, at the level of detail that it draws. Where
    /// cameras overlap, the last to draw is asked first, and the next only if it shows through.
    ///
    /// Materials count even in a step, except in lockstep.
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
        let (placement, mut asked) = (self.placement(), None);
        let sees_materials = !(self.time.in_step && self.time.is_lockstep());
        while let Some((rank, view)) = self.next_view(point, screen, asked) {
            let aim = Aim {
                ray: view.ray(point),
                placement,
                sees_materials,
                screen: Some((view, point)),
            };
            let hit = self.pick_on(&aim, graphics, accept);
            let environment = self.get::<Environment>(self.scene.hierarchy.ids.entity(rank.1));
            if hit.is_some() || environment.is_none_or(|it| it.background != Background::Keep) {
                return hit;
            }
            asked = Some(rank);
        }
        None
    }

    /// A step sees the simulation, and all else sees the picture.
    pub(super) fn placement(&self) -> Placement {
        if self.time.in_step { Placement::Simulated } else { Placement::Drawn }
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
            // A cosmetic camera differs from peer to peer.
            let is_barred = entity.is_cosmetic() && self.time.in_step && self.time.is_lockstep();
            let draws = camera.active && camera.target.is_none() && !is_barred;
            let view = self.camera_view(entity, screen).filter(|view| view.contains(point))?;
            (draws && asked.is_none_or(|asked| rank < asked)).then_some((rank, view))
        });
        views.max_by_key(|&(rank, _)| rank)
    }

    /// Without `graphics`, they are not even indexed.
    fn pick_on(
        &mut self,
        aim: &Aim,
        graphics: bool,
        accept: &dyn Fn(&World, Entity) -> bool,
    ) -> Option<Hit> {
        profiling::scope!("pick");
        let (ray, layers) = (aim.ray, aim.screen.map_or(Layers::ALL, |(view, _)| view.layers()));
        let graphics =
            graphics.then(|| self.spatial_at::<Graphic>(aim.placement).on_layers(layers));
        let boxes = self.spatial_at::<Bounds>(aim.placement);
        let mut nearest = Nearest { found: None, reach: ray.reach, as_drawn: aim.sees_materials };
        self.with_attachment(|world, surfaces: &mut Surfaces| {
            let world = &*world;
            surfaces.trees.forget_changed_meshes(world.assets());
            let wanted = |entity| world.is_pickable(entity, aim.placement) && accept(world, entity);
            boxes.along(ray, |entity, entered, limit| {
                if let Some(touch) = world.touch_box(entity, aim).filter(|_| wanted(entity)) {
                    nearest.offer_in_box(entity, touch, entered, limit);
                }
            });
            let Some(graphics) = graphics else { return };
            let mut touch = |entity| {
                let graphic = world.get::<Graphic>(entity).filter(|_| wanted(entity))?;
                surfaces.touch(world, entity, graphic, aim)
            };
            graphics.along(ray.with_reach(nearest.reach), |entity, entered, limit| {
                if let Some(touch) = touch(entity) {
                    nearest.offer_in_box(entity, touch, entered, limit);
                }
            });

            let Some((view, point)) = aim.screen.filter(|_| aim.sees_materials) else { return };
            let mut slack = view.frustum(point - SLACK_PIXELS, point + SLACK_PIXELS);
            if nearest.found.is_some() {
                slack = slack.ending_at(ray.at(nearest.reach));
            }
            for Found { entity, .. } in graphics.in_frustum(&slack) {
                if world.get(entity).is_some_and(|graphic| has_strokes(world, graphic))
                    && let Some(touch) = touch(entity)
                {
                    nearest.offer(entity, touch);
                }
            }
        })?;
        let (entity, Touch { distance, .. }) = nearest.found?;
        Some(Hit { entity, distance, point: ray.at(distance) })
    }

    fn touch_box(&self, entity: Entity, aim: &Aim) -> Option<Touch> {
        let bounds = self.get::<Bounds>(entity).filter(|bounds| bounds.pickable)?;
        if let Some((view, _)) = aim.screen.filter(|_| aim.sees_materials) {
            // A box's own layers may be for queries alone, so it is on the default layer too.
            let own = Layers(bounds.layers.0 | Layers::DEFAULT.0);
            let layers = self.get::<Graphic>(entity).map_or(own, |graphic| graphic.layers);
            view.layers().intersects(layers).then_some(())?;
        }
        let distance = placed(bounds.local, self, entity, aim.placement).entered_by(aim.ray)?;
        Some(Touch { distance, order: DrawOrder::default() })
    }

    fn is_pickable(&self, entity: Entity, by: Placement) -> bool {
        let barred = self.components.column::<Unpickable>().filter(|column| !column.is_empty());
        let mut lineage = self.scene.hierarchy.links.lineage(entity.index());
        let shows =
            if by == Placement::Drawn { self.is_drawn(entity) } else { self.is_visible(entity) };
        shows && barred.is_none_or(|barred| lineage.all(|node| barred.get(node).is_none()))
    }
}
