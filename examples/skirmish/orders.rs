//! What a player can tell an army, and how the computer plays.

use serde::{Deserialize, Serialize};
use tierra::{Frustum, PlayerInputs, prelude::*};

use crate::{
    kit::SPACING,
    state::{Team, Unit},
};

/// Steps between the computer's orders to march.
const DELIBERATION: u64 = 100;

/// A step's input. Each order does the same when it is given twice, as netcode's guesses do.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Order {
    #[default]
    None,
    SelectAll,
    Select(Frustum),
    March(Vec3),
}

pub fn obey(orders: Res<PlayerInputs<Order>>, mut units: Query<(&mut Unit, &Transform)>) {
    for (team, order) in Team::BOTH.into_iter().zip(orders.iter()) {
        let mut select = |is_wanted: &dyn Fn(Vec3) -> bool| {
            for (mut unit, place) in units.iter_mut().filter(|(unit, _)| unit.team == team) {
                unit.is_selected = is_wanted(place.translation + Vec3::Y);
            }
        };
        match *order {
            Order::None => {}
            Order::SelectAll => select(&|_| true),
            Order::Select(frustum) => select(&|chest| frustum.contains(chest)),
            Order::March(target) if target.is_finite() => march(&mut units, team, target),
            Order::March(_) => {}
        }
    }
}

/// The selected keep their formation around `target`, and close it up if it has thinned.
fn march(units: &mut Query<(&mut Unit, &Transform)>, team: Team, target: Vec3) {
    let is_called = |unit: &Unit| unit.team == team && unit.is_selected;
    let (mut sum, mut count) = (Vec3::ZERO, 0.0);
    for (_, place) in units.iter_mut().filter(|(unit, _)| is_called(unit)) {
        (sum, count) = (sum + place.translation, count + 1.0);
    }
    let (center, radius) = (sum / count, f32::sqrt(count) * SPACING);
    for (mut unit, place) in units.iter_mut().filter(|(unit, _)| is_called(unit)) {
        unit.goal = target.with_y(0.0) + (place.translation - center).clamp_length_max(radius);
    }
}

/// The computer sends everyone at the enemy who is nearest to the middle of the enemy's army.
pub fn computer(world: &World, team: Team) -> Order {
    match world.time().step() % DELIBERATION {
        0 => Order::SelectAll,
        1 => heart_of(world, team.enemy()).map_or(Order::None, Order::March),
        _ => Order::None,
    }
}

fn heart_of(world: &World, team: Team) -> Option<Vec3> {
    let units = world.query_all::<(&Unit, &Transform)>();
    let places =
        || units.iter().filter(|(unit, _)| unit.team == team).map(|(_, at)| at.translation);
    let middle = places().sum::<Vec3>() / places().count() as f32;
    places().min_by(|a, b| a.distance_squared(middle).total_cmp(&b.distance_squared(middle)))
}
