//! An inspector on an egui with no window, worked by the text that it shows.

use std::time::Duration;

use tierra::{
    Inspector, World,
    egui::{self, Event, Key, Modifiers, PointerButton, Pos2, RawInput, Rect, Shape, vec2},
};

pub struct Screen {
    pub world: World,
    pub inspector: Inspector,
    context: egui::Context,
    seconds: f64,
    /// Each piece of text in the last frame, in the order drawn.
    pub texts: Vec<(String, Rect)>,
}

impl Screen {
    pub fn new(world: World) -> Self {
        let (inspector, context) = (Inspector::new(), egui::Context::default());
        let mut screen = Self { world, inspector, context, seconds: 0.0, texts: Vec::new() };
        screen.settle();
        screen
    }

    pub fn frame(&mut self, events: impl IntoIterator<Item = Event>) {
        self.seconds += 0.25;
        let input = RawInput {
            screen_rect: Some(Rect::from_min_size(Pos2::ZERO, vec2(1280.0, 720.0))),
            time: Some(self.seconds),
            events: events.into_iter().collect(),
            ..Default::default()
        };
        let mut output = self.context.run_ui(input, |ui| self.inspector.show(&mut self.world, ui));
        output.textures_delta.clear();
        self.texts.clear();
        for clipped in output.shapes {
            if let Shape::Text(text) = clipped.shape {
                let rect = text.galley.rect.translate(text.pos.to_vec2());
                self.texts.push((text.galley.text().into(), rect));
            }
        }
        self.world.frame(Duration::from_millis(10)).check().unwrap();
    }

    pub fn settle(&mut self) {
        (0..3).for_each(|_| self.frame([]));
    }

    pub fn shows(&self, part: &str) -> bool {
        self.texts.iter().any(|(text, _)| text.contains(part))
    }

    /// Where the piece of text lies that is drawn `skip` after the first that equals `text`.
    #[track_caller]
    pub fn place(&self, text: &str, skip: usize) -> Rect {
        let found = self.texts.iter().skip_while(|(shown, _)| shown != text).nth(skip);
        let Some((_, rect)) = found else { panic!("no `{text}` among {:?}", self.texts) };
        *rect
    }

    pub fn press(&mut self, pos: Pos2, pressed: bool) {
        let (button, modifiers) = (PointerButton::Primary, Modifiers::NONE);
        self.frame([Event::PointerMoved(pos)]);
        self.frame([Event::PointerButton { pos, button, pressed, modifiers }]);
    }

    pub fn click_at(&mut self, pos: Pos2) {
        self.press(pos, true);
        self.press(pos, false);
        self.settle();
    }

    #[track_caller]
    pub fn click(&mut self, text: &str) {
        self.click_at(self.place(text, 0).center());
    }

    /// Types into what has the focus, and presses Enter.
    pub fn enter(&mut self, text: &str) {
        let (key, modifiers) = (Key::Enter, Modifiers::NONE);
        let enter =
            |pressed| Event::Key { key, physical_key: None, pressed, repeat: false, modifiers };
        self.frame([Event::Text(text.into())]);
        self.frame([enter(true), enter(false)]);
        self.settle();
    }

    /// Types into the first box after a label.
    #[track_caller]
    pub fn set(&mut self, label: &str, text: &str) {
        self.click_at(self.place(label, 1).center());
        self.enter(text);
    }
}
