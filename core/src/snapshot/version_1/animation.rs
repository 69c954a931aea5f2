use super::{
    common::{Entity, Handle, Quat, Vec3},
    layout::{Frozen, Layout, frozen},
};

pub type MaterialValues = Vec<((Handle, u8), Sample)>;

frozen! {
    pub struct Rig { nodes: Vec<Entity> }
    pub struct AttachedClips { clips: Vec<Handle>, ranges: Vec<(String, [f32; 2])> }
    pub struct Animator { playbacks: Vec<Running>, rules: Vec<Rule> }

    struct Running {
        serial: u64,
        source: Source,
        head: Playhead,
        weight: Option<f32>,
        fade: Option<Fade>,
        layer: u8,
        additive: bool,
        poses: bool,
        withheld: bool,
        extras: Option<Extras>,
    }
    enum Source {
        Clip(Handle),
        Together(Vec<Handle>),
        Space(Vec<(f32, Handle)>, f32),
        Tween(Box<Tween>),
    }
    struct Playhead {
        mode: LoopMode,
        range: [i64; 2],
        reversed: bool,
        speed: f32,
        tempo: f32,
        progress: i64,
        age: i64,
        anchor: Option<i64>,
        paused: bool,
        fresh: bool,
    }
    enum LoopMode { Once, Cycle, Constant, Relative, Yoyo }
    struct Fade { start: i64, length: i64, to: Option<f32>, then_stop: bool }
    struct Extras {
        mask: Option<Vec<u16>>,
        blend_in: i64,
        fade_out: i64,
        motion: Option<Extraction>,
        found: Option<Vec<f32>>,
        bindings: Vec<Binding>,
        fired: Option<Vec<(u32, u32)>>,
    }
    struct Extraction { motion: RootMotion, frame: [f64; 12] }
    struct RootMotion { node: u32, vertical: bool, turning: bool, applied: bool }
    struct Binding {
        clip: u32,
        track: u32,
        owner: Owner,
        identity: u64,
        found: Sample,
        rest: Sample,
    }
    enum Owner { Entity(Entity), Material(Handle) }
    pub struct Sample { kind: Kind, floats: [f32; 16] }
    enum Kind { Scalar, Vec2, Vec3, Vec4, Rotation, Matrix }

    struct Tween {
        path: String,
        from: Option<Sample>,
        to: Sample,
        seconds: f32,
        easing: Option<Easing>,
    }
    pub struct Easing { shape: Shape, mode: Mode }
    enum Mode { In, Out, InOut }
    enum Shape {
        Power(f32),
        Sine,
        Circle,
        Exponential(f32),
        Back(f32),
        Elastic { oscillations: f32, springiness: f32 },
        Bounce { bounces: f32, bounciness: f32 },
        Bezier([f32; 4]),
    }

    struct Rule { node: u32, action: Action }
    enum Action { Override(JointOverride), Ik(Ik), Solved(Quat) }
    struct JointOverride {
        translation: Option<Vec3>,
        rotation: Option<Quat>,
        scale: Option<Vec3>,
        weight: f32,
        additive: bool,
    }
    struct Ik { solver: Solver, target: IkTarget, weight: f32 }
    enum Solver { TwoBone { pole: Option<IkTarget> }, LookAt { forward: Vec3, limit: f32 } }
    enum IkTarget { Point(Vec3), Entity(Entity) }

    pub struct PlaybackId { root: Entity, serial: u64 }
    pub struct MarkerReached { playback: PlaybackId, name: String, count: u64 }
    pub struct PlaybackWrapped { playback: PlaybackId, count: u64 }
    pub struct PlaybackEnded { playback: PlaybackId, finished: bool }
    pub struct RootMoved { root: Entity, translation: Vec3, rotation: Quat }
}
