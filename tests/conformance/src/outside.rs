//! A look at the provider that does not go through its controller.

use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use async_trait::async_trait;
use tokio::time::sleep;

use crate::record::{Kind, Record};

/// A record set as the provider has it.
#[derive(Clone, Debug)]
pub struct Held {
    pub ttl: u32,
    /// In zone-file form and any order, except that a TXT value is its bare text.
    pub values: Vec<String>,
}

#[async_trait(?Send)]
pub trait Outside {
    /// `name` is absolute, in lower-case ASCII, with no final dot.
    async fn read(&self, name: &str, kind: Kind) -> Result<Option<Held>>;

    /// A number that grows with every write that the provider is sent, if that can be known.
    async fn writes(&self) -> Result<Option<usize>> {
        Ok(None)
    }

    /// How long this view may trail `Programmed`.
    fn lag(&self) -> Duration {
        Duration::ZERO
    }
}

#[derive(Clone, Copy)]
pub enum Presence {
    Present,
    Absent,
}

pub async fn compare(
    outside: &dyn Outside,
    name: &str,
    record: &Record,
    presence: Presence,
) -> Result<()> {
    let (kind, started) = (record.kind, Instant::now());
    let wanted = kind.plain(&record.values);
    loop {
        let held = outside.read(name, kind).await?;
        let held = held.map(|held| (held.ttl, kind.plain(&held.values)));
        let fault = match (presence, held) {
            (Presence::Present, None) => format!("the provider has no {name} {kind}"),
            (Presence::Present, Some((ttl, values))) if ttl != record.ttl || values != wanted => {
                let wanted = format!("{} {wanted:?}", record.ttl);
                format!("the provider has {name} {kind} as {ttl} {values:?}, not {wanted}")
            }
            // Any other values may come from a wildcard higher up in the zone.
            (Presence::Absent, Some((_, values))) if values.iter().any(|v| wanted.contains(v)) => {
                format!("the provider still has {name} {kind} {values:?}")
            }
            _ => return Ok(()),
        };
        if started.elapsed() >= outside.lag() {
            bail!(fault);
        }
        sleep(Duration::from_millis(500)).await;
    }
}
