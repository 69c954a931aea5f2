//! How saved values reach the types that a game has now.

use std::{any::TypeId, sync::Arc};

use super::encoding::{Decoded, Mismatch, Values};
use crate::ecs::reflection::TypeInfo;

type Decode = dyn Fn(&Values<'_>) -> Result<Decoded, Mismatch> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Conversion {
    pub from: TypeInfo,
    pub to: TypeId,
    pub decode: Arc<Decode>,
}
