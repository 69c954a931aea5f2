use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// The name that a node is found by.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Name(pub Arc<str>);
