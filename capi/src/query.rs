//! Parallel iteration. Each batch is copied into plain arrays, and what the callback changes is copied back.

use std::{cell::Cell, ffi::c_void, mem::MaybeUninit};

use bytemuck::{Pod, Zeroable};
use smallvec::SmallVec;
use tierra_core::{Entity, addon::BytePage};

use crate::{
    components::{TierraComponent, layout_of},
    geometry::{TierraEntity, TierraTransform},
    layout::Layout,
    memory::{array, given, room},
    scheduler::Context,
    scratch::with_scratch,
    status::{Outcome, TierraStatus},
    world::{TierraWorld, edit},
};

/// Which entities `tierra_for_each` visits. Zeros are the defaults.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct TierraQueryDef {
    /// What they all have.
    pub with: *const TierraComponent,
    /// How many those are.
    pub with_count: usize,
    /// What none has.
    pub without: *const TierraComponent,
    /// How many those are.
    pub without_count: usize,
    /// Whether batches have the entities' transforms.
    pub has_transforms: bool,
}

/// Up to 1,024 entities, with an element of each array for each. What is written to the arrays is kept.
#[repr(C)]
#[derive(Debug)]
pub struct TierraBatch {
    /// How many they are.
    pub count: usize,
    /// Their ids, in the order of their indices.
    pub entities: *const TierraEntity,
    /// Their own transforms, without what clips do to them. It is null unless the query asks for it.
    pub transforms: *mut TierraTransform,
    /// An array of each component of the query's `with`, aligned to 64 bytes.
    pub components: *const *mut c_void,
}

/// Works on a batch. It is called on many threads at once.
pub type TierraVisit =
    Option<unsafe extern "C" fn(batch: *const TierraBatch, context: *mut c_void)>;

#[repr(C, align(64))]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Line([u8; 64]);

/// One thread's arrays, kept for their memory.
#[derive(Default)]
struct Arrays {
    entities: Vec<TierraEntity>,
    transforms: Vec<TierraTransform>,
    components: Vec<Vec<Line>>,
}

thread_local! {
    static ARRAYS: Cell<Arrays> = Cell::default();
}

fn bits_of(transform: &TierraTransform) -> &[u32; 10] {
    bytemuck::cast_ref(transform)
}

impl Arrays {
    fn visit(
        &mut self,
        mut page: BytePage<'_, '_>,
        (with, has_transforms): (&[&Layout], bool),
        visit: impl Fn(&TierraBatch),
    ) {
        let count = page.count();
        self.entities.clear();
        self.entities.extend(page.entities().map(Entity::to_bits));
        self.transforms.clear();
        if has_transforms {
            self.transforms.extend(page.transforms().map(|own| TierraTransform::from(own.get())));
        }
        self.components.resize_with(self.components.len().max(with.len()), Vec::new);
        let mut components = SmallVec::<[*mut c_void; 16]>::new();
        for (position, (lines, layout)) in self.components.iter_mut().zip(with).enumerate() {
            lines.resize(
                lines.len().max((count * layout.component.size()).div_ceil(64)),
                Line::zeroed(),
            );
            page.read(position, bytemuck::cast_slice_mut(lines));
            components.push(lines.as_mut_ptr().cast());
        }
        let transforms =
            if has_transforms { self.transforms.as_mut_ptr() } else { std::ptr::null_mut() };
        visit(&TierraBatch {
            count,
            entities: self.entities.as_ptr(),
            transforms,
            components: components.as_ptr(),
        });

        for (position, (first, layout)) in components.into_iter().zip(with).enumerate() {
            // SAFETY: it is the array that was filled above. The callback may have left only its padding uninitialised.
            let values = unsafe {
                let values: Outcome<&mut [MaybeUninit<u8>]> =
                    room(first.cast(), count * layout.component.size(), "");
                layout.clean(values.unwrap_or_default())
            };
            page.write(position, values);
        }
        for (mut own, new) in page.transforms().zip(&self.transforms) {
            if bits_of(&own.get().into()) != bits_of(new) {
                own.set((*new).into());
            }
        }
    }
}

/// Calls `visit`, in parallel and in any order, for batches of all entities that match.
///
/// The world is busy meanwhile, so `visit` can use only its batch, spatial indices and data of the host's. A transform
/// that is not finite is left as it was, and reported as refused.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_for_each(
    world: TierraWorld,
    query: Option<&TierraQueryDef>,
    visit: TierraVisit,
    context: *mut c_void,
) -> TierraStatus {
    edit(world, |host| {
        let (query, visit, context) =
            (given(query, "query")?, given(visit, "visit")?, Context(context));
        let layouts = |first, count, name| -> Outcome<SmallVec<[&Layout; 16]>> {
            // SAFETY: the header's rules.
            unsafe { array(first, count, name) }?
                .iter()
                .map(|&it| layout_of(&host.layouts, world, it))
                .collect()
        };
        let lists = [
            layouts(query.with, query.with_count, "with")?,
            layouts(query.without, query.without_count, "without")?,
        ];
        let [with, without] = lists
            .each_ref()
            .map(|list| SmallVec::<[_; 16]>::from_iter(list.iter().map(|it| it.component)));
        let (wanted, context) = ((&lists[0][..], query.has_transforms), &context);
        host.world.par_for_each_byte_page(&with, &without, |page| {
            with_scratch(&ARRAYS, |arrays| {
                // SAFETY: the caller promised a function that takes a batch, on any thread.
                arrays.visit(page, wanted, |batch| unsafe { visit(batch, context.0) });
            });
        })?;
        drop(lists);
        host.check_refusals()
    })
}
