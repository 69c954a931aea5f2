//! A festival of animated characters: rings of walkers and runners circle a golden ball, between
//! rings of onlookers who keep cross-fading to other clips. The GPU culls and poses them, and
//! draws far ones with the levels of detail that the renderer has made.

mod demo;

use std::f32::consts::{FRAC_PI_2, PI, TAU};

use demo::{Demo, Result, Size};
use tierra::{
    Clip, Environment,
    assets::Model,
    egui::{Slider, Ui},
    prelude::*,
};

const FIRST_RADIUS: f32 = 3.6;
const RING_GAP: f32 = 1.7;
/// Each ring's gait, the metres a second that its feet match, and the room that a character has.
/// Those with no gait look on.
const RINGS: [(Option<&str>, f32, f32); 4] = [
    (None, 0.0, 1.3),
    (Some("walk"), 1.0, 1.5),
    (Some("run"), -3.0, 2.3),
    (Some("walk"), 1.0, 1.5),
];

/// Radians a second. The ring turns, and carries its characters.
#[derive(Component)]
struct Turn(f32);

struct Onlookers {
    all: Vec<Entity>,
    clips: [Handle<Clip>; 3],
    /// How often each takes up another clip, in a second.
    restlessness: f32,
    due: f32,
}

fn turn(mut rings: Query<(&mut Transform, &Turn)>, time: &Time) {
    let dt = time.delta_seconds();
    rings.for_each(|(mut transform, turn)| transform.rotate(Quat::from_rotation_y(turn.0 * dt)));
}

fn fidget(
    mut onlookers: ResMut<Onlookers>,
    mut random: ResMut<Random>,
    time: &Time,
    mut commands: Commands,
) {
    onlookers.due += onlookers.all.len() as f32 * onlookers.restlessness * time.delta_seconds();
    while onlookers.due >= 1.0 {
        onlookers.due -= 1.0;
        let who = onlookers.all[random.below(onlookers.all.len())];
        let clip = onlookers.clips[random.below(onlookers.clips.len())];
        commands.play(who, Playback::new(clip).looping(LoopMode::Cycle).cross_fade(0.3));
    }
}

/// The ground, the sun and the ball.
fn stage(world: &mut World) -> Result {
    let assets = world.assets_mut();
    let sand =
        assets.insert("sand", Material::new(Color::srgb8(196, 176, 140)).with_roughness(1.0));
    let gold = Material::new(Color::srgb8(255, 200, 110)).with_metallic(1.0).with_roughness(0.25);
    let gold = assets.insert("gold", gold);
    let plane = Graphic::new(assets.insert("plane", Mesh::plane())).with_material(sand);
    let sphere = Graphic::new(assets.insert("sphere", Mesh::sphere(32))).with_material(gold);

    world.spawn((Transform::from_scale(Vec3::splat(4000.0)), plane.without_shadow()))?;
    world.spawn((Transform::from_xyz(0.0, 2.4, 0.0).with_scale(Vec3::splat(3.4)), sphere))?;
    let sun = Transform::from_xyz(-1.4, 1.1, 1.0).looking_at(Vec3::ZERO, Vec3::Y);
    let sunlight = Light::directional(3.4).with_color(Color::linear(1.0, 0.9, 0.76));
    world.spawn((sun, sunlight.with_shadows()))?;
    Ok(())
}

struct Crowd {
    model: Model,
    rings: Vec<Entity>,
}

impl Crowd {
    /// Adds the next ring, with at most `left` characters, and returns how many it has.
    fn add_ring(&mut self, world: &mut World, random: &mut Random, left: usize) -> Result<usize> {
        let number = self.rings.len();
        let (gait, speed, room) = RINGS[number % RINGS.len()];
        let radius = FIRST_RADIUS + RING_GAP * number as f32;
        let ring = world.spawn(Turn(speed / radius))?;
        world.set_name(ring, gait.unwrap_or("onlookers"))?;
        self.rings.push(ring);

        let count = left.min((TAU * radius / room) as usize);
        let facing = if gait.is_some() { FRAC_PI_2.copysign(speed) } else { PI };
        for place in 0..count {
            let angle = TAU * (place as f32 + random.range(0.0..0.3)) / count as f32;
            let at = Quat::from_rotation_y(angle) * Vec3::Z * (radius + random.range(-0.2..0.2));
            let at = Transform::from_translation(at)
                .with_rotation(Quat::from_rotation_y(angle + facing));
            let character = world.spawn_prefab(self.model.prefab(), at)?;
            world.add_child(ring, character)?;
            if let Some(graphic) = world.get_mut::<Graphic>(character) {
                let hue = 10.0 + 47.0 * number as f32 + random.range(-10.0..10.0);
                graphic.tint = Color::hsl(hue % 360.0, 0.8, random.range(0.6..0.72));
            }
            let clip = match gait {
                Some(gait) => self.model.clip(gait)?,
                None => {
                    let onlookers = onlookers(world)?;
                    onlookers.all.push(character);
                    onlookers.clips[random.below(onlookers.clips.len())]
                }
            };
            let playback = Playback::new(clip).looping(LoopMode::Cycle);
            world.play(character, playback.phase(random.range(0.0..3.0)))?;
        }
        Ok(count)
    }
}

fn onlookers(world: &mut World) -> Result<&mut Onlookers> {
    Ok(world.resource_mut().ok_or("there are no onlookers")?)
}

impl Demo for Crowd {
    const NAME: &str = "Crowd";
    const SIZE: Size = Size { unit: "characters", usual: 20_000, software: 150, most: 1_000_000 };
    const CENTER: Vec3 = Vec3::new(0.0, 1.2, 0.0);

    fn new(world: &mut World, camera: Entity) -> Result<Self> {
        let day = Environment::default().with_ambient(Color::linear(0.3, 0.27, 0.22));
        let day = day.with_fog(day.fog_color, 0.006).with_shadow_distance(70.0);
        // Nothing shows through the fog from farther away.
        let lens = Camera::perspective(0.75).with_range(0.1, 450.0);
        world.insert(camera, (Transform::from_xyz(0.0, 7.0, 19.0), lens, day))?;
        stage(world)?;

        let model = tierra::assets::character();
        world.assets_mut().merge(model.prefab().assets());
        let clips = [model.clip("idle")?, model.clip("wave")?, model.clip("attack")?];
        world.insert_resource(Onlookers { all: Vec::new(), clips, restlessness: 0.2, due: 0.0 });
        world.add_system(Phase::Update, turn)?;
        world.add_system(Phase::Update, fidget)?;
        Ok(Crowd { model, rings: Vec::new() })
    }

    fn resize(&mut self, world: &mut World, mut count: usize) -> Result {
        world.despawn_all(&std::mem::take(&mut self.rings))?;
        onlookers(world)?.all.clear();
        let mut random = Random::new(2);
        while count > 0 {
            count -= self.add_ring(world, &mut random, count)?;
        }
        Ok(())
    }

    fn controls(&mut self, app: &mut AppContext<'_>, ui: &mut Ui) -> Result {
        let restlessness = &mut onlookers(app.world)?.restlessness;
        ui.add(Slider::new(restlessness, 0.0..=2.0).text("cross-fades a second"));
        let settings = app.renderer.settings_mut();
        ui.add(
            Slider::new(&mut settings.lod_pixels, 0..=16).text("pixels that a level may be off"),
        );
        ui.checkbox(&mut settings.occlusion, "skip what is hidden");
        demo::quality_controls(app, ui);
        Ok(())
    }
}

fn main() -> Result {
    demo::run::<Crowd>()
}
