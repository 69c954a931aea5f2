//! What add-ons are built from: installing, hooks and readers of changes.

use std::collections::BTreeMap;

use tierra_core::{
    Addon, AddonError, Entity, Random, Snapshot, Transform, World,
    addon::{ChangeReader, Hook, InstallResult},
    describe,
};

use crate::common::{FRAME, Log, Score};

struct Fussy(bool);

impl Addon for Fussy {
    fn install(self, _: &mut World) -> InstallResult {
        if self.0 { Ok(()) } else { Err("not today".into()) }
    }
}

#[test]
fn an_addon_is_installed_once_and_its_error_is_named() {
    let mut world = World::new();
    let error = world.install(Fussy(false)).unwrap_err().to_string();
    assert!(
        error.contains("`Fussy`") && error.contains("not today") && !world.has_addon::<Fussy>()
    );
    world.install(Fussy(true)).unwrap();
    assert!(matches!(world.install(Fussy(true)), Err(AddonError::Twice("Fussy"))));
}

#[test]
fn hooks_are_called_at_their_moments() {
    use Hook::*;
    let (mut world, log, mut saved) = (World::new(), Log::new(), Snapshot::new());
    for hook in [AfterAnimation, AfterLoad, AfterRestore, BeforeAnimation, BeforeSnapshot] {
        let log = log.share();
        world.add_hook(hook, move |_| log.push(hook));
    }
    world.snapshot(&mut saved).unwrap();
    world.checksum().unwrap();
    let file = world.save_to_bytes().unwrap();
    assert_eq!(log.take(), [BeforeSnapshot; 3]);
    world.restore(&saved).unwrap();
    world.load_from_bytes(&file).unwrap();
    assert_eq!(log.take(), [AfterRestore, AfterRestore, AfterLoad]);
    world.frame(FRAME).check().unwrap();
    assert_eq!(log.take(), [BeforeAnimation, AfterAnimation, BeforeAnimation, AfterAnimation]);
}

#[test]
fn a_reader_keeps_a_copy_equal_through_edits_restores_and_other_worlds() {
    let mut worlds = [(); 2].map(|()| World::new());
    let mut saved = worlds.each_mut().map(|world| {
        let mut snapshot = Snapshot::new();
        world.register_component(describe!(Score { 0 })).unwrap();
        world.snapshot(&mut snapshot).unwrap();
        snapshot
    });
    let mut reader = ChangeReader::of_component::<Score>(&mut worlds[0]);
    let (mut random, mut copy) = (Random::new(2), BTreeMap::new());
    for round in 0..2000 {
        let which = round as usize / 300 % 2;
        let (world, saved) = (&mut worlds[which], &mut saved[which]);
        match (random.below(10), world.entity_at(random.below(20) as u32)) {
            (0, _) => world.snapshot(saved).unwrap(),
            (1, _) => world.restore(saved).unwrap(),
            (2 | 3, Some(entity)) => world.despawn(entity).unwrap(),
            (4, Some(entity)) => _ = world.remove::<Score>(entity).unwrap(),
            (_, Some(entity)) => world.insert(entity, Score(round)).unwrap(),
            (_, None) => _ = world.spawn(Transform::IDENTITY).unwrap(),
        }
        if random.below(3) == 0 {
            let changes = reader.read(world);
            changes.removed.iter().for_each(|entity| assert!(copy.remove(entity).is_some()));
            copy.extend(changes.changed.iter().map(|&e| (e, *world.get::<Score>(e).unwrap())));
            let all = world.query_all::<(Entity, &Score)>();
            assert_eq!(
                copy,
                all.iter().map(|(entity, score)| (entity, *score)).collect(),
                "round {round}"
            );
        }
    }
}
