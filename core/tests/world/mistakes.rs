//! Mistakes are errors, and whatever subscribes frees itself.

use std::{panic, sync::Arc};

use tierra_core::{
    Change, EntityError, Event, Graphic, Mesh, Mirror, Phase, Prefab, Query, ResMut, Transform,
    World, glam::Quat,
};

use crate::common::{FRAME, at, position};

#[test]
fn a_rotation_is_brought_to_unit_length_however_it_arrives() {
    let long = Transform::from_rotation(Quat::from_xyzw(0.0, 1.0, 0.0, 1.0));
    let mut world = World::new();
    let [set, whole, queried] = [(); 3].map(|()| world.spawn(Transform::IDENTITY).unwrap());
    world.set_rotation(set, long.rotation).unwrap();
    world.set_transform(whole, long).unwrap();
    let mut all = world.query_mut::<&mut Transform, ()>().unwrap();
    all.get_mut(queried).unwrap().set_rotation(long.rotation);
    let mut prefab = Prefab::new(Transform::IDENTITY);
    prefab.add(Prefab::ROOT, long).unwrap();
    let instance = world.spawn_prefab(&prefab, Transform::IDENTITY).unwrap();
    let part = world.children(instance).next().unwrap();

    for parent in [set, whole, queried, part, world.spawn(long).unwrap()] {
        let child = world.spawn_child(parent, at(1.0, 0.0, 0.0)).unwrap();
        assert!((position(&world, child).z + 1.0).abs() < 1e-6, "{parent}");
    }
}

#[test]
fn a_rotation_of_no_length_is_refused() {
    let (mut world, zero) = (World::new(), Quat::from_array([0.0; 4]));
    let entity = world.spawn(Transform::IDENTITY).unwrap();
    let refused = EntityError::ZeroRotation(Some(entity));
    assert_eq!(world.set_rotation(entity, zero), Err(refused));
    assert_eq!(world.set_transform(entity, Transform::from_rotation(zero)), Err(refused));
    assert_eq!(world.spawn(Transform::from_rotation(zero)), Err(EntityError::ZeroRotation(None)));
    let spoil =
        move |mut all: Query<&mut Transform>| all.for_each(|mut each| each.set_rotation(zero));
    world.add_system(Phase::Update, spoil).unwrap();
    assert_eq!(world.frame(FRAME).check().unwrap_err().cause(), Some(&refused));
    assert_eq!(world.transform(entity), Ok(Transform::IDENTITY));
}

#[test]
fn a_lent_resource_comes_back_after_a_panic() {
    let mut world = World::new();
    world.insert_resource(7u32);
    let lend = || world.with_resource(|_, number: &mut u32| assert_ne!(*number, 7));
    assert!(panic::catch_unwind(panic::AssertUnwindSafe(lend)).is_err());
    assert_eq!(world.resource::<u32>(), Some(&7));
}

#[derive(Clone)]
struct Counted(#[allow(dead_code)] Arc<()>);

impl Event for Counted {}

#[test]
fn a_dropped_subscription_keeps_no_events_and_reads_no_other_worlds() {
    let ([mut world, mut other], count) = ([(); 2].map(|()| World::new()), Arc::new(()));
    let (own, foreign) = (world.subscribe::<Counted>(), other.subscribe::<Counted>());
    world.send(Counted(count.clone()));
    assert_eq!((world.receive(&foreign).count(), Arc::strong_count(&count)), (0, 2));
    drop(own);
    world.send(Counted(count.clone()));
    assert_eq!(Arc::strong_count(&count), 1);
}

#[test]
fn a_mirror_outlasts_others_and_follows_another_world() {
    let [mut world, mut other] = [(); 2].map(|()| World::new());
    let graphic = Graphic::new(world.assets_mut().insert("cube", Mesh::cube()));
    let entity = world.spawn(Transform::IDENTITY).unwrap();
    world.insert(entity, graphic).unwrap();
    let mut mirrors: Vec<_> = (0..5).map(|_| Mirror::new(&mut world)).collect();
    let mut mirror = mirrors.swap_remove(2);
    mirror.poll(&mut world);
    drop(mirrors);

    world.set_transform(entity, at(1.0, 0.0, 0.0)).unwrap();
    world.propagate();
    assert_eq!(mirror.poll(&mut world), [Change::Moved(entity, at(1.0, 0.0, 0.0).to_affine())]);
    world.set_locally_visible(entity, false).unwrap();
    assert_eq!(mirror.poll(&mut world), [Change::Shown(entity, false)]);
    assert_eq!(mirror.poll(&mut other), [Change::Despawned(entity)]);
}

#[test]
fn many_conflicting_systems_run_in_the_order_asked_for() {
    let mut world = World::new();
    world.insert_resource(Vec::<u32>::new());
    let add = |n| world.add_system(Phase::Update, move |mut log: ResMut<Vec<u32>>| log.push(n));
    let ids: Vec<_> = (0..600).map(add).map(Result::unwrap).collect();
    ids.windows(2).for_each(|pair| world.order_systems(pair[1], pair[0]).unwrap());
    assert!(world.order_systems(ids[0], ids[599]).is_err());
    world.frame(FRAME).check().unwrap();
    assert!(world.resource::<Vec<u32>>().unwrap().iter().copied().eq((0..600).rev()));
}
