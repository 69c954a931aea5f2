//! Equal states have one checksum and one save file.

use std::collections::{HashMap, HashSet};

use tierra_core::{Component, Entity, Saved, Snapshot, Transform, describe};

use crate::common::*;

/// Whether the checksums, the files and the snapshots of the two agree.
fn agreement<T: Saved>(first: T, second: T) -> [bool; 3] {
    let [a, b] = [first, second].map(|value| {
        let (mut world, mut snapshot) = (holding(value), Snapshot::new());
        world.snapshot(&mut snapshot).unwrap();
        (world.checksum().unwrap(), world.save_to_bytes().unwrap(), snapshot)
    });
    [a.0 == b.0, a.1 == b.1, a.2.diff(&b.2).is_none()]
}

#[test]
fn the_order_of_a_hash_table_does_not_count() {
    saved! {
        struct Tables {
            nested: HashMap<String, HashSet<u32>>,
            #[serde(flatten)] rest: HashMap<String, u32>,
        }
    }
    let tables = |last: u32| Tables {
        nested: (0..30).map(|n| (n.to_string(), (0..n).chain([last]).collect())).collect(),
        rest: (0..30).map(|n| (n.to_string(), n)).collect(),
    };
    assert_eq!(agreement(tables(99), tables(99)), [true; 3]);
    assert_eq!(agreement(tables(99), tables(98)), [false; 3]);
    let pairs = |a, b| HashMap::from([(1, a), (2, b)]);
    assert_eq!(agreement(pairs(3, 4), pairs(4, 3)), [false; 3]);
    assert_eq!(agreement(vec![1, 2], vec![2, 1]), [false; 3]);
}

#[test]
fn two_equal_worlds_with_a_hash_map_in_a_component_have_one_checksum() {
    saved! { struct Bag(HashMap<u32, u32>); }
    impl Component for Bag {}
    let [first, second] = [(); 2].map(|()| {
        let mut world = world();
        world.register_component(describe!(Bag)).unwrap();
        let entity = world.spawn(Transform::IDENTITY).unwrap();
        world.insert(entity, Bag((0..50).zip(0..).collect())).unwrap();
        world.checksum().unwrap()
    });
    assert_eq!(first, second);
}

#[test]
fn every_nan_is_the_same_but_the_zeros_differ() {
    assert_eq!(agreement(f32::NAN, -f32::NAN), [true; 3]);
    assert_eq!(agreement(f64::NAN, f64::from_bits(u64::MAX)), [true; 3]);
    assert_eq!(agreement(0.0f32, -0.0), [false; 3]);
}

#[test]
fn values_that_differ_only_in_their_shape_have_different_checksums() {
    saved! {
        struct Sparse {
            #[serde(default, skip_serializing_if = "Option::is_none")] a: Option<u8>,
            #[serde(default, skip_serializing_if = "Option::is_none")] b: Option<u8>,
        }
    }
    assert_eq!(
        agreement(Sparse { a: Some(1), b: None }, Sparse { a: None, b: Some(1) }),
        [false; 3]
    );
    assert_eq!(agreement(vec![0u8], vec![0, 0]), [false; 3]);
    assert_eq!(agreement([vec![0u8], vec![]], [vec![], vec![0]]), [false; 3]);
    assert_eq!(agreement(Some(None::<u8>), None), [false; 3]);
    assert_eq!(agreement(["ab", ""].map(String::from), ["a", "b"].map(String::from)), [false; 3]);
}

#[test]
fn the_id_of_a_cosmetic_entity_does_not_reach_the_checksum() {
    let mut world = world();
    let [a, b] = [(); 2].map(|()| world.spawn_cosmetic(None, Transform::IDENTITY).unwrap());
    let [c, d] = [(); 2].map(|()| world.spawn(Transform::IDENTITY).unwrap());
    let sum = |entity: Entity| holding((true, entity)).checksum().unwrap();
    assert!(sum(a) == sum(b) && sum(a) != sum(c) && sum(c) != sum(d));
}
