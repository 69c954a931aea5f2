//! What a prefab has.

use std::{ffi::c_char, mem::MaybeUninit};

use tierra_core::{Clip, Graphic};

use crate::{
    memory::{List, given, text},
    prefab::{Kit, PREFABS, TierraPrefab},
    status::{Outcome, TierraStatus, TierraStatus::TierraErrorNotFound, call, fail},
};

fn ask<T>(
    prefab: TierraPrefab,
    out: Option<&mut MaybeUninit<T>>,
    find: impl FnOnce(&Kit) -> Outcome<T>,
) -> TierraStatus {
    call(|| {
        given(out, "out")?.write(PREFABS.read(prefab.id, find)?);
        Ok(())
    })
}

/// How many nodes a prefab has.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_count_nodes(
    prefab: TierraPrefab,
    out: Option<&mut MaybeUninit<u32>>,
) -> TierraStatus {
    ask(prefab, out, |kit| Ok(kit.prefab.len() as u32))
}

/// The number of the first node with this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_find_node(
    prefab: TierraPrefab,
    name: *const c_char,
    out: Option<&mut MaybeUninit<u32>>,
) -> TierraStatus {
    // SAFETY: the header's rules.
    ask(prefab, out, |kit| Ok(kit.prefab.node(unsafe { text(name, "name") }?)?))
}

/// The number of the node that has this index in the glTF file's `nodes`, for a host that reads the meshes itself.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_find_gltf_node(
    prefab: TierraPrefab,
    index: u32,
    out: Option<&mut MaybeUninit<u32>>,
) -> TierraStatus {
    let missing = || fail(TierraErrorNotFound, format_args!("the scene has no node {index}"));
    ask(prefab, out, |kit| {
        kit.gltf_nodes.get(index as usize).copied().flatten().map_or_else(missing, Ok)
    })
}

/// The number of the clip with this name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_find_clip(
    prefab: TierraPrefab,
    name: *const c_char,
    out: Option<&mut MaybeUninit<u32>>,
) -> TierraStatus {
    ask(prefab, out, |Kit { prefab, .. }| {
        // SAFETY: the header's rules.
        let clip = prefab.clip(unsafe { text(name, "name") }?)?;
        Ok(prefab.clips().iter().take_while(|&&other| other != clip).count() as u32)
    })
}

/// What a node of a prefab is.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TierraNode {
    /// The root's is 0.
    pub parent: u32,
    /// How many matrices `tierra_get_skin_matrices` gives for it, or 0 if it has no skin.
    pub joint_count: u32,
    /// Whether it has a mesh.
    pub has_mesh: bool,
}

/// What a node is.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_get_node(
    prefab: TierraPrefab,
    node: u32,
    out: Option<&mut MaybeUninit<TierraNode>>,
) -> TierraStatus {
    ask(prefab, out, |kit @ Kit { prefab, .. }| {
        let graphic = prefab.get::<Graphic>(kit.node(node)?);
        let skin = graphic.and_then(|graphic| prefab.assets().get(graphic.skin?));
        let joint_count = skin.map_or(0, |skin| skin.joints().len() as u32);
        Ok(TierraNode {
            parent: prefab.parent(node).unwrap_or(0),
            joint_count,
            has_mesh: graphic.is_some(),
        })
    })
}

/// A node's name, as a list of bytes that ends with a NUL. It is empty if the node has none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_get_node_name(
    prefab: TierraPrefab,
    node: u32,
    out: *mut c_char,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> TierraStatus {
    call(|| {
        // SAFETY: the header's rules.
        let out = unsafe { List::new(out, capacity, count) }?;
        PREFABS.read(prefab.id, |kit| {
            out.fill_text(kit.prefab.name(kit.node(node)?).unwrap_or_default())
        })
    })
}

/// How many clips a prefab has.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_count_clips(
    prefab: TierraPrefab,
    out: Option<&mut MaybeUninit<u32>>,
) -> TierraStatus {
    ask(prefab, out, |kit| Ok(kit.prefab.clips().len() as u32))
}

fn clip_of(kit: &Kit, clip: u32) -> Outcome<&Clip> {
    Ok(kit.prefab.assets().get(kit.clip(clip)?).expect("a prefab has its clips"))
}

/// How long a clip lasts.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_get_clip_seconds(
    prefab: TierraPrefab,
    clip: u32,
    out: Option<&mut MaybeUninit<f32>>,
) -> TierraStatus {
    ask(prefab, out, |kit| Ok(clip_of(kit, clip)?.duration()))
}

/// A clip's name, as a list of bytes that ends with a NUL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_get_clip_name(
    prefab: TierraPrefab,
    clip: u32,
    out: *mut c_char,
    capacity: usize,
    count: Option<&mut MaybeUninit<usize>>,
) -> TierraStatus {
    call(|| {
        // SAFETY: the header's rules.
        let out = unsafe { List::new(out, capacity, count) }?;
        PREFABS.read(prefab.id, |kit| out.fill_text(clip_of(kit, clip)?.name()))
    })
}
