//! Ranges of loopback addresses, for servers whose port is fixed.

use std::{
    fmt,
    net::{Ipv4Addr, TcpListener},
};

use anyhow::{Context, Result};

const LOCK_PORT: u16 = 9442;

/// A /24 that no other test has, in this process or another.
pub struct Subnet {
    prefix: [u8; 2],
    /// Listening on the first address is the reservation, and it ends with the process.
    _lock: TcpListener,
}

impl Subnet {
    pub fn reserve() -> Result<Self> {
        let attempt = |_| {
            let prefix = [fastrand::u8(1..255), fastrand::u8(..)];
            let _lock = TcpListener::bind((address(prefix, 1), LOCK_PORT)).ok()?;
            Some(Self { prefix, _lock })
        };
        let found = (0..100).find_map(attempt);
        found.context("cannot listen on a loopback address other than 127.0.0.1")
    }

    pub fn host(&self, number: u8) -> Ipv4Addr {
        address(self.prefix, number)
    }
}

impl fmt::Display for Subnet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/24", self.host(0))
    }
}

fn address([second, third]: [u8; 2], host: u8) -> Ipv4Addr {
    Ipv4Addr::new(127, second, third, host)
}
