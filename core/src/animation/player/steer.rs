//! Lends many entities' playbacks to parallel jobs, and then does what those could not.

use std::mem::take;

use smallvec::SmallVec;
use tierra_jobs::with_standard_floats;

use super::{
    alone::REQUESTED,
    context::Player,
    error::PlayError,
    leftover::Leftovers,
    steering::{Request, SteeredPage, Steering},
};
use crate::{
    animation::sample::{Animation, Playlist},
    base::{
        id::{Entity, ID_PAGE, IdSet, Kind, PageMask},
        math::shared::prefetch,
    },
    ecs::component::{Component, Mut},
};

/// About how long it takes to steer an entity.
const NANOS_PER_ENTITY: usize = 300;

impl Player<'_> {
    /// See [`World::steer`](crate::World::steer). `refuse` is given each mistake.
    pub fn steer<C: Component, P: Default + Send>(
        &mut self,
        (entities, states): (&mut IdSet, &mut Vec<P>),
        work: impl Fn(Mut<'_, C>, &mut Steering<'_>, &mut P) + Sync,
        refuse: &mut dyn FnMut(PlayError),
    ) {
        let Some(column) = self.components.column::<C>() else { return entities.clear() };
        entities.restrict(|page| column.presence.mask(page));
        entities.retain_pages(|_, places| !places.is_empty());
        entities.sort();
        let Some((last, _)) = entities.pages().last() else { return };
        states.resize_with(states.len().max(last + 1), P::default);
        let mut pages = take(&mut self.state.steered);
        pages.resize_with(pages.len().max(entities.pages().len()), SteeredPage::default);
        let leftovers = self.components.column::<Leftovers>();
        for ((page, _), own) in entities.pages().zip(&mut pages) {
            own.with_leftovers = leftovers.map_or(PageMask::EMPTY, |all| *all.presence.mask(page));
            own.serial = 0;
        }

        let Animation { playlists, rigs, state, presentation, .. } = &mut *self.animation;
        let (hierarchy, assets, rigs, clocks) =
            (&*self.hierarchy, &*self.assets, &*rigs, [*state, *presentation]);
        let (mut values, count) =
            (self.components.column_mut::<C>().values.writer(), playlists.values.page_count());
        let mut playlists = playlists.values.writer();
        let jobs =
            entities.zip_pages(states).zip(&mut pages).map(|((page, places, state), own)| {
                (
                    (page, places, own),
                    state,
                    values.page(page).0,
                    (page < count).then(|| playlists.page(page).0),
                )
            });
        let nanos = entities.len() * NANOS_PER_ENTITY;
        self.pool.for_each_if_worth(
            nanos,
            jobs,
            |((number, places, page), state, mut values, mut playlists)| {
                let (now, mut places) =
                    (clocks[Kind::of_page(number) as usize], places.places().peekable());
                while places.peek().is_some() {
                    let lend = |at| {
                        let index = (number * ID_PAGE + at) as u32;
                        let rig = rigs.get(index).inspect(|rig| prefetch(*rig));
                        let value = values.lend(at).inspect(|value| prefetch(&**value))?;
                        Some((
                            hierarchy.entity(index),
                            value,
                            rig,
                            playlists.as_mut().and_then(|all| all.lend(at)),
                        ))
                    };
                    let some: SmallVec<[_; REQUESTED]> =
                        places.by_ref().take(REQUESTED).filter_map(lend).collect();
                    Playlist::request(some.iter().filter_map(|lent| lent.3.as_deref()));
                    with_standard_floats(|| {
                        for (entity, value, rig, playlist) in some {
                            let (clock, serial) = (now.clock, now.started);
                            work(
                                value,
                                &mut Steering {
                                    entity,
                                    playlist,
                                    rig,
                                    assets,
                                    clock,
                                    serial,
                                    page,
                                },
                                state,
                            );
                        }
                    });
                }
            },
        );
        self.finish_steering(entities, &mut pages, refuse);
        self.state.steered = pages;
    }

    fn finish_steering(
        &mut self,
        entities: &IdSet,
        pages: &mut [SteeredPage],
        refuse: &mut dyn FnMut(PlayError),
    ) {
        for ((number, _), page) in
            entities.pages().zip(&mut *pages).filter(|(.., page)| !page.changed.is_empty())
        {
            let (animation, kind, changed) =
                (&mut *self.animation, Kind::of_page(number), take(&mut page.changed));
            let started = &mut animation.state_mut(kind).started;
            *started = page.serial.max(*started);
            animation.watched[kind as usize].insert_page(number, &changed);
            animation.moved = true;
            // Sweeps pose only the nodes that have slots.
            let posed = take(&mut page.posed).or(animation.posed_roots.page(number));
            let swept = if animation.has_listed_rigs { changed } else { changed.and(&posed) };
            swept.indices(number).for_each(|index| self.repose(index));
        }
        for (entity, request) in pages.iter_mut().flat_map(|page| page.requests.drain(..)) {
            self.grant(entity, request).unwrap_or_else(&mut *refuse);
        }
    }

    fn grant(&mut self, entity: Entity, request: Request) -> Result<(), PlayError> {
        let (layer, adjustment) = match request {
            Request::Play(playback) => return self.play(entity, &playback).map(drop),
            Request::Adjust(layer, adjustment) => (layer, adjustment),
        };
        adjustment.check()?;
        let (index, clock) = (entity.index(), self.animation.clock(entity.index()));
        if let Some(playlist) =
            self.animation.playlists.get_mut(index).filter(|it| adjustment.changes(it, layer))
        {
            adjustment.apply(playlist, layer, self.assets, clock);
            self.playbacks_changed(index);
        }
        Ok(())
    }
}
