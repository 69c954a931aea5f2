//! rapier's own state, in a form that snapshots can copy.

use std::sync::{Mutex, PoisonError};

use rapier3d::prelude::*;
use serde::{Deserialize, Serialize};

use super::timestep::Pass;

/// Working memory, which is no part of the state. A copy starts afresh, so that nothing cached
/// before a rollback outlives it.
#[derive(Default)]
pub(super) struct Scratch<T>(pub T);

impl<T: Default> Clone for Scratch<T> {
    fn clone(&self) -> Self {
        Self::default()
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Solver {
    pub bodies: RigidBodySet,
    pub colliders: ColliderSet,
    pub gravity: Vector,
    islands: IslandManager,
    broad_phase: BroadPhaseBvh,
    narrow_phase: NarrowPhase,
    joints: ImpulseJointSet,
    multibodies: MultibodyJointSet,
    soft_bodies: SoftBodySet,
    #[serde(skip)]
    pipeline: Scratch<(PhysicsPipeline, CCDSolver)>,
}

/// A change of contact as rapier reports it, with the point and the normal of a new solid one.
pub(super) type Collision = (CollisionEvent, Option<[Vector; 2]>);

impl Solver {
    pub fn set_gravity(&mut self, gravity: Vector) {
        if std::mem::replace(&mut self.gravity, gravity) != gravity {
            self.bodies.iter_mut().for_each(|(_, body)| body.wake_up(true));
        }
    }

    pub fn remove_body(&mut self, handle: RigidBodyHandle) {
        let Self { bodies, islands, colliders, joints, multibodies, soft_bodies, .. } = self;
        bodies.remove(handle, islands, colliders, joints, multibodies, soft_bodies, true);
    }

    pub fn remove_collider(&mut self, handle: ColliderHandle) {
        let Self { bodies, islands, colliders, soft_bodies, .. } = self;
        colliders.remove(handle, islands, bodies, soft_bodies, true);
    }

    pub fn step(&mut self, pass: Pass, collisions: &mut Vec<Collision>) {
        let parameters = IntegrationParameters {
            dt: pass.seconds,
            num_solver_iterations: pass.slices as usize,
            normalized_max_linear_velocity: Real::MAX,
            ..Default::default()
        };
        let (pipeline, ccd) = &mut self.pipeline.0;
        pipeline.step(
            self.gravity,
            &parameters,
            &mut self.islands,
            &mut self.broad_phase,
            &mut self.narrow_phase,
            &mut self.bodies,
            &mut self.colliders,
            &mut self.joints,
            &mut self.multibodies,
            &mut self.soft_bodies,
            ccd,
            &(),
            &Collector(Mutex::new(collisions)),
        );
    }

    pub fn queries(&self) -> QueryPipeline<'_> {
        let (dispatcher, all) = (self.narrow_phase.query_dispatcher(), QueryFilter::default());
        self.broad_phase.as_query_pipeline(dispatcher, &self.bodies, &self.colliders, all)
    }

    /// Whether a solid collider touches one of the body's.
    pub fn is_touched(&self, body: &RigidBody) -> bool {
        let mut pairs =
            body.colliders().iter().flat_map(|&c| self.narrow_phase.contact_pairs_with(c));
        pairs.any(ContactPair::has_any_active_contact)
    }

    /// The beginnings of the contacts that last.
    pub fn contacts(&self) -> impl Iterator<Item = Collision> {
        let solid = self.narrow_phase.contact_pairs().filter(|pair| pair.has_any_active_contact());
        let solid =
            solid.map(|pair| (pair.collider1, pair.collider2, CollisionEventFlags::empty()));
        let sensed = self.narrow_phase.intersection_pairs().filter(|&(.., overlap)| overlap);
        let sensed = sensed.map(|(first, second, _)| (first, second, CollisionEventFlags::SENSOR));
        solid.chain(sensed).map(|(a, b, flags)| (CollisionEvent::Started(a, b, flags), None))
    }

    /// Brings back the bodies that the last step stopped and switched off, as their motion overflowed.
    pub fn revive(&mut self, mut each: impl FnMut(&RigidBody)) {
        for &handle in self.pipeline.0.0.quarantine().bodies() {
            self.bodies[handle].set_enabled(true);
            each(&self.bodies[handle]);
        }
    }
}

struct Collector<'a>(Mutex<&'a mut Vec<Collision>>);

impl EventHandler for Collector<'_> {
    fn handle_collision_event(
        &self,
        _: &RigidBodySet,
        colliders: &ColliderSet,
        event: CollisionEvent,
        pair: Option<&ContactPair>,
    ) {
        let touch = pair.filter(|_| event.started()).and_then(|pair| {
            let (manifold, contact) = pair.find_deepest_contact()?;
            let point = colliders.get(pair.collider1)?.position().transform_point(contact.local_p1);
            Some([point, manifold.data.normal])
        });
        self.0.lock().unwrap_or_else(PoisonError::into_inner).push((event, touch));
    }

    fn handle_contact_force_event(
        &self,
        _: Real,
        _: &RigidBodySet,
        _: &ColliderSet,
        _: &ContactPair,
        _: Real,
    ) {
    }

    fn handle_soft_body_tear_event(&self, _: &SoftBodySet, _: &SoftBodyTearEvent) {}
}
