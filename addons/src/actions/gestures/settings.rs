use std::time::Duration;

use glam::Vec2;

/// How presses become gestures: see
/// [`pointer_settings_mut`](crate::actions::WorldActions::pointer_settings_mut).
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct PointerSettings {
    /// The size of the screen in pixels. Nothing is under a pointer until it is set.
    pub screen: Vec2,
    /// A press is a drag once it is more pixels than this from its start on either axis; 10.
    pub drag_threshold: f32,
    /// A press is long after this; 0.5 s.
    pub long_press: Duration,
    /// A click is double if it ends less than this after the press of the last; 0.3 s.
    pub double_pick: Duration,
    /// Whether an entity with a binding for double picks gets a single one only once it is too
    /// late for a second; `false`.
    pub exclusive_double_pick: bool,
    /// Whether the pointer hits graphics as well as [pickable](crate::spatial::Bounds::pickable) boxes;
    /// `true`. That poses every skinned mesh in each frame, so clear it for a large crowd.
    pub picks_graphics: bool,
}

impl Default for PointerSettings {
    fn default() -> Self {
        PointerSettings {
            screen: Vec2::ZERO,
            drag_threshold: 10.0,
            long_press: Duration::from_millis(500),
            double_pick: Duration::from_millis(300),
            exclusive_double_pick: false,
            picks_graphics: true,
        }
    }
}
