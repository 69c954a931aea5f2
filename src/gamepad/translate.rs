//! From gilrs's events to the standard layout.

use std::collections::BTreeMap;

use gilrs::{Axis, Button, EventType, ev::Code};
use tierra_addons::gamepads::{GamepadChange, Gamepads, PadButton, Side};
use tierra_core::glam::Vec2;

/// gilrs's names for the buttons, in order of index.
const LAYOUT: [Button; 19] = {
    use Button::*;
    [
        South,
        East,
        West,
        North,
        LeftTrigger,
        RightTrigger,
        LeftTrigger2,
        RightTrigger2,
        Select,
        Start,
        LeftThumb,
        RightThumb,
        DPadUp,
        DPadDown,
        DPadLeft,
        DPadRight,
        Mode,
        C,
        Z,
    ]
};
/// A button that has no name gets this index plus the system's code for it.
const FIRST_UNNAMED: u32 = 32;

/// Remembers each pad's sticks, as gilrs reports one axis at a time.
#[derive(Debug, Default)]
pub(super) struct Translator {
    sticks: BTreeMap<usize, [Vec2; 2]>,
}

impl Translator {
    pub fn feed(&mut self, pad: usize, event: EventType, pads: &mut Gamepads) {
        let mut stick = |side: Side, axis: usize, value: f32| {
            let stick = &mut self.sticks.entry(pad).or_default()[side as usize];
            stick[axis] = value;
            GamepadChange::Stick(side, *stick)
        };
        let change = match event {
            EventType::Connected => GamepadChange::Connected,
            EventType::Disconnected => {
                self.sticks.remove(&pad);
                GamepadChange::Disconnected
            }
            EventType::ButtonPressed(name, code) => GamepadChange::ButtonDown(button(name, code)),
            EventType::ButtonReleased(name, code) => GamepadChange::ButtonUp(button(name, code)),
            EventType::ButtonChanged(Button::LeftTrigger2, pull, _) => {
                GamepadChange::Trigger(Side::Left, pull)
            }
            EventType::ButtonChanged(Button::RightTrigger2, pull, _) => {
                GamepadChange::Trigger(Side::Right, pull)
            }
            EventType::AxisChanged(Axis::LeftStickX, value, _) => stick(Side::Left, 0, value),
            EventType::AxisChanged(Axis::LeftStickY, value, _) => stick(Side::Left, 1, value),
            EventType::AxisChanged(Axis::RightStickX, value, _) => stick(Side::Right, 0, value),
            EventType::AxisChanged(Axis::RightStickY, value, _) => stick(Side::Right, 1, value),
            _ => return,
        };
        pads.feed(pad, change);
    }
}

fn button(name: Button, code: Code) -> PadButton {
    let index = LAYOUT.iter().position(|&named| named == name);
    PadButton(index.map_or(FIRST_UNNAMED.saturating_add(code.into_u32()), |index| index as u32))
}

#[cfg(test)]
mod tests {
    use GamepadChange::*;
    use tierra_addons::gamepads::WorldGamepads;
    use tierra_core::{Timing, World};

    use super::*;

    /// What a game hears of these events of pad 3.
    fn heard(events: impl IntoIterator<Item = EventType>) -> Vec<GamepadChange> {
        let (mut world, mut translator) = (World::new(), Translator::default());
        let events: Vec<_> = [EventType::Connected].into_iter().chain(events).collect();
        world.set_gamepad_backend(move |pads: &mut Gamepads| {
            events.iter().for_each(|&event| translator.feed(3, event, pads));
        });
        world.frame(Timing::DEFAULT_STEP).check().unwrap();
        let events = &world.resource::<Gamepads>().unwrap().events()[1..];
        events.iter().filter(|event| event.pad == 3).map(|event| event.change).collect()
    }

    fn code(button: Button) -> Code {
        button.to_nec().unwrap()
    }

    #[test]
    fn buttons_get_their_standard_indices_and_unnamed_ones_stay_apart() {
        use Button::*;
        let pairs = [
            (South, PadButton::A),
            (East, PadButton::B),
            (West, PadButton::X),
            (North, PadButton::Y),
            (LeftTrigger, PadButton::LEFT_BUMPER),
            (RightTrigger, PadButton::RIGHT_BUMPER),
            (LeftTrigger2, PadButton::LEFT_TRIGGER),
            (RightTrigger2, PadButton::RIGHT_TRIGGER),
            (Select, PadButton::BACK),
            (Start, PadButton::START),
            (LeftThumb, PadButton::LEFT_STICK),
            (RightThumb, PadButton::RIGHT_STICK),
            (DPadUp, PadButton::UP),
            (DPadDown, PadButton::DOWN),
            (DPadLeft, PadButton::LEFT),
            (DPadRight, PadButton::RIGHT),
        ];
        for (index, (name, button)) in (0..).zip(pairs) {
            let tap = [EventType::ButtonPressed, EventType::ButtonReleased];
            assert_eq!(
                heard(tap.map(|e| e(name, code(name)))),
                [ButtonDown(button), ButtonUp(button)]
            );
            assert_eq!(button, PadButton(index));
        }
        let unnamed =
            heard([South, East].map(|like| EventType::ButtonPressed(Unknown, code(like))));
        assert!(matches!(unnamed[..], [ButtonDown(a), ButtonDown(b)] if a.0.min(b.0) >= 32));
    }

    #[test]
    fn axes_join_into_sticks_that_start_afresh_after_a_disconnect() {
        let axis = |axis, value| EventType::AxisChanged(axis, value, code(Button::South));
        let events = [
            axis(Axis::RightStickX, 0.5),
            axis(Axis::RightStickY, -0.25),
            EventType::ButtonChanged(Button::LeftTrigger2, 0.3, code(Button::LeftTrigger2)),
            EventType::ButtonChanged(Button::LeftTrigger, 1.0, code(Button::LeftTrigger)),
            EventType::Disconnected,
            EventType::Connected,
            axis(Axis::RightStickY, 1.0),
        ];
        let right = |x, y| Stick(Side::Right, Vec2::new(x, y));
        let expected = [
            right(0.5, 0.0),
            right(0.5, -0.25),
            Trigger(Side::Left, 0.3),
            Trigger(Side::Left, 0.0),
            right(0.0, 0.0),
            Disconnected,
            Connected,
            right(0.0, 1.0),
        ];
        assert_eq!(heard(events), expected);
    }
}
