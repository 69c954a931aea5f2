//! Ceilings on what one model may ask for.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::error::{Result, fail};

/// Ceilings that an import checks before it allocates. Lower them for files from strangers.
///
/// ```
/// let mut limits = tierra_assets::Limits::default();
/// limits.memory_bytes = 64 << 20;
/// let importer = tierra_assets::Importer::new().limits(limits);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Bytes of files read plus bytes of geometry, keys and pixels decoded. Default 8 GiB.
    pub memory_bytes: u64,
    /// Bytes of JSON, embedded `data:` URIs included. Default 1 GiB.
    pub json_bytes: u64,
    /// Elements in one accessor, such as the vertices or indices of a primitive. Default 2²⁷.
    pub accessor_elements: u64,
    /// Nodes in the prefab, counting one for each GPU instance. Default 2²³.
    pub nodes: u64,
    /// Width or height of an image, in pixels. Default 16,384.
    pub image_side: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            memory_bytes: 8 << 30,
            json_bytes: 1 << 30,
            accessor_elements: 1 << 27,
            nodes: 1 << 23,
            image_side: 16_384,
        }
    }
}

pub(crate) fn check_limit(amount: u64, unit: &str, limit: u64, name: &str) -> Result<()> {
    if amount > limit {
        fail!(TooLarge, "{amount} {unit} exceed the limit of {limit} (Limits::{name})");
    }
    Ok(())
}

/// The limits, and how much of the memory limit one import has used.
pub(crate) struct Budget {
    pub limits: Limits,
    spent: AtomicU64,
}

impl Budget {
    pub fn new(limits: Limits) -> Self {
        Self { limits, spent: AtomicU64::new(0) }
    }

    /// Call before allocating `count` items of `size` bytes.
    pub fn spend(&self, count: usize, size: usize) -> Result<()> {
        let bytes = (count as u64).saturating_mul(size as u64);
        let add = |spent: u64| Some(spent.saturating_add(bytes));
        let (Ok(before) | Err(before)) =
            self.spent.fetch_update(Ordering::Relaxed, Ordering::Relaxed, add);
        check_limit(before.saturating_add(bytes), "bytes", self.limits.memory_bytes, "memory_bytes")
    }

    pub fn left(&self) -> u64 {
        self.limits.memory_bytes.saturating_sub(self.spent.load(Ordering::Relaxed))
    }
}
