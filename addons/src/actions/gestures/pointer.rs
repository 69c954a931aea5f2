//! The rules that turn one pointer's changes into triggers. They know nothing of a world.

use std::time::Duration;

use glam::Vec2;
use smallvec::SmallVec;

use super::PointerSettings;
use tierra_core::Entity;

use crate::{
    actions::data::Trigger,
    input::{PointerButton, PointerChange},
    spatial::Hit,
};

pub(super) type Raised = SmallVec<[(Entity, Trigger); 6]>;

/// How a pointer stands: see [`pointer`](crate::actions::WorldActions::pointer).
#[derive(Clone, Debug, Default)]
pub struct Pointer {
    position: Option<Vec2>,
    hit: Option<Hit>,
    presses: SmallVec<[Press; 2]>,
    last_click: Option<Click>,
}

#[derive(Clone, Copy, Debug)]
struct Press {
    button: PointerButton,
    entity: Option<Entity>,
    from: Option<Vec2>,
    at: Duration,
    dragged: bool,
    was_long: bool,
}

#[derive(Clone, Copy, Debug)]
struct Click {
    button: PointerButton,
    entity: Entity,
    pressed_at: Duration,
    /// Its pick is yet to be raised.
    held_back: bool,
}

impl Pointer {
    /// In pixels from the screen's top left, unless it has left.
    pub fn position(&self) -> Option<Vec2> {
        self.position
    }

    /// What is under it. That is worked out only while anything listens to pointer triggers.
    pub fn hit(&self) -> Option<Hit> {
        self.hit
    }

    /// Where `button` went down, if it is held and the press has become a drag.
    pub fn dragged_from(&self, button: PointerButton) -> Option<Vec2> {
        self.presses.iter().find(|press| press.button == button && press.dragged)?.from
    }

    /// Whether forgetting it would change nothing.
    pub(super) fn is_spent(&self) -> bool {
        self.position.is_none() && self.presses.is_empty() && self.last_click.is_none()
    }

    fn entity(&self) -> Option<Entity> {
        self.hit.map(|hit| hit.entity)
    }

    /// Where it will be after `change`.
    pub(super) fn position_after(&self, change: PointerChange) -> Option<Vec2> {
        match change {
            PointerChange::Moved(to) => Some(to),
            PointerChange::Left => None,
            _ => self.position,
        }
    }

    pub(super) fn hover(&mut self, hit: Option<Hit>, raised: &mut Raised) {
        let before = self.entity();
        self.hit = hit;
        if before != self.entity() {
            raised.extend(before.map(|entity| (entity, Trigger::PointerOut)));
            raised.extend(self.entity().map(|entity| (entity, Trigger::PointerOver)));
        }
    }

    /// Lets time pass.
    pub(super) fn wait(&mut self, now: Duration, settings: &PointerSettings, raised: &mut Raised) {
        if self.last_click.is_some_and(|click| now - click.pressed_at >= settings.double_pick) {
            self.forget_click(raised);
        }
        let under = self.entity();
        for press in &mut self.presses {
            if !press.was_long && now - press.at > settings.long_press {
                press.was_long = true;
                let held = under.filter(|_| press.entity == under && !press.dragged);
                raised.extend(held.map(|entity| (entity, Trigger::LongPress)));
            }
        }
    }

    /// `takes_double` says whether the entity under the pointer has a binding for double picks.
    pub(super) fn change(
        &mut self,
        change: PointerChange,
        now: Duration,
        settings: &PointerSettings,
        takes_double: bool,
        raised: &mut Raised,
    ) {
        self.position = self.position_after(change);
        let held = |button| self.presses.iter().position(|press| press.button == button);
        match change {
            PointerChange::Moved(to) => {
                let is_far = |from: Vec2| (to - from).abs().max_element() > settings.drag_threshold;
                self.presses
                    .iter_mut()
                    .for_each(|press| press.dragged |= press.from.is_some_and(is_far));
            }
            PointerChange::Pressed(button) => {
                // The host may have missed the last release.
                self.presses.retain(|press| press.button != button);
                self.press(button, now, raised);
            }
            PointerChange::Released(button) => {
                let press = held(button).map(|at| self.presses.remove(at));
                raised.extend(self.entity().map(|entity| (entity, Trigger::PickUp)));
                let Some(Press { entity: Some(entity), at, dragged, .. }) = press else {
                    return self.forget_click(raised);
                };
                if self.entity() == Some(entity) && !dragged {
                    let held_back = takes_double
                        && settings.exclusive_double_pick
                        && now - at < settings.double_pick;
                    return self.click(
                        Click { button, entity, pressed_at: at, held_back },
                        takes_double,
                        raised,
                    );
                }
                self.forget_click(raised);
                raised
                    .extend((self.entity() != Some(entity)).then_some((entity, Trigger::PickOut)));
            }
            PointerChange::Cancelled => {
                raised.extend(
                    self.presses
                        .drain(..)
                        .filter_map(|press| Some((press.entity?, Trigger::PickOut))),
                );
            }
            PointerChange::Scrolled(_) | PointerChange::Left => {}
        }
    }

    fn press(&mut self, button: PointerButton, at: Duration, raised: &mut Raised) {
        let (entity, from) = (self.entity(), self.position);
        self.presses.push(Press { button, entity, from, at, dragged: false, was_long: false });
        let own = match button {
            PointerButton::Left => Some(Trigger::LeftPick),
            PointerButton::Center => Some(Trigger::CenterPick),
            PointerButton::Right => Some(Trigger::RightPick),
            PointerButton::Other(_) => None,
        };
        let triggers = std::iter::once(Trigger::PickDown).chain(own);
        raised.extend(triggers.filter_map(|trigger| Some((entity?, trigger))));
    }

    /// A last click that is too old has been forgotten by [`Pointer::wait`].
    fn click(&mut self, click: Click, takes_double: bool, raised: &mut Raised) {
        let repeats = |last: &mut Click| (last.entity, last.button) == (click.entity, click.button);
        if takes_double && self.last_click.take_if(repeats).is_some() {
            return raised.push((click.entity, Trigger::DoublePick));
        }
        self.forget_click(raised);
        raised.extend((!click.held_back).then_some((click.entity, Trigger::Pick)));
        self.last_click = Some(click);
    }

    fn forget_click(&mut self, raised: &mut Raised) {
        let held_back = self.last_click.take().filter(|click| click.held_back);
        raised.extend(held_back.map(|click| (click.entity, Trigger::Pick)));
    }
}
