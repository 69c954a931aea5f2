use std::sync::Arc;

use crate::ecs::component::Component;

/// On the root of an instance of a [`LivePrefab`](crate::addon::LivePrefab): whose it is, and which export it shows. It is no state.
#[derive(Clone)]
pub(crate) struct ShownExport {
    pub id: Arc<()>,
    pub export: usize,
}

impl Component for ShownExport {}
