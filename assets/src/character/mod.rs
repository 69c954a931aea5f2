//! The built-in character, generated from code.

mod body;
mod loft;
mod motions;
mod pose;
mod skeleton;

use tierra_core::glam::{Affine3A, DVec3};
use tierra_core::{
    Clip, Color, Graphic, Joint, Keys, Material, Mesh, Prefab, Primitive, Skin, Track, Transform,
};

use self::motions::{MOTIONS, Motion};
use self::skeleton::{HIPS, JOINT_COUNT, by_depth, rest};
use crate::Model;

const NAME: &str = "character";
const KEYS_PER_SECOND: f64 = 30.0;

/// A rigged and animated explorer that needs no file. It is 1.8 m tall, stands on the origin and
/// faces +Z. Its root carries its one [`Graphic`], whose tint colours the suit.
///
/// Its 24 joints are `hips`, `spine`, `chest`, `neck`, `head` and `antenna`, and with `_l` and
/// `_r` appended, `shoulder`, `upper_arm`, `forearm`, `hand`, `grip` (in the fist, for things
/// held), `thigh`, `shin`, `foot` and `toe`. At rest no joint is rotated.
///
/// | Clip | Seconds | |
/// | --- | --- | --- |
/// | `walk` | 1.0 | Loops on the spot. The feet match 1 m/s. |
/// | `run` | 0.6 | Loops on the spot, in phase with `walk`. The feet match 3 m/s. |
/// | `idle` | 3.0 | Loops. |
/// | `wave` | 1.5 | Loops, with the right hand raised. |
/// | `attack` | 0.8 | A blow with the right hand that lands at 0.4 s. Loops, or plays once. |
/// | `die` | 1.2 | Plays once, and ends on the ground. |
pub fn character() -> Model {
    let mut prefab = Prefab::new(Transform::IDENTITY);
    let mut nodes = [Prefab::ROOT; JOINT_COUNT];
    for index in by_depth() {
        let joint = rest(index);
        let origin = joint.parent.map_or(DVec3::ZERO, |parent| rest(parent).position);
        let transform = Transform::from_translation((joint.position - origin).as_vec3());
        let parent = joint.parent.map_or(Prefab::ROOT, |parent| nodes[parent]);
        nodes[index] = prefab.add(parent, transform).expect("parents come first");
        prefab.set_name(nodes[index], &joint.name).expect("it was just added");
    }
    let joints = (0..JOINT_COUNT).map(|index| Joint {
        node: nodes[index],
        inverse_bind: Affine3A::from_translation(-rest(index).position.as_vec3()),
    });

    let assets = prefab.assets_mut();
    let material = Material::new(Color::WHITE).with_roughness(0.45);
    let material = assets.insert(&format!("{NAME}/material/0"), material);
    let primitive =
        Primitive::new(body::geometry(), Some(material)).expect("lofts are well formed");
    let mesh = assets.insert(&format!("{NAME}/mesh/0"), Mesh::new([primitive]));
    let skin = assets.insert(&format!("{NAME}/skin/0"), Skin::new(joints));
    prefab.insert(Prefab::ROOT, Graphic::new(mesh).with_skin(skin)).expect("there is a root");
    let add_clip = |motion: &Motion| {
        prefab.add_clip(&format!("{NAME}/clip/{}", motion.name), bake(motion, &nodes))
    };
    let clips = MOTIONS.iter().map(add_clip).collect();

    Model {
        name: NAME.into(),
        nodes: nodes.map(Some).into(),
        clips,
        clip_names: MOTIONS.iter().map(|motion| motion.name.into()).collect(),
        prefab,
        scene: None,
        scene_names: Vec::new(),
        variants: Vec::new(),
        variant_names: Vec::new(),
        files: Vec::new(),
        extras: Default::default(),
        warnings: Vec::new(),
    }
}

/// Every clip turns every joint, so that none keeps a pose left by the clip before.
fn bake(motion: &Motion, nodes: &[u32; JOINT_COUNT]) -> Clip {
    let spans = (motion.seconds * KEYS_PER_SECOND).round();
    let phases = (0..=spans as usize).map(|key| key as f64 / spans);
    let times: Vec<_> = phases.clone().map(|phase| (phase * motion.seconds) as f32).collect();
    let poses: Vec<_> = phases.map(motion.pose).collect();
    let hips: Vec<_> = poses.iter().map(|pose| pose.hips.as_vec3()).collect();
    let rotations = (0..JOINT_COUNT).map(|joint| {
        let values: Vec<_> = poses.iter().map(|pose| pose.rotations[joint].as_quat()).collect();
        Track::rotation(nodes[joint], Keys::linear(times.clone(), values))
    });
    let tracks =
        rotations.chain([Track::translation(nodes[HIPS], Keys::linear(times.clone(), hips))]);
    Clip::new(motion.name, tracks).expect("the keys are finite and in order")
}
