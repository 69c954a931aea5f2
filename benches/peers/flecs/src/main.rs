//! flecs in C, with its `Parent` storage: a table for each depth. It ships no transform system, so `scene.c` has one.
//!
//! Variant options:
//! - `depths`: sweep every table, a depth at a time.
//! - `threads`: share each depth's rows among the threads.
//! - `dirty`: walk only below the nodes that were edited (the harness's list, not flecs's).

use std::{ffi::c_void, process::ExitCode, thread};

use tierra_workloads::{self as harness, Case, SCENE_WORKLOADS, Scene, Shape};

#[repr(C)]
struct Local {
    rotation: [f32; 4],
    translation: [f32; 3],
    scale: [f32; 3],
}

#[derive(Clone, Copy)]
#[repr(transparent)]
struct Raw(*mut c_void);

// SAFETY: other threads only call `scene_work`, which is written for that.
unsafe impl Send for Raw {}

unsafe extern "C" {
    safe fn scene_new() -> Raw;
    fn scene_free(scene: Raw);
    fn scene_spawn(
        scene: Raw,
        depth: i32,
        count: i32,
        locals: *const Local,
        parents: *const u64,
        out: *mut u64,
    );
    fn scene_local(scene: Raw, node: u64) -> *mut Local;
    fn scene_despawn(scene: Raw, root: u64);
    fn scene_reparent(scene: Raw, node: u64, parent: u64);
    fn scene_position(scene: Raw, node: u64) -> *const [f32; 3];
    fn scene_plan(scene: Raw);
    fn scene_work(scene: Raw);
    fn scene_walk(scene: Raw, node: u64);
}

/// Its `raw` scene lives until it is dropped, and the harness edits only living nodes. That makes each call safe.
struct FlecsScene {
    raw: Raw,
    threads: usize,
    /// With the variant `dirty`.
    dirty: Option<Vec<u64>>,
}

fn main() -> ExitCode {
    let variants = |workload: &str| -> &'static [&'static str] {
        match workload {
            "sparse" | "static" | "churn" | "despawn" => &["depths+threads", "dirty"],
            _ => &["depths", "depths+threads"],
        }
    };
    harness::main("flecs 4.1.6", &SCENE_WORKLOADS, variants, |case| {
        Ok(harness::run_scene(case, || FlecsScene::new(case)))
    })
}

impl FlecsScene {
    fn new(case: &Case) -> Self {
        let threads = if case.has("threads") { case.threads } else { 1 };
        FlecsScene { raw: scene_new(), threads, dirty: case.has("dirty").then(Vec::new) }
    }

    fn edit<T: Copy>(&mut self, edits: &[(u64, T)], apply: impl Fn(&mut Local, T)) {
        // SAFETY: see the type.
        edits
            .iter()
            .for_each(|&(node, value)| apply(unsafe { &mut *scene_local(self.raw, node) }, value));
        self.note(edits.iter().map(|edit| edit.0));
    }

    fn note(&mut self, nodes: impl Iterator<Item = u64>) {
        if let Some(dirty) = &mut self.dirty {
            dirty.extend(nodes);
        }
    }
}

impl Drop for FlecsScene {
    fn drop(&mut self) {
        // SAFETY: nothing else has the scene.
        unsafe { scene_free(self.raw) }
    }
}

impl Scene for FlecsScene {
    fn spawn(&mut self, shape: Shape, first: usize, out: &mut [u64]) {
        let (mut level, mut depth) = (0..1, 0);
        while !level.is_empty() {
            let roots = (0..out.len()).step_by(shape.size);
            let nodes: Vec<_> =
                roots.flat_map(|root| level.clone().map(move |j| (root, j))).collect();
            let local = |&(root, j): &(usize, usize)| {
                let harness::Local { rotation, translation } = harness::local(first + root + j);
                Local { rotation, translation, scale: [1.0; 3] }
            };
            let locals: Vec<_> = nodes.iter().map(local).collect();
            let parents: Vec<_> =
                nodes.iter().filter_map(|&(root, j)| Some(out[root + shape.parent(j)?])).collect();
            let mut spawned = vec![0; nodes.len()];
            // SAFETY: each list has an entry for each node, but for the parents of roots, which are not read.
            unsafe {
                scene_spawn(
                    self.raw,
                    depth,
                    nodes.len() as i32,
                    locals.as_ptr(),
                    parents.as_ptr(),
                    spawned.as_mut_ptr(),
                )
            };
            nodes.iter().zip(spawned).for_each(|(&(root, j), node)| out[root + j] = node);
            (level, depth) =
                (shape.children(level.start).start..shape.children(level.end - 1).end, depth + 1);
        }
        self.note(out.iter().copied().step_by(shape.size));
    }

    fn set_rotations(&mut self, edits: &[(u64, [f32; 4])]) {
        self.edit(edits, |local, rotation| local.rotation = rotation);
    }

    fn set_translations(&mut self, edits: &[(u64, [f32; 3])]) {
        self.edit(edits, |local, translation| local.translation = translation);
    }

    fn despawn(&mut self, roots: &[u64]) {
        // SAFETY: see the type.
        roots.iter().for_each(|&root| unsafe { scene_despawn(self.raw, root) });
    }

    fn reparent(&mut self, moves: &[(u64, u64)]) {
        // SAFETY: see the type.
        moves.iter().for_each(|&(node, parent)| unsafe { scene_reparent(self.raw, node, parent) });
        self.note(moves.iter().map(|it| it.0));
    }

    fn propagate(&mut self) {
        let raw = self.raw;
        if let Some(dirty) = &mut self.dirty {
            // SAFETY: see the type. It passes over the dead.
            return dirty.drain(..).for_each(|node| unsafe { scene_walk(raw, node) });
        }
        // SAFETY: see the type. Nothing edits the world until the threads have ended.
        unsafe {
            scene_plan(raw);
            thread::scope(|scope| {
                (1..self.threads).for_each(|_| _ = scope.spawn(move || scene_work(raw)));
                scene_work(raw);
            });
        }
    }

    fn position(&self, node: u64) -> Option<[f32; 3]> {
        // SAFETY: it is null for a dead node, and otherwise points into the world.
        unsafe { scene_position(self.raw, node).as_ref().copied() }
    }
}
