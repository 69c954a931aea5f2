//! Which bytes of a component count. A compiler leaves anything in a struct's padding, which would make equal
//! states have different checksums.

use std::mem::MaybeUninit;

use tierra_core::addon::ByteComponent;

use crate::status::{Outcome, TierraStatus::TierraErrorArgument, fail};

/// One member of a struct. `TIERRA_FIELD(Type, member)` makes it.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct TierraField {
    /// In bytes, from the struct's start.
    pub offset: usize,
    /// In bytes.
    pub size: usize,
}

pub(crate) struct Layout {
    pub component: ByteComponent,
    /// The bytes that no field covers, ascending.
    padding: Vec<usize>,
}

/// The bytes of a struct of this `size` that none of its `fields` covers.
pub(crate) fn padding(size: usize, fields: &[TierraField]) -> Outcome<Vec<usize>> {
    let mut is_covered = vec![false; size.min(ByteComponent::MOST_BYTES)];
    if size > 0 && fields.is_empty() {
        return fail(
            TierraErrorArgument,
            "a component needs `fields`, which tell its values from its padding",
        );
    }
    for (number, &TierraField { offset, size: own }) in fields.iter().enumerate() {
        if offset.checked_add(own).is_none_or(|end| end > size) {
            return fail(
                TierraErrorArgument,
                format_args!("field {number} ends after the component's {size} bytes"),
            );
        }
        is_covered.iter_mut().skip(offset).take(own).for_each(|byte| *byte = true);
    }
    Ok((0..is_covered.len()).filter(|&byte| !is_covered[byte]).collect())
}

impl Layout {
    pub fn new(component: ByteComponent, padding: Vec<usize>) -> Self {
        Layout { component, padding }
    }

    /// Sets the padding of an array of values to zero.
    ///
    /// # Safety
    /// `values` holds whole values, whose fields are initialised.
    pub unsafe fn clean<'a>(&self, values: &'a mut [MaybeUninit<u8>]) -> &'a [u8] {
        if !self.padding.is_empty() {
            for value in values.chunks_exact_mut(self.component.size()) {
                self.padding.iter().for_each(|&byte| _ = value[byte].write(0));
            }
        }
        // SAFETY: each byte is a field's, or was just written.
        unsafe { values.assume_init_ref() }
    }
}
