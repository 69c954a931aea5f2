//! The derives of `tierra` work in a game that does not depend on `tierra-core`.

// Hides the core, which this package's tests could otherwise name.
#[allow(unused_extern_crates)]
extern crate core as tierra_core;

use serde::{Deserialize, Serialize};
use tierra::prelude::*;

#[derive(Component, Clone, Serialize, Deserialize)]
struct Price(u32);

#[derive(tierra::Event, Clone, Serialize, Deserialize)]
struct Sold(Entity);

#[derive(Resource, Clone, Serialize, Deserialize)]
struct Takings(u32);

#[derive(SystemParam)]
struct Shop<'w> {
    prices: Query<'w, &'static Price>,
    takings: ResMut<'w, Takings>,
}

fn sell(sold: Events<Sold>, mut shop: Shop) {
    for sale in &sold {
        shop.takings.0 += shop.prices.get(sale.0).unwrap().0;
    }
}

#[test]
fn derived_types_work_without_the_core_crate() -> Result<(), Box<dyn std::error::Error>> {
    let mut world = World::new();
    world.register::<Price>()?;
    world.register::<Sold>()?;
    world.register::<Takings>()?;
    world.insert_resource(Takings(0));
    world.add_system(Phase::Update, sell)?;
    let apple = world.spawn(Price(3))?;
    world.send(Sold(apple));
    let file = world.save_to_bytes()?;
    world.step();
    world.load_from_bytes(&file)?;
    world.step();
    assert_eq!(world.resource::<Takings>().unwrap().0, 3);
    Ok(())
}
