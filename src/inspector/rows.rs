//! Which rows of the hierarchy are in view.
//!
//! The view hangs on its first row and not on a count of rows, so a frame follows only as many links
//! as it shows, however large the world is and however much of it changes.

use std::collections::HashSet;

use tierra_core::{Entity, Outline};

#[derive(Default)]
pub(super) struct Rows {
    unfolded: HashSet<Entity>,
    top: Option<Entity>,
    shown: Vec<Entity>,
}

impl Rows {
    pub fn shown(&self) -> &[Entity] {
        &self.shown
    }

    pub fn is_unfolded(&self, entity: Entity) -> bool {
        self.unfolded.contains(&entity)
    }

    pub fn toggle(&mut self, entity: Entity) {
        if !self.unfolded.remove(&entity) {
            self.unfolded.insert(entity);
        }
    }

    /// Unfolds all above an entity and, unless it is in view, puts it in the middle of `room` rows.
    pub fn reveal(&mut self, outline: Outline<'_>, entity: Entity, room: usize) {
        self.unfolded.retain(|&entity| outline.contains(entity));
        self.unfolded.extend(outline.ancestors(entity));
        self.update(outline, 0, room);
        if outline.contains(entity) && !self.shown.contains(&entity) {
            self.top = Some(entity);
            self.update(outline, -(room as isize / 2), room);
        }
    }

    pub fn go_to_start(&mut self, outline: Outline<'_>) {
        self.top = outline.roots().next();
    }

    pub fn go_to_end(&mut self, outline: Outline<'_>) {
        self.top = outline.last_root().map(|root| self.last_beneath(outline, root));
    }

    /// Scrolls down by so many rows, and finds those that fill `room`.
    pub fn update(&mut self, outline: Outline<'_>, down: isize, room: usize) {
        let mut shown = std::mem::take(&mut self.shown);
        let survivor = self.top.iter().chain(&shown).copied().find(|&row| outline.contains(row));
        let near = || outline.root_from(self.top.map_or(0, Entity::index));
        let top = survivor.or_else(near).or_else(|| outline.last_root());
        let top = match down {
            0.. => self.downwards(outline, top).take(down.unsigned_abs() + 1).last(),
            _ => self.upwards(outline, top).take(down.unsigned_abs() + 1).last(),
        };
        shown.clear();
        shown.extend(self.downwards(outline, top).take(room));
        // The last row stops at the bottom.
        let below = shown.len();
        shown.extend(self.upwards(outline, top).skip(1).take(room - below));
        shown[below..].reverse();
        shown.rotate_left(below);
        (self.top, self.shown) = (shown.first().copied().or(top), shown);
    }

    fn downwards(
        &self,
        outline: Outline<'_>,
        from: Option<Entity>,
    ) -> impl Iterator<Item = Entity> {
        std::iter::successors(from, move |&row| {
            let child = outline.children(row).next().filter(|_| self.is_unfolded(row));
            let mut lineage = std::iter::once(row).chain(outline.ancestors(row));
            child.or_else(|| lineage.find_map(|entity| outline.next_sibling(entity)))
        })
    }

    fn upwards(&self, outline: Outline<'_>, from: Option<Entity>) -> impl Iterator<Item = Entity> {
        std::iter::successors(from, move |&row| match outline.previous_sibling(row) {
            Some(sibling) => Some(self.last_beneath(outline, sibling)),
            None => outline.parent(row),
        })
    }

    fn last_beneath(&self, outline: Outline<'_>, mut row: Entity) -> Entity {
        while let Some(child) = outline.last_child(row).filter(|_| self.is_unfolded(row)) {
            row = child;
        }
        row
    }
}

#[cfg(test)]
mod tests {
    use tierra_core::{Keep, Random, Snapshot, Transform, World};

    use super::*;

    /// Every row, by a plain walk of the whole world.
    fn all_rows(world: &World, rows: &Rows) -> Vec<Entity> {
        let entities = world.query::<Entity, ()>().unwrap();
        let roots = entities.iter().filter(|&entity| world.parent(entity).is_none());
        let all = roots.flat_map(|root| std::iter::once(root).chain(world.descendants(root)));
        all.filter(|&entity| world.ancestors(entity).all(|above| rows.is_unfolded(above))).collect()
    }

    #[test]
    fn the_rows_are_those_of_a_plain_walk_through_random_edits_and_restores() {
        let (mut world, mut rows, mut random) = (World::new(), Rows::default(), Random::new(5));
        let mut made = vec![world.spawn(Transform::IDENTITY).unwrap()];
        let mut saved = Snapshot::new();
        world.snapshot(&mut saved).unwrap();
        for round in 0..1500 {
            let [a, b] = [(); 2].map(|()| made[made.len() - 1 - random.below(made.len().min(40))]);
            // Edits of dead entities are refused, which changes nothing.
            match random.below(24) {
                0..4 => made.extend(world.spawn(Transform::IDENTITY)),
                4..10 => made.extend(world.spawn_child(a, Transform::IDENTITY)),
                10..13 => made.extend(world.spawn_cosmetic(Some(a), Transform::IDENTITY)),
                13 => drop(world.despawn(a)),
                14 => drop(world.reparent(a, b, Keep::Local)),
                15 => drop(world.detach(a, Keep::Local)),
                16 => world.snapshot(&mut saved).unwrap(),
                17 => world.restore(&saved).unwrap(),
                _ => rows.toggle(a),
            }
            let (all, room, down) = (all_rows(&world, &rows), 7, random.below(30));
            let outline = world.outline();
            let roots = all.iter().filter(|&&row| outline.parent(row).is_none());
            assert_eq!(outline.root_count(), roots.count(), "round {round}");
            let (room_used, last_start) = (room.min(all.len()), all.len().saturating_sub(room));
            rows.go_to_start(outline);
            rows.update(outline, down as isize, room);
            assert_eq!(rows.shown(), &all[down.min(last_start)..][..room_used], "round {round}");
            rows.go_to_end(outline);
            rows.update(outline, 0, room);
            rows.update(outline, -(down as isize), room);
            assert_eq!(rows.shown(), &all[last_start.saturating_sub(down)..][..room_used]);
        }
    }

    #[test]
    fn the_view_stays_in_place_when_its_rows_are_despawned() {
        let (mut world, mut rows) = (World::new(), Rows::default());
        let roots: Vec<_> = (0..100).map(|_| world.spawn(Transform::IDENTITY).unwrap()).collect();
        rows.reveal(world.outline(), roots[50], 4);
        assert_eq!(rows.shown(), &roots[48..52]);
        world.despawn_all(&roots[40..60]).unwrap();
        rows.update(world.outline(), 0, 4);
        assert_eq!(rows.shown(), &roots[60..64]);
    }
}
