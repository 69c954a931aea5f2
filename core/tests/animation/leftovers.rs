//! What a clip leaves when it ends, and how a cross-fade takes it back.

use tierra_core::{glam::*, *};

use crate::{common::*, scenes::*};

/// A beast whose roar takes its jaw's `x`, a morph weight and its eyes' light from 0 to 4.
struct Beast {
    world: World,
    root: Entity,
    jaw: Entity,
    roar: Playback,
    idle: Playback,
    /// Holds all that the roar drives at 2.
    chew: Playback,
}

impl Beast {
    fn new() -> Self {
        let (mut world, mut prefab) = (world_with(1), chain(&["head", "jaw"]));
        prefab.insert(2, MorphWeights(vec![0.0])).unwrap();
        prefab.insert(2, Light::point(0.0, 1.0)).unwrap();
        let tracks = |ends: [f32; 2]| {
            let keys = || Keys::linear([0.0, 1.0], ends);
            [
                along(2, &ends),
                Track::morph_weight(2, 0, keys()),
                Track::property(2, "Light.intensity", keys()),
            ]
        };
        let roar = add(&mut prefab, "roar", tracks([0.0, 4.0]));
        let chew = add(&mut prefab, "chew", tracks([2.0, 2.0])).looping(LoopMode::Cycle);
        let idle = add(&mut prefab, "idle", [along(1, &[0.0, 0.0])]).looping(LoopMode::Cycle);
        let nodes = spawn(&mut world, &prefab);
        Beast { world, root: nodes[0], jaw: nodes[2], roar, idle, chew }
    }

    fn play(&mut self, playback: Playback) -> PlaybackId {
        let id = self.world.play(self.root, playback).unwrap();
        pass(&mut self.world, 0.0);
        id
    }

    #[track_caller]
    fn expect(&mut self, seconds: f64, open: f32) {
        pass(&mut self.world, seconds);
        self.world.propagate();
        let mut weights = Vec::new();
        self.world.morph_weights(self.jaw, &mut weights);
        let light = self.world.get::<Light>(self.jaw).unwrap().intensity;
        assert_eq!([position(&self.world, self.jaw).x, weights[0], light], [open; 3]);
    }
}

#[test]
fn a_cross_fade_closes_the_jaw_that_one_shots_left_open() {
    for layer in [0, 1] {
        let mut beast = Beast::new();
        for _ in 0..2 {
            beast.play(beast.roar.clone().layer(layer));
            beast.expect(5.0, 4.0);
        }
        beast.play(beast.idle.clone().cross_fade(1.0));
        beast.expect(0.25, 3.0);
        let (mut snapshot, file) = (Snapshot::new(), beast.world.save_to_bytes().unwrap());
        beast.world.snapshot(&mut snapshot).unwrap();
        beast.expect(0.75, 0.0);
        beast.world.restore(&snapshot).unwrap();
        beast.expect(0.25, 2.0);
        beast.world.load_from_bytes(&file).unwrap();
        beast.expect(0.5, 1.0);
        beast.play(beast.idle.clone().cross_fade(1.0));
        beast.expect(0.5, 0.5);
        beast.expect(0.5, 0.0);
    }
}

#[test]
fn the_rest_is_not_lost_under_a_clip_that_came_between() {
    let mut beast = Beast::new();
    beast.play(beast.roar.clone());
    beast.expect(1.0, 4.0);
    beast.play(beast.chew.clone().cross_fade(1.0));
    beast.expect(0.5, 3.0);
    beast.expect(0.5, 2.0);
    beast.play(beast.idle.clone().cross_fade(1.0));
    beast.expect(0.5, 1.0);
    beast.expect(0.5, 0.0);
}

#[test]
fn what_a_stopped_paused_or_half_faded_clip_left_goes_back_too() {
    for end in [World::stop_playback, World::pause_playback] {
        let mut beast = Beast::new();
        let id = beast.play(beast.roar.clone());
        beast.expect(0.5, 2.0);
        end(&mut beast.world, id).unwrap();
        beast.expect(1.0, 2.0);
        beast.play(beast.idle.clone().cross_fade(0.0));
        beast.expect(0.0, 0.0);
    }
    let mut beast = Beast::new();
    beast.play(beast.roar.clone().phase(0.5));
    beast.play(beast.idle.clone().cross_fade(1.0));
    beast.expect(0.5, 2.0);
    beast.expect(0.25, 1.0);
    beast.expect(0.25, 0.0);
}

#[test]
fn a_cross_fade_leaves_lower_layers_other_joints_the_games_values_and_the_roots_place() {
    let mut beast = Beast::new();
    beast.play(beast.roar.clone());
    beast.expect(1.0, 4.0);
    beast.play(beast.idle.clone().layer(1).cross_fade(0.1));
    beast.play(beast.idle.clone().mask(JointMask::new([1])).cross_fade(0.1));
    beast.expect(1.0, 4.0);

    let leap = Clip::new("leap", [along(0, &[0.0, 9.0])]).unwrap();
    let leap = beast.world.assets_mut().insert("leap", leap);
    beast.play(Playback::new(leap));
    pass(&mut beast.world, 1.0);
    beast.world.set_translation(beast.jaw, Vec3::X).unwrap();
    beast.play(beast.idle.clone().cross_fade(0.1));
    pass(&mut beast.world, 1.0);
    assert_eq!([beast.root, beast.jaw].map(|node| local_x(&beast.world, node)), [9.0, 1.0]);
}
