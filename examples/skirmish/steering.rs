//! Where each soldier goes: at the enemy in sight or else to its goal, and apart from the others.

use tierra::prelude::*;

use crate::{
    kit::Kit,
    state::{Stance, Team, Unit, Weapon},
};

/// The speed that the feet of the clip `run` match.
const RUN_SPEED: f32 = 3.0;
const ELBOW_ROOM: f32 = 1.1;
/// How fast, in metres a second, a neighbour in the very same place pushes.
const SHOVE: f32 = 4.0;
const CLOSE_ENOUGH: f32 = 1.5;
/// A soldier looks for enemies once in this many steps.
const GLANCE: u64 = 4;
/// The steps that a stance lasts at least, so that a jostled soldier does not dither.
const RESOLVE: u32 = 8;

impl Weapon {
    /// How far its bearer sees, and how far it strikes.
    fn ranges(self) -> (f32, f32) {
        match self {
            Weapon::Sword => (12.0, 1.7),
            Weapon::Crossbow => (22.0, 22.0),
        }
    }
}

pub fn steer(
    mut units: Query<(Entity, &mut Unit, &mut Transform, &mut Animated)>,
    (everyone, kit, time): (Spatial, Res<Kit>, &Time),
) {
    let armies = Team::BOTH.map(|team| everyone.on_layers(team.layer()));
    let (step, dt) = (time.step(), time.delta_seconds());
    units.par_for_each(|(entity, mut unit, mut transform, mut animated)| {
        let (here, (sight, reach)) = (transform.translation(), unit.weapon.ranges());
        // Spreads the soldiers' glances and changes of stance over the steps.
        let temper = Random::new(entity.to_bits()).next_u64();
        if step % GLANCE == temper % GLANCE {
            let mut seen = armies[unit.team.enemy() as usize].nearest(here, 1, sight, |_| true);
            unit.foe = seen.next().map(|foe| (foe.entity, foe.bounds.center()));
        }

        let ahead = unit.foe.map_or(unit.goal, |(_, place)| place) - here;
        let wanted = match unit.foe {
            Some(_) if ahead.length() <= reach => Stance::Fighting,
            None if ahead.length() <= CLOSE_ENOUGH => Stance::Standing,
            _ => Stance::Running,
        };
        unit.held += 1;
        if wanted != unit.stance && unit.held >= RESOLVE + (temper >> 60) as u32 / 2 {
            (unit.stance, unit.held) = (wanted, 0);
            animated.set(kit.running, wanted == Stance::Running);
            animated.set(kit.fighting, wanted == Stance::Fighting);
        }

        let mut velocity = Vec3::ZERO;
        if unit.stance == Stance::Running && wanted == Stance::Running {
            velocity = ahead.normalize_or_zero() * RUN_SPEED;
        }
        for neighbour in everyone.in_sphere(here, ELBOW_ROOM) {
            let (away, distance) = (here - neighbour.bounds.center()).normalize_and_length();
            if distance > 0.0 {
                velocity += away * (1.0 - distance / ELBOW_ROOM) * SHOVE;
            }
        }
        // One who stands still writes nothing, and so costs snapshots and the renderer nothing.
        if velocity != Vec3::ZERO || unit.stance != Stance::Standing {
            let moved = Transform::from_translation(here + velocity * dt);
            let turned = moved.with_rotation(transform.rotation());
            transform.set(if wanted == Stance::Standing {
                turned
            } else {
                turned.facing(ahead, Vec3::Y)
            });
        }
    });
}
