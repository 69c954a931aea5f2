use super::{
    common::Vec2,
    layout::{Frozen, Layout, frozen},
};

frozen! {
    pub struct KeyEvent { key: String, down: bool }

    pub struct PointerEvent { pointer: u64, change: PointerChange }
    enum PointerChange {
        Moved(Vec2),
        Pressed(PointerButton),
        Released(PointerButton),
        Scrolled(Vec2),
        Left,
        Cancelled,
    }
    enum PointerButton { Left, Center, Right, Other(u16) }

    pub struct GamepadEvent { pad: u64, change: GamepadChange }
    enum GamepadChange {
        Connected,
        Disconnected,
        ButtonDown(u32),
        ButtonUp(u32),
        Stick(Side, Vec2),
        Trigger(Side, f32),
    }
    enum Side { Left, Right }
}
