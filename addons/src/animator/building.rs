//! Checks a graph against a prefab and a world, and makes an animator of it.

use std::{collections::BTreeMap, sync::Arc};

use glam::Vec2;
use tierra_core::{
    Handle, JointMask, LoopMode, Playback, Prefab, Property, PropertyError, RootMotion, ValueKind,
    World,
};

use super::{
    asset::{Animator, INTERRUPTION_BITS, Layer, Machine, Scaled, State, Test, Way},
    error::AnimatorError::{self, Unsound},
    graph::{AnimatorGraph, AnimatorLayer, AnimatorState, Guard, Motion, ParameterDef, Transition},
    parameter::{AnyParameter, Parameter, key_of},
};

type Result<T> = std::result::Result<T, AnimatorError>;

const MOST_LAYERS: usize = 256;
const MOST_TRIGGERS: usize = u64::BITS as usize;
/// Of parameters, and of the states of a layer, which are found by a search from the first.
const MOST_NAMES: usize = 4096;

fn require(holds: bool, otherwise: &'static str) -> Result<()> {
    holds.then_some(()).ok_or(Unsound(otherwise))
}

/// The names that have keys so far.
#[derive(Default)]
struct Keys(BTreeMap<u32, String>);

impl Keys {
    fn add(&mut self, key: u32, name: &str) -> Result<u32> {
        self.0
            .insert(key, name.into())
            .map_or(Ok(key), |other| Err(AnimatorError::SameName(other, name.into())))
    }
}

struct Builder<'a> {
    prefab: &'a Prefab,
    machine: Machine,
    /// Of all that a character has cells for.
    cells: Keys,
}

pub(super) fn build(
    name: &str,
    graph: &AnimatorGraph,
    prefab: &Prefab,
    world: &World,
) -> Result<Animator> {
    require(
        (1..=MOST_LAYERS).contains(&graph.layers.len()),
        "an animator has from 1 to 256 layers",
    )?;
    require(graph.parameters.len() <= MOST_NAMES, "an animator has at most 4,096 parameters")?;
    let (parameters, triggers, followed, layers) = Default::default();
    let machine = Machine { handle: Handle::named(name), parameters, triggers, followed, layers };
    let mut builder = Builder { prefab, machine, cells: Keys::default() };
    graph.parameters.iter().try_for_each(|parameter| builder.add_parameter(parameter, world))?;
    require(
        builder.machine.triggers.len() <= MOST_TRIGGERS,
        "an animator has at most 64 triggers",
    )?;
    for (number, layer) in graph.layers.iter().enumerate() {
        let built = builder
            .layer(number as u8, layer)
            .map_err(|cause| cause.within("layer", &layer.name))?;
        builder.machine.layers.push(built);
    }
    Ok(Animator(Arc::new(builder.machine)))
}

fn followable(world: &World, path: &str) -> Result<Property> {
    use ValueKind::{Bool, F32, F64, Integer, Vector};
    let property = world.property(path)?;
    if !matches!(
        property.value_type().map(|it| it.kind()),
        Some(Bool | Integer { .. } | F32 | F64 | Vector(_))
    ) {
        let (actual, asked) = (property.type_name(), "number, bool or vector");
        return Err(PropertyError::WrongType { path: path.into(), actual, asked }.into());
    }
    Ok(property)
}

impl Builder<'_> {
    fn add_parameter(&mut self, definition: &ParameterDef, world: &World) -> Result<()> {
        use AnyParameter::{Flag, Number, Trigger};
        let (name, parameter, path) = match definition {
            ParameterDef::Number(name, initial) => {
                (name, Number(Parameter::new(name, *initial)), None)
            }
            ParameterDef::Flag(name, is_on) => {
                (name, Flag(Parameter::new(name, f32::from(*is_on))), None)
            }
            ParameterDef::Trigger(name) => (name, Trigger(Parameter::new(name, 0.0)), None),
            ParameterDef::NumberFrom(name, path) => {
                (name, Number(Parameter::new(name, 0.0)), Some(path))
            }
            ParameterDef::FlagFrom(name, path) => {
                (name, Flag(Parameter::new(name, 0.0)), Some(path))
            }
        };
        let (number, within) =
            (parameter.as_number(), |cause: AnimatorError| cause.within("parameter", name));
        require(number.initial.is_finite(), "its value is infinite or NaN").map_err(within)?;
        let property = path.map(|path| followable(world, path)).transpose().map_err(within)?;
        self.cells.add(number.key, name)?;
        self.machine.followed.extend(property.map(|property| (parameter, property)));
        self.machine.triggers.extend(matches!(parameter, Trigger(_)).then_some(number.key));
        self.machine.parameters.push((name.clone(), parameter));
        Ok(())
    }

    fn scaled(&self, parameter: Option<&str>, factor: f32) -> Result<Option<Scaled>> {
        parameter.map(|name| Ok((self.machine.number(name)?, factor))).transpose()
    }

    fn layer(&mut self, number: u8, layer: &AnimatorLayer) -> Result<Layer> {
        require(
            (1..=MOST_NAMES).contains(&layer.states.len()),
            "a layer has from 1 to 4,096 states",
        )?;
        require((0.0..=1.0).contains(&layer.weight), "its weight must be from 0 to 1")?;
        let key = self.cells.add(key_of(["layer", &layer.name]), &layer.name)?;
        let (mut states, mut keys) = (Vec::new(), Keys::default());
        let dress = self.dresser(number, layer)?;
        for state in &layer.states {
            let key = keys.add(key_of([&*state.name]) & !INTERRUPTION_BITS, &state.name)?;
            let built =
                self.state(key, state).map_err(|cause| cause.within("state", &state.name))?;
            states.push(State { playback: built.playback.map(&dress), ..built });
        }
        let playbacks = Vec::from_iter(states.iter().map(|state| state.playback.clone()));
        for (built, state) in states.iter_mut().zip(&layer.states) {
            let ways = self.ways((layer, &playbacks), Some(state), &state.transitions);
            built.ways = ways.map_err(|cause| cause.within("state", &state.name))?;
        }
        let from_any = self.ways((layer, &playbacks), None, &layer.from_any)?;
        check_reach(&states, &from_any)?;

        let first = &layer.states[0];
        let start = self.way((layer, &playbacks), 0, &Transition::to(&first.name).fade(0.0))?;
        let start_cycle = match &first.motion {
            Motion::Loop(clip) if !first.synced => {
                self.prefab.assets().get(self.prefab.clip(clip)?).map_or(0.0, |it| it.duration())
            }
            _ => f32::from(states[0].cycles),
        };
        let (name, is_additive) = (layer.name.as_str().into(), layer.additive);
        let weight = self.scaled(layer.weight_from.as_deref(), layer.weight)?;
        Ok(Layer { name, key, number, is_additive, weight, states, start, start_cycle, from_any })
    }

    /// What gives a playback the settings of its layer.
    fn dresser(
        &self,
        number: u8,
        layer: &AnimatorLayer,
    ) -> Result<impl Fn(Playback) -> Playback + use<>> {
        let masks = layer
            .mask
            .iter()
            .map(|joint| Ok(self.prefab.mask(joint)?))
            .collect::<Result<Vec<_>>>()?;
        let within = (0..self.prefab.len() as u32)
            .filter(|&node| masks.iter().any(|mask| mask.contains(node)));
        let mask = (!masks.is_empty()).then(|| JointMask::new(within));
        let motion = layer
            .root_motion
            .as_ref()
            .map(|joint| self.prefab.node(joint).map(RootMotion::new))
            .transpose()?;
        let (weight, is_additive) =
            (Some(layer.weight).filter(|&weight| weight != 1.0), layer.additive);
        Ok(move |playback: Playback| {
            let playback = if is_additive { playback.additive() } else { playback }.layer(number);
            let playback = mask.clone().into_iter().fold(playback, Playback::mask);
            motion
                .into_iter()
                .fold(weight.into_iter().fold(playback, Playback::weight), Playback::root_motion)
        })
    }

    fn state(&self, key: u32, state: &AnimatorState) -> Result<State> {
        let (clip, number) =
            (|name: &str| self.prefab.clip(name), |name: &str| self.machine.number(name));
        let (playback, position) = match &state.motion {
            Motion::Empty => (None, None),
            Motion::Once(name) => {
                (Some(Playback::new(clip(name)?).looping(LoopMode::Constant)), None)
            }
            Motion::Loop(name) => (Some(Playback::new(clip(name)?).looping(LoopMode::Cycle)), None),
            Motion::Line(x, points) => {
                require(!points.is_empty(), "its blend space has no points")?;
                let points = points
                    .iter()
                    .map(|(x, name)| Ok((*x, clip(name)?)))
                    .collect::<Result<Vec<_>>>()?;
                (Some(Playback::blend_space(points, 0.0)), Some([number(x)?; 2]))
            }
            Motion::Plane(x, y, points) => {
                let points = points.iter().map(|(x, y, name)| Ok((Vec2::new(*x, *y), clip(name)?)));
                let points = points.collect::<Result<Vec<_>>>()?;
                (Some(Playback::blend_plane(points, Vec2::ZERO)), Some([number(x)?, number(y)?]))
            }
        };
        let cycles = !matches!(state.motion, Motion::Empty | Motion::Once(_));
        require(cycles || !state.synced, "only a state that cycles can be synced")?;
        let playback =
            playback.map(|it| if state.synced { it.synced() } else { it }.speed(state.speed));
        playback.iter().try_for_each(|playback| playback.check(self.prefab.assets()))?;
        let speed = self.scaled(state.speed_from.as_deref(), state.speed)?;
        let name = state.name.as_str().into();
        Ok(State {
            name,
            key,
            playback,
            cycles,
            is_synced: state.synced,
            position,
            speed,
            ways: Vec::new(),
        })
    }

    /// The ways out of a state, or else out of any.
    fn ways(
        &mut self,
        layer: (&AnimatorLayer, &[Option<Playback>]),
        from: Option<&AnimatorState>,
        all: &[Transition],
    ) -> Result<Vec<Way>> {
        let mut ways = Vec::new();
        for (position, transition) in all.iter().enumerate() {
            let kind =
                if from.is_some() { "transition to" } else { "transition from any state to" };
            let within = |cause: AnimatorError| cause.within(kind, &transition.to);
            let is_bound =
                from.is_none() || transition.exit.is_some() || !transition.when.is_empty();
            require(
                is_bound,
                "it needs a condition or an exit time, or its state would never show",
            )
            .map_err(within)?;
            let is_timed =
                from.is_none_or(|state| state.motion != Motion::Empty) || transition.exit.is_none();
            require(is_timed, "an empty state has no clip for an exit time to be in")
                .map_err(within)?;
            let key = key_of([
                kind,
                &layer.0.name,
                from.map_or("", |state| &state.name),
                &position.to_string(),
            ]);
            if transition.exit.is_some() {
                self.cells.add(key, &transition.to)?;
            }
            ways.push(Way {
                is_from_any: from.is_none(),
                ..self.way(layer, key, transition).map_err(within)?
            });
        }
        Ok(ways)
    }

    fn way(
        &self,
        (layer, playbacks): (&AnimatorLayer, &[Option<Playback>]),
        key: u32,
        transition: &Transition,
    ) -> Result<Way> {
        let &Transition { exit, fade, interruption, .. } = transition;
        let names = || layer.states.iter().map(|state| &*state.name);
        let to = names().position(|name| name == transition.to);
        let to = to.ok_or_else(|| AnimatorError::unknown("state", &transition.to, names()))?;
        require(
            (0.0..f32::INFINITY).contains(&fade),
            "its fade must be a finite time, and not below 0",
        )?;
        require(
            exit.is_none_or(|it| (0.0..f32::INFINITY).contains(&it)),
            "its exit time must be finite, and not below 0",
        )?;
        let tests =
            transition.when.iter().map(|guard| self.test(guard)).collect::<Result<Vec<_>>>()?;
        let is_tested = |key: u32| tests.iter().any(|test| test.0.key == key);
        let triggers = self
            .machine
            .triggers
            .iter()
            .rfold(0, |bits, &key| bits << 1 | u64::from(is_tested(key)));
        let (exit, playback) =
            (exit.map(f64::from), playbacks[to].clone().map(|playback| playback.cross_fade(fade)));
        Ok(Way { key, to, is_from_any: false, tests, triggers, exit, fade, interruption, playback })
    }

    fn test(&self, guard: &Guard) -> Result<(Parameter<f32>, Test)> {
        let (name, bound, test): (_, _, fn(f32) -> Test) = match guard {
            Guard::On(name) => {
                let switch = |any: AnyParameter| {
                    (!matches!(any, AnyParameter::Number(_))).then(|| any.as_number())
                };
                return Ok((self.machine.find("flag or trigger", name, switch)?, Test::IsNot(0.0)));
            }
            Guard::Off(name) => return Ok((self.machine.flag(name)?.as_number(), Test::Is(0.0))),
            Guard::Above(name, bound) => (name, bound, Test::Above),
            Guard::Below(name, bound) => (name, bound, Test::Below),
            Guard::Is(name, bound) => (name, bound, Test::Is),
            Guard::IsNot(name, bound) => (name, bound, Test::IsNot),
        };
        require(bound.is_finite(), "a condition compares with something infinite or NaN")?;
        Ok((self.machine.number(name)?, test(*bound)))
    }
}

fn check_reach(states: &[State], from_any: &[Way]) -> Result<()> {
    let (mut reached, mut open) =
        (vec![false; states.len()], Vec::from_iter(from_any.iter().map(|way| way.to).chain([0])));
    while let Some(state) = open.pop() {
        if !std::mem::replace(&mut reached[state], true) {
            open.extend(states[state].ways.iter().map(|way| way.to));
        }
    }
    let lost = states.iter().zip(reached).find(|(_, is_reached)| !is_reached);
    lost.map_or(Ok(()), |(state, _)| Err(AnimatorError::Unreachable(state.name.to_string())))
}
