//! Adds to the game what its systems do not use: bindings, IK, overrides, root motion and material
//! tracks. Each can be left out, to show that it acts.

use tierra_addons::actions::{
    Action, Binding, Condition, Interpolate, Owner, Trigger, WorldActions,
};
use tierra_core::{
    Clip, Entity, Handle, Ik, JointOverride, Keys, LoopMode, Material, Playback, Random,
    RootMotion, Track, World, glam::Vec3,
};

use crate::{common::*, game};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Feature {
    Bindings,
    TwoBoneIk,
    LookAt,
    Overrides,
    RootMotion,
    MaterialTracks,
}

pub const ALL: [Feature; 6] = [
    Feature::Bindings,
    Feature::TwoBoneIk,
    Feature::LookAt,
    Feature::Overrides,
    Feature::RootMotion,
    Feature::MaterialTracks,
];

/// A game of twelve units that use all features but `left_out`.
pub fn game_without(left_out: Option<Feature>, threads: usize) -> World {
    let mut world = game::of_size(12, 13, threads);
    world.assets_mut().insert("paint", Material::default());
    let units = world.query::<(Entity, &game::Unit), ()>().unwrap();
    let units: Vec<Entity> = units.iter().map(|(unit, _)| unit).collect();
    for (seed, feature) in (0..).zip(ALL) {
        let mut random = Random::new(seed);
        for (&unit, &next) in units.iter().zip(&units[1..]) {
            if Some(feature) != left_out {
                add(&mut world, feature, [unit, next], &mut random);
            } else if feature == Feature::RootMotion {
                // The pose is the same, and only the root stays.
                world.play(unit, stride(RootMotion::new(2).turning().unapplied())).unwrap();
            }
        }
    }
    world
}

/// The bits of the animated fields of the material.
pub fn paint(world: &World) -> [u32; 2] {
    let paint: &Material = world.assets().get(Handle::named("paint")).unwrap();
    [paint.roughness, paint.base_color.g].map(f32::to_bits)
}

fn stride(motion: RootMotion) -> Playback {
    let looped = Playback::new(Handle::named("strike")).looping(LoopMode::Cycle);
    looped.layer(1).weight(0.5).root_motion(motion)
}

fn add(world: &mut World, feature: Feature, [unit, next]: [Entity; 2], random: &mut Random) {
    let joints = world.rig_nodes(unit).unwrap().to_vec();
    match feature {
        Feature::Bindings => {
            let rise = Action::increment("Transform.translation.y", random.unit())
                .when(Condition::greater("Unit.health", 0).of(unit));
            let swell = Interpolate::new("Transform.scale", Vec3::splat(1.25));
            let swell = Action::interpolate(swell.seconds(0.05).then_fire("swollen"));
            let shrink = Action::set("Transform.scale.z", 0.5);
            let each_step = Binding::on(Trigger::EveryStep).then(rise.on(unit));
            world.bind(Owner::Scene, each_step).unwrap();
            world.bind(unit, Binding::on(Trigger::Pick).then(swell)).unwrap();
            world.bind(unit, Binding::on(Trigger::Custom("swollen".into())).then(shrink)).unwrap();
            world.fire(unit, Trigger::Pick).unwrap();
        }
        Feature::TwoBoneIk => {
            let reach = Ik::two_bone_with_pole(next, random_vector(random)).weight(0.8);
            world.set_ik(joints[19], reach).unwrap();
        }
        Feature::LookAt => world.set_ik(joints[5], Ik::look_at(next, Vec3::Z, 1.0)).unwrap(),
        Feature::Overrides => {
            let turn = JointOverride::new().rotation(random_rotation(random));
            world.override_joint(joints[6], turn.weight(0.6)).unwrap();
            world.override_joint(joints[7], turn.translation(Vec3::X).additive()).unwrap();
        }
        Feature::RootMotion => _ = world.play(unit, stride(RootMotion::new(2).turning())).unwrap(),
        Feature::MaterialTracks => {
            let mut keys = || Keys::linear([0.0, 0.3], [random.unit(), random.unit()]);
            let tracks = ["roughness", "base_color.g"]
                .map(|field| Track::material(Handle::named("paint"), field, keys()));
            let name = format!("shine {}", unit.index());
            let shine = world.assets_mut().insert(&name, Clip::new(&name, tracks).unwrap());
            let shine = Playback::new(shine).looping(LoopMode::Yoyo).weight(0.07).layer(2);
            world.play(unit, shine).unwrap();
        }
    }
}
