use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use serde::{Deserialize, Serialize};
use tierra_core::{
    Clip, Component, Entity, Events, Handle, Keep, Phase, Random, ResMut, Snapshot, SnapshotError,
    Transform, World, describe, glam::Vec3,
};

use crate::{
    common::*,
    game::{self, Hit, Unit, taken},
};

#[test]
fn state_that_was_never_registered_is_reported_by_name() {
    let (mut world, mut snapshot) = (World::new(), Snapshot::new());
    let spark = world.spawn_cosmetic(None, Transform::IDENTITY).unwrap();
    world.insert(spark, Flag).unwrap();
    world.insert_resource("the host's own");
    world.snapshot(&mut snapshot).unwrap();

    let unit = world.spawn(Transform::IDENTITY).unwrap();
    world.insert(unit, Flag).unwrap();
    world.add_system(Phase::Update, |_: Option<ResMut<Score>>, _: Events<Hit>| ()).unwrap();
    world.send(Hit(unit));
    assert_eq!(world.snapshot(&mut snapshot), Err(SnapshotError::Unregistered("Flag")));
    world.register_unsaved::<Flag>();
    assert_eq!(world.checksum(), Err(SnapshotError::Unregistered("Score")));
    world.register_resource(describe!(Score)).unwrap();
    assert_eq!(world.checksum(), Err(SnapshotError::Unregistered("Hit")));
    world.register_event(describe!(Hit)).unwrap();

    world.restore(&snapshot).unwrap();
    let heir = world.spawn(Transform::IDENTITY).unwrap();
    assert_eq!((heir, world.get::<Flag>(heir), world.get(spark)), (unit, None, Some(&Flag)));
}

#[test]
fn an_empty_snapshot_and_one_within_a_step_are_refused() {
    let mut world = World::new();
    assert_eq!(world.restore(&Snapshot::new()), Err(SnapshotError::Empty));
    world
        .add_system(Phase::Update, |world: &mut World| world.snapshot(&mut Snapshot::new()))
        .unwrap();
    assert_eq!(world.frame(FRAME).check().unwrap_err().cause(), Some(&SnapshotError::InStep));
}

#[test]
fn every_kind_of_change_shows_in_the_checksum_and_is_named_by_the_diff() {
    type Edit = fn(&mut World, Entity);
    let edits: [(Edit, bool, &str); 10] = [
        (
            |world, e| world.set_scale(e, Vec3::new(1.0, 2.0, 1.0)).unwrap(),
            true,
            "Transform.scale.y",
        ),
        (|world, e| world.get_mut::<Unit>(e).unwrap().velocity.z += 1.0, true, "Unit.velocity.z"),
        (|world, e| world.insert(e, Flag).unwrap(), true, "Flag"),
        (|world, e| world.set_visible(e, false).unwrap(), true, "tierra::Node.hidden"),
        (|world, e| world.despawn(e).unwrap(), true, "tierra::Node.generation"),
        (
            |world, e| world.detach_children(e, Keep::Local).unwrap(),
            true,
            "tierra::Node.links.first_child",
        ),
        (|world, e| world.set_name(e, "hero").unwrap(), true, "tierra::Name"),
        (|world, _| world.insert_resource(Score(9)), false, "Score.0"),
        (|world, _| world.insert_resource(Random::new(9)), false, "Random"),
        (|world, _| world.set_time_scale(2.0).unwrap(), false, "tierra::Time.scale"),
    ];
    let mut world = game::empty(1);
    let [_, unit] = [0; 2].map(|_| world.spawn_prefab(&tree(3, 2), Transform::IDENTITY).unwrap());
    world.insert(unit, Unit { velocity: Vec3::ZERO, health: 1, target: None }).unwrap();
    world.insert_resource(Score(0));
    let (before, checksum) = (taken(&mut world), world.checksum().unwrap());

    for (edit, is_entitys, field) in edits {
        edit(&mut world, unit);
        assert_ne!(world.checksum().unwrap(), checksum, "{field}");
        let difference = before.diff(&taken(&mut world)).unwrap();
        assert_eq!((difference.entity, &*difference.field), (is_entitys.then_some(unit), field));
        world.restore(&before).unwrap();
        assert_eq!(
            (world.checksum().unwrap(), before.diff(&taken(&mut world))),
            (checksum, None),
            "{field}"
        );
    }
}

#[test]
fn a_snapshot_of_any_age_restores_exactly() {
    let mut world = game::new(4, 2);
    let (mut oldest, mut latest, checksum) =
        (taken(&mut world), Snapshot::new(), world.checksum().unwrap());
    for round in 0..2 {
        for _ in 0..40 {
            world.step();
            world.snapshot(&mut latest).unwrap();
        }
        if round == 0 {
            world.restore(&oldest).unwrap();
            assert_eq!(world.checksum().unwrap(), checksum);
        }
    }
    world.snapshot(&mut oldest).unwrap();
    assert_eq!(oldest.diff(&latest), None);
    assert_eq!(oldest.diff(&taken(&mut world)), None);
}

#[test]
fn snapshots_and_restores_copy_only_what_changed() {
    static CLONES: AtomicUsize = AtomicUsize::new(0);
    #[derive(Serialize, Deserialize)]
    struct Counted;
    impl Component for Counted {}
    impl Clone for Counted {
        fn clone(&self) -> Self {
            CLONES.fetch_add(1, Relaxed);
            Counted
        }
    }

    let (mut world, mut prefab, mut nodes) = (World::new(), tree(1, 1), Vec::new());
    world.register_component(describe!(Counted)).unwrap();
    prefab.insert(0, Counted).unwrap();
    world.spawn_batch(&prefab, 20_000, &mut nodes).unwrap();
    let mut snapshot = taken(&mut world);
    CLONES.store(0, Relaxed);
    nodes.iter().step_by(1000).for_each(|&node| _ = world.get_mut::<Counted>(node));
    world.snapshot(&mut snapshot).unwrap();
    world.despawn(nodes[5]).unwrap();
    world.restore(&snapshot).unwrap();
    assert_eq!(CLONES.load(Relaxed), 21);
}

#[test]
fn a_snapshot_keeps_its_assets_alive() {
    let (mut world, walk) = (game::new(1, 1), Handle::<Clip>::named("walk"));
    let (saved, derived) = (taken(&mut world), game::derived(&mut world));
    world.assets_mut().remove(walk);
    assert_ne!(game::derived(&mut world), derived);
    world.restore(&saved).unwrap();
    assert_eq!(game::derived(&mut world), derived);
}
