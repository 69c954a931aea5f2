//! The pointer and keys, where they go beyond Babylon's.

use std::time::Duration;

use tierra_addons::input::PointerChange::{Cancelled, Moved, Pressed, Released, Scrolled};
use tierra_addons::{
    actions::{Binding, Firing, Owner, Trigger, WorldActions},
    input::{PointerButton, PointerChange, PointerEvent, WorldInput},
    spatial::Bounds,
};
use tierra_core::{
    Camera, Entity, Graphic, Mesh, World,
    glam::{Vec2, Vec3},
};

use crate::{common::*, log::*};

const LEFT: PointerButton = PointerButton::Left;

/// A screen of 200 by 100 pixels, with `a` filling the left half and `b` the right.
fn two_halves(triggers: &[Trigger]) -> (World, [Entity; 2]) {
    let mut world = world_with(1);
    let eye = world.spawn(at(100.0, 0.0, 10.0)).unwrap();
    world.insert(eye, Camera::orthographic(100.0)).unwrap();
    world.pointer_settings_mut().screen = Vec2::new(200.0, 100.0);
    let halves = [("a", 50.0), ("b", 150.0)].map(|(name, x)| {
        let half = named(&mut world, name, at(x, 0.0, 0.0));
        world.insert(half, Bounds::from_half_size(Vec3::new(50.0, 50.0, 1.0)).pickable()).unwrap();
        for trigger in triggers {
            let say = log_with(move |_, firing| format!("{:?}:{name}", firing.trigger));
            world.bind(half, Binding::on(trigger.clone()).then(say)).unwrap();
        }
        half
    });
    (world, halves)
}

fn to(x: f32) -> PointerChange {
    Moved(Vec2::new(x, 50.0))
}

fn click(x: f32) -> [PointerChange; 3] {
    [to(x), Pressed(LEFT), Released(LEFT)]
}

fn frame(world: &mut World, millis: u64, changes: &[PointerChange]) -> String {
    changes.iter().for_each(|&change| world.feed_pointer(0, change));
    world.frame(Duration::from_millis(millis)).check().unwrap();
    logged(world)
}

#[test]
fn press_and_release_and_both_clicks_must_hit_the_same_entity() {
    let (mut world, _) = two_halves(&[Trigger::Pick, Trigger::PickOut, Trigger::DoublePick]);
    assert_eq!(
        frame(&mut world, 10, &[to(98.0), Pressed(LEFT), to(102.0), Released(LEFT)]),
        "PickOut:a"
    );
    assert_eq!(frame(&mut world, 10, &click(98.0)), "Pick:a");
    assert_eq!(frame(&mut world, 10, &click(102.0)), "Pick:b");
    assert_eq!(frame(&mut world, 10, &click(102.0)), "DoublePick:b");
}

#[test]
fn the_exclusive_mode_holds_a_pick_back_until_it_cannot_be_double() {
    let (mut world, _) = two_halves(&[Trigger::Pick, Trigger::DoublePick]);
    world.pointer_settings_mut().exclusive_double_pick = true;
    assert_eq!(frame(&mut world, 10, &click(50.0)), "");
    assert_eq!([299, 1].map(|millis| frame(&mut world, millis, &[])), ["", "Pick:a"]);
    assert_eq!([(); 2].map(|()| frame(&mut world, 100, &click(50.0))), ["", "DoublePick:a"]);
    assert_eq!([50.0, 150.0].map(|x| frame(&mut world, 100, &click(x))), ["", "Pick:a"]);
    assert_eq!(frame(&mut world, 900, &[]), "Pick:b");
}

#[test]
fn a_still_pointer_notices_what_moves_under_it() {
    let (mut world, [a, b]) =
        two_halves(&[Trigger::PointerOver, Trigger::PointerOut, Trigger::LongPress]);
    assert_eq!(frame(&mut world, 10, &[to(50.0), Pressed(LEFT)]), "PointerOver:a");
    world.set_translation(b, Vec3::new(50.0, 0.0, 3.0)).unwrap();
    assert_eq!(frame(&mut world, 900, &[]), "PointerOut:a PointerOver:b", "and no long press");
    world.despawn(b).unwrap();
    assert_eq!(frame(&mut world, 10, &[]), "PointerOver:a");
    assert_eq!(world.pointer(0).unwrap().hit().unwrap().entity, a);
    assert_eq!(frame(&mut world, 10, &[PointerChange::Left]), "PointerOut:a");
}

#[test]
fn each_pointer_has_its_own_press_and_a_cancelled_one_is_no_click() {
    let (mut world, _) = two_halves(&[Trigger::Pick, Trigger::PickOut]);
    world.pointer_settings_mut().drag_threshold = 30.0;
    frame(&mut world, 10, &[to(20.0), Pressed(LEFT)]);
    click(150.0).into_iter().for_each(|change| world.feed_pointer(7, change));
    assert_eq!(frame(&mut world, 10, &[to(50.0), Released(LEFT)]), "Pick:b Pick:a");

    frame(&mut world, 10, &[Pressed(LEFT), to(81.0)]);
    assert_eq!(world.pointer(0).unwrap().dragged_from(LEFT), Some(Vec2::new(50.0, 50.0)));
    assert_eq!(frame(&mut world, 10, &[Cancelled, Released(LEFT)]), "PickOut:a");
}

#[test]
fn events_tell_of_raw_input_and_of_clicks_that_nothing_is_bound_to() {
    let (mut world, [_, b]) = two_halves(&[]);
    let (raw, changes) = (world.subscribe::<PointerEvent>(), [to(150.0), Scrolled(Vec2::Y)]);
    frame(&mut world, 10, &changes);
    assert_eq!(world.receive(&raw).map(|sent| sent.change).collect::<Vec<_>>(), changes);
    assert_eq!(world.pointer(0).unwrap().hit(), None, "nothing listens, so nothing is picked");

    let firings = world.subscribe::<Firing>();
    frame(&mut world, 10, &click(150.0));
    let pick = world.receive(&firings).find(|sent| sent.trigger == Trigger::Pick).unwrap();
    assert_eq!((pick.source, pick.pointer), (Some(b), Some(Vec2::new(150.0, 50.0))));
    assert_near(pick.hit.unwrap().point, [150.0, 0.0, 1.0]);
}

#[test]
fn keys_ignore_case_and_know_what_is_under_the_pointer() {
    let (mut world, _) = two_halves(&[Trigger::Pick]);
    let say = log_with(|world, firing| {
        format!("{}:{}", firing.key().unwrap(), world.name(firing.hit.unwrap().entity).unwrap())
    });
    world.bind(Owner::Scene, Binding::on(Trigger::KeyDown("É".into())).then(say)).unwrap();
    frame(&mut world, 10, &[to(150.0)]);
    for (key, down) in [("e", true), ("é", true), ("é", false)] {
        world.feed_key(key, down);
    }
    assert_eq!(frame(&mut world, 10, &[]), "é:b");
}

#[test]
fn the_pointer_can_be_told_to_pass_through_graphics() {
    let (mut world, _) = two_halves(&[Trigger::Pick]);
    let quad = Graphic::new(world.assets_mut().insert("quad", Mesh::quad()));
    let cover = world.spawn(at(50.0, 0.0, 5.0)).unwrap();
    world.insert(cover, quad).unwrap();
    assert_eq!(frame(&mut world, 10, &click(50.0)), "");
    world.pointer_settings_mut().picks_graphics = false;
    assert_eq!(frame(&mut world, 10, &click(50.0)), "Pick:a");
}
