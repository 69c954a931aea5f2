use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::{
    Bounds, CameraView, Found, Hit, Ray,
    probe::Limit,
    query::spatial_at,
    strokes::SLACK_PIXELS,
    surface::{Aim, DrawOrder, Surfaces, Touch, has_strokes},
    view::camera_view,
    volume::{Placement, placed},
};
use tierra_core::{
    Background, Camera, Component, Entity, Environment, Graphic, Layers, World, addon::Components,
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

pub(crate) fn pick(
    world: &mut World,
    ray: Ray,
    accept: impl Fn(&World, Entity) -> bool,
) -> Option<Hit> {
    let (placement, sees_materials) = (Placement::current(world), !world.time().is_in_step());
    pick_on(world, &Aim { ray, placement, sees_materials, screen: None }, true, &accept)
}

pub(crate) fn pick_at(
    world: &mut World,
    point: Vec2,
    screen: Vec2,
    accept: impl Fn(&World, Entity) -> bool,
) -> Option<Hit> {
    pick_on_screen(world, point, screen, true, &accept)
}

pub(crate) fn pick_on_screen(
    world: &mut World,
    point: Vec2,
    screen: Vec2,
    graphics: bool,
    accept: &dyn Fn(&World, Entity) -> bool,
) -> Option<Hit> {
    let (placement, mut asked) = (Placement::current(world), None);
    let sees_materials = !(world.time().is_in_step() && world.time().is_lockstep());
    while let Some((rank, view)) = next_view(world, point, screen, asked) {
        let aim =
            Aim { ray: view.ray(point), placement, sees_materials, screen: Some((view, point)) };
        let hit = pick_on(world, &aim, graphics, accept);
        let environment = world.get::<Environment>(rank.1);
        if hit.is_some() || environment.is_none_or(|it| it.background != Background::Keep) {
            return hit;
        }
        asked = Some(rank);
    }
    None
}

/// The last camera to draw at `point` before the one `asked`, with its rank.
fn next_view(
    world: &World,
    point: Vec2,
    screen: Vec2,
    asked: Option<(i32, Entity)>,
) -> Option<((i32, Entity), CameraView)> {
    let cameras = Components::<Camera>::of(world).iter();
    let views = cameras.filter_map(|(entity, camera)| {
        let rank = (camera.order, entity);
        // A cosmetic camera differs from peer to peer.
        let is_barred =
            entity.is_cosmetic() && world.time().is_in_step() && world.time().is_lockstep();
        let draws = camera.active && camera.target.is_none() && !is_barred;
        let view = camera_view(world, entity, screen).filter(|view| view.contains(point))?;
        (draws && asked.is_none_or(|asked| rank < asked)).then_some((rank, view))
    });
    views.max_by_key(|&(rank, _)| rank)
}

/// Without `graphics`, they are not even indexed.
fn pick_on(
    world: &mut World,
    aim: &Aim,
    graphics: bool,
    accept: &dyn Fn(&World, Entity) -> bool,
) -> Option<Hit> {
    profiling::scope!("pick");
    let (ray, layers) = (aim.ray, aim.screen.map_or(Layers::ALL, |(view, _)| view.layers()));
    let graphics = graphics.then(|| spatial_at::<Graphic>(world, aim.placement).on_layers(layers));
    let boxes = spatial_at::<Bounds>(world, aim.placement);
    let mut nearest = Nearest { found: None, reach: ray.reach, as_drawn: aim.sees_materials };
    world.with_resource(|world, surfaces: &mut Surfaces| {
        let world = &*world;
        surfaces.trees.forget_changed_meshes(world.assets());
        let wanted = |entity| is_pickable(world, entity, aim.placement) && accept(world, entity);
        boxes.along(ray, |entity, entered, limit| {
            if let Some(touch) = touch_box(world, entity, aim).filter(|_| wanted(entity)) {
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

fn touch_box(world: &World, entity: Entity, aim: &Aim) -> Option<Touch> {
    let bounds = world.get::<Bounds>(entity).filter(|bounds| bounds.pickable)?;
    if let Some((view, _)) = aim.screen.filter(|_| aim.sees_materials) {
        // A box's own layers may be for queries alone, so it is on the default layer too.
        let own = Layers(bounds.layers.0 | Layers::DEFAULT.0);
        let layers = world
            .get::<Graphic>(entity)
            .map_or(own, |graphic| world.apparent_graphic(entity, graphic).layers);
        view.layers().intersects(layers).then_some(())?;
    }
    let distance = placed(bounds.local, world, entity, aim.placement).entered_by(aim.ray)?;
    Some(Touch { distance, order: DrawOrder::default() })
}

fn is_pickable(world: &World, entity: Entity, by: Placement) -> bool {
    let barred = Components::<Unpickable>::of(world);
    let mut lineage = std::iter::once(entity).chain(world.ancestors(entity));
    let shows =
        if by == Placement::Drawn { world.is_drawn(entity) } else { world.is_visible(entity) };
    shows && (barred.is_empty() || lineage.all(|node| barred.get(node.index()).is_none()))
}
