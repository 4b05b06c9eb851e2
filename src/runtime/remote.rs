//! Requests from another process, for a worker of Distributed that is too busy to read its messages.
//!
//! A remote call that runs under a token comes with a *ticket*, 128 random bits. A datagram that
//! holds exactly those bits cancels that call. Any other is dropped, and none is answered.

use std::collections::BTreeMap;
use std::io;
use std::net::{IpAddr, SocketAddr, UdpSocket};

use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::deadline::spawn_without_signals;
use super::source::{self, Cause};

pub type Ticket = [u8; 16];

static SOCKET: OnceCell<UdpSocket> = OnceCell::new();
static SOURCES: Mutex<BTreeMap<Ticket, u64>> = Mutex::new(BTreeMap::new());

/// Starts to listen on `host`, unless that has been done, and returns the address in use.
pub fn listen(host: IpAddr) -> io::Result<SocketAddr> {
    let socket = SOCKET.get_or_try_init(|| {
        let socket = UdpSocket::bind((host, 0))?;
        spawn_without_signals("rl-requests", receive).map(|()| socket)
    })?;
    socket.local_addr()
}

/// Has `ticket` cancel `source`.
pub fn expect(ticket: Ticket, source: u64) {
    SOURCES.lock().insert(ticket, source);
}

pub fn forget(ticket: &Ticket) {
    SOURCES.lock().remove(ticket);
}

/// Cancels the call that has this ticket, if it is running.
pub fn redeem(ticket: &Ticket) {
    let found = SOURCES.lock().get(ticket).copied();
    if let Some(found) = found {
        source::cancel(found, Cause::Request);
    }
}

fn receive() {
    let socket = SOCKET.wait();
    // One byte more, or a longer datagram would be cut to the size of a ticket.
    let mut bytes = [0; size_of::<Ticket>() + 1];
    while let Ok(length) = socket.recv(&mut bytes) {
        if let Ok(ticket) = bytes[..length].try_into() {
            redeem(ticket);
        }
    }
}
