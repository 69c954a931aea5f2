use serde::{Deserialize, Serialize};

#[derive(Deserialize)]
pub struct Contents {
    pub time: Time,
    pub animation: Animation,
    /// The key, kind and name of each asset that a value refers to.
    pub assets: Vec<(u64, String, String)>,
    pub nodes: Vec<Node>,
    pub dead: Vec<(u32, u32)>,
    pub backlogs: Vec<Vec<u32>>,
    pub types: Vec<Type>,
}

#[derive(Serialize, Deserialize)]
pub struct Time {
    step: u64,
    elapsed: Duration,
    scale: f32,
    animations_enabled: bool,
    physics_enabled: bool,
    physics_remainder: Duration,
}

#[derive(Serialize, Deserialize)]
pub struct Animation {
    clock: i64,
    started: u64,
}

#[derive(Deserialize)]
pub struct Node {
    pub index: u32,
    pub generation: u32,
    pub parent: Option<u32>,
    pub joint: Option<(u32, u32)>,
    pub hidden: bool,
    pub local: [f32; 10],
}

#[derive(Deserialize)]
pub struct Type {
    pub role: Role,
    pub name: String,
    /// Those that its description listed, in that order.
    pub fields: Vec<String>,
    /// Each with its entity's index, or else a count from 0.
    pub values: Vec<(u32, Vec<u8>)>,
    pub backlogs: Vec<Vec<u32>>,
}

#[derive(Deserialize)]
pub enum Role {
    Component,
    Resource,
    Event,
}

#[derive(Serialize, Deserialize)]
struct Duration {
    secs: u64,
    nanos: u32,
}
