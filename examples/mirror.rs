//! A host with a scene graph of its own keeps it in step with a world from the change feed, and
//! checks after every frame that the two agree.

use std::{collections::HashMap, error::Error, time::Duration};

use tierra_core::{Change, Mirror, glam::Affine3A, prelude::*};

#[derive(Default)]
struct Node {
    parent: Option<Entity>,
    transform: Affine3A,
}

/// Stands for another engine's retained tree.
#[derive(Default)]
struct Host {
    nodes: HashMap<Entity, Node>,
}

impl Host {
    fn apply(&mut self, change: Change) -> Option<()> {
        match change {
            Change::GraphicSet(entity, _) => _ = self.nodes.entry(entity).or_default(),
            Change::Reparented(entity, parent) => self.nodes.get_mut(&entity)?.parent = parent,
            Change::Moved(entity, transform) => self.nodes.get_mut(&entity)?.transform = transform,
            Change::GraphicRemoved(entity) | Change::Despawned(entity) => {
                _ = self.nodes.remove(&entity)?
            }
            _ => (),
        }
        Some(())
    }

    fn world_transform(&self, entity: Entity) -> Option<Affine3A> {
        let node = self.nodes.get(&entity)?;
        let above =
            node.parent.map_or(Some(Affine3A::IDENTITY), |parent| self.world_transform(parent));
        Some(above? * node.transform)
    }

    fn check(&self, world: &World) -> Result<(), Box<dyn Error>> {
        let drawn = world.query_all::<(Entity, &Graphic)>();
        for (entity, _) in &drawn {
            let mirrored = self.world_transform(entity).ok_or("a node is missing")?;
            if !mirrored.abs_diff_eq(world.world_transform(entity)?, 1e-3) {
                return Err(format!("the node of {entity} is misplaced").into());
            }
        }
        Ok((drawn.count() == self.nodes.len()).then_some(()).ok_or("a node was not freed")?)
    }
}

/// Spawns one entity, and edits another at random.
fn edit(world: &mut World, random: &mut Random, graphic: Graphic) -> Result<(), Box<dyn Error>> {
    let mut place = || Transform::from_xyz(random.unit(), random.unit(), random.unit());
    let (here, there) = (place(), place());
    let new = world.spawn(here)?;
    let all: Vec<Entity> = world.query_all::<Entity>().iter().collect();
    let [some, other] = [(); 2].map(|()| all[random.below(all.len())]);
    let is_cycle = some == other || world.ancestors(other).any(|above| above == some);
    match random.below(12) {
        0..3 => world.insert(some, graphic)?,
        3..5 => world.insert(new, graphic)?,
        5 => _ = world.remove::<Graphic>(some)?,
        6..10 if !is_cycle => world.reparent(some, other, Keep::Local)?,
        10 => world.despawn(some)?,
        _ => world.set_transform(some, there)?,
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let (mut world, mut host, mut random) = (World::new(), Host::default(), Random::new(1));
    let cube = Graphic::new(world.assets_mut().insert("cube", Mesh::cube()));
    let (mut mirror, mut changes) = (Mirror::new(&mut world), 0);
    for _ in 0..200 {
        (0..10).try_for_each(|_| edit(&mut world, &mut random, cube))?;
        world.frame(Duration::from_millis(16)).check()?;
        for &change in mirror.poll(&mut world) {
            host.apply(change).ok_or("the feed named a node that does not exist")?;
            changes += 1;
        }
        host.check(&world)?;
    }
    let (nodes, entities) = (host.nodes.len(), world.len());
    println!("{changes} changes kept {nodes} nodes in step with {entities} entities");
    Ok(())
}
