//! Culling, batching and partial uploads never change the picture.
//!
//! One renderer follows a world through random edits and rollbacks. After each round its picture is compared
//! with that of a plain copy of the scene: every graphic posed on the CPU into a mesh of its own,
//! with a material of its own, and nothing culled.

use std::time::Duration;

use tierra_core::{drawing::Drawn, glam::*, *};
use tierra_render::{Offscreen, RenderError, RenderSettings, Renderer};

use crate::{deformation, studio::*};

struct Sandbox {
    studio: Studio,
    random: Random,
    meshes: Vec<Handle<Mesh>>,
    materials: Vec<Handle<Material>>,
    rig: Prefab,
    /// Has the rig's skin.
    armour: Graphic,
    /// Some are dead.
    entities: Vec<Entity>,
    saved: Option<Snapshot>,
}

impl Sandbox {
    fn new(seed: u64) -> Self {
        let mut studio = Studio::new();
        studio.picture = Offscreen::new(gpu(), 96, 96).unwrap();
        *studio.lens() = Camera::perspective(1.0);
        studio.environment().ambient = Color::WHITE;
        studio.environment().shadow_distance = 40.0;
        studio.sun([1.0, 2.0, 1.5]);
        // Its joints may mirror it in part, and then no normal is the right one.
        let mut rubber = deformation::rubber_square();
        rubber.normals.clear();
        let mut plate = rubber.clone();
        plate.positions.iter_mut().for_each(|at| at.z += 0.3);
        let [rubber, plate] = [rubber, plate].map(|geometry| studio.mesh(geometry));
        let meshes = vec![studio.add(Mesh::cube()), studio.add(Mesh::sphere(4)), rubber];
        let materials = [RED, GREEN, Color::WHITE].map(|color| studio.add(matte(color))).into();
        let mut rig = deformation::rig(Graphic::new(rubber));
        let sway = Track::translation(
            2,
            Keys::linear(vec![0.0, 1.0], vec![Vec3::Z, Vec3::new(3.0, 2.0, 1.0)]),
        );
        for (joint, mesh) in [(2, 0), (1, 1)] {
            let part = rig.add(joint, Transform::from_xyz(1.0, 0.5, 0.0)).unwrap();
            rig.insert(part, Graphic::new(meshes[mesh])).unwrap();
        }
        rig.add_clip("sway", Clip::new("sway", [sway]).unwrap());
        Self {
            studio,
            random: Random::new(seed),
            meshes,
            materials,
            armour: Graphic::new(plate).with_skin(rig.get::<Graphic>(3).unwrap().skin.unwrap()),
            rig,
            entities: Vec::new(),
            saved: None,
        }
    }

    fn vector(&mut self, reach: f32) -> Vec3 {
        Vec3::from_array([(); 3].map(|()| self.random.range(-reach..reach)))
    }

    fn transform(&mut self, reach: f32) -> Transform {
        let scale = (self.vector(0.5) + 1.2) * self.vector(1.0).signum();
        Transform {
            translation: self.vector(reach),
            rotation: Quat::from_scaled_axis(self.vector(3.0)),
            scale,
        }
    }

    fn graphic(&mut self) -> Graphic {
        let graphic = Graphic::new(self.meshes[self.random.below(3)])
            .with_material(self.materials[self.random.below(3)]);
        graphic.with_tint(Color::linear(1.0, 0.25 * (1 + self.random.below(4)) as f32, 0.5))
    }

    fn spawn(&mut self) {
        let (place, graphic) = (self.transform(8.0), self.graphic());
        let world = &mut self.studio.world;
        if self.random.below(4) == 0 {
            let root = world.spawn_prefab(&self.rig, place).unwrap();
            world.play(root, Playback::new(self.rig.clips()[0]).looping(LoopMode::Cycle)).unwrap();
            self.entities.push(root);
            self.entities.push(world.rig_node(root, 1 + self.random.below(5) as u32).unwrap());
        } else {
            self.entities.push(self.studio.spawn(place, graphic));
        }
        // Entities without graphics spread the others over several chunks.
        let filler = self.random.below(100);
        self.studio
            .world
            .spawn_batch(&Prefab::new(Transform::IDENTITY), filler, &mut Vec::new())
            .unwrap();
    }

    fn edit(&mut self) {
        let [entity, other] =
            [(); 2].map(|()| self.entities[self.random.below(self.entities.len())]);
        let (place, graphic, pick) = (self.transform(8.0), self.graphic(), self.random.below(3));
        let (camera, world) = (self.studio.camera, &mut self.studio.world);
        // An edit of a dead entity, or one that would make a cycle, is refused, which is fine here.
        let _ = match self.random.below(24) {
            0 => world.despawn(entity),
            1 => world.reparent(entity, other, Keep::Local),
            2 => world.set_visible(entity, pick > 0),
            3 => world.insert(entity, graphic),
            4 => world.remove::<Graphic>(entity).map(drop),
            5 => world.insert(entity, MorphWeights(vec![1.0, place.translation.x])),
            6 => world.set_transform(
                camera,
                Transform::from_translation(place.translation * 2.0)
                    .looking_at(Vec3::ZERO, Vec3::Y),
            ),
            7 => return world.animate(Duration::from_millis(130)),
            8 => {
                return world.assets_mut().get_mut(self.materials[pick]).unwrap().double_sided ^=
                    true;
            }
            9 => {
                return *world.assets_mut().get_mut(self.meshes[1]).unwrap() =
                    Mesh::sphere(2 + pick as u8);
            }
            12 => return world.snapshot(self.saved.get_or_insert_with(Snapshot::new)).unwrap(),
            13 => return self.saved.iter().for_each(|saved| world.restore(saved).unwrap()),
            10 | 11 => return self.spawn(),
            14 => world.detach(entity, Keep::Local),
            15 => world.insert(entity, Appearance::new().with_tint(graphic.tint)),
            16 => world.spawn_child(entity, self.armour).map(|it| self.entities.push(it)),
            17 => world.spawn_child(entity, (place, graphic)).map(|it| self.entities.push(it)),
            18 => {
                return drop(
                    world.override_joint(
                        entity,
                        JointOverride::new().translation(place.translation),
                    ),
                );
            }
            19 => {
                return drop(
                    world.play(entity, Playback::new(self.rig.clips()[0]).cross_fade(0.3)),
                );
            }
            _ => world.set_transform(entity, place),
        };
    }

    /// Also returns how many graphics it has.
    fn plain_copy(&self) -> (World, u64) {
        let (world, mut copy) = (&self.studio.world, Studio::new());
        copy.world
            .set_transform(copy.camera, world.transform(self.studio.camera).unwrap())
            .unwrap();
        *copy.lens() = *world.get(self.studio.camera).unwrap();
        *copy.environment() = *world.get(self.studio.camera).unwrap();
        copy.sun([1.0, 2.0, 1.5]);
        let graphics = Drawn::of(world).chunks::<Graphic>().flat_map(|chunk| chunk.iter());
        let mut count = 0;
        for (entity, graphic) in graphics.filter(|(entity, _)| world.is_visible(*entity)) {
            let graphic = &Drawn::of(world).graphic(entity, graphic);
            let mut material = graphic
                .material
                .map_or_else(Material::default, |m| world.assets().get(m).unwrap().clone());
            material.base_color = (Vec4::from(material.base_color.to_array())
                * Vec4::from(graphic.tint.to_array()))
            .to_array()
            .into();
            let plain = Graphic::new(copy.mesh(posed(world, entity, graphic)))
                .with_material(copy.add(material));
            copy.spawn(Transform::IDENTITY, plain);
            count += 1;
        }
        (copy.world, count)
    }
}

fn posed(world: &World, entity: Entity, graphic: &Graphic) -> Geometry {
    let primitive = &world.assets().get(graphic.mesh().unwrap()).unwrap().primitives()[0];
    let (rest, matrix) = (primitive.geometry(), world.world_transform(entity).unwrap());
    let rig = graphic.skin.and(world.skin_rig(entity));
    // The skin's inverse bind matrices are all the identity.
    let joint =
        |node| world.world_transform(world.rig_node(rig.unwrap(), node).unwrap()).unwrap_or(matrix);
    let joints = rig
        .and(graphic.skin)
        .map(|skin| world.assets().get(skin).unwrap().joint_matrices(joint).collect());
    let (joints, mut weights): (Vec<_>, _) = (joints.unwrap_or_default(), Vec::new());
    world.morph_weights(entity, &mut weights);

    let mut geometry =
        Geometry::new(primitive.posed_positions(&matrix, &weights, &joints).collect());
    let axes = Mat3::from(joints.first().unwrap_or(&matrix).matrix3);
    geometry.normals =
        rest.normals.iter().map(|&n| (axes.inverse().transpose() * n).normalize()).collect();
    let mut indices: Vec<_> = rest.drawn_indices().collect();
    if axes.determinant() < 0.0 {
        indices.reverse();
    }
    geometry.indices = Some(indices);
    geometry
}

fn photograph(renderer: &mut Renderer, world: &World, picture: &Offscreen) -> Photo {
    // Armour that has lost its wearer is reported, and drawn at rest.
    let result = renderer.render(world, picture.target());
    assert!(matches!(result, Ok(_) | Err(RenderError::Skin { .. })), "{result:?}");
    Photo::of(picture)
}

#[test]
fn a_renderer_that_follows_random_edits_and_rollbacks_draws_what_a_plain_one_does() {
    let settings = RenderSettings::PLAIN.with_shadows(2, 256);
    let mut plain =
        Renderer::new(gpu().device(), gpu().queue()).with_settings(settings.with_culling(false));
    let picture = Offscreen::new(gpu(), 96, 96).unwrap();
    let (mut drawn, mut culled) = (0, 0);
    for seed in 0..3 {
        let mut sandbox = Sandbox::new(seed);
        *sandbox.studio.renderer.settings_mut() = settings;
        (0..80).for_each(|_| sandbox.spawn());
        for round in 0..40 {
            (0..[1, 3, 20][round % 3]).for_each(|_| sandbox.edit());
            if round % 4 != 0 {
                sandbox.studio.world.propagate();
            }
            let Studio { world, renderer, picture: own, .. } = &mut sandbox.studio;
            let photo = photograph(renderer, world, own);

            // Having just drawn another world, it starts from nothing.
            assert_eq!(
                photo.differences(&photograph(&mut plain, world, &picture), 0),
                0,
                "seed {seed}, round {round}"
            );
            let (stats, (copy, count)) = (renderer.stats(), sandbox.plain_copy());
            // Posing on the CPU rounds differently, which can move an edge over a pixel's centre.
            let differences = photo.differences(&photograph(&mut plain, &copy, &picture), 2);
            assert_eq!(plain.stats().graphics, count);
            assert!(differences <= 6, "seed {seed}, round {round}: {differences} pixels");
            (drawn, culled) = (drawn + photo.drawn(), culled + count - stats.graphics);
        }
    }
    assert!(drawn > 100_000 && culled > 1000, "the scenes test little: {drawn}, {culled}");
}
