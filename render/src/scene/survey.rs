//! Finds which graphics of a page have really changed. The world only tells which pages may have any.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use tierra_core::{
    Entity, Graphic, MorphWeights, World,
    addon::{ID_PAGE, PageMask},
    drawing::Drawn,
};

use super::{
    frame::Frame,
    guests::{GuestNews, host_of},
};

#[derive(Clone, Copy, Default)]
struct Guest {
    host: Option<Entity>,
    /// A hash of whether it is visible, and of where it is on its joint.
    grip: u64,
}

#[derive(Default)]
pub(super) struct Survey {
    /// Any of its graphics may differ.
    pub is_edited: bool,
    /// The places that draw a graphic of their own, and those whose graphic is a guest.
    pub own: PageMask,
    pub guests: PageMask,
    /// A hash of each place's entity and graphic, or 0.
    prints: Vec<u64>,
    /// Empty until it has a guest.
    grips: Vec<Guest>,
    pub news: Vec<GuestNews>,
}

impl Survey {
    /// The places that it has to look at.
    pub fn due(&self, page: usize, frame: &Frame<'_>) -> PageMask {
        match (self.is_edited, frame.changes.many_moved) {
            (true, _) => PageMask::FULL,
            (_, true) => self.guests,
            _ => self.guests.and(frame.changes.moved.page(page)),
        }
    }

    /// Adds to `changed` the places whose own graphic has come, gone or changed, and tells of guests in the news.
    pub fn run(&mut self, page: usize, frame: &Frame<'_>, changed: &mut PageMask) {
        let (world, due) = (frame.world, self.due(page, frame));
        if std::mem::take(&mut self.is_edited) {
            self.prints.resize(ID_PAGE, 0);
            let listed = Drawn::of(world).unheld_graphics(page);
            for index in listed.or(&self.own).or(&self.guests).indices(page) {
                let entity =
                    world.entity_at(index).filter(|_| listed.has(index as usize % ID_PAGE));
                self.review(world, index, entity, changed);
            }
        }
        for index in self.guests.and(&due).indices(page) {
            let (guest, Some(entity)) =
                (&mut self.grips[index as usize % ID_PAGE], world.entity_at(index))
            else {
                continue;
            };
            let place = Drawn::of(world)
                .attachment(entity)
                .map(|(joint, at)| (joint, at.to_cols_array().map(f32::to_bits)));
            let grip = FixedState::default().hash_one((place, world.is_drawn(entity)));
            if std::mem::replace(&mut guest.grip, grip) != grip {
                self.news.push(GuestNews { index, hosts: [guest.host; 2] });
            }
        }
    }

    fn review(
        &mut self,
        world: &World,
        index: u32,
        entity: Option<Entity>,
        changed: &mut PageMask,
    ) {
        let found = entity.and_then(|entity| Some((entity, world.get::<Graphic>(entity)?)));
        let host = found.and_then(|(entity, graphic)| host_of(world, entity, graphic));
        let print = found.map_or(0, |(entity, own)| {
            let Graphic { shape, material, skin, tint, layers, casts_shadow, .. } =
                Drawn::of(world).graphic(entity, own);
            let weights =
                world.get::<MorphWeights>(entity).map(|it| bytemuck::cast_slice::<_, u32>(&it.0));
            let look = (tint.to_array().map(f32::to_bits), layers, casts_shadow);
            FixedState::default().hash_one((entity, host, shape, material, skin, look, weights)) | 1
        });
        let at = index as usize % ID_PAGE;
        if std::mem::replace(&mut self.prints[at], print) == print {
            return;
        }
        if host.is_some() || self.guests.has(at) {
            self.grips.resize(ID_PAGE, Guest::default());
            self.news.push(GuestNews {
                index,
                hosts: [std::mem::replace(&mut self.grips[at].host, host), host],
            });
        }
        let is_own = found.is_some() && host.is_none();
        changed.set(at, changed.has(at) || is_own || self.own.has(at));
        self.own.set(at, is_own);
        self.guests.set(at, host.is_some());
    }
}
