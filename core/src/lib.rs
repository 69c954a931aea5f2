//! Tierra's world: hierarchy, transforms, components, animation and snapshots.
//!
//! It needs no GPU, window or C library, so a server can depend on it alone. Start with [`World`].

// Each module uses only those listed before it.
mod math;

mod id;

mod asset;
mod component;
mod storage;
mod time;

mod graphics;
mod hierarchy;

mod animation;

mod prefab;
mod scene;

mod world;

mod gamepad;
mod sound;
mod spatial;

mod binding;

mod mirror;
mod outline;
mod query;
mod registry;

mod playing;

mod snapshot;
mod system;

mod action;

mod input;

mod frame;

pub use action::ActionError;
pub use animation::{
    Animatable, AnimationLod, AttachedClips, Clip, ClipError, Easing, Ik, IkTarget, JointMask,
    JointOverride, JointReach, Keyframe, Keys, LoopMode, MarkerReached, MorphWeights, Playback,
    PlaybackEnded, PlaybackId, PlaybackStatus, PlaybackWrapped, RootMotion, RootMoved, Track,
    Tween,
};
pub use asset::{Asset, Assets, Handle};
pub use binding::{
    Action, ActionState, Binding, BindingId, Condition, Constant, Firing, Interpolate, KeyEvent,
    Overlap, Owner, Play, PointerButton, PointerChange, PointerEvent, Subject, Trigger,
};
pub use component::Component;
pub use frame::{FrameReport, Physics};
pub use gamepad::{
    DeadZoneError, Gamepad, GamepadBackend, GamepadChange, GamepadEvent, Gamepads, PadButton, Side,
};
pub use graphics::*;
pub use hierarchy::EntityError;
pub use id::Entity;
pub use input::{Pointer, PointerSettings};
pub use math::{SimdError, SimdLevel, Transform};
pub use mirror::{Change, Mirror};
pub use outline::Outline;
pub use playing::{PlayError, Reach};
pub use prefab::{Prefab, PrefabError};
pub use query::{
    Changed, Child, Children, Mut, Parent, Query, QueryData, QueryError, QueryFilter, ReadOnly,
    TransformMut, With, Without, WorldTransform,
};
pub use registry::{Description, Property, PropertyError, RegistryError, Saved};
pub use scene::Scene;
pub use snapshot::{Difference, Recording, SaveError, Snapshot, SnapshotError};
pub use sound::SoundRequest;
pub use spatial::{
    Bounds, CameraView, Found, Frustum, Hit, Matches, Ray, Spatial, Unpickable, Volume,
};
pub use system::{
    Confirmed, Events, IntoSystem, Phase, Res, ResMut, System, SystemError, SystemId, SystemParam,
};
pub use time::{
    Counter, Counters, EntityList, FrameCache, Random, Reading, Stopwatch, Time, TimeError, Timing,
};
pub use world::{
    Chunk, Commands, DrawnGroup, Event, Keep, Notice, Observer, ObserverId, Refusal, Sent,
    Subscription, WillDespawn, World, WorldId,
};
pub use {glam, tierra_jobs as jobs};
