//! The CPU's side of drawing: telling the GPU what has changed. It makes no GPU call.
//!
//! Each page of the world's ids is one job. An entity that draws has a matrix, and a *seat* for each of its
//! [pieces](crate::catalog::Piece). A rig's root draws all that the rig's pose moves.

mod describe;
mod frame;
mod guests;
mod look;
mod motion;
mod page;
mod parts;
mod posing;
mod record;
mod seating;
mod sorted;
mod survey;

pub(crate) use page::Page;
pub(crate) use seating::{PACK, Run};
pub(crate) use sorted::{DrawId, Sorted};
use tierra_core::{
    Sprite, World,
    addon::{Components, ID_PAGE},
    drawing::{Drawn, DrawnChanges, WorldId},
};

use self::{frame::Frame, guests::Guests};
use crate::{RenderError, ShaderValues, catalog::Catalog, sight::Sight};

/// A scene of fewer triangles is quick to draw in full, and gets no levels from the renderer.
const LEAST_SIMPLIFIED: u64 = 250_000;
/// About how long it takes to see whether a graphic has changed.
const NANOS_TO_SURVEY: usize = 30;

pub(crate) struct Scene {
    pub catalog: Catalog,
    /// Ascending.
    pub pages: Vec<Page>,
    /// Whether the levels that the renderer makes are drawn.
    pub uses_made_levels: bool,
    /// Runs, pieces or areas have changed, so that the GPU's tables must be made again.
    pub is_rearranged: bool,
    pub has_glass: bool,
    /// Those that the last update went by.
    pub changes: DrawnChanges,
    guests: Guests,
    /// That of the shader values, and whether the last update saw it change.
    values: (u64, bool),
    /// `None` to start afresh.
    world: Option<WorldId>,
    sights: Vec<Sight>,
    /// Those of the table of assets and of its sprites.
    revisions: [Option<u64>; 2],
    /// The instances of each piece, and the triangles of them all.
    counts: Vec<usize>,
    triangles: u64,
    frames: u64,
    /// The last frame in which a blended instance changed.
    blended_revision: u64,
    most_bytes: u64,
}

impl Scene {
    /// `most_bytes` is the size of the largest buffer.
    pub fn new(most_bytes: u64) -> Self {
        Self {
            catalog: Catalog::new(most_bytes),
            pages: Vec::new(),
            uses_made_levels: false,
            is_rearranged: true,
            guests: Guests::default(),
            changes: DrawnChanges::default(),
            has_glass: false,
            values: (0, false),
            world: None,
            sights: Vec::new(),
            revisions: [None; 2],
            counts: Vec::new(),
            triangles: 0,
            frames: 0,
            blended_revision: 0,
            most_bytes,
        }
    }

    /// Has the next update send everything.
    pub fn forget(&mut self) {
        self.world = None;
    }

    /// Whether the next update, of `world`, starts from nothing.
    pub fn starts_afresh(&self, world: &World) -> bool {
        self.world.as_ref() != Some(Drawn::of(world).world_id())
    }

    /// Queues in the pages' areas what the GPU lacks.
    pub fn update(&mut self, world: &World, sights: &[Sight], allows_made_levels: bool) {
        profiling::scope!("follow");
        if self.starts_afresh(world) {
            self.catalog.clear(self.most_bytes);
            (self.pages, self.guests, self.changes, self.counts, self.triangles, self.has_glass) =
                Default::default();
            (self.world, self.is_rearranged) = (Some(Drawn::of(world).world_id().clone()), true);
        }
        let sights_changed = self.sights != sights;
        sights.clone_into(&mut self.sights);
        self.frames += 1;
        let values = Components::<ShaderValues>::of(world).revision();
        self.values = (values, values != self.values.0);
        self.follow_assets(world);
        self.follow_edits(world);
        self.survey(world);
        while self.run_pages(world, sights_changed) {
            for request in self.pages.iter_mut().flat_map(|page| page.describer.requests.drain(..))
            {
                self.catalog.supply(request, world);
            }
        }
        self.take_stock(allows_made_levels);
    }

    /// Brings a camera's blended instances up to date. Call it once the areas have their places.
    pub fn sort(&mut self, world: &World, sight: &Sight, sorted: &mut Sorted) {
        sorted.update(&mut self.pages, (world, &self.catalog), sight, self.blended_revision);
    }

    /// The first graphic that is not drawn as it asks.
    pub fn fault(&self) -> Option<&RenderError> {
        self.pages
            .iter()
            .find_map(|page| page.faults.iter().min_by_key(|it| it.0))
            .map(|(_, fault)| fault)
    }

    fn follow_assets(&mut self, world: &World) {
        let (assets, [table, sprites]) = (world.assets(), &mut self.revisions);
        if table.replace(assets.table_revision()) != *table && self.catalog.follow(assets) {
            self.pages.iter_mut().for_each(|page| page.follow(&self.catalog));
            self.is_rearranged = true;
        }
        if sprites.replace(assets.kind_revision::<Sprite>()) != *sprites {
            for page in self.pages.iter_mut().filter(|page| page.describer.parts.has_sprites) {
                page.pending = page.pending.or(&page.survey.own).or(&page.roots);
            }
        }
    }

    fn follow_edits(&mut self, world: &World) {
        let Self { pages, changes, guests, is_rearranged, .. } = self;
        changes.update(world);
        for page in pages.iter_mut().filter(|_| changes.since.is_none()) {
            (page.survey.is_edited, page.pending) = (true, page.pending.or(&page.roots));
        }
        for &number in &changes.pages {
            if position_of(pages, number).is_ok()
                || !Drawn::of(world).unheld_graphics(number).is_empty()
            {
                page_mut(pages, number, is_rearranged).survey.is_edited = true;
            }
        }
        for (number, roots) in changes.playing.pages() {
            let page = page_mut(pages, number, is_rearranged);
            page.replayed = page.replayed.or(roots);
        }
        for (number, roots) in changes.rigs.pages() {
            let page = page_mut(pages, number, is_rearranged);
            page.pending = page.pending.or(roots);
            // A guest on a detached joint can outlive its host.
            for &(index, host) in roots.indices(number).flat_map(|root| guests.at(root)) {
                if !world.contains(host) {
                    page_mut(pages, index as usize / ID_PAGE, is_rearranged).survey.is_edited =
                        true;
                }
            }
        }
    }

    /// The pages, and what their jobs read.
    fn jobs<'a>(
        &'a mut self,
        world: &'a World,
        sights_changed: bool,
    ) -> (&'a mut [Page], Frame<'a>) {
        let Self { pages, changes, catalog, guests, sights, frames, values, .. } = self;
        (
            pages,
            Frame {
                world,
                number: *frames,
                changes,
                catalog,
                guests,
                sights,
                sights_changed,
                values_changed: values.1,
            },
        )
    }

    fn survey(&mut self, world: &World) {
        let (pages, frame) = self.jobs(world, false);
        let due: usize =
            pages.iter().map(|page| page.survey.due(page.number, &frame).count()).sum();
        if due == 0 {
            return;
        }
        let survey = |page: &mut Page| page.survey.run(page.number, &frame, &mut page.pending);
        world.pool().for_each_if_worth(due * NANOS_TO_SURVEY, pages.iter_mut(), survey);
        // A host that has no page yet gets one, so positions may shift.
        while let Some(page) = self.pages.iter_mut().find(|page| !page.survey.news.is_empty()) {
            let (number, mut all) = (page.number, std::mem::take(&mut page.survey.news));
            for news in all.drain(..) {
                self.guests.hear(&news);
                for host in news.hosts.into_iter().flatten().map(|host| host.index() as usize) {
                    page_mut(&mut self.pages, host / ID_PAGE, &mut self.is_rearranged)
                        .pending
                        .set(host % ID_PAGE, true);
                }
            }
            page_mut(&mut self.pages, number, &mut self.is_rearranged).survey.news = all;
        }
    }

    /// Says whether any page waits for its requests.
    fn run_pages(&mut self, world: &World, sights_changed: bool) -> bool {
        let (pages, frame) = self.jobs(world, sights_changed);
        let nanos = pages.iter().map(|page| page.nanos(&frame)).sum();
        world.pool().for_each_if_worth(nanos, pages.iter_mut(), |page| page.update(&frame));
        pages.iter().any(|page| !page.news.is_done)
    }

    fn take_stock(&mut self, allows_made_levels: bool) {
        let Self { pages, catalog, counts, .. } = self;
        if pages.iter().any(|page| page.news.seats) {
            counts.clear();
            for seating in pages.iter().map(|page| &page.seating) {
                for (number, &Run { piece, .. }) in seating.runs.iter().enumerate() {
                    counts.resize(counts.len().max(piece as usize + 1), 0);
                    counts[piece as usize] += seating.seats(number).len();
                }
            }
            let used = (0..).zip(&*counts).filter(|&(_, &count)| count > 0);
            self.has_glass = used.clone().any(|(piece, _)| catalog.piece(piece).has_glass);
            self.triangles =
                used.map(|(piece, &count)| catalog.piece(piece).triangles * count as u64).sum();
            catalog.drop_unused(counts);
        }
        let uses = allows_made_levels && self.triangles >= LEAST_SIMPLIFIED;
        self.is_rearranged |= std::mem::replace(&mut self.uses_made_levels, uses) != uses;
        self.is_rearranged |= uses && catalog.make_levels(counts);
        self.is_rearranged |= pages.iter().any(|page| page.news.runs || page.area.is_misplaced());
        self.is_rearranged |= pages.extract_if(.., |page| page.is_empty()).count() > 0;
        if self.is_rearranged
            || pages.iter().any(|page| page.news.any && !page.seating.blended.is_empty())
        {
            self.blended_revision = self.frames;
        }
    }
}

fn position_of(pages: &[Page], number: usize) -> Result<usize, usize> {
    pages.binary_search_by_key(&number, |page| page.number)
}

/// Adds the page if it is new, and then sets `is_rearranged`.
fn page_mut<'a>(pages: &'a mut Vec<Page>, number: usize, is_rearranged: &mut bool) -> &'a mut Page {
    let position = position_of(pages, number).unwrap_or_else(|position| {
        pages.insert(position, Page::new(number));
        *is_rearranged = true;
        position
    });
    &mut pages[position]
}
