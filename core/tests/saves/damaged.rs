//! Files whose checksum is right but whose contents are not.

use tierra_core::{Random, SaveError};

use crate::{common::file, edits::edited, village};

#[test]
fn a_damaged_file_is_refused_and_changes_nothing_or_gives_a_world_that_runs() {
    for name in ["version-1/village.save", "version-2/village.save"] {
        let (bytes, mut random) = (std::fs::read(file(name)).unwrap(), Random::new(3));
        let (mut world, mut loaded) = (village::empty(), 0);
        world.load_from_bytes(&edited(&bytes, &[])).unwrap();
        for _ in 0..150 {
            let before = world.checksum().unwrap();
            let edit = &random.next_u64().to_le_bytes()[..4];
            if world.load_from_bytes(&edited(&bytes, edit)).is_ok() {
                (0..2).for_each(|_| _ = world.frame(village::STEP));
                loaded += 1;
            } else {
                assert_eq!(world.checksum().unwrap(), before, "{name}, {edit:?}");
            }
        }
        assert!((1..140).contains(&loaded), "{name}: {loaded}");
    }
}

#[test]
fn bindings_that_nest_without_end_are_refused() {
    let bytes = std::fs::read(file("version-1/village.save")).unwrap();
    // No nodes, and one resource: a binding whose action is `Combine([Combine([…` 100,000 deep.
    let bindings = [&[1, 0, 0, 1][..], &[13, 1].repeat(100_000)].concat();
    let types = vec![(1u8, "tierra::Bindings", 0u8, vec![(0u8, bindings)], 0u8)];
    let clocks = ([0u8; 3], 1.0f32, [1u8, 1, 0, 0, 0, 0]);
    let payload = postcard::to_stdvec(&(clocks, [0u8; 4], types)).unwrap();
    let deep = edited(&[&bytes[..crate::edits::HEADER_BYTES], &payload].concat(), &[]);
    assert!(matches!(village::empty().load_from_bytes(&deep), Err(SaveError::Corrupt(_))));
}
