use serde::{Deserialize, Serialize};

use super::{
    definition::Clip,
    easing::Easing,
    error::ClipError,
    keys::{Curve, Interpolation, Leg},
    track::Track,
    value::{Animatable, Sample, SampleKind},
};
use crate::ecs::reflection::{Property, Value};

/// A playback of two keys, from a property's present value to another.
///
/// ```
/// use tierra_core::{Easing, Light, Transform, Tween, World};
///
/// let mut world = World::new();
/// let lamp = world.spawn(Transform::IDENTITY)?;
/// world.insert(lamp, Light::point(0.0, 10.0))?;
/// world.play(lamp, Tween::new("Light.intensity", 40.0, 0.5).easing(Easing::SINE.out()))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
///
/// `Playback::from(tween)` can loop it, weight it and so on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[must_use]
pub struct Tween {
    pub(crate) path: String,
    pub(crate) from: Option<Sample>,
    pub(crate) to: Sample,
    pub(crate) seconds: f32,
    pub(crate) easing: Option<Easing>,
}

impl Tween {
    /// Takes what `path` names, as in [`Track::property`], to `to`. With 0 seconds it is assigned at
    /// once.
    pub fn new<T: Animatable>(path: &str, to: T, seconds: f32) -> Self {
        Tween { path: path.into(), from: None, to: to.to_floats(), seconds, easing: None }
    }

    /// [`Tween::new`] for a property whose type is known only at run time. `None` if that cannot be
    /// animated, or `to` is not a value of it.
    pub fn of_property(property: &Property, to: Value<'_>, seconds: f32) -> Option<Self> {
        let kind = SampleKind::of(property.value_type()?.kind())?;
        let Value::Floats(floats) = to else { return None };
        let to = (floats.len() == kind.width()).then(|| Sample::new(kind, floats))?;
        Some(Tween { path: property.path().into(), from: None, to, seconds, easing: None })
    }

    /// Starts from this value instead of the present one.
    pub fn starting_at<T: Animatable>(self, value: T) -> Self {
        Tween { from: Some(value.to_floats()), ..self }
    }

    /// Eases the way.
    pub fn easing(self, easing: Easing) -> Self {
        Tween { easing: Some(easing), ..self }
    }

    pub(crate) fn track(&self) -> Track {
        let floats = |sample: Sample| sample.floats.into_iter().take(self.to.kind.width());
        let values = floats(self.from.unwrap_or(self.to)).chain(floats(self.to)).collect();
        let leg = Leg { interpolation: Interpolation::Linear, easing: self.easing };
        Track::at_path(
            0,
            &self.path,
            Curve::new(self.to.kind, vec![0.0, self.seconds], values, leg),
        )
    }
}

/// A tween with the clip that it stands for. Only the tween is saved.
#[derive(Debug, Deserialize)]
#[serde(try_from = "Tween")]
pub(crate) struct TweenClip {
    tween: Tween,
    pub clip: Clip,
}

impl TryFrom<Tween> for TweenClip {
    type Error = ClipError;

    fn try_from(tween: Tween) -> Result<Self, ClipError> {
        Ok(TweenClip { clip: Clip::new(&tween.path, [tween.track()])?, tween })
    }
}

impl Serialize for TweenClip {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.tween.serialize(serializer)
    }
}
