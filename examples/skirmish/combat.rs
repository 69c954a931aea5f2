//! Blows, bolts, deaths and the end of the match.

use tierra::prelude::*;

use crate::{
    kit::Kit,
    state::{Bolt, Litter, Outcome, Score, Stance, Team, Unit, Weapon, Wound},
};

/// The steps in one lap of the clip `attack`, whose blow lands half-way through.
const SWING: u32 = 16;
const SWINGS_TO_RELOAD: u32 = 3;
const GRAVITY: f32 = 9.8;
const FLIGHT_SECONDS: f32 = 1.3;
const HIT_RADIUS: f32 = 0.5;
const HEAD_HEIGHT: f32 = 1.7;
/// Steps until a body goes, and a bolt in the ground.
const BODY_STEPS: u64 = 120;
const BOLT_STEPS: u64 = 30;

pub fn strike(
    mut units: Query<(Entity, &Unit)>,
    places: Query<&WorldTransform>,
    (scene, kit, random, time): (&Scene, Res<Kit>, Res<Random>, &Time),
    mut commands: Commands,
) {
    let random = random.fork(time.step());
    units.par_for_each_with(&mut commands, |(entity, unit), commands| {
        let is_landing = unit.stance == Stance::Fighting && unit.held % SWING == SWING / 2;
        let Some((victim, target)) = unit.foe.filter(|_| is_landing) else { return };
        let mut random = random.fork(entity.to_bits());
        if unit.weapon == Weapon::Sword {
            commands.send(Wound { victim, damage: 1 + random.below(2) as u8 });
        } else if (unit.held / SWING).is_multiple_of(SWINGS_TO_RELOAD)
            && let Some(hand) = scene.rig_node(entity, kit.grip).and_then(|grip| places.get(grip))
        {
            // This samples the joints of one arm, whether or not any camera sees them.
            let from = Vec3::from(hand.translation);
            let aim = target + Vec3::new(random.range(-1.5..1.5), 1.0, random.range(-1.5..1.5));
            let velocity = (aim - from) / FLIGHT_SECONDS + Vec3::Y * GRAVITY * FLIGHT_SECONDS / 2.0;
            let start = Transform::from_translation(from).facing(velocity, Vec3::Y);
            commands.spawn_prefab(&kit.bolt, (start, Bolt { team: unit.team, velocity }));
        }
    });
}

pub fn fly(
    mut bolts: Query<(Entity, &mut Bolt, &mut Transform)>,
    (everyone, scene, kit, time): (Spatial, &Scene, Res<Kit>, &Time),
    mut commands: Commands,
) {
    let armies = Team::BOTH.map(|team| everyone.on_layers(team.layer()));
    let (step, dt) = (time.step(), time.delta_seconds());
    bolts.par_for_each_with(&mut commands, |(entity, mut bolt, mut transform), commands| {
        bolt.velocity.y -= GRAVITY * dt;
        let here = transform.translation() + bolt.velocity * dt;
        transform.set(Transform::from_translation(here).facing(bolt.velocity, Vec3::Y));
        if here.y > HEAD_HEIGHT {
            return;
        }
        let enemies = &armies[bolt.team.enemy() as usize];
        let hit = enemies.nearest(here.with_y(0.0), 1, HIT_RADIUS, |_| true).next();
        if let Some((victim, chest)) =
            hit.and_then(|h| Some((h.entity, scene.rig_node(h.entity, kit.chest)?)))
        {
            commands.send(Wound { victim, damage: 2 });
            commands.remove::<Bolt>(entity);
            commands.reparent(entity, chest, Keep::World);
        } else if here.y <= 0.0 {
            commands.remove::<Bolt>(entity);
            commands.insert(entity, Litter { until: step + BOLT_STEPS });
        }
    });
}

pub fn suffer(
    wounds: Events<Wound>,
    mut units: Query<(&mut Unit, &mut Animated)>,
    (mut score, kit, time): (ResMut<Score>, Res<Kit>, &Time),
    mut commands: Commands,
) {
    for &Wound { victim, damage } in wounds.iter().map(|sent| &sent.event) {
        let Some((mut unit, mut animated)) = units.get_mut(victim).filter(|it| it.0.health > 0)
        else {
            continue;
        };
        unit.health = unit.health.saturating_sub(damage);
        if unit.health == 0 {
            score.alive[unit.team as usize] -= 1;
            commands.remove::<Unit>(victim);
            commands.remove::<Bounds>(victim);
            animated.set(kit.dead, true);
            commands.insert(victim, Litter { until: time.step() + BODY_STEPS });
        }
    }
    if score.outcome.is_none() && score.alive.contains(&0) {
        let winner = Team::BOTH.into_iter().find(|&team| score.alive[team as usize] > 0);
        score.outcome = Some(Outcome { winner, step: time.step() });
    }
}

pub fn clear_away(litter: Query<(Entity, &Litter)>, time: &Time, mut commands: Commands) {
    for (entity, _) in litter.iter().filter(|(_, litter)| litter.until <= time.step()) {
        commands.despawn(entity);
    }
}
