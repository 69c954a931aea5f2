use std::{
    ffi::{CStr, c_void},
    mem::{MaybeUninit, offset_of},
};

use tierra_c::*;

#[track_caller]
pub fn ok(status: TierraStatus) {
    assert_eq!(status, TierraStatus::TierraOk, "{}", last_error());
}

pub fn last_error() -> String {
    unsafe { CStr::from_ptr(tierra_last_error()) }.to_str().unwrap().into()
}

/// What a call writes to its last argument.
#[track_caller]
pub fn made<T>(call: impl FnOnce(Option<&mut MaybeUninit<T>>) -> TierraStatus) -> T {
    let mut out = MaybeUninit::uninit();
    ok(call(Some(&mut out)));
    unsafe { out.assume_init() }
}

/// What a call writes to `out`, `capacity` and `count`.
#[track_caller]
pub fn listed<T>(
    capacity: usize,
    call: impl FnOnce(*mut T, usize, Option<&mut MaybeUninit<usize>>) -> TierraStatus,
) -> Vec<T> {
    let mut out = Vec::with_capacity(capacity);
    let count = made(|count| call(out.as_mut_ptr(), capacity, count));
    unsafe { out.set_len(count) };
    out
}

pub fn new_world(events: u32) -> TierraWorld {
    let def = TierraWorldDef { threads: 2, events, ..tierra_default_world_def() };
    made(|out| unsafe { tierra_create_world(Some(&def), out) })
}

pub fn at(x: f32) -> TierraTransform {
    TierraTransform { translation: TierraVec3 { x, y: 0.0, z: 0.0 }, ..tierra_identity() }
}

/// The roots of instances at x = 0, 1, 2 and so on.
pub fn spawn_row(world: TierraWorld, prefab: TierraPrefab, count: usize) -> Vec<TierraEntity> {
    let (places, mut roots) = (Vec::from_iter((0..count).map(|x| at(x as f32))), vec![0; count]);
    ok(unsafe {
        tierra_spawn_prefabs(
            world,
            prefab,
            count,
            places.as_ptr(),
            roots.as_mut_ptr(),
            std::ptr::null_mut(),
        )
    });
    roots
}

pub fn checksum(world: TierraWorld) -> u64 {
    made(|out| tierra_checksum(world, out))
}

/// It has three bytes of padding.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Unit {
    pub team: u8,
    pub pace: f32,
}

pub fn register_unit(world: TierraWorld) -> TierraComponent {
    let fields = [
        TierraField { offset: 0, size: 1 },
        TierraField { offset: offset_of!(Unit, pace), size: 4 },
    ];
    let def = TierraComponentDef {
        name: c"Unit".as_ptr(),
        size: size_of::<Unit>(),
        fields: fields.as_ptr(),
        field_count: 2,
    };
    made(|out| unsafe { tierra_register_component(world, Some(&def), out) })
}

pub fn for_each<F: Fn(&TierraBatch) + Sync>(
    world: TierraWorld,
    [with, without]: [&[TierraComponent]; 2],
    visit: F,
) -> TierraStatus {
    unsafe extern "C" fn call<F: Fn(&TierraBatch)>(batch: *const TierraBatch, visit: *mut c_void) {
        unsafe { (*visit.cast::<F>())(&*batch) }
    }
    let (with_count, without_count) = (with.len(), without.len());
    let query = TierraQueryDef {
        with: with.as_ptr(),
        with_count,
        without: without.as_ptr(),
        without_count,
        has_transforms: true,
    };
    unsafe {
        tierra_for_each(world, Some(&query), Some(call::<F>), (&raw const visit).cast_mut().cast())
    }
}

/// Adds a clip of a second that moves one node.
pub fn add_slide(prefab: TierraPrefab, name: &CStr, node: u32) -> TierraStatus {
    let (times, values) = ([0.0, 1.0], [0.0, 0.0, 0.0, 1.0, 0.0, 0.0]);
    let track = TierraTrackDef {
        node,
        property: TIERRA_TRACK_TRANSLATION,
        times: times.as_ptr(),
        values: values.as_ptr(),
        key_count: 2,
    };
    unsafe { tierra_add_clip(prefab, name.as_ptr(), &track, 1, None) }
}

/// A frame, and a leaf that the clip `open` moves.
pub fn door() -> TierraPrefab {
    let nodes = [c"frame", c"leaf"].map(|name| TierraNodeDef {
        parent: 0,
        transform: at(0.0),
        name: name.as_ptr(),
    });
    let door =
        made(|out| unsafe { tierra_create_prefab(c"door".as_ptr(), nodes.as_ptr(), 2, out) });
    ok(add_slide(door, c"open", 1));
    door
}
