//! The simulation. It needs no window, and changes only through each step's `Order`.

use serde::{Deserialize, Serialize};
use tierra::{Shader, prelude::*};

use super::Result;

pub const WHIRL_RADIUS: f32 = 4.5;
const BLAST_RADIUS: f32 = 11.0;
const ELBOW_ROOM: f32 = 1.4;
const FLASH: &str = "fn shade(given: Surface) -> Surface {
    var surface = given;
    surface.emissive += vec3(2.5, 1.4, 0.7) * surface.values.x;
    return surface;
}";

#[derive(Resource, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Order {
    pub heading: Vec2,
    pub blasts: bool,
}

#[derive(Resource, Clone, Serialize, Deserialize)]
pub struct Game {
    pub hero: Entity,
    pub place: Vec3,
    pub kills: u32,
    /// The first step in which the hero can blast again.
    pub recharged: u64,
    /// How far from the hero new enemies appear.
    rim: f32,
}

/// From 1 down.
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Health(pub f32);

/// A living enemy, and how it has been thrown.
#[derive(Component, Clone, Serialize, Deserialize)]
pub struct Enemy(Vec3);

/// The step in which a body goes.
#[derive(Component, Clone, Serialize, Deserialize)]
struct Body(u64);

#[derive(Event, Clone, Serialize, Deserialize)]
pub struct Hit {
    pub victim: Entity,
    pub place: Vec3,
    pub damage: u8,
}

#[derive(Clone)]
pub struct Kit {
    pub hero: Prefab,
    pub enemy: Prefab,
    animator: Animator,
    running: Parameter<bool>,
    dead: Parameter<bool>,
}

/// Gives an empty world the rules and the assets.
pub fn set_up(world: &mut World) -> Result<Kit> {
    let mut enemy = tierra::assets::character().prefab().clone();
    let flash = enemy.assets_mut().insert("flash", Shader::new(FLASH));
    let skin = Material::default().with_roughness(0.6).with_shader(flash);
    let skin = enemy.assets_mut().insert("skin", skin);
    let suit = enemy.get::<Graphic>(Prefab::ROOT).ok_or("it has a graphic")?.with_material(skin);
    let mut hero = enemy.clone();
    hero.insert(Prefab::ROOT, suit.with_tint(Color::srgb8(150, 220, 255)))?;
    enemy.insert(Prefab::ROOT, suit.with_tint(Color::srgb8(225, 110, 100)))?;
    let graph = AnimatorGraph::from_ron(include_str!("fighter.ron"))?;
    let animator = world.add_animator("fighter", &graph, &enemy)?;
    let (running, dead) = (animator.flag("running")?, animator.flag("dead")?);
    let kit = Kit { hero, enemy, animator, running, dead };

    world.register::<Order>()?;
    world.register::<Game>()?;
    world.register::<Health>()?;
    world.register::<Enemy>()?;
    world.register::<Body>()?;
    world.register::<Hit>()?;
    world.insert_resource(kit.clone());
    world.insert_resource(Order::default());
    world.insert_resource(Random::new(1));
    world.set_timing(Timing::lockstep(Timing::DEFAULT_STEP).interpolated())?;
    let is_on = |game: Option<Res<Game>>| game.is_some();
    world.add_system(Phase::Update, fight.run_if(is_on))?;
    world.add_system(Phase::Update, chase.run_if(is_on))?;
    world.add_system(Phase::AfterStep, reinforce.run_if(is_on))?;
    Ok(kit)
}

impl Kit {
    pub fn muster(&self, world: &mut World, enemies: u32) -> Result {
        let size = Transform::from_scale(Vec3::splat(1.5));
        let hero = world.spawn_prefab(&self.hero, (size, Health(1.0), self.animator.start()))?;
        let distance = |rank: u32| (30.0 + 0.8 * rank as f32).sqrt();
        for rank in 0..enemies {
            world.spawn_prefab(&self.enemy, self.recruit(Vec3::ZERO, distance(rank), rank))?;
        }
        let rim = distance(enemies);
        world.insert_resource(Game { hero, place: Vec3::ZERO, kills: 0, recharged: 0, rim });
        Ok(())
    }

    /// Steps of the golden angle spread them evenly.
    fn recruit(&self, around: Vec3, distance: f32, rank: u32) -> impl tierra::Bundle {
        let turn = (f64::from(rank) * 0.618_033_988_75).fract() as f32;
        let away = math::rotate(math::rotation_y(turn * std::f32::consts::TAU), Vec3::Z);
        let place = Transform::from_translation(around + away * distance);
        let animated = self.animator.start().with_phase(turn);
        (place, Enemy(Vec3::ZERO), Health(1.0), Bounds::point(), animated)
    }
}

fn fight(
    mut fighters: Query<(&mut Transform, &mut Health, &mut Animated, Option<&mut Enemy>)>,
    (mut game, mut random, order, kit): (ResMut<Game>, ResMut<Random>, Res<Order>, Res<Kit>),
    (horde, time, mut commands): (Spatial, &Time, Commands),
) {
    let Some((mut hero, mut health, mut animated, _)) = fighters.get_mut(game.hero) else { return };
    let (step, heading) =
        (time.step(), Vec3::new(order.heading.x, 0.0, order.heading.y).normalize_or_zero());
    animated.set(kit.dead, health.0 <= 0.0);
    animated.set(kit.running, heading != Vec3::ZERO);
    if health.0 <= 0.0 {
        return;
    }
    let bites = horde.in_sphere(game.place, 1.8).count() as f32;
    health.0 = (health.0 + (0.01 - 0.03 * bites) * time.delta_seconds()).min(1.0);
    if heading != Vec3::ZERO {
        game.place += heading * 4.0 * time.delta_seconds();
        hero.set(hero.get().with_translation(game.place).facing(heading, Vec3::Y));
    }

    let blasts = order.blasts && step >= game.recharged;
    game.recharged = if blasts { step + 150 } else { game.recharged };
    for found in horde.in_sphere(game.place, if blasts { BLAST_RADIUS } else { WHIRL_RADIUS }) {
        let (victim, place) = (found.entity, found.bounds.center());
        // The whirl reaches each enemy four times a second.
        let is_reached = blasts || (step + victim.to_bits()).is_multiple_of(15);
        let reached = fighters.get_mut(victim).filter(|_| is_reached);
        let Some((_, mut health, mut animated, Some(mut enemy))) = reached else { continue };
        let damage = 20 + random.below(70) as u8;
        enemy.0 = (place - game.place).normalize_or_zero() * if blasts { 14.0 } else { 5.0 };
        health.0 -= f32::from(damage) / 100.0;
        commands.send(Hit { victim, place, damage });
        if health.0 <= 0.0 {
            game.kills += 1;
            animated.set(kit.dead, true);
            commands.remove::<Enemy>(victim);
            commands.remove::<Bounds>(victim);
            commands.insert(victim, Body(step + 180));
        }
    }
}

fn chase(
    mut enemies: Query<(Entity, &mut Enemy, &mut Transform, &mut Animated)>,
    (horde, game, kit, time): (Spatial, Res<Game>, Res<Kit>, &Time),
) {
    let dt = time.delta_seconds();
    let crowding = horde.neighbourhoods(ELBOW_ROOM, 12, |own, others| {
        let here = own.bounds.center();
        others.fold((Vec3::ZERO, 3.0), |(shove, speed), other| {
            let away = here - other.bounds.center();
            let is_in_the_way = away.dot(game.place - here) < 0.0;
            (
                shove + away * (ELBOW_ROOM - away.length()) * 4.0,
                if is_in_the_way { speed * 0.3 } else { speed },
            )
        })
    });
    enemies.par_for_each(|(entity, mut enemy, mut transform, mut animated)| {
        let here = transform.translation();
        let (ahead, distance) = (game.place - here).normalize_and_length();
        let (shove, speed) = crowding.get(entity).copied().unwrap_or_default();
        animated.set(kit.running, distance > 2.0);
        if enemy.0 != Vec3::ZERO {
            enemy.0 = math::move_towards(enemy.0, Vec3::ZERO, 30.0 * dt);
        }
        let there = here + (ahead * speed * f32::from(distance > 1.5) + shove + enemy.0) * dt;
        transform.set(Transform::from_translation(there).facing(ahead, Vec3::Y));
    });
}

fn reinforce(
    bodies: Query<(Entity, &Body)>,
    (game, kit, time): (Res<Game>, Res<Kit>, &Time),
    mut commands: Commands,
) {
    for (body, _) in bodies.iter().filter(|(_, body)| body.0 <= time.step()) {
        commands.despawn(body);
        commands.spawn_prefab(&kit.enemy, kit.recruit(game.place, game.rim, body.index()));
    }
}
