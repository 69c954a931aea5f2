use std::time::Duration;

use tierra_core::{glam::*, *};

use crate::common::*;

pub const STEP: Duration = Duration::from_millis(50);

pub fn pass(world: &mut World, seconds: f64) {
    world.animate(Duration::from_secs_f64(seconds));
}

pub fn lockstep() -> World {
    let mut world = world_with(1);
    world.set_timing(Timing::lockstep(STEP).interpolated()).unwrap();
    world
}

pub fn frames(world: &mut World, count: usize, delta: Duration) {
    (0..count).for_each(|_| world.frame(delta).check().unwrap());
}

/// A rig in which each named node is one above the one before.
pub fn chain(names: &[&str]) -> Prefab {
    let mut prefab = Prefab::new(Transform::IDENTITY);
    for (parent, name) in (0..).zip(names) {
        let node = prefab.add(parent, at(0.0, 1.0, 0.0)).unwrap();
        prefab.set_name(node, name).unwrap();
    }
    prefab.make_rig();
    prefab
}

/// Takes a node evenly through these values of `x` in a second.
pub fn along(node: u32, xs: &[f32]) -> Track {
    let times: Vec<f32> = (0..xs.len()).map(|key| key as f32 / (xs.len() - 1) as f32).collect();
    Track::translation(
        node,
        Keys::linear(times, xs.iter().map(|&x| Vec3::X * x).collect::<Vec<_>>()),
    )
}

pub fn add(prefab: &mut Prefab, name: &str, tracks: impl IntoIterator<Item = Track>) -> Playback {
    Playback::new(prefab.add_clip(name, Clip::new(name, tracks).unwrap()))
}

pub fn spawn(world: &mut World, prefab: &Prefab) -> Vec<Entity> {
    let root = world.spawn_prefab(prefab, Transform::IDENTITY).unwrap();
    world.rig_nodes(root).unwrap().to_vec()
}

pub fn local_x(world: &World, entity: Entity) -> f32 {
    world.transform(entity).unwrap().translation.x
}

#[track_caller]
pub fn assert_close(got: f32, want: f32) {
    assert!((got - want).abs() < 1e-3, "got {got}, expected {want}");
}
