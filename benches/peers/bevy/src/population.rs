use bevy_ecs::{prelude::*, query::QueryFilter, schedule::SingleThreadedExecutor};
use bevy_math::Vec3;
use tierra_workloads::{Case, Member, Payload, Population, for_each_kind};

#[derive(Component)]
struct Position(Vec3);

#[derive(Component)]
struct Velocity(Vec3);

/// The velocity of the variant `sparse`, which is quicker to add and remove, and slower to visit.
#[derive(Component)]
#[component(storage = "SparseSet")]
struct SparseVelocity(Vec3);

#[derive(Component)]
struct Cargo<T: Send + Sync + 'static>(T);

#[derive(Component)]
struct Kind<const N: usize>;

pub struct BevyPopulation {
    world: World,
    systems: Schedule,
    movers: QueryState<(&'static mut Position, &'static Velocity)>,
    positions: QueryState<&'static Position>,
    by_slices: bool,
    is_sparse: bool,
}

fn advance<F: QueryFilter + bevy_ecs::query::ArchetypeFilter, const SLICES: bool>(
    mut movers: Query<(&mut Position, &Velocity), F>,
) {
    if !SLICES {
        return movers.iter_mut().for_each(|(mut position, velocity)| position.0 += velocity.0);
    }
    for (mut positions, velocities) in movers.contiguous_iter_mut().expect("table components") {
        for (position, velocity) in positions.bypass_change_detection().iter_mut().zip(velocities) {
            position.0 += velocity.0;
        }
    }
}

impl BevyPopulation {
    pub fn new(case: &Case) -> Self {
        let (mut world, mut systems, by_slices) =
            (World::new(), Schedule::default(), case.has("slices"));
        systems.set_executor(SingleThreadedExecutor::new());
        macro_rules! add {
            ($($n:literal)*) => {{$(
                match by_slices {
                    true => systems.add_systems(advance::<With<Kind<$n>>, true>),
                    false => systems.add_systems(advance::<With<Kind<$n>>, false>),
                };
            )*}};
        }
        for_each_kind!(add);
        let (movers, positions) = (world.query(), world.query());
        BevyPopulation {
            world,
            systems,
            movers,
            positions,
            by_slices,
            is_sparse: case.has("sparse"),
        }
    }
}

impl Population for BevyPopulation {
    fn spawn(&mut self, members: &[Member], out: &mut Vec<u64>) {
        let own = |member: &Member| (Position(member.position.into()), Cargo(Payload::default()));
        if !self.is_sparse && members.iter().all(|it| it.velocity.is_some() && it.kind.is_none()) {
            let bundle = |it: &Member| (own(it), Velocity(it.velocity.unwrap_or_default().into()));
            return out
                .extend(self.world.spawn_batch(members.iter().map(bundle)).map(Entity::to_bits));
        }
        for member in members {
            let mut entity = match member.velocity.map(Vec3::from) {
                Some(velocity) if self.is_sparse => {
                    self.world.spawn((own(member), SparseVelocity(velocity)))
                }
                Some(velocity) => self.world.spawn((own(member), Velocity(velocity))),
                None => self.world.spawn(own(member)),
            };
            macro_rules! mark {
                ($($n:literal)*) => {
                    match member.kind {
                        $(Some($n) => _ = entity.insert(Kind::<$n>),)*
                        _ => {}
                    }
                };
            }
            for_each_kind!(mark);
            out.push(entity.id().to_bits());
        }
    }

    fn spawn_small(&mut self, members: &[([f32; 3], [f32; 3])], out: &mut Vec<u64>) {
        let bundle = |&(position, velocity): &([f32; 3], [f32; 3])| {
            (Position(position.into()), Velocity(velocity.into()), Cargo(0_u32))
        };
        out.extend(self.world.spawn_batch(members.iter().map(bundle)).map(Entity::to_bits));
    }

    fn despawn(&mut self, entities: &[u64]) {
        entities.iter().for_each(|&entity| _ = self.world.despawn(Entity::from_bits(entity)));
    }

    fn set_velocities(&mut self, edits: &[(u64, Option<[f32; 3]>)]) {
        for &(entity, velocity) in edits {
            let mut entity = self.world.entity_mut(Entity::from_bits(entity));
            match (velocity, self.is_sparse) {
                (Some(velocity), false) => entity.insert(Velocity(velocity.into())),
                (Some(velocity), true) => entity.insert(SparseVelocity(velocity.into())),
                (None, false) => entity.remove::<Velocity>(),
                (None, true) => entity.remove::<SparseVelocity>(),
            };
        }
    }

    fn settle(&mut self) {
        self.world.clear_trackers();
    }

    fn advance(&mut self) {
        if self.is_sparse {
            let mut movers = self.world.query::<(&mut Position, &SparseVelocity)>();
            let movers = movers.iter_mut(&mut self.world);
            return movers.for_each(|(mut position, velocity)| position.0 += velocity.0);
        }
        let movers = self.movers.query_mut(&mut self.world);
        if self.by_slices { advance::<(), true>(movers) } else { advance::<(), false>(movers) }
    }

    fn run_systems(&mut self) {
        self.systems.run(&mut self.world);
    }

    fn read(&mut self, entities: &[u64], out: &mut [[f32; 3]]) {
        let positions = self.positions.query(&self.world);
        for (&entity, out) in entities.iter().zip(out) {
            *out = positions.get(Entity::from_bits(entity)).expect("it lives").0.into();
        }
    }

    fn position(&self, entity: u64) -> Option<[f32; 3]> {
        Some(self.world.get::<Position>(Entity::from_bits(entity))?.0.into())
    }
}
