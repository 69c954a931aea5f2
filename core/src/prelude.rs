//! What most games use, for `use tierra_core::prelude::*`.

pub use glam::{Quat, Vec2, Vec3};

pub use crate::{
    Added, Addon, Camera, Changed, Child, Color, Commands, Component, Confirmed, Entity, Event,
    Events, Graphic, Handle, IntoSystem, Keep, Light, Local, LoopMode, Material, Mesh, Parent,
    Phase, Place, Playback, Prefab, Query, Random, Removed, Res, ResMut, Resource, Scene, Snapshot,
    SystemParam, Time, Timing, Transform, Tween, With, Without, World, WorldTransform, describe,
    math,
};
