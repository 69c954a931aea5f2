//! Whole types that come, go or are converted, and systems that come and go.

use tierra_addons::actions::*;
use tierra_core::*;

use crate::common::*;

saved! {
    struct Coins(u32);
    struct Purse { gold: u32, silver: u32 }
    struct Rang(u8);
    #[derive(Default)]
    struct Heard(Vec<(String, u32)>);
}

impl Component for Coins {}
impl Component for Purse {}
impl Event for Rang {}

fn with_coins() -> (Vec<u8>, Entity) {
    let mut world = world();
    world.register_component(describe!(Coins)).unwrap();
    let entity = world.spawn(Transform::IDENTITY).unwrap();
    world.insert(entity, Coins(250)).unwrap();
    (world.save_to_bytes().unwrap(), entity)
}

#[test]
fn a_resource_that_the_game_has_gained_keeps_its_value() {
    let mut update = holding(Coins(3));
    update.add_system(Phase::Update, |mut coins: ResMut<Coins>| coins.0 += 1).unwrap();
    update.load_from_bytes(&world().save_to_bytes().unwrap()).unwrap();
    update.frame(Timing::DEFAULT_STEP).check().unwrap();
    assert_eq!(update.resource(), Some(&Coins(4)));
}

#[test]
fn a_resource_that_was_absent_is_absent_again() {
    let mut later = holding(Coins(3));
    later.bind(Owner::Scene, Binding::on(Trigger::EveryStep).then(Action::nothing())).unwrap();
    later.load_from_bytes(&knowing::<Coins>().save_to_bytes().unwrap()).unwrap();
    assert_eq!((later.resource::<Coins>(), later.bindings(Owner::Scene).count()), (None, 0));
}

#[test]
fn a_type_that_is_gone_is_named_until_the_game_says_that_it_was_removed() {
    let ((bytes, entity), mut update) = (with_coins(), world());
    assert!(
        matches!(update.load_from_bytes(&bytes), Err(SaveError::UnknownType(n)) if n == "Coins")
    );
    update.register_removed("Coins");
    update.load_from_bytes(&bytes).unwrap();
    assert!(update.contains(entity));
    update.load_from_bytes(&knowing::<Coins>().save_to_bytes().unwrap()).unwrap();
}

#[test]
fn a_conversion_reads_another_version_or_another_name() {
    let (bytes, entity) = with_coins();
    let split = |Coins(all)| Purse { gold: all / 100, silver: all % 100 };
    for purse in [describe!(Purse), describe!(Purse).named("Coins").version(1)] {
        let mut update = world();
        update.register_component(purse).unwrap();
        assert!(update.load_from_bytes(&bytes).unwrap_err().to_string().contains("conversion"));
        update.register_conversion(describe!(Coins), split).unwrap();
        update.load_from_bytes(&bytes).unwrap();
        let again = update.save_to_bytes().unwrap();
        update.load_from_bytes(&again).unwrap();
        assert_eq!(update.get(entity), Some(&Purse { gold: 2, silver: 50 }));
    }
}

#[test]
fn a_conversion_from_a_types_own_version_is_refused() {
    let (mut first, mut second) = (knowing::<Purse>(), world());
    let (old, convert) = (|| describe!(Coins).named("Stats"), |_| Purse { gold: 0, silver: 0 });
    let refusal = Err(RegistryError::SameVersion("Stats", 0));
    assert_eq!(first.register_conversion(old(), convert), refusal);
    second.register_conversion(old(), convert).unwrap();
    assert_eq!(second.register_resource(describe!(Purse).named("Stats")), refusal);
}

/// A game with a reader of `Rang` and of changed `Coins` for each label, under the name beside it.
fn listening(systems: &[(&'static str, &'static str)]) -> World {
    let mut world = world();
    world.register_component(describe!(Coins)).unwrap();
    world.register_event(describe!(Rang)).unwrap();
    world.register_unsaved::<Heard>();
    world.insert_resource(Heard::default());
    for &(label, name) in systems {
        let listen = move |rung: Events<Rang>,
                           changed: Query<Entity, Changed<Coins>>,
                           mut heard: ResMut<Heard>| {
            heard.0.push((label.into(), 10 * rung.iter().count() as u32 + changed.count() as u32));
        };
        world.add_system(Phase::Update, listen.named(name)).unwrap();
    }
    world
}

/// Ten for each event and one for each change that each system of the update sees.
fn heard(old: &[(&'static str, &'static str)], new: &[(&'static str, &'static str)]) -> Vec<u32> {
    let (mut world, mut update) = (listening(old), listening(new));
    let entities = [(); 3].map(|()| world.spawn(Transform::IDENTITY).unwrap());
    entities.iter().for_each(|&entity| world.insert(entity, Coins(0)).unwrap());
    world.step();
    world.get_mut::<Coins>(entities[1]).unwrap().0 = 1;
    world.send(Rang(1));
    update.load_from_bytes(&world.save_to_bytes().unwrap()).unwrap();
    update.step();
    update.resource::<Heard>().unwrap().0.iter().map(|heard| heard.1).collect()
}

#[test]
fn the_old_reader_gets_its_event_and_its_changes_when_another_is_added_before_it() {
    assert_eq!(heard(&[("old", "a")], &[("new", "b"), ("old", "a")]), [3, 11]);
    assert_eq!(heard(&[("old", "a")], &[("new", "a"), ("old", "a")])[1], 11);
    assert_eq!(heard(&[("gone", "b"), ("old", "a")], &[("old", "a")]), [11]);
    assert_eq!(heard(&[("old", "a")], &[("old", "renamed")]), [11]);
}

#[test]
fn a_reader_that_has_seen_an_event_does_not_get_it_again_when_systems_are_reordered() {
    fn early(rung: Events<Rang>, mut coins: ResMut<Coins>) {
        coins.0 += 10 * rung.iter().count() as u32;
    }
    fn late(rung: Events<Rang>, mut coins: ResMut<Coins>) {
        coins.0 += rung.iter().count() as u32;
    }
    let [mut world, mut update] = [(); 2].map(|()| holding(Coins(0)));
    [&mut world, &mut update].iter_mut().for_each(|w| w.register_event(describe!(Rang)).unwrap());
    world.add_system(Phase::Update, early).unwrap();
    world.add_system(Phase::Update, |mut commands: Commands| commands.send(Rang(1))).unwrap();
    world.add_system(Phase::AfterAnimations, late).unwrap();
    update.add_system(Phase::AfterAnimations, late).unwrap();
    update.add_system(Phase::Update, early).unwrap();
    world.step();
    assert_eq!(world.resource(), Some(&Coins(1)));
    update.load_from_bytes(&world.save_to_bytes().unwrap()).unwrap();
    update.step();
    assert_eq!(update.resource(), Some(&Coins(11)));
}
