//! Loopback ports for servers that must be told which one to use.

use std::{
    collections::BTreeSet,
    net::{Ipv4Addr, SocketAddr, TcpListener, UdpSocket},
    ops::Range,
};

use anyhow::{Context, Result};
use parking_lot::Mutex;

/// Below the ephemeral range, so that no outgoing connection takes a port before its server binds
/// it, or while that server restarts.
const PORTS: Range<u16> = 10_000..32_000;

static HANDED_OUT: Mutex<BTreeSet<u16>> = Mutex::new(BTreeSet::new());

/// An address that is free for both TCP and UDP, and that this process never hands out again.
pub fn free_address() -> Result<SocketAddr> {
    let mut handed_out = HANDED_OUT.lock();
    (0..1000)
        .map(|_| fastrand::u16(PORTS))
        .filter(|port| handed_out.insert(*port))
        .map(|port| SocketAddr::from((Ipv4Addr::LOCALHOST, port)))
        .find(|address| TcpListener::bind(address).is_ok() && UdpSocket::bind(address).is_ok())
        .context("no loopback port is free")
}
