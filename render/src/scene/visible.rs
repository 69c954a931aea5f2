//! What one viewpoint sees of one chunk, grouped by batch.

use std::ops::Range;

use tierra_core::{Assets, LodMetric, Mesh};

use super::{
    cull::{Sphere, Viewpoint},
    items::Items,
    kinds::{BatchKey, Kind},
};

/// An item whose primitives are drawn from far to near.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Blended {
    pub depth: f32,
    pub item: u16,
    /// Index into [`VisibleList::blended_batches`].
    pub batch: u16,
}

#[derive(Default)]
pub(super) struct VisibleList {
    /// Whether the list differs from the frame before.
    pub changed: bool,
    /// The items that can be drawn in any order, batch by batch.
    pub items: Vec<u16>,
    /// Each batch's range in `items`.
    pub runs: Vec<(BatchKey, Range<usize>)>,
    pub blended: Vec<Blended>,
    /// Each batch, and whether one draw call can take several of its instances without
    /// disturbing their order.
    pub blended_batches: Vec<(BatchKey, bool)>,
    /// How many items the view draws.
    pub count: usize,
    /// Each drawn item, its slot (twice its batch, plus 1 if mirrored) and its depth, if sorted.
    chosen: Vec<(u16, u32, f32)>,
    is_shadow: bool,
    /// For each slot, where its next item goes in `items`, or its index in `blended_batches`.
    slots: Vec<Slot>,
}

#[derive(Clone, Copy, Default)]
struct Slot {
    next: usize,
    blended: u16,
}

impl VisibleList {
    pub fn fill(
        &mut self,
        in_view: impl Iterator<Item = usize>,
        items: &Items,
        view: &Viewpoint,
        assets: &Assets,
    ) {
        let kinds = &items.kinds;
        let mut count = 0;
        in_view.for_each(|item| {
            let look = &items.looks[item];
            if !look.layers.intersects(view.layers) || view.is_shadow && !look.casts_shadow {
                return;
            }
            let kind = &kinds.kinds[usize::from(items.kind_indices[item])];
            let level = match kind.mesh.filter(|_| kind.levels.len() > 1) {
                Some(mesh) => level_of_detail(assets.get(mesh), kind, items.sphere(item), view),
                None => 0,
            };
            let Some(batch) = kinds.levels[kind.levels.start + level] else { return };
            let needs = kinds.batches[batch as usize].1;
            if view.is_shadow && !needs.casts_shadow {
                return;
            }
            let mirrored = look.mirrored && needs.one_sided && !view.is_shadow;
            let depth = match needs.sorted > 0 && !view.is_shadow {
                true => view.forward.dot(items.sphere(item).center - view.eye),
                false => 0.0,
            };
            let choice = (item as u16, batch * 2 + u32::from(mirrored), depth);
            if self.chosen.get(count) != Some(&choice) {
                self.chosen.truncate(count);
                self.chosen.push(choice);
                self.changed = true;
            }
            count += 1;
        });
        self.changed |= (count, view.is_shadow) != (self.count, self.is_shadow);
        (self.count, self.is_shadow) = (count, view.is_shadow);
        self.chosen.truncate(count);
        if self.changed {
            self.group(items);
        }
    }

    /// A counting sort of `chosen` by slot.
    fn group(&mut self, items: &Items) {
        let batches = &items.kinds.batches;
        self.slots.clear();
        self.slots.resize(batches.len() * 2, Slot::default());
        self.chosen.iter().for_each(|&(_, slot, _)| self.slots[slot as usize].next += 1);

        self.runs.clear();
        self.blended.clear();
        self.blended_batches.clear();
        let mut end = 0;
        for (index, slot) in self.slots.iter_mut().enumerate().filter(|(_, slot)| slot.next > 0) {
            let (key, needs) = batches[index / 2];
            let key = BatchKey { mirrored: index % 2 == 1, ..key };
            if needs.unsorted {
                self.runs.push((key, end..end + slot.next));
                (slot.next, end) = (end, end + slot.next);
            }
            if needs.sorted > 0 && !self.is_shadow {
                slot.blended = self.blended_batches.len() as u16;
                self.blended_batches.push((key, needs.sorted == 1));
            }
        }

        self.items.resize(end, 0);
        for &(item, slot, depth) in &self.chosen {
            let (needs, slot) = (batches[slot as usize / 2].1, &mut self.slots[slot as usize]);
            if needs.unsorted {
                self.items[slot.next] = item;
                slot.next += 1;
            }
            if needs.sorted > 0 && !self.is_shadow {
                self.blended.push(Blended { depth, item, batch: slot.blended });
            }
        }
    }
}

/// 0 for the base mesh, else 1 more than the index of the level.
fn level_of_detail(mesh: Option<&Mesh>, kind: &Kind, sphere: Sphere, view: &Viewpoint) -> usize {
    let Some(mesh) = mesh else { return 0 };
    let distance = sphere.center.distance(view.eye);
    let measure = match mesh.lod_metric() {
        LodMetric::ScreenCoverage => {
            let radius = sphere.radius * kind.base_radius_share;
            let apparent = if view.perspective { radius / distance } else { radius };
            apparent * apparent * view.unit_coverage
        }
        _ => distance,
    };
    mesh.select_lod(measure).map_or(0, |index| index + 1)
}
