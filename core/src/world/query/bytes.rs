//! Queries of [`ByteComponent`]s, which hand over a page of ids at a time.

use std::any::Any;

use smallvec::SmallVec;
use tierra_jobs::bumpalo::collections::Vec as ArenaVec;

use super::{QueryError, TransformMut};
use crate::{
    base::id::{Entity, Kind, PageMask},
    ecs::component::Presence,
    world::{
        BadWrites, World,
        byte_component::{ByteComponent, BytesOfPage},
        scene::Scene,
    },
};

/// Those entities of one page of ids that match: see [`World::par_for_each_byte_page`].
pub struct BytePage<'a, 'w> {
    scene: &'w Scene,
    bad_writes: &'w BadWrites,
    number: usize,
    places: &'a PageMask,
    components: &'a [ByteComponent],
    values: &'a mut [Option<&'w mut dyn BytesOfPage>],
}

impl BytePage<'_, '_> {
    /// How many they are: from 1 to [`ID_PAGE`](crate::addon::ID_PAGE).
    pub fn count(&self) -> usize {
        self.places.count()
    }

    /// The entities, in the order of their indices, which is that of all else here.
    #[inline]
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.places.indices(self.number).map(|index| self.scene.hierarchy.entity(index))
    }

    /// Their authored local transforms.
    #[inline]
    pub fn transforms(&mut self) -> impl Iterator<Item = TransformMut<'_>> {
        let (scene, bad_writes) = (self.scene, self.bad_writes);
        let transform = move |index| {
            TransformMut::new((scene, bad_writes), index, scene.hierarchy.address_of(index))
        };
        self.places.indices(self.number).map(transform)
    }

    /// Fills `out`, as far as it goes, with their values of the component at this `position` of the query.
    pub fn read(&mut self, position: usize, out: &mut [u8]) {
        if let (size @ 1.., Some(values)) =
            (self.components[position].size(), &mut self.values[position])
        {
            values.read(self.places, size, out);
        }
    }

    /// The reverse of [`BytePage::read`]. Only a value that differs counts as changed.
    pub fn write(&mut self, position: usize, new: &[u8]) {
        if let (size @ 1.., Some(values)) =
            (self.components[position].size(), &mut self.values[position])
        {
            values.write(self.places, size, new);
        }
    }
}

impl World {
    /// Calls `visit`, in parallel and in any order, for each page of ids in which any entity has all of `with`
    /// and none of `without`.
    ///
    /// ```
    /// use tierra_core::{World, addon::ByteComponent, glam::Vec3};
    ///
    /// let mut world = World::new();
    /// let pace = ByteComponent::register(&mut world, "Pace", 1)?;
    /// let runner = world.spawn(())?;
    /// pace.insert(&mut world, runner, &[3])?;
    /// world.par_for_each_byte_page(&[pace], &[], |mut page| {
    ///     let mut paces = [0; 1024];
    ///     page.read(0, &mut paces);
    ///     page.transforms().zip(paces).for_each(|(mut it, pace)| it.translate(Vec3::X * f32::from(pace)));
    /// })?;
    /// assert_eq!(world.transform(runner)?.translation.x, 3.0);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn par_for_each_byte_page(
        &mut self,
        with: &[ByteComponent],
        without: &[ByteComponent],
        visit: impl Fn(BytePage<'_, '_>) + Sync,
    ) -> Result<(), QueryError> {
        self.visit_byte_pages(with, without, &visit)
    }

    fn visit_byte_pages(
        &mut self,
        with: &[ByteComponent],
        without: &[ByteComponent],
        visit: &(dyn Fn(BytePage<'_, '_>) + Sync),
    ) -> Result<(), QueryError> {
        let is_repeated =
            |&at: &usize| with[..at].iter().any(|earlier| earlier.key == with[at].key);
        (0..with.len())
            .find(is_repeated)
            .map_or(Ok(()), |at| Err(QueryError::Aliased(with[at].name())))?;
        let (audience, mut arena) = (self.audience(), self.arenas.lease());
        arena.clear();
        let (scene, bad_writes, components) =
            (&self.scene, &self.refusals.bad_writes, &mut self.components);
        let presences = |list: &[ByteComponent]| -> SmallVec<[&Presence; 16]> {
            list.iter()
                .map(|it| components.get(it.key).map_or(Presence::nobody(), |it| it.presence()))
                .collect()
        };
        let (wanted, unwanted) = (presences(with), presences(without));
        let matches = (0..scene.hierarchy.ids().page_count()).filter_map(|page| {
            let is_held = |it: &&Presence| it.occupied_pages(page / 64) >> (page % 64) & 1 == 1;
            (audience.sees(Kind::of_page(page)) && wanted.iter().all(is_held)).then_some(())?;
            let places = wanted
                .iter()
                .fold(*scene.hierarchy.alive_in(page), |all, it| all.and(it.mask(page)));
            let places = unwanted.iter().fold(places, |all, it| all.without(it.mask(page)));
            (!places.is_empty()).then_some((page, places))
        });
        let pages = ArenaVec::from_iter_in(matches, &arena);
        drop((wanted, unwanted));

        // Page after page, each with its columns in the order of `with`.
        let mut values = arena.alloc_slice_fill_with(pages.len() * with.len(), |_| None);
        for (key, column) in components.iter_mut() {
            if let Some(position) = with.iter().position(|it| it.key == key) {
                let mut free = values.iter_mut().skip(position).step_by(with.len());
                let column: &mut dyn Any = column.parts_mut().1;
                with[position].class.lend(column, (&pages, &arena), &mut |page| {
                    *free.next().expect("one for each page") = Some(page);
                });
            }
        }
        let jobs = pages.iter().map(|(number, places)| {
            let values = values.split_off_mut(..with.len()).expect("as many for each page");
            BytePage { scene, bad_writes, number: *number, places, components: with, values }
        });
        self.pool.for_each(jobs, visit);
        Ok(())
    }
}
