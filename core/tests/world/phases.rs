//! Phases and system arguments of one's own.

use std::time::Duration;

use tierra_core::{
    CustomParam, Observer, Phase, Place, Reads, Res, ResMut, SystemError, Timing, World,
};

struct Log(Vec<&'static str>);

fn add_logging(world: &mut World, name: &'static str, place: Place) -> Phase {
    let phase = world.add_phase(name, place).unwrap();
    world.add_system(phase, move |mut log: ResMut<Log>| log.0.push(name)).unwrap();
    phase
}

#[test]
fn added_phases_run_around_their_anchors_in_the_order_added() {
    let mut world = World::new();
    world.set_timing(Timing::lockstep(Duration::from_millis(10))).unwrap();
    world.insert_resource(Log(Vec::new()));
    world.add_system(Phase::Update, |mut log: ResMut<Log>| log.0.push("update")).unwrap();
    let first = add_logging(&mut world, "after 1", Place::After(Phase::Update));
    add_logging(&mut world, "after 2", Place::After(Phase::Update));
    let nested = add_logging(&mut world, "after after 1", Place::After(first));
    add_logging(&mut world, "before 1", Place::Before(Phase::Update));
    add_logging(&mut world, "before 2", Place::Before(Phase::Update));
    let late = add_logging(&mut world, "late", Place::Before(Phase::Cameras));
    assert!(nested.is_in_step() && !late.is_in_step());
    world.observe(Observer::<Phase>::new(|notice| {
        assert!(!matches!(**notice.event, Phase::Custom(_)));
    }));

    world.frame(Duration::from_millis(20)).check().unwrap();
    let step = ["before 1", "before 2", "update", "after 1", "after after 1", "after 2"];
    assert_eq!(world.resource::<Log>().unwrap().0, [&step[..], &step, &["late"]].concat());
}

#[test]
fn a_taken_name_and_a_phase_of_another_world_are_refused() {
    let (mut world, mut other) = (World::new(), World::new());
    let phase = world.add_phase("mine", Place::After(Phase::Input)).unwrap();
    let again = world.add_phase("mine", Place::After(Phase::Update));
    assert_eq!(again, Err(SystemError::PhaseNameTaken("mine")));
    assert_eq!(other.add_system(phase, || ()), Err(SystemError::UnknownPhase(phase)));
    assert_eq!(other.add_phase("next", Place::After(phase)), Err(SystemError::UnknownPhase(phase)));
}

#[test]
fn an_argument_of_ones_own_is_prepared_after_the_writers_of_what_it_reads() {
    /// The sum of every value that the resource had when the system began.
    struct Total(u32);
    impl CustomParam for Total {
        type State = u32;

        fn reads(reads: &mut Reads<'_>) {
            reads.resource::<u32>();
        }

        fn init(_: &mut World, _: Phase) -> u32 {
            0
        }

        fn prepare(total: &mut u32, world: &mut World) -> Total {
            *total += world.resource::<u32>().unwrap();
            Total(*total)
        }
    }

    let mut world = World::new();
    world.insert_resource(0u32);
    world.insert_resource(1u8);
    world.insert_resource(Vec::<u32>::new());
    let count = |mut count: ResMut<u32>, by: Res<u8>| *count += u32::from(*by);
    world.add_system(Phase::Update, count).unwrap();
    let note = |total: Total, mut seen: ResMut<Vec<u32>>| seen.push(total.0);
    world.add_system(Phase::Update, note).unwrap();
    (0..3).for_each(|_| world.step());
    assert_eq!(world.resource::<Vec<u32>>().unwrap(), &[1, 3, 6]);
}
