//! The host's own structs on entities.

use std::{
    ffi::{c_char, c_void},
    mem::MaybeUninit,
};

use tierra_core::addon::ByteComponent;

use crate::{
    geometry::TierraEntity,
    layout::{Layout, TierraField, padding},
    memory::{array, given, room, text},
    status::{
        Outcome, TierraStatus,
        TierraStatus::{TierraErrorArgument, TierraErrorNotFound, TierraErrorStale},
        fail,
    },
    world::{Host, TierraWorld, answer, edit, living, read},
};

/// A type of struct that the entities of one world can carry, one value each.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TierraComponent {
    /// That world.
    pub world: TierraWorld,
    /// Its position among the world's.
    pub index: u64,
}

/// A struct of plain values: no pointers, which no snapshot or save could follow.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct TierraComponentDef {
    /// What save files know it by. The engine's own, such as `Transform`, `Camera` and `Bounds`, are taken.
    pub name: *const c_char,
    /// Its `sizeof`, up to 65,536. A tag has 0. A save file that has it with another size is refused.
    pub size: usize,
    /// Its members. The bytes between them are kept as zeros, so that padding cannot change a checksum.
    pub fields: *const TierraField,
    /// How many those are.
    pub field_count: usize,
}

pub(crate) fn layout_of(
    layouts: &[Layout],
    world: TierraWorld,
    component: TierraComponent,
) -> Outcome<&Layout> {
    let found = usize::try_from(component.index).ok().and_then(|index| layouts.get(index));
    found
        .filter(|_| component.world == world)
        .map_or_else(|| fail(TierraErrorStale, "the component is not of this world"), Ok)
}

/// Adds a type of component to a world. Its values are in snapshots, checksums and save files.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_register_component(
    world: TierraWorld,
    def: Option<&TierraComponentDef>,
    out: Option<&mut MaybeUninit<TierraComponent>>,
) -> TierraStatus {
    edit(world, |host| {
        let (out, def) = (given(out, "out")?.write(TierraComponent::default()), given(def, "def")?);
        // SAFETY: the header's rules.
        let (name, fields) =
            unsafe { (text(def.name, "name")?, array(def.fields, def.field_count, "fields")?) };
        if host.layouts.iter().any(|layout| layout.component.name() == name) {
            return fail(
                TierraErrorArgument,
                format_args!("the world has a component `{name}` already"),
            );
        }
        let padding = padding(def.size, fields)?;
        host.layouts
            .push(Layout::new(ByteComponent::register(&mut host.world, name, def.size)?, padding));
        *out = TierraComponent { world, index: host.layouts.len() as u64 - 1 };
        Ok(())
    })
}

/// Gives each entity its element of the array `values`, in place of any that it had. For a tag, `values` is not read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_set_components(
    world: TierraWorld,
    component: TierraComponent,
    entities: *const TierraEntity,
    count: usize,
    values: *const c_void,
) -> TierraStatus {
    edit(world, |host| {
        // SAFETY: the header's rules.
        host.list(unsafe { array(entities, count, "entities") }?)?;
        let layout = layout_of(&host.layouts, world, component)?;
        let size = layout.component.size();
        // SAFETY: the header's rules.
        let values = unsafe {
            array(values.cast::<MaybeUninit<u8>>(), count.saturating_mul(size), "values")
        }?;
        for (at, &entity) in host.entities.iter().enumerate() {
            host.value.clear();
            host.value.extend_from_slice(&values[at * size..][..size]);
            // SAFETY: it is one of the caller's values.
            let value = unsafe { layout.clean(&mut host.value) };
            layout.component.insert(&mut host.world, entity, value)?;
        }
        Ok(())
    })
}

/// Fills the array `out` with each entity's value. It is an error if one has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_get_components(
    world: TierraWorld,
    component: TierraComponent,
    entities: *const TierraEntity,
    count: usize,
    out: *mut c_void,
) -> TierraStatus {
    read(world, |host| {
        let component = layout_of(&host.layouts, world, component)?.component;
        let size = component.size();
        // SAFETY: the header's rules.
        let (entities, out) = unsafe {
            (
                array(entities, count, "entities")?,
                room(out.cast::<u8>(), count.saturating_mul(size), "out")?,
            )
        };
        for (at, &id) in entities.iter().enumerate() {
            let entity = living(&host.world, id)?;
            let Some(value) = component.get(&host.world, entity) else {
                return fail(
                    TierraErrorNotFound,
                    format_args!("{entity} has no `{}`", component.name()),
                );
            };
            out[at * size..][..size].write_copy_of_slice(value);
        }
        Ok(())
    })
}

/// Takes a component from those of the entities that have it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_remove_components(
    world: TierraWorld,
    component: TierraComponent,
    entities: *const TierraEntity,
    count: usize,
) -> TierraStatus {
    edit(world, |host| {
        // SAFETY: the header's rules.
        host.list(unsafe { array(entities, count, "entities") }?)?;
        let component = layout_of(&host.layouts, world, component)?.component;
        Ok(host
            .entities
            .iter()
            .try_for_each(|&entity| component.remove(&mut host.world, entity).map(drop))?)
    })
}

/// Whether an entity has a component.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_has_component(
    world: TierraWorld,
    component: TierraComponent,
    entity: TierraEntity,
    out: Option<&mut MaybeUninit<bool>>,
) -> TierraStatus {
    answer(world, out, |Host { world: own, layouts, .. }| {
        Ok(layout_of(layouts, world, component)?.component.get(own, living(own, entity)?).is_some())
    })
}
