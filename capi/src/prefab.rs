//! Models and other trees that are spawned many times.

use std::{
    ffi::c_char,
    mem::MaybeUninit,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use tierra_assets::{Importer, Model, Source};
use tierra_core::{
    Clip, Handle, Keyframe, Keys, Prefab, Track,
    glam::{Quat, Vec3},
    jobs::Pool,
};

use crate::{
    geometry::TierraTransform,
    memory::{array, given, optional_text, text},
    status::{
        Outcome, TierraStatus,
        TierraStatus::{TierraErrorArgument, TierraErrorNotFound},
        call, fail,
    },
    table::{Named, Table},
};

/// A tree with its names, skins and clips, which any number of worlds can spawn. Its nodes are numbered from 0, the
/// root, and so are its clips.
#[repr(C)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TierraPrefab {
    /// 0 names none.
    pub id: u64,
}

pub(crate) struct Kit {
    pub prefab: Prefab,
    /// What the names of its clips' assets start with.
    name: String,
    pub gltf_nodes: Vec<Option<u32>>,
    /// A world has its clips, which must then stay as they are.
    is_shared: AtomicBool,
}

impl Named for Kit {
    const KIND: &str = "prefab";
    const LETTER: u8 = b'P';
}

pub(crate) static PREFABS: Table<Kit> = Table::new();

impl Kit {
    /// The prefab, for a world to take its clips.
    pub fn share(&self) -> &Prefab {
        self.is_shared.store(true, Relaxed);
        &self.prefab
    }

    fn check_unshared(&self) -> Outcome {
        match self.is_shared.load(Relaxed) {
            true => fail(
                TierraErrorArgument,
                "a world has this prefab already, so its clips can no longer change",
            ),
            false => Ok(()),
        }
    }

    pub fn node(&self, node: u32) -> Outcome<u32> {
        match self.prefab.len() {
            len if (node as usize) < len => Ok(node),
            len => fail(TierraErrorNotFound, format_args!("there is no node {node} among {len}")),
        }
    }

    pub fn clip(&self, index: u32) -> Outcome<Handle<Clip>> {
        let clips = self.prefab.clips();
        let missing = || {
            fail(
                TierraErrorNotFound,
                format_args!("there is no clip {index} among {}", clips.len()),
            )
        };
        clips.get(index as usize).copied().map_or_else(missing, Ok)
    }
}

fn create(
    out: Option<&mut MaybeUninit<TierraPrefab>>,
    make: impl FnOnce() -> Outcome<Kit>,
) -> TierraStatus {
    call(|| {
        let out = given(out, "prefab")?.write(TierraPrefab::default());
        PREFABS.insert(make()?).map(|id| out.id = id)
    })
}

fn of_model(model: Model) -> Kit {
    Kit {
        prefab: model.prefab().clone(),
        name: model.name().into(),
        gltf_nodes: model.nodes().into(),
        is_shared: false.into(),
    }
}

/// The host has not asked for any threads.
fn import(source: impl Into<Source>) -> Outcome<Kit> {
    Ok(of_model(Importer::new().pool(Pool::new(1)).load(source)?))
}

/// Imports the default scene of a `.glb` or `.gltf` file. Node 0 is a root added above the scene's.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_load_gltf(
    path: *const c_char,
    prefab: Option<&mut MaybeUninit<TierraPrefab>>,
) -> TierraStatus {
    // SAFETY: the header's rules.
    create(prefab, || import(unsafe { text(path, "path") }?))
}

/// `tierra_load_gltf` for a file in memory that needs no other. `label` stands for its name.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_load_gltf_bytes(
    label: *const c_char,
    bytes: *const u8,
    size: usize,
    prefab: Option<&mut MaybeUninit<TierraPrefab>>,
) -> TierraStatus {
    create(prefab, || {
        // SAFETY: the header's rules.
        import(unsafe { Source::bytes(text(label, "label")?, array(bytes, size, "bytes")?) })
    })
}

/// The built-in character, whose root has a skin. Its clips are `walk`, `run`, `idle`, `wave`, `attack` and `die`.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_create_character(
    prefab: Option<&mut MaybeUninit<TierraPrefab>>,
) -> TierraStatus {
    create(prefab, || Ok(of_model(tierra_assets::character())))
}

/// One node for `tierra_create_prefab`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct TierraNodeDef {
    /// An earlier node. The first has none, and this is not read.
    pub parent: u32,
    /// Relative to that.
    pub transform: TierraTransform,
    /// It may be null.
    pub name: *const c_char,
}

/// A prefab of your own nodes. Save files know its clips by `name`, which no other prefab may have.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_create_prefab(
    name: *const c_char,
    nodes: *const TierraNodeDef,
    count: usize,
    prefab: Option<&mut MaybeUninit<TierraPrefab>>,
) -> TierraStatus {
    create(prefab, || {
        // SAFETY: the header's rules.
        let (name, nodes) = unsafe { (text(name, "name")?, array(nodes, count, "nodes")?) };
        let Some(root) = nodes.first() else {
            return fail(TierraErrorArgument, "a prefab needs a root");
        };
        let mut prefab = Prefab::new(root.transform.into());
        prefab.set_transform(Prefab::ROOT, root.transform.into())?;
        nodes[1..]
            .iter()
            .try_for_each(|node| prefab.add(node.parent, node.transform.into()).map(drop))?;
        for (index, node) in (0..).zip(nodes) {
            // SAFETY: the header's rules.
            unsafe { optional_text(node.name, "name") }?
                .map_or(Ok(()), |name| prefab.set_name(index, name))?;
        }
        Ok(Kit { prefab, name: name.into(), gltf_nodes: Vec::new(), is_shared: false.into() })
    })
}

/// Frees a prefab. Its instances stay.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_destroy_prefab(prefab: TierraPrefab) -> TierraStatus {
    call(|| PREFABS.remove(prefab.id))
}

/// A track has three floats a key.
pub const TIERRA_TRACK_TRANSLATION: u32 = 0;
/// A track has four floats a key: x, y, z and w.
pub const TIERRA_TRACK_ROTATION: u32 = 1;
/// A track has three floats a key.
pub const TIERRA_TRACK_SCALE: u32 = 2;

/// Keys for one property of one node, between which it moves evenly.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct TierraTrackDef {
    /// The node that it drives.
    pub node: u32,
    /// One of the `TIERRA_TRACK_` values.
    pub property: u32,
    /// Each key's time, ascending, in seconds.
    pub times: *const f32,
    /// The floats of each key in turn.
    pub values: *const f32,
    /// How many keys there are.
    pub key_count: usize,
}

/// # Safety
/// The header's rules.
unsafe fn track(def: &TierraTrackDef) -> Outcome<Track> {
    let &TierraTrackDef { node, property, times, values, key_count } = def;
    let width = if property == TIERRA_TRACK_ROTATION { 4 } else { 3 };
    // SAFETY: the caller's promise.
    let (times, values) =
        unsafe { (array(times, key_count, "times")?, array(values, key_count * width, "values")?) };
    let keys = || times.iter().copied().zip(values.chunks(width));
    let vectors =
        || Keys::new(keys().map(|(time, value)| Keyframe::new(time, Vec3::from_slice(value))));
    Ok(match property {
        TIERRA_TRACK_TRANSLATION => Track::translation(node, vectors()),
        TIERRA_TRACK_SCALE => Track::scale(node, vectors()),
        TIERRA_TRACK_ROTATION => Track::rotation(
            node,
            Keys::new(keys().map(|(time, value)| Keyframe::new(time, Quat::from_slice(value)))),
        ),
        _ => {
            return fail(
                TierraErrorArgument,
                format_args!("{property} is no `TIERRA_TRACK_` value"),
            );
        }
    })
}

/// Adds a clip to a prefab, before any world has that. `clip` gets its number, and may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_add_clip(
    prefab: TierraPrefab,
    name: *const c_char,
    tracks: *const TierraTrackDef,
    count: usize,
    clip: Option<&mut MaybeUninit<u32>>,
) -> TierraStatus {
    call(|| {
        // SAFETY: the header's rules.
        let (name, defs) = unsafe { (text(name, "name")?, array(tracks, count, "tracks")?) };
        // SAFETY: the header's rules.
        let tracks = defs.iter().map(|def| unsafe { track(def) }).collect::<Outcome<Vec<_>>>()?;
        PREFABS.write(prefab.id, |kit| {
            kit.check_unshared()?;
            defs.iter().try_for_each(|def| kit.node(def.node).map(drop))?;
            if kit.prefab.clip(name).is_ok() {
                return fail(
                    TierraErrorArgument,
                    format_args!("the prefab has a clip `{name}` already"),
                );
            }
            kit.prefab.add_clip(&format!("{}/clip/{name}", kit.name), Clip::new(name, tracks)?);
            clip.map(|out| out.write(kit.prefab.clips().len() as u32 - 1));
            Ok(())
        })
    })
}

/// Has a clip send a `TIERRA_EVENT_MARKER` at one of its times. Call it before any world has the prefab.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_add_marker(
    prefab: TierraPrefab,
    clip: u32,
    name: *const c_char,
    seconds: f32,
) -> TierraStatus {
    call(|| {
        // SAFETY: the header's rules.
        let name = unsafe { text(name, "name") }?;
        PREFABS.write(prefab.id, |kit| {
            kit.check_unshared()?;
            let clip = kit.clip(clip)?;
            let own = kit.prefab.assets_mut().get_mut(clip).expect("a prefab has its clips");
            *own = own.clone().with_marker(name, seconds)?;
            Ok(())
        })
    })
}
