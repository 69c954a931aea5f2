//! Particles. The CPU only notes, for each emitter, how many are born when, and how.

mod batch;
mod puff;

use std::hash::BuildHasher;

pub(crate) use batch::Batch;
use tierra_core::{
    Entity, Shape, World,
    addon::{Components, ID_PAGE, PageMask},
    drawing::{Drawn, WorldId},
    glam::{Affine3A, Vec3, Vec3A},
};

use self::{
    batch::BatchKey,
    puff::{Births, Puff},
};
use crate::{Emitter, RenderError, context::Context};

/// How long an empty batch keeps its buffer.
const GRACE_NANOS: i64 = 5_000_000_000;

/// An emitter that neither moves nor changes gives off the particles of this long in one puff, ahead of their time.
const AHEAD_NANOS: i64 = 125_000_000;

/// What is known of the emitter at one index. It stays when that goes, as a rollback may bring it back.
#[derive(Clone, Copy)]
struct Track {
    entity: Entity,
    bursts: u32,
    /// Counts all its particles, from a start of its own.
    seed: u32,
    /// The share of the next particle that is owed.
    owed: f64,
    /// The frame in which it last gave off a stream, and from where.
    frame: u64,
    matrix: Affine3A,
    ahead: Option<Ahead>,
}

/// What a stream has given off ahead of time. [`Track::owed`] is then as of `until`.
#[derive(Clone, Copy)]
struct Ahead {
    until: i64,
    rate: f64,
    /// Its batch and its number there, unless nothing is born in that time.
    puff: Option<(BatchKey, u32)>,
}

#[derive(Default)]
struct Page {
    revision: Option<u64>,
    /// Some emitter has to be looked at even if none changes.
    is_busy: bool,
    present: PageMask,
    tracks: Vec<Option<Track>>,
}

pub(crate) struct Particles {
    /// In the order of their keys.
    pub batches: Vec<Batch>,

    /// The first emitter that gave off less than it asks for.
    pub fault: Option<RenderError>,
    /// By number.
    pages: Vec<Page>,
    world: Option<WorldId>,
    frame: u64,
    /// The presentation's clock in this frame, and in the one before.
    nanos: i64,
    before: i64,
}

impl Default for Particles {
    fn default() -> Self {
        Self {
            batches: Vec::new(),

            fault: None,
            pages: Vec::new(),
            world: None,
            frame: 1,
            nanos: 0,
            before: 0,
        }
    }
}

impl Particles {
    /// Call it in every frame, drawn or not. It makes no GPU call.
    pub fn follow(&mut self, world: &World) {
        let drawn = Drawn::of(world);
        let nanos = drawn.cosmetic_time();
        if self.world.as_ref() != Some(drawn.world_id()) || nanos < self.nanos {
            *self = Self { world: Some(drawn.world_id().clone()), nanos, ..Self::default() };
        }
        (self.before, self.nanos) = (self.nanos, nanos);
        (self.frame, self.fault) = (self.frame + 1, None);
        self.batches.retain_mut(|batch| batch.expire(nanos, GRACE_NANOS));

        let mut pages = std::mem::take(&mut self.pages);
        // An emitter that is removed and inserted again is a new one.
        for (number, page) in pages.iter_mut().enumerate() {
            let present = Components::<Emitter>::of(world).page(number);
            for at in std::mem::replace(&mut page.present, *present).without(present).places() {
                if let Some(track) = page.tracks.get_mut(at) {
                    track.iter_mut().for_each(|track| self.retract(track));
                    track.take_if(|track| world.contains(track.entity));
                }
            }
        }
        for chunk in drawn.chunks::<Emitter>() {
            pages.resize_with(pages.len().max(chunk.index() + 1), Page::default);
            let page = &mut pages[chunk.index()];
            let is_same = page.revision.replace(chunk.revision()) == page.revision;
            if is_same && !page.is_busy {
                continue;
            }
            (page.is_busy, page.present) =
                (false, *Components::<Emitter>::of(world).page(chunk.index()));
            for at in Components::<Emitter>::of(world).page(chunk.index()).places() {
                page.tracks.resize(page.tracks.len().max(at + 1), None);
                let found = Components::<Emitter>::of(world)
                    .get_with_entity((chunk.index() * ID_PAGE + at) as u32);
                let Some((entity, emitter)) = found else { continue };
                page.tracks[at]
                    .iter_mut()
                    .filter(|_| !is_same)
                    .for_each(|track| self.retract(track));
                page.tracks[at].take_if(|track| track.entity != entity);
                page.is_busy |= self.emit(
                    world,
                    (emitter, is_same),
                    page.tracks[at].get_or_insert_with(|| Track::new(entity)),
                );
            }
        }
        self.pages = pages;
    }

    /// Says whether the next frame has to look at the emitter again.
    fn emit(
        &mut self,
        world: &World,
        (emitter, is_same): (&Emitter, bool),
        track: &mut Track,
    ) -> bool {
        if emitter.rate == 0.0 && emitter.bursts == track.bursts {
            return false;
        }
        // One that is ahead has been checked, and has not changed.
        if track.ahead.is_none()
            && let Some(cause) = puff::fault_of(emitter)
        {
            self.fault.get_or_insert(RenderError::Emitter { entity: track.entity, cause });
            return true;
        }
        // A smaller count is that of a new emitter in the place of the old.
        let before = std::mem::replace(&mut track.bursts, emitter.bursts);
        let burst = emitter.bursts.checked_sub(before).unwrap_or(emitter.bursts);
        let matrix = world.drawn_transform(track.entity).filter(|_| world.is_drawn(track.entity));
        let is_still = is_same && track.frame + 1 == self.frame && matrix == Some(track.matrix);
        if !is_still {
            self.retract(track);
        }
        if let Some(matrix) = matrix {
            let at_once =
                Births { nanos: self.nanos, matrix, trail: Vec3::ZERO, interval: 0.0, seed: 0 };
            self.add(world, emitter, track, (burst, at_once));
            if emitter.rate > 0.0 && track.ahead.is_none_or(|ahead| ahead.until <= self.nanos) {
                let until = self.nanos + if is_still { AHEAD_NANOS } else { 0 };
                let stream = self.stream(emitter, track, matrix, until);
                let puff = self.add(world, emitter, track, stream);
                track.ahead = is_still.then_some(Ahead { until, rate: emitter.rate.into(), puff });
            }
            (track.frame, track.matrix) = (if emitter.rate > 0.0 { self.frame } else { 0 }, matrix);
        }
        emitter.rate > 0.0
    }

    /// Takes back what was to be born after the frame before.
    fn retract(&mut self, track: &mut Track) {
        let Some(Ahead { until, rate, puff }) = track.ahead.take() else { return };
        let owed = track.owed - rate * (until - self.before) as f64 * 1e-9;
        track.owed = owed - owed.floor();
        if let Some((key, number)) = puff
            && let Ok(position) = self.batches.binary_search_by_key(&key, |batch| batch.key)
        {
            self.batches[position].cancel(number, -owed.floor() as u32);
        }
    }

    /// Those born after the last and up to `until`, each at its own moment and where the emitter was then.
    fn stream(
        &self,
        emitter: &Emitter,
        track: &mut Track,
        mut matrix: Affine3A,
        until: i64,
    ) -> (u32, Births) {
        let since = track
            .ahead
            .map_or(if track.frame + 1 == self.frame { self.before } else { until }, |ahead| {
                ahead.until
            });
        let (rate, delta) = (f64::from(emitter.rate), (until - since) as f64 * 1e-9);
        let velocity = if delta > 0.0 {
            Vec3::from(matrix.translation - track.matrix.translation) / delta as f32
        } else {
            Vec3::ZERO
        };
        let owed = track.owed + rate * delta;
        track.owed = owed.fract();

        let (age, interval) = (owed.fract() / rate, emitter.rate.recip().min(f32::MAX));
        matrix.translation -= Vec3A::from(velocity * age as f32);
        let nanos = until.saturating_sub((age * 1e9) as i64);
        let trail = -velocity * interval.min(delta as f32);
        // After a long frame, most would be dead already.
        let living = owed.min(
            rate * (f64::from(emitter.lifetime[1]) + (until - self.nanos) as f64 * 1e-9) + 1.0,
        );
        (living as u32, Births { nanos, matrix, trail, interval, seed: 0 })
    }

    /// Returns the batch of the new puff, and its number there.
    fn add(
        &mut self,
        world: &World,
        emitter: &Emitter,
        track: &mut Track,
        (count, births): (u32, Births),
    ) -> Option<(BatchKey, u32)> {
        let (mesh, sprite) = match emitter.shape {
            _ if count == 0 => return None,
            None => (None, None),
            Some(Shape::Mesh(mesh)) => (Some(mesh), None),
            Some(Shape::Sprite(sprite)) => (None, Some(world.assets().get(sprite)?)),
        };
        let key = BatchKey {
            material: emitter.material.or(sprite.map(|it| it.material)),
            mesh,
            is_dot: emitter.shape.is_none(),
            layers: emitter.layers.0,
            life_class: emitter.lifetime[1].max(0.5).to_bits() >> 23,
        };
        let position =
            self.batches.binary_search_by_key(&key, |batch| batch.key).unwrap_or_else(|position| {
                self.batches.insert(position, Batch::new(key));
                position
            });
        track.seed = track.seed.wrapping_add(count);
        let end = births.nanos + (f64::from(emitter.lifetime[1]) * 1e9) as i64;
        let number = self.batches[position].add(
            Puff::new(emitter, sprite, &Births { seed: track.seed, ..births }),
            count,
            end,
        );
        if number.is_none() {
            let cause = "too many particles that look like its own are alive";
            self.fault.get_or_insert(RenderError::Emitter { entity: track.entity, cause });
        }
        Some((key, number?))
    }

    pub fn forget_device(&mut self) {
        self.batches.iter_mut().for_each(Batch::forget_device);
    }

    /// Returns the bytes uploaded.
    pub fn upload(&mut self, context: &Context) -> u64 {
        self.batches.iter_mut().map(|batch| batch.upload(context)).sum()
    }

    pub fn gpu_bytes(&self) -> u64 {
        self.batches.iter().map(Batch::gpu_bytes).sum()
    }
}

impl Track {
    fn new(entity: Entity) -> Self {
        let seed = foldhash::quality::FixedState::default().hash_one(entity) as u32;
        Self {
            entity,
            bursts: 0,
            seed,
            owed: 0.0,
            frame: 0,
            matrix: Affine3A::IDENTITY,
            ahead: None,
        }
    }
}
