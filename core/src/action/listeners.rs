//! Which entities listen to the pointer or watch overlaps, so that the others cost nothing.

use crate::{
    binding::{Bindings, Firing},
    component::AnyColumn,
    id::{Audience, IdSet},
    world::World,
};

#[derive(Default)]
pub(super) struct Listeners {
    /// Our number in the journal of bindings.
    reader: Option<usize>,
    changed: IdSet,
    pointed_at: IdSet,
    pointed_at_count: usize,
    pub watching: IdSet,
}

impl World {
    /// Lends `work` the listeners as they are now; `None` if no entity has a binding.
    pub(super) fn with_listeners<R>(
        &mut self,
        work: impl FnOnce(&mut World, &mut Listeners) -> R,
    ) -> Option<R> {
        self.components.column::<Bindings>().filter(|column| !column.is_empty())?;
        self.with_attachment(|world, own: &mut Listeners| {
            let column = world.components.column_mut::<Bindings>();
            let reader = *own.reader.get_or_insert_with(|| column.add_reader(Audience::Frame));
            column.journal().take(reader, &mut own.changed);
            for index in own.changed.iter() {
                let bindings = column.get(index);
                let mut list = bindings.iter().flat_map(|bindings| &bindings.list);
                let listens = list.any(|bound| bound.binding.trigger.is_of_pointer());
                own.pointed_at_count += usize::from(listens);
                own.pointed_at_count -= usize::from(own.pointed_at.contains(index));
                own.pointed_at.set(index, listens);
                own.watching
                    .set(index, bindings.is_some_and(|bindings| !bindings.overlaps.is_empty()));
            }
            work(world, own)
        })
    }

    /// Whether anything would notice a pointer trigger.
    pub(crate) fn listens_to_pointer(&mut self) -> bool {
        self.is_heard::<Firing>()
            || self.with_listeners(|_, own| own.pointed_at_count > 0) == Some(true)
    }
}
