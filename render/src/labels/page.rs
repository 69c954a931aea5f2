//! One job's share of the labels of one kind: those of one page of ids.
//!
//! A label has quads, which say what it looks like, and a *spot*, which says where it is. Moving it, fading it or filling
//! a bar changes only its spot.

use std::ops::Range;

use tierra_core::{
    Entity, World,
    addon::{Components, ID_PAGE, PageMask, bits},
    drawing::{Drawn, DrawnChanges, DrawnGroup},
    glam::{Affine3A, Vec3, Vec4},
};

use super::quad::{Label, Paint, Quad};
use crate::{AnchorSpace, bounds::GROUP};

/// The level of a spot that is not drawn.
const HIDDEN: f32 = -1.0;

/// Some rows of a buffer, and room for a few more.
#[derive(Default)]
pub(super) struct Stretch<T> {
    pub items: Vec<T>,
    pub room: Range<usize>,
    /// The positions, in `items` or past their end, of what the GPU lacks.
    pub unsent: Range<usize>,
}

impl<T> Stretch<T> {
    #[inline]
    fn touch(&mut self, range: Range<usize>) {
        self.unsent = if self.unsent.is_empty() {
            range
        } else {
            self.unsent.start.min(range.start)..self.unsent.end.max(range.end)
        };
    }
}

pub(super) struct Quads {
    pub paint: Paint,
    pub stretch: Stretch<Quad>,
    /// How many have been written since the page began to be read.
    written: usize,
}

/// What placing a label needs to know of it.
#[derive(Clone, Copy)]
struct Holder {
    /// Its offset, or its place on the screen; and its level.
    offset: Vec4,
    row: u16,
    is_on_screen: bool,
    is_flat: bool,
}

#[derive(Default)]
pub(super) struct Page {
    pub number: usize,
    /// That of the components that it was made from. `None` to make it again.
    pub revision: Option<u64>,
    pub is_stale: bool,
    pub quads: Vec<Quads>,
    /// A row of position and level for each label, and after that of a flat one its X and Y axes.
    pub spots: Stretch<Vec4>,
    /// The labels that the source lacked something for.
    pub wanting: Vec<u32>,
    occupied: PageMask,
    /// Those that any pose may move.
    on_demand: PageMask,
    /// In the order of their places.
    holders: Vec<Holder>,
    /// By place, in the groups that have a label.
    entities: Vec<Entity>,
    scratch: Vec<Quad>,
}

impl Page {
    pub fn new(number: usize) -> Self {
        Self { number, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.occupied.is_empty() && !self.is_stale
    }

    /// The places that [`Page::update`] has to look at.
    pub fn due(&self, changes: &DrawnChanges) -> PageMask {
        let moved =
            if changes.many_moved { &PageMask::FULL } else { changes.moved.page(self.number) };
        let posed = if changes.any_motion { &self.on_demand } else { &PageMask::EMPTY };
        if self.is_stale { PageMask::FULL } else { moved.or(posed).and(&self.occupied) }
    }

    /// It stays stale if anything is wanting.
    pub fn update<L: Label>(&mut self, world: &World, source: &L::Source, changes: &DrawnChanges) {
        let (due, since) = (self.due(changes), changes.since.filter(|_| !self.is_stale));
        if self.is_stale {
            self.read::<L>(world, source);
            self.is_stale = !self.wanting.is_empty();
        }
        if !due.is_empty() {
            self.place(world, &due, since);
        }
    }

    fn read<L: Label>(&mut self, world: &World, source: &L::Source) {
        let all = Components::<L>::of(world);
        self.occupied = *all.page(self.number);
        self.holders.clear();
        self.wanting.clear();
        self.quads.iter_mut().for_each(|quads| quads.written = 0);
        self.entities.resize(ID_PAGE, Entity::NONE);
        let (mut last, mut rows): (Option<(&L, usize)>, _) = (None, 0);
        for at in self.occupied.places() {
            let index = (self.number * ID_PAGE + at) as u32;
            let Some((entity, label)) = all.get_with_entity(index) else {
                self.occupied.set(at, false);
                continue;
            };
            if !last.is_some_and(|(before, _)| label.looks_like(before)) {
                self.scratch.clear();
                let paint = label.quads(source, &mut self.scratch);
                self.wanting.extend(paint.is_none().then_some(index));
                last = Some((label, self.position_of(paint.flatten())));
            }
            if let Some((_, position)) = last {
                self.scratch.iter().for_each(|quad| self.quads[position].write(quad.shifted(rows)));
            }
            let holder = Holder::new(label, rows as u16);
            rows += if holder.is_flat { 3 } else { 1 };
            self.holders.push(holder);
            self.entities[at] = entity;
        }
        self.quads.iter_mut().for_each(Quads::finish);
        self.spots.items.resize(rows as usize, Vec4::ZERO);
    }

    fn position_of(&mut self, paint: Paint) -> usize {
        self.quads.iter().position(|quads| quads.paint == paint).unwrap_or_else(|| {
            self.quads.push(Quads { paint, stretch: Stretch::default(), written: 0 });
            self.quads.len() - 1
        })
    }

    fn place(&mut self, world: &World, due: &PageMask, since: Option<u64>) {
        let (mut found, mut rest) = (DrawnGroup::default(), &self.holders[..]);
        for group in 0..ID_PAGE / GROUP {
            let (occupied, holders);
            occupied = self.occupied.group(group);
            (holders, rest) = rest.split_at(occupied.count_ones() as usize);
            if occupied & due.group(group) == 0 {
                continue;
            }
            Drawn::of(world).group(
                &self.entities[group * GROUP..][..GROUP],
                occupied,
                since,
                &mut found,
            );
            self.on_demand.set_group(group, found.changed, found.on_demand);
            for (lane, holder) in bits(occupied.into()).map(|lane| lane % GROUP).zip(holders) {
                if found.changed >> lane & 1 == 1 {
                    holder.place(&found, lane, &mut self.spots.items);
                }
            }
            if found.changed != 0 {
                let end = rest.first().map_or(self.spots.items.len(), |next| next.row.into());
                self.spots.touch(holders[0].row.into()..end);
            }
        }
    }
}

impl Quads {
    #[inline]
    fn write(&mut self, quad: Quad) {
        let (at, stretch) = (self.written, &mut self.stretch);
        self.written += 1;
        match stretch.items.get_mut(at) {
            Some(old) if *old == quad => return,
            Some(old) => *old = quad,
            None => stretch.items.push(quad),
        }
        stretch.touch(at..at + 1);
    }

    fn finish(&mut self) {
        if self.written < self.stretch.items.len() {
            self.stretch.touch(self.written..self.stretch.items.len());
            self.stretch.items.truncate(self.written);
        }
    }
}

impl Holder {
    #[inline]
    fn new(label: &impl Label, row: u16) -> Self {
        let (anchor, level) = (label.anchor(), label.level());
        let level = if level > 0.0 { level.min(1.0) } else { 0.0 };
        let (offset, is_on_screen) = match anchor.space {
            AnchorSpace::Screen(at) => (at.extend(0.0), true),
            _ => (anchor.offset, false),
        };
        Self {
            offset: offset.extend(level),
            row,
            is_on_screen,
            is_flat: anchor.space == AnchorSpace::Flat,
        }
    }

    #[inline]
    fn place(&self, found: &DrawnGroup, lane: usize, spots: &mut [Vec4]) {
        let (row, float) = (usize::from(self.row), |at: usize| found.floats[at][lane]);
        if found.visible >> lane & 1 == 0 {
            spots[row] = Vec4::W * HIDDEN;
        } else if self.is_on_screen {
            spots[row] = self.offset;
        } else if self.is_flat {
            let matrix = Affine3A::from_cols_array(&std::array::from_fn(float));
            spots[row] = matrix.transform_point3(self.offset.truncate()).extend(self.offset.w);
            spots[row + 1] = matrix.x_axis.extend(0.0);
            spots[row + 2] = matrix.y_axis.extend(0.0);
        } else {
            spots[row] = Vec3::new(float(9), float(10), float(11)).extend(0.0) + self.offset;
        }
    }
}
