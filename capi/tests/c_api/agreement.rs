//! The same game through the C API and in Rust.

use std::{
    ffi::CStr,
    ptr::{null, null_mut},
    slice,
};

use tierra_addons::prelude::*;
use tierra_c::*;
use tierra_core::{
    addon::ByteComponent,
    glam::{Affine3A, Quat, Vec3},
    *,
};

use crate::common::*;

const FIGHTER: &CStr = cr#"(
    parameters: [Number("pace", 0.0), Flag("tired", false), Trigger("strike")],
    layers: [(
        name: "body",
        states: [(name: "walk", motion: Loop("walk")), (name: "rest", motion: Loop("idle")), (name: "attack", motion: Loop("attack"))],
        from_any: [(to: "attack", when: [On("strike")]), (to: "rest", when: [On("tired")])],
    )],
)"#;

fn rust_world() -> World {
    let mut world = World::new();
    world.set_timing(Timing::lockstep(Timing::DEFAULT_STEP)).unwrap();
    world
}

fn matrices(world: TierraWorld, entities: &[TierraEntity]) -> Vec<TierraMatrix> {
    let mut out = vec![TierraMatrix::default(); entities.len()];
    ok(unsafe {
        tierra_get_world_matrices(world, entities.as_ptr(), entities.len(), out.as_mut_ptr())
    });
    out
}

#[track_caller]
fn assert_same(c: TierraWorld, rust: &mut World) {
    assert_eq!(checksum(c), rust.checksum().unwrap());
    let all = Vec::from_iter(rust.query_all::<Entity>().iter());
    let wanted =
        Vec::from_iter(all.iter().map(|&it| TierraMatrix::from(rust.world_transform(it).unwrap())));
    assert!(matrices(c, &Vec::from_iter(all.iter().map(|it| it.to_bits()))) == wanted);
}

#[test]
fn a_crowd_with_playbacks_animators_and_components_has_the_same_state() {
    let (c, mut rust, model) = (new_world(0), rust_world(), tierra_assets::character());
    let prefab = made(|out| tierra_create_character(out));
    let (ids, mut nodes) = (spawn_row(c, prefab, 1500), Vec::new());
    rust.spawn_batch(model.prefab(), 1500, &mut nodes).unwrap();
    let roots = Vec::from_iter(nodes.into_iter().step_by(model.prefab().len()));
    rust.edit_transforms(&roots, |x, mut own| own.set(at(x as f32).into())).unwrap();
    assert_same(c, &mut rust);

    let wave = made(|out| unsafe { tierra_find_clip(prefab, c"wave".as_ptr(), out) });
    let def = tierra_default_playback_def(prefab, wave);
    let def = TierraPlaybackDef {
        looping: TIERRA_LOOP_YOYO,
        speed: 2.0,
        phase: 0.1,
        weight: 0.5,
        layer: 1,
        mask: c"chest".as_ptr(),
        ..def
    };
    let playback = made(|out| unsafe { tierra_play(c, ids[0], Some(&def), out) });
    let wanted = Playback::new(model.clip("wave").unwrap())
        .looping(LoopMode::Yoyo)
        .speed(2.0)
        .phase(0.1)
        .weight(0.5);
    let id =
        rust.play(roots[0], wanted.layer(1).mask(model.prefab().mask("chest").unwrap())).unwrap();

    ok(unsafe { tierra_add_animator(c, c"fighter".as_ptr(), FIGHTER.as_ptr(), prefab) });
    ok(unsafe {
        tierra_start_animator(
            c,
            c"fighter".as_ptr(),
            ids[1..].as_ptr(),
            1499,
            [0.25; 1499].as_ptr(),
        )
    });
    let graph = AnimatorGraph::from_ron(FIGHTER.to_str().unwrap()).unwrap();
    let fighter = rust.add_animator("fighter", &graph, model.prefab()).unwrap();
    roots[1..]
        .iter()
        .for_each(|&root| rust.insert(root, fighter.start().with_phase(0.25)).unwrap());

    // The caller's padding holds anything.
    let (unit, bytes) = (register_unit(c), ByteComponent::register(&mut rust, "Unit", 8).unwrap());
    let with_padding = |padding: u8, team: u8| {
        <[u8; 8]>::try_from([[team, padding, padding, padding], 0.5_f32.to_le_bytes()].concat())
            .unwrap()
    };
    ok(unsafe {
        tierra_set_components(
            c,
            unit,
            ids.as_ptr(),
            1200,
            [with_padding(0xee, 1); 1200].as_ptr().cast(),
        )
    });
    roots[..1200]
        .iter()
        .for_each(|&root| bytes.insert(&mut rust, root, &with_padding(0, 1)).unwrap());

    for step in 0..4 {
        ok(for_each(c, [&[unit], &[]], |batch| {
            let units = unsafe {
                slice::from_raw_parts_mut((*batch.components).cast::<[u8; 8]>(), batch.count)
            };
            units.fill(with_padding(0xdd, step));
            unsafe { slice::from_raw_parts_mut(batch.transforms, batch.count) }
                .iter_mut()
                .for_each(|it| it.translation.z += 0.5);
        }));
        roots[..1200]
            .iter()
            .for_each(|&root| bytes.insert(&mut rust, root, &with_padding(0, step)).unwrap());
        rust.edit_transforms(&roots[..1200], |_, mut own| own.translate(Vec3::Z * 0.5)).unwrap();
        let (root, own) = (roots[usize::from(step) + 1], &ids[usize::from(step) + 1]);
        let (name, animated) = (
            [c"pace", c"tired", c"strike", c"tired"][usize::from(step)],
            rust.get_mut::<Animated>(root).unwrap(),
        );
        match step {
            0 => animated.set(fighter.number("pace").unwrap(), 2.0),
            2 => animated.fire(fighter.trigger("strike").unwrap()),
            _ => animated.set(fighter.flag("tired").unwrap(), true),
        }
        ok(unsafe { tierra_set_parameters(c, name.as_ptr(), own, 1, &2.0) });
        ok([
            tierra_set_playback_speed(c, playback, 0.5),
            tierra_fade_playback(c, playback, 0.9, 0.2),
        ][usize::from(step % 2)]);
        rust.set_playback_speed(id, 0.5).and_then(|()| rust.fade_playback(id, 0.9, 0.2)).unwrap();
        ok(tierra_step(c));
        rust.step();
        assert_same(c, &mut rust);
    }
    let state = made(|out| unsafe { tierra_get_animator_state(c, ids[3], c"body".as_ptr(), out) });
    assert_eq!(unsafe { CStr::from_ptr(state) }, c"attack");
    assert_eq!(
        made(|out| tierra_get_playback(c, playback, out)).seconds,
        rust.playback(id).unwrap().time
    );
    let mut units = [Unit::default(); 2];
    ok(unsafe { tierra_get_components(c, unit, ids.as_ptr(), 2, units.as_mut_ptr().cast()) });
    assert_eq!(units, [Unit { team: 3, pace: 0.5 }; 2]);

    let skins = listed(1500 * 24, |out, room, count| unsafe {
        tierra_get_skin_matrices(c, ids.as_ptr(), 1500, out, room, count)
    });
    let skin = rust.assets().get(rust.get::<Graphic>(roots[0]).unwrap().skin.unwrap()).unwrap();
    let of_root = |&root| {
        skin.joint_matrices(|node| {
            rust.world_transform(rust.rig_node(root, node).unwrap()).unwrap()
        })
        .collect::<Vec<_>>()
    };
    for (got, wanted) in skins.iter().zip(roots.iter().flat_map(of_root)) {
        let TierraMatrix { x_axis, y_axis, z_axis, translation } = *got;
        let got = Affine3A::from_cols_array_2d(
            &[x_axis, y_axis, z_axis, translation].map(|it| Vec3::from(it).to_array()),
        );
        assert!(got.abs_diff_eq(wanted, 1e-3), "{got} is not {wanted}");
    }

    let saved =
        listed(1 << 22, |out, room, count| unsafe { tierra_save_bytes(c, out, room, count) });
    assert!(saved == rust.save_to_bytes().unwrap());
    ok(tierra_step(c));
    ok(unsafe { tierra_load_bytes(c, saved.as_ptr(), saved.len()) });
    assert_same(c, &mut rust);
}

#[test]
fn a_prefab_of_the_hosts_own_nodes_and_keys_plays_and_is_edited_alike() {
    let (c, mut rust, mut own) = (new_world(0), rust_world(), Prefab::new(Transform::IDENTITY));
    let nodes = [(0.0, null()), (1.0, c"arm".as_ptr()), (2.0, c"hand".as_ptr())];
    let nodes = Vec::from_iter((0_u32..).zip(nodes).map(|(at_node, (x, name))| TierraNodeDef {
        parent: at_node.saturating_sub(1),
        transform: at(x),
        name,
    }));
    let prefab =
        made(|out| unsafe { tierra_create_prefab(c"crane".as_ptr(), nodes.as_ptr(), 3, out) });
    for (parent, name) in (0..).zip(["arm", "hand"]) {
        own.add(parent, at(parent as f32 + 1.0).into())
            .and_then(|node| own.set_name(node, name))
            .unwrap();
    }
    let (times, turns, sizes) = (
        [0.0, 0.1],
        [Quat::IDENTITY, Quat::from_xyzw(0.0, 0.6, 0.0, 0.8)],
        [Vec3::ONE, Vec3::splat(2.0)],
    );
    let track = |node, property, values: *const f32| TierraTrackDef {
        node,
        property,
        times: times.as_ptr(),
        values,
        key_count: 2,
    };
    let tracks = [
        track(1, TIERRA_TRACK_ROTATION, turns.as_ptr().cast()),
        track(2, TIERRA_TRACK_SCALE, sizes.as_ptr().cast()),
    ];
    let clip =
        made(|out| unsafe { tierra_add_clip(prefab, c"swing".as_ptr(), tracks.as_ptr(), 2, out) });
    let tracks = [
        Track::rotation(1, Keys::linear(times, turns)),
        Track::scale(2, Keys::linear(times, sizes)),
    ];
    let swing = own.add_clip("crane/clip/swing", Clip::new("swing", tracks).unwrap());

    let (mut ids, root) = ([0; 3], rust.spawn_prefab(&own, ()).unwrap());
    ok(unsafe { tierra_spawn_prefabs(c, prefab, 1, null(), null_mut(), ids.as_mut_ptr()) });
    assert_eq!(
        made(|out| unsafe { tierra_find_descendant(c, ids[0], c"hand".as_ptr(), out) }),
        ids[2]
    );
    assert_eq!(made(|out| tierra_get_joint(c, ids[0], 1, out)), ids[1]);
    ok(unsafe { tierra_play(c, ids[0], Some(&tierra_default_playback_def(prefab, clip)), None) });
    rust.play(root, Playback::new(swing)).unwrap();
    let (load, other) = (
        made(|out| tierra_spawn(c, ids[2], Some(&at(3.0)), out)),
        made(|out| tierra_spawn(c, 0, None, out)),
    );
    let (crate_, pad) = (
        rust.spawn_child(rust.rig_node(root, 2).unwrap(), Transform::from(at(3.0))).unwrap(),
        rust.spawn(()).unwrap(),
    );
    for _ in 0..4 {
        ok(tierra_step(c));
        rust.step();
    }
    assert_same(c, &mut rust);

    ok(tierra_reparent(c, load, other, true));
    ok(tierra_set_visible(c, other, false));
    ok(unsafe { tierra_set_name(c, other, c"pad".as_ptr()) });
    ok(unsafe {
        tierra_set_rotations(c, &other, 1, &TierraQuat { x: 0.0, y: 3.0, z: 0.0, w: 4.0 })
    });
    ok(unsafe { tierra_set_translations(c, &other, 1, &Vec3::Y.into()) });
    ok(unsafe { tierra_despawn(c, &ids[2], 1) });
    rust.reparent(crate_, pad, Keep::World)
        .and_then(|()| rust.set_visible(pad, false))
        .and_then(|()| rust.set_name(pad, "pad"))
        .unwrap();
    rust.set_rotation(pad, Quat::from_xyzw(0.0, 3.0, 0.0, 4.0))
        .and_then(|()| rust.set_translation(pad, Vec3::Y))
        .unwrap();
    rust.despawn(rust.rig_node(root, 2).unwrap()).unwrap();
    assert_same(c, &mut rust);
    assert_eq!(
        listed(4, |out, room, count| unsafe { tierra_get_children(c, other, out, room, count) }),
        [load]
    );
    assert_eq!(made(|out| tierra_get_parent(c, load, out)), other);
    assert_eq!(
        [made(|out| tierra_is_visible(c, load, out)), made(|out| tierra_is_alive(c, ids[2], out))],
        [false; 2]
    );
}

#[test]
fn a_gltf_file_gives_its_nodes_and_morph_weights() {
    let file = br#"{"asset": {"version": "2.0"}, "scenes": [{"nodes": [1]}],
        "nodes": [{"name": "face", "mesh": 0, "translation": [0, 2, 0]}, {"children": [0]}, {"name": "left out"}],
        "meshes": [{"weights": [0.25], "primitives": [{"attributes": {"POSITION": 0}, "targets": [{"POSITION": 0}]}]}],
        "accessors": [{"componentType": 5126, "count": 3, "type": "VEC3", "min": [0, 0, 0], "max": [0, 0, 0]}]}"#;
    let prefab = made(|out| unsafe {
        tierra_load_gltf_bytes(c"head.gltf".as_ptr(), file.as_ptr(), file.len(), out)
    });
    let (world, face) = (new_world(0), made(|out| tierra_find_gltf_node(prefab, 0, out)));
    assert_eq!(face, made(|out| unsafe { tierra_find_node(prefab, c"face".as_ptr(), out) }));
    let mut nodes = vec![0; made(|out| tierra_count_nodes(prefab, out)) as usize];
    ok(unsafe { tierra_spawn_prefabs(world, prefab, 1, &at(5.0), null_mut(), nodes.as_mut_ptr()) });
    assert_eq!(matrices(world, &nodes)[face as usize].translation, Vec3::new(5.0, 2.0, 0.0).into());
    assert_eq!(
        listed(4, |out, room, count| unsafe {
            tierra_get_morph_weights(world, nodes[face as usize], out, room, count)
        }),
        [0.25]
    );
}

#[test]
fn spatial_searches_find_a_row_of_boxes_as_it_was() {
    let (world, half) = (new_world(0), Vec3::splat(0.25));
    let row = spawn_row(world, made(|out| tierra_create_character(out)), 10);
    ok(unsafe {
        tierra_set_bounds(
            world,
            row.as_ptr(),
            10,
            Some(&TierraBox { min: (-half).into(), max: half.into() }),
            2,
        )
    });
    ok(unsafe { tierra_set_bounds(world, &row[4], 1, None, 0) });
    let (spatial, elsewhere) = (
        made(|out| tierra_create_spatial(world, 2, out)),
        made(|out| tierra_create_spatial(world, 1, out)),
    );
    ok(tierra_destroy_world(world));
    let (point, entities) = (at(3.1).translation, |found: Vec<TierraFound>| {
        Vec::from_iter(found.iter().map(|it| it.entity))
    });
    let near = |spatial| {
        listed(9, |out, room, count| unsafe {
            tierra_find_in_sphere(spatial, point, 1.7, out, room, count)
        })
    };
    assert_eq!(
        [near(spatial), near(elsewhere)].map(entities),
        [vec![row[2], row[3], row[5]], vec![]]
    );
    let region = TierraBox { min: point, max: at(6.0).translation };
    assert_eq!(
        entities(listed(9, |out, room, count| unsafe {
            tierra_find_in_box(spatial, region, out, room, count)
        })),
        [row[3], row[5], row[6]]
    );
    let nearest = listed(2, |out, room, count| unsafe {
        tierra_find_nearest(spatial, point, 9.0, row[3], out, room, count)
    });
    assert_eq!(entities(nearest), [row[2], row[5]]);
    let hit = |reach| {
        made(|out| {
            tierra_cast_ray(spatial, at(3.0).translation, Vec3::X.into(), reach, row[3], out)
        })
    };
    assert_eq!(
        [hit(9.0), hit(1.0)].map(|hit| (hit.entity, hit.distance)),
        [(row[5], 1.75), (0, 0.0)]
    );
}

#[test]
fn a_prefab_tells_what_it_has() {
    let (door, character) = (door(), made(|out| tierra_create_character(out)));
    let text = |bytes: Vec<std::ffi::c_char>| {
        String::from_iter(bytes.into_iter().map(|byte| char::from(byte as u8)))
    };
    assert_eq!(
        text(listed(5, |out, room, count| unsafe {
            tierra_get_node_name(door, 1, out, room, count)
        })),
        "leaf\0"
    );
    assert_eq!(
        text(listed(5, |out, room, count| unsafe {
            tierra_get_clip_name(door, 0, out, room, count)
        })),
        "open\0"
    );
    assert_eq!(made(|out| tierra_get_clip_seconds(door, 0, out)), 1.0);
    assert_eq!([door, character].map(|it| made(|out| tierra_count_clips(it, out))), [1, 6]);
    assert_eq!(
        made(|out| tierra_get_node(door, 1, out)),
        TierraNode { parent: 0, joint_count: 0, has_mesh: false }
    );
    assert_eq!(
        made(|out| tierra_get_node(character, 0, out)),
        TierraNode { parent: 0, joint_count: 24, has_mesh: true }
    );
}
