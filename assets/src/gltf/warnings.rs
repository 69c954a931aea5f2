//! What an import ignored or repaired.

use std::fmt::Display;
use std::sync::Mutex;

/// A model with one fault tends to have it thousands of times.
const MAX_LISTED: usize = 100;

#[derive(Default)]
pub struct Warnings(Mutex<(Vec<String>, usize)>);

impl Warnings {
    pub fn add(&self, warning: impl Display) {
        let (listed, unlisted) = &mut *self.0.lock().expect("nothing panics under this lock");
        let warning = warning.to_string();
        if listed.contains(&warning) {
        } else if listed.len() < MAX_LISTED {
            listed.push(warning);
        } else {
            *unlisted += 1;
        }
    }

    pub fn finish(&self) -> Vec<String> {
        let (mut listed, unlisted) =
            std::mem::take(&mut *self.0.lock().expect("nothing panics under this lock"));
        if unlisted > 0 {
            listed.push(format!("and {unlisted} more warnings"));
        }
        listed
    }
}
