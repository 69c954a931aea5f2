use std::sync::{Arc, Mutex};

use serde_json::Value;
use tierra::{Observer, Phase, Timing, World};

use crate::cases::{Cases, duration, items, number};

/// What one frame did.
#[derive(Default)]
struct Calls {
    hooks: Vec<&'static str>,
    /// As both step hooks saw them.
    step_ids: [Vec<u64>; 2],
    physics: Vec<f64>,
}

fn timing(clock: &Value) -> Timing {
    match clock["mode"].as_str().unwrap() {
        "lockstep" => {
            Timing::lockstep(duration(&clock["step"])).max_steps(number(&clock["max_steps"]) as u32)
        }
        "constant" => Timing::constant(duration(&clock["delta"])),
        "variable" => Timing::variable(),
        other => panic!("no mode {other}"),
    }
}

fn watched_world(clock: &Value, calls: &Arc<Mutex<Calls>>) -> World {
    let (mut world, hooks, physics) = (World::new(), calls.clone(), calls.clone());
    world.set_timing(timing(clock)).unwrap();
    world.observe(Observer::<Phase>::new(move |notice| {
        let (mut calls, step) = (hooks.lock().unwrap(), notice.world.time().step());
        let hook = match notice.event.event {
            Phase::BeforeAnimations => "before_animations",
            Phase::EveryFrame => "every_frame",
            // Babylon has these hooks only in lockstep, and we have them under any timing.
            Phase::BeforeStep | Phase::AfterStep if !notice.world.time().is_lockstep() => return,
            Phase::BeforeStep => {
                calls.step_ids[0].push(step);
                "before_step"
            }
            Phase::AfterAnimations => "after_animations",
            Phase::BeforePhysics => "before_physics",
            Phase::AfterPhysics => "after_physics",
            Phase::AfterStep => {
                calls.step_ids[1].push(step);
                "after_step"
            }
            Phase::BeforeRender => "before_render",
            Phase::AfterRender => "after_render",
            _ => return,
        };
        calls.hooks.push(hook);
    }));
    let plugin = move |_: &mut World, delta: std::time::Duration| {
        let mut calls = physics.lock().unwrap();
        calls.hooks.push("physics");
        calls.physics.push(delta.as_secs_f64());
    };
    world.set_physics(plugin, clock.get("physics_substep").map(duration)).unwrap();
    world
}

#[test]
fn frames_step_as_babylons_do() {
    let cases = Cases::load("lockstep");
    for case in cases.list("cases") {
        let calls = Arc::default();
        let mut world = watched_world(&case["clock"], &calls);
        for (position, frame) in items(&case["frames"]).iter().enumerate() {
            world.frame(duration(&frame["delta"])).check().unwrap();
            let Calls { hooks, step_ids, physics } = std::mem::take(&mut *calls.lock().unwrap());
            let at = format!("{}, frame {position}", case["name"]);

            if let Some(expected) = frame.get("step_ids") {
                step_ids
                    .into_iter()
                    .for_each(|ids| assert_eq!(&Value::from(ids), expected, "{at}"));
            }
            if let Some(expected) = frame.get("hooks") {
                assert_eq!(&Value::from(hooks), expected, "{at}");
            }
            if let Some(expected) = frame.get("remainder") {
                assert!(
                    cases.is_close(world.time().remainder().as_secs_f64(), number(expected)),
                    "{at}"
                );
            }
            if let Some(expected) = frame.get("physics").map(items) {
                let close = physics
                    .iter()
                    .zip(expected)
                    .all(|(&got, want)| cases.is_close(got, number(want)));
                assert!(close && physics.len() == expected.len(), "{at}: {physics:?}");
            }
        }
    }
}
