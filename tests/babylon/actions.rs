//! Action chains and conditions, pointer gestures, and intersection triggers.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use tierra::{
    Action, ActionState, Binding, Bounds, Camera, Component, Condition, Constant, Entity, Graphic,
    Interpolate, Mesh, Overlap, Owner, Phase, PointerButton, PointerChange, Timing, Transform,
    Trigger, World, WorldActions, WorldInput, describe,
    glam::{Vec2, Vec3},
    jobs::Pool,
};

use crate::cases::{Cases, duration, items, number};

const POINTER_TRIGGERS: [(&str, Trigger); 11] = [
    ("pick", Trigger::Pick),
    ("double_pick", Trigger::DoublePick),
    ("pick_down", Trigger::PickDown),
    ("pick_up", Trigger::PickUp),
    ("pick_out", Trigger::PickOut),
    ("left_pick", Trigger::LeftPick),
    ("center_pick", Trigger::CenterPick),
    ("right_pick", Trigger::RightPick),
    ("long_press", Trigger::LongPress),
    ("pointer_over", Trigger::PointerOver),
    ("pointer_out", Trigger::PointerOut),
];

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<Value>>>);

impl Log {
    fn action(&self, text: &str) -> Action {
        let (log, text) = (self.clone(), Value::from(text));
        Action::execute(move |_, _| log.0.lock().unwrap().push(text.clone()))
    }

    fn take(&self) -> Vec<Value> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_else(|| panic!("{value} is not text"))
}

fn floats<const N: usize>(value: &Value) -> [f32; N] {
    std::array::from_fn(|i| number(&value[i]) as f32)
}

fn world() -> World {
    let mut world = World::with_pool(Pool::new(1));
    world.set_timing(Timing::variable().max_delta(Duration::MAX)).unwrap();
    world
}

/// One property of a case, which uses the field of its type.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Slot {
    flag: bool,
    number: f32,
    text: String,
    vector: Vec3,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Slots([Slot; 8]);

impl Component for Slots {}

fn constant(value: &Value) -> Constant {
    match value {
        Value::Bool(flag) => (*flag).into(),
        Value::String(text) => text.as_str().into(),
        Value::Array(_) => Vec3::from(floats(value)).into(),
        _ => number(value).into(),
    }
}

struct Chains<'a> {
    case: &'a Value,
    target: Entity,
    log: Log,
}

impl Chains<'_> {
    fn path(&self, property: &str) -> String {
        if property == "state" {
            return "ActionState.0".into();
        }
        let (name, part) = property.split_at(property.find('.').unwrap_or(property.len()));
        let slot =
            self.case["initial"].as_object().unwrap().keys().position(|key| key == name).unwrap();
        let field = match self.case["initial"][name] {
            Value::Bool(_) => "flag",
            Value::String(_) => "text",
            Value::Array(_) => "vector",
            _ => "number",
        };
        format!("Slots.{slot}.{field}{part}")
    }

    fn condition(&self, name: &str) -> Condition {
        let spec = &self.case["conditions"][name];
        let (path, value) = (|| self.path(text(&spec["property"])), &spec["value"]);
        let condition = match spec["operator"].as_str().unwrap_or("equal") {
            _ if spec["kind"] == "state" => Condition::state(text(value)),
            "equal" => Condition::equal(&path(), constant(value)),
            "different" => Condition::different(&path(), constant(value)),
            "greater" => Condition::greater(&path(), number(value)),
            "less" => Condition::less(&path(), number(value)),
            other => panic!("no operator is `{other}`"),
        };
        condition.of(self.target).labelled(name)
    }

    fn action(&self, spec: &Value) -> Action {
        let (path, value) = (|| self.path(text(&spec["property"])), &spec["value"]);
        let action = match text(&spec["kind"]) {
            "nothing" => Action::nothing(),
            "log" => self.log.action(text(&spec["text"])),
            "toggle" => Action::toggle(&path()),
            "set" => Action::set(&path(), constant(value)),
            "increment" => Action::increment(&path(), number(value)),
            "set_state" => Action::set_state(text(value)),
            "combine" => {
                Action::combine(items(&spec["actions"]).iter().map(|part| self.action(part)))
            }
            "interpolate" => {
                let seconds = spec["duration"].as_f64().unwrap_or(1.0) as f32;
                let to = Interpolate::new(&path(), constant(value)).seconds(seconds);
                Action::interpolate(if spec["stop_others"] == true { to.stop_others() } else { to })
            }
            other => panic!("no action is `{other}`"),
        };
        let action = action.on(self.target);
        spec["when"]
            .as_str()
            .map(|name| self.condition(name))
            .into_iter()
            .fold(action, Action::when)
    }

    fn trigger(&self, spec: &Value) -> (Owner, Trigger) {
        let name = text(&spec["trigger"]);
        if let Some((_, trigger)) = POINTER_TRIGGERS.into_iter().find(|(known, _)| *known == name) {
            return (self.target.into(), trigger);
        }
        let trigger = match (name, spec["key"].as_str()) {
            ("every_frame", _) => Trigger::EveryFrame,
            ("nothing", _) => Trigger::Nothing,
            ("key_down", key) => {
                key.map_or(Trigger::AnyKeyDown, |key| Trigger::KeyDown(key.into()))
            }
            ("key_up", key) => key.map_or(Trigger::AnyKeyUp, |key| Trigger::KeyUp(key.into())),
            _ => panic!("no trigger is `{name}`"),
        };
        (Owner::Scene, trigger)
    }

    fn has(&self, world: &World, cases: &Cases, name: &str, want: &Value) -> bool {
        let (target, property) = (self.target, &world.property(&self.path(name)).unwrap());
        let is_close = |got: f32, want| cases.is_close(got.into(), number(want));
        match want {
            _ if name == "state" => *world.get::<ActionState>(target).unwrap().0 == *text(want),
            Value::Bool(flag) => world.read(target, property) == Ok(*flag),
            Value::String(text) => world.read(target, property).as_ref() == Ok(text),
            Value::Array(parts) => {
                let got = world.read::<Vec3>(target, property).unwrap().to_array();
                got.into_iter().zip(parts).all(|(got, want)| is_close(got, want))
            }
            _ => is_close(world.read(target, property).unwrap(), want),
        }
    }
}

#[test]
fn chains_run_as_in_babylon() {
    let cases = Cases::load("actions");
    for case in cases.list("chains") {
        let mut world = world();
        macro_rules! slots {
            ($($slot:literal)*) => {
                describe!(Slots)$(.field(stringify!($slot), |all| &all.0[$slot], |all| &mut all.0[$slot]))*
            };
        }
        world.register_type(describe!(Slot { flag, number, text, vector })).unwrap();
        world.register_component(slots!(0 1 2 3 4 5 6 7)).unwrap();
        let target = world.spawn(Transform::IDENTITY).unwrap();
        world.insert(target, Slots::default()).unwrap();
        world.insert(target, ActionState::default()).unwrap();
        let chains = Chains { case, target, log: Log::default() };

        let initial = case["initial"].as_object().unwrap().iter();
        let set_up = Action::combine(
            initial.map(|(name, value)| Action::set(&chains.path(name), constant(value))),
        );
        world.bind(target, Binding::on(Trigger::Nothing).then(set_up)).unwrap();
        world.fire(target, Trigger::Nothing).unwrap();
        let bind = |spec: &Value| {
            let (owner, trigger) = chains.trigger(spec);
            let actions = items(&spec["chain"]).iter().map(|action| chains.action(action));
            world.bind(owner, actions.fold(Binding::on(trigger), Binding::then)).unwrap()
        };
        let ids: Vec<_> = items(&case["bindings"]).iter().map(bind).collect();
        let fire = |world: &mut World| {
            let raised: Vec<(Owner, Trigger)> = world.remove_resource().unwrap();
            raised.into_iter().try_for_each(|(owner, trigger)| world.fire(owner, trigger))
        };
        world.add_system(Phase::Input, fire).unwrap();

        for (index, frame) in items(&case["frames"]).iter().enumerate() {
            if let Some(binding) = frame["unregister"].as_u64() {
                assert!(world.unbind(ids[binding as usize]));
            }
            world.insert_resource(Vec::from_iter(
                items(&frame["fire"]).iter().map(|t| chains.trigger(t)),
            ));
            world.frame(duration(&frame["delta"])).check().unwrap();
            assert_eq!(chains.log.take(), items(&frame["log"]), "{}, frame {index}", case["name"]);
            for (name, want) in frame["after"].as_object().unwrap() {
                assert!(
                    chains.has(&world, &cases, name, want),
                    "{}, frame {index}: {name}",
                    case["name"]
                );
            }
        }
    }
}

#[test]
fn gestures_fire_as_in_babylon() {
    for case in Cases::load("actions").list("pointer") {
        let (mut world, log, screen) =
            (world(), Log::default(), Vec2::from(floats(&case["screen"])));
        let eye = world.spawn(Transform::from_xyz(screen.x / 2.0, -screen.y / 2.0, 0.0)).unwrap();
        world.insert(eye, Camera::orthographic(screen.y)).unwrap();
        world.pointer_settings_mut().screen = screen;
        let quad = Graphic::new(world.assets_mut().insert("quad", Mesh::quad()));
        for spec in items(&case["targets"]) {
            let [x0, y0, x1, y1] = floats(&spec["rect"]);
            let middle = Transform::from_xyz(
                (x0 + x1) / 2.0,
                -(y0 + y1) / 2.0,
                -number(&spec["depth"]) as f32,
            );
            let target = world.spawn(middle.with_scale(Vec3::new(x1 - x0, y1 - y0, 1.0))).unwrap();
            world.insert(target, quad).unwrap();
            for (name, trigger) in POINTER_TRIGGERS {
                if trigger != Trigger::DoublePick || spec["double_pick"] == true {
                    let say = log.action(&format!("{name}:{}", text(&spec["name"])));
                    world.bind(target, Binding::on(trigger).then(say)).unwrap();
                }
            }
        }

        let mut now = Duration::ZERO;
        for event in items(&case["events"]) {
            let button = |value: &Value| match text(value) {
                "left" => PointerButton::Left,
                "center" => PointerButton::Center,
                "right" => PointerButton::Right,
                other => panic!("no button is `{other}`"),
            };
            let changes = [
                event.get("move").map(|to| PointerChange::Moved(floats(to).into())),
                event.get("down").map(button).map(PointerChange::Pressed),
                event.get("up").map(button).map(PointerChange::Released),
            ];
            changes.into_iter().flatten().for_each(|change| world.feed_pointer(0, change));
            let before = std::mem::replace(&mut now, duration(&event["time"]));
            world.frame(now - before).check().unwrap();
            assert_eq!(log.take(), items(&event["fired"]), "{} at {now:?}", case["name"]);
        }
    }
}

#[test]
fn intersections_fire_as_in_babylon() {
    for case in Cases::load("actions").list("intersections") {
        let (mut world, log) = (world(), Log::default());
        let [mover, other] = ["mover_half", "other_half"].map(|half| {
            let entity = world.spawn(Transform::IDENTITY).unwrap();
            world
                .insert(entity, Bounds::from_half_size(floats(&case[half]).into()))
                .map(|()| entity)
                .unwrap()
        });
        let overlap = Overlap::With(other.into());
        world
            .bind(mover, Binding::on(Trigger::Enter(overlap.clone())).then(log.action("enter")))
            .unwrap();
        world.bind(mover, Binding::on(Trigger::Exit(overlap)).then(log.action("exit"))).unwrap();
        for (index, frame) in items(&case["frames"]).iter().enumerate() {
            world.set_translation(mover, floats(&frame["center"]).into()).unwrap();
            world.frame(Timing::DEFAULT_STEP).check().unwrap();
            assert_eq!(log.take(), items(&frame["fired"]), "{}, frame {index}", case["name"]);
        }
    }
}
