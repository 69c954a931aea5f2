use std::{
    mem::MaybeUninit,
    ptr::{null, null_mut},
    sync::Mutex,
};

use tierra_c::{TierraStatus::*, *};

use crate::common::*;

fn out<'a, T>() -> Option<&'a mut MaybeUninit<T>> {
    Some(Box::leak(Box::new(MaybeUninit::uninit())))
}

#[track_caller]
fn refused(status: TierraStatus, wanted: TierraStatus, words: &str) {
    assert!(status == wanted && last_error().contains(words), "{status:?}: {}", last_error());
}

/// Another test may be using what has taken the id's place.
#[track_caller]
fn stale(call: impl Fn() -> TierraStatus, kind: &str) {
    refused(
        std::iter::repeat_with(call).find(|&status| status != TierraErrorBusy).unwrap(),
        TierraErrorStale,
        kind,
    );
}

#[test]
fn a_null_or_stale_id_is_an_error_even_when_another_has_its_place() {
    let (world, gone) = (new_world(0), new_world(0));
    let (prefab, snapshot) =
        (made(|out| tierra_create_character(out)), made(|out| tierra_create_snapshot(out)));
    let (spatial, foreign) = (made(|out| tierra_create_spatial(gone, 1, out)), register_unit(gone));
    register_unit(world);
    [
        tierra_destroy_prefab(prefab),
        tierra_destroy_snapshot(snapshot),
        tierra_destroy_spatial(spatial),
        tierra_destroy_world(gone),
    ]
    .into_iter()
    .for_each(ok);
    let entity = made(|out| tierra_spawn(world, 0, None, out));
    for id in [0, u64::MAX] {
        stale(|| tierra_step(TierraWorld { id }), "world");
        stale(|| tierra_set_visible(world, id, true), "entity");
    }
    stale(|| tierra_destroy_world(gone), "world");
    stale(|| tierra_add_prefab(world, prefab), "prefab");
    stale(|| tierra_restore(world, snapshot), "snapshot");
    stale(|| tierra_destroy_spatial(spatial), "spatial index");
    stale(|| tierra_has_component(world, foreign, entity, out()), "component");
    stale(|| tierra_pause_playback(world, TierraPlayback { entity, serial: 5 }, true), "playback");
}

#[test]
fn a_mistake_is_named_and_changes_nothing() {
    let (world, prefab) = (new_world(0), made(|out| tierra_create_character(out)));
    let (row, unit, empty) = (
        spawn_row(world, prefab, 3),
        register_unit(world),
        made(|out| tierra_create_snapshot(out)),
    );
    ok(unsafe { tierra_despawn(world, &row[2], 1) });
    let (before, all, units) =
        (checksum(world), row.as_ptr(), [Unit::default(); 3].as_ptr().cast());
    let (places, walk) = ([at(7.0), at(f32::NAN), at(7.0)], tierra_default_playback_def(prefab, 0));
    let play = |def| unsafe { tierra_play(world, row[0], Some(&def), None) };
    let component = |size, field: TierraField, field_count| {
        let def = TierraComponentDef { name: c"Other".as_ptr(), size, fields: &field, field_count };
        unsafe { tierra_register_component(world, Some(&def), out()) }
    };
    unsafe {
        refused(tierra_despawn(world, all, 3), TierraErrorStale, "despawned");
        refused(tierra_despawn(world, null(), 3), TierraErrorArgument, "`entities` is null");
        refused(tierra_despawn(world, all.byte_add(1), 1), TierraErrorArgument, "misaligned");
        refused(tierra_despawn(world, all, usize::MAX), TierraErrorArgument, "longer than memory");
        refused(tierra_set_transforms(world, all, 2, places.as_ptr()), TierraErrorArgument, "NaN");
        refused(
            tierra_set_transforms(world, all, 3, [at(7.0); 3].as_ptr()),
            TierraErrorStale,
            "despawned",
        );
        refused(
            tierra_set_rotations(world, all, 1, &TierraQuat { x: 0.0, y: 0.0, z: 0.0, w: 0.0 }),
            TierraErrorArgument,
            "no length",
        );
        refused(
            tierra_spawn_prefabs(world, prefab, 2, places.as_ptr(), null_mut(), null_mut()),
            TierraErrorArgument,
            "NaN",
        );
        refused(
            tierra_spawn_prefabs(world, prefab, usize::MAX, null(), null_mut(), null_mut()),
            TierraErrorLimit,
            "2^30",
        );
        refused(tierra_spawn(world, 0, None, None), TierraErrorArgument, "`out` is null");
        refused(tierra_reparent(world, row[0], row[0], false), TierraErrorArgument, "beneath it");
        refused(tierra_set_name(world, row[0], c"\xff".as_ptr()), TierraErrorArgument, "UTF-8");
        refused(tierra_set_components(world, unit, all, 3, units), TierraErrorStale, "despawned");
        refused(
            tierra_get_components(world, unit, all, 1, [Unit::default()].as_mut_ptr().cast()),
            TierraErrorNotFound,
            "no `Unit`",
        );
        refused(tierra_find_clip(prefab, c"fly".as_ptr(), out()), TierraErrorNotFound, "walk");
        refused(
            tierra_add_animator(world, c"a".as_ptr(), c"(layers: 3)".as_ptr(), prefab),
            TierraErrorArgument,
            "line 1",
        );
        refused(
            tierra_start_animator(world, c"a".as_ptr(), all, 1, null()),
            TierraErrorNotFound,
            "animator `a`",
        );
        refused(
            tierra_set_parameters(world, c"pace".as_ptr(), all, 1, &1.0),
            TierraErrorNotFound,
            "no animator",
        );
        refused(
            tierra_set_bounds(world, all, 1, Some(&TierraBox::default()), 0),
            TierraErrorArgument,
            "no layer",
        );
        refused(tierra_load(world, c"no such.save".as_ptr()), TierraErrorFile, "no such.save");
        refused(tierra_load_bytes(world, [0; 64].as_ptr(), 64), TierraErrorFile, "not a Tierra");
        refused(tierra_load_gltf(c"no such.glb".as_ptr(), out()), TierraErrorFile, "no such.glb");
        refused(
            tierra_create_world(
                Some(&TierraWorldDef { step_nanoseconds: 0, ..tierra_default_world_def() }),
                out(),
            ),
            TierraErrorArgument,
            "step",
        );
    }
    refused(tierra_restore(world, empty), TierraErrorArgument, "empty");
    refused(play(TierraPlaybackDef { looping: 9, ..walk }), TierraErrorArgument, "TIERRA_LOOP_");
    refused(play(TierraPlaybackDef { clip: 99, ..walk }), TierraErrorNotFound, "clip 99");
    refused(play(TierraPlaybackDef { weight: f32::NAN, ..walk }), TierraErrorArgument, "weight");
    refused(component(4, TierraField { offset: 2, size: 4 }, 1), TierraErrorArgument, "field 0");
    refused(component(4, TierraField { offset: 0, size: 4 }, 0), TierraErrorArgument, "padding");
    refused(
        component(usize::MAX, TierraField { offset: 0, size: 4 }, 1),
        TierraErrorLimit,
        "too large",
    );
    refused(for_each(world, [&[unit, unit], &[]], |_| ()), TierraErrorArgument, "twice");
    refused(
        for_each(world, [&[], &[]], |batch| unsafe { (*batch.transforms).scale.x = f32::INFINITY }),
        TierraErrorRefused,
        "infinite",
    );
    assert_eq!(checksum(world), before);

    let mut count = MaybeUninit::uninit();
    refused(
        unsafe { tierra_get_skin_matrices(world, all, 2, null_mut(), 0, Some(&mut count)) },
        TierraErrorCapacity,
        "48",
    );
    assert_eq!(unsafe { count.assume_init() }, 48);
}

#[test]
fn a_callback_that_uses_its_world_is_told_that_it_is_busy() {
    let (world, answers) = (new_world(0), Mutex::new(Vec::new()));
    made(|out| tierra_spawn(world, 0, None, out));
    let meddle = |_: &TierraBatch| {
        answers.lock().unwrap().extend([tierra_get_step(world, out()), tierra_destroy_world(world)])
    };
    ok(for_each(world, [&[], &[]], meddle));
    assert_eq!(answers.into_inner().unwrap(), [TierraErrorBusy; 2]);
}

#[test]
fn a_panic_is_a_status_and_the_world_stays_usable() {
    let world = new_world(0);
    let broken = |time: &tierra_core::Time| assert!(time.step() != 1, "the rules have broken");
    ok(with_world(world, |world| _ = world.add_system(tierra_core::Phase::Update, broken)));
    ok(tierra_step(world));
    refused(tierra_step(world), TierraErrorInternal, "the rules have broken");
    assert_eq!(made(|out| tierra_count_entities(world, out)), 0);
    ok(tierra_destroy_world(world));
}

#[test]
fn clips_must_fit_their_prefab_and_cannot_change_once_a_world_has_them() {
    let (world, door) = (new_world(0), door());
    assert_eq!(add_slide(door, c"far", 2), TierraStatus::TierraErrorNotFound);
    spawn_row(world, door, 1);
    for status in
        [add_slide(door, c"late", 1), unsafe { tierra_add_marker(door, 0, c"creak".as_ptr(), 0.5) }]
    {
        assert!(
            status == TierraStatus::TierraErrorArgument
                && last_error().contains("no longer change")
        );
    }
    spawn_row(world, door, 1);
}

#[test]
fn an_animator_takes_only_finite_numbers_and_can_be_stopped() {
    let (world, door) = (new_world(0), door());
    let ron = cr#"(parameters: [Number("pace", 0.0)], layers: [(name: "all", states: [(name: "open", motion: Loop("open"))])])"#;
    ok(unsafe { tierra_add_animator(world, c"door".as_ptr(), ron.as_ptr(), door) });
    let root = spawn_row(world, door, 1)[0];
    let start = |phase| unsafe { tierra_start_animator(world, c"door".as_ptr(), &root, 1, &phase) };
    let set = |pace| unsafe { tierra_set_parameters(world, c"pace".as_ptr(), &root, 1, &pace) };
    assert_eq!(
        [start(f32::NAN), start(0.5)],
        [TierraStatus::TierraErrorArgument, TierraStatus::TierraOk]
    );
    assert_eq!(
        [set(f32::INFINITY), set(1.0)],
        [TierraStatus::TierraErrorArgument, TierraStatus::TierraOk]
    );
    ok(tierra_step(world));
    ok(unsafe { tierra_stop_animator(world, &root, 1) });
    assert_eq!(set(1.0), TierraStatus::TierraErrorNotFound);
}

#[test]
fn an_id_of_another_kind_is_stale_and_so_is_an_old_one_whose_place_is_busy() {
    let gone = new_world(0);
    ok(tierra_destroy_world(gone));
    let world = new_world(0);
    assert_eq!(tierra_step(TierraWorld { id: door().id }), TierraStatus::TierraErrorStale);
    ok(with_world(world, |_| assert_eq!(tierra_step(gone), TierraStatus::TierraErrorStale)));
}
