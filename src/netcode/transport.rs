use std::{
    hash::Hash,
    io,
    net::{SocketAddr, ToSocketAddrs, UdpSocket},
};

use web_time::Instant;

/// What a [`Transport`] calls a peer: a socket's address, a Steam id, a WebRTC peer's id. It is never sent.
pub trait Address: Copy + Eq + Hash + 'static {}

impl<T: Copy + Eq + Hash + 'static> Address for T {}

/// Carries a session's packets. It may lose, repeat, reorder and damage them, and must never block.
pub trait Transport<A = SocketAddr>: 'static {
    /// Sends a packet, or loses it.
    fn send(&mut self, packet: &[u8], to: A);

    /// Puts a packet that has arrived into `buffer`, and returns its length and its sender.
    fn receive(&mut self, buffer: &mut [u8]) -> Option<(usize, A)>;

    /// The time by which the session resends and times out. A simulated network gives its own.
    fn now(&self) -> Instant {
        Instant::now()
    }
}

/// The transport of a session that has no peers.
pub(super) struct Offline;

impl<A> Transport<A> for Offline {
    fn send(&mut self, _: &[u8], _: A) {}

    fn receive(&mut self, _: &mut [u8]) -> Option<(usize, A)> {
        None
    }
}

/// A [`Transport`] over a UDP socket.
#[derive(Debug)]
pub struct UdpTransport {
    socket: UdpSocket,
    address: SocketAddr,
}

impl UdpTransport {
    /// Listens at `address`. Port 0 asks for any free one.
    pub fn bind(address: impl ToSocketAddrs) -> io::Result<Self> {
        let socket = UdpSocket::bind(address)?;
        socket.set_nonblocking(true)?;
        Ok(Self { address: socket.local_addr()?, socket })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }
}

impl Transport for UdpTransport {
    fn send(&mut self, packet: &[u8], to: SocketAddr) {
        // A packet that cannot be sent is one more lost packet, which the protocol sends again.
        _ = self.socket.send_to(packet, to);
    }

    fn receive(&mut self, buffer: &mut [u8]) -> Option<(usize, SocketAddr)> {
        loop {
            match self.socket.recv_from(buffer) {
                // Windows reports here that an earlier packet found nobody listening.
                Err(error) if error.kind() == io::ErrorKind::ConnectionReset => {}
                result => return result.ok(),
            }
        }
    }
}
