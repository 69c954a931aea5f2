//! Where a ray meets one graphic: its shape, level of detail, pose, faces and holes.

use glam::{Affine3A, Mat3, Vec2, Vec3, Vec4};

use super::{
    CameraView, OrientedBox, Ray,
    paint::{Paint, Spot},
    strokes::Cone,
    triangles::{Crossing, Line, MeshTrees, Triangle, nearer, triangle_count, triangles},
    volume::{Placement, Pose, bends},
};
use tierra_core::{
    AlphaMode, Color, Entity, Graphic, Handle, Material, Mesh, Primitive, Shape, Sprite, Topology,
    World, drawing::Drawn,
};

/// What one pick asks.
#[derive(Clone, Copy)]
pub(super) struct Aim {
    pub ray: Ray,
    pub placement: Placement,
    /// Whether materials count. If not, both faces of every triangle of the base mesh are solid.
    pub sees_materials: bool,
    /// The camera that the ray comes from, and the pixel.
    pub screen: Option<(CameraView, Vec2)>,
}

/// A point of a graphic that a ray hits.
pub(super) struct Touch {
    pub distance: f32,
    /// Of equally near surfaces, the greatest is drawn last, over the others.
    pub order: DrawOrder,
}

/// The renderer's order: solid, blended and then added surfaces; blended ones from far to near, and
/// the others batch by batch.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub(super) struct DrawOrder {
    sweep: u8,
    nearness: f32,
    batch: (Option<Handle<Material>>, Option<Handle<Mesh>>),
}

/// What testing graphics keeps between picks.
#[derive(Default)]
pub(super) struct Surfaces {
    pub trees: MeshTrees,
    pose: Pose,
    positions: Vec<Vec3>,
    plain: Material,
}

/// One graphic under test.
struct Candidate<'a> {
    world: &'a World,
    graphic: &'a Graphic,
    aim: &'a Aim,
    at: Affine3A,
    tint: Color,
    /// What stands in for a material that is not loaded.
    plain: &'a Material,
}

impl Candidate<'_> {
    /// The paint on a part whose own material is `own`, if materials count.
    fn paint(&self, own: Option<Handle<Material>>) -> Option<Paint<'_>> {
        let assets = self.world.assets();
        let material = self.graphic.material.or(own).and_then(|handle| assets.get(handle));
        let paint = Paint { material: material.unwrap_or(self.plain), tint: self.tint, assets };
        self.aim.sees_materials.then_some(paint)
    }

    /// The cone to test a primitive with, if it is drawn as lines or points and there is a screen.
    fn cone(&self, primitive: &Primitive) -> Option<Cone> {
        let is_thin = self.paint(primitive.material())?.material.wireframe
            || primitive.geometry().topology != Topology::Triangles;
        self.aim.screen.filter(|_| is_thin).map(|(view, point)| view.cone(point))
    }

    fn touch(
        &self,
        distance: f32,
        own: Option<Handle<Material>>,
        batch: (Option<Handle<Material>>, Option<Handle<Mesh>>),
        center: Vec3,
    ) -> Touch {
        let forward = self.aim.screen.map_or(self.aim.ray.direction, |(view, _)| view.forward());
        let order = match self.paint(own).map(|paint| paint.material.alpha_mode) {
            None => DrawOrder::default(),
            Some(AlphaMode::Blend) => {
                DrawOrder { sweep: 1, nearness: -forward.dot(center), batch: (None, None) }
            }
            Some(AlphaMode::Add) => DrawOrder { sweep: 2, nearness: 0.0, batch },
            Some(_) => DrawOrder { sweep: 0, nearness: 0.0, batch },
        };
        Touch { distance, order }
    }

    fn on_sprite(&self, sprite: &Sprite) -> Option<Touch> {
        let Some(paint) = self.paint(Some(sprite.material)) else {
            let distance = OrientedBox::new(sprite.bounds(), &self.at).entered_by(self.aim.ray)?;
            return Some(Touch { distance, order: DrawOrder::default() });
        };
        let uvs = [Vec2::ZERO, Vec2::Y, Vec2::ONE, Vec2::X];
        let corner = |vertex: u32| {
            let local = (uvs[vertex as usize] - sprite.pivot) * sprite.size;
            self.at.transform_point3(Vec3::new(local.x, -local.y, 0.0))
        };
        let halves = [[0, 1, 2], [0, 2, 3]].map(|vertices| Triangle {
            primitive: 0,
            vertices,
            corners: vertices.map(corner),
        });
        let mirrored = Mat3::from(self.at.matrix3).determinant() < 0.0;
        let counts = |half: &Triangle, crossing: Crossing| {
            paint.shows(crossing.is_front != mirrored, || {
                let shares = half.vertices.into_iter().zip(crossing.shares.to_array());
                let uv: Vec2 = shares.map(|(vertex, share)| uvs[vertex as usize] * share).sum();
                let uv = sprite.region.origin + sprite.region.size * uv;
                Spot { uvs: [uv, Vec2::ZERO], color: Vec4::ONE }
            })
        };
        let (distance, _) = Line::of(self.aim.ray).first(halves.into_iter(), &counts)?;
        let batch = (self.graphic.material.or(Some(sprite.material)), None);
        let center = self.at.transform_point3(sprite.bounds().center());
        Some(self.touch(distance, Some(sprite.material), batch, center))
    }

    /// The level of `base` that the camera draws, given the sphere around it.
    fn level<'m>(
        &'m self,
        base: (Handle<Mesh>, &'m Mesh),
        (center, radius): (Vec3, f32),
    ) -> Option<(Handle<Mesh>, &'m Mesh)> {
        let view = self.aim.screen.filter(|_| self.aim.sees_materials).map(|(view, _)| view);
        let measure = view.map(|view| view.lod_measure(base.1.lod_metric(), center, radius));
        let Some(level) = measure.and_then(|measure| base.1.select_lod(measure)) else {
            return Some(base);
        };
        let handle = base.1.lods()[level].mesh?;
        Some(self.world.assets().get(handle).map_or(base, |mesh| (handle, mesh)))
    }
}

impl Surfaces {
    /// Where the ray first meets an entity's graphic.
    pub fn touch(
        &mut self,
        world: &World,
        entity: Entity,
        graphic: &Graphic,
        aim: &Aim,
    ) -> Option<Touch> {
        let Surfaces { trees, pose, positions, plain } = self;
        let at = pose.read(world, entity, graphic, aim.placement);
        let tint = match aim.placement {
            Placement::Drawn => Drawn::of(world).graphic(entity, graphic).tint,
            Placement::Simulated => world.apparent_graphic(entity, graphic).tint,
        };
        let candidate = Candidate { world, graphic, aim, at, tint, plain };
        let handle = match graphic.shape {
            Shape::Sprite(sprite) => return candidate.on_sprite(world.assets().get(sprite)?),
            Shape::Mesh(mesh) => mesh,
        };
        let base = world.assets().get(handle)?;
        let sphere = pose.sphere(base, &at);
        let (handle, mesh) = candidate.level((handle, base), sphere)?;
        let parts = mesh.primitives();
        let has_strokes = parts.iter().any(|part| candidate.cone(part).is_some());
        if !has_strokes && triangle_count(mesh) == 0 {
            let distance = OrientedBox::new(mesh.bounds(), &at).entered_by(aim.ray)?;
            return Some(Touch { distance, order: DrawOrder::default() });
        }

        let counts = |triangle: &Triangle, crossing: Crossing, mirrored: bool| {
            let part = &parts[triangle.primitive as usize];
            let spot = || Spot::between(part.geometry(), triangle.vertices, crossing.shares);
            let paint = candidate.paint(part.material());
            paint.is_none_or(|paint| paint.shows(crossing.is_front != mirrored, spot))
        };
        let (line, wide) = (Line::of(aim.ray), at.as_daffine3());
        let is_rigid = !bends(graphic, mesh) && wide.matrix3.determinant() != 0.0;
        let (distance, part) = if is_rigid && !has_strokes {
            let line = line.transformed(&wide.inverse());
            trees.first(world, (handle, mesh), line, &|it, crossing| counts(it, crossing, false))?
        } else {
            let leader = pose.joints.first().filter(|_| base.joint_count() > 0).unwrap_or(&at);
            let mirrored = Mat3::from(leader.matrix3).determinant() < 0.0;
            let hits = parts.iter().zip(0..).filter_map(|(part, number)| {
                let geometry = &**part.geometry();
                positions.clear();
                positions.extend(part.posed_positions(&at, &pose.weights, &pose.joints));
                let Some((cone, paint)) =
                    candidate.cone(part).zip(candidate.paint(part.material()))
                else {
                    let triangles = triangles(number, geometry, positions);
                    return line.first(triangles, &|it, crossing| counts(it, crossing, mirrored));
                };
                let shows = |vertices, shares| {
                    paint.shows(true, || Spot::between(geometry, vertices, shares))
                };
                Some((cone.first(geometry, positions, shows)?, number))
            });
            hits.reduce(nearer)?
        };
        let own = parts[part as usize].material();
        Some(candidate.touch(distance, own, (graphic.material, Some(handle)), sphere.0))
    }
}

/// Whether any level of a graphic is drawn as lines or points, which a ray can hit from outside its box.
pub(super) fn has_strokes(world: &World, graphic: &Graphic) -> bool {
    let assets = world.assets();
    let Some(base) = graphic.mesh().and_then(|mesh| assets.get(mesh)) else { return false };
    base.levels(assets).flat_map(Mesh::primitives).any(|part| {
        let material = graphic.material.or(part.material()).and_then(|handle| assets.get(handle));
        part.geometry().topology != Topology::Triangles || material.is_some_and(|it| it.wireframe)
    })
}
