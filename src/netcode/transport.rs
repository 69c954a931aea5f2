use std::{
    io,
    net::{SocketAddr, ToSocketAddrs, UdpSocket},
};

use ggrs::{Message, NonBlockingSocket};

/// The most that one datagram holds.
const MAX_PACKET: usize = 1 << 16;

/// Carries a session's packets. It may lose, repeat and reorder them, and must never block.
pub trait Transport: 'static {
    /// Sends a packet, or loses it.
    fn send(&mut self, packet: &[u8], to: SocketAddr);

    /// Puts a packet that has arrived into `buffer`, and returns its length and its sender.
    fn receive(&mut self, buffer: &mut [u8]) -> Option<(usize, SocketAddr)>;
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

/// A transport as ggrs sees it, with the encoding of ggrs's own socket.
pub(super) struct Socket<T> {
    transport: T,
    buffer: Vec<u8>,
}

impl<T> Socket<T> {
    pub fn new(transport: T) -> Self {
        Self { transport, buffer: vec![0; MAX_PACKET] }
    }
}

impl<T: Transport> NonBlockingSocket<SocketAddr> for Socket<T> {
    fn send_to(&mut self, message: &Message, to: &SocketAddr) {
        let mut free = &mut self.buffer[..];
        if bincode::serialize_into(&mut free, message).is_ok() {
            let length = MAX_PACKET - free.len();
            self.transport.send(&self.buffer[..length], *to);
        }
    }

    fn receive_all_messages(&mut self) -> Vec<(SocketAddr, Message)> {
        let mut messages = Vec::new();
        while let Some((length, from)) = self.transport.receive(&mut self.buffer) {
            let message = bincode::deserialize(&self.buffer[..length]);
            messages.extend(message.map(|message| (from, message)));
        }
        messages
    }
}
