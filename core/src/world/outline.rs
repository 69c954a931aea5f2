//! Steps through the hierarchy in either direction, for tools that show a part of it.

use std::ops::Deref;

use crate::{
    base::id::Entity,
    tree::hierarchy::{NONE, Roots},
    world::{World, scene::Scene},
};

/// A world's roots, and each entity's neighbours among its siblings: see [`World::outline`].
///
/// Roots are siblings of each other, in the order of their indices. It dereferences to the
/// [`Scene`], and likewise answers `None` about a despawned entity.
#[derive(Clone, Copy)]
pub struct Outline<'w> {
    scene: &'w Scene,
    roots: &'w Roots,
}

impl World {
    /// The hierarchy as a tree view needs it. The first call finds the roots, and later ones cost
    /// what has been spawned, despawned or linked since.
    ///
    /// ```
    /// use tierra_core::{Transform, World};
    ///
    /// let mut world = World::new();
    /// let ship = world.spawn(Transform::IDENTITY)?;
    /// let turret = world.spawn_child(ship, Transform::IDENTITY)?;
    /// let rock = world.spawn(Transform::IDENTITY)?;
    /// let outline = world.outline();
    /// assert!(outline.roots().eq([ship, rock]));
    /// assert_eq!(outline.previous_sibling(rock), Some(ship));
    /// assert_eq!(outline.last_child(ship), Some(turret));
    /// # Ok::<(), tierra_core::EntityError>(())
    /// ```
    pub fn outline(&mut self) -> Outline<'_> {
        self.roots.update(&mut self.scene.hierarchy);
        Outline { scene: &self.scene, roots: &self.roots }
    }
}

impl<'w> Outline<'w> {
    /// How many entities have no parent.
    pub fn root_count(self) -> usize {
        self.roots.count()
    }

    /// The entities that have no parent.
    pub fn roots(self) -> impl Iterator<Item = Entity> + 'w {
        std::iter::successors(self.root_from(0), move |root| self.root_from(root.index() + 1))
    }

    /// The first root whose [index](Entity::index) is at least this.
    pub fn root_from(self, index: u32) -> Option<Entity> {
        self.entity(self.roots.first_from(index))
    }

    /// The last of [`Outline::roots`].
    pub fn last_root(self) -> Option<Entity> {
        self.entity(self.roots.last_before(NONE))
    }

    /// The last of [`Scene::children`].
    pub fn last_child(self, entity: Entity) -> Option<Entity> {
        self.entity(self.hierarchy.links().last_child(self.index(entity)?))
    }

    /// What follows an entity among its parent's children, or among the roots.
    pub fn next_sibling(self, entity: Entity) -> Option<Entity> {
        let (index, links) = (self.index(entity)?, self.hierarchy.links());
        self.entity(match links.parent(index) {
            Some(_) => links.next_sibling(index),
            None => self.roots.first_from(index + 1),
        })
    }

    /// What precedes an entity among its parent's children, or among the roots.
    pub fn previous_sibling(self, entity: Entity) -> Option<Entity> {
        let (index, links) = (self.index(entity)?, self.hierarchy.links());
        self.entity(match links.parent(index) {
            Some(_) => links.previous_sibling(index),
            None => self.roots.last_before(index),
        })
    }

    fn entity(self, index: Option<u32>) -> Option<Entity> {
        index.map(|index| self.hierarchy.entity(index))
    }
}

impl Deref for Outline<'_> {
    type Target = Scene;

    fn deref(&self) -> &Scene {
        self.scene
    }
}
