//! Starting and steering clips.

use std::{ffi::c_char, mem::MaybeUninit};

use tierra_core::{LoopMode, PlayError, Playback, PlaybackId, PlaybackStatus, RootMotion, World};

use crate::{
    events::TierraPlayback,
    geometry::TierraEntity,
    memory::{given, optional_text},
    prefab::{Kit, PREFABS, TierraPrefab},
    status::{
        Outcome, TierraStatus,
        TierraStatus::{TierraErrorArgument, TierraErrorStale},
        fail,
    },
    world::{Host, TierraWorld, answer, edit, living},
};

/// A playback ends, and leaves its last pose.
pub const TIERRA_LOOP_ONCE: u32 = 0;
/// A playback starts again.
pub const TIERRA_LOOP_CYCLE: u32 = 1;
/// A playback goes back and forth.
pub const TIERRA_LOOP_YOYO: u32 = 2;

/// Start from `tierra_default_playback_def`.
#[repr(C)]
#[derive(Clone, Copy, Debug)]
pub struct TierraPlaybackDef {
    /// The prefab that has the clip.
    pub prefab: TierraPrefab,
    /// The clip's number there.
    pub clip: u32,
    /// One of the `TIERRA_LOOP_` values. By default it plays once.
    pub looping: u32,
    /// Multiplies its pace. With a negative speed it starts at the end.
    pub speed: f32,
    /// Starts it this many seconds in.
    pub phase: f32,
    /// From 0 to 1, where more counts as 1, blends it with the other weighted playbacks of its layer. If it is negative, as by default, it has no
    /// weight, and the latest started wins.
    pub weight: f32,
    /// Takes over from the other playbacks of its layer in this many seconds. If it is negative, as by default, they go on.
    pub cross_fade: f32,
    /// Puts it above the playbacks of lower layers.
    pub layer: u8,
    /// Has it drive only the node of this name and all beneath it. It may be null.
    pub mask: *const c_char,
    /// Takes the travel of the node of this name out of the pose, and moves the entity by it. It may be null.
    pub root_motion: *const c_char,
}

/// How a playback stands.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TierraPlaybackState {
    /// The lap that it is in, from 0.
    pub lap: i64,
    /// Where it is in the clip.
    pub seconds: f32,
    /// As far as it has faded. It is negative if it has none.
    pub weight: f32,
    /// Whether it is paused.
    pub is_paused: bool,
}

/// The defaults, for a clip of a prefab.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_default_playback_def(
    prefab: TierraPrefab,
    clip: u32,
) -> TierraPlaybackDef {
    TierraPlaybackDef {
        prefab,
        clip,
        looping: TIERRA_LOOP_ONCE,
        speed: 1.0,
        phase: 0.0,
        weight: -1.0,
        cross_fade: -1.0,
        layer: 0,
        mask: std::ptr::null(),
        root_motion: std::ptr::null(),
    }
}

fn playback_of(
    def: &TierraPlaybackDef,
    kit: &Kit,
    [mask, motion]: [Option<&str>; 2],
) -> Outcome<Playback> {
    let mode = match def.looping {
        TIERRA_LOOP_ONCE => LoopMode::Once,
        TIERRA_LOOP_CYCLE => LoopMode::Cycle,
        TIERRA_LOOP_YOYO => LoopMode::Yoyo,
        other => {
            return fail(TierraErrorArgument, format_args!("{other} is no `TIERRA_LOOP_` value"));
        }
    };
    let playback = Playback::new(kit.clip(def.clip)?)
        .looping(mode)
        .speed(def.speed)
        .phase(def.phase)
        .layer(def.layer);
    // NaN is passed on, to be refused.
    let unless_negative = |value: f32| Some(value).filter(|&value| value >= 0.0 || value.is_nan());
    let playback = unless_negative(def.weight).into_iter().fold(playback, Playback::weight);
    let playback = unless_negative(def.cross_fade).into_iter().fold(playback, Playback::cross_fade);
    let playback = mask
        .map(|name| kit.prefab.mask(name))
        .transpose()?
        .into_iter()
        .fold(playback, Playback::mask);
    let motion = motion.map(|name| kit.prefab.node(name)).transpose()?.map(RootMotion::new);
    Ok(motion.into_iter().fold(playback, Playback::root_motion))
}

/// Starts a clip on the root of an instance. It stays at its phase through the next step, and runs from then on.
/// `playback` may be null.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn tierra_play(
    world: TierraWorld,
    entity: TierraEntity,
    def: Option<&TierraPlaybackDef>,
    playback: Option<&mut MaybeUninit<TierraPlayback>>,
) -> TierraStatus {
    edit(world, |Host { world, .. }| {
        let def = given(def, "def")?;
        // SAFETY: the header's rules.
        let names = unsafe {
            [optional_text(def.mask, "mask")?, optional_text(def.root_motion, "root_motion")?]
        };
        let wanted = PREFABS.read(def.prefab.id, |kit| playback_of(def, kit, names))?;
        let id = world.play(living(world, entity)?, wanted)?;
        playback.map(|out| out.write(id.into()));
        Ok(())
    })
}

fn status_of(world: &World, playback: TierraPlayback) -> Outcome<PlaybackStatus> {
    let entity = living(world, playback.entity)?;
    let ended =
        || fail(TierraErrorStale, format_args!("that playback of {entity} is no longer running"));
    world
        .playbacks(entity)
        .find(|status| status.id.serial() == playback.serial)
        .map_or_else(ended, Ok)
}

fn steer(
    world: TierraWorld,
    playback: TierraPlayback,
    change: impl FnOnce(&mut World, PlaybackId) -> Result<(), PlayError>,
) -> TierraStatus {
    edit(world, |Host { world, .. }| {
        let id = status_of(world, playback)?.id;
        Ok(change(world, id)?)
    })
}

/// How a playback stands. One that has ended is stale.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_get_playback(
    world: TierraWorld,
    playback: TierraPlayback,
    out: Option<&mut MaybeUninit<TierraPlaybackState>>,
) -> TierraStatus {
    answer(world, out, |host| {
        let PlaybackStatus { lap, time, weight, paused, .. } = status_of(&host.world, playback)?;
        Ok(TierraPlaybackState {
            lap,
            seconds: time,
            weight: weight.unwrap_or(-1.0),
            is_paused: paused,
        })
    })
}

/// Changes a playback's speed, with no jump.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_set_playback_speed(
    world: TierraWorld,
    playback: TierraPlayback,
    speed: f32,
) -> TierraStatus {
    steer(world, playback, |world, id| world.set_playback_speed(id, speed))
}

/// Takes a playback's weight evenly to another value, or at once if `seconds` is 0.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_fade_playback(
    world: TierraWorld,
    playback: TierraPlayback,
    weight: f32,
    seconds: f32,
) -> TierraStatus {
    steer(world, playback, |world, id| match seconds {
        0.0 => world.set_playback_weight(id, weight),
        _ => world.fade_playback(id, weight, seconds),
    })
}

/// Freezes a playback, or has it go on.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_pause_playback(
    world: TierraWorld,
    playback: TierraPlayback,
    is_paused: bool,
) -> TierraStatus {
    steer(world, playback, if is_paused { World::pause_playback } else { World::resume_playback })
}

/// Goes to a time of the clip, skipping the markers on the way.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_seek_playback(
    world: TierraWorld,
    playback: TierraPlayback,
    seconds: f32,
) -> TierraStatus {
    steer(world, playback, |world, id| world.seek_playback(id, seconds))
}

/// Stops a playback once it has faded out over `seconds`, or at once if that is 0.
#[unsafe(no_mangle)]
pub extern "C" fn tierra_stop_playback(
    world: TierraWorld,
    playback: TierraPlayback,
    seconds: f32,
) -> TierraStatus {
    steer(world, playback, |world, id| match seconds {
        0.0 => world.stop_playback(id),
        _ => world.fade_out_playback(id, seconds),
    })
}
