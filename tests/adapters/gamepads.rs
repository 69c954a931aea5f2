use tierra::{
    Events, GamepadChange, GamepadChange::*, GamepadEvent, Gamepads, PadButton, Phase, Res, ResMut,
    Side, Timing, World, WorldGamepads, glam::Vec2,
};

fn with_pads(indices: &[usize]) -> World {
    let mut world = World::new();
    world.insert_resource(Gamepads::default());
    indices.iter().for_each(|&pad| _ = frame(&mut world, pad, &[Connected]));
    world
}

fn pads(world: &mut World) -> &mut Gamepads {
    world.resource_mut().unwrap()
}

/// Feeds `changes` to one pad, runs a frame, and returns what was sent.
fn frame(world: &mut World, pad: usize, changes: &[GamepadChange]) -> Vec<GamepadChange> {
    let inbox = world.subscribe::<GamepadEvent>();
    changes.iter().for_each(|&change| pads(world).feed(pad, change));
    world.frame(Timing::DEFAULT_STEP).check().unwrap();
    let sent = world.receive(&inbox).inspect(|sent| assert_eq!(sent.pad, pad));
    sent.map(|sent| sent.change).collect()
}

fn left(x: f32, y: f32) -> GamepadChange {
    Stick(Side::Left, Vec2::new(x, y))
}

#[test]
fn a_press_reaches_the_systems_of_the_frame_that_polled_it() {
    let (mut world, mut polls) = (World::new(), 0);
    world.insert_resource(Vec::<(bool, usize)>::new());
    for phase in [Phase::Input, Phase::Update] {
        let log = |pads: Res<Gamepads>, events: Events<GamepadEvent>, mut log: ResMut<Vec<_>>| {
            log.push((pads.pressed(0, PadButton::A), events.iter().count()));
        };
        world.add_system(phase, log).unwrap();
    }
    world.set_gamepad_backend(move |pads: &mut Gamepads| {
        polls += 1;
        pads.feed(0, if polls == 1 { Connected } else { ButtonDown(PadButton::A) });
    });
    (0..3).for_each(|_| world.frame(Timing::DEFAULT_STEP).check().unwrap());
    let expected = [(false, 1), (false, 1), (true, 1), (true, 1), (false, 0), (false, 0)];
    assert_eq!(world.resource::<Vec<(bool, usize)>>().unwrap()[..], expected);
}

#[test]
fn events_fire_on_change_only() {
    let mut world = with_pads(&[0]);
    let (down, up) = (ButtonDown(PadButton::X), ButtonUp(PadButton::X));
    for change in [down, up, left(0.001, -1.0), Trigger(Side::Right, 0.5)] {
        assert_eq!(frame(&mut world, 0, &[Connected, change, change]), [change]);
    }
    assert_eq!(frame(&mut world, 0, &[left(f32::NAN, 0.0), Trigger(Side::Left, f32::NAN)]), []);
    let clamped = frame(&mut world, 0, &[left(-7.0, 0.0), Trigger(Side::Left, 2.0)]);
    assert_eq!(clamped, [left(-1.0, 0.0), Trigger(Side::Left, 1.0)]);
    assert_eq!(frame(&mut world, 1, &[down, Disconnected]), []);
}

#[test]
fn a_dead_zone_swallows_drift_and_keeps_the_full_range() {
    let mut world = with_pads(&[0]);
    assert_eq!(frame(&mut world, 0, &[left(0.125, 0.0)]), [left(0.125, 0.0)]);
    pads(&mut world).set_dead_zone(0.25).unwrap();
    assert_eq!(frame(&mut world, 0, &[left(0.1, 0.1), left(0.0, -0.25)]), [left(0.0, 0.0)]);
    let beyond = frame(&mut world, 0, &[left(0.0, 0.625), left(1.0, 1.0)]);
    assert_eq!(beyond, [left(0.0, 0.5), left(1.0, 1.0)]);
    assert!([-0.1, 1.0, f32::NAN].iter().all(|&bad| pads(&mut world).set_dead_zone(bad).is_err()));

    pads(&mut world).set_invert_y(true);
    assert_eq!(frame(&mut world, 0, &[]), [left(1.0, -1.0)]);
}

#[test]
fn a_disconnect_releases_what_was_held_and_leaves_other_pads_their_indices() {
    let (mut world, [a, up]) = (with_pads(&[0, 1]), [PadButton::A, PadButton::UP]);
    frame(&mut world, 1, &[ButtonDown(a)]);
    frame(
        &mut world,
        0,
        &[ButtonDown(a), ButtonDown(up), left(1.0, 0.0), Trigger(Side::Left, 1.0)],
    );
    let released =
        [ButtonUp(a), ButtonUp(up), left(0.0, 0.0), Trigger(Side::Left, 0.0), Disconnected];
    assert_eq!(frame(&mut world, 0, &[Disconnected]), released);
    let rest: Vec<_> = pads(&mut world).iter().map(|(index, pad)| (index, pad.held(a))).collect();
    assert_eq!(rest, [(1, true)]);
}
