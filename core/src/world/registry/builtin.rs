//! The engine's own types. Their names are part of the save format.

use std::sync::{Arc, LazyLock};

use glam::{Quat, Vec2, Vec3, Vec4};

use super::{Registry, RegistryError};
use crate::{
    animation::{
        AnimationState, AttachedClips, Leftovers, MarkerReached, MaterialValues, MorphWeights,
        PlaybackEnded, PlaybackWrapped, Playlist, Returning, Rig, RootMoved,
    },
    base::{
        graphics::{Aabb, Appearance, Camera, Color, Environment, Graphic, Light, Rect},
        math::Transform,
        time::{Random, TimeState},
    },
    describe,
    tree::hierarchy::{Links, Name, NodeState},
    world::{
        LocalTint, WillDespawn,
        shown_export::ShownExport,
        system::{SwitchedOff, UnseenChanges},
    },
};

impl Registry {
    /// What every world starts with.
    pub fn builtin() -> Arc<Registry> {
        static BUILTIN: LazyLock<Arc<Registry>> = LazyLock::new(|| {
            let mut registry = Registry::default();
            register(&mut registry).expect("the built-in names differ");
            Arc::new(registry)
        });
        BUILTIN.clone()
    }
}

fn register(registry: &mut Registry) -> Result<(), RegistryError> {
    registry.add_type(describe!(Vec2 { x, y }))?;
    registry.add_type(describe!(Vec3 { x, y, z }))?;
    registry.add_type(describe!(Vec4 { x, y, z, w }))?;
    registry.add_type(describe!(Quat { x, y, z, w }))?;
    registry.add_type(describe!(Color { r, g, b, a }))?;
    registry.add_type(describe!(Rect { origin, size }).named("tierra::Rect"))?;
    registry.add_type(describe!(Transform { translation, rotation, scale }))?;

    registry.add_component(describe!(Graphic {
        shape,
        material,
        skin,
        tint,
        layers,
        casts_shadow
    }))?;
    registry.add_component(describe!(Appearance { tint, layers, casts_shadow }))?;
    registry.add_component(describe!(Light {
        kind,
        color,
        intensity,
        range,
        inner_angle,
        outer_angle,
        shadows
    }))?;
    registry.add_component(describe!(Camera {
        projection,
        vertical_fov,
        height,
        near,
        far,
        active,
        viewport,
        layers,
        order,
        target
    }))?;
    registry.add_component(describe!(Environment {
        background,
        sky,
        sky_intensity,
        ambient,
        fog_color,
        fog_density,
        exposure,
        tone_mapping,
        shadow_distance
    }))?;
    registry
        .unsaved
        .extend([std::any::TypeId::of::<LocalTint>(), std::any::TypeId::of::<ShownExport>()]);
    registry.add_component(describe!(MorphWeights))?;
    registry.add_type(describe!(Aabb { min, max }).named("tierra::Aabb"))?;
    registry.add_component(describe!(AttachedClips))?;
    registry.add_resource(describe!(Random))?;
    registry.add_resource(describe!(SwitchedOff).named("tierra::SwitchedOff"))?;
    registry.add_resource(describe!(UnseenChanges).named("tierra::UnseenChanges"))?;
    registry.add_resource(describe!(MaterialValues).named("tierra::MaterialValues"))?;
    registry.add_component(describe!(Leftovers).named("tierra::Leftovers"))?;
    registry.add_component(describe!(Returning).named("tierra::Returning"))?;
    registry.add_event(describe!(MarkerReached))?;
    registry.add_event(describe!(PlaybackWrapped))?;
    registry.add_event(describe!(PlaybackEnded))?;
    registry.add_event(describe!(RootMoved))?;
    registry.add_event(describe!(WillDespawn))?;

    // Private types get a prefix, which leaves the plain names to games.
    registry
        .add_column(describe!(Name).named("tierra::Name"), |world, _| &mut world.scene.names)?;
    registry.add_column(describe!(Rig).named("tierra::Rig"), |world, _| {
        &mut world.scene.animation.rigs
    })?;
    let playlist = describe!(Playlist { playbacks, rules }).named("tierra::Animator");
    registry.add_column(playlist, |world, _| &mut world.scene.animation.playlists)?;
    registry.add_type(
        describe!(NodeState { generation, links, joint, hidden }).named("tierra::Node"),
    )?;
    registry.add_type(
        describe!(Links { parent, first_child, next, previous }).named("tierra::Links"),
    )?;
    registry.add_type(describe!(AnimationState { clock, started }).named("tierra::Animation"))?;
    let time = describe!(TimeState {
        step,
        elapsed,
        scale,
        animations_enabled,
        physics_enabled,
        physics_remainder,
        speed
    });
    registry.add_type(time.named("tierra::Time"))
}
