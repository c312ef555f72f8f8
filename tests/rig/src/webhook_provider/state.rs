//! What the provider holds, how it behaves, and what it has been asked.

use std::collections::HashMap;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::Manifest;

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub enum Call {
    Negotiate,
    List,
    Adjust,
    Change,
}

/// What a call gets in place of its answer. It is not carried out.
#[derive(Clone, Debug)]
pub enum Fault {
    Hang,
    /// 429, with a `Retry-After` of so many seconds.
    Throttle(u32),
    /// This status and this body, of the protocol's media type.
    Answer(u16, String),
    /// 200 and this body, compressed.
    Gzip(String),
    /// 200 and this body, as plain JSON.
    OtherService(String),
    /// 307, to the provider's own list.
    Redirect,
}

pub struct State {
    /// The answer to `GET /`.
    pub filter: Value,
    /// One endpoint for each RRset, as it was sent.
    pub records: Vec<Value>,
    /// How it lists one of `records`.
    pub lists: fn(&Value) -> Vec<Value>,
    /// What it makes of a wanted endpoint. `None` fails the call.
    pub adjusts: fn(&Value) -> Option<Vec<Value>>,
    /// Whether it fails when it comes to writing this endpoint.
    pub refuses: fn(&Value) -> bool,
    /// Whether it creates before it deletes, and like a DNS server ignores a clash with a CNAME.
    pub creates_first: bool,
    /// Each lasts until it is removed.
    pub faults: HashMap<Call, Fault>,
    pub calls: Vec<(Call, Value)>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Changes {
    create: Vec<Value>,
    update_old: Vec<Value>,
    update_new: Vec<Value>,
    delete: Vec<Value>,
}

impl State {
    pub(super) fn new(domains: &[&str]) -> Self {
        Self {
            filter: json!({"include": domains}),
            records: Vec::new(),
            lists: |record| vec![record.clone()],
            adjusts: |wanted| Some(vec![wanted.clone()]),
            refuses: |_| false,
            creates_first: false,
            faults: HashMap::new(),
            calls: Vec::new(),
        }
    }

    /// The bodies of all calls of one kind, the failed ones too.
    pub fn bodies(&self, call: Call) -> Vec<Value> {
        let matching = self.calls.iter().filter(|(made, _)| *made == call);
        matching.map(|(_, body)| body.clone()).collect()
    }

    pub fn count(&self, call: Call) -> usize {
        self.calls.iter().filter(|(made, _)| *made == call).count()
    }

    pub fn record(&self, name: &str, record_type: &str) -> Option<Value> {
        let is_it = |it: &&Value| it["dnsName"] == name && it["recordType"] == record_type;
        self.records.iter().find(is_it).cloned()
    }

    pub(super) fn list(&self) -> Value {
        or_null(self.records.iter().flat_map(self.lists).collect())
    }

    pub(super) fn adjust(&self, body: &Value) -> Result<Value> {
        let mut adjusted = Vec::new();
        for wanted in body.as_array().context("not a list")? {
            check(wanted)?;
            adjusted.extend((self.adjusts)(wanted).context("cannot adjust")?);
        }
        Ok(or_null(adjusted))
    }

    /// Stops at the first fault, and keeps what came before it.
    pub(super) fn change(&mut self, body: &Value) -> Result<()> {
        let changes = Changes::deserialize(body)?;
        let (old, new) = (&changes.update_old, &changes.update_new);
        ensure!(old.len() == new.len(), "updates do not pair");
        if self.creates_first {
            changes.create.iter().try_for_each(|it| self.create(it))?;
        }
        for records in changes.delete.chunk_by(|a, b| key(a) == key(b)) {
            let (index, listed) = self.find(&records[0])?;
            ensure!(listed == records, "not as listed: {records:?}");
            self.records.remove(index);
        }
        for (old, new) in old.iter().zip(new) {
            let (index, listed) = self.find(old)?;
            let all: Vec<&Value> = listed.iter().flat_map(targets).collect();
            ensure!(
                listed[0].with(json!({"targets": all})) == *old,
                "not as listed: {old}"
            );
            ensure!(key(old) == key(new), "updates do not pair");
            self.admit(new)?;
            self.records[index] = new.clone();
        }
        if !self.creates_first {
            changes.create.iter().try_for_each(|it| self.create(it))?;
        }
        Ok(())
    }

    fn find(&self, like: &Value) -> Result<(usize, Vec<Value>)> {
        let index = self.records.iter().position(|it| key(it) == key(like));
        let index = index.context("no such record")?;
        Ok((index, (self.lists)(&self.records[index])))
    }

    fn create(&mut self, new: &Value) -> Result<()> {
        self.admit(new)?;
        ensure!(self.find(new).is_err(), "the record exists");
        let is_cname = |it: &Value| it["recordType"] == "CNAME";
        let clashes = |it: &Value| key(it)[0] == key(new)[0] && is_cname(it) != is_cname(new);
        if self.records.iter().any(clashes) {
            ensure!(self.creates_first, "a CNAME stands alone");
        } else {
            self.records.push(new.clone());
        }
        Ok(())
    }

    fn admit(&self, new: &Value) -> Result<()> {
        ensure!(!(self.refuses)(new), "the vendor refuses {new}");
        check(new)
    }
}

fn check(endpoint: &Value) -> Result<()> {
    let known = "dnsName recordType setIdentifier targets recordTTL labels providerSpecific";
    for (field, value) in endpoint.as_object().context("not an object")? {
        let is_known = known.split(' ').any(|name| name == field);
        ensure!(is_known && !value.is_null(), "bad field {field}");
    }
    ensure!(!endpoint.text("/dnsName").ends_with('.'), "a final dot");
    ensure!(!targets(endpoint).is_empty(), "no targets");
    for target in targets(endpoint) {
        let target = target.as_str().context("not a string")?;
        let is_valid = match endpoint.text("/recordType") {
            "TXT" => target.starts_with('"') && target.ends_with('"'),
            "SRV" => target.ends_with('.'),
            "CNAME" | "NS" | "PTR" => !target.ends_with('.'),
            _ => !target.is_empty(),
        };
        ensure!(is_valid, "bad target {target}");
    }
    Ok(())
}

fn key(endpoint: &Value) -> [&str; 3] {
    ["/dnsName", "/recordType", "/setIdentifier"].map(|at| endpoint.text(at).trim_end_matches('.'))
}

fn targets(endpoint: &Value) -> &[Value] {
    endpoint["targets"].as_array().map_or(&[], Vec::as_slice)
}

/// As Go writes a list that nothing was added to.
fn or_null(list: Vec<Value>) -> Value {
    json!((!list.is_empty()).then_some(list))
}
