//! Changes to the fields and variants of a saved type.

use std::collections::{BTreeMap, HashMap};

use tierra_core::{Entity, Handle, Mesh, SaveError, Transform, glam::Vec3};

use crate::common::*;

saved! {
    struct Stats { health: f32, mana: f32, gold: u32 }
}

const STATS: Stats = Stats { health: 100.0, mana: 5.0, gold: 101 };

#[test]
fn swapped_fields_keep_their_values() {
    saved! { struct Swapped { mana: f32, health: f32, gold: u32 } }
    assert_eq!(updated::<Swapped>(STATS).unwrap(), Swapped { health: 100.0, mana: 5.0, gold: 101 });
}

#[test]
fn a_number_goes_into_any_type_that_holds_it_exactly() {
    saved! { struct Wider { health: f64, mana: Option<f32>, gold: i32 } }
    assert_eq!(
        updated::<Wider>(STATS).unwrap(),
        Wider { health: 100.0, mana: Some(5.0), gold: 101 }
    );
    assert_eq!(updated::<f32>(1u32 << 24).unwrap(), 16_777_216.0);
    assert_eq!(updated::<f32>(0.5f64).unwrap(), 0.5);
    assert_eq!(updated::<i128>(i64::MIN).unwrap(), i64::MIN.into());
    assert_eq!(updated::<(u128, i128)>((u128::MAX, i128::MIN)).unwrap(), (u128::MAX, i128::MIN));
}

#[test]
fn a_value_that_does_not_fit_is_an_error_that_names_its_field() {
    saved! {
        struct Purse<T> { gold: T }
        enum Bag<T> { Holds(Vec<Purse<T>>) }
    }
    let bag = |gold: i64| Bag::Holds(vec![Purse { gold }]);
    assert_eq!(refused_field(updated::<Bag<u8>>(bag(256))), "Stats.Holds.gold");
    assert_eq!(refused_field(updated::<Bag<u64>>(bag(-1))), "Stats.Holds.gold");
    assert_eq!(refused_field(updated::<Bag<f32>>(bag((1 << 24) + 1))), "Stats.Holds.gold");
    assert_eq!(refused_field(updated::<Bag<f64>>(bag(i64::MAX))), "Stats.Holds.gold");
    assert_eq!(refused_field(updated::<Bag<String>>(bag(1))), "Stats.Holds.gold");
    assert_eq!(refused_field(updated::<Purse<f32>>(Purse { gold: 0.1f64 })), "Stats.gold");
    assert_eq!(refused_field(updated::<Purse<i32>>(Purse { gold: 0.5f32 })), "Stats.gold");
    assert_eq!(refused_field(updated::<Purse<[u8; 2]>>(Purse { gold: [1u8; 3] })), "Stats.gold");
    assert_eq!(refused_field(updated::<Purse<u8>>(Purse { gold: None::<u8> })), "Stats.gold");
}

#[test]
fn fields_may_be_added_with_a_default_and_removed() {
    saved! {
        struct Changed { #[serde(default)] title: String, gold: u32, pet: Option<u8>, health: f32 }
        struct Unit;
        struct Grown { #[serde(default)] level: u8 }
        struct Pair(u32, #[serde(default)] bool);
        struct Single(u32);
    }
    let expected = Changed { title: String::new(), gold: 101, pet: None, health: 100.0 };
    assert_eq!(updated::<Changed>(STATS).unwrap(), expected);
    assert_eq!(updated::<Unit>(STATS).unwrap(), Unit);
    assert_eq!(updated::<Grown>(Unit).unwrap(), Grown { level: 0 });
    assert_eq!(updated::<Pair>(Single(7)).unwrap(), Pair(7, false));
}

#[test]
fn an_added_field_without_a_default_is_named_with_its_cure() {
    saved! { struct Grown { health: f32, armour: f32 } }
    let error = updated::<Grown>(STATS).unwrap_err().to_string();
    assert!(error.contains("`Stats.armour`") && error.contains("serde(default)"), "{error}");
}

#[test]
fn a_renamed_field_follows_its_alias_and_a_replaced_one_takes_its_default() {
    saved! {
        struct Renamed { health: f32, magic: f32, gold: u32 }
        struct Aliased { health: f32, #[serde(alias = "mana")] magic: f32, gold: u32 }
        struct Replaced { health: f32, #[serde(default)] stamina: f32, gold: u32 }
    }
    assert_eq!(refused_field(updated::<Renamed>(STATS)), "Stats.magic");
    assert_eq!(updated::<Aliased>(STATS).unwrap().magic, 5.0);
    assert_eq!(
        updated::<Replaced>(STATS).unwrap(),
        Replaced { health: 100.0, stamina: 0.0, gold: 101 }
    );
}

#[test]
fn variants_are_matched_by_name() {
    saved! {
        enum Old { Idle, Walk { speed: f32 }, Say(String), Fly }
        enum New { Swim, Say(String), Walk { #[serde(default)] sneak: bool, speed: f64 }, Idle }
    }
    let old = vec![Old::Idle, Old::Walk { speed: 2.0 }, Old::Say("hi".into())];
    let new = [New::Idle, New::Walk { sneak: false, speed: 2.0 }, New::Say("hi".into())];
    assert_eq!(updated::<Vec<New>>(old).unwrap(), new);
    let error = updated::<New>(Old::Fly).unwrap_err().to_string();
    assert!(error.contains("`Stats`") && error.contains("`Fly`"), "{error}");
}

#[test]
fn every_representation_of_serde_round_trips() {
    saved! {
        #[serde(tag = "kind")]
        enum Tagged { Calm, Angry { at: Entity, since: Option<Option<u8>> } }
        #[serde(tag = "kind", content = "of")]
        enum Adjacent { Place(Vec3), Pair(u8, i8) }
        #[serde(untagged)]
        enum Untagged { Number(u64), Text(String), Address { ip: std::net::Ipv4Addr } }
        struct Inner { mesh: Handle<Mesh>, fine: f64, letter: char }
        struct Everything {
            tagged: Vec<Tagged>,
            adjacent: Vec<Adjacent>,
            untagged: Vec<Untagged>,
            #[serde(flatten)] inner: Inner,
            #[serde(default, skip_serializing_if = "Vec::is_empty")] skipped: Vec<u8>,
            options: Vec<Option<Option<()>>>,
            keys: BTreeMap<(u8, i8), Tagged>,
            #[serde(flatten)] rest: HashMap<String, u8>,
        }
    }
    let at = world().spawn(Transform::IDENTITY).unwrap();
    let everything = Everything {
        tagged: vec![Tagged::Calm, Tagged::Angry { at, since: Some(None) }],
        adjacent: vec![Adjacent::Place(Vec3::X), Adjacent::Pair(1, -1)],
        untagged: vec![
            Untagged::Number(u64::MAX),
            Untagged::Text("seven".into()),
            Untagged::Address { ip: [1, 2, 3, 4].into() },
        ],
        inner: Inner { mesh: Handle::named("rock"), fine: 0.1, letter: 'ñ' },
        skipped: Vec::new(),
        options: vec![None, Some(None), Some(Some(()))],
        keys: [((1, -2), Tagged::Calm)].into(),
        rest: [("a".into(), 1), ("b".into(), 2)].into(),
    };
    assert_eq!(updated::<Everything>(everything.clone()).unwrap(), everything);
}

#[test]
fn a_flattened_field_is_not_rounded_either() {
    saved! {
        struct Inner<T> { fine: T }
        struct Outer<T> { #[serde(flatten)] inner: Inner<T> }
    }
    let outer = |fine: f64| Outer { inner: Inner { fine } };
    assert_eq!(updated::<Outer<f32>>(outer(0.5)).unwrap().inner.fine, 0.5);
    assert_eq!(refused_field(updated::<Outer<f32>>(outer(0.1))), "Stats.fine");
}

#[test]
fn what_would_not_load_as_it_is_is_refused_when_it_is_saved() {
    saved! {
        #[serde(untagged)]
        enum Shadowed { Short { x: u8 }, Long { x: u8, y: u8 } }
        struct Skipping { #[serde(skip_serializing_if = "Vec::is_empty")] items: Vec<u8> }
        struct Chain { next: Option<Box<Chain>> }
    }
    let refusal = |mut world: tierra_core::World| match world.save_to_bytes() {
        Err(SaveError::Unsavable { field, cause }) => format!("{field}: {cause}"),
        other => panic!("{other:?}"),
    };
    assert!(refusal(holding(Shadowed::Long { x: 1, y: 2 })).contains("another value"));
    assert!(refusal(holding(Skipping { items: Vec::new() })).starts_with("Stats.items"));
    let chain =
        |links| (1..links).fold(Chain { next: None }, |c, _| Chain { next: Some(c.into()) });
    assert!(refusal(holding(chain(257))).contains("more than 256 deep"));
    assert_eq!(updated::<Chain>(chain(256)).unwrap(), chain(256));
}
