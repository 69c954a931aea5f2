use std::{collections::VecDeque, sync::Arc, time::Duration};

use super::{Pointer, PointerSettings, gesture::Raised};
use crate::{
    action::LastPointer,
    binding::{KeyEvent, Owner, PointerChange, PointerEvent, Trigger},
    world::World,
};

enum Fed {
    Pointer(PointerEvent),
    Key(KeyEvent),
}

/// None of this is simulation state.
#[derive(Default)]
struct Devices {
    settings: PointerSettings,
    queue: VecDeque<Fed>,
    /// The sum of the frames' deltas, before they are clamped.
    now: Duration,
    pointers: Vec<(u64, Pointer)>,
}

impl World {
    /// Queues a change of a pointer for the next frame. Each mouse or finger has its own number.
    ///
    /// ```
    /// use tierra_core::{PointerButton, PointerChange, World, glam::Vec2};
    ///
    /// let mut world = World::new();
    /// world.pointer_settings_mut().screen = Vec2::new(1280.0, 720.0);
    /// world.feed_pointer(0, PointerChange::Moved(Vec2::new(640.0, 360.0)));
    /// world.feed_pointer(0, PointerChange::Pressed(PointerButton::Left));
    /// ```
    pub fn feed_pointer(&mut self, pointer: u64, change: PointerChange) {
        self.devices().queue.push_back(Fed::Pointer(PointerEvent { pointer, change }));
    }

    /// Queues a key going down or coming up for the next frame. Leave out the system's repeats.
    pub fn feed_key(&mut self, key: impl Into<Arc<str>>, down: bool) {
        self.devices().queue.push_back(Fed::Key(KeyEvent { key: key.into(), down }));
    }

    /// The size of the screen, and the thresholds of gestures.
    pub fn pointer_settings_mut(&mut self) -> &mut PointerSettings {
        &mut self.devices().settings
    }

    /// How the pointer with this number stood when this frame began, if it is in use.
    pub fn pointer(&self, pointer: u64) -> Option<&Pointer> {
        let mut pointers = self.attachment::<Devices>()?.pointers.iter();
        pointers.find(|(number, _)| *number == pointer).map(|(_, pointer)| pointer)
    }

    /// Raises the triggers of what was fed since the last frame, and of `delta` passing.
    pub(crate) fn read_input(&mut self, delta: Duration) {
        if self.attachment::<Devices>().is_none() {
            return;
        }
        let devices = self.devices();
        devices.now = devices.now.saturating_add(delta);
        devices.pointers.retain(|(_, pointer)| !pointer.is_spent());
        // What actions feed waits for the next frame.
        let fed = devices.queue.len();

        for at in 0..devices.pointers.len() {
            let Devices { queue, pointers, .. } = self.devices();
            let number = pointers[at].0;
            // Looking where a pointer has just left would find what it never met.
            let is_still = !queue.iter().any(|fed| {
                matches!(fed, Fed::Pointer(PointerEvent { pointer, change: PointerChange::Moved(_) }) if *pointer == number)
            });
            self.update_pointer(at, None, is_still);
        }
        for _ in 0..fed {
            match self.devices().queue.pop_front() {
                Some(Fed::Pointer(event)) => self.read_pointer(event),
                Some(Fed::Key(event)) => self.read_key(event),
                None => {}
            }
        }
    }

    fn devices(&mut self) -> &mut Devices {
        self.attachment_mut().expect("it is never lent out")
    }

    fn read_key(&mut self, event: KeyEvent) {
        let trigger = if event.down { Trigger::KeyDown } else { Trigger::KeyUp }(event.key.clone());
        self.send(event);
        self.raise(Owner::Scene, trigger, None);
    }

    fn read_pointer(&mut self, event: PointerEvent) {
        self.send(event);
        let pointers = &mut self.devices().pointers;
        let at =
            pointers.iter().position(|(number, _)| *number == event.pointer).unwrap_or_else(|| {
                pointers.push((event.pointer, Pointer::default()));
                pointers.len() - 1
            });
        if !matches!(event.change, PointerChange::Scrolled(_)) {
            self.update_pointer(at, Some(event.change), true);
        }
    }

    /// Applies `change`, or else lets time pass; first, if it `looks`, finds what is under it.
    fn update_pointer(&mut self, at: usize, change: Option<PointerChange>, looks: bool) {
        let Devices { pointers, settings, now, .. } = self.devices();
        let (mut pointer, settings, now) = (pointers[at].1.clone(), *settings, *now);
        let mut raised = Raised::new();
        if looks {
            let position =
                change.map_or(pointer.position(), |change| pointer.position_after(change));
            let position = position.filter(|_| self.listens_to_pointer());
            let pick = |at| {
                self.pick_on_screen(at, settings.screen, settings.picks_graphics, &|_, _| true)
            };
            pointer.hover(position.and_then(pick), &mut raised);
        }
        match change {
            Some(change) => {
                let double =
                    pointer.hit().and_then(|hit| self.server_of(hit.entity, &Trigger::DoublePick));
                pointer.change(change, now, &settings, double.is_some(), &mut raised);
            }
            None => pointer.wait(now, &settings, &mut raised),
        }

        let last = LastPointer { position: pointer.position(), hit: pointer.hit() };
        self.with_attachment(|_, known: &mut LastPointer| {
            if change.is_some() || !raised.is_empty() || known.position == last.position {
                *known = last;
            }
        });
        self.devices().pointers[at].1 = pointer;
        for (entity, trigger) in raised {
            if self.contains(entity) {
                self.raise(entity.into(), trigger, None);
            }
        }
    }
}
