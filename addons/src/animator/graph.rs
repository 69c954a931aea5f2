//! An animator as its author writes it, in Rust or in RON. Everything goes by name.

use ron::{Options, extensions::Extensions};
use serde::{Deserialize, Serialize};

use super::error::AnimatorError;

/// What [`add_animator`](super::WorldAnimators::add_animator) makes an animator of.
///
/// ```
/// use tierra_addons::animator::{AnimatorGraph, AnimatorLayer, AnimatorState, Guard, Motion, ParameterDef, Transition};
///
/// let door = AnimatorGraph::new(
///     [ParameterDef::Trigger("push".into())],
///     [AnimatorLayer::new("hinge", [
///         AnimatorState::new("shut", Motion::Empty).to(Transition::to("open").when(Guard::On("push".into()))),
///         AnimatorState::new("open", Motion::Once("swing".into())),
///     ])],
/// );
/// let text = r#"(
///     parameters: [Trigger("push")],
///     layers: [(name: "hinge", states: [
///         (name: "shut", motion: Empty, transitions: [(to: "open", when: [On("push")])]),
///         (name: "open", motion: Once("swing")),
///     ])],
/// )"#;
/// assert_eq!(AnimatorGraph::from_ron(text)?, door);
/// # Ok::<(), tierra_addons::animator::AnimatorError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct AnimatorGraph {
    #[serde(default)]
    pub(super) parameters: Vec<ParameterDef>,
    pub(super) layers: Vec<AnimatorLayer>,
}

/// A value through which a game steers an animator. Each starts with its name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ParameterDef {
    /// A number, and what it is at first.
    Number(String, f32),
    /// A flag, and whether it is on at first.
    Flag(String, bool),
    /// A flag that goes off by itself once it has been acted on, or has found nothing to act on.
    Trigger(String),
    /// A number that follows a [property](tierra_core::World::property) of the character, or of a resource: a
    /// number, a `bool` as 0 or 1, or the length of a vector.
    NumberFrom(String, String),
    /// A flag that is on while such a property is not 0.
    FlagFrom(String, String),
}

/// A state machine. Layers play on [playback layers](tierra_core::Playback::layer) 0, 1 and so on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct AnimatorLayer {
    pub(super) name: String,
    pub(super) states: Vec<AnimatorState>,
    #[serde(default)]
    pub(super) from_any: Vec<Transition>,
    #[serde(default)]
    pub(super) mask: Vec<String>,
    #[serde(default = "one")]
    pub(super) weight: f32,
    #[serde(default)]
    pub(super) weight_from: Option<String>,
    #[serde(default)]
    pub(super) additive: bool,
    #[serde(default)]
    pub(super) root_motion: Option<String>,
}

/// What a layer plays for a while, and the ways out of that.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct AnimatorState {
    pub(super) name: String,
    pub(super) motion: Motion,
    #[serde(default)]
    pub(super) transitions: Vec<Transition>,
    #[serde(default = "one")]
    pub(super) speed: f32,
    #[serde(default)]
    pub(super) speed_from: Option<String>,
    #[serde(default)]
    pub(super) synced: bool,
}

/// What a state plays. Clips go by their [names](tierra_core::Prefab::clip).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Motion {
    /// Nothing, so that the layers below show.
    Empty,
    /// A clip that plays once and holds its last pose.
    Once(String),
    /// A clip that cycles.
    Loop(String),
    /// A [blend space](tierra_core::Playback::blend_space): the number that moves it, and its points.
    Line(String, Vec<(f32, String)>),
    /// A [blend plane](tierra_core::Playback::blend_plane): the numbers for x and y, and its points.
    Plane(String, String, Vec<(f32, f32, String)>),
}

/// A way into a state.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[must_use]
pub struct Transition {
    pub(super) to: String,
    #[serde(default)]
    pub(super) when: Vec<Guard>,
    #[serde(default)]
    pub(super) exit: Option<f32>,
    #[serde(default = "usual_fade")]
    pub(super) fade: f32,
    #[serde(default)]
    pub(super) interruption: Interruption,
}

/// A condition on the named parameter.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Guard {
    /// A flag is on, or a trigger has been fired.
    On(String),
    /// A flag is off.
    Off(String),
    /// A number is greater than this.
    Above(String, f32),
    /// A number is less than this.
    Below(String, f32),
    /// A number is exactly this.
    Is(String, f32),
    /// A number is anything but this.
    IsNot(String, f32),
}

/// Which transitions may start while another is still fading. The rest wait for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Interruption {
    /// All.
    #[default]
    Always,
    /// Only those [from any state](AnimatorLayer::from_any).
    FromAny,
    /// None.
    Never,
}

fn one() -> f32 {
    1.0
}

fn usual_fade() -> f32 {
    0.2
}

impl AnimatorGraph {
    /// A graph of these parameters and layers, the lowest first.
    pub fn new(
        parameters: impl Into<Vec<ParameterDef>>,
        layers: impl Into<Vec<AnimatorLayer>>,
    ) -> Self {
        AnimatorGraph { parameters: parameters.into(), layers: layers.into() }
    }

    /// Reads one from RON, in which the fields have the names of the methods that set them.
    pub fn from_ron(text: &str) -> Result<Self, AnimatorError> {
        let options = Options::default().with_default_extension(Extensions::IMPLICIT_SOME);
        options.from_str(text.strip_prefix('\u{feff}').unwrap_or(text)).map_err(|error| {
            AnimatorError::Syntax {
                line: error.span.end.line,
                column: error.span.end.col,
                cause: error.code.to_string(),
            }
        })
    }
}

impl AnimatorLayer {
    /// A layer that starts in the first of its `states`.
    pub fn new(name: &str, states: impl Into<Vec<AnimatorState>>) -> Self {
        let (from_any, mask, weight_from, additive, root_motion) = Default::default();
        AnimatorLayer {
            name: name.into(),
            states: states.into(),
            from_any,
            mask,
            weight: 1.0,
            weight_from,
            additive,
            root_motion,
        }
    }

    /// Adds a transition from any state. These are looked at first, in order. One that leads to the present state
    /// starts it again if it has a trigger, and otherwise keeps the layer there.
    pub fn from_any(mut self, transition: Transition) -> Self {
        self.from_any.push(transition);
        self
    }

    /// Has it drive only this joint and all beneath it, and those of earlier calls.
    pub fn mask(mut self, joint: &str) -> Self {
        self.mask.push(joint.into());
        self
    }

    /// Sets how far it overrides the layers below, from 0 to 1.
    pub fn weight(self, weight: f32) -> Self {
        AnimatorLayer { weight, ..self }
    }

    /// Multiplies its weight by a number.
    pub fn weight_from(self, parameter: &str) -> Self {
        AnimatorLayer { weight_from: Some(parameter.into()), ..self }
    }

    /// Has it add its clips, which hold [differences](tierra_core::Clip::additive), to the layers below.
    pub fn additive(self) -> Self {
        AnimatorLayer { additive: true, ..self }
    }

    /// Has its clips move the character by the [travel](tierra_core::RootMotion::new) of this joint.
    pub fn root_motion(self, joint: &str) -> Self {
        AnimatorLayer { root_motion: Some(joint.into()), ..self }
    }
}

impl AnimatorState {
    /// A state with no way out yet.
    pub fn new(name: &str, motion: Motion) -> Self {
        AnimatorState {
            name: name.into(),
            motion,
            transitions: Vec::new(),
            speed: 1.0,
            speed_from: None,
            synced: false,
        }
    }

    /// Adds to its `transitions`. The first that can be taken is.
    pub fn to(mut self, transition: Transition) -> Self {
        self.transitions.push(transition);
        self
    }

    /// Multiplies its pace.
    pub fn speed(self, speed: f32) -> Self {
        AnimatorState { speed, ..self }
    }

    /// Multiplies its pace by a number too.
    pub fn speed_from(self, parameter: &str) -> Self {
        AnimatorState { speed_from: Some(parameter.into()), ..self }
    }

    /// Has it [keep in step](tierra_core::Playback::synced) through transitions to and from other synced states.
    pub fn synced(self) -> Self {
        AnimatorState { synced: true, ..self }
    }
}

impl Transition {
    /// One to the named state, which fades for 0.2 s.
    pub fn to(state: &str) -> Self {
        Transition {
            to: state.into(),
            when: Vec::new(),
            exit: None,
            fade: usual_fade(),
            interruption: Interruption::Always,
        }
    }

    /// Adds a condition. All must hold.
    pub fn when(mut self, guard: Guard) -> Self {
        self.when.push(guard);
        self
    }

    /// Has it wait until the present state has played this much of its clip, where 1 is the end. In a state that
    /// cycles, it waits for the next time that this place comes round.
    pub fn exit(self, fraction: f32) -> Self {
        Transition { exit: Some(fraction), ..self }
    }

    /// Sets the seconds of its cross-fade.
    pub fn fade(self, seconds: f32) -> Self {
        Transition { fade: seconds, ..self }
    }

    /// Says which transitions may cut its fade short.
    pub fn interruption(self, interruption: Interruption) -> Self {
        Transition { interruption, ..self }
    }
}
