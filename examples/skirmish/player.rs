//! The person at the window: their pointer and keys become orders.

use std::{collections::VecDeque, path::PathBuf};

use tierra::{egui, prelude::*};

use crate::{
    Result,
    field::View,
    game::Game,
    hud::Hud,
    orders::Order,
    state::{self, Team, Unit},
};

/// A click selects what is within this many pixels.
const SLOP: f32 = 8.0;

pub struct Player {
    game: Game,
    /// `None` for a spectator.
    team: Option<Team>,
    view: View,
    save: PathBuf,
    /// A step takes one.
    orders: VecDeque<Order>,
    /// Opposite corners of the selection that is being dragged.
    lasso: Option<[Vec2; 2]>,
    selected: usize,
    notice: String,
}

impl Player {
    pub fn new(game: Game, team: Option<Team>, view: View, save: PathBuf) -> Player {
        let (orders, notice) = Default::default();
        Player { game, team, view, save, orders, lasso: None, selected: 0, notice }
    }

    fn take_orders(&mut self, app: &AppContext<'_>) {
        if app.input.pressed(Key::Space) {
            self.orders.push_back(Order::SelectAll);
        }
        let Some((view, pointer)) = self.view.on_screen(app).zip(app.input.pointer()) else {
            return;
        };
        let began = app.input.pressed_at(PointerButton::Left);
        self.lasso = began.map(|corner| [corner, pointer]);
        if let Some([from, to]) =
            self.lasso.take_if(|_| app.input.button_released(PointerButton::Left))
        {
            let frustum = view.frustum(from.min(to) - SLOP, from.max(to) + SLOP);
            self.orders.push_back(Order::Select(frustum));
        }
        if app.input.button_pressed(PointerButton::Right) {
            self.orders.extend(view.ray(pointer).meet_plane(Vec3::ZERO, Vec3::Y).map(Order::March));
        }
    }

    fn save_or_load(&mut self, app: &mut AppContext<'_>) {
        let (result, done) = if app.input.pressed(Key::F5) {
            (app.world.save(&self.save).map_err(|error| error.to_string()), "Saved")
        } else if !app.input.pressed(Key::F9) {
            return;
        } else if self.game.net().is_some() {
            (Err("Both players must start with --load to resume a match".into()), "")
        } else {
            (app.world.load(&self.save).map_err(|error| error.to_string()), "Loaded")
        };
        self.notice = result.map_or_else(|why| why, |()| format!("{done} {}", self.save.display()));
    }
}

impl Plugin for Player {
    fn update(&mut self, app: &mut AppContext<'_>) -> Result {
        if app.input.pressed(Key::Escape) {
            app.exit();
        }
        self.view.steer(app)?;
        self.take_orders(app);
        self.save_or_load(app);
        Ok(())
    }

    fn step(&mut self, app: &mut AppContext<'_>) -> Result<bool> {
        let human =
            |team| (self.team == Some(team)).then(|| self.orders.pop_front().unwrap_or_default());
        self.game.step(app.world, human)?;
        Ok(true)
    }

    fn before_draw(&mut self, app: &mut AppContext<'_>) -> Result {
        self.selected = 0;
        for (entity, unit) in app.world.query_all::<(Entity, &Unit)>() {
            if unit.is_selected
                && Some(unit.team) == self.team
                && let Some(place) = app.world.drawn_transform(entity)
            {
                let center = Vec3::from(place.translation) + Vec3::Y * 0.05;
                let corners = [Vec3::X, Vec3::Z, Vec3::NEG_X, Vec3::NEG_Z, Vec3::X];
                for side in corners.map(|corner| center + corner * 0.6).windows(2) {
                    app.renderer.debug_lines().line(side[0], side[1], Color::WHITE);
                }
                self.selected += 1;
            }
        }
        Ok(())
    }

    fn ui(&mut self, app: &mut AppContext<'_>, ui: &mut egui::Ui) -> Result {
        let hud = Hud {
            score: state::score(app.world),
            selected: self.selected,
            lasso: self.lasso,
            outcome: self.game.outcome(app.world),
            notice: self.game.trouble().unwrap_or(&self.notice),
        };
        hud.show(ui);
        Ok(())
    }
}
