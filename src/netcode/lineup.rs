//! Which players are at which peer.

use std::net::SocketAddr;

use super::{Address, NetError, error::in_range, packet};

pub(super) const PLAYERS: [usize; 2] = [1, 64];

/// Where a player's input comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Player<A = SocketAddr> {
    /// This process.
    Local,
    /// The peer at this address.
    Remote(A),
    /// A seat that is empty at the start, and that anyone may [take](super::NetSession::join) whenever it is.
    Vacant,
}

pub(super) struct Lineup<A> {
    /// The players of each peer. Peers are in the order of their first players, so all number them alike.
    pub seats: Vec<Vec<usize>>,
    /// `None` for this peer and for vacant seats.
    pub addresses: Vec<Option<A>>,
    pub own: usize,
}

impl<A: Address> Lineup<A> {
    pub fn new(players: &[Player<A>]) -> Result<Self, NetError> {
        in_range("number of players", players.len(), PLAYERS)?;
        in_range(
            "number of local players",
            players.iter().filter(|&&it| it == Player::Local).count(),
            PLAYERS,
        )?;
        let mut seats: Vec<Vec<usize>> = Vec::new();
        for (number, &player) in players.iter().enumerate() {
            match seats
                .iter_mut()
                .find(|seat| player != Player::Vacant && players[seat[0]] == player)
            {
                Some(seat) => seat.push(number),
                None => seats.push(vec![number]),
            }
        }
        let addresses =
            seats
                .iter()
                .map(|seat| {
                    if let Player::Remote(address) = players[seat[0]] {
                        Some(address)
                    } else {
                        None
                    }
                })
                .collect();
        let own = seats
            .iter()
            .position(|seat| players[seat[0]] == Player::Local)
            .expect("a player is local");
        Ok(Self { seats, addresses, own })
    }

    /// For [`Header::lineup`](packet::Header::lineup).
    pub fn hash(&self, from: usize, to: usize) -> u64 {
        let seats = self.seats.iter().flat_map(|players| players.iter().chain(&[usize::MAX]));
        packet::hash(seats.chain(&[from, to]).map(|&number| number as u8))
    }
}
