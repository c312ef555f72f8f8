//! The oracle: the zone, what users have asked for, and the promises that tie the two together.
//!
//! No value is asked for twice, so each one in the zone can be traced to its claim. Nothing here
//! calls the rules that are under test.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value as Json;
use zonewarden_crds::RecordType;
use zonewarden_rig::Manifest;
use zonewarden_rules::name::Name;
use zonewarden_rules::observed::Change;
use zonewarden_rules::record::{Data, Key, Value};

#[derive(Default)]
pub struct Books {
    pub zone: BTreeMap<Key, Record>,
    pub claims: Vec<Claim>,
    /// Names at which a user has made Zonewarden let go of a record, or changed one behind its back.
    pub loose: BTreeSet<Name>,
    /// How often users have touched each name since the last calm.
    pub touched: BTreeMap<Name, u32>,
    pub writes: u64,
}

pub struct Record {
    pub data: Data,
    pub is_foreign: bool,
}

/// One object's wish for one name.
pub struct Claim {
    pub object: Json,
    pub key: Key,
    /// All that it has asked for, the present one last.
    pub values: Vec<Value>,
    pub end: Option<End>,
    /// It is granted, and the flags let it be seen.
    pub is_served: bool,
    /// Whether a cache could have shown it as granted.
    pub may_publish: bool,
    /// It has lost its hold at some time, so that another claim may have its place.
    pub may_yield: bool,
    /// Flags have hidden it at some time.
    pub was_hidden: bool,
    /// Held deletions were approved after it had lost its hold or been hidden.
    pub is_approved: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum End {
    Deleted,
    /// Retained, or gone without its finalizer.
    Left,
}

pub fn clashes(a: &Key, b: &Key) -> bool {
    a.name == b.name && (a.kind == b.kind || [a.kind, b.kind].contains(&RecordType::Cname))
}

/// The record that a marker stands for.
fn marked_by(key: &Key) -> Option<Key> {
    let (kind, name) = key.name.as_str().split_once('-')?;
    Some(Key {
        name: Name::from_dotted(name),
        kind: kind.to_uppercase().parse().ok()?,
        set_id: None,
    })
}

fn entry_of<'a>(ledger: &'a [Json], key: &Key) -> Option<&'a Json> {
    ledger.iter().find(|entry| {
        entry.text("/spec/endpoint/dnsName") == key.name.as_str()
            && entry.text("/spec/endpoint/recordType") == key.kind.to_string()
    })
}

impl Claim {
    pub fn is_ingress(&self) -> bool {
        self.object["kind"] == "Ingress"
    }

    fn wants(&self, value: &Value) -> bool {
        self.end.is_none() && self.values.last() == Some(value)
    }

    fn is_active(&self) -> bool {
        self.end.is_none() && self.is_served
    }
}

impl Books {
    fn author(&self, value: &Value) -> Option<usize> {
        self.claims
            .iter()
            .position(|claim| claim.values.contains(value))
    }

    fn at<'a>(&'a self, name: &'a Name) -> impl Iterator<Item = &'a Claim> {
        self.claims
            .iter()
            .filter(move |claim| claim.key.name == *name)
    }

    /// Judges a transaction of Zonewarden's, and carries it out.
    pub fn write(&mut self, changes: &[Change]) -> Result<(), String> {
        self.writes += 1;
        let verdict = changes
            .iter()
            .try_for_each(|change| self.judge(change, changes));
        for Change { key, after, .. } in changes {
            self.zone.remove(key);
            let record = |data| {
                (
                    key.clone(),
                    Record {
                        data,
                        is_foreign: false,
                    },
                )
            };
            self.zone.extend(after.clone().map(record));
        }
        verdict
    }

    fn judge(&self, Change { key, after, .. }: &Change, all: &[Change]) -> Result<(), String> {
        let old = self.zone.get(key);
        if old.is_some_and(|old| old.is_foreign) {
            return Err(format!("promise 1: the foreign {key} was changed"));
        } else if marked_by(key).is_some() {
            return Ok(());
        }
        let old = old.map_or(&[][..], |old| old.data.values());
        for value in after.iter().flat_map(Data::values) {
            let claim = self.author(value).map(|index| &self.claims[index]);
            if !claim.is_some_and(|claim| claim.may_publish && claim.key.name == key.name) {
                return Err(format!(
                    "promise 7: {key} got {value}, which was never granted"
                ));
            }
        }
        let successors = all.iter().filter(|change| clashes(key, &change.key));
        let new: Vec<&Value> = successors
            .flat_map(|it| &it.after)
            .flat_map(Data::values)
            .collect();
        let authors: Vec<_> = old.iter().map(|value| self.author(value)).collect();
        let has_newcomer = new
            .iter()
            .any(|value| !authors.contains(&self.author(value)));
        for value in old.iter().filter(|value| !new.contains(value)) {
            let Some(index) = self.author(value) else {
                continue;
            };
            let claim = &self.claims[index];
            // A successor may have had the entry, and been deleted before it was written.
            let is_passed_on = self
                .at(&key.name)
                .any(|other| other.end == Some(End::Deleted));
            let is_edit = new.iter().any(|value| self.author(value) == Some(index));
            let is_asked = claim.end == Some(End::Deleted)
                || is_edit
                || claim.is_approved
                || (claim.may_yield && (!new.is_empty() || is_passed_on))
                || (claim.was_hidden && (has_newcomer || is_passed_on));
            if !is_asked {
                return Err(format!(
                    "promises 2, 3 and 7: nobody asked for {value} to leave {key}"
                ));
            }
        }
        let active: Vec<_> = self
            .at(&key.name)
            .filter(|claim| claim.is_active())
            .collect();
        let is_handover = self.touched.get(&key.name) == Some(&1)
            && !active.is_empty()
            && active.iter().all(|claim| claim.key == *key)
            && self
                .at(&key.name)
                .all(|claim| !claim.may_yield && !claim.was_hidden);
        if is_handover && new.is_empty() {
            return Err(format!(
                "promise 6: {key} went dark while a claim was waiting for it"
            ));
        }
        Ok(())
    }

    /// What must hold once the faults have stopped and the work is done.
    pub fn audit(&self, zone: &Json, record_sets: &[Json], ledger: &[Json]) -> Result<(), String> {
        for set in record_sets {
            self.audit_record_set(set)?;
        }
        for claim in self.claims.iter().filter(|claim| claim.is_active()) {
            self.audit_claim(claim)?;
        }
        for (key, record) in self.zone.iter().filter(|(_, record)| !record.is_foreign) {
            let subject = marked_by(key).unwrap_or(key.clone());
            let entry = entry_of(ledger, &subject);
            let is_held = |value: &Value| {
                entry.is_some_and(
                    |it| match it.text("/metadata/labels/dns.appthrust.io~1held") {
                        "values" => it
                            .text("/spec/endpoint/labels/kept")
                            .contains(&format!("\"{value}\"")),
                        held => held == "true",
                    },
                )
            };
            let is_due = match marked_by(key) {
                Some(subject) => self.zone.contains_key(&subject),
                None => record
                    .data
                    .values()
                    .iter()
                    .all(|value| is_held(value) || self.may_stay(value)),
            };
            // A crash between a marked create and its report can leave a stray, for the owner to approve.
            let held = zone["status"]["heldDeletions"]["records"].to_string();
            let is_stray = held.contains(&format!("\"{subject} marked for"));
            if !self.loose.contains(&subject.name) && !is_stray && (entry.is_none() || !is_due) {
                return Err(format!("promise 4: {key} {} is left behind", record.data));
            }
        }
        Ok(())
    }

    fn has(&self, claim: &Claim) -> bool {
        let record = self.zone.get(&claim.key);
        record.is_some_and(|record| record.data.values().iter().any(|value| claim.wants(value)))
    }

    fn audit_record_set(&self, set: &Json) -> Result<(), String> {
        let is_it = |claim: &&Claim| {
            let object = &claim.object;
            claim.end.is_none()
                && (object.namespace(), object.name()) == (set.namespace(), set.name())
        };
        match self
            .claims
            .iter()
            .find(is_it)
            .zip(set.condition("Programmed"))
        {
            None => Err(format!("promise 4: a RecordSet is stuck: {set}")),
            Some((claim, state)) if state["status"] == "True" && !self.has(claim) => {
                Err(format!("{} is Programmed, and not in DNS", claim.key))
            }
            Some((claim, state)) if state["reason"] == "ProviderChangePending" => {
                Err(format!("promise 4: {} is pending for ever", claim.key))
            }
            Some(_) => Ok(()),
        }
    }

    fn audit_claim(&self, claim: &Claim) -> Result<(), String> {
        let key = &claim.key;
        let is_anothers = |record: &Record| {
            record.is_foreign
                || record
                    .data
                    .values()
                    .iter()
                    .any(|value| !claim.values.contains(value))
        };
        let is_taken = self
            .zone
            .iter()
            .any(|(other, record)| clashes(key, other) && is_anothers(record));
        // A rival may have the entry, and be kept out of DNS by a third record.
        let has_rival = self
            .at(&key.name)
            .filter(|other| other.end.is_none() && clashes(key, &other.key))
            .count()
            > 1
            && self.zone.keys().any(|other| other.name == key.name);
        let is_forgotten =
            self.loose.contains(&key.name) && self.zone.keys().any(|other| clashes(key, other));
        match self.has(claim) || is_taken || has_rival || is_forgotten {
            true => Ok(()),
            false => Err(format!(
                "promise 4: {key} never got {:?}",
                claim.values.last()
            )),
        }
    }

    /// Whether a value is wanted, frozen, or waiting to be swapped for a record of another type.
    fn may_stay(&self, value: &Value) -> bool {
        let Some(claim) = self.author(value).map(|index| &self.claims[index]) else {
            return false;
        };
        let is_successor = |other: &Claim| {
            other.is_ingress()
                && other.end.is_none()
                && other.object.namespace() == claim.object.namespace()
                && (!other.is_served || !self.has(other))
        };
        // An object that returns under its old name has its record back, frozen if it has no grant.
        let is_frozen_namesake = |other: &Claim| {
            let id = |it: &Claim| (it.object["metadata"].clone(), it.key.clone());
            other.end.is_none() && !other.is_served && id(other) == id(claim)
        };
        claim.wants(value)
            || self.at(&claim.key.name).any(is_frozen_namesake)
            || (claim.is_ingress() && self.at(&claim.key.name).any(is_successor))
    }

    /// After an audit: a record that Zonewarden has let go of is foreign from now on.
    pub fn close(&mut self, ledger: &[Json]) {
        let marked: Vec<Key> = self.zone.keys().filter_map(marked_by).collect();
        for (key, record) in &mut self.zone {
            let is_tracked =
                marked_by(key).is_some() || marked.contains(key) || entry_of(ledger, key).is_some();
            record.is_foreign |= !is_tracked;
        }
        self.touched.clear();
    }
}
