//! `forest` and `crowd` through the C API, against the same from Rust.
//!
//! `cargo bench -p tierra-benches --bench c_api`. Both sides call from this thread, on a pool with a thread for each core,
//! and take turns. Each run is checked against the workload's model, and both must end with the same bits.

#![allow(
    unsafe_code,
    clippy::undocumented_unsafe_blocks,
    reason = "every call follows the header's rules"
)]

use std::{
    ffi::CStr,
    mem::MaybeUninit,
    ptr::{null, null_mut},
    time::Duration,
};

use tierra_c::*;
use tierra_core::{Entity, Transform, World, glam::Quat};
use tierra_workloads::{
    CLIP_SECONDS, Case, Crowd, DT, JOINTS, KEYS, Local, Report, Scene, Shape,
    engine::{TierraCrowd, TierraScene, median, state_hash},
    key, local, phase, run_crowd, run_scene,
};

const ROUNDS: usize = 9;

fn ok(status: TierraStatus) {
    assert_eq!(status, TierraStatus::TierraOk, "{:?}", unsafe {
        CStr::from_ptr(tierra_last_error())
    });
}

fn made<T>(call: impl FnOnce(Option<&mut MaybeUninit<T>>) -> TierraStatus) -> T {
    let mut out = MaybeUninit::uninit();
    ok(call(Some(&mut out)));
    unsafe { out.assume_init() }
}

fn transform(Local { translation, rotation }: Local) -> TierraTransform {
    Transform::from_translation(translation.into()).with_rotation(Quat::from_array(rotation)).into()
}

fn prefab_of(shape: Shape) -> TierraPrefab {
    let node = |j| match shape.parent(j) {
        Some(parent) => {
            TierraNodeDef { parent: parent as u32, transform: transform(local(j)), name: null() }
        }
        None => TierraNodeDef { parent: 0, transform: tierra_identity(), name: null() },
    };
    let nodes = Vec::from_iter((0..shape.size).map(node));
    made(|out| unsafe { tierra_create_prefab(c"tree".as_ptr(), nodes.as_ptr(), nodes.len(), out) })
}

struct ThroughC {
    world: TierraWorld,
    entities: Vec<TierraEntity>,
    rotations: Vec<TierraQuat>,
}

impl ThroughC {
    fn new(stores_joints: bool) -> Self {
        let step_nanoseconds = Duration::from_secs_f32(DT).as_nanos() as u64;
        let def = TierraWorldDef { step_nanoseconds, stores_joints, ..tierra_default_world_def() };
        let world = made(|out| unsafe { tierra_create_world(Some(&def), out) });
        ThroughC { world, entities: Vec::new(), rotations: Vec::new() }
    }

    fn crowd(rigs: usize) -> Self {
        let (mut crowd, prefab) =
            (ThroughC::new(true), prefab_of(Shape { size: JOINTS, arity: 2 }));
        let times: [f32; KEYS] =
            std::array::from_fn(|k| CLIP_SECONDS * k as f32 / (KEYS - 1) as f32);
        let keys = (0..JOINTS).map(|joint| std::array::from_fn::<_, KEYS, _>(|k| key(0, joint, k)));
        let keys = Vec::from_iter(
            keys.map(|keys| (keys.map(|it| it.translation), keys.map(|it| it.rotation))),
        );
        let tracks = Vec::from_iter((0..).zip(&keys).flat_map(|(node, (moves, turns))| {
            let both = [
                (TIERRA_TRACK_TRANSLATION, moves.as_flattened()),
                (TIERRA_TRACK_ROTATION, turns.as_flattened()),
            ];
            both.map(|(property, values)| TierraTrackDef {
                node,
                property,
                times: times.as_ptr(),
                values: values.as_ptr(),
                key_count: KEYS,
            })
        }));
        let clip = made(|out| unsafe {
            tierra_add_clip(prefab, c"wave".as_ptr(), tracks.as_ptr(), tracks.len(), out)
        });
        crowd.entities.resize(rigs * JOINTS, 0);
        ok(unsafe {
            tierra_spawn_prefabs(
                crowd.world,
                prefab,
                rigs,
                null(),
                null_mut(),
                crowd.entities.as_mut_ptr(),
            )
        });
        for (rig, &root) in crowd.entities.iter().step_by(JOINTS).enumerate() {
            let def = tierra_default_playback_def(prefab, clip);
            let def = TierraPlaybackDef {
                looping: TIERRA_LOOP_CYCLE,
                phase: phase(rig),
                weight: 1.0,
                ..def
            };
            ok(unsafe { tierra_play(crowd.world, root, Some(&def), None) });
        }
        // A playback stays at its phase through its first step.
        ok(tierra_step(crowd.world));
        crowd
    }

    /// The checks, which are not timed, look at what is stored.
    fn look<R: Default>(&self, look: impl FnOnce(&World) -> R) -> R {
        let mut seen = R::default();
        ok(with_world(self.world, |world| seen = look(world)));
        seen
    }

    fn stored_position(&self, node: TierraEntity) -> Option<[f32; 3]> {
        self.look(|world| {
            Some(world.stored_transform(Entity::from_bits(node)?)?.translation.into())
        })
    }
}

impl Drop for ThroughC {
    fn drop(&mut self) {
        ok(tierra_destroy_world(self.world));
    }
}

impl Scene for ThroughC {
    fn spawn(&mut self, shape: Shape, first: usize, out: &mut [u64]) {
        let (trees, locals) = (
            out.len() / shape.size,
            Vec::from_iter((first..first + out.len()).map(|k| transform(local(k)))),
        );
        ok(unsafe {
            tierra_spawn_prefabs(
                self.world,
                prefab_of(shape),
                trees,
                null(),
                null_mut(),
                out.as_mut_ptr(),
            )
        });
        ok(unsafe { tierra_set_transforms(self.world, out.as_ptr(), out.len(), locals.as_ptr()) });
    }

    fn set_rotations(&mut self, edits: &[(u64, [f32; 4])]) {
        self.entities.clear();
        self.rotations.clear();
        self.entities.extend(edits.iter().map(|edit| edit.0));
        self.rotations.extend(edits.iter().map(|&(_, [x, y, z, w])| TierraQuat { x, y, z, w }));
        ok(unsafe {
            tierra_set_rotations(
                self.world,
                self.entities.as_ptr(),
                edits.len(),
                self.rotations.as_ptr(),
            )
        });
    }

    fn set_translations(&mut self, edits: &[(u64, [f32; 3])]) {
        for (node, [x, y, z]) in edits.iter().copied() {
            ok(unsafe { tierra_set_translations(self.world, &node, 1, &TierraVec3 { x, y, z }) });
        }
    }

    fn despawn(&mut self, roots: &[u64]) {
        ok(unsafe { tierra_despawn(self.world, roots.as_ptr(), roots.len()) });
    }

    fn reparent(&mut self, moves: &[(u64, u64)]) {
        moves
            .iter()
            .for_each(|&(node, parent)| ok(tierra_reparent(self.world, node, parent, false)));
    }

    fn propagate(&mut self) {
        ok(tierra_propagate(self.world));
    }

    fn position(&self, node: u64) -> Option<[f32; 3]> {
        self.stored_position(node)
    }

    fn state_hash(&self) -> Option<u64> {
        Some(self.look(state_hash))
    }
}

impl Crowd for ThroughC {
    fn frame(&mut self) -> Option<f64> {
        ok(tierra_step(self.world));
        ok(tierra_propagate(self.world));
        None
    }

    fn position(&self, rig: usize, joint: usize) -> Option<[f32; 3]> {
        self.stored_position(self.entities[rig * JOINTS + joint])
    }

    fn state_hash(&self) -> Option<u64> {
        Some(self.look(state_hash))
    }
}

/// `run` is told whether to go through C.
fn compare(workload: &str, run: impl Fn(&Case, bool) -> Report) {
    let (case, mut times) = (Case::new(workload), [Vec::new(), Vec::new()]);
    for round in 0..ROUNDS {
        let order = [round % 2 == 0, round % 2 == 1];
        let reports = order.map(|is_c| run(&case, is_c));
        assert!(
            reports.iter().all(Report::passed) && reports[0].state_hash == reports[1].state_hash
        );
        order.into_iter().zip(&reports).for_each(|(is_c, report)| {
            times[usize::from(is_c)]
                .push(median(report.samples().iter().map(|it| it.total_ms).collect()))
        });
    }
    let ratio = median(times[0].iter().zip(&times[1]).map(|(rust, c)| c / rust).collect());
    let [rust, c] = times.map(median);
    println!(
        "{workload}: {rust:.3} ms from Rust, {c:.3} ms through C; {ratio:.2} times in the median round"
    );
}

fn main() {
    compare("forest", |case, is_c| match is_c {
        true => run_scene(case, || ThroughC::new(false)),
        false => run_scene(case, || TierraScene::new(World::new())),
    });
    compare("crowd", |case, is_c| match is_c {
        true => run_crowd(case, |rigs, _| ThroughC::crowd(rigs)),
        false => run_crowd(case, |rigs, clips| TierraCrowd::new(World::new(), rigs, clips)),
    });
}
