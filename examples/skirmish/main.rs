//! Two armies, by default of 10,000 animated soldiers each, and a player or the computer at the
//! head of either. `--help` lists the ways to play.
//!
//! The simulation is `state`, `kit` and the systems in `orders`, `steering` and `combat`. It needs
//! no window, and changes only through each step's orders. `game` runs it, alone or with a peer.

#[warn(clippy::disallowed_methods)]
mod combat;
mod field;
mod game;
mod headless;
mod hud;
#[warn(clippy::disallowed_methods)]
mod kit;
#[warn(clippy::disallowed_methods)]
mod orders;
mod player;
mod state;
#[warn(clippy::disallowed_methods)]
mod steering;

use std::{net::SocketAddr, path::PathBuf, process::ExitCode};

use clap::Parser;
use tierra::{jobs::Pool, prelude::*};

use crate::{game::Game, player::Player, state::Team};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Drag to select soldiers and right-click to send them. The last army standing wins.
#[derive(Parser)]
struct Flags {
    /// Soldiers on both sides together
    #[arg(long, default_value_t = 20_000, value_parser = clap::value_parser!(u32).range(2..=1_000_000))]
    units: u32,
    /// The army that you lead
    #[arg(long, value_enum, default_value = "blue")]
    team: Team,
    /// Play against the other team's player at this address
    #[arg(long, value_name = "ADDRESS", requires = "bind")]
    peer: Option<SocketAddr>,
    /// The address at which the peer reaches you
    #[arg(long, value_name = "ADDRESS", requires = "peer")]
    bind: Option<SocketAddr>,
    /// Start from a saved match
    #[arg(long, value_name = "FILE")]
    load: Option<PathBuf>,
    /// Where F5 saves and F9 loads; without a window, where the last state goes
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Let the computer play with no window, and print the result and the checksum
    #[arg(long)]
    headless: bool,
    /// Without a window, stop before this step if nobody has won
    #[arg(long, default_value_t = 20_000)]
    steps: u64,
    /// Without a window, roll back and replay before every step, and fail if that changes anything
    #[arg(long, requires = "headless", conflicts_with = "peer")]
    sync_test: bool,
    /// Worker threads; the default is one for each core
    #[arg(long)]
    threads: Option<usize>,
    /// Let the computer play off screen, and save a picture
    #[arg(long, value_name = "PNG", conflicts_with_all = ["headless", "peer"])]
    screenshot: Option<PathBuf>,
    /// The frame that the picture shows
    #[arg(long, default_value_t = 900)]
    frame: u32,
}

fn run(flags: Flags) -> Result {
    let mut world = World::with_pool(flags.threads.map_or_else(Pool::default, Pool::new));
    let kit = game::set_up(&mut world)?;
    match &flags.load {
        Some(path) => world.load(path)?,
        None => kit.muster(&mut world, flags.units)?,
    }
    let game = match flags.bind.zip(flags.peer) {
        Some((bind, peer)) => Game::online(&mut world, flags.team, bind, peer)?,
        None if flags.sync_test => Game::sync_test(&mut world)?,
        None => Game::alone(),
    };
    if flags.headless {
        return headless::play(world, game, flags.steps, flags.save);
    }

    let view = field::View::new(&mut world, flags.team)?;
    let team = flags.screenshot.is_none().then_some(flags.team);
    let save = flags.save.unwrap_or_else(|| "skirmish.save".into());
    let app = App::new(world).with_title("Skirmish").with_screenshot_frame(flags.frame);
    let app = flags.screenshot.into_iter().fold(app, App::with_screenshot);
    Ok(app.with_plugin(Player::new(game, team, view, save)).run()?)
}

fn main() -> ExitCode {
    match run(Flags::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
