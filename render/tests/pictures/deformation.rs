use std::time::Duration;

use tierra_core::{glam::*, *};
use tierra_render::RenderError;

use crate::studio::*;

/// A unit square whose top edge follows joint 1, and which a morph target moves 1 to the right.
pub fn rubber_square() -> Geometry {
    let mut geometry = square_geometry();
    geometry.joints = geometry.positions.iter().map(|p| [u16::from(p.y > 0.0), 0, 0, 0]).collect();
    geometry.weights = vec![[1.0, 0.0, 0.0, 0.0]; 4];
    let mut target = MorphTarget::default();
    target.positions = vec![Vec3::X; 4];
    geometry.morph_targets = vec![MorphTarget::default(), target];
    geometry
}

/// A root with two joints, nodes 1 and 2, and a skinned graphic, node 3.
pub fn rig(graphic: Graphic) -> Prefab {
    let mut prefab = Prefab::new(Transform::IDENTITY);
    let nodes = [0; 3].map(|parent| prefab.add(parent, Transform::IDENTITY).unwrap());
    let skin = Skin::new([1, 2].map(|node| Joint { node, inverse_bind: Affine3A::IDENTITY }));
    let skin = prefab.assets_mut().insert("skin", skin);
    prefab.insert(nodes[2], graphic.with_skin(skin)).unwrap();
    prefab.make_rig();
    prefab
}

fn white_rig(studio: &mut Studio) -> Prefab {
    let material = studio.add(Material::unlit(Color::WHITE));
    rig(Graphic::new(studio.mesh(rubber_square())).with_material(material))
}

#[test]
fn a_joint_that_brings_vertices_into_view_has_the_mesh_drawn_in_that_frame() {
    let mut studio = Studio::new();
    let mut prefab = white_rig(&mut studio);
    let reach =
        Track::translation(2, Keys::linear(vec![0.0, 1.0], vec![Vec3::ZERO, Vec3::Y * 100.0]));
    let clip = prefab.add_clip("reach", Clip::new("reach", [reach]).unwrap());
    let root = studio.world.spawn_prefab(&prefab, Transform::from_xyz(0.0, -100.0, 0.0)).unwrap();
    studio.world.play(root, Playback::new(clip).looping(LoopMode::Once)).unwrap();
    studio.world.animate(Duration::ZERO);
    assert_eq!(studio.shoot().drawn(), 0);
    studio.world.animate(Duration::from_secs(1));
    assert_eq!(studio.shoot().drawn(), 8 * 36);
}

#[test]
fn morphs_apply_before_skinning_and_carry_the_bounds_with_them() {
    let mut studio = Studio::new();
    let prefab = white_rig(&mut studio);
    let turned = Transform::from_xyz(0.0, -50.0, 0.0)
        .with_rotation(Quat::from_rotation_z(std::f32::consts::FRAC_PI_2));
    let root = studio.world.spawn_prefab(&prefab, turned).unwrap();
    let skinned = studio.world.rig_nodes(root).unwrap()[3];
    // As in glTF, a skinned mesh's own transform does not count.
    studio.world.set_translation(skinned, Vec3::splat(9.0)).unwrap();
    assert_eq!(studio.shoot().drawn(), 0);
    studio.world.insert(skinned, MorphWeights(vec![0.0, 52.0])).unwrap();
    let photo = studio.shoot();
    assert_eq!((photo.at(0.0, 2.0), photo.drawn()), ([255; 3], 64));
    assert_eq!(studio.render().unwrap().instance_bytes_uploaded, 0);
}

#[test]
fn a_mirrored_rig_keeps_its_front_faces() {
    let mut studio = Studio::new();
    let prefab = white_rig(&mut studio);
    studio.world.spawn_prefab(&prefab, Transform::from_scale(Vec3::new(-1.0, 1.0, 1.0))).unwrap();
    assert_eq!(studio.shoot().drawn(), 64);
}

#[test]
fn a_skin_that_cannot_pose_its_mesh_is_reported_and_the_mesh_drawn_at_rest() {
    let mut studio = Studio::new();
    let prefab = white_rig(&mut studio);
    let root = studio.world.spawn_prefab(&prefab, Transform::IDENTITY).unwrap();
    let skinned = studio.world.rig_nodes(root).unwrap()[3];
    studio.world.assets_mut().insert("skin", Skin::new([]));
    assert!(matches!(studio.render(), Err(RenderError::Skin { entity, .. }) if entity == skinned));
    assert_eq!(Photo::of(&studio.picture).drawn(), 64);

    studio.world.despawn(root).unwrap();
    studio.spawn(Transform::IDENTITY, *prefab.get::<Graphic>(3).unwrap());
    assert!(studio.render().unwrap_err().to_string().contains("not part of a rig"));
}
