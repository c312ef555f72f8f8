//! A TSIG key, and what its holder can do to a zone.
//!
//! Updates and transfers go through ISC's `nsupdate` and `dig`, which share no code with Zonewarden.

use std::net::SocketAddr;

use anyhow::{Context, Result, bail, ensure};
use base64::{Engine, prelude::BASE64_STANDARD};

use crate::tools;

#[derive(Clone, Debug)]
pub struct TsigKey {
    pub name: String,
    /// Such as `hmac-sha256`.
    pub algorithm: String,
    /// Base64, as `tsig-keygen` prints it.
    pub secret: String,
}

impl TsigKey {
    /// A throwaway key. It is not made from secure randomness.
    pub fn generate(algorithm: &str) -> Self {
        let mut bytes = [0; 32];
        fastrand::fill(&mut bytes);
        Self {
            name: "zonewarden".to_owned(),
            algorithm: algorithm.to_owned(),
            secret: BASE64_STANDARD.encode(bytes),
        }
    }
}

/// One record of a zone transfer.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct ZoneLine {
    /// Absolute, without the final dot.
    pub name: String,
    pub record_type: String,
    pub ttl: u32,
    /// As `dig` prints it.
    pub data: String,
}

/// Someone other than Zonewarden who has the key to an RFC 2136 server.
pub struct KeyHolder<'a> {
    pub server: SocketAddr,
    pub key: &'a TsigKey,
}

impl KeyHolder<'_> {
    /// Sends `nsupdate` commands, one a line, as a single transaction:
    /// `add www.example.com 300 A 192.0.2.1`, `delete www.example.com A`.
    pub async fn update(&self, zone: &str, commands: &str) -> Result<()> {
        let (ip, port) = (self.server.ip(), self.server.port());
        let commands = commands.trim();
        let script = format!("server {ip} {port}\nzone {zone}\n{commands}\nsend\n");
        let args = ["-v", "-y", &self.key_argument()];
        let output = tools::run(&tools::find("nsupdate")?, &args, &script).await?;
        output.succeeded().context("nsupdate failed")?;
        Ok(())
    }

    /// Every record of the zone but its SOA, sorted.
    pub async fn dump(&self, zone: &str) -> Result<Vec<ZoneLine>> {
        let server = format!("@{}", self.server.ip());
        let (port, key) = (self.server.port().to_string(), self.key_argument());
        let args = [
            "-r", &server, "-p", &port, "-y", &key, "+noall", "+answer", zone, "AXFR",
        ];
        let output = tools::run(&tools::find("dig")?, &args, "").await?;
        let text = output.succeeded().context("dig failed")?.stdout;
        let mut lines = text.lines().map(parse).collect::<Result<Vec<_>>>()?;
        // A transfer is whole only if it closes with the SOA (RFC 5936, section 2.2).
        ensure!(
            lines.len() > 1 && lines.last().is_some_and(|last| last.record_type == "SOA"),
            "the transfer of {zone} was cut short"
        );
        lines.retain(|line| line.record_type != "SOA");
        lines.sort();
        Ok(lines)
    }

    fn key_argument(&self) -> String {
        let key = self.key;
        format!("{}:{}:{}", key.algorithm, key.name, key.secret)
    }
}

fn parse(line: &str) -> Result<ZoneLine> {
    let mut fields = [""; 4];
    let mut rest = line;
    for field in &mut fields {
        (*field, rest) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
        rest = rest.trim_start();
    }
    let [name, ttl, "IN", record_type] = fields else {
        bail!("dig printed: {line}");
    };
    Ok(ZoneLine {
        name: name.trim_end_matches('.').to_owned(),
        record_type: record_type.to_owned(),
        ttl: ttl.parse()?,
        data: rest.to_owned(),
    })
}
