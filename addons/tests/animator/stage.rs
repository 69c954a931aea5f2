use std::time::Duration;

use tierra_addons::animator::*;
use tierra_core::{glam::Vec3, jobs::Pool, *};

pub const STEP: Duration = Duration::from_millis(100);

/// A rig of `hips` and `arm`. Each clip lasts a second, and holds both at an `x` of its own while they rise by 1.
pub fn prefab() -> Prefab {
    let mut prefab = Prefab::new(Transform::IDENTITY);
    for (parent, name) in (0..).zip(["hips", "arm"]) {
        let node = prefab.add(parent, Transform::IDENTITY).unwrap();
        prefab.set_name(node, name).unwrap();
    }
    for (x, name) in (1..).zip(["idle", "run", "attack", "hit", "die"]) {
        let keys = Keys::linear([0.0, 1.0], [0.0, 1.0].map(|y| Vec3::new(x as f32, y, 0.0)));
        prefab.add_clip(
            name,
            Clip::new(name, [1, 2].map(|node| Track::translation(node, keys.clone()))).unwrap(),
        );
    }
    prefab
}

pub fn world_with(threads: usize) -> World {
    let mut world = World::with_pool(Pool::new(threads));
    world.set_timing(Timing::lockstep(STEP)).unwrap();
    world
}

pub fn add(world: &mut World, text: &str) -> Result<Animator, AnimatorError> {
    world.add_animator("test", &AnimatorGraph::from_ron(text)?, &prefab())
}

/// One character, which has taken its first step.
pub struct Stage {
    pub world: World,
    pub animator: Animator,
    pub hero: Entity,
}

impl Stage {
    pub fn new(text: &str) -> Self {
        Self::in_world(world_with(1), text)
    }

    pub fn in_world(mut world: World, text: &str) -> Self {
        let animator = add(&mut world, text).unwrap();
        let hero = world.spawn_prefab(&prefab(), animator.start()).unwrap();
        world.step();
        Stage { world, animator, hero }
    }

    pub fn set(&mut self, name: &str, value: f32) -> &mut Self {
        let animated = self.world.get_mut::<Animated>(self.hero).unwrap();
        match self.animator.parameters().find(|it| it.0 == name).unwrap().1 {
            AnyParameter::Number(number) => animated.set(number, value),
            AnyParameter::Flag(flag) => animated.set(flag, value != 0.0),
            AnyParameter::Trigger(trigger) => animated.fire(trigger),
        }
        self
    }

    pub fn fire(&mut self, name: &str) -> &mut Self {
        self.set(name, 1.0)
    }

    /// The first letter of the top layer's state after each of some steps.
    pub fn run(&mut self, steps: usize) -> String {
        let step = |_| {
            self.world.step();
            assert!(self.world.take_refusals().is_empty());
            self.animator
                .states(self.world.get(self.hero).unwrap())
                .last()
                .unwrap()
                .1
                .chars()
                .next()
                .unwrap()
        };
        (0..steps).map(step).collect()
    }

    #[track_caller]
    pub fn assert_at(&self, node: u32, [x, y]: [f32; 2]) {
        let place = self
            .world
            .transform(self.world.rig_node(self.hero, node).unwrap())
            .unwrap()
            .translation;
        assert!(place.abs_diff_eq(Vec3::new(x, y, 0.0), 1e-4), "node {node} is at {place}");
    }
}

pub const FIGHTER: &str = r#"(
    parameters: [Number("speed", 0.0), Flag("dead", false), Trigger("attack"), Trigger("hit")],
    layers: [(
        name: "body",
        states: [
            (name: "idle", motion: Loop("idle"), synced: true, transitions: [
                (to: "run", when: [Above("speed", 0.5)], fade: 0.4),
                (to: "attack", when: [On("attack")], fade: 0.3, interruption: FromAny),
            ]),
            (name: "run", motion: Line("speed", [(0.0, "idle"), (2.0, "run")]), synced: true, transitions: [
                (to: "idle", when: [Below("speed", 0.5)], fade: 0.4),
                (to: "attack", when: [On("attack")], exit: 0.5),
            ]),
            (name: "attack", motion: Once("attack"), transitions: [
                (to: "run", when: [Above("speed", 0.5)]),
                (to: "idle", exit: 0.5),
            ]),
            (name: "hit", motion: Once("hit"), speed: 2.0, transitions: [(to: "idle", exit: 1.0)]),
            (name: "die", motion: Once("die")),
        ],
        from_any: [
            (to: "die", when: [On("dead")], fade: 0.0),
            (to: "hit", when: [On("hit")], fade: 0.3, interruption: Never),
        ],
    )],
)"#;
