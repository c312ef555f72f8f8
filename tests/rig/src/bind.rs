//! BIND as the primary server of some zones, which one TSIG key may update and transfer.

use std::net::SocketAddr;

use anyhow::Result;

use crate::{Dns, KeyHolder, Process, Scratch, TsigKey, ZoneLine, free_address, tools};

/// The name server lies outside the zone, so that a new zone holds nothing but its SOA and NS.
pub(crate) const ZONE_HEAD: &str = "$TTL 300
@ SOA ns.zonewarden.invalid. hostmaster.zonewarden.invalid. 1 3600 600 86400 60
@ NS ns.zonewarden.invalid.
";

#[derive(Clone)]
pub struct BindBuilder {
    key: TsigKey,
    zones: Vec<(String, String)>,
    refused: Vec<String>,
}

impl BindBuilder {
    /// Serves `zone`, starting with `records` in zone-file form, relative to it.
    pub fn zone(mut self, zone: &str, records: &str) -> Self {
        self.zones.push((zone.to_owned(), records.to_owned()));
        self
    }

    /// The default is `hmac-sha256`.
    pub fn algorithm(mut self, algorithm: &str) -> Self {
        self.key.algorithm = algorithm.to_owned();
        self
    }

    /// Uses another server's key in place of a new one.
    pub fn key(mut self, key: &TsigKey) -> Self {
        self.key = key.clone();
        self
    }

    /// Answers REFUSED to any update that touches this absolute name.
    pub fn refuse(mut self, name: &str) -> Self {
        self.refused.push(name.to_owned());
        self
    }

    pub async fn start(self) -> Result<Bind> {
        let dir = Scratch::new("bind")?;
        for (index, (_, records)) in self.zones.iter().enumerate() {
            dir.write(&format!("{index}.zone"), format!("{ZONE_HEAD}{records}\n"))?;
        }
        let address = free_address()?;
        Ok(Bind {
            process: self.launch(address, &dir).await?,
            address,
            settings: self,
            dir,
        })
    }

    async fn launch(&self, address: SocketAddr, dir: &Scratch) -> Result<Process> {
        let config = dir.write("named.conf", self.config(address, dir))?;
        let args = ["-g", "-4", "-n", "1", "-c", &config];
        let mut process = Process::spawn(&tools::find("named")?, args, &[], dir)?;
        process
            .ready(async || {
                for (zone, _) in &self.zones {
                    Dns::new(address).serial(zone).await?;
                }
                Ok(())
            })
            .await?;
        Ok(process)
    }

    fn config(&self, address: SocketAddr, dir: &Scratch) -> String {
        let (ip, port, dir) = (address.ip(), address.port(), dir.path().display());
        let TsigKey {
            name: key,
            algorithm,
            secret,
        } = &self.key;
        let denials: String = self
            .refused
            .iter()
            .map(|name| format!("deny {key} name {name} ANY; "))
            .collect();
        let zones = self.zones.iter().enumerate().map(|(index, (zone, _))| {
            format!(
                r#"zone "{zone}" {{
    type primary;
    file "{index}.zone";
    update-policy {{ {denials}grant {key} zonesub ANY; }};
}};
"#
            )
        });
        let zones: String = zones.collect();
        format!(
            r#"key "{key}" {{ algorithm {algorithm}; secret "{secret}"; }};
controls {{ }};
options {{
    directory "{dir}";
    pid-file none;
    session-keyfile none;
    listen-on port {port} {{ {ip}; }};
    listen-on-v6 {{ none; }};
    recursion no;
    dnssec-validation no;
    notify no;
    allow-transfer {{ key "{key}"; }};
}};
{zones}"#
        )
    }
}

pub struct Bind {
    process: Process,
    address: SocketAddr,
    settings: BindBuilder,
    dir: Scratch,
}

impl Bind {
    /// The one name server that every zone starts with.
    pub const NAME_SERVER: &str = "ns.zonewarden.invalid";

    pub fn builder() -> BindBuilder {
        BindBuilder {
            key: TsigKey::generate("hmac-sha256"),
            zones: Vec::new(),
            refused: Vec::new(),
        }
    }

    /// Serves these zones, empty.
    pub async fn start(zones: &[&str]) -> Result<Self> {
        let add = |builder: BindBuilder, zone: &&str| builder.zone(zone, "");
        zones.iter().fold(Self::builder(), add).start().await
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    pub fn key(&self) -> &TsigKey {
        &self.settings.key
    }

    pub fn dns(&self) -> Dns {
        Dns::new(self.address)
    }

    /// See [`KeyHolder::update`].
    pub async fn update(&self, zone: &str, commands: &str) -> Result<()> {
        self.key_holder().update(zone, commands).await
    }

    /// See [`KeyHolder::dump`].
    pub async fn dump(&self, zone: &str) -> Result<Vec<ZoneLine>> {
        self.key_holder().dump(zone).await
    }

    pub fn log(&self) -> String {
        self.process.log()
    }

    /// How many additions and deletions it was sent. Unlike the serial, this also moves for an
    /// update that leaves the zone as it was.
    pub fn changes_logged(&self) -> usize {
        let log = self.log();
        log.matches("': adding an RR").count() + log.matches("': delet").count()
    }

    pub fn stop(&mut self) {
        self.process.kill();
    }

    /// Comes back at the same address with the same records, whether or not it was stopped.
    pub async fn restart(&mut self) -> Result<()> {
        self.stop();
        self.process = self.settings.launch(self.address, &self.dir).await?;
        Ok(())
    }

    /// Restarts with a new secret under the same key name. The old one stops working.
    pub async fn rotate_key(&mut self) -> Result<()> {
        self.settings.key.secret = TsigKey::generate(&self.key().algorithm).secret;
        self.restart().await
    }

    fn key_holder(&self) -> KeyHolder<'_> {
        KeyHolder {
            server: self.address,
            key: self.key(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn updates_are_served_and_survive_a_new_key() -> Result<()> {
        let mut bind = Bind::builder()
            .zone("example.com", "sub NS ns.example.net.")
            .algorithm("hmac-sha512")
            .refuse("locked.example.com")
            .start()
            .await?;
        let (dns, long) = (bind.dns(), "x".repeat(250));
        let add = format!("add www.example.com 60 TXT {long} {long} {long}");
        bind.update("example.com", &add).await?;
        let refused = bind.update("example.com", "add locked.example.com 60 A 192.0.2.1");
        assert!(format!("{:#}", refused.await.unwrap_err()).contains("REFUSED"));

        bind.rotate_key().await?;

        assert_eq!(dns.serial("example.com").await?, 2);
        assert_eq!(bind.changes_logged(), 1);
        assert_eq!(dns.query("www.example.com", "TXT").await?, [long.repeat(3)]);
        assert_eq!(
            dns.query("sub.example.com", "NS").await?,
            ["ns.example.net."]
        );
        assert_eq!(dns.rrset("locked.example.com", "A").await?, None);
        let dump = bind.dump("example.com").await?;
        let names: Vec<_> = dump.iter().map(|line| line.name.as_str()).collect();
        assert_eq!(names, ["example.com", "sub.example.com", "www.example.com"]);
        Ok(())
    }
}
