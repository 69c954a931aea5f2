//! A pass visits only the playbacks that have something to do, and nobody can tell.

use std::time::Duration;

use tierra_core::{
    Clip, Entity, Handle, Keys, LoopMode, MarkerReached, Playback, PlaybackEnded, PlaybackId,
    PlaybackWrapped, Prefab, Random, Snapshot, Subscription, Track, Transform, Tween, World,
    glam::Vec3,
};

use crate::common::{FRAME, tree, world_with};

fn clip(seconds: f32) -> Clip {
    let keys = Keys::linear([0.0, seconds], [Vec3::ZERO, Vec3::Y]);
    Clip::new("move", [Track::translation(1, keys)]).unwrap()
}

fn pick<T: Copy>(random: &mut Random, among: &[T]) -> T {
    among[random.below(among.len())]
}

/// Times are often multiples of the length of a step, so that steps end exactly on markers.
fn random_clip(random: &mut Random) -> Clip {
    let seconds = pick(random, &[0.0, 0.01, 0.25, 0.5, 0.7, 1.0, 2.0]);
    (0..random.below(4)).fold(clip(seconds), |clip, number| {
        let anywhere = random.unit();
        let time = seconds * pick(random, &[0.0, 0.25, 0.5, 1.0, anywhere]);
        match random.below(4) {
            0 => clip.with_marker_once(&format!("once {number}"), time).unwrap(),
            _ => clip.with_marker(&format!("marker {number}"), time).unwrap(),
        }
    })
}

fn random_speed(random: &mut Random) -> f32 {
    let any = random.range(-3.0..3.0);
    pick(random, &[1.0, 1.0, -1.0, 0.0, 0.5, 1e-6, 300.0, any, any])
}

/// A world that a seed edits at random.
struct Game {
    world: World,
    random: Random,
    prefab: Prefab,
    rigs: Vec<Entity>,
    snapshots: Vec<Snapshot>,
    markers: Option<Subscription<MarkerReached>>,
    wraps: Option<Subscription<PlaybackWrapped>>,
    ends: Subscription<PlaybackEnded>,
}

impl Game {
    fn new(seed: u64) -> Self {
        let (mut world, mut random, mut prefab) = (world_with(1), Random::new(seed), tree(200, 8));
        for number in 0..5 {
            prefab.add_clip(&format!("clip {number}"), random_clip(&mut random));
        }
        let mut rigs = vec![world.spawn_cosmetic_prefab(&prefab, Transform::IDENTITY).unwrap()];
        // They take up several pages of ids.
        rigs.extend((0..11).map(|_| world.spawn_prefab(&prefab, Transform::IDENTITY).unwrap()));
        let (markers, ends) = (Some(world.subscribe()), world.subscribe());
        Game { world, random, prefab, rigs, snapshots: Vec::new(), markers, wraps: None, ends }
    }

    fn random_playback(&mut self) -> Playback {
        use LoopMode::*;
        let random = &mut self.random;
        let [first, second]: [Handle<Clip>; 2] =
            [(); 2].map(|()| pick(random, self.prefab.clips()));
        let playback = match random.below(8) {
            0 => Playback::blend_space([(0.0, first), (1.0, second)], random.unit()),
            1 => Tween::new("Transform.scale.x", 2.0, random.unit()).into(),
            2 => Playback::new(first).range(random.unit() * 0.5, random.unit()),
            _ => Playback::new(first),
        };
        let playback = playback
            .looping(pick(random, &[Once, Cycle, Cycle, Constant, Relative, Yoyo]))
            .speed(random_speed(random));
        match random.below(8) {
            0 | 1 => playback.cross_fade(random.unit()),
            2 => playback.fade_out(random.unit()).layer(1),
            3 => playback.weight(pick(random, &[0.0, 0.5])),
            4 => playback.phase(random.unit()),
            5 => playback.blend_in(random.unit()),
            _ => playback.stop_others(true),
        }
    }

    fn steer(&mut self, id: PlaybackId) {
        let (world, random) = (&mut self.world, &mut self.random);
        _ = match random.below(11) {
            0 | 1 => world.set_playback_speed(id, random_speed(random)),
            2 => world.set_playback_weight(id, pick(random, &[0.0, 1.0])),
            3 => world.fade_playback(id, pick(random, &[0.0, 0.7]), random.unit()),
            4 => world.fade_out_playback(id, pick(random, &[0.0, 0.25])),
            5 => world.set_blend_position(id, random.unit()),
            6 => world.pause_playback(id),
            7 => world.resume_playback(id),
            8 => world.seek_playback(id, random.unit()),
            9 => world.reset_playback(id),
            _ => world.stop_playback(id),
        };
    }

    /// Many of these are refused, as when the entity is gone.
    fn edit(&mut self) {
        let rig = pick(&mut self.random, &self.rigs);
        match self.random.below(100) {
            0..30 => {
                let playback = self.random_playback();
                _ = self.world.play(rig, playback);
            }
            30..70 => {
                let ids: Vec<_> = self.world.playbacks(rig).map(|status| status.id).collect();
                if !ids.is_empty() {
                    let id = pick(&mut self.random, &ids);
                    self.steer(id);
                }
            }
            70..73 => self.markers = self.markers.take().xor(Some(self.world.subscribe())),
            73..76 => self.wraps = self.wraps.take().xor(Some(self.world.subscribe())),
            76..78 => {
                let name = format!("clip {}", self.random.below(5));
                self.world.assets_mut().insert(&name, random_clip(&mut self.random));
            }
            78 => _ = self.world.assets_mut().remove(pick(&mut self.random, self.prefab.clips())),
            79..81 => {
                _ = self.world.despawn(rig);
                self.rigs.push(self.world.spawn_prefab(&self.prefab, Transform::IDENTITY).unwrap());
            }
            81..90 => {
                let mut snapshot = Snapshot::new();
                self.world.snapshot(&mut snapshot).unwrap();
                self.snapshots.insert(0, snapshot);
                self.snapshots.truncate(3);
            }
            90..99 => {
                if let Some(snapshot) = self.snapshots.get(self.random.below(3)) {
                    self.world.restore(snapshot).unwrap();
                }
            }
            _ => {
                if let Ok(saved) = self.world.save_to_bytes() {
                    self.world.animate(FRAME * 20);
                    _ = self.world.load_from_bytes(&saved);
                }
            }
        }
    }

    /// Makes a few edits and a pass, and describes what came of them.
    fn step(&mut self, visits_all: bool) -> String {
        if self.random.below(3) == 0 {
            (0..3).for_each(|_| self.edit());
        }
        if visits_all {
            // Any change to the clips has the next pass look at every playback.
            self.world.assets_mut().insert("unplayed", clip(1.0));
        }
        let nanos = [0, 1, 15_625_000, 15_625_000, 15_625_000, 16_666_667, 62_500_000, 900_000_000];
        self.world.animate(Duration::from_nanos(pick(&mut self.random, &nanos)));

        let (world, mut seen) = (&mut self.world, String::new());
        if let Some(markers) = &self.markers {
            world.receive(markers).for_each(|sent| seen += &format!("{:?}\n", sent.event));
        }
        if let Some(wraps) = &self.wraps {
            world.receive(wraps).for_each(|sent| seen += &format!("{:?}\n", sent.event));
        }
        world.receive(&self.ends).for_each(|sent| seen += &format!("{:?}\n", sent.event));
        seen + &format!("checksum {}", world.checksum().unwrap())
    }
}

#[test]
fn events_and_state_are_as_if_every_playback_were_visited() {
    let mut events = 0;
    for seed in 0..24 {
        let (mut scheduled, mut plain) = (Game::new(seed), Game::new(seed));
        for step in 0..400 {
            let seen = scheduled.step(false);
            assert_eq!(seen, plain.step(true), "seed {seed}, step {step}");
            events += seen.lines().count() - 1;
        }
    }
    assert!(events > 10_000, "only {events} events were compared");
}

#[test]
fn a_replaced_clip_and_a_new_listener_count_from_the_next_pass() {
    let (mut world, mut prefab) = (world_with(1), tree(2, 1));
    let walk = prefab.add_clip("walk", clip(10.0).with_marker("early", 1.0).unwrap());
    let rig = world.spawn_prefab(&prefab, Transform::IDENTITY).unwrap();
    world.play(rig, Playback::new(walk).looping(LoopMode::Cycle)).unwrap();
    (0..3).for_each(|_| world.animate(FRAME));

    let markers = world.subscribe::<MarkerReached>();
    world.animate(Duration::from_secs(1));
    assert_eq!(world.receive(&markers).count(), 1, "a new listener");

    world.assets_mut().insert("walk", clip(10.0).with_marker("later", 2.0).unwrap());
    world.animate(Duration::from_secs(1));
    assert_eq!(world.receive(&markers).count(), 1, "a new marker");
}
