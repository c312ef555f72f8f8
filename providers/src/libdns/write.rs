//! Decides which writes carry out some changes, and in what order, so that no name goes dark.

use zonewarden_crds::RecordType;
use zonewarden_rules::name::Name;
use zonewarden_rules::observed::Change;
use zonewarden_rules::record::{Data, Value};

use super::client::Verb;
use super::record;
use super::vendors::{Quirk, Vendor};
use crate::Error;

pub fn before(change: &Change) -> Option<&Data> {
    change.before.as_ref().map(|set| &set.data)
}

pub fn values(data: Option<&Data>) -> &[Value] {
    data.map_or(&[], Data::values)
}

/// Refuses a change that cannot take effect as it is, before anything is written.
pub fn check(vendor: &Vendor, domain: &Name, change: &Change) -> Result<(), Error> {
    let (key, name) = (&change.key, vendor.name);
    record::kind(key.kind)?;
    record::encode(vendor, key, values(change.after.as_ref()))?;
    if vendor.has(Quirk::UnsureApex) && key.name == *domain {
        return Err(Error::Refused(format!(
            "records at the apex of a zone cannot be written safely to {name}; keep {key} by hand"
        )));
    }
    if let (true, Some(old), Some(new)) =
        (vendor.has(Quirk::ByRecord), before(change), &change.after)
        && old.ttl != new.ttl
        && (old.ttl.is_some() || old.values() == new.values())
        && old.values().iter().any(|old| new.values().contains(old))
    {
        let undo = old.ttl.map(|ttl| format!("set the TTL back to {ttl}, "));
        return Err(Error::Refused(format!(
            "the new TTL of {key} was not applied, nor the rest of this edit: at {name} a value \
             keeps the TTL that it was created with; {}change every value with it, or delete the \
             record and create it again",
            undo.unwrap_or_default()
        )));
    }
    Ok(())
}

/// Removals go last, except that one which makes room goes just before what needs that room.
pub fn order(changes: &[Change]) -> Vec<&Change> {
    let (mut removals, others): (Vec<&Change>, Vec<&Change>) =
        changes.iter().partition(|change| change.after.is_none());
    let mut ordered = Vec::new();
    for change in others {
        let is_in_the_way = |removal: &mut &Change| {
            removal.key.name == change.key.name
                && [removal.key.kind, change.key.kind].contains(&RecordType::Cname)
        };
        ordered.extend(removals.extract_if(.., is_in_the_way));
        ordered.push(change);
    }
    ordered.extend(removals);
    ordered
}

/// The writes that turn one RRset's values into others.
pub fn steps(
    vendor: &Vendor,
    kind: RecordType,
    from: &[Value],
    to: &[Value],
) -> Vec<(Verb, Vec<Value>)> {
    // A name cannot have two CNAME records, even for a moment.
    if !vendor.has(Quirk::ByRecord) || to.is_empty() || kind == RecordType::Cname {
        return vec![(Verb::Set, to.to_vec())];
    }
    let without = |all: &[Value], some: &[Value]| -> Vec<Value> {
        let rest = all.iter().filter(|value| !some.contains(value));
        rest.cloned().collect()
    };
    let steps = [
        (Verb::Add, without(to, from)),
        (Verb::Remove, without(from, to)),
    ];
    let needed = steps.into_iter().filter(|(_, values)| !values.is_empty());
    needed.collect()
}
