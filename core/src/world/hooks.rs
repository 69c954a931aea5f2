use std::sync::Arc;

use super::World;

/// A moment that is no [`Phase`](crate::Phase), at which an add-on can be called: see
/// [`World::add_hook`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Hook {
    /// Before a snapshot, a checksum or a save reads the state: the time to write what is kept in a
    /// form of its own into a registered resource.
    BeforeSnapshot,
    /// After a restore or a load has replaced the state: the time to drop what was derived from it.
    AfterRestore,
    /// After a load, and after its [`Hook::AfterRestore`].
    AfterLoad,
    /// Before playbacks advance, in a step or, for cosmetic ones, in a frame.
    BeforeAnimation,
    /// After they have.
    AfterAnimation,
}

/// In the order added.
pub(crate) type Hooks = Vec<(Hook, Arc<dyn Fn(&mut World) + Send + Sync>)>;

impl World {
    /// Has `call` called at each such moment, after those added before it. It must not snapshot,
    /// restore, save or load.
    pub fn add_hook(&mut self, hook: Hook, call: impl Fn(&mut World) + Send + Sync + 'static) {
        self.hooks.push((hook, Arc::new(call)));
    }

    pub(crate) fn run_hooks(&mut self, hook: Hook) {
        for at in 0..self.hooks.len() {
            if self.hooks[at].0 == hook {
                self.hooks[at].1.clone()(self);
            }
        }
    }
}
