//! What each provider really holds, read with none of its adapter's code.

use std::{net::SocketAddr, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use async_trait::async_trait;
use serde_json::Value;
use zonewarden_conformance::{Held, Kind, Nameserver, Outside};
use zonewarden_rig::{
    Manifest, Moto, cloudflare,
    route53::{self, Route53Account},
};

/// A DNS server, and the count of updates in its log.
pub struct ServerView<F>(Nameserver, F);

impl<F: Fn() -> usize> ServerView<F> {
    pub fn new(address: SocketAddr, updates: F) -> Self {
        Self(
            Nameserver::new(&address.to_string(), Duration::ZERO),
            updates,
        )
    }
}

#[async_trait(?Send)]
impl<F: Fn() -> usize> Outside for ServerView<F> {
    async fn read(&self, name: &str, kind: Kind) -> Result<Option<Held>> {
        self.0.read(name, kind).await
    }

    async fn writes(&self) -> Result<Option<usize>> {
        Ok(Some(self.1()))
    }
}

/// An account, and the domain of a zone in it.
pub struct CloudflareView<'a>(pub &'a cloudflare::Account, pub &'a str);

#[async_trait(?Send)]
impl Outside for CloudflareView<'_> {
    async fn read(&self, name: &str, kind: Kind) -> Result<Option<Held>> {
        let (Self(account, domain), record_type) = (self, kind.to_string());
        let records = account.record_set(domain, name, &record_type)?;
        let Some(ttl) = records.first().map(|record| &record["ttl"]) else {
            return Ok(None);
        };
        let is_uniform = records.iter().all(|record| record["ttl"] == *ttl);
        ensure!(is_uniform, "the TTLs of one set differ: {records:?}");
        let values = account.values(domain, name, &record_type)?;
        held(serde_json::from_value(ttl.clone())?, kind, values, 10).map(Some)
    }

    async fn writes(&self) -> Result<Option<usize>> {
        Ok(Some(self.0.writes().len()))
    }
}

/// An account, and the domain of its one zone.
pub struct FakeRoute53View<'a>(pub &'a Route53Account, pub &'a str);

#[async_trait(?Send)]
impl Outside for FakeRoute53View<'_> {
    async fn read(&self, name: &str, kind: Kind) -> Result<Option<Held>> {
        let zones = self.0.zones_of(self.1);
        ensure!(zones.len() == 1, "the domain has the zones {zones:?}");
        route53_set(self.0.sets_at(&zones[0], name)?, kind)
    }

    async fn writes(&self) -> Result<Option<usize>> {
        let verbs = ["Change", "Create", "Delete"];
        let mut calls = self.0.calls();
        calls.retain(|call| verbs.iter().any(|verb| call.action.starts_with(verb)));
        Ok(Some(calls.len()))
    }
}

/// moto, and the ID of a zone in it.
pub struct MotoView<'a>(pub &'a Moto, pub &'a str);

#[async_trait(?Send)]
impl Outside for MotoView<'_> {
    async fn read(&self, name: &str, kind: Kind) -> Result<Option<Held>> {
        let mut sets = self.0.sets(self.1).await?;
        sets.retain(|set| set.text("/Name").trim_end_matches('.') == name);
        route53_set(sets, kind)
    }

    async fn writes(&self) -> Result<Option<usize>> {
        Ok(Some(self.0.writes_logged()))
    }
}

fn route53_set(mut at_name: Vec<Value>, kind: Kind) -> Result<Option<Held>> {
    at_name.retain(|set| set["Type"] == kind.to_string());
    match &at_name[..] {
        [] => Ok(None),
        [set] => {
            let values = route53::values(set).into_iter().map(String::from).collect();
            held(serde_json::from_value(set["TTL"].clone())?, kind, values, 8).map(Some)
        }
        // moto stores a second set where Route 53 would refuse it.
        sets => bail!("one name and type has several sets: {sets:?}"),
    }
}

pub fn held(ttl: u32, kind: Kind, mut values: Vec<String>, radix: u32) -> Result<Held> {
    for value in values.iter_mut().filter(|_| kind == Kind::Txt) {
        *value = unquote(value, radix).with_context(|| format!("the TXT value {value}"))?;
    }
    Ok(Held { ttl, values })
}

/// Joins quoted strings. A byte is escaped as three digits, decimal or octal by provider.
fn unquote(quoted: &str, radix: u32) -> Result<String> {
    let (mut text, mut is_open, mut rest) = (String::new(), false, quoted.chars());
    while let Some(character) = rest.next() {
        match (character, is_open) {
            ('"', _) => is_open = !is_open,
            (' ', false) => {}
            (_, false) => bail!("{character:?} is outside the quotes"),
            ('\\', true) => match rest.next().context("it ends in a backslash")? {
                digit @ '0'..='9' => {
                    let digits: String = [digit].into_iter().chain(rest.by_ref().take(2)).collect();
                    text.push(u8::from_str_radix(&digits, radix)?.into());
                }
                escaped => text.push(escaped),
            },
            (_, true) => text.push(character),
        }
    }
    ensure!(!is_open, "a quote is not closed");
    Ok(text)
}
