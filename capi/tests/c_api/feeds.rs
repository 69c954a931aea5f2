use std::{collections::BTreeMap, ffi::CStr};

use tierra_c::*;
use tierra_core::{Entity, Random};

use crate::common::*;

#[test]
fn moves_keep_a_hosts_copy_equal_to_the_world_through_edits_clips_and_rollbacks() {
    let (world, mut random, mut copy) = (new_world(0), Random::new(1), BTreeMap::new());
    let (prefab, snapshot) =
        (made(|out| tierra_create_character(out)), made(|out| tierra_create_snapshot(out)));
    let mut known = spawn_row(world, prefab, 20);
    let walk =
        TierraPlaybackDef { looping: TIERRA_LOOP_CYCLE, ..tierra_default_playback_def(prefab, 0) };
    for &root in &known.clone()[..10] {
        ok(unsafe { tierra_play(world, root, Some(&walk), None) });
        known.push(made(|out| {
            tierra_spawn(world, made(|out| tierra_get_joint(world, root, 9, out)), None, out)
        }));
    }
    ok(tierra_take_snapshot(world, snapshot));
    let take =
        || listed(7, |out, room, count| unsafe { tierra_take_moves(world, out, room, count) });
    for round in 0..200 {
        for _ in 0..random.below(4) {
            let [a, b] = [(); 2].map(|()| known[random.below(known.len())]);
            // Some have died, and some links would make cycles.
            _ = match random.below(12) {
                0 => unsafe { tierra_despawn(world, &a, 1) },
                1 | 2 => tierra_reparent(world, a, b, false),
                3 => tierra_take_snapshot(world, snapshot),
                4 => tierra_restore(world, snapshot),
                5 | 6 => tierra_step(world),
                7 | 8 => unsafe { tierra_set_transforms(world, &a, 1, &at(random.unit())) },
                _ => {
                    known.push(made(|out| tierra_spawn(world, 0, Some(&at(random.unit())), out)));
                    TierraStatus::TierraOk
                }
            };
        }
        for TierraMove { entity, matrix, is_gone, .. } in
            std::iter::repeat_with(take).take_while(|some| !some.is_empty()).flatten()
        {
            match is_gone {
                true => assert_eq!(copy.remove(&entity), Some(matrix)),
                false => assert_ne!(copy.insert(entity, matrix), Some(matrix), "it has not moved"),
            }
        }
        ok(with_world(world, |world| {
            let living = known.iter().filter_map(|&id| {
                Some((id, world.world_transform(Entity::from_bits(id)?).ok()?.into()))
            });
            assert!(copy == BTreeMap::from_iter(living), "round {round}");
        }));
    }
}

#[test]
fn events_come_in_order_with_their_names_and_say_when_they_are_replayed() {
    let world = new_world(TIERRA_EVENT_MARKER | TIERRA_EVENT_FINISH | TIERRA_EVENT_DESPAWN);
    let (prefab, snapshot) =
        (made(|out| tierra_create_character(out)), made(|out| tierra_create_snapshot(out)));
    let attack = made(|out| unsafe { tierra_find_clip(prefab, c"attack".as_ptr(), out) });
    ok(unsafe { tierra_add_marker(prefab, attack, c"blow ✊".as_ptr(), 0.41) });
    let (roots, def) = (spawn_row(world, prefab, 2), tierra_default_playback_def(prefab, attack));
    let [playback, stopped] =
        [0, 1].map(|at| made(|out| unsafe { tierra_play(world, roots[at], Some(&def), out) }));
    ok(tierra_stop_playback(world, stopped, 0.0));
    ok(tierra_take_snapshot(world, snapshot));
    let take = |room| {
        let events =
            listed(room, |out, room, count| unsafe { tierra_take_events(world, out, room, count) });
        Vec::from_iter(
            events.iter().map(|it| {
                (it.kind, unsafe { CStr::from_ptr(it.name) }, it.playback, it.is_replayed)
            }),
        )
    };
    (0..30).for_each(|_| ok(tierra_step(world)));
    ok(tierra_restore(world, snapshot));
    (0..60).for_each(|_| ok(tierra_step(world)));
    let lone = made(|out| tierra_spawn(world, 0, None, out));
    ok(unsafe { tierra_despawn(world, &lone, 1) });
    assert_eq!(
        take(2),
        [false, true].map(|is_replayed| (TIERRA_EVENT_MARKER, c"blow ✊", playback, is_replayed))
    );
    assert_eq!(
        take(9),
        [
            (TIERRA_EVENT_FINISH, c"", playback, false),
            (TIERRA_EVENT_DESPAWN, c"", TierraPlayback::default(), false)
        ]
    );
}

#[test]
fn moves_tell_of_the_animated_nodes_of_a_rig_without_a_skin_and_of_hiding() {
    let (world, door) = (new_world(0), door());
    let root = spawn_row(world, door, 1)[0];
    let leaf = made(|out| tierra_get_joint(world, root, 1, out));
    let take = || {
        Vec::from_iter(
            listed(9, |out, room, count| unsafe { tierra_take_moves(world, out, room, count) })
                .iter()
                .map(|it| (it.entity, it.is_visible)),
        )
    };
    assert_eq!(take(), [(root, true), (leaf, true)]);
    ok(unsafe { tierra_play(world, root, Some(&tierra_default_playback_def(door, 0)), None) });
    (0..2).for_each(|_| ok(tierra_step(world)));
    assert_eq!(take(), [(leaf, true)]);

    let snapshot = made(|out| tierra_create_snapshot(out));
    ok(tierra_take_snapshot(world, snapshot));
    ok(tierra_set_visible(world, root, false));
    assert_eq!(take(), [(root, false), (leaf, false)]);
    ok(tierra_restore(world, snapshot));
    assert_eq!(take(), [(root, true), (leaf, true)]);
    assert_eq!(take(), []);
}
