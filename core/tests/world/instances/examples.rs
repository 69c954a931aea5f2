use std::time::Duration;

use tierra_core::{
    Appearance, Change, Clip, Color, Entity, Graphic, Ik, JointOverride, Keep, Keys, Layers,
    LoopMode, Mesh, Mirror, Phase, Playback, Prefab, Query, Snapshot, Timing, Track, Transform,
    Tween, World, WorldTransform, drawing::Drawn, glam::Vec3,
};

use crate::common::{assert_near, at, position, world_with};

const STEP: Duration = Duration::from_millis(100);
const ARM: u32 = 1;
const HAND: u32 = 2;

/// A root, an arm that a clip slides along X at 1 a second, and a hand with a graphic 1 above it.
fn puppet() -> Prefab {
    let mut prefab = Prefab::new(Transform::IDENTITY);
    prefab.add(Prefab::ROOT, Transform::IDENTITY).unwrap();
    prefab.add(ARM, at(0.0, 1.0, 0.0)).unwrap();
    let mesh = prefab.assets_mut().insert("puppet/mesh", Mesh::cube());
    prefab.insert(HAND, Graphic::new(mesh)).unwrap();
    let slide = Track::translation(ARM, Keys::linear([0.0, 10.0], [Vec3::ZERO, Vec3::X * 10.0]));
    prefab.add_clip("puppet/slide", Clip::new("slide", [slide]).unwrap());
    prefab
}

fn spawn(world: &mut World, prefab: &Prefab) -> [Entity; 3] {
    let root = world.spawn_prefab(prefab, Transform::IDENTITY).unwrap();
    [0, ARM, HAND].map(|node| world.rig_node(root, node).unwrap())
}

fn interpolated_world() -> World {
    let mut world = world_with(1);
    world.set_timing(Timing::lockstep(STEP).interpolated()).unwrap();
    world
}

fn drawn(world: &World, entity: Entity) -> Vec3 {
    world.drawn_transform(entity).unwrap().translation.into()
}

#[test]
fn roots_have_neighbouring_indices_and_freed_ids_name_nothing() {
    let (mut world, prefab) = (world_with(1), puppet());
    let all: Vec<_> = (0..600).map(|_| spawn(&mut world, &prefab)).collect();
    assert!(all.iter().map(|nodes| nodes[0].index()).eq(0..600));
    world.despawn_all(&all.iter().map(|nodes| nodes[0]).collect::<Vec<_>>()).unwrap();
    // Another prefab takes over their pages.
    let mut other = crate::common::tree(8, 2);
    other.make_rig();
    world.spawn_batch(&other, 600, &mut Vec::new()).unwrap();
    assert_eq!(world.len(), 4800);
    assert!(all.as_flattened().iter().all(|&old| !world.contains(old)));
}

#[test]
fn joints_are_posed_only_when_read_unless_all_are_asked_for() {
    let (mut world, prefab) = (world_with(1), puppet());
    let [root, _, hand] = spawn(&mut world, &prefab);
    let sword = world.spawn_child(hand, at(0.0, 0.0, 2.0)).unwrap();
    world.play(root, Playback::new(prefab.clips()[0]).phase(3.0)).unwrap();
    world.propagate();
    assert_eq!([hand, sword].map(|node| world.stored_transform(node)), [None; 2]);
    assert_near(position(&world, sword), [3.0, 1.0, 2.0]);
    world.set_animation_lod(None);
    world.propagate();
    assert_near(world.stored_transform(sword).unwrap().translation.into(), [3.0, 1.0, 2.0]);
}

#[test]
fn a_system_that_writes_joints_sees_them_as_they_were_when_it_began() {
    let (mut world, prefab) = (world_with(1), puppet());
    let [_, arm, hand] = spawn(&mut world, &prefab);
    let sword = world.spawn_child(hand, at(0.0, 0.0, 2.0)).unwrap();
    let system = move |mut all: Query<(&mut Transform, &WorldTransform)>| {
        for node in [arm, hand, sword] {
            let (mut transform, place) = all.get_mut(node).unwrap();
            transform.translate(Vec3::from(place.translation) + Vec3::X);
        }
    };
    world.add_system(Phase::Update, system).unwrap();
    world.step();
    assert_near(position(&world, sword), [3.0, 3.0, 4.0]);
}

#[test]
fn joints_that_a_system_moves_and_what_they_hold_are_drawn_between_steps() {
    let (mut world, prefab) = (interpolated_world(), puppet());
    let [root, _, hand] = spawn(&mut world, &prefab);
    let sword = world.spawn_child(hand, Transform::IDENTITY).unwrap();
    world.play(root, Playback::new(prefab.clips()[0]).looping(LoopMode::Cycle)).unwrap();
    let system = move |mut all: Query<&mut Transform>| {
        all.get_mut(hand).unwrap().translate(Vec3::Y);
        all.get_mut(sword).unwrap().translate(Vec3::Z);
    };
    world.add_system(Phase::Update, system).unwrap();
    (0..3).for_each(|_| world.frame(STEP).check().unwrap());
    world.frame(STEP / 4).check().unwrap();
    let want = position(&world, sword) - Vec3::new(0.1, 1.0, 1.0) * 0.75;
    assert_near(drawn(&world, sword), want.into());
    let mut pose = Vec::new();
    world.rig_pose(root, &mut pose);
    assert_near(pose[HAND as usize].unwrap().translation.into(), drawn(&world, hand).into());
}

#[test]
fn a_joint_that_follows_a_target_is_drawn_between_steps() {
    let (mut world, prefab) = (interpolated_world(), puppet());
    let [_, arm, hand] = spawn(&mut world, &prefab);
    let target = world.spawn(at(0.0, 5.0, 0.0)).unwrap();
    world.set_ik(arm, Ik::look_at(target, Vec3::Y, 4.0)).unwrap();
    world.frame(STEP).check().unwrap();
    let system =
        move |mut all: Query<&mut Transform>| all.get_mut(target).unwrap().set_translation(Vec3::X);
    world.add_system(Phase::Update, system).unwrap();
    world.frame(STEP * 3 / 2).check().unwrap();
    assert_near(position(&world, hand), [1.0, 0.0, 0.0]);
    assert!(drawn(&world, hand).abs_diff_eq(Vec3::new(1.0, 1.0, 0.0).normalize(), 1e-3));
}

#[test]
fn a_cosmetic_rig_comes_back_with_the_entity_that_it_was_on() {
    let (mut world, prefab) = (world_with(1), puppet());
    let [root, _, hand] = spawn(&mut world, &prefab);
    let pet = world.spawn_cosmetic_prefab(&prefab, at(5.0, 0.0, 0.0)).unwrap();
    let paw = world.rig_node(pet, HAND).unwrap();
    world.add_child(hand, pet).unwrap();
    world.set_translation(paw, Vec3::Z).unwrap();
    let mut before = Snapshot::new();
    world.snapshot(&mut before).unwrap();
    world.despawn(root).unwrap();
    let other = world.spawn_cosmetic_prefab(&prefab, Transform::IDENTITY).unwrap();
    assert!(!world.contains(paw) && world.rig_node(other, HAND).unwrap().index() != paw.index());
    world.restore(&before).unwrap();
    assert_eq!((world.check_invariants(), world.rig_node(pet, HAND)), (Ok(()), Some(paw)));
    assert_near(position(&world, paw), [5.0, 1.0, 1.0]);
    assert_eq!(world.get::<Graphic>(paw), prefab.get(HAND));
}

#[test]
fn an_appearance_on_a_root_is_drawn_on_the_whole_model_and_can_be_tweened() {
    let (mut world, prefab) = (world_with(1), puppet());
    let [root, _, hand] = spawn(&mut world, &prefab);
    let mut mirror = Mirror::new(&mut world);
    mirror.poll(&mut world);
    let revision = |world: &World| Drawn::of(world).chunks::<Graphic>().next().unwrap().revision();
    let before = revision(&world);
    world.insert(root, Appearance::new().with_layers(Layers(4)).without_shadow()).unwrap();
    assert_ne!(revision(&world), before, "a renderer need not wait for a propagation");
    world.play(root, Tween::new("Appearance.tint", Color::BLACK, 1.0)).unwrap();
    world.animate(Duration::ZERO);
    world.animate(Duration::from_millis(500));
    let own = *world.get::<Graphic>(hand).unwrap();
    let want =
        own.with_tint(Color::from([0.5, 0.5, 0.5, 1.0])).with_layers(Layers(4)).without_shadow();
    assert_eq!(Drawn::of(&world).graphic(hand, &own), want);
    assert!(mirror.poll(&mut world).contains(&Change::GraphicSet(hand, want)));
}

#[test]
fn a_skin_goes_by_the_rig_that_its_entity_hangs_from() {
    let (mut world, prefab) = (world_with(1), puppet());
    let [[first, _, hand], [second, ..]] = [(); 2].map(|()| spawn(&mut world, &prefab));
    let armour = world.spawn(Transform::IDENTITY).unwrap();
    assert_eq!(world.skin_rig(armour), None);
    world.add_child(hand, armour).unwrap();
    assert_eq!(world.skin_rig(armour), Some(first));
    world.reparent(armour, second, Keep::Local).unwrap();
    assert_eq!(world.skin_rig(armour), Some(second));
}

/// A chain of 20 joints. Its first clip moves each along X to its own number; its second drives only the first.
fn caterpillar() -> Prefab {
    let mut prefab = Prefab::new(Transform::IDENTITY);
    (0..20).for_each(|parent| _ = prefab.add(parent, Transform::IDENTITY).unwrap());
    let slide = |node| {
        Track::translation(node, Keys::linear([0.0, 0.2], [Vec3::ZERO, Vec3::X * node as f32]))
    };
    prefab.add_clip("stretch", Clip::new("stretch", (1..=20).map(slide)).unwrap());
    let still = Track::translation(1, Keys::linear([0.0, 1.0], [Vec3::ZERO; 2]));
    prefab.add_clip("idle", Clip::new("idle", [still]).unwrap());
    prefab
}

#[test]
fn instances_that_end_in_one_pose_are_still_edited_and_faded_back_one_by_one() {
    let (mut world, prefab, mut nodes) = (world_with(1), caterpillar(), Vec::new());
    world.set_timing(Timing::lockstep(STEP)).unwrap();
    // The first id has another generation than the rest.
    let early = world.spawn_prefab(&prefab, Transform::IDENTITY).unwrap();
    world.spawn_batch(&prefab, 3, &mut nodes).unwrap();
    world.despawn(early).unwrap();
    world.spawn_batch(&prefab, 1, &mut nodes).unwrap();
    let rigs: Vec<_> = nodes.chunks(21).collect();
    rigs.iter().for_each(|rig| _ = world.play(rig[0], Playback::new(prefab.clips()[0])).unwrap());
    (0..4).for_each(|_| world.step());
    let (mut ended, checksum, file) =
        (Snapshot::new(), world.checksum().unwrap(), world.save_to_bytes().unwrap());
    world.snapshot(&mut ended).unwrap();

    for is_loaded in [false, false, true] {
        match is_loaded {
            true => world.load_from_bytes(&file).unwrap(),
            false => world.restore(&ended).unwrap(),
        }
        assert_eq!(world.checksum().unwrap(), checksum);
        world.set_transform(rigs[1][20], at(0.0, 0.0, 0.0)).unwrap();
        assert_ne!(world.checksum().unwrap(), checksum);
        let idle = Playback::new(prefab.clips()[1]).looping(LoopMode::Cycle).cross_fade(0.2);
        [2, 3].into_iter().for_each(|rig| _ = world.play(rigs[rig][0], idle.clone()).unwrap());
        (0..4).for_each(|_| world.step());
        let tips: Vec<_> = rigs.iter().map(|rig| position(&world, rig[20]).x).collect();
        assert_eq!(tips, [210.0, 190.0, 0.0, 0.0]);
    }
}

#[test]
fn a_save_loads_however_thinly_its_edited_joints_are_spread() {
    let (mut world, mut prefab) = (world_with(1), crate::common::tree(600, 2));
    prefab.make_rig();
    for _ in 0..2200 {
        let root = world.spawn_prefab(&prefab, Transform::IDENTITY).unwrap();
        world.set_translation(world.rig_node(root, 1).unwrap(), Vec3::X).unwrap();
    }
    let mut loaded = world_with(1);
    loaded.load_from_bytes(&world.save_to_bytes().unwrap()).unwrap();
    assert_eq!(loaded.checksum().unwrap(), world.checksum().unwrap());
}

#[test]
fn a_restore_that_relinks_a_joint_has_all_beneath_it_drawn_again() {
    let (mut world, prefab) = (world_with(1), puppet());
    let [root, arm, hand] = spawn(&mut world, &prefab);
    world.insert(root, Appearance::new().with_tint(Color::BLACK)).unwrap();
    let graphic = *world.get::<Graphic>(hand).unwrap();
    world.spawn_child(hand, graphic).unwrap();
    let [mut whole, mut apart] = Default::default();
    world.snapshot(&mut whole).unwrap();
    world.detach(arm, Keep::Local).unwrap();
    world.snapshot(&mut apart).unwrap();
    let revisions = |world: &mut World| {
        world.propagate();
        Vec::from_iter(Drawn::of(world).chunks::<Graphic>().map(|chunk| chunk.revision()))
    };
    for snapshot in [&whole, &apart] {
        let before = revisions(&mut world);
        world.restore(snapshot).unwrap();
        let after = revisions(&mut world);
        assert!(after.len() == 2 && after.iter().zip(before).all(|(&now, then)| now != then));
    }
}

#[test]
fn a_mirror_follows_a_rig_that_loses_its_last_playback_or_override() {
    let (mut world, prefab, mut still) = (world_with(1), puppet(), Snapshot::new());
    let [root, arm, hand] = spawn(&mut world, &prefab);
    let (mut mirror, rest) = (Mirror::new(&mut world), world.world_transform(hand).unwrap());
    world.snapshot(&mut still).unwrap();
    world.play(root, Playback::new(prefab.clips()[0]).phase(1.0)).unwrap();
    mirror.poll(&mut world);
    world.restore(&still).unwrap();
    assert_eq!(mirror.poll(&mut world), [Change::Moved(hand, rest)]);

    world.override_joint(arm, JointOverride::new().scale(Vec3::splat(2.0))).unwrap();
    mirror.poll(&mut world);
    world.release_joint(arm).unwrap();
    world.animate(STEP);
    assert_eq!(mirror.poll(&mut world), [Change::Moved(hand, rest)]);
}

#[test]
fn a_joint_that_is_released_is_drawn_in_one_place() {
    let (mut world, prefab, mut pose) = (interpolated_world(), puppet(), Vec::new());
    let [root, arm, hand] = spawn(&mut world, &prefab);
    world.override_joint(arm, JointOverride::new().scale(Vec3::splat(2.0))).unwrap();
    (0..3).for_each(|_| world.frame(STEP).check().unwrap());
    world.release_joint(arm).unwrap();
    world.frame(STEP / 4).check().unwrap();
    world.rig_pose(root, &mut pose);
    assert_eq!(pose[HAND as usize], world.drawn_transform(hand));
}
