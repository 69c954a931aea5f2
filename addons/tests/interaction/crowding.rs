//! Spatial queries among boxes that are equally near.

use std::cell::Cell;

use tierra_addons::spatial::{Bounds, Ray, WorldSpatial};
use tierra_core::{Entity, Random, Transform, World, glam::Vec3};

#[test]
fn a_crowd_on_a_few_spots_finds_its_nearest_by_index_without_asking_about_everyone() {
    let (mut world, mut random) = (World::new(), Random::new(2));
    let mut units: Vec<(Entity, Vec3)> = Vec::new();
    for round in 0..3 {
        for _ in 0..2000 {
            let unit = world.spawn(Transform::IDENTITY).unwrap();
            world.insert(unit, Bounds::from_half_size(Vec3::splat(0.5))).unwrap();
            units.push((unit, Vec3::ZERO));
        }
        for (unit, spot) in units.iter_mut().skip(round).step_by(3) {
            *spot = Vec3::X * 4.0 * random.range(0.0..3.0).floor();
            world.set_translation(*unit, *spot).unwrap();
        }
        units.drain(..100).for_each(|(unit, _)| world.despawn(unit).unwrap());
        units.sort_by_key(|(unit, _)| unit.index());

        let (spatial, asked) = (world.spatial::<Bounds>(), Cell::new(0));
        for &(unit, spot) in units.iter().step_by(50) {
            let accept = |other| {
                asked.set(asked.get() + 1);
                other != unit
            };
            let others = units.iter().filter(|other| other.1 == spot && other.0 != unit);
            let want: Vec<_> = others.map(|other| other.0).take(3).collect();
            for point in [spot, spot + Vec3::Y] {
                let found = spatial.nearest(point, 3, 100.0, accept).map(|found| found.entity);
                assert_eq!(found.collect::<Vec<_>>(), want);
            }
            let hit = spatial.cast_ray(Ray::new(spot + Vec3::Y, Vec3::NEG_Y), accept);
            assert_eq!(hit.unwrap().entity, want[0]);
        }
        let each = asked.get() / (3 * units.len().div_ceil(50));
        assert!(each < 30, "each query asked about {each} of {} units", units.len());
    }
}
