//! flecs hierarchies (`ChildOf` pairs: one table for each parent).
//!
//! flecs ships no transform system, so this holds the ones its users write, with the same
//! arithmetic as Bevy's. Hot paths call the C API, so the Rust wrapper costs nothing.
//!
//! Variant options:
//! - `cascade`: the documented way, a cached query with a parent term in depth order.
//! - `changes`: with flecs's change detection, skipping tables that did not change.
//! - `walk`: no query; recursion with `ecs_children`, so there is no cache to keep up.
//! - `dirty`: walk only below the nodes that were edited (the harness's list, not flecs's).
//! - `threads`: trees are dealt out to threads. flecs's own multi-threaded systems split the
//!   rows of each table with no barrier between depths, which would race with the parents.
//!   So `cascade` has a tag and a query for each thread, which rules out reparenting.

use std::{ffi::c_void, mem::zeroed, process::ExitCode, slice, thread};

use flecs_ecs::{prelude::*, sys};
use glam::{Affine3A, Quat, Vec3};
use tierra_workloads::{self as harness, Case, SCENE_WORKLOADS, Scene, Shape};

#[derive(Component, Clone, Copy)]
struct Local {
    rotation: Quat,
    translation: Vec3,
    scale: Vec3,
}

#[derive(Component, Clone, Copy)]
struct Global(Affine3A);

impl Local {
    fn new(i: usize) -> Self {
        let local = harness::local(i);
        let rotation = Quat::from_array(local.rotation);
        Local { rotation, translation: local.translation.into(), scale: Vec3::ONE }
    }

    fn under(&self, parent: Option<&Global>) -> Global {
        let m =
            Affine3A::from_scale_rotation_translation(self.scale, self.rotation, self.translation);
        Global(parent.map_or(m, |p| p.0 * m))
    }
}

fn main() -> ExitCode {
    harness::main("flecs_ecs 0.2.2", &SCENE_WORKLOADS, variants, |case| {
        Ok(harness::run_scene(case, || FlecsScene::new(case)))
    })
}

fn variants(workload: &str) -> &'static [&'static str] {
    match workload {
        "sparse" | "static" => &["cascade+changes", "cascade+threads", "walk+dirty"],
        "churn" => &["cascade", "walk+threads", "walk+dirty"],
        "spawn" | "despawn" => &["cascade", "walk+threads"],
        _ => &["cascade", "cascade+threads"],
    }
}

/// The world (or a stage of it) and the component ids, in a form that threads can share.
#[derive(Clone, Copy)]
struct Raw {
    world: *mut sys::ecs_world_t,
    local: u64,
    global: u64,
}

// SAFETY: threads only use a stage of their own while the world is read-only, and write the
// `Global`s of disjoint subtrees.
unsafe impl Send for Raw {}

struct FlecsScene {
    world: World,
    raw: Raw,
    cascade: bool,
    changes: bool,
    only_dirty: bool,
    threads: usize,
    /// With `cascade+threads`: a tag for each thread, and a last one for the roots.
    tags: Vec<u64>,
    /// One for each tag, or a single one. Made after the first spawn, which is cheaper.
    queries: Vec<*mut sys::ecs_query_t>,
    roots: Vec<u64>,
    dirty: Vec<u64>,
}

fn child_of(parent: u64) -> u64 {
    // SAFETY: plain arithmetic on ids.
    unsafe { sys::ecs_make_pair(flecs::ChildOf::ID, parent) }
}

impl FlecsScene {
    fn new(case: &Case) -> Self {
        let world = World::new();
        let raw = Raw {
            world: world.ptr_mut(),
            local: *world.component::<Local>().id(),
            global: *world.component::<Global>().id(),
        };
        let cascade = case.has("cascade");
        let threads = if case.has("threads") { case.threads } else { 1 };
        let tags = if cascade && threads > 1 { threads + 1 } else { 0 };
        let tags = (0..tags).map(|_| *world.entity().id()).collect();
        world.set_stage_count(threads as i32);
        FlecsScene {
            world,
            raw,
            cascade,
            changes: case.has("changes"),
            only_dirty: case.has("dirty"),
            threads,
            tags,
            queries: vec![],
            roots: vec![],
            dirty: vec![],
        }
    }

    /// `[in] Local, [out] Global, [in] ?Global(cascade ChildOf)`, and `tag` unless it is 0.
    fn query(&self, tag: u64) -> *mut sys::ecs_query_t {
        let mut desc = sys::ecs_query_desc_t::default();
        let Raw { world, local, global } = self.raw;
        let terms = [
            (local, sys::ecs_inout_kind_t_EcsIn),
            (global, sys::ecs_inout_kind_t_EcsOut),
            (global, sys::ecs_inout_kind_t_EcsIn),
            (tag, sys::ecs_inout_kind_t_EcsInOutNone),
        ];
        for (term, (id, inout)) in desc.terms.iter_mut().zip(terms).filter(|(_, t)| t.0 != 0) {
            term.id = id;
            term.inout = inout as _;
        }
        desc.terms[2].src.id = flecs::term_flags::Up::ID | flecs::term_flags::Cascade::ID;
        desc.terms[2].trav = flecs::ChildOf::ID;
        desc.terms[2].oper = sys::ecs_oper_kind_t_EcsOptional as _;
        desc.cache_kind = sys::ecs_query_cache_kind_t_EcsQueryCacheAll;
        desc.flags = if self.changes { sys::EcsQueryDetectChanges } else { 0 };
        // SAFETY: the world is alive, and it owns cached queries.
        let query = unsafe { sys::ecs_query_init(world, &desc) };
        assert!(!query.is_null());
        query
    }

    /// Spawns `out.len()` siblings, from `local(first)` on, straight into their table.
    fn spawn_siblings(&self, parent: Option<u64>, tag: Option<u64>, first: usize, out: &mut [u64]) {
        const MOST: usize = 4;
        assert!(out.len() <= MOST);
        let mut locals: [Local; MOST] = std::array::from_fn(|n| Local::new(first + n));
        let mut globals = [Global(Affine3A::IDENTITY); MOST];
        let mut data = [std::ptr::null_mut::<c_void>(); 4];
        (data[0], data[1]) = (locals.as_mut_ptr().cast(), globals.as_mut_ptr().cast());
        let ids = [Some(self.raw.local), Some(self.raw.global), tag, parent.map(child_of)];
        // SAFETY: `data` has an entry for each id, and each array is long enough.
        unsafe {
            let mut desc: sys::ecs_bulk_desc_t = zeroed();
            desc.ids.iter_mut().zip(ids.into_iter().flatten()).for_each(|(to, id)| *to = id);
            desc.count = out.len() as i32;
            desc.data = data.as_mut_ptr();
            let spawned = sys::ecs_bulk_init(self.raw.world, &desc);
            out.copy_from_slice(slice::from_raw_parts(spawned, out.len()));
        }
    }

    fn edit<T: Copy>(&mut self, edits: &[(u64, T)], apply: impl Fn(&mut Local, T)) {
        let Raw { world, local, .. } = self.raw;
        for &(node, value) in edits {
            // SAFETY: the node is alive and has a `Local`.
            unsafe {
                apply(&mut *sys::ecs_get_mut_id(world, node, local).cast(), value);
                if self.changes {
                    sys::ecs_modified_id(world, node, local);
                }
            }
        }
        if self.only_dirty {
            self.dirty.extend(edits.iter().map(|e| e.0));
        }
    }

    /// Runs `job(stage, thread index)` on each thread, the world being read-only.
    fn in_parallel(&self, job: impl Fn(Raw, usize) + Sync) {
        let world = self.raw.world;
        // SAFETY: there is a stage for each thread, and the threads end before the merge.
        unsafe {
            sys::ecs_readonly_begin(world, true);
            let stage = |t| Raw { world: sys::ecs_get_stage(world, t as i32), ..self.raw };
            thread::scope(|scope| {
                for t in 1..self.threads {
                    let (raw, job) = (stage(t), &job);
                    scope.spawn(move || job(raw, t));
                }
                job(stage(0), 0);
            });
            sys::ecs_readonly_end(world);
        }
    }
}

impl Raw {
    /// # Safety
    /// `query` comes from [`FlecsScene::query`] on this world.
    unsafe fn run(self, query: *mut sys::ecs_query_t, changes: bool) {
        unsafe {
            let mut it = sys::ecs_query_iter(self.world, query);
            while sys::ecs_query_next(&mut it) {
                if changes && !sys::ecs_iter_changed(&mut it) {
                    sys::ecs_iter_skip(&mut it);
                    continue;
                }
                let locals = sys::ecs_field_w_size(&it, size_of::<Local>(), 0).cast::<Local>();
                let globals = sys::ecs_field_w_size(&it, size_of::<Global>(), 1).cast::<Global>();
                let parent = sys::ecs_field_w_size(&it, size_of::<Global>(), 2).cast::<Global>();
                for row in 0..it.count as usize {
                    *globals.add(row) = (*locals.add(row)).under(parent.as_ref());
                }
            }
        }
    }

    /// Updates `node` and all below it, if it is still alive.
    ///
    /// # Safety
    /// No other thread is in that subtree or writing its parent.
    unsafe fn walk_from(self, node: u64) {
        unsafe {
            if !sys::ecs_is_alive(self.world, node) {
                return;
            }
            let global_of = |e| sys::ecs_get_mut_id(self.world, e, self.global).cast::<Global>();
            let parent = sys::ecs_get_parent(self.world, node);
            let parent = (parent != 0).then(|| &*global_of(parent));
            let local = sys::ecs_get_id(self.world, node, self.local).cast::<Local>();
            let global = global_of(node);
            *global = (*local).under(parent);
            self.walk_children(node, &*global);
        }
    }

    unsafe fn walk_children(self, node: u64, parent: &Global) {
        unsafe {
            let mut it = sys::ecs_children(self.world, node);
            while sys::ecs_children_next(&mut it) {
                let column = |id| sys::ecs_table_get_id(it.real_world, it.table, id, it.offset);
                let locals = column(self.local).cast::<Local>();
                let globals = column(self.global).cast::<Global>();
                let has_parents = sys::ecs_table_has_traversable(it.table);
                for row in 0..it.count as usize {
                    *globals.add(row) = (*locals.add(row)).under(Some(parent));
                    if has_parents {
                        self.walk_children(*it.entities.add(row), &*globals.add(row));
                    }
                }
            }
        }
    }
}

impl Scene for FlecsScene {
    fn spawn(&mut self, shape: Shape, first: usize, out: &mut [u64]) {
        let trees = out.len() / shape.size;
        let mut thread_of = vec![0; shape.size];
        for (t, tree) in out.chunks_mut(shape.size).enumerate() {
            let first = first + t * shape.size;
            self.spawn_siblings(None, self.tags.last().copied(), first, &mut tree[..1]);
            self.roots.push(tree[0]);
            self.dirty.extend(self.only_dirty.then_some(tree[0]));
            thread_of[0] = t * self.threads / trees;
            for j in (0..shape.size).take_while(|&j| !shape.children(j).is_empty()) {
                let (parent, children) = (Some(tree[j]), shape.children(j));
                if trees == 1 && j == 0 {
                    // A lone tree is dealt out by the root's children.
                    for c in children {
                        thread_of[c] = c % self.threads;
                        let tag = self.tags.get(thread_of[c]).copied();
                        self.spawn_siblings(parent, tag, first + c, &mut tree[c..=c]);
                    }
                } else {
                    let thread = thread_of[j];
                    thread_of[children.clone()].fill(thread);
                    let tag = self.tags.get(thread).copied();
                    self.spawn_siblings(parent, tag, first + children.start, &mut tree[children]);
                }
            }
        }
    }

    fn set_rotations(&mut self, edits: &[(u64, [f32; 4])]) {
        self.edit(edits, |l, r| l.rotation = Quat::from_array(r));
    }

    fn set_translations(&mut self, edits: &[(u64, [f32; 3])]) {
        self.edit(edits, |l, t| l.translation = t.into());
    }

    fn despawn(&mut self, roots: &[u64]) {
        for &root in roots {
            // SAFETY: the world is alive and not read-only.
            unsafe { sys::ecs_delete(self.raw.world, root) };
        }
        if !self.cascade && !self.only_dirty {
            self.roots.retain(|&root| self.world.is_alive(root));
        }
    }

    fn reparent(&mut self, moves: &[(u64, u64)]) {
        assert!(self.tags.is_empty(), "a subtree would change threads");
        for &(node, parent) in moves {
            // SAFETY: both are alive. `ChildOf` is exclusive, so this replaces the old pair.
            unsafe { sys::ecs_add_id(self.raw.world, node, child_of(parent)) };
            self.dirty.extend(self.only_dirty.then_some(node));
        }
    }

    fn propagate(&mut self) {
        if self.cascade && self.queries.is_empty() {
            let tags = if self.tags.is_empty() { &[0][..] } else { &self.tags };
            self.queries = tags.iter().map(|&tag| self.query(tag)).collect();
        }
        // SAFETY: the queries are this world's, and threads get disjoint subtrees.
        unsafe {
            if let Some((&first, shards)) = self.queries.split_last() {
                self.raw.run(first, self.changes);
                if !shards.is_empty() {
                    let shards: Vec<usize> = shards.iter().map(|q| q.expose_provenance()).collect();
                    self.in_parallel(|raw, t| raw.run(shards[t] as *mut _, false));
                }
            } else if self.only_dirty {
                self.dirty.drain(..).for_each(|node| self.raw.walk_from(node));
            } else {
                let (roots, threads) = (&self.roots, self.threads);
                self.in_parallel(|raw, t| {
                    let share = t * roots.len() / threads..(t + 1) * roots.len() / threads;
                    roots[share].iter().for_each(|&root| raw.walk_from(root));
                });
            }
        }
    }

    fn position(&self, node: u64) -> Option<[f32; 3]> {
        let Raw { world, global, .. } = self.raw;
        // SAFETY: every live node has a `Global`.
        self.world.is_alive(node).then(|| unsafe {
            (*sys::ecs_get_id(world, node, global).cast::<Global>()).0.translation.into()
        })
    }
}
