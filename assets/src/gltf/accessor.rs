//! The one reader of accessors: any component type, strided or sparse, checked before it allocates.

use super::document::Document;
use super::schema::{Accessor, Sparse, item};
use crate::error::{At, Result, fail};
use crate::limits::check_limit;

/// An accessor with no buffer view costs its file nothing, so it may only be long where real
/// data, such as the positions beside a sparse morph target, vouches for its length.
const MAX_UNBACKED_ELEMENTS: usize = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Component {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl Component {
    pub fn from_code(code: u32) -> Result<Self> {
        Ok(match code {
            5120 => Self::I8,
            5121 => Self::U8,
            5122 => Self::I16,
            5123 => Self::U16,
            5125 => Self::U32,
            5126 => Self::F32,
            _ => fail!(Malformed, "{code} is not a componentType"),
        })
    }

    fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 => 2,
            Self::U32 | Self::F32 => 4,
        }
    }

    /// Every component type fits an `f64` exactly.
    fn read(self, bytes: &[u8]) -> f64 {
        match self {
            Self::I8 => f64::from(bytes[0] as i8),
            Self::U8 => f64::from(bytes[0]),
            Self::I16 => f64::from(i16::from_le_bytes([bytes[0], bytes[1]])),
            Self::U16 => f64::from(u16::from_le_bytes([bytes[0], bytes[1]])),
            Self::U32 => f64::from(u32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]])),
            Self::F32 => f64::from(f32::from_le_bytes([bytes[0], bytes[1], bytes[2], bytes[3]])),
        }
    }

    /// Maps the type's range to 0..1 or −1..1.
    pub fn normalise(self, value: f32) -> f32 {
        match self {
            Self::I8 => (value / 127.0).max(-1.0),
            Self::U8 => value / 255.0,
            Self::I16 => (value / 32_767.0).max(-1.0),
            Self::U16 => value / 65_535.0,
            Self::U32 => value / u32::MAX as f32,
            Self::F32 => value,
        }
    }
}

/// The number of components in each of the accessor's elements.
pub fn width(accessor: &Accessor) -> Result<usize> {
    Ok(match accessor.shape.as_str() {
        "SCALAR" => 1,
        "VEC2" => 2,
        "VEC3" => 3,
        "VEC4" => 4,
        "MAT4" => 16,
        other => fail!(Malformed, "the type {other:?} cannot be used here"),
    })
}

pub fn check_width(accessor: &Accessor, components: usize) -> Result<()> {
    if width(accessor)? != components {
        fail!(Malformed, "is a {}, where {components} components are needed", accessor.shape);
    }
    Ok(())
}

/// Which elements to read.
#[derive(Clone, Copy)]
pub enum Rows<'a> {
    All,
    First(usize),
    /// In increasing order.
    Picked(&'a [u32]),
}

/// Evenly spaced elements that are known to lie inside their view.
struct Elements<'a> {
    bytes: &'a [u8],
    stride: usize,
    component: Component,
}

impl Elements<'_> {
    fn get<const N: usize>(&self, index: usize) -> [f64; N] {
        let element = &self.bytes[index * self.stride..];
        std::array::from_fn(|lane| self.component.read(&element[lane * self.component.size()..]))
    }
}

impl Document<'_> {
    pub fn accessor(&self, index: usize) -> Result<&Accessor> {
        item(&self.root.accessors, index, "accessors")
    }

    /// Reads elements as floats, which may not be finite.
    pub fn floats<const N: usize>(&self, index: usize, rows: Rows) -> Result<Vec<[f32; N]>> {
        let accessor = self.accessor(index)?;
        self.read(accessor, rows, |component, value| match accessor.normalized {
            true => component.normalise(value as f32),
            false => value as f32,
        })
        .at(format_args!("accessors[{index}]"))
    }

    /// Reads vertex indices. One that is negative or not whole becomes `u32::MAX`.
    pub fn indices(&self, index: usize) -> Result<Vec<u32>> {
        self.read::<u32, 1>(self.accessor(index)?, Rows::All, |_, value| as_index(value))
            .map(Vec::into_flattened)
            .at(format_args!("accessors[{index}]"))
    }

    fn read<T: Copy + Default, const N: usize>(
        &self,
        accessor: &Accessor,
        rows: Rows,
        convert: impl Fn(Component, f64) -> T,
    ) -> Result<Vec<[T; N]>> {
        let component = Component::from_code(accessor.component_type)?;
        check_width(accessor, N)?;
        let (count, needed) = match rows {
            Rows::All => (accessor.count, 0),
            Rows::First(count) => (count, count),
            Rows::Picked(rows) => (rows.len(), rows.last().map_or(0, |&last| last as usize + 1)),
        };
        if accessor.count < needed {
            fail!(OutOfBounds, "has {} elements, where {needed} are needed", accessor.count);
        }
        let convert = |element: [f64; N]| element.map(|value| convert(component, value));
        let limit = self.budget.limits.accessor_elements;
        check_limit(accessor.count as u64, "elements", limit, "accessor_elements")?;

        let dense = accessor
            .buffer_view
            .map(|view| self.elements(view, accessor.byte_offset, accessor.count, component, N))
            .transpose()?;
        if dense.is_none() && matches!(rows, Rows::All) && count > MAX_UNBACKED_ELEMENTS {
            fail!(TooLarge, "{count} elements with no bufferView exceed {MAX_UNBACKED_ELEMENTS}");
        }
        self.budget.spend(count, size_of::<[T; N]>())?;
        let mut values: Vec<_> = match (dense, rows) {
            (Some(dense), Rows::Picked(rows)) => {
                rows.iter().map(|&row| convert(dense.get(row as usize))).collect()
            }
            (Some(dense), _) => (0..count).map(|row| convert(dense.get(row))).collect(),
            (None, _) => vec![[T::default(); N]; count],
        };
        if let Some(sparse) = &accessor.sparse {
            let (indices, replacements) = self.sparse(sparse, component, N).at("sparse")?;
            for entry in 0..sparse.count {
                let [index] = indices.get(entry);
                if as_index(index) as usize >= accessor.count {
                    let count = accessor.count;
                    fail!(OutOfBounds, "sparse index {index} is out of bounds: there are {count}");
                }
                let place = match rows {
                    Rows::Picked(rows) => rows.binary_search(&(index as u32)).ok(),
                    _ => Some(index as usize),
                };
                if let Some(value) = place.and_then(|place| values.get_mut(place)) {
                    *value = convert(replacements.get(entry));
                }
            }
        }
        Ok(values)
    }

    fn sparse(
        &self,
        Sparse { count, indices, values }: &Sparse,
        component: Component,
        width: usize,
    ) -> Result<(Elements<'_>, Elements<'_>)> {
        let index_type = Component::from_code(indices.component_type)?;
        self.budget.spend(*count, index_type.size())?;
        Ok((
            self.elements(indices.buffer_view, indices.byte_offset, *count, index_type, 1)?,
            self.elements(values.buffer_view, values.byte_offset, *count, component, width)?,
        ))
    }

    fn elements(
        &self,
        view: usize,
        offset: usize,
        count: usize,
        component: Component,
        width: usize,
    ) -> Result<Elements<'_>> {
        let bytes = self.view(view)?;
        let size = component.size() * width;
        let stride = match self.root.buffer_views[view].byte_stride {
            None | Some(0) => size,
            Some(stride) if stride >= size => stride,
            Some(stride) => fail!(
                Malformed,
                "bufferViews[{view}] has a byteStride of {stride}, but elements take {size} bytes"
            ),
        };
        let length =
            count.checked_sub(1).map_or(0, |n| n.saturating_mul(stride).saturating_add(size));
        match bytes.get(offset..).and_then(|rest| rest.get(..length)) {
            Some(bytes) => Ok(Elements { bytes, stride, component }),
            None => fail!(
                OutOfBounds,
                "{length} bytes at {offset} are out of bounds: bufferViews[{view}] has {}",
                bytes.len()
            ),
        }
    }
}

pub fn as_index(value: f64) -> u32 {
    if f64::from(value as u32) == value { value as u32 } else { u32::MAX }
}
