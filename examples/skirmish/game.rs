//! Sets the simulation up, and runs its steps alone or with a peer.

use std::net::SocketAddr;

use tierra::{Connection, NetSession, NetSettings, Player, PlayerInputs, UdpTransport, prelude::*};

use crate::{
    Result, combat,
    kit::{self, Kit},
    orders::{self, Order},
    state::{self, Outcome, STEP, Team},
    steering,
};

/// Gives an empty world the rules, the assets and no soldiers.
pub fn set_up(world: &mut World) -> Result<Kit> {
    let kit = Kit::new(world)?;
    world.insert_resource(kit.clone());
    state::register(world)?;
    world.set_timing(Timing::lockstep(STEP))?;

    world.add_system(Phase::BeforeStep, kit::enlist)?;
    world.add_system(Phase::BeforeStep, orders::obey)?;
    // In this order the spatial index is brought up to date once for both.
    world.add_system(Phase::Update, combat::fly)?;
    world.add_system(Phase::Update, steering::steer)?;
    world.add_system(Phase::AfterAnimations, combat::strike)?;
    world.add_system(Phase::AfterStep, combat::suffer)?;
    world.add_system(Phase::AfterStep, combat::clear_away)?;
    Ok(kit)
}

pub struct Game {
    net: Option<NetSession<Order>>,
}

impl Game {
    pub fn alone() -> Game {
        Game { net: None }
    }

    pub fn online(
        world: &mut World,
        team: Team,
        own: SocketAddr,
        peer: SocketAddr,
    ) -> Result<Game> {
        let players =
            Team::BOTH.map(|t| if t == team { Player::Local } else { Player::Remote(peer) });
        let socket = UdpTransport::bind(own).map_err(|error| format!("{own}: {error}"))?;
        Ok(Game {
            net: Some(NetSession::connect(world, socket, &players, NetSettings::default())?),
        })
    }

    pub fn sync_test(world: &mut World) -> Result<Game> {
        Ok(Game { net: Some(NetSession::sync_test(world, 2, 4)?) })
    }

    pub fn net(&self) -> Option<&NetSession<Order>> {
        self.net.as_ref()
    }

    /// Runs a step, unless it has to wait for the peer. The computer leads the local teams for
    /// which `human` has no order.
    pub fn step(
        &mut self,
        world: &mut World,
        mut human: impl FnMut(Team) -> Option<Order>,
    ) -> Result<bool> {
        let plans = Team::BOTH.map(|team| orders::computer(world, team));
        let mut order = |player: usize| human(Team::BOTH[player]).unwrap_or(plans[player]);
        match &mut self.net {
            Some(net) => Ok(net.step(world, order)?),
            None => {
                world.insert_resource(PlayerInputs::new([order(0), order(1)]));
                world.step();
                Ok(true)
            }
        }
    }

    /// The result, once no late input can change it.
    pub fn outcome(&self, world: &World) -> Option<Outcome> {
        let is_final =
            |outcome: &Outcome| self.net().is_none_or(|n| n.confirmed_step() > outcome.step);
        state::score(world).outcome.filter(is_final)
    }

    /// What is amiss with the peer, if anything.
    pub fn trouble(&self) -> Option<&'static str> {
        let net = self.net()?;
        (0..2).find_map(|player| match net.connection(player)? {
            Connection::Disconnected if net.was_dropped() => Some("The match went on without you"),
            Connection::Connecting => Some("Waiting for the other player"),
            Connection::Interrupted => Some("The other player is silent"),
            Connection::Disconnected => Some("The other player has left"),
            _ => None,
        })
    }
}
