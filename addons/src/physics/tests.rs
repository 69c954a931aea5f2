//! Loads of what another version of rapier wrote, which only this module can make.

use serde_json::json;
use tierra_core::{Entity, Subscription, Timing, Transform, World, glam::Vec3};

use super::{
    Body, BodyKind, Collider, ColliderShape, Contact, Rapier,
    state::State,
    version_1::{self, Unread},
};

const BALL: Collider = Collider::new(ColliderShape::Sphere { radius: 0.5 });
const DYNAMIC: Body = Body::new(BodyKind::Dynamic);

struct Yard {
    world: World,
    inbox: Subscription<Contact>,
    floor: Entity,
    /// Two asleep on the floor, one that bounces, and one that flies through a sensor.
    bodies: [Entity; 4],
}

impl Yard {
    fn after(steps: usize) -> Yard {
        let mut world = World::new();
        world.set_timing(Timing::lockstep(Timing::DEFAULT_STEP)).unwrap();
        Rapier::install(&mut world, None).unwrap();
        let mut add = |x, y, body: Option<Body>, collider| {
            let entity = world.spawn(Transform::from_xyz(x, y, 0.0)).unwrap();
            world.insert(entity, collider).unwrap();
            body.into_iter().for_each(|body| world.insert(entity, body).unwrap());
            entity
        };
        let cuboid = |x, y| Collider::new(ColliderShape::Cuboid { size: Vec3::new(x, y, x) });
        let floor = add(0.0, -0.5, None, cuboid(40.0, 1.0));
        add(1.0, 9.0, None, BALL.sensor());
        let flying = DYNAMIC.with_gravity_scale(0.0).with_velocity(Vec3::X * 12.0);
        let bodies = [
            add(0.0, 0.5, Some(DYNAMIC), cuboid(1.0, 1.0)),
            add(0.0, 1.5, Some(DYNAMIC), cuboid(1.0, 1.0)),
            add(5.0, 6.0, Some(DYNAMIC), BALL.with_restitution(1.0)),
            add(-11.9, 9.0, Some(flying.with_angular_velocity(Vec3::Y)), BALL),
        ];
        (0..steps).for_each(|_| world.step());
        Yard { inbox: world.subscribe(), world, floor, bodies }
    }

    fn load_from(&mut self, rapier: &str) {
        let mut saved = serde_json::to_value(self.world.resource::<State>()).unwrap();
        (saved["engine"]["rapier"], saved["engine"]["bytes"]) = (json!(rapier), json!("unknown"));
        let state: State = serde_json::from_str(&saved.to_string()).unwrap();
        assert!(state.engine.is_none());
        self.world.insert_resource(state);
    }

    fn run(&mut self, steps: usize) -> Vec<(u64, bool, [Entity; 2])> {
        (0..steps).for_each(|_| self.world.step());
        self.world.receive(&self.inbox).map(|c| (c.step, c.began, c.colliders)).collect()
    }

    fn motion(&self, body: usize) -> [Vec3; 3] {
        let entity = self.bodies[body];
        let body = self.world.get::<Body>(entity).unwrap();
        [self.world.transform(entity).unwrap().translation, body.velocity, body.angular_velocity]
    }
}

#[test]
fn bodies_keep_their_motion_sleep_and_contacts_without_rapiers_own_state() {
    let mut heard = 0;
    for steps in 58..72 {
        let [mut loaded, mut kept] = [Yard::after(steps), Yard::after(steps)];
        loaded.load_from(["0.1.0", rapier3d::VERSION][steps % 2]);
        assert_eq!(loaded.world.checksum(), kept.world.checksum());
        let contacts = kept.run(10);
        assert_eq!(loaded.run(10), contacts, "after {steps} steps");
        heard += contacts.len();
        assert_eq!(loaded.world.resource::<State>().unwrap().asleep.len(), 2);
        for body in 0..4 {
            let (found, wanted) = (loaded.motion(body), kept.motion(body));
            let error = if body < 2 { 0.0 } else { 0.02 };
            let is_close = (0..3).all(|part| found[part].abs_diff_eq(wanted[part], error));
            assert!(is_close, "after {steps} steps: {found:?}, not {wanted:?}");
        }
    }
    assert!(heard > 20, "{heard}");
}

#[test]
fn a_sleeping_stack_that_is_disturbed_right_after_such_a_load_wakes() {
    let edits: [fn(&mut Yard); 3] = [
        |yard| yard.world.despawn(yard.floor).unwrap(),
        |yard| yard.world.get_mut::<Body>(yard.bodies[0]).unwrap().impulse = Vec3::Y * 9.0,
        |yard| yard.world.insert_resource(super::Gravity(Vec3::Y * 9.0)),
    ];
    for (case, edit) in edits.into_iter().enumerate() {
        let mut yard = Yard::after(60);
        yard.load_from("0.1.0");
        edit(&mut yard);
        yard.run(25);
        assert!((yard.motion(1)[0].y - 1.5).abs() > 0.5, "case {case}");
    }
}

#[test]
fn version_1_opens_when_rapiers_structures_cannot_be_read() {
    let mut yard = Yard::after(40);
    let unread: Unread = postcard::from_bytes(b"another layout").unwrap();
    yard.world.insert_resource(version_1::convert(unread));
    assert_eq!(yard.run(10), []);
    assert!(yard.motion(1)[0].abs_diff_eq(Vec3::Y * 1.5, 0.02));
    yard.world.despawn(yard.floor).unwrap();
    assert_eq!(yard.run(1), [(50, false, [yard.floor, yard.bodies[0]])]);
}

#[test]
fn version_1_tells_its_contacts_while_rapier_can_read_it() {
    let mut world = World::new();
    Rapier::install(&mut world, None).unwrap();
    world.assets_mut().insert("rock", tierra_core::Mesh::sphere(3));
    world.register_removed("Tally");
    world
        .load(concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/saves/version-1/physics.save"))
        .unwrap();
    let state = world.resource::<State>().unwrap();
    assert_eq!((state.touching.len(), state.touching_is_unknown), (1, false));
}
