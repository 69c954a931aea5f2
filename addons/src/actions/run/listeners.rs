//! Which entities listen to the pointer or watch overlaps, so that the others cost nothing.

use tierra_core::{
    World,
    addon::{ChangeReader, Components, IdSet},
};

use crate::actions::data::{Bindings, Firing};

#[derive(Default)]
pub(super) struct Listeners {
    reader: Option<ChangeReader>,
    changed: IdSet,
    pointed_at: IdSet,
    pointed_at_count: usize,
    pub watching: IdSet,
}

/// Lends `work` the listeners as they are now; `None` if no entity has a binding.
pub(super) fn with_listeners<R>(
    world: &mut World,
    work: impl FnOnce(&mut World, &mut Listeners) -> R,
) -> Option<R> {
    (!Components::<Bindings>::of(world).is_empty()).then_some(())?;
    world.with_resource(|world, own: &mut Listeners| {
        let reader =
            own.reader.get_or_insert_with(|| ChangeReader::of_component::<Bindings>(world));
        reader.read_indices(world, &mut own.changed);
        let column = Components::<Bindings>::of(world);
        for index in own.changed.iter() {
            let bindings = column.get(index);
            let mut list = bindings.iter().flat_map(|bindings| &bindings.list);
            let listens = list.any(|bound| bound.binding.trigger.is_of_pointer());
            own.pointed_at_count += usize::from(listens);
            own.pointed_at_count -= usize::from(own.pointed_at.contains(index));
            own.pointed_at.set(index, listens);
            own.watching.set(index, bindings.is_some_and(|bindings| !bindings.overlaps.is_empty()));
        }
        work(world, own)
    })
}

/// Whether anything would notice a pointer trigger.
pub(crate) fn listens_to_pointer(world: &mut World) -> bool {
    world.is_heard::<Firing>()
        || with_listeners(world, |_, own| own.pointed_at_count > 0) == Some(true)
}
