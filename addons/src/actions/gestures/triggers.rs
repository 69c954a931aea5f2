use std::time::Duration;

use tierra_core::World;

use super::{Pointer, PointerSettings, pointer::Raised};
use crate::{
    actions::{
        data::{Owner, Trigger},
        run::{LastPointer, listens_to_pointer, raise, server_of},
    },
    input::{Fed, Feed, KeyEvent, PointerChange, PointerEvent},
    spatial::pick_on_screen,
};

/// The resource that follows each pointer. None of it is simulation state.
#[derive(Default)]
pub(crate) struct Gestures {
    settings: PointerSettings,
    /// The sum of the frames' real deltas.
    now: Duration,
    pointers: Vec<(u64, Pointer)>,
}

pub(crate) fn pointer_settings_mut(world: &mut World) -> &mut PointerSettings {
    &mut gestures(world).settings
}

pub(crate) fn pointer(world: &World, pointer: u64) -> Option<&Pointer> {
    let mut pointers = world.resource::<Gestures>()?.pointers.iter();
    pointers.find(|(number, _)| *number == pointer).map(|(_, pointer)| pointer)
}

/// Raises the triggers of what was fed since the last frame, and of time passing.
pub(crate) fn raise_input_triggers(world: &mut World) {
    let delta = world.time().real_delta();
    let Gestures { now, pointers, .. } = gestures(world);
    *now = now.saturating_add(delta);
    pointers.retain(|(_, pointer)| !pointer.is_spent());

    for at in 0..pointers.len() {
        let number = gestures(world).pointers[at].0;
        // Looking where a pointer has just left would find what it never met.
        let is_still = !fed(world).iter().any(|fed| {
            matches!(fed, Fed::Pointer(PointerEvent { pointer, change: PointerChange::Moved(_) }) if *pointer == number)
        });
        update_pointer(world, at, None, is_still);
    }
    for at in 0..fed(world).len() {
        match fed(world)[at].clone() {
            Fed::Pointer(event) => read_pointer(world, event),
            Fed::Key(KeyEvent { key, down }) => {
                let trigger = if down { Trigger::KeyDown(key) } else { Trigger::KeyUp(key) };
                raise(world, Owner::Scene, trigger, None);
            }
        }
    }
}

fn gestures(world: &mut World) -> &mut Gestures {
    world.resource_mut().expect("the add-on is in every world")
}

fn fed(world: &World) -> &[Fed] {
    world.resource().map_or(&[], |feed: &Feed| &feed.this_frame)
}

fn read_pointer(world: &mut World, event: PointerEvent) {
    let pointers = &mut gestures(world).pointers;
    let at =
        pointers.iter().position(|(number, _)| *number == event.pointer).unwrap_or_else(|| {
            pointers.push((event.pointer, Pointer::default()));
            pointers.len() - 1
        });
    if !matches!(event.change, PointerChange::Scrolled(_)) {
        update_pointer(world, at, Some(event.change), true);
    }
}

/// Applies `change`, or else lets time pass; first, if it `looks`, finds what is under it.
fn update_pointer(world: &mut World, at: usize, change: Option<PointerChange>, looks: bool) {
    let Gestures { pointers, settings, now, .. } = gestures(world);
    let (mut pointer, settings, now) = (pointers[at].1.clone(), *settings, *now);
    let mut raised = Raised::new();
    if looks {
        let position = change.map_or(pointer.position(), |change| pointer.position_after(change));
        let position = position.filter(|_| listens_to_pointer(world));
        let pick =
            |at| pick_on_screen(world, at, settings.screen, settings.picks_graphics, &|_, _| true);
        pointer.hover(position.and_then(pick), &mut raised);
    }
    match change {
        Some(change) => {
            let double =
                pointer.hit().and_then(|hit| server_of(world, hit.entity, &Trigger::DoublePick));
            pointer.change(change, now, &settings, double.is_some(), &mut raised);
        }
        None => pointer.wait(now, &settings, &mut raised),
    }

    let last = LastPointer { position: pointer.position(), hit: pointer.hit() };
    world.with_resource(|_, known: &mut LastPointer| {
        if change.is_some() || !raised.is_empty() || known.position == last.position {
            *known = last;
        }
    });
    gestures(world).pointers[at].1 = pointer;
    for (entity, trigger) in raised {
        if world.contains(entity) {
            raise(world, entity.into(), trigger, None);
        }
    }
}
