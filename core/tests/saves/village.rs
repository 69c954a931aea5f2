//! A small game with every kind of state in it. The files in `version-1` and `version-2` were
//! written from it, so it must stay as it is.

use std::{
    collections::{BTreeMap, HashMap},
    fmt::Write,
    time::Duration,
};

use serde::{Deserialize, Serialize};
use tierra_addons::{actions::*, gamepads::*, input::*, spatial::*};
use tierra_core::{glam::*, jobs::Pool, *};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stats {
    pub health: f32,
    pub mana: f32,
    pub gold: u32,
    pub title: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Task {
    Idle,
    Follow(Entity),
    Carry { what: Handle<Mesh>, to: Vec3 },
}

/// Its description lists its fields in another order than this.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reach {
    pub near: f32,
    pub far: f32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stock(pub HashMap<String, Option<Option<i64>>>);

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Ledger {
    pub heard: Vec<(u64, String)>,
    pub changes: u32,
    pub pushed: i32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rang {
    pub bell: String,
    pub pitch: f32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Input {
    pub push: i32,
    pub ring: bool,
}

impl Component for Stats {}
impl Component for Task {}
impl Component for Reach {}
impl Component for Stock {}
impl Event for Rang {}

pub const STEP: Duration = Duration::from_millis(20);

pub fn inputs() -> impl Iterator<Item = Input> {
    (1..=12).map(|push| Input { push, ring: push % 5 == 0 })
}

fn at(x: f32, y: f32, z: f32) -> Transform {
    Transform::from_xyz(x, y, z)
}

pub fn villager() -> Prefab {
    let mut prefab = Prefab::new(Transform::IDENTITY);
    for (parent, name) in (0..).zip(["hips", "arm", "elbow", "hand"]) {
        let node = prefab.add(parent, at(0.25, 0.5, 0.0)).unwrap();
        prefab.set_name(node, name).unwrap();
    }
    let assets = prefab.assets_mut();
    let (mesh, cloth) =
        (assets.insert("body", Mesh::sphere(3)), assets.insert("cloth", Material::default()));
    let joints = [Joint { node: 1, inverse_bind: Affine3A::IDENTITY }];
    let skin = assets.insert("bones", Skin::new(joints));
    prefab.insert(1, Graphic::new(mesh).with_material(cloth).with_skin(skin)).unwrap();
    prefab.insert(1, MorphWeights(vec![0.25, 0.5])).unwrap();
    prefab.insert(4, Light::point(1.0, 2.0)).unwrap();
    for (name, pace) in [("walk", 1.0), ("run", 3.0)] {
        let turns = [Quat::IDENTITY, Quat::from_xyzw(0.0, 0.0, 0.6, 0.8)];
        let tracks = [
            Track::translation(1, Keys::linear([0.0, 2.0], [Vec3::Y, vec3(pace, 1.0, 0.0)])),
            Track::rotation(2, Keys::linear([0.0, 2.0], turns)),
            Track::morph_weight(1, 1, Keys::linear([0.0, 2.0], [0.0, 1.0])),
        ];
        let clip = Clip::new(name, tracks).unwrap().with_marker("step", 0.11).unwrap();
        prefab.add_clip(name, clip.with_marker_once("start", 0.02).unwrap());
    }
    let glow = [
        Track::property(4, "Light.intensity", Keys::linear([0.0, 2.0], [0.0, 8.0])),
        Track::material(cloth, "roughness", Keys::linear([0.0, 2.0], [0.0, 1.0])),
    ];
    prefab.add_clip("glow", Clip::new("glow", glow).unwrap());
    prefab
}

fn listen(rung: Events<Rang>, mut ledger: ResMut<Ledger>) {
    ledger.heard.extend(rung.iter().map(|sent| (sent.step, sent.bell.clone())));
}

fn notice(
    stats: Query<Entity, Changed<Stats>>,
    moved: Query<Entity, (Changed<Transform>, With<Stats>)>,
    mut ledger: ResMut<Ledger>,
) {
    ledger.changes += 100 * stats.count() as u32 + moved.count() as u32;
}

fn overhear<E: Event>(events: Events<E>, mut ledger: ResMut<Ledger>) {
    let name = std::any::type_name::<E>().rsplit("::").next().unwrap();
    ledger.heard.extend(events.iter().take(1).map(|sent| (sent.step, name.into())));
}

fn obey(input: Res<Input>, mut ledger: ResMut<Ledger>, mut commands: Commands) {
    ledger.pushed += input.push;
    if input.ring {
        commands.send(Rang { bell: "input".into(), pitch: 1.0 });
    }
}

/// The game's assets, systems and all its types but `Stats`.
pub fn without_stats() -> World {
    let mut world = World::with_pool(Pool::new(1));
    world.set_timing(Timing::lockstep(STEP)).unwrap();
    world.assets_mut().merge(villager().assets());
    let sky = Image::new(1, 1, Pixels::Rgba8(vec![9; 4])).unwrap();
    world.assets_mut().insert("sky", sky);
    let leaf = Sprite::new(Handle::named("cloth"), Rect::cell(2, 2, 1), Vec2::ONE);
    world.assets_mut().insert("leaf", leaf);
    world.register_component(describe!(Task)).unwrap();
    world.register_component(describe!(Reach { far, near })).unwrap();
    world.register_component(describe!(Stock)).unwrap();
    world.register_resource(describe!(Ledger { changes })).unwrap();
    world.register_event(describe!(Rang { bell, pitch })).unwrap();
    world.register_function("nothing", |_, _: Firing| ());
    world.register_function("always", |_, _: Option<Entity>| true);
    world.insert_resource(Ledger::default());
    world.insert_resource(Input::default());

    world.add_system(Phase::BeforeStep, listen).unwrap();
    world.add_system(Phase::BeforeStep, overhear::<MarkerReached>).unwrap();
    world.add_system(Phase::BeforeStep, overhear::<PlaybackWrapped>).unwrap();
    world.add_system(Phase::BeforeStep, overhear::<PlaybackEnded>).unwrap();
    world.add_system(Phase::BeforeStep, overhear::<RootMoved>).unwrap();
    world.add_system(Phase::BeforeStep, overhear::<WillDespawn>).unwrap();
    world.add_system(Phase::BeforeStep, overhear::<Firing>).unwrap();
    world.add_system(Phase::BeforeStep, overhear::<KeyEvent>).unwrap();
    world.add_system(Phase::BeforeStep, overhear::<PointerEvent>).unwrap();
    world.add_system(Phase::BeforeStep, overhear::<GamepadEvent>).unwrap();
    world.add_system(Phase::Update, obey).unwrap();
    world
}

/// The game with nobody in it.
pub fn empty() -> World {
    let mut world = without_stats();
    world.register_component(describe!(Stats { health, mana, gold, title })).unwrap();
    world.add_system(Phase::BeforeStep, notice).unwrap();
    world
}

pub fn named(world: &mut World, name: &str) -> Entity {
    let all: Vec<Entity> = world.query::<Entity, ()>().unwrap().iter().collect();
    all.into_iter().find(|&entity| world.name(entity) == Some(name)).expect(name)
}

fn spawn(world: &mut World, name: &str, x: f32) -> Entity {
    let entity = world.spawn(at(x, 0.0, 0.0)).unwrap();
    world.set_name(entity, name).unwrap();
    entity
}

/// The game six steps in, with events and changes that its systems have yet to see.
pub fn new() -> World {
    let mut world = empty();
    world.insert_resource(Random::new(11));
    world.set_time_scale(1.25).unwrap();
    let (hero, doomed) = (spawn(&mut world, "hero", 1.0), spawn(&mut world, "doomed", 2.0));
    let stats = Stats { health: 100.0, mana: 5.0, gold: 101, title: "the bold".into() };
    world.insert(hero, stats).unwrap();
    world.insert(hero, Reach { near: 1.0, far: 9.0 }).unwrap();
    let stock = [("ale", None), ("bread", Some(None)), ("cheese", Some(Some(-3)))];
    world.insert(hero, Stock(stock.map(|(name, count)| (name.into(), count)).into())).unwrap();
    let carry = Task::Carry { what: Handle::named("body"), to: Vec3::Z };
    for task in [Task::Idle, Task::Follow(doomed), carry] {
        let helper = world.spawn_child(hero, at(0.0, 1.0, 0.0).with_scale(Vec3::splat(2.0)));
        let helper = helper.unwrap();
        world.set_visible(helper, task != Task::Idle).unwrap();
        world.insert(helper, task).unwrap();
    }
    add_scenery(&mut world);
    add_villagers(&mut world, hero);
    let (tween, gate) = add_bindings(&mut world, hero);

    (0..6).for_each(|_| world.frame(STEP).check().unwrap());
    world.resource_mut::<Random>().unwrap().next_u64();
    world.get_mut::<Stats>(hero).unwrap().gold = 101;
    world.set_translation(hero, vec3(1.0, 0.0, 0.125)).unwrap();
    world.despawn(doomed).unwrap();
    world.stop_playback(tween).unwrap();
    world.send(Rang { bell: "tower".into(), pitch: -440.5 });
    world.fire(gate, Trigger::Pick).unwrap();
    let mut pads = Gamepads::default();
    pads.feed(1, GamepadChange::Connected);
    pads.feed(1, GamepadChange::Stick(Side::Right, Vec2::X));
    pads.feed(1, GamepadChange::ButtonDown(PadButton::B));
    world.insert_resource(pads);
    world.feed_key("R", true);
    world.feed_pointer(3, PointerChange::Moved(Vec2::ONE));
    world.feed_pointer(3, PointerChange::Pressed(PointerButton::Other(7)));
    world.frame(Duration::ZERO).check().unwrap();
    world
}

fn add_scenery(world: &mut World) {
    let (studio, tree) = (spawn(world, "studio", 3.0), spawn(world, "tree", 40.0));
    let camera = Camera::orthographic(4.0).with_order(-2).with_target(Handle::named("sky"));
    world.insert(studio, camera.with_viewport(Rect::cell(2, 1, 1))).unwrap();
    world.insert(studio, Light::spot(3.0, 9.0).with_shadows()).unwrap();
    let sky = Environment::plain(Color::BLACK).with_sky(Sky::Image(Handle::named("sky")), 2.0);
    world.insert(studio, sky).unwrap();
    world.insert(tree, Camera::perspective(1.0)).unwrap();
    world.insert(tree, Environment::default()).unwrap();
    let leaf = Graphic::new(Handle::<Sprite>::named("leaf")).with_layers(Layers(6));
    world.insert(tree, leaf.with_tint(Color::linear(0.1, 0.2, 0.3)).without_shadow()).unwrap();
    world.insert(tree, Unpickable).unwrap();
}

fn add_villagers(world: &mut World, hero: Entity) {
    let prefab = villager();
    let [walk, run, glow] = ["walk", "run", "glow"].map(Handle::<Clip>::named);
    let cycle = |clip| Playback::new(clip).looping(LoopMode::Cycle);
    let plays = [
        vec![cycle(walk).range(0.0, 0.03), cycle(glow)],
        vec![Playback::blend_space([(0.0, walk), (1.0, run)], 0.25)],
        vec![Playback::attached().named_range("start").looping(LoopMode::Yoyo).speed(-1.0)],
        vec![cycle(walk), cycle(run).cross_fade(1.0)],
        vec![cycle(walk).weight(0.5), cycle(run).layer(2).mask(prefab.mask("arm").unwrap())],
        vec![Playback::new(run).looping(LoopMode::Relative).additive().blend_in(1.0)],
        vec![cycle(run).root_motion(RootMotion::new(1).vertical().turning())],
        vec![Playback::new(walk).fade_out(1.95), Playback::new(run).looping(LoopMode::Constant)],
    ];
    for (number, plays) in plays.into_iter().enumerate() {
        let root = world.spawn_prefab(&prefab, at(0.0, 0.0, 10.0 + number as f32)).unwrap();
        world.set_name(root, &format!("villager {number}")).unwrap();
        let clips = AttachedClips::new([walk, run]).with_range("start", 0.0, 0.5);
        world.insert(root, clips).unwrap();
        let ids: Vec<_> = plays.into_iter().map(|play| world.play(root, play).unwrap()).collect();
        let nodes = world.rig_nodes(root).unwrap().to_vec();
        match number {
            1 => world.set_ik(nodes[4], Ik::two_bone_with_pole(hero, Vec3::Y)).unwrap(),
            2 => world.set_ik(nodes[3], Ik::look_at(Vec3::X, Vec3::Z, 1.0).weight(0.5)).unwrap(),
            3 => {
                let bent = JointOverride::new().translation(Vec3::X).rotation(Quat::IDENTITY);
                world.override_joint(nodes[3], bent.scale(Vec3::ONE).weight(0.5)).unwrap();
            }
            4 => world.despawn(nodes[4]).unwrap(),
            7 => world.pause_playback(ids[1]).unwrap(),
            _ => {}
        }
    }
    let easings = [
        Easing::CUBIC,
        Easing::SINE.out(),
        Easing::CIRCLE.in_out(),
        Easing::EXPONENTIAL,
        Easing::BACK,
        Easing::ELASTIC,
        Easing::BOUNCE,
        Easing::bezier(0.1, 0.2, 0.3, 0.9),
    ];
    for easing in easings {
        let mote = spawn(world, "mote", -5.0);
        world.play(mote, Tween::new("Transform.translation", Vec3::Y, 1.0).easing(easing)).unwrap();
    }
}

pub const BINDINGS: &str = include_str!("version-1/bindings.ron");

fn add_bindings(world: &mut World, hero: Entity) -> (PlaybackId, Entity) {
    let gate = spawn(world, "gate", 1.25);
    world.insert(gate, Light::point(1.0, 1.0)).unwrap();
    world.insert(gate, Graphic::new(Handle::<Mesh>::named("body"))).unwrap();
    world.insert(gate, Bounds::from_half_size(Vec3::ONE).pickable()).unwrap();
    world.insert(hero, Bounds::from_half_size(Vec3::ONE).with_layers(Layers(2))).unwrap();
    let latch = world.spawn_child(gate, Transform::IDENTITY).unwrap();
    world.set_name(latch, "latch").unwrap();
    world.bind_ron(gate, BINDINGS).unwrap();
    let heal = Action::increment("Reach.far", 1).on(hero);
    world.bind(Owner::Scene, Binding::on(Trigger::EveryStep).then(heal)).unwrap();
    let idle = Binding::on(Trigger::KeyUp("q".into())).then(Action::nothing());
    world.bind(Owner::Scene, idle).unwrap();
    (world.play(gate, Tween::new("Light.range", 3.0, 2.0).starting_at(2.0)).unwrap(), gate)
}

/// What the public API shows of the state, a line for each fact.
pub fn facts(world: &mut World) -> String {
    let mut text = String::new();
    macro_rules! fact {
        ($name:expr, $value:expr) => {
            writeln!(text, "{}: {:?}", $name, $value).unwrap()
        };
    }
    let time = world.time();
    fact!("time", (time.step(), time.elapsed(), time.scale()));
    fact!("random", world.resource::<Random>().unwrap().clone().next_u64());
    fact!("ledger", world.resource::<Ledger>().unwrap());
    fact!("cloth", world.assets().get(Handle::<Material>::named("cloth")).unwrap().roughness);
    fact!("bindings", world.bindings(Owner::Scene).count());
    let all: Vec<Entity> = world.query::<Entity, ()>().unwrap().iter().collect();
    for entity in all {
        fact!(entity, (world.name(entity), world.parent(entity), world.is_hidden_itself(entity)));
        let place = world.world_transform(entity).unwrap().to_cols_array();
        fact!("  place", place.map(|float| (float * 1e4).round() as i32));
        macro_rules! components {
            ($($type:ty: $show:expr;)*) => {$(
                if let Some(value) = world.get::<$type>(entity) {
                    let show: fn(&$type) -> _ = $show;
                    fact!(concat!("  ", stringify!($type)), show(value));
                }
            )*};
        }
        components! {
            Stats: Stats::clone;
            Task: Task::clone;
            Reach: Reach::clone;
            Stock: |stock| BTreeMap::from_iter(stock.0.clone());
            ActionState: |state| state.0.clone();
            Unpickable: |_| ();
            AttachedClips: |clips| *clips == AttachedClips::new(["walk", "run"].map(Handle::named))
                .with_range("start", 0.0, 0.5);
            Bounds: |b| (b.local.min, b.local.max, b.layers, b.pickable);
            Graphic: |g| (g.shape, g.material, g.skin, g.tint, g.layers, g.casts_shadow);
            Light: |l| (l.kind, l.color, l.intensity, l.range, l.outer_angle, l.shadows);
            Camera: |c| (c.projection, c.height, c.far, c.viewport, c.layers, c.order, c.target);
            Environment: |e| (e.background, e.sky, e.sky_intensity, e.tone_mapping, e.exposure);
        }
        let mut weights = Vec::new();
        world.morph_weights(entity, &mut weights);
        if !weights.is_empty() {
            fact!("  weights", weights);
        }
        for status in world.playbacks(entity) {
            fact!(
                "  playback",
                (status.clip, status.time, status.lap, status.weight, status.paused)
            );
        }
        if world.bindings(entity).count() > 0 {
            let ron = world.bindings_to_ron(entity).unwrap();
            fact!("  bindings", ron.split_whitespace().collect::<String>());
        }
    }
    text
}
