//! One job's share of the scene: what the entities of one page of ids draw.

use tierra_core::{
    AnimationLod, Entity, World,
    addon::{Components, ID_PAGE, PageMask, prefetch},
    drawing::Drawn,
};

use super::{
    describe::{Describer, Draft, Renewal},
    frame::Frame,
    look::Seat,
    motion::{FIXED_BLOCKS, Motion, matrix_block_of},
    seating::{Object, SeatId, Seating},
    survey::Survey,
};
use crate::{
    RenderError, ShaderValues, bounds::Sphere, catalog::Catalog, sight::Sight, store::Area,
};

/// A job that has this many requests waits for them to be met: the rest of its page likely needs the same.
const MOST_REQUESTS: usize = 64;
/// A distant rig's joints are renewed at least once in so many frames.
const LONGEST_INTERVAL: u64 = 4;
/// Beyond this many of its radii, it makes no visible difference where on a rig a part is taken to be.
const NEAR_RADII: f32 = 32.0;
/// About how long it takes to describe an entity, and to send its matrix.
const NANOS_TO_DESCRIBE: usize = 500;
const NANOS_TO_MOVE: usize = 5;

#[derive(Default)]
pub(crate) struct Page {
    pub(super) number: usize,
    pub area: Area,
    pub seating: Seating,
    pub(super) survey: Survey,
    pub(super) describer: Describer,
    motion: Motion,
    objects: Vec<Object>,
    /// The places that are to be described.
    pub(super) pending: PageMask,
    /// And those of which only the playbacks have changed, or the time.
    pub(super) replayed: PageMask,
    /// Those that are the roots of rigs.
    pub(super) roots: PageMask,
    /// Those with a [`Renewal`], and those of them that time has passed by.
    renewed: PageMask,
    lagging: PageMask,
    /// Those with a seat that has values, and whether any of them has been described since those were sent.
    valued: PageMask,
    lacks_values: bool,
    pub(super) faults: Vec<(usize, RenderError)>,
    is_unseated: bool,
    /// The frame that it has begun, and what has happened in that.
    frame: u64,
    pub(super) news: News,
    /// The blended instances that the latest camera sees: a key for their depth, their position and level.
    pub(super) in_view: Vec<(u32, u32, u8)>,
}

#[derive(Clone, Copy, Default)]
pub(super) struct News {
    pub is_done: bool,
    /// Some instance has moved or looks otherwise.
    pub any: bool,
    /// Instances have come or gone.
    pub seats: bool,
    pub runs: bool,
}

impl AsMut<Area> for Page {
    fn as_mut(&mut self) -> &mut Area {
        &mut self.area
    }
}

impl Page {
    pub(super) fn new(number: usize) -> Self {
        Self {
            number,
            objects: (0..ID_PAGE).map(|_| Object::default()).collect(),
            ..Self::default()
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.survey.own.or(&self.survey.guests).or(&self.roots).is_empty()
    }

    /// Has the entities described again whose pieces the catalog has dropped.
    pub(super) fn follow(&mut self, catalog: &Catalog) {
        for run in (0..self.seating.runs.len())
            .filter(|&run| !catalog.has_piece(self.seating.runs[run].piece))
        {
            self.seating.seats(run).for_each(|seat| self.pending.set(seat.at.into(), true));
            self.is_unseated = true;
        }
    }

    /// About how long [`Page::update`] will take.
    pub(super) fn nanos(&self, frame: &Frame<'_>) -> usize {
        let renewed = if frame.changes.any_motion { &self.renewed } else { &self.lagging };
        self.pending.or(&self.replayed).or(renewed).count() * NANOS_TO_DESCRIBE
            + (self.motion.suspects(self.number, frame).count()
                + self.valued.count() * usize::from(frame.values_changed))
                * NANOS_TO_MOVE
    }

    /// Queues all that the GPU lacks, unless it has to request something first. It is then called again.
    pub(super) fn update(&mut self, frame: &Frame<'_>) {
        if std::mem::replace(&mut self.frame, frame.number) != frame.number {
            self.news = News::default();
            self.lagging = if frame.changes.any_motion { self.renewed } else { self.lagging };
            for at in self.lagging.without(&self.replayed).places() {
                self.replayed.set(at, self.is_due(at, frame));
            }
        }
        self.request_replayed(frame.world);
        for at in self.pending.or(&self.replayed).places() {
            let (entity, object) =
                (frame.world.entity_at((self.number * ID_PAGE + at) as u32), &self.objects[at]);
            let root = entity.filter(|_| object.is_simple && !self.pending.has(at));
            if root.is_some_and(|root| self.describer.replay(root, &object.seats, frame))
                || self.describer.describe(entity, self.survey.own.has(at), frame)
            {
                self.commit(at, entity.unwrap_or(Entity::NONE), frame.catalog);
            } else if self.describer.requests.len() >= MOST_REQUESTS {
                break;
            }
        }
        if self.news.is_done || !self.pending.or(&self.replayed).is_empty() {
            return;
        }
        let before = [self.motion.mirrored, self.motion.present];
        self.news.any |= self.motion.follow(self.number, &mut self.area, frame);
        if std::mem::take(&mut self.is_unseated) || before[0] != self.motion.mirrored {
            let masks = [&self.motion.occupied, &self.motion.mirrored];
            self.news.runs =
                self.seating.arrange(&self.objects, masks, frame.catalog, &mut self.area);
            (self.news.any, self.news.seats) = (true, true);
        }
        if self.news.seats || before[1] != self.motion.present {
            self.seating.send_presence(&self.motion.present, &mut self.area);
        }
        // What has moved may have done so to another parent.
        let may_inherit = self.news.any && !Components::<ShaderValues>::of(frame.world).is_empty();
        if std::mem::take(&mut self.lacks_values) || frame.values_changed || may_inherit {
            self.send_values(frame.world);
        }
        if self.news.seats && self.motion.occupied.is_empty() {
            (self.area, self.seating) = Default::default();
        }
        self.news.is_done = true;
    }

    /// An instance's look in the page's area.
    pub fn block_of(&self, seat: SeatId) -> u32 {
        self.seat(seat).block
    }

    /// An instance's bounds and gauge in the world, unless it is hidden from `sight`.
    pub fn spheres(&self, id: SeatId, world: &World, sight: &Sight) -> Option<[Sphere; 2]> {
        let (at, seat) = (usize::from(id.at), self.seat(id));
        let (placed, local) = (self.motion.placed(at), self.motion.local(at));
        if !seat.paint.layers.intersects(sight.layers)
            || !sight.frusta().iter().any(|it| it.touches(placed))
        {
            return None;
        }
        if seat.bounds == local && seat.gauge.center == local.center && local.radius > 0.0 {
            return Some([
                placed,
                Sphere { radius: seat.gauge.radius * placed.radius / local.radius, ..placed },
            ]);
        }
        let matrix = world.drawn_transform(self.motion.entities[at])?;
        Some([seat.bounds, seat.gauge].map(|sphere| sphere.transformed(&matrix)))
    }

    #[cfg(test)]
    pub fn entity_of(&self, seat: SeatId) -> Entity {
        self.motion.entities[usize::from(seat.at)]
    }

    fn seat(&self, SeatId { at, position }: SeatId) -> &Seat {
        &self.objects[usize::from(at)].seats[position as usize]
    }

    fn send_values(&mut self, world: &World) {
        let all = Components::<ShaderValues>::of(world);
        for at in self.valued.places() {
            let entity = self.motion.entities[at];
            let values = all
                .get(entity.index())
                .or_else(|| world.ancestors(entity).find_map(|it| all.get(it.index())));
            let block = [bytemuck::cast(values.copied().unwrap_or_default().0), [0; 4], [0; 4]];
            for seat in self.objects[at].seats.iter().filter(|seat| seat.has_values) {
                self.area.write(seat.block - 1, &block);
            }
        }
    }

    /// Those are few and far apart, so waiting for memory would be most of their cost.
    fn request_replayed(&self, world: &World) {
        for object in self.replayed.places().map(|at| &self.objects[at]) {
            prefetch(&object.seats);
            prefetch(&object.extent);
        }
        Drawn::of(world).request_rigs(self.number, &self.replayed);
        for at in self.replayed.places() {
            self.area.request(matrix_block_of(at));
            self.area.request(self.objects[at].extent.start);
        }
    }

    /// Whether this frame renews a description that time has passed by.
    fn is_due(&self, at: usize, frame: &Frame<'_>) -> bool {
        let Some(matrix) = frame.world.drawn_transform(self.motion.entities[at]) else {
            return true;
        };
        let bounds = self.motion.local(at).transformed(&matrix);
        let distance = frame
            .sights
            .iter()
            .map(|sight| sight.eye.distance(bounds.center))
            .fold(f32::MAX, f32::min);
        let is_seen =
            || frame.sights.iter().flat_map(Sight::frusta).any(|frustum| frustum.touches(bounds));
        let is_wanted = match self.objects[at].renewal {
            Renewal::Never | Renewal::Always => true,
            Renewal::WhenSeen => is_seen(),
            Renewal::WhenNear => {
                is_seen()
                    && (distance < NEAR_RADII * bounds.radius
                        || frame.sights.iter().any(|it| !it.perspective))
            }
        };
        let lod = frame.world.animation_lod().unwrap_or(AnimationLod::VISIBLE);
        let interval = ((distance / lod.full_rate_distance) as u64).min(LONGEST_INTERVAL - 1) + 1;
        // Once time stands still, all catch up.
        is_wanted
            && (!frame.changes.any_motion || (frame.number + at as u64).is_multiple_of(interval))
    }

    /// Makes the describer's description that of the place `at`.
    fn commit(&mut self, at: usize, entity: Entity, catalog: &Catalog) {
        let has_values = |draft: &Draft| catalog.piece(draft.piece).has_values;
        let Self { describer, area, .. } = self;
        let (object, drafts, record) =
            (&mut self.objects[at], &describer.drafts, describer.record());
        let is_beside_matrix =
            drafts.first().is_some_and(|draft| draft.data.is_empty() && !has_values(draft));
        if !drafts.is_empty() {
            area.open(FIXED_BLOCKS);
        }
        let values = drafts.iter().filter(|draft| has_values(draft)).count();
        let data = describer.data.len() + values;
        area.resize(
            &mut object.extent,
            record.len() + drafts.len() - usize::from(is_beside_matrix) + data,
        );
        let (start, matrix) = (object.extent.start, matrix_block_of(at));
        (start..).zip(record).for_each(|(index, block)| area.write(index, block));

        let mut free = start + record.len() as u32;
        self.is_unseated |= object.seats.len() != drafts.len();
        object.seats.truncate(drafts.len());
        for (position, draft) in drafts.iter().enumerate() {
            let (look, is_first) = (&draft.look, position == 0 && is_beside_matrix);
            free += u32::from(has_values(draft));
            let block = if is_first { matrix + 1 } else { free };
            free += if is_first { 0 } else { 1 + draft.data.len() as u32 };
            area.write(block, &look.block(start, block - matrix));
            (block + 1..)
                .zip(&describer.data[draft.data.clone()])
                .for_each(|(index, block)| area.write(index, block));
            let seat = Seat {
                piece: draft.piece,
                block,
                has_values: has_values(draft),
                paint: look.paint,
                bounds: look.bounds,
                gauge: look.gauge,
            };
            match object.seats.get_mut(position) {
                Some(old) => {
                    self.is_unseated |= (old.piece, old.block) != (seat.piece, seat.block);
                    *old = seat;
                }
                None => object.seats.push(seat),
            }
        }

        (object.renewal, object.is_simple) = (describer.renewal, describer.is_simple);
        let bounds = drafts.iter().map(|draft| draft.look.bounds).reduce(Sphere::including);
        self.motion.set(at, entity, bounds, object.renewal == Renewal::Always);
        self.renewed.set(at, object.renewal != Renewal::Never);
        self.roots.set(at, describer.is_rig);
        self.valued.set(at, values > 0);
        self.lacks_values |= values > 0;
        self.lagging.set(at, false);
        self.pending.set(at, false);
        self.replayed.set(at, false);
        self.faults.retain(|fault| fault.0 != at);
        self.faults.extend(describer.parts.fault.take().map(|fault| (at, fault)));
    }
}
