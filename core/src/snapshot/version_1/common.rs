use super::layout::{Frozen, Layout, frozen};

pub type Handle = u64;
pub type Layers = u32;
pub type Vec2 = [f32; 2];
pub type Vec3 = [f32; 3];
pub type Quat = [f32; 4];

frozen! {
    pub struct Entity { index: u32, generation: u32 }
    pub struct Random { state: u64 }
}
