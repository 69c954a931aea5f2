//! A hero against 50,000. W, A, S and D run, Space blasts, F5 saves, F9 loads and R starts again.
//!
//! `cargo run --release --example horde [ENEMIES]`

mod look;
#[warn(clippy::disallowed_methods)]
mod rules;

use tierra::{Preparation, prelude::*};

use crate::rules::{Game, Kit, Order};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const SAVE: &str = "horde.save";

struct Player {
    kit: Kit,
    enemies: u32,
    loading: Option<Preparation>,
    start: Snapshot,
    line: Entity,
    /// How the last save or load went.
    news: String,
}

impl Plugin for Player {
    fn start(&mut self, app: &mut AppContext<'_>) -> Result {
        let mut effects = Prefab::new(Transform::IDENTITY);
        effects.insert(Prefab::ROOT, look::sparks())?;
        effects.insert(Prefab::ROOT, Bar::new(1.0, 1.0, Color::WHITE))?;
        self.loading = Some(app.prepare(&[&self.kit.enemy, &self.kit.hero, &effects])?);
        Ok(())
    }

    fn update(&mut self, app: &mut AppContext<'_>) -> Result {
        let (world, input, is_watched) = (&mut *app.world, app.input, app.window.is_some());
        if let Some(loading) = self.loading.take_if(|it| it.is_finished() || !is_watched) {
            loading.wait()?;
            self.kit.muster(world, self.enemies)?;
            world.snapshot(&mut self.start)?;
        }
        if input.pressed(Key::F5) && self.loading.is_none() {
            self.news = world.save(SAVE).map_or_else(|why| why.to_string(), |()| "Saved".into());
        } else if input.pressed(Key::F9) && self.loading.is_none() {
            self.news = world.load(SAVE).map_or_else(|why| why.to_string(), |()| "Loaded".into());
        } else if input.pressed(Key::KeyR) && self.loading.is_none() {
            world.restore(&self.start)?;
        }
        let heading = Vec2::new(input.axis(Key::KeyA, Key::KeyD), input.axis(Key::KeyW, Key::KeyS));
        world.insert_resource(Order { heading, blasts: input.held(Key::Space) || !is_watched });

        let kills = world.resource::<Game>().map_or(0, |game| game.kills);
        let line = world.get_mut::<Text>(self.line).ok_or("the line of text has gone")?;
        match &self.loading {
            Some(loading) => line.set(format_args!("Loading {:.0}%", loading.progress() * 100.0)),
            None => line.set(format_args!("{kills} slain\n{}", self.news)),
        }
        Ok(())
    }
}

fn main() -> Result {
    let enemies = std::env::args().nth(1).map_or(Ok(50_000), |count| count.parse())?;
    let mut world = World::new();
    let kit = rules::set_up(&mut world)?;
    look::add_scenery(&mut world)?;
    look::add_effects(&mut world)?;
    let top = Anchor::screen(0.5, 0.0).with_offset(Vec3::Y * 12.0);
    let line = Text::new("", 36.0).with_outline(0.1, Color::BLACK).with_anchor(top);
    let line = world.spawn_cosmetic(None, line)?;
    let player =
        Player { kit, enemies, loading: None, start: Snapshot::new(), line, news: String::new() };
    Ok(App::new(world).with_title("Horde").with_screenshot_frame(312).with_plugin(player).run()?)
}
