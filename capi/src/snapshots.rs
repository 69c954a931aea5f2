//! Rollback, checksums and save files.

use std::{ffi::c_char, mem::MaybeUninit};

use tierra_core::Snapshot;

use crate::{
    memory::{List, array, given, text},
    status::{TierraStatus, call},
    table::{Named, Table},
    world::{TierraWorld, edit},
};

/// All of a world's simulation state at one moment. Keep a few and take them again in turn: that copies only what has changed.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TierraSnapshot {
    /// 0 names none.
    pub id: u64,
}

impl Named for Snapshot {
    const KIND: &str = "snapshot";
    const LETTER: u8 = b'S';
}

static SNAPSHOTS: Table<Snapshot> = Table::new();

/// An empty snapshot.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_create_snapshot(
    snapshot: Option<&mut MaybeUninit<TierraSnapshot>>,
) -> TierraStatus {
    call(|| {
        let out = given(snapshot, "snapshot")?.write(TierraSnapshot::default());
        SNAPSHOTS.insert(Snapshot::new()).map(|id| out.id = id)
    })
}

/// Frees a snapshot.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_destroy_snapshot(snapshot: TierraSnapshot) -> TierraStatus {
    call(|| SNAPSHOTS.remove(snapshot.id))
}

/// Copies a world's state into a snapshot: ids, links, transforms, components, animation and time.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_take_snapshot(
    world: TierraWorld,
    snapshot: TierraSnapshot,
) -> TierraStatus {
    edit(world, |host| {
        SNAPSHOTS.write(snapshot.id, |snapshot| Ok(host.world.snapshot(snapshot)?))
    })
}

/// Makes a world what it was in a snapshot. Old ids work again, and new spawns get the ids that they got the first time.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_restore(world: TierraWorld, snapshot: TierraSnapshot) -> TierraStatus {
    edit(world, |host| SNAPSHOTS.read(snapshot.id, |snapshot| Ok(host.world.restore(snapshot)?)))
}

/// A hash of all that a snapshot holds. It costs what changed since the last call, and is the same on every platform and
/// at any number of threads.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_checksum(
    world: TierraWorld,
    out: Option<&mut MaybeUninit<u64>>,
) -> TierraStatus {
    edit(world, |host| {
        given(out, "out")?.write(host.world.checksum()?);
        Ok(())
    })
}

/// Writes all that a snapshot holds to a file, which is replaced in one piece or not at all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_save(world: TierraWorld, path: *const c_char) -> TierraStatus {
    // SAFETY: the header's rules.
    edit(world, |host| Ok(host.world.save(unsafe { text(path, "path") }?)?))
}

/// Replaces a world's state with that of a save file. The world must have its components, prefabs and animators.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_load(world: TierraWorld, path: *const c_char) -> TierraStatus {
    // SAFETY: the header's rules.
    edit(world, |host| Ok(host.world.load(unsafe { text(path, "path") }?)?))
}

/// The bytes that `tierra_save` writes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_save_bytes(
    world: TierraWorld,
    out: *mut u8,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> TierraStatus {
    edit(world, |host| {
        // SAFETY: the header's rules.
        unsafe { List::new(out, capacity, count) }?.fill(host.world.save_to_bytes()?.into_iter())
    })
}

/// `tierra_load` from memory.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_load_bytes(
    world: TierraWorld,
    bytes: *const u8,
    size: usize,
) -> TierraStatus {
    // SAFETY: the header's rules.
    edit(world, |host| Ok(host.world.load_from_bytes(unsafe { array(bytes, size, "bytes") }?)?))
}
