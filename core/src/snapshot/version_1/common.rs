/// Declares frozen structs and enums.
macro_rules! frozen {
    ($($item:item)*) => {$(
        #[derive(serde::Serialize, serde::Deserialize)]
        $item
    )*};
}
pub(super) use frozen;

pub type Handle = u64;
pub type Layers = u32;
pub type Vec2 = [f32; 2];
pub type Vec3 = [f32; 3];
pub type Quat = [f32; 4];

frozen! {
    pub struct Entity { index: u32, generation: u32 }
    pub struct Duration { secs: u64, nanos: u32 }
    pub struct Random { state: u64 }
}
