//! The counter sees every thread of the process, so this binary has a single test.

use tierra_core::{
    Clip, Keys, Playback, Prefab, Snapshot, Timing, Track, Transform, World, glam::Vec3,
};
use tierra_workloads::CountingAllocator;

#[global_allocator]
static ALLOCATOR: CountingAllocator = CountingAllocator;

const RIGS: usize = 2000;
const JOINTS: u32 = 57;

fn heap() -> usize {
    CountingAllocator::live_bytes().unwrap()
}

/// The bytes for each rig of the world that `make` returns, with nine snapshots of it.
fn cost(make: impl FnOnce() -> World) -> usize {
    let (before, mut ring) = (heap(), <[Snapshot; 9]>::default());
    let mut world = make();
    for snapshot in &mut ring {
        world.step();
        world.snapshot(snapshot).unwrap();
    }
    (heap() - before) / RIGS
}

#[test]
fn a_clip_that_ends_on_a_crowd_costs_no_row_for_each_joint() {
    let mut prefab = Prefab::new(Transform::IDENTITY);
    (0..JOINTS).for_each(|joint| _ = prefab.add(joint / 2, Transform::IDENTITY).unwrap());
    let fall = |joint| Track::translation(joint, Keys::linear([0.0, 0.1], [Vec3::ZERO, Vec3::Y]));
    let clip = prefab.add_clip("fall", Clip::new("fall", (1..=JOINTS).map(fall)).unwrap());
    let crowd = |rigs, falls: bool| {
        let mut world = World::new();
        world.set_timing(Timing::lockstep(Timing::DEFAULT_STEP)).unwrap();
        world.add_prefab(&prefab).unwrap();
        for _ in 0..rigs {
            let root = world.spawn_prefab(&prefab, Transform::IDENTITY).unwrap();
            falls.then(|| world.play(root, Playback::new(clip)).unwrap());
        }
        (0..10).for_each(|_| world.step());
        world
    };
    let file = crowd(RIGS, true).save_to_bytes().unwrap();
    let load = || {
        let mut world = crowd(0, false);
        world.load_from_bytes(&file).unwrap();
        world
    };
    let (at_rest, fallen, loaded) =
        (cost(|| crowd(RIGS, false)), cost(|| crowd(RIGS, true)), cost(load));
    // One transform for each joint would be 2,280 bytes, in the world and in each snapshot.
    assert!(fallen.max(loaded) < at_rest + 2000, "{at_rest}, {fallen}, {loaded}");
}
