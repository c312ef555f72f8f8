//! IP networks in CIDR notation.

use std::net::IpAddr;
use std::str::FromStr;

use zonewarden_rules::record::Value;

#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct Network {
    ipv6: bool,
    host_bits: u32,
    /// The address without its host bits.
    prefix: u128,
}

impl Network {
    fn around(address: IpAddr, host_bits: u32) -> Self {
        let bits = match address {
            IpAddr::V4(address) => address.to_bits().into(),
            IpAddr::V6(address) => address.to_bits(),
        };
        Self {
            ipv6: address.is_ipv6(),
            host_bits,
            prefix: u128::checked_shr(bits, host_bits).unwrap_or(0),
        }
    }

    pub fn contains(&self, target: &Value) -> bool {
        let address = match *target {
            Value::A(address) => address.into(),
            // `::ffff:10.0.0.1` must not slip past a filter on 10.0.0.0/8.
            Value::Aaaa(address) if !self.ipv6 => address.to_canonical(),
            Value::Aaaa(address) => address.into(),
            _ => return false,
        };
        Self::around(address, self.host_bits) == *self
    }
}

impl FromStr for Network {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let network = || {
            let (address, length) = text.trim().split_once('/')?;
            let address: IpAddr = address.parse().ok()?;
            let width: u32 = if address.is_ipv6() { 128 } else { 32 };
            Some(Self::around(
                address,
                width.checked_sub(length.parse().ok()?)?,
            ))
        };
        network().ok_or("give a network, such as 192.0.2.0/24 or 2001:db8::/32")
    }
}
