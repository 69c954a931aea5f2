use tierra_assets::{Model, character};
use tierra_core::glam::{Affine3A, Vec3};
use tierra_core::{Aabb, Graphic, Prefab};

use crate::fixture::*;

fn vertices(model: &Model, clip: &str, time: f32) -> Vec<Vec3> {
    let (world, entities) = posed(model, clip, time);
    let skin = model.prefab().get::<Graphic>(Prefab::ROOT).unwrap().skin.unwrap();
    let matrix = |node| world.world_transform(entities[node as usize]).unwrap();
    let joints: Vec<_> = world.assets().get(skin).unwrap().joint_matrices(matrix).collect();
    mesh(model).primitives()[0].posed_positions(&Affine3A::IDENTITY, &[], &joints).collect()
}

fn seconds(model: &Model, clip: &str) -> f32 {
    model.prefab().assets().get(model.clip(clip).unwrap()).unwrap().duration()
}

#[test]
fn the_character_is_cheap_and_faces_outwards() {
    let model = character();
    let geometry = geometry(&model);
    let indices = geometry.indices.as_ref().unwrap();
    assert_eq!((model.prefab().len(), mesh(&model).primitives().len()), (25, 1));
    assert!(indices.len() / 3 < 800, "{} triangles", indices.len() / 3);
    for corners in indices.as_chunks::<3>().0 {
        let [a, b, c] = corners.map(|corner| geometry.positions[corner as usize]);
        let shading: Vec3 = corners.iter().map(|&corner| geometry.normals[corner as usize]).sum();
        assert!((b - a).cross(c - a).dot(shading) > 0.0, "the triangle at {a} is inside out");
    }
}

#[test]
fn every_clip_stays_above_the_ground_and_all_but_dying_loop() {
    let model = character();
    assert!(
        model.clips().map(|(name, _)| name).eq(["walk", "run", "idle", "wave", "attack", "die"])
    );
    for (clip, _) in model.clips() {
        let poses: Vec<_> = (0..=20)
            .map(|i| vertices(&model, clip, seconds(&model, clip) * i as f32 / 20.0))
            .collect();
        let bounds = Aabb::from_points(poses.iter().flatten().copied());
        assert!(bounds.min.y.abs() < 0.04, "{clip} reaches down to {}", bounds.min.y);
        let loops = poses[0].iter().zip(&poses[20]).all(|(start, end)| start.distance(*end) < 1e-4);
        assert_eq!(loops, clip != "die", "{clip}");
    }
    assert!(Aabb::from_points(vertices(&model, "die", 9.0)).max.y < 0.9);
}

#[test]
fn a_planted_foot_moves_back_at_the_documented_speed() {
    let model = character();
    for (clip, speed, from, to) in [("walk", 1.0, 0.17, 0.5), ("run", 3.0, 0.0667, 0.1667)] {
        let toe = |time| {
            let (world, entities) = posed(&model, clip, time);
            let toe = world.find(entities[0], "hips/thigh_l/shin_l/foot_l/toe_l").unwrap();
            Vec3::from(world.world_transform(toe).unwrap().translation)
        };
        let slip = toe(to) - toe(from) + Vec3::Z * speed * (to - from);
        assert!(slip.length() < 0.01, "{clip} slips by {slip}");
    }
}
