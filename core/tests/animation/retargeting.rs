//! A walk on skeletons of one build that differ in everything else.

use tierra_core::{glam::*, *};

use crate::{common::*, scenes::*};

const HEIGHT: f32 = 1.8;

/// For each joint: its parent here, its place with the arms out, and its name in three conventions. `#` is the side.
type Bone = (Option<usize>, [f32; 3], [&'static str; 3]);
const TRUNK: [Bone; 6] = [
    (None, [0.0, 1.0, 0.0], ["mixamorig:Hips", "DEF-pelvis", "Bip01 Pelvis"]),
    (Some(0), [0.0, 1.1, 0.0], ["mixamorig:Spine", "DEF-spine.001", "Bip01 Spine"]),
    (Some(1), [0.0, 1.25, 0.0], ["mixamorig:Spine1", "DEF-spine.002", "Bip01 Spine1"]),
    (Some(2), [0.0, 1.4, 0.0], ["mixamorig:Spine2", "DEF-chest", "Bip01 Spine2"]),
    (Some(3), [0.0, 1.55, 0.0], ["mixamorig:Neck", "DEF-neck", "Bip01 Neck"]),
    (Some(4), [0.0, 1.65, 0.0], ["mixamorig:Head", "DEF-head", "Bip01 Head"]),
];
/// With no parent, it is the joint before.
const LEFT: [Bone; 8] = [
    (Some(3), [0.05, 1.5, 0.0], ["mixamorig:#Shoulder", "DEF-shoulder.#", "Bip01 # Clavicle"]),
    (None, [0.2, 1.5, 0.0], ["mixamorig:#Arm", "DEF-upper_arm.#", "Bip01 # UpperArm"]),
    (None, [0.5, 1.5, 0.0], ["mixamorig:#ForeArm", "DEF-forearm.#", "Bip01 # Forearm"]),
    (None, [0.75, 1.5, 0.0], ["mixamorig:#Hand", "DEF-hand.#", "Bip01 # Hand"]),
    (Some(0), [0.1, 0.95, 0.0], ["mixamorig:#UpLeg", "DEF-thigh.#", "Bip01 # Thigh"]),
    (None, [0.1, 0.5, 0.0], ["mixamorig:#Leg", "DEF-shin.#", "Bip01 # Calf"]),
    (None, [0.1, 0.08, 0.0], ["mixamorig:#Foot", "DEF-foot.#", "Bip01 # Foot"]),
    (None, [0.1, 0.0, 0.15], ["mixamorig:#ToeBase", "DEF-toe.#", "Bip01 # Toe0"]),
];
const JOINTS: usize = TRUNK.len() + 2 * LEFT.len();
const UPPER_ARMS: [usize; 2] = [7, 15];

fn bone(joint: usize, convention: usize) -> (Option<usize>, Vec3, String) {
    let Some(limb) = joint.checked_sub(TRUNK.len()) else {
        return (TRUNK[joint].0, TRUNK[joint].1.into(), TRUNK[joint].2[convention].into());
    };
    let ((parent, place, names), side) = (LEFT[limb % 8], limb / 8);
    let word = [["Left", "Right"], ["L", "R"]][convention.min(1)][side];
    (
        parent.or(Some(joint - 1)),
        Vec3::from(place) * Vec3::new([1.0, -1.0][side], 1.0, 1.0),
        names[convention].replace('#', word),
    )
}

#[derive(Clone, Copy)]
struct Style {
    seed: u64,
    convention: usize,
    size: f32,
    /// How far its arms hang at rest, and about Y how far it faces away.
    droop: f32,
    heading: f32,
    /// It is modelled in centimetres with Z up, and saved in the middle of its walk.
    is_exported: bool,
}

struct Rig {
    prefab: Prefab,
    nodes: Vec<u32>,
    style: Style,
}

/// How each joint is turned from the pose with the arms out, and how far the hips have gone.
fn walk(time: f32) -> ([Quat; JOINTS], Vec3) {
    let turn = |joint: usize| {
        let axis = Vec3::new((joint as f32).sin(), (3.0 * joint as f32).cos(), 0.6).normalize();
        Quat::from_axis_angle(axis, 0.5 * (6.0 * time + joint as f32).sin())
    };
    (std::array::from_fn(turn), Vec3::new(0.0, 0.05 * (12.0 * time).sin(), 1.4 * time))
}

/// Each joint's matrix at full size, with the axes of the model.
fn pose((turns, travel): ([Quat; JOINTS], Vec3)) -> Vec<Affine3A> {
    let mut all = Vec::<Affine3A>::new();
    for (joint, turn) in turns.into_iter().enumerate() {
        let (parent, place, _) = bone(joint, 0);
        let (above, offset) = parent
            .map_or((Affine3A::IDENTITY, place + travel), |it| (all[it], place - bone(it, 0).1));
        all.push(above * Affine3A::from_rotation_translation(turn, offset));
    }
    all
}

impl Rig {
    fn new(style: Style) -> Rig {
        let (mut prefab, mut random) = (Prefab::new(Transform::IDENTITY), Random::new(style.seed));
        let exported = Transform::from_rotation(Quat::from_rotation_x(-1.5707964))
            .with_scale(Vec3::splat(0.01));
        let armature = if style.is_exported { exported } else { Transform::IDENTITY };
        let top = prefab.add(0, armature).unwrap();
        let axes = [(); JOINTS]
            .map(|()| Quat::from_array([(); 4].map(|()| random.range(-1.0..1.0))).normalize());
        let matrices = |posed| -> Vec<Affine3A> {
            let placed = pose(posed).into_iter().zip(axes).map(|(matrix, axes)| {
                let (_, turn, place) = matrix.to_scale_rotation_translation();
                Affine3A::from_scale_rotation_translation(
                    armature.scale,
                    turn * axes,
                    place * style.size,
                )
            });
            placed.map(|matrix| Affine3A::from_rotation_y(style.heading) * matrix).collect()
        };
        let locals = |posed| -> Vec<Transform> {
            let all = matrices(posed);
            let above = |joint| bone(joint, 0).0.map_or(armature.to_affine(), |parent| all[parent]);
            (0..JOINTS)
                .map(|joint| Transform::from_affine(above(joint).inverse() * all[joint]).unwrap())
                .collect()
        };
        let mut rest = ([Quat::IDENTITY; JOINTS], Vec3::ZERO);
        [rest.0[UPPER_ARMS[0]], rest.0[UPPER_ARMS[1]]] =
            [-style.droop, style.droop].map(Quat::from_rotation_z);

        let mut nodes = Vec::new();
        for (joint, local) in
            locals(if style.is_exported { walk(0.3) } else { rest }).into_iter().enumerate()
        {
            let (parent, _, name) = bone(joint, style.convention);
            nodes.push(prefab.add(parent.map_or(top, |parent| nodes[parent]), local).unwrap());
            prefab.set_name(nodes[joint], &name).unwrap();
        }
        if style.is_exported {
            let joints = nodes
                .iter()
                .zip(matrices(rest))
                .map(|(&node, bind)| Joint { node, inverse_bind: bind.inverse() });
            let skin = prefab.assets_mut().insert("skin", Skin::new(joints));
            let graphic =
                Graphic::new(prefab.assets_mut().insert("cube", Mesh::cube())).with_skin(skin);
            prefab.insert(top, graphic).unwrap();
        }
        let times = Vec::from_iter((0..=30).map(|key| key as f32 / 30.0));
        let keys = Vec::from_iter(times.iter().map(|&time| locals(walk(time))));
        let turns = (0..JOINTS).map(|at| {
            Track::rotation(
                nodes[at],
                Keys::linear(times.clone(), Vec::from_iter(keys.iter().map(|it| it[at].rotation))),
            )
        });
        let travel = Track::translation(
            nodes[0],
            Keys::linear(times.clone(), Vec::from_iter(keys.iter().map(|it| it[0].translation))),
        );
        prefab.add_clip(
            "walk",
            Clip::new("walk", turns.chain([travel])).unwrap().with_marker("step", 0.5).unwrap(),
        );
        Rig { prefab, nodes, style }
    }

    /// How far any joint gets from where the walk should have it, as a part of the rig's height.
    fn error_in(&self, clip: Clip) -> f32 {
        let (mut world, mut prefab) = (world_with(1), self.prefab.clone());
        let clip = prefab.add_clip("retargeted", clip);
        let nodes = spawn(&mut world, &prefab);
        let id = world.play(nodes[0], Playback::new(clip).looping(LoopMode::Constant)).unwrap();
        let mut worst = 0.0_f32;
        for time in (0..=15).map(|key| key as f32 / 15.0) {
            world.seek_playback(id, time).unwrap();
            for (&node, matrix) in self.nodes.iter().zip(pose(walk(time))) {
                let want = Quat::from_rotation_y(self.style.heading)
                    * matrix.translation
                    * self.style.size;
                worst = worst.max(
                    world.world_transform(nodes[node as usize]).unwrap().translation.distance(want),
                );
            }
        }
        worst / (HEIGHT * self.style.size)
    }
}

fn rigs() -> [Rig; 4] {
    let plain =
        Style { seed: 0, convention: 0, size: 1.0, droop: 0.0, heading: 0.0, is_exported: false };
    [
        plain,
        Style { seed: 1, convention: 1, size: 0.5, droop: 0.8, ..plain },
        Style {
            seed: 2,
            convention: 2,
            size: 3.0,
            droop: 1.5,
            heading: std::f32::consts::PI,
            ..plain
        },
        Style { seed: 3, convention: 1, size: 1.2, droop: 0.5, is_exported: true, ..plain },
    ]
    .map(Rig::new)
}

#[test]
fn a_walk_puts_every_joint_where_it_belongs_whatever_the_axes_names_rest_and_size() {
    let rigs = rigs();
    for (source, target) in
        rigs.iter().flat_map(|source| rigs.iter().map(move |target| (source, target)))
    {
        let map = target.prefab.match_joints(&source.prefab);
        assert_eq!(
            map.unmatched_sources().chain(map.unmatched_targets()).collect::<Vec<_>>(),
            [""; 0]
        );
        let clip = map.retarget(source.prefab.clips()[0]).unwrap();
        assert!(clip.markers().eq([("step", 0.5)]));
        let error = target.error_in(clip);
        assert!(
            error < 1e-3,
            "from rig {} to rig {}: {error}",
            source.style.seed,
            target.style.seed
        );
    }
}

#[test]
fn the_motion_of_a_joint_that_is_left_over_reaches_those_beneath_it() {
    let [source, target, ..] = rigs();
    let map = target.prefab.match_joints(&source.prefab).without("DEF-shoulder.L").unwrap();
    assert!(
        map.unmatched_sources().eq(["mixamorig:LeftShoulder"])
            && map.unmatched_targets().eq(["DEF-shoulder.L"])
    );
    let (mut world, mut prefab) = (world_with(1), target.prefab.clone());
    let clip = prefab.add_clip("retargeted", map.retarget(source.prefab.clips()[0]).unwrap());
    let nodes = spawn(&mut world, &prefab);
    world.play(nodes[0], Playback::new(clip).phase(0.4)).unwrap();
    let [shoulder, hand] = [7, 9].map(|joint| {
        world.world_transform(nodes[target.nodes[joint] as usize]).unwrap().translation
    });
    let want = pose(walk(0.4));
    assert!((hand - shoulder).abs_diff_eq((want[9].translation - want[7].translation) * 0.5, 1e-4));
}

#[test]
fn joints_whose_names_say_nothing_are_paired_by_hand() {
    let [source, mut target, ..] = rigs();
    target.prefab.set_name(target.nodes[8], "joint17").unwrap();
    target.prefab.set_name(target.nodes[9], "joint18").unwrap();
    let map = target.prefab.match_joints(&source.prefab);
    assert!(map.unmatched_targets().any(|name| name == "joint18"));
    assert!(matches!(
        map.clone().with("LeftHand", "joint18"),
        Err(PrefabError::MissingName { .. })
    ));
    let map = map
        .with("mixamorig:LeftForeArm", "joint17")
        .unwrap()
        .with("mixamorig:LeftHand", "joint18")
        .unwrap();
    assert!(target.error_in(map.retarget(source.prefab.clips()[0]).unwrap()) < 1e-3);
}

#[test]
fn names_match_whatever_their_prefix_case_or_way_of_telling_the_side() {
    let spellings = [
        ["mixamorig:LeftHand", "mixamorig:RightEar", "mixamorig:Tail01"],
        ["hand.L", "ear.R", "tail.001"],
        ["hand_l", "ear_r", "tail_1"],
        ["CC_Base_L_Hand", "CC_Base_R_Ear", "CC_Base_Tail1"],
        ["Armature|LHand", "Armature|REar", "Armature|TAIL 1"],
        ["mixamorigLeftHand", "mixamorigRightEar", "mixamorigTail1"],
    ];
    for (theirs, ours) in
        spellings.iter().flat_map(|theirs| spellings.iter().map(move |ours| (theirs, ours)))
    {
        let map = chain(ours).match_joints(&chain(theirs));
        assert_eq!(
            Vec::from_iter(map.pairs()),
            Vec::from_iter(theirs.iter().copied().zip(ours.iter().copied()))
        );
    }
}
