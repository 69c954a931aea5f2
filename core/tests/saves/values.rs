//! Values that must not be read back as they were written.

use std::collections::HashSet;

use tierra_core::*;

use crate::common::*;

#[test]
fn a_tuple_is_not_read_as_a_struct() {
    saved! {
        struct Size { height: u8, width: u8 }
        enum Old { Door(u8, u8) }
        enum New { Door { height: u8, width: u8 } }
    }
    let error = updated::<Size>((1u8, 2u8)).unwrap_err();
    assert!(error.to_string().contains("`Size`"), "{error}");
    assert_eq!(refused_field(updated::<New>(Old::Door(1, 2))), "Stats.Door");
}

#[test]
fn the_id_of_a_cosmetic_entity_is_saved_as_a_dead_one() {
    saved! {
        #[serde(tag = "kind")]
        enum Links { To { spark: Option<Entity>, all: HashSet<Entity> } }
    }
    let links = |spark, unit| Links::To { spark: Some(spark), all: [spark, unit].into() };
    let files = [1, 3].map(|sparks| {
        let mut first = knowing::<Links>();
        let unit = first.spawn(Transform::IDENTITY).unwrap();
        let sparks = (0..sparks).map(|_| first.spawn_cosmetic(None, Transform::IDENTITY).unwrap());
        let spark = sparks.max().unwrap();
        first.insert_resource(links(spark, unit));
        let (file, mut second) = (first.save_to_bytes().unwrap(), knowing::<Links>());
        second.spawn_cosmetic(None, Transform::IDENTITY).unwrap();
        second.load_from_bytes(&file).unwrap();
        assert_eq!(second.resource(), Some(&links(Entity::NONE, unit)));
        assert_eq!(second.checksum(), first.checksum());
        file
    });
    assert_eq!(files[0], files[1]);
}
