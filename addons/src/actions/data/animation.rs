//! The settings of the actions that start playbacks.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::{Constant, Owner};
use tierra_core::{Component, Easing, PlaybackId};

/// What [`Action::play`](crate::actions::Action::play) starts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Play {
    #[serde(default)]
    pub(crate) clip: Option<Arc<str>>,
    #[serde(default)]
    pub(crate) range: Option<(f32, f32)>,
    #[serde(default)]
    pub(crate) looping: bool,
}

impl Play {
    /// All of the entity's [`AttachedClips`](tierra_core::AttachedClips), once.
    pub fn attached() -> Self {
        Play { clip: None, range: None, looping: false }
    }

    /// The clip with this name among the world's assets, once.
    pub fn clip(asset_name: &str) -> Self {
        Play { clip: Some(asset_name.into()), ..Self::attached() }
    }

    /// Only from one time to another, in seconds.
    pub fn range(self, from: f32, to: f32) -> Self {
        Play { range: Some((from, to)), ..self }
    }

    /// Over and over.
    pub fn looping(self) -> Self {
        Play { looping: true, ..self }
    }
}

/// What [`Action::interpolate`](crate::actions::Action::interpolate) starts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Interpolate {
    pub(crate) property: Arc<str>,
    pub(crate) to: Constant,
    #[serde(default = "one")]
    pub(crate) seconds: f32,
    #[serde(default)]
    pub(crate) easing: Option<Easing>,
    #[serde(default)]
    pub(crate) stop_others: bool,
    #[serde(default)]
    pub(crate) then_fire: Option<Arc<str>>,
}

fn one() -> f32 {
    1.0
}

impl Interpolate {
    /// Takes a property of an [animatable](tierra_core::Animatable) type from its value then to `to`, in
    /// a second.
    pub fn new(property: &str, to: impl Into<Constant>) -> Self {
        let (property, to) = (property.into(), to.into());
        Interpolate {
            property,
            to,
            seconds: one(),
            easing: None,
            stop_others: false,
            then_fire: None,
        }
    }

    /// Takes this long. With 0, the value is assigned at once.
    pub fn seconds(self, seconds: f32) -> Self {
        Interpolate { seconds, ..self }
    }

    /// Eases the way.
    pub fn easing(self, easing: Easing) -> Self {
        Interpolate { easing: Some(easing), ..self }
    }

    /// First stops all of the entity's playbacks.
    pub fn stop_others(self) -> Self {
        Interpolate { stop_others: true, ..self }
    }

    /// Raises this [custom trigger](crate::actions::Trigger::Custom) on the binding's owner when it gets
    /// there, and not if it is stopped on the way.
    pub fn then_fire(self, trigger: &str) -> Self {
        Interpolate { then_fire: Some(trigger.into()), ..self }
    }
}

/// The triggers that wait for an entity's playbacks to finish.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Completions(pub Vec<(PlaybackId, Owner, Arc<str>)>);

impl Component for Completions {}
