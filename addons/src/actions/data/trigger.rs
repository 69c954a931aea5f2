use std::sync::Arc;

use glam::Vec2;
use serde::{Deserialize, Serialize};

use super::{Owner, Subject};
use tierra_core::{Entity, Event, Layers};

use crate::spatial::Hit;

/// What sets a [`Binding`](crate::actions::Binding) off.
///
/// Those of the pointer and of overlaps belong on entities, those of time and keys on the scene,
/// and the last two on either.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Trigger {
    /// Any button was pressed and released on the entity, with no drag between.
    Pick,
    /// A second pick came quickly. It replaces that pick only if the entity has a binding for it.
    DoublePick,
    /// Any button was pressed on the entity.
    PickDown,
    /// Any button was released on the entity.
    PickUp,
    /// A button that was pressed on the entity was released elsewhere.
    PickOut,
    /// The left button was pressed on the entity.
    LeftPick,
    /// The centre button was pressed on the entity.
    CenterPick,
    /// The right button was pressed on the entity.
    RightPick,
    /// A button has been held on the entity for a while, with no drag.
    LongPress,
    /// The entity has come under the pointer.
    PointerOver,
    /// The entity is no longer under the pointer.
    PointerOut,
    /// An overlap began, or was there at the first test.
    Enter(Overlap),
    /// An overlap ended, or the other entity was despawned.
    Exit(Overlap),
    /// Each frame, as [`Phase::EveryFrame`](tierra_core::Phase::EveryFrame) begins.
    EveryFrame,
    /// Each step, just before [`Phase::Update`](tierra_core::Phase::Update).
    EveryStep,
    /// The key of this name, in either case, went down.
    KeyDown(Arc<str>),
    /// The key of this name, in either case, came up.
    KeyUp(Arc<str>),
    /// Any key went down.
    AnyKeyDown,
    /// Any key came up.
    AnyKeyUp,
    /// The engine never raises this.
    Nothing,
    /// A trigger of the game's own, for [`fire`](crate::actions::WorldActions::fire).
    Custom(Arc<str>),
}

/// What an entity's box is tested against. The box is that of its [`Bounds`](crate::spatial::Bounds), or
/// else of its graphic, and touching counts.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Overlap {
    /// One entity, by the axis-aligned world boxes of both.
    With(Subject),
    /// One entity, by the oriented boxes of both.
    PreciselyWith(Subject),
    /// Each other entity whose `Bounds` is on one of these layers, by axis-aligned world boxes.
    WithLayers(Layers),
    /// The same by oriented boxes.
    PreciselyWithLayers(Layers),
}

impl Overlap {
    pub(crate) fn subject(&self) -> Option<&Subject> {
        let (Overlap::With(subject) | Overlap::PreciselyWith(subject)) = self else { return None };
        Some(subject)
    }
}

impl Trigger {
    pub(crate) fn overlap(&self) -> Option<&Overlap> {
        let (Trigger::Enter(overlap) | Trigger::Exit(overlap)) = self else { return None };
        Some(overlap)
    }

    pub(crate) fn is_of_pointer(&self) -> bool {
        use Trigger::*;
        matches!(self, Pick | DoublePick | PickDown | PickUp | PickOut | LongPress)
            || matches!(self, LeftPick | CenterPick | RightPick | PointerOver | PointerOut)
    }

    pub(crate) fn suits(&self, on_scene: bool) -> bool {
        let of_entities = self.is_of_pointer() || self.overlap().is_some();
        matches!(self, Trigger::Nothing | Trigger::Custom(_)) || of_entities != on_scene
    }

    /// Whether a binding with this trigger runs when `raised` is.
    pub(crate) fn answers(&self, raised: &Trigger) -> bool {
        use Trigger::*;
        match (self, raised) {
            (AnyKeyDown, KeyDown(_)) | (AnyKeyUp, KeyUp(_)) => true,
            (KeyDown(own), KeyDown(key)) | (KeyUp(own), KeyUp(key)) => own
                .chars()
                .flat_map(char::to_lowercase)
                .eq(key.chars().flat_map(char::to_lowercase)),
            _ => self == raised,
        }
    }
}

/// A trigger that was raised: what user code in an action is given.
///
/// It is an [`Event`] too, so a system can hear of clicks with no binding at all.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Firing {
    /// The trigger, which names the key if there is one.
    pub trigger: Trigger,
    /// The entity that it was raised on; `None` for the scene.
    pub source: Option<Entity>,
    /// Whose binding is running: the source, or an ancestor that serves it.
    pub owner: Owner,
    /// The entity that entered or left, which may have been despawned.
    pub other: Option<Entity>,
    /// Where the last pointer to be used is, in pixels. A step is not told.
    pub pointer: Option<Vec2>,
    /// What is under that pointer, while anything listens to pointer triggers.
    pub hit: Option<Hit>,
}

impl Event for Firing {}

impl Firing {
    /// The name of the key that went down or came up.
    pub fn key(&self) -> Option<&str> {
        let (Trigger::KeyDown(key) | Trigger::KeyUp(key)) = &self.trigger else { return None };
        Some(key)
    }
}
