use super::{
    animation::{Easing, PlaybackId},
    common::{Entity, Layers, Vec2, Vec3},
    layout::{Frozen, Layout, frozen},
};

pub type Completions = Vec<(PlaybackId, Owner, String)>;

frozen! {
    pub struct Bindings { list: Vec<Bound>, added: u32, overlaps: Vec<(Overlap, Vec<Entity>)> }
    struct Bound { serial: u32, binding: Binding, cursor: u32 }
    struct Binding {
        trigger: Trigger,
        chain: Vec<Action>,
        once: bool,
        never_waiting: bool,
        for_descendants: bool,
    }
    pub enum Owner { Scene, Entity(Entity) }
    enum Subject { Owner, Source, Other, Path(String), Named(String), Entity(Entity) }

    enum Trigger {
        Pick,
        DoublePick,
        PickDown,
        PickUp,
        PickOut,
        LeftPick,
        CenterPick,
        RightPick,
        LongPress,
        PointerOver,
        PointerOut,
        Enter(Overlap),
        Exit(Overlap),
        EveryFrame,
        EveryStep,
        KeyDown(String),
        KeyUp(String),
        AnyKeyDown,
        AnyKeyUp,
        Nothing,
        Custom(String),
    }
    enum Overlap {
        With(Subject),
        PreciselyWith(Subject),
        WithLayers(Layers),
        PreciselyWithLayers(Layers),
    }
    pub struct Firing {
        trigger: Trigger,
        source: Option<Entity>,
        owner: Owner,
        other: Option<Entity>,
        pointer: Option<Vec2>,
        hit: Option<Hit>,
    }
    struct Hit { entity: Entity, distance: f32, point: Vec3 }

    enum Action {
        Nothing,
        Toggle(String),
        Set(String, Constant),
        Increment(String, f64),
        SetState(String),
        SetVisible(bool),
        SetParent(Subject),
        Play(Play),
        Stop,
        PlaySound(String),
        StopSound(String),
        Interpolate(Interpolate),
        Call(String),
        Combine(Vec<Action>),
        When(Condition, Box<Action>),
        On(Subject, Box<Action>),
    }
    struct Play { clip: Option<String>, range: Option<(f32, f32)>, looping: bool }
    struct Interpolate {
        property: String,
        to: Constant,
        seconds: f32,
        easing: Option<Easing>,
        stop_others: bool,
        then_fire: Option<String>,
    }
    enum Condition {
        Equal(String, Constant),
        Different(String, Constant),
        Greater(String, f64),
        Less(String, f64),
        State(String),
        Call(String),
        Of(Subject, Box<Condition>),
        Labelled(String, Box<Condition>),
    }
}

enum Constant {}

impl Frozen for Constant {
    fn layout() -> Layout {
        Layout::Untagged(&[bool::layout, f64::layout, String::layout, Vec::<f32>::layout])
    }
}
