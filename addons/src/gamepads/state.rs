use std::collections::BTreeMap;

use glam::Vec2;

use super::{GamepadChange, GamepadEvent, PadButton, Side};

const SIDES: [Side; 2] = [Side::Left, Side::Right];

/// A dead zone that is negative, NaN, or covers the whole stick. Nothing has changed.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error("a dead zone must be at least 0 and less than 1, but is {0}")]
pub struct DeadZoneError(f32);

/// How a connected gamepad stands.
#[derive(Clone, Debug, Default)]
pub struct Gamepad {
    held: Vec<PadButton>,
    /// As the device reports them, and as the game sees them.
    raw_sticks: [Vec2; 2],
    sticks: [Vec2; 2],
    triggers: [f32; 2],
}

impl Gamepad {
    /// Whether the button is down.
    pub fn held(&self, button: PadButton) -> bool {
        self.held.contains(&button)
    }

    /// Where a stick is, after the dead zone and any inversion.
    pub fn stick(&self, side: Side) -> Vec2 {
        self.sticks[side as usize]
    }

    /// How far a trigger is pulled, from 0 to 1.
    pub fn trigger(&self, side: Side) -> f32 {
        self.triggers[side as usize]
    }
}

/// The resource that holds the connected gamepads. A [backend](crate::gamepads::WorldGamepads::set_gamepad_backend)
/// or the host feeds it, and each frame begins by sending what changed as [`GamepadEvent`]s.
///
/// ```
/// use tierra_addons::gamepads::{GamepadChange, Gamepads, PadButton};
///
/// let mut pads = Gamepads::default();
/// pads.feed(0, GamepadChange::Connected);
/// pads.feed(0, GamepadChange::ButtonDown(PadButton::A));
/// assert!(pads.get(0).is_some_and(|pad| pad.held(PadButton::A)));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Gamepads {
    pads: BTreeMap<usize, Gamepad>,
    dead_zone: f32,
    invert_y: bool,
    unsent: Vec<GamepadEvent>,
    events: Vec<GamepadEvent>,
}

impl Gamepads {
    /// The pad with this index, if it is connected.
    pub fn get(&self, pad: usize) -> Option<&Gamepad> {
        self.pads.get(&pad)
    }

    /// The connected pads, in order of index.
    pub fn iter(&self) -> impl Iterator<Item = (usize, &Gamepad)> {
        self.pads.iter().map(|(&index, pad)| (index, pad))
    }

    /// This frame's events, in order.
    pub fn events(&self) -> &[GamepadEvent] {
        &self.events
    }

    /// Whether the button went down in this frame, even if it is up again.
    pub fn pressed(&self, pad: usize, button: PadButton) -> bool {
        self.events.contains(&GamepadEvent { pad, change: GamepadChange::ButtonDown(button) })
    }

    /// Has sticks read as centred within this distance of the centre, and grow from zero beyond it.
    /// The default is 0.
    pub fn set_dead_zone(&mut self, radius: f32) -> Result<(), DeadZoneError> {
        self.dead_zone =
            (0.0..1.0).contains(&radius).then_some(radius).ok_or(DeadZoneError(radius))?;
        self.reshape_sticks();
        Ok(())
    }

    /// Whether the sticks' Y points down instead of up.
    pub fn set_invert_y(&mut self, invert: bool) {
        self.invert_y = invert;
        self.reshape_sticks();
    }

    /// Records what a device reports, unless it changes nothing, is NaN, or is about a pad that is
    /// not connected. Values are clamped to their ranges.
    pub fn feed(&mut self, pad: usize, change: GamepadChange) {
        use GamepadChange::*;
        let shape = self.stick_shaper();
        let mut send = |change| self.unsent.push(GamepadEvent { pad, change });
        let Some(state) = self.pads.get_mut(&pad) else {
            if change == Connected {
                self.pads.insert(pad, Gamepad::default());
                send(change);
            }
            return;
        };
        match change {
            ButtonDown(button) if !state.held(button) => {
                state.held.push(button);
                send(change);
            }
            ButtonUp(button) if state.held(button) => {
                state.held.retain(|&held| held != button);
                send(change);
            }
            Stick(side, raw) if !raw.is_nan() => {
                state.raw_sticks[side as usize] = raw.clamp(Vec2::NEG_ONE, Vec2::ONE);
                state.shape_stick(side, &shape).into_iter().for_each(send);
            }
            Trigger(side, pull) if !pull.is_nan() => {
                let pull = pull.clamp(0.0, 1.0);
                if std::mem::replace(&mut state.triggers[side as usize], pull) != pull {
                    send(Trigger(side, pull));
                }
            }
            Disconnected => {
                state.held.drain(..).for_each(|button| send(ButtonUp(button)));
                for side in SIDES {
                    self.feed(pad, Stick(side, Vec2::ZERO));
                    self.feed(pad, Trigger(side, 0.0));
                }
                self.pads.remove(&pad);
                self.unsent.push(GamepadEvent { pad, change });
            }
            Connected | ButtonDown(_) | ButtonUp(_) | Stick(..) | Trigger(..) => {}
        }
    }

    /// Makes what was fed since the last call this frame's events.
    pub(super) fn begin_frame(&mut self) {
        self.events.clear();
        self.events.append(&mut self.unsent);
    }

    fn reshape_sticks(&mut self) {
        let shape = self.stick_shaper();
        for (&pad, state) in &mut self.pads {
            let changes = SIDES.into_iter().filter_map(|side| state.shape_stick(side, &shape));
            self.unsent.extend(changes.map(|change| GamepadEvent { pad, change }));
        }
    }

    fn stick_shaper(&self) -> impl Fn(Vec2) -> Vec2 + use<> {
        let (zone, flip) = (self.dead_zone, Vec2::new(1.0, if self.invert_y { -1.0 } else { 1.0 }));
        move |raw| match raw.length() {
            length if length <= zone => Vec2::ZERO,
            length if length >= 1.0 || zone == 0.0 => raw * flip,
            length => raw * flip * ((length - zone) / (1.0 - zone) / length),
        }
    }
}

impl Gamepad {
    fn shape_stick(&mut self, side: Side, shape: &impl Fn(Vec2) -> Vec2) -> Option<GamepadChange> {
        let now = shape(self.raw_sticks[side as usize]);
        let before = std::mem::replace(&mut self.sticks[side as usize], now);
        (before != now).then_some(GamepadChange::Stick(side, now))
    }
}
