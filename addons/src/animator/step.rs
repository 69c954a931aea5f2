//! Takes one character's transitions.

use glam::Vec2;
use tierra_core::addon::Steering;

use super::{
    animated::{Animated, NEVER, phase_key},
    asset::{Layer, Machine, State, Test, Way},
    graph::Interruption,
};

/// An exit time counts as reached this part of a lap early, since it is given as an `f32`.
const ROUNDING: f64 = 1e-6;

/// One character's turn.
struct Turn<'a, 'w> {
    animated: &'a mut Animated,
    steering: &'a mut Steering<'w>,
    /// The nanoseconds until it needs another.
    wait: i64,
    /// The triggers that transitions have acted on, and those that any is waiting with.
    used: u64,
    awaited: u64,
}

/// Takes at most one transition in each layer, tells `report` of it, and says in `animated` when to look again.
pub(super) fn step(
    machine: &Machine,
    (animated, steering): (&mut Animated, &mut Steering<'_>),
    now: i64,
    mut report: impl FnMut(&Layer, Option<&State>, &State),
) {
    let mut turn = Turn { animated, steering, wait: NEVER, used: 0, awaited: 0 };
    let mut phase = None;
    for layer in &machine.layers {
        let present = turn.animated.cell(layer.key).and_then(|cell| layer.find(cell));
        let way = present.map_or(Some(&layer.start), |present| turn.choose(layer, present));
        let mut state = present.map(|(state, _)| &layer.states[state]);
        if let Some(way) = way {
            if present.is_none() {
                phase = phase.or_else(|| turn.animated.take(phase_key()).map(f32::from_bits));
            }
            turn.take(layer, state, way, phase.filter(|_| present.is_none()));
            report(layer, state.replace(&layer.states[way.to]), &layer.states[way.to]);
        }
        state.inspect(|state| turn.follow_numbers(layer, state));
    }
    let Turn { animated, wait, used, awaited, .. } = turn;
    for (trigger, &key) in machine.triggers.iter().enumerate() {
        if (awaited & !used) >> trigger & 1 == 0 {
            animated.take(key);
        }
    }
    animated.due = if wait == NEVER { NEVER } else { now.saturating_add(wait) };
}

impl Way {
    fn holds(&self, animated: &Animated) -> bool {
        self.tests.iter().all(|&(parameter, test)| {
            let value = animated.number(parameter);
            match test {
                Test::Above(bound) => value > bound,
                Test::Below(bound) => value < bound,
                Test::Is(other) => value == other,
                Test::IsNot(other) => value != other,
            }
        })
    }

    /// Whether it keeps a layer in this state, for as long as it holds.
    fn stays_in(&self, state: usize) -> bool {
        self.is_from_any && self.to == state && self.triggers == 0
    }
}

impl Layer {
    fn ways_from(&self, state: usize) -> impl Iterator<Item = &Way> {
        self.from_any.iter().chain(&self.states[state].ways)
    }
}

impl Turn<'_, '_> {
    fn choose<'m>(
        &mut self,
        layer: &'m Layer,
        (state, interruption): (usize, u32),
    ) -> Option<&'m Way> {
        for way in layer.ways_from(state) {
            if !way.holds(self.animated) {
                way.exit.inspect(|_| _ = self.animated.take(way.key));
                continue;
            } else if way.stays_in(state) {
                break;
            }
            let is_barred = interruption == Interruption::Never as u32
                || interruption == Interruption::FromAny as u32 && !way.is_from_any;
            let fading = if is_barred {
                self.steering.layer(layer.number).fading.as_nanos() as i64
            } else {
                0
            };
            match fading.max(
                way.exit
                    .map_or(0, |exit| self.until_exit(layer, &layer.states[state], way.key, exit)),
            ) {
                0 => return Some(way),
                wait => {
                    (self.wait, self.awaited) = (self.wait.min(wait), self.awaited | way.triggers)
                }
            }
        }
        None
    }

    /// In nanoseconds.
    fn until_exit(&mut self, layer: &Layer, state: &State, key: u32, mut exit: f64) -> i64 {
        let progress = self.steering.layer(layer.number);
        let Some(laps) = progress.laps else { return 0 };
        if state.cycles {
            let lap = self.animated.cell(key).unwrap_or((laps - exit - ROUNDING).ceil() as u32);
            self.animated.store(key, lap);
            exit += f64::from(lap);
        }
        match exit - ROUNDING - laps {
            ..=0.0 => 0,
            // A number has been set, which may change the pace in this very turn. The next has to look again.
            _ if self.animated.due == 0 && (state.speed.is_some() || state.position.is_some()) => 1,
            left if progress.rate > 0.0 => ((left / progress.rate * 1e9) as i64).max(1),
            _ => NEVER,
        }
    }

    fn take(&mut self, layer: &Layer, from: Option<&State>, way: &Way, phase: Option<f32>) {
        let timed = from.into_iter().flat_map(|from| layer.from_any.iter().chain(&from.ways));
        timed.filter(|way| way.exit.is_some()).for_each(|way| _ = self.animated.take(way.key));
        if layer.is_additive || way.playback.is_none() {
            self.steering.fade_out(layer.number, way.fade);
        }
        match (&way.playback, phase) {
            (Some(playback), Some(phase)) => {
                self.steering.play(&playback.clone().phase(phase * layer.start_cycle))
            }
            (Some(playback), None) => self.steering.play(playback),
            (None, _) => {}
        }
        let state = &layer.states[way.to];
        self.animated.store(layer.key, state.key | way.interruption as u32);
        self.used |= way.triggers;

        // The new state has a turn in the next step if any way out of it is open, or only has to wait.
        for next in layer.ways_from(way.to) {
            if next.triggers & self.used != 0 || !next.holds(self.animated) {
                continue;
            } else if next.stays_in(way.to) {
                break;
            }
            (self.wait, self.awaited) = (0, self.awaited | next.triggers);
            // By then an early exit time may have passed, and it must not wait a lap for that.
            if next.exit.is_some() && state.cycles && !state.is_synced && phase.is_none() {
                self.animated.store(next.key, 0);
            }
        }
    }

    fn follow_numbers(&mut self, layer: &Layer, state: &State) {
        let number = |parameter| self.animated.number(parameter);
        if let Some(position) = state.position {
            self.steering.set_blend_point(layer.number, Vec2::from(position.map(number)));
        }
        if let Some((speed, factor)) = state.speed {
            self.steering.set_speed(layer.number, number(speed) * factor);
        }
        if let Some((weight, factor)) = layer.weight {
            self.steering.set_weight(layer.number, number(weight) * factor);
        }
    }
}
