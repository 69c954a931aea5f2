//! Tells a click in the scene from a drag that turns the camera.

use tierra_core::glam::Vec2;

use crate::{Input, InputEvent, PointerButton, PointerChange};

/// How many pixels the pointer may stray during a click.
const SLACK: f32 = 4.0;

#[derive(Default)]
pub(super) struct Picker {
    pointer: Option<Vec2>,
    /// Where the button went down, until the pointer strays.
    pressed: Option<Vec2>,
}

impl Picker {
    /// Where a click ended in this frame, if one did.
    pub fn click(&mut self, input: &Input) -> Option<Vec2> {
        let mut click = None;
        for &event in input.events() {
            match event {
                InputEvent::Pointer(PointerChange::Moved(to)) => {
                    self.pointer = Some(to);
                    self.pressed = self.pressed.filter(|at| at.distance(to) <= SLACK);
                }
                InputEvent::Pointer(PointerChange::Left) => *self = Self::default(),
                InputEvent::Pointer(PointerChange::Pressed(PointerButton::Left)) => {
                    self.pressed = self.pointer
                }
                InputEvent::Pointer(PointerChange::Released(PointerButton::Left)) => {
                    click = self.pressed.take().or(click)
                }
                _ => {}
            }
        }
        click
    }
}

#[cfg(test)]
mod tests {
    use super::{InputEvent::*, *};

    #[test]
    fn a_drag_is_no_click_even_if_it_comes_back() {
        let click = |xs: &[f32]| {
            let (mut input, at) =
                (Input::default(), |x| Pointer(PointerChange::Moved(Vec2::new(x, 0.0))));
            let events =
                [at(10.0), Pointer(PointerChange::Pressed(PointerButton::Left))].into_iter();
            let events = events
                .chain(xs.iter().copied().map(at))
                .chain([Pointer(PointerChange::Released(PointerButton::Left))]);
            events.for_each(|event| input.feed(event));
            Picker::default().click(&input)
        };
        assert_eq!(click(&[12.0]), Some(Vec2::new(10.0, 0.0)));
        assert_eq!(click(&[50.0, 10.0]), None);
    }
}
