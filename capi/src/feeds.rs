//! What has happened since the host last asked.

use std::mem::MaybeUninit;

use crate::{
    events::TierraEvent,
    memory::List,
    moves::{Moves, TierraMove},
    status::TierraStatus,
    world::{Host, TierraWorld, edit},
};

/// Takes up to `capacity` of the events that the world's definition asked for, oldest first. Call it until it gives fewer.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_take_events(
    world: TierraWorld,
    out: *mut TierraEvent,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> TierraStatus {
    // SAFETY: the header's rules.
    edit(world, |host| unsafe { List::new(out, capacity, count) }?.take_from(host.events.take()))
}

/// Takes up to `capacity` of the entities that are new, gone, elsewhere, shown or hidden since they were last taken, whether by an edit,
/// a parent, a clip or a rollback. Call it until it gives fewer. At first all are new.
///
/// It leaves out the nodes of a skinned model that have no mesh. One that is gone comes before the next to have its index.
/// After a restore, a spawn may get an id that you know: if it is in the same place, there is nothing to tell.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_take_moves(
    world: TierraWorld,
    out: *mut TierraMove,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> TierraStatus {
    edit(world, |Host { world, moves, .. }| {
        // SAFETY: the header's rules.
        let out = unsafe { List::new(out, capacity, count) }?;
        out.take_from(moves.get_or_insert_with(|| Moves::new(world)).take(world))
    })
}
