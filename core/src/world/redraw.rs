//! A graphic gets part of its look from its ancestors: appearances, local tints, and the rig that poses
//! it. This tells renderers, mirrors and readers of graphics when one of those changes.

use super::{LocalTint, World, redraw_store::Redraws};
use crate::{
    base::{
        graphics::{Appearance, Graphic},
        id::{Audience, Entity},
    },
    ecs::component::AnyColumn,
};

impl World {
    /// An entity's `graphic` under its own and its ancestors' [`Appearance`]s. Unlike
    /// [`Drawn::graphic`](crate::drawing::Drawn::graphic), it depends on simulation state alone.
    #[inline]
    pub fn apparent_graphic(&self, entity: Entity, graphic: &Graphic) -> Graphic {
        let (mut apparent, all) = (*graphic, self.components.column::<Appearance>());
        if let Some(all) = all.filter(|all| !all.is_empty() && self.contains(entity)) {
            let lineage = self.scene.hierarchy.links().lineage(entity.index());
            lineage.filter_map(|node| all.get(node)).for_each(|it| it.apply(&mut apparent));
        }
        apparent
    }

    /// [`World::apparent_graphic`], under local tints too.
    #[inline]
    pub(super) fn drawn_graphic(&self, entity: Entity, graphic: &Graphic) -> Graphic {
        let mut drawn = self.apparent_graphic(entity, graphic);
        let tints = self.components.column::<LocalTint>();
        if let Some(tints) = tints.filter(|tints| !tints.is_empty() && self.contains(entity)) {
            let lineage = self.scene.hierarchy.links().lineage(entity.index());
            for LocalTint(tint) in lineage.filter_map(|node| tints.get(node)) {
                Appearance::new().with_tint(*tint).apply(&mut drawn);
            }
        }
        drawn
    }

    #[inline]
    pub(super) fn has_inherited_looks(&self) -> bool {
        self.components.column::<LocalTint>().is_some_and(|tints| !tints.is_empty())
            || self.components.column::<Appearance>().is_some_and(|all| !all.is_empty())
    }

    /// Notes that the graphics in the subtree of `top` may look otherwise.
    pub(crate) fn redraw_beneath(&mut self, top: u32) {
        self.redraws.tops.insert(top);
        self.redraws.count += 1;
    }

    /// Notes that a subtree has a new parent, from which it may get a look or a rig.
    #[inline]
    pub(super) fn redraw_relinked(&mut self, top: u32) {
        if self.has_inherited_looks() {
            self.redraw_beneath(top);
        } else if !self.scene.animation.rigs.is_empty() {
            self.redraws.relinked.insert(top);
            self.redraws.count += 1;
        }
    }

    /// [`World::redraw_relinked`] for the entities that a restore has given other parents.
    pub(crate) fn redraw_restored(&mut self) {
        while let Some(index) = self.scene.hierarchy.pop_relinked() {
            self.redraw_relinked(index);
        }
    }

    /// [`World::redraw_beneath`] for every entity with a local tint, around an edit of any links.
    pub(crate) fn redraw_tinted(&mut self) {
        if self.components.column::<LocalTint>().is_some_and(|tints| !tints.is_empty()) {
            for (top, _) in self.components.column_mut::<LocalTint>().iter() {
                self.redraws.tops.insert(top);
            }
            self.redraws.count += 1;
            self.send_redraws();
        }
    }

    /// 0 if every chunk's revision is up to date, and else a number that grows with each such edit.
    pub(super) fn unsent_redraws(&self) -> u64 {
        let Redraws { seen, tops, relinked, count, .. } = &self.redraws;
        let revision = self.components.column::<Appearance>().map_or(0, |all| all.values.revision);
        let is_sent = revision == *seen && tops.is_untouched() && relinked.is_untouched();
        if is_sent { 0 } else { revision + count }
    }

    /// Revises the graphics that have been noted, are under an appearance that has changed, or hang from
    /// other joints than before. No node is visited twice for one reason.
    pub(crate) fn send_redraws(&mut self) {
        if self.unsent_redraws() == 0 && !self.scene.hierarchy.any_reattached() {
            return;
        }
        let Redraws { reader, seen, tops, relinked, visited, .. } = &mut self.redraws;
        if self.components.column::<Appearance>().is_some() {
            let column = self.components.column_mut::<Appearance>();
            let reader = *reader.get_or_insert_with(|| column.add_reader(Audience::Frame));
            column.journal().take(reader, visited);
            tops.insert_all(visited);
            *seen = column.values.revision;
        }
        let (hierarchy, graphics) =
            (&mut self.scene.hierarchy, self.components.column_mut::<Graphic>());
        hierarchy.drain_reattached(|node| graphics.redraw(node));
        visited.clear();
        for (tops, only_skins) in [(tops, false), (relinked, true)] {
            for top in tops.iter() {
                let mut next = (hierarchy.is_alive(top) && !graphics.is_empty()).then_some(top);
                while let Some(node) = next {
                    if visited.contains(node) {
                        next = hierarchy.links().after_subtree(node, top);
                        continue;
                    }
                    visited.insert(node);
                    if !only_skins
                        || graphics.get(node).is_some_and(|graphic| graphic.skin.is_some())
                    {
                        graphics.redraw(node);
                    }
                    next = hierarchy.links().after(node, top);
                }
            }
            tops.clear();
        }
    }
}
