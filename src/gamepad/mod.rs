//! Gamepads through gilrs.

mod translate;

use std::io::{self, Write};

use gilrs::{
    Gilrs, GilrsBuilder,
    ev::filter::{Filter, axis_dpad_to_button},
};
use tierra_addons::gamepads::{GamepadBackend, GamepadChange, Gamepads};

use self::translate::Translator;

/// The machine's gamepads, read by gilrs.
///
/// ```no_run
/// use tierra::prelude::*;
///
/// let mut world = World::new();
/// world.set_gamepad_backend(tierra::GilrsBackend::open());
/// ```
#[derive(Debug)]
pub struct GilrsBackend {
    gilrs: Option<Gilrs>,
    /// Those that were there at the start, which gilrs does not announce on every system.
    unannounced: Vec<usize>,
    translator: Translator,
}

impl GilrsBackend {
    /// Starts listening. If there is no gamepad, or no way to read one, it says so once on standard
    /// error and the game runs on.
    pub fn open() -> Self {
        // The default filters would add a dead zone that the game cannot set.
        let builder = GilrsBuilder::new().with_default_filters(false).set_update_state(false);
        let opened = builder.with_force_feedback(false).build();
        Self::new(opened.map_err(|error| error.to_string()), io::stderr())
    }

    fn new(opened: Result<Gilrs, String>, mut log: impl Write) -> Self {
        let pads = opened.iter().flat_map(|gilrs| gilrs.gamepads());
        let unannounced: Vec<usize> = pads.map(|(id, _)| id.into()).collect();
        _ = match &opened {
            Err(cause) => writeln!(log, "Gamepads cannot be read, so there will be none: {cause}"),
            Ok(_) if unannounced.is_empty() => writeln!(log, "No gamepad is connected yet."),
            Ok(_) => Ok(()),
        };
        Self { gilrs: opened.ok(), unannounced, translator: Translator::default() }
    }
}

impl GamepadBackend for GilrsBackend {
    fn poll(&mut self, pads: &mut Gamepads) {
        let Some(gilrs) = &mut self.gilrs else { return };
        self.unannounced.drain(..).for_each(|pad| pads.feed(pad, GamepadChange::Connected));
        while let Some(event) = gilrs.next_event().filter_ev(&axis_dpad_to_button, gilrs) {
            gilrs.update(&event);
            self.translator.feed(event.id.into(), event.event, pads);
        }
    }
}

#[cfg(test)]
mod tests {
    use tierra_addons::gamepads::WorldGamepads;
    use tierra_core::{Timing, World};

    use super::*;

    #[test]
    fn a_game_runs_on_where_gamepads_cannot_be_read_and_says_so_once() {
        let (mut world, mut log) = (World::new(), Vec::new());
        world.set_gamepad_backend(GilrsBackend::new(Err("no udev".into()), &mut log));
        (0..3).for_each(|_| world.frame(Timing::DEFAULT_STEP).check().unwrap());
        assert_eq!(world.resource::<Gamepads>().unwrap().iter().count(), 0);
        assert_eq!(log, b"Gamepads cannot be read, so there will be none: no udev\n");
    }
}
