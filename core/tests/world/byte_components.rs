//! Components of plain bytes, against a map.

use std::collections::BTreeMap;

use tierra_core::{
    Entity, QueryError, Random, RegistryError, SaveError, Snapshot, World,
    addon::{ByteComponent, ID_PAGE},
};

use crate::common::*;

const SIZES: [usize; 7] = [0, 1, 4, 13, 16, 64, 101];

fn register(world: &mut World, sizes: impl IntoIterator<Item = usize>) -> Vec<ByteComponent> {
    let each =
        sizes.into_iter().map(|size| ByteComponent::register(world, &format!("Of{size}"), size));
    each.collect::<Result<_, _>>().unwrap()
}

type Reference = BTreeMap<(Entity, usize), Vec<u8>>;

#[track_caller]
fn assert_holds(
    world: &World,
    components: &[ByteComponent],
    entities: &[Entity],
    reference: &Reference,
) {
    for (&entity, component) in
        entities.iter().flat_map(|it| components.iter().map(move |own| (it, own)))
    {
        let wanted = reference.get(&(entity, component.size())).map(Vec::as_slice);
        assert_eq!(component.get(world, entity), wanted, "{component:?} of {entity}");
    }
}

#[test]
fn random_edits_and_queries_agree_with_a_map_and_survive_snapshots_and_saves() {
    let (mut world, mut random, mut reference) = (world_with(3), Random::new(1), Reference::new());
    let (components, entities) =
        (register(&mut world, SIZES), world.spawn_many(vec![(); 2500]).unwrap());
    let (mut snapshot, mut then) = (Snapshot::new(), Reference::new());
    for round in 0..12 {
        for _ in 0..3000 {
            let (entity, component) =
                (entities[random.below(2500)], components[random.below(SIZES.len())]);
            let (key, value) = (
                (entity, component.size()),
                Vec::from_iter((0..component.size()).map(|_| random.next_u64() as u8)),
            );
            match random.below(300) {
                _ if !world.contains(entity) => {
                    assert!(component.insert(&mut world, entity, &value).is_err())
                }
                0 => {
                    world.despawn(entity).unwrap();
                    reference.retain(|key, _| key.0 != entity);
                }
                1..60 => assert_eq!(
                    component.remove(&mut world, entity),
                    Ok(reference.remove(&key).is_some())
                ),
                _ => {
                    component.insert(&mut world, entity, &value).unwrap();
                    reference.insert(key, value);
                }
            }
        }
        world.checksum().unwrap();
        let [written, wanted, unwanted] =
            [0, 1, 2].map(|offset| components[(round + offset) % SIZES.len()]);
        let (visited, size) = (Log::new(), written.size());
        let visit = |mut page: tierra_core::addon::BytePage<'_, '_>| {
            let mut values = vec![0; ID_PAGE * size];
            page.read(1, &mut values);
            values.iter_mut().for_each(|byte| *byte ^= 0x55);
            page.write(1, &values);
            page.entities().for_each(|entity| visited.push(entity));
        };
        world.par_for_each_byte_page(&[wanted, written], &[unwanted], visit).unwrap();
        let has =
            |entity, component: ByteComponent| reference.contains_key(&(entity, component.size()));
        let matching = entities
            .iter()
            .copied()
            .filter(|&it| has(it, written) && has(it, wanted) && !has(it, unwanted));
        let (matching, mut visited) = (Vec::from_iter(matching), visited.take());
        visited.sort();
        assert!(visited == matching && !matching.is_empty(), "round {round}");
        for entity in matching {
            reference.get_mut(&(entity, size)).unwrap().iter_mut().for_each(|byte| *byte ^= 0x55);
        }
        match round % 3 {
            0 => then = world.snapshot(&mut snapshot).map(|()| reference.clone()).unwrap(),
            1 => reference = world.restore(&snapshot).map(|()| then.clone()).unwrap(),
            _ => {}
        }
        assert_holds(&world, &components, &entities, &reference);

        let mut other = world_with(1);
        let reversed = register(&mut other, SIZES.into_iter().rev());
        other.load_from_bytes(&world.save_to_bytes().unwrap()).unwrap();
        assert_eq!(other.checksum(), world.checksum(), "round {round}");
        other.restore(&snapshot).unwrap();
        assert_holds(&other, &reversed, &entities, &then);
    }
}

#[test]
fn mistakes_are_named() {
    let mut world = world_with(1);
    let (health, entity) =
        (ByteComponent::register(&mut world, "Health", 8).unwrap(), world.spawn(()).unwrap());
    assert_eq!(
        ByteComponent::register(&mut world, "Health", 12).unwrap_err(),
        RegistryError::NameTaken("Health")
    );
    assert_eq!(
        ByteComponent::register(&mut world, "Huge", 1 << 17).unwrap_err(),
        RegistryError::TooLarge(1 << 17)
    );
    assert_eq!(
        world.par_for_each_byte_page(&[health, health], &[], |_| ()),
        Err(QueryError::Aliased("Health"))
    );

    let mut snapshots = [Snapshot::new(), Snapshot::new()];
    for (byte, snapshot) in (0..).zip(&mut snapshots) {
        health.insert(&mut world, entity, &[byte; 8]).unwrap();
        world.snapshot(snapshot).unwrap();
    }
    assert!(snapshots[0].diff(&snapshots[1]).unwrap().to_string().contains("Health"));

    let mut grown = world_with(1);
    ByteComponent::register(&mut grown, "Health", 12).unwrap();
    let refused = grown.load_from_bytes(&world.save_to_bytes().unwrap());
    assert!(matches!(refused, Err(SaveError::ChangedType(name)) if name == "Health"));
}
