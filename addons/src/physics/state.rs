//! What physics remembers beyond the components, which hold each body's place and velocities.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use tierra_core::{
    Entity,
    glam::{Affine3A, Vec3},
};

use super::{
    Contact,
    engine::{self, Engine},
    timestep::Timestep,
};

/// As a resource, it rolls back with the world.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct State {
    pub timestep: Timestep,
    /// The last that was valid.
    pub gravity: Vec3,
    pub bad_gravity: bool,
    /// The dynamic bodies that sleep, and where.
    pub asleep: Vec<(Entity, Affine3A)>,
    /// The contacts whose beginning has been announced, and whose end has not.
    pub touching: BTreeSet<Touch>,
    /// The save did not say which those are, so they are taken to be all that there are.
    pub touching_is_unknown: bool,
    /// `None` before the first step, and after loading what another version of rapier wrote.
    #[serde(with = "engine")]
    pub engine: Option<Engine>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) struct Touch {
    pub colliders: [Entity; 2],
    pub bodies: [Option<Entity>; 2],
    pub sensor: bool,
}

impl Touch {
    pub fn of(&Contact { colliders, bodies, sensor, .. }: &Contact) -> Self {
        Touch { colliders, bodies, sensor }
    }

    pub fn end(self) -> Contact {
        let Touch { colliders, bodies, sensor } = self;
        Contact { began: false, colliders, bodies, sensor, point: None, normal: None }
    }
}
