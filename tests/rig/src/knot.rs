//! Knot DNS as the primary server of one zone, which one TSIG key may update and transfer.

use std::net::SocketAddr;

use anyhow::Result;

use crate::{
    Dns, KeyHolder, Process, Scratch, TsigKey, ZoneLine, bind::ZONE_HEAD, free_address, tools,
};

pub struct Knot {
    process: Process,
    address: SocketAddr,
    key: TsigKey,
    _dir: Scratch,
}

impl Knot {
    /// Serves `zone`, starting with `records` in zone-file form, relative to it.
    pub async fn start(zone: &str, records: &str) -> Result<Self> {
        let dir = Scratch::new("knot")?;
        let (address, key) = (free_address()?, TsigKey::generate("hmac-sha256"));
        dir.write("primary.zone", format!("{ZONE_HEAD}{records}\n"))?;
        let config = dir.write("knot.conf", config(zone, address, &key, &dir))?;
        let mut process = Process::spawn(&tools::find("knotd")?, ["-c", &config], &[], &dir)?;
        process
            .ready(async || Dns::new(address).serial(zone).await.map(drop))
            .await?;
        Ok(Self {
            process,
            address,
            key,
            _dir: dir,
        })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn key(&self) -> &TsigKey {
        &self.key
    }

    /// See [`KeyHolder::dump`].
    pub async fn dump(&self, zone: &str) -> Result<Vec<ZoneLine>> {
        let (server, key) = (self.address, &self.key);
        KeyHolder { server, key }.dump(zone).await
    }

    /// How often it has processed updates, including those that left the zone as it was.
    pub fn updates_logged(&self) -> usize {
        self.process.log().matches("DDNS, processing").count()
    }
}

/// Every path is set, since the defaults are those of the system's own Knot.
fn config(zone: &str, address: SocketAddr, key: &TsigKey, dir: &Scratch) -> String {
    let (ip, port, dir) = (address.ip(), address.port(), dir.path().display());
    let TsigKey {
        name,
        algorithm,
        secret,
    } = key;
    format!(
        r#"server:
  rundir: "{dir}"
  listen: {ip}@{port}
  udp-workers: 1
  tcp-workers: 1
  background-workers: 1
  # The default of half a second drops a client that a busy machine has kept waiting.
  tcp-io-timeout: 10000
log:
  - target: stderr
    any: info
database:
  storage: "{dir}"
key:
  - id: {name}
    algorithm: {algorithm}
    secret: {secret}
acl:
  - id: holder
    key: {name}
    action: [update, transfer]
zone:
  - domain: {zone}
    storage: "{dir}"
    file: primary.zone
    zonefile-sync: -1
    acl: holder
"#
    )
}
