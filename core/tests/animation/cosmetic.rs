//! The presentation's clock, and what keeps cosmetic playbacks out of the simulation.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use tierra_core::{glam::*, *};

use crate::{common::*, scenes::*};

const TICK: Duration = Duration::from_millis(10);

fn sliding_spark(world: &mut World) -> (Entity, PlaybackId) {
    let spark = world.spawn_cosmetic(None, Transform::IDENTITY).unwrap();
    (spark, world.play(spark, Tween::new("Transform.translation.x", 50.0, 0.5)).unwrap())
}

fn taken(world: &mut World) -> Snapshot {
    let mut snapshot = Snapshot::new();
    world.snapshot(&mut snapshot).unwrap();
    snapshot
}

#[test]
fn a_cosmetic_tween_takes_its_time_after_a_restore_or_a_load() {
    for loads in [false, true] {
        let mut world = lockstep();
        let (snapshot, file) = (taken(&mut world), world.save_to_bytes().unwrap());
        frames(&mut world, 600, FRAME);
        if loads {
            world.load_from_bytes(&file).unwrap()
        } else {
            world.restore(&snapshot).unwrap()
        }
        let ends = world.subscribe_confirmed::<PlaybackEnded>();
        let (spark, id) = sliding_spark(&mut world);
        frames(&mut world, 50, TICK);
        assert_close(world.playback(id).unwrap().time, 0.49);
        frames(&mut world, 1, TICK);
        assert_eq!((local_x(&world, spark), world.receive(&ends).count()), (50.0, 1));
    }
}

#[test]
fn cosmetic_tweens_and_rigs_move_in_every_frame_beside_any_crowd() {
    for (crowd, lod) in [(0, None), (20, None), (20, Some(AnimationLod::VISIBLE))] {
        let (mut world, mut prefab) = (lockstep(), chain(&["hips"]));
        let walk = add(&mut prefab, "walk", [along(1, &[0.0, 100.0])]).looping(LoopMode::Cycle);
        world.set_animation_lod(lod);
        for _ in 0..crowd {
            let root = spawn(&mut world, &prefab)[0];
            world.play(root, walk.clone()).unwrap();
        }
        let ghost = world.spawn_cosmetic_prefab(&prefab, Transform::IDENTITY).unwrap();
        world.play(ghost, walk).unwrap();
        let movers = [sliding_spark(&mut world).0, world.rig_nodes(ghost).unwrap()[1]];
        for frame in 0..20 {
            frames(&mut world, 1, TICK);
            for mover in movers {
                assert_close(position(&world, mover).x, frame as f32);
                assert_close(world.drawn_transform(mover).unwrap().translation.x, frame as f32);
            }
        }
    }
}

#[test]
fn the_presentation_follows_pause_and_scale_and_runs_on_steps_where_there_are_no_frames() {
    let mut world = lockstep();
    let (spark, _) = sliding_spark(&mut world);
    (0..3).for_each(|_| world.step());
    assert_close(local_x(&world, spark), 10.0);
    world.set_time_scale(0.5).unwrap();
    frames(&mut world, 4, TICK);
    assert_close(local_x(&world, spark), 12.0);
    world.set_paused(true);
    frames(&mut world, 4, TICK);
    assert_close(local_x(&world, spark), 12.0);
    let checksum = world.checksum();
    world.animate_cosmetic(TICK);
    assert_close(local_x(&world, spark), 13.0);
    assert_eq!(world.checksum(), checksum);
}

fn painted(world: &mut World, cosmetic: bool) -> Entity {
    let entity = match cosmetic {
        true => world.spawn_cosmetic(None, Transform::IDENTITY),
        false => world.spawn(Transform::IDENTITY),
    };
    let mut graphic = Graphic::new(Handle::<Mesh>::named("box"));
    graphic.material = Some(Handle::named("paint"));
    world.insert(entity.unwrap(), graphic).unwrap();
    entity.unwrap()
}

fn paint(world: &World) -> [f32; 4] {
    world.assets().get(Handle::<Material>::named("paint")).unwrap().base_color.to_array()
}

#[test]
fn a_cosmetic_tween_on_a_shared_material_shows_and_reaches_no_checksum() {
    let run = |has_spark: bool| {
        let mut world = world_with(1);
        world.assets_mut().insert("paint", Material::new(Color::BLACK));
        let (unit, spark) = (painted(&mut world, false), painted(&mut world, true));
        if has_spark {
            world.play(spark, Tween::new("Material.base_color", Vec3::ONE, 0.1)).unwrap();
        }
        frames(&mut world, 20, TICK);
        world.play(unit, Tween::new("Material.base_color.r", 0.5, 0.1)).unwrap();
        frames(&mut world, 20, TICK);
        (paint(&world), world.checksum().unwrap(), world.save_to_bytes().unwrap())
    };
    let (with, without) = (run(true), run(false));
    assert_eq!([with.0, without.0], [[0.5, 1.0, 1.0, 1.0], [0.5, 0.0, 0.0, 1.0]]);
    assert!((with.1, with.2) == (without.1, without.2));
}

#[test]
fn a_value_that_the_game_assigns_over_a_cosmetic_one_is_where_a_tween_starts() {
    let mut world = world_with(1);
    let material = world.assets_mut().insert("paint", Material::new(Color::BLACK));
    let (unit, spark) = (painted(&mut world, false), painted(&mut world, true));
    world.play(spark, Tween::new("Material.base_color.r", 1.0, 0.0)).unwrap();
    pass(&mut world, 0.0);
    world.assets_mut().get_mut(material).unwrap().base_color = Color::linear(0.25, 0.0, 0.0);
    world.play(unit, Tween::new("Material.base_color.r", 0.5, 1.0)).unwrap();
    pass(&mut world, 0.0);
    assert_eq!(paint(&world)[0], 0.25);
}

#[test]
fn a_cosmetic_entity_neither_writes_a_resource_nor_fails_a_simulated_start() {
    #[derive(Clone, Serialize, Deserialize)]
    struct Wind(f32);

    let mut world = world_with(1);
    world.register_resource(describe!(Wind { 0 })).unwrap();
    world.insert_resource(Wind(0.0));
    let lamp = world.spawn(Transform::IDENTITY).unwrap();
    world.insert(lamp, Light::point(1.0, 1.0)).unwrap();
    let moth = world.spawn_cosmetic(Some(lamp), Transform::IDENTITY).unwrap();
    let refused = world.play(moth, Tween::new("Wind.0", 9.0, 0.0));
    assert_eq!(refused, Err(PlayError::CosmeticWrite { entity: moth, path: "Wind.0".into() }));
    assert_eq!(world.resource::<Wind>().unwrap().0, 0.0);
    let started = world.play_hierarchy(lamp, Tween::new("Light.range", 2.0, 1.0), Reach::Children);
    assert_eq!(started.unwrap().len(), 1);
}

/// A game in which each step, and each frame if it has cosmetics, does something to a playback.
struct Game {
    world: World,
    playbacks: Vec<Playback>,
    ghosts: Vec<Entity>,
    heard: Log<String>,
}

fn meddle(world: &mut World, root: Entity, playbacks: &[Playback], random: &mut Random) {
    let playback = playbacks[random.below(playbacks.len())].clone();
    let running: Vec<_> = world.playbacks(root).map(|status| status.id).collect();
    let done = match (random.below(9), running.get(random.below(running.len())).copied()) {
        (0, Some(id)) => world.stop_playback(id),
        (1, Some(id)) => world.seek_playback(id, random.unit()),
        (2, Some(id)) => world.fade_out_playback(id, 0.2),
        (3, Some(id)) => world.reset_playback(id),
        (4, _) => world.play(root, playback.weight(0.5)).map(drop),
        (5, _) => world.play(root, playback.stop_others(true)).map(drop),
        _ => world.play(root, playback.cross_fade(0.15)).map(drop),
    };
    done.unwrap();
}

impl Game {
    fn new(seed: u64, has_cosmetics: bool) -> Game {
        let (mut world, mut prefab) = (lockstep(), chain(&["hips", "arm", "elbow", "hand"]));
        let paint = world.assets_mut().insert("paint", Material::new(Color::BLACK));
        let walk = Clip::new("walk", [along(1, &[0.0, 2.0])]).unwrap();
        let walk = Playback::new(prefab.add_clip("walk", walk.with_marker("step", 0.1).unwrap()));
        let flash = Track::material(paint, "base_color.g", Keys::linear([0.0, 0.2], [1.0, 0.3]));
        let shared = [
            walk.looping(LoopMode::Cycle).speed(3.0).root_motion(RootMotion::new(1)),
            add(&mut prefab, "wave", [along(2, &[0.0, 1.0])]).speed(5.0),
            add(&mut prefab, "flash", [flash]),
            Tween::new("Transform.scale.y", 2.0, 0.3).into(),
        ];
        let tints = |colors: [Vec3; 2]| {
            colors.map(|color| Tween::new("Material.base_color", color, 0.1).into())
        };
        let mut graphic = Graphic::new(Handle::<Mesh>::named("box"));
        graphic.material = Some(paint);
        prefab.insert(0, graphic).unwrap();

        let units = [(); 3].map(|()| spawn(&mut world, &prefab));
        world.set_ik(units[0][4], Ik::two_bone(units[1][0])).unwrap();
        let playbacks = [&shared[..], &tints([Vec3::X, Vec3::Z])].concat();
        let roots = units.each_ref().map(|nodes| nodes[0]);
        let play = move |world: &mut World| {
            let mut random = Random::new(seed).fork(world.time().step());
            meddle(world, roots[random.below(3)], &playbacks, &mut random);
        };
        world.add_system(Phase::Update, play).unwrap();

        let mut ghosts = Vec::new();
        for unit in roots.into_iter().filter(|_| has_cosmetics) {
            let ghost = world.spawn_cosmetic_prefab(&prefab, Transform::IDENTITY).unwrap();
            world.add_child(unit, ghost).unwrap();
            ghosts.extend(world.rig_nodes(ghost).unwrap());
        }
        let heard = Log::new();
        let (markers, ends) = (heard.share(), heard.share());
        world.observe(Observer::<MarkerReached>::new(move |notice| {
            if notice.event.playback.entity().is_cosmetic() {
                markers.push(format!("{:?} {}", notice.event.event, notice.event.replayed));
            }
        }));
        world.observe(Observer::<PlaybackEnded>::new(move |notice| {
            if notice.event.playback.entity().is_cosmetic() {
                ends.push(format!("{:?} {}", notice.event.event, notice.event.replayed));
            }
        }));
        let playbacks = [&shared[..], &tints([Vec3::ONE, Vec3::X])].concat();
        Game { world, playbacks, ghosts, heard }
    }

    /// Runs a frame, and gives all that its cosmetic entities show and send.
    fn frame(&mut self, mut random: Random) -> String {
        let Game { world, playbacks, ghosts, heard } = self;
        let delta = TICK * random.below(8) as u32;
        if !ghosts.is_empty() && random.below(3) == 0 {
            meddle(world, ghosts[random.below(3) * 5], playbacks, &mut random);
        }
        world.frame(delta).check().unwrap();
        let shown = ghosts.iter().map(|&ghost| {
            (world.transform(ghost).unwrap(), world.playbacks(ghost).collect::<Vec<_>>())
        });
        format!("{:?} {:?}", shown.collect::<Vec<_>>(), heard.take())
    }
}

#[test]
fn rollbacks_restores_and_loads_do_not_touch_cosmetics_and_cosmetics_touch_no_state() {
    for seed in 0..6 {
        // With odd seeds the simulation also goes back for good, which only the ghosts ignore.
        let goes_back = seed % 2 == 1;
        let [mut plain, mut straight, mut shaken] =
            [false, true, true].map(|it| Game::new(seed, it));
        let (mut random, mut past, mut events) = (Random::new(!seed), Vec::new(), 0);
        let mut checksums = std::collections::BTreeMap::new();
        for frame in 0..100 {
            let world = &mut shaken.world;
            past.push((taken(world), world.save_to_bytes().unwrap()));
            let (now, (snapshot, file)) = (world.time().step(), &past[random.below(past.len())]);
            match random.below(10) {
                0 | 1 if snapshot.step() <= now => {
                    world.restore(snapshot).unwrap();
                    (snapshot.step()..now).for_each(|_| world.step());
                }
                2 if goes_back => world.restore(snapshot).unwrap(),
                3 if goes_back => world.load_from_bytes(file).unwrap(),
                3 => world.load_from_bytes(&past[frame].1).unwrap(),
                _ => {}
            }
            let (input, context) =
                (random.fork(frame as u64), format!("seed {seed}, frame {frame}"));
            let [_, wanted, got] =
                [&mut plain, &mut straight, &mut shaken].map(|game| game.frame(input.clone()));
            assert_eq!(got, wanted, "{context}");
            events += wanted.matches("PlaybackEnded").count();
            assert!(goes_back || paint(&shaken.world) == paint(&straight.world), "{context}");

            assert!(
                plain.world.save_to_bytes().unwrap() == straight.world.save_to_bytes().unwrap(),
                "{context}: {:?}",
                taken(&mut plain.world).diff(&taken(&mut straight.world))
            );
            for Game { world, .. } in [&mut plain, &mut straight, &mut shaken] {
                let checksum = world.checksum().unwrap();
                assert_eq!(
                    *checksums.entry(world.time().step()).or_insert(checksum),
                    checksum,
                    "{context}"
                );
            }
        }
        assert!(events > 10, "seed {seed}: only {events} cosmetic playbacks ended");
    }
}

#[test]
fn a_cosmetic_hand_holds_its_target_where_that_is_drawn() {
    let mut world = lockstep();
    let ball = world.spawn(at(0.0, 3.0, 0.0)).unwrap();
    world.play(ball, Tween::new("Transform.translation.x", 1.0, 0.5)).unwrap();
    let prefab = chain(&["hips", "arm", "elbow", "hand"]);
    let ghost = world.spawn_cosmetic_prefab(&prefab, Transform::IDENTITY).unwrap();
    let hand = world.rig_nodes(ghost).unwrap()[4];
    world.set_ik(hand, Ik::two_bone(ball)).unwrap();
    for _ in 0..30 {
        frames(&mut world, 1, TICK);
        let [hand, ball] = [hand, ball].map(|it| world.drawn_transform(it).unwrap().translation);
        assert_near(hand.into(), ball.into());
    }
    assert!(position(&world, hand).x > 0.3);
}
