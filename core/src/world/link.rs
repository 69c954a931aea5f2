use serde::{Deserialize, Serialize};
use tierra_jobs::with_standard_floats;

use super::World;
use crate::{
    base::{graphics::Graphic, id::Entity},
    tree::{hierarchy::EntityError, storage::InvariantError},
};

/// What stays the same when an entity gets another parent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Keep {
    /// Its local transform, so it moves with the change.
    Local,
    /// Its world transform, so it stays where it is. That is refused if it would take shear.
    ///
    /// What is playing no longer drives the parts of the transform that this changes. A rig's joint
    /// is left alone by all clips, until it is [released](World::release_joint) or put back under
    /// its parent with [`Keep::Local`].
    World,
}

impl World {
    /// Makes the root `child` the last child of `parent`, keeping its local transform. Does nothing
    /// if it is a child of `parent` already, and is refused if it has another parent.
    pub fn add_child(&mut self, parent: Entity, child: Entity) -> Result<(), EntityError> {
        self.scene.hierarchy.index(parent)?;
        match self.parent(child) {
            Some(other) if other != parent => Err(EntityError::HasParent { child, parent: other }),
            _ => self.reparent(child, parent, Keep::Local),
        }
    }

    /// Makes `child` the last child of `parent`, whichever parent it had. Does nothing if it is a
    /// child of `parent` already.
    pub fn reparent(
        &mut self,
        child: Entity,
        parent: Entity,
        keep: Keep,
    ) -> Result<(), EntityError> {
        self.scene.hierarchy.check_link(child, parent)?;
        if self.strict_linking
            && let Some(&bare) = [parent, child].iter().find(|&&e| self.get::<Graphic>(e).is_none())
        {
            return Err(EntityError::NoGraphic(bare));
        }
        self.relink(child, Some(parent), keep)
    }

    /// Makes `child` a root.
    pub fn detach(&mut self, child: Entity, keep: Keep) -> Result<(), EntityError> {
        self.scene.hierarchy.index(child)?;
        self.relink(child, None, keep)
    }

    /// Makes all children of `parent` roots, or none if one of them is refused.
    pub fn detach_children(&mut self, parent: Entity, keep: Keep) -> Result<(), EntityError> {
        self.scene.hierarchy.index(parent)?;
        if keep == Keep::World {
            // A cosmetic child must not decide whether the simulation's request succeeds.
            let mut children =
                self.children(parent).filter(|c| c.is_cosmetic() == parent.is_cosmetic());
            let (hierarchy, poses) = (&self.scene.hierarchy, self.poses());
            children
                .try_for_each(|child| hierarchy.local_in_place(child, None, &poses).map(drop))?;
        }
        while let Some(child) = { self.children(parent).next() } {
            self.relink(child, None, keep).or_else(|_| self.relink(child, None, Keep::Local))?;
        }
        Ok(())
    }

    /// Shows or hides an entity. Hiding it hides everything beneath it.
    pub fn set_visible(&mut self, entity: Entity, visible: bool) -> Result<(), EntityError> {
        let index = self.scene.hierarchy.index(entity)?;
        self.scene.hierarchy.set_hidden(index, !visible);
        Ok(())
    }

    /// Checks that the tree's ids, links, storage and visibility agree with each other, for tests.
    /// It reads every node. An error is a fault of the engine, never of the game.
    pub fn check_invariants(&self) -> Result<(), InvariantError> {
        let is_in_rig = |entity| self.place_in_rig(entity).is_some();
        with_standard_floats(|| self.scene.hierarchy.check(&self.poses(), &is_in_rig))
    }

    /// Has [`World::add_child`] and [`World::reparent`] refuse entities that have no [`Graphic`].
    pub fn set_strict_linking(&mut self, strict: bool) {
        self.strict_linking = strict;
    }

    fn relink(
        &mut self,
        child: Entity,
        parent: Option<Entity>,
        keep: Keep,
    ) -> Result<(), EntityError> {
        let new_parent = parent.map(Entity::index);
        if self.scene.hierarchy.links().parent(child.index()) == new_parent {
            return Ok(());
        }
        if keep == Keep::World {
            let local = self.scene.hierarchy.local_in_place(child, parent, &self.poses())?;
            let before = self.transform(child)?;
            self.set_transform(child, local)?;
            self.player().hold_against_playbacks(child, before, local);
        } else {
            self.player().rejoin_clips(child, parent);
            let hierarchy = &self.scene.hierarchy;
            if hierarchy.is_interpolating()
                && hierarchy.would_move(child.index(), new_parent, &self.poses())
            {
                self.scene.hierarchy.mark_jump(child.index());
            }
        }
        self.scene.hierarchy.relink(child.index(), new_parent);
        self.redraw_relinked(child.index());
        Ok(())
    }
}
