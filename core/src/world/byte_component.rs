//! Components whose types are known only at run time, as those of another language are.

use std::{
    any::{Any, TypeId},
    collections::BTreeMap,
    fmt,
    marker::PhantomData,
    sync::{Mutex, PoisonError},
};

use tierra_jobs::bumpalo::Bump;

use super::{World, registry::RegistryError};
use crate::{
    base::id::{Entity, PageMask},
    ecs::{
        component::{PageWriter, Values, intern},
        reflection::{Description, Saved},
    },
    tree::hierarchy::EntityError,
};

/// A component that is a fixed number of plain bytes, for a host in another language or for scripts. Like a
/// registered one, it is in snapshots, checksums and save files.
///
/// ```
/// use tierra_core::{World, addon::ByteComponent};
///
/// let mut world = World::new();
/// let health = ByteComponent::register(&mut world, "Health", 4)?;
/// let orc = world.spawn(())?;
/// health.insert(&mut world, orc, &7_u32.to_le_bytes())?;
/// assert_eq!(health.get(&world, orc), Some(&[7, 0, 0, 0][..]));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Copy)]
pub struct ByteComponent {
    pub(super) key: TypeId,
    name: &'static str,
    size: usize,
    pub(super) class: &'static dyn SizeClass,
}

impl ByteComponent {
    /// The most bytes that a value can have.
    pub const MOST_BYTES: usize = 1 << 16;

    /// Makes `name` a component of `size` bytes in this world. A save file that has it with another size is refused.
    // Inline, so that only a program that calls it compiles the classes.
    #[inline]
    pub fn register(world: &mut World, name: &str, size: usize) -> Result<Self, RegistryError> {
        let class: &dyn SizeClass = match size {
            0..=4 => &Class::<[u32; 1]>(PhantomData),
            5..=16 => &Class::<[u32; 4]>(PhantomData),
            17..=64 => &Class::<[u32; 16]>(PhantomData),
            65..=Self::MOST_BYTES => &Class::<Box<[u32]>>(PhantomData),
            _ => return Err(RegistryError::TooLarge(size)),
        };
        let (key, name) = key_of(name, size)?;
        let component = ByteComponent { key, name, size, class };
        class.register(component, world).map(|()| component)
    }

    /// What it was registered as.
    pub fn name(self) -> &'static str {
        self.name
    }

    /// How many bytes a value has.
    pub fn size(self) -> usize {
        self.size
    }

    /// An entity's value; `None` if it has none or is despawned.
    pub fn get(self, world: &World, entity: Entity) -> Option<&[u8]> {
        let value = world.components.get(self.key)?.get_any(world.index(entity)?)?;
        self.class.bytes(value).get(..self.size)
    }

    /// Gives an entity a value, in place of any that it had.
    ///
    /// # Panics
    /// If `value` has another [size](ByteComponent::size).
    pub fn insert(
        self,
        world: &mut World,
        entity: Entity,
        value: &[u8],
    ) -> Result<(), EntityError> {
        assert_eq!(value.len(), self.size, "the size of `{}`", self.name);
        let index = world.scene.hierarchy.index(entity)?;
        self.class.insert(self.key, world, index, value);
        Ok(())
    }

    /// Takes an entity's value away, and says whether it had one.
    pub fn remove(self, world: &mut World, entity: Entity) -> Result<bool, EntityError> {
        let index = world.scene.hierarchy.index(entity)?;
        Ok(self.class.remove(self.key, world, index))
    }
}

impl fmt::Debug for ByteComponent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {} bytes", self.name, self.size)
    }
}

/// Columns are filed by type, so each name and size borrows the id of a type that stands for nothing else. It
/// is the same in every world, since a snapshot may go from one to another.
fn key_of(name: &str, size: usize) -> Result<(TypeId, &'static str), RegistryError> {
    struct Key<const ROW: u8, const COLUMN: u8>;
    macro_rules! square {
        ($($row:literal)*) => { square!(@rows [$($row)*] $($row)*) };
        (@rows $columns:tt $($row:literal)*) => { [$(square!(@row $row $columns)),*] };
        (@row $row:literal [$($column:literal)*]) => { [$(TypeId::of::<Key<$row, $column>>()),*] };
    }
    static KEYS: [[TypeId; 32]; 32] = square!(0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31);
    static GIVEN: Mutex<BTreeMap<(&str, usize), TypeId>> = Mutex::new(BTreeMap::new());

    let (name, mut given) =
        (intern(name.into()), GIVEN.lock().unwrap_or_else(PoisonError::into_inner));
    let key = given.get(&(name, size)).or(KEYS.as_flattened().get(given.len()));
    let key = *key.ok_or(RegistryError::TooManyNames(given.len()))?;
    given.insert((name, size), key);
    Ok((key, name))
}

/// What holds the values of some sizes. The bytes beyond a value's are 0.
trait Words: Saved + AsRef<[u32]> + AsMut<[u32]> {
    fn zero(size: usize) -> Self;
}

impl<const N: usize> Words for [u32; N]
where
    Self: Saved,
{
    fn zero(_: usize) -> Self {
        [0; N]
    }
}

impl Words for Box<[u32]> {
    fn zero(size: usize) -> Self {
        vec![0; size.div_ceil(4)].into()
    }
}

/// Pages, each with the places that are to be visited.
pub(super) type Matches = [(usize, PageMask)];

pub(super) trait SizeClass: Sync {
    fn register(&self, component: ByteComponent, world: &mut World) -> Result<(), RegistryError>;
    fn bytes<'a>(&self, value: &'a dyn Any) -> &'a [u8];
    fn insert(&self, key: TypeId, world: &mut World, index: u32, value: &[u8]);
    fn remove(&self, key: TypeId, world: &mut World, index: u32) -> bool;
    /// Lends `visit` each of the pages of a column's [`Values`].
    fn lend<'a>(
        &self,
        values: &'a mut dyn Any,
        pages: (&Matches, &'a Bump),
        visit: &mut dyn FnMut(&'a mut dyn BytesOfPage),
    );
}

/// The values of some `places`, each of `size` bytes, as one array.
pub(super) trait BytesOfPage: Send {
    fn read(&mut self, places: &PageMask, size: usize, out: &mut [u8]);
    fn write(&mut self, places: &PageMask, size: usize, values: &[u8]);
}

struct Class<T>(PhantomData<fn() -> T>);

impl<T: Words> SizeClass for Class<T> {
    fn register(&self, component: ByteComponent, world: &mut World) -> Result<(), RegistryError> {
        let description = Description::<T>::new(component.name).version(component.size as u32);
        world.register_keyed(component.key, description)
    }

    fn bytes<'a>(&self, value: &'a dyn Any) -> &'a [u8] {
        bytemuck::cast_slice(value.downcast_ref::<T>().expect("its key tells its class").as_ref())
    }

    fn insert(&self, key: TypeId, world: &mut World, index: u32, value: &[u8]) {
        let column = world.components.keyed_column_mut::<T>(key);
        match column.get_mut(index) {
            Some(old) => overwrite(old, value),
            None => {
                let mut new = T::zero(value.len());
                overwrite(&mut new, value);
                column.insert(index, new);
            }
        }
    }

    fn remove(&self, key: TypeId, world: &mut World, index: u32) -> bool {
        world.components.keyed_column_mut::<T>(key).remove(index).is_some()
    }

    fn lend<'a>(
        &self,
        values: &'a mut dyn Any,
        (pages, arena): (&Matches, &'a Bump),
        visit: &mut dyn FnMut(&'a mut dyn BytesOfPage),
    ) {
        let mut writer =
            values.downcast_mut::<Values<T>>().expect("its key tells its class").writer();
        pages.iter().for_each(|&(number, _)| visit(arena.alloc(writer.page(number).0)));
    }
}

impl<T: Words> BytesOfPage for PageWriter<'_, T> {
    fn read(&mut self, places: &PageMask, size: usize, out: &mut [u8]) {
        let mut page = self.reborrow();
        for (at, out) in places.places().zip(out.chunks_exact_mut(size)) {
            let value = page.lend(at).expect("it matches");
            copy_words(out, bytemuck::cast_slice((*value).as_ref()));
        }
    }

    fn write(&mut self, places: &PageMask, size: usize, values: &[u8]) {
        let mut page = self.reborrow();
        for (at, new) in places.places().zip(values.chunks_exact(size)) {
            let mut value = page.lend(at).expect("it matches");
            if !bytemuck::cast_slice((*value).as_ref()).starts_with(new) {
                overwrite(&mut *value, new);
            }
        }
    }
}

#[inline]
fn overwrite(value: &mut impl Words, new: &[u8]) {
    copy_words(bytemuck::cast_slice_mut(value.as_mut()), new);
}

/// Copies as many bytes as both have. Word by word, since a call of `memcpy` takes longer than a small value.
#[inline(always)]
fn copy_words(to: &mut [u8], from: &[u8]) {
    let len = to.len().min(from.len());
    let ((words, rest), (new_words, new_rest)) =
        (to[..len].as_chunks_mut::<4>(), from[..len].as_chunks());
    words.iter_mut().zip(new_words).for_each(|(word, new)| *word = *new);
    rest.iter_mut().zip(new_rest).for_each(|(byte, new)| *byte = *new);
}
