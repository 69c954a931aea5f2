use std::sync::Arc;

use super::{World, callbacks::Hook};

impl World {
    /// Has `call` called at each such moment, after those added before it. It must not snapshot,
    /// restore, save or load.
    pub fn add_hook(&mut self, hook: Hook, call: impl Fn(&mut World) + Send + Sync + 'static) {
        self.callbacks.hooks.push((hook, Arc::new(call)));
    }

    pub(crate) fn run_hooks(&mut self, hook: Hook) {
        for at in 0..self.callbacks.hooks.len() {
            if self.callbacks.hooks[at].0 == hook {
                self.callbacks.hooks[at].1.clone()(self);
            }
        }
    }
}
