//! Change batches: their limits, the rules among a zone's sets, and all or nothing.

use std::time::Instant;

use serde_json::{Value, json};

use super::{
    manifests::values,
    state::{Account, Answer, Refusal, Zone},
    syntax, xml,
};
use crate::Manifest;

const MAX_VALUES: usize = 1000;
const MAX_CHARACTERS: usize = 32_000;
const MAX_ROUTED: usize = 100;

pub fn apply(account: &mut Account, id: &str, input: &Value) -> Answer {
    let changes = read(xml::items(&input["ChangeBatch"]["Changes"]))?;
    admit(account, &changes)?;
    let zone = account.zone(id)?;
    let (mut undo, mut faults) = (Vec::new(), Vec::new());
    for (action, set) in &changes {
        let old = zone.sets.get(set).cloned();
        match step(zone, id, action, set, old.as_ref()) {
            Ok(()) => undo.push((set, old)),
            Err(fault) => faults.push(fault),
        }
    }
    faults.extend(
        changes
            .iter()
            .filter_map(|(_, set)| check_ttls(zone, set).err()),
    );
    if faults.is_empty() {
        return Ok(note_change(account));
    }
    for (set, old) in undo.into_iter().rev() {
        zone.sets.remove(set);
        old.into_iter().for_each(|old| zone.sets.insert(old));
    }
    Err(invalid_batch(faults))
}

/// Starts a change on its way to the name servers, and describes it.
pub fn note_change(account: &mut Account) -> Value {
    account.changes.push(Instant::now());
    change_info(account.changes.len() - 1, "PENDING")
}

pub fn status(account: &Account, id: &str) -> Answer {
    let index = id.strip_prefix('C').and_then(|index| index.parse().ok());
    match index.and_then(|index: usize| Some((index, account.changes.get(index)?))) {
        Some((index, at)) if at.elapsed() < account.sync_delay => Ok(change_info(index, "PENDING")),
        Some((index, _)) => Ok(change_info(index, "INSYNC")),
        None => Err(Refusal::new(
            404,
            "NoSuchChange",
            format!("No change with ID: {id}"),
        )),
    }
}

fn change_info(index: usize, status: &str) -> Value {
    json!({"ChangeInfo": {
        "Id": format!("/change/C{index}"),
        "Status": status,
        "SubmittedAt": "2026-01-01T00:00:00Z",
    }})
}

fn invalid_batch(messages: Vec<String>) -> Refusal {
    Refusal {
        status: 400,
        code: "InvalidChangeBatch",
        messages,
    }
}

/// Each action, with its set as it would be listed.
fn read(changes: &[Value]) -> Result<Vec<(&str, Value)>, Refusal> {
    if changes.is_empty() {
        return Err(Refusal::invalid("A batch has at least one change"));
    }
    let mut all = Vec::new();
    for change in changes {
        let (action, set) = (change.text("/Action"), &change["ResourceRecordSet"]);
        if !["CREATE", "DELETE", "UPSERT"].contains(&action) {
            return Err(Refusal::invalid(format!("{action} is not an action")));
        }
        syntax::check_shape(set).map_err(Refusal::invalid)?;
        all.push((
            action,
            syntax::listed(set).map_err(|why| invalid_batch(vec![why]))?,
        ));
    }
    Ok(all)
}

/// IAM, the rate of changes, the size of the batch and its health checks.
fn admit(account: &mut Account, changes: &[(&str, Value)]) -> Result<(), Refusal> {
    let sets = || changes.iter().map(|change| &change.1);
    let total = |measure: fn(&Value) -> usize| -> usize {
        let times = |action: &str| if action == "UPSERT" { 2 } else { 1 };
        changes
            .iter()
            .map(|(action, set)| times(action) * measure(set))
            .sum()
    };
    if sets().any(|set| {
        account
            .forbidden
            .iter()
            .any(|start| set.text("/Name").starts_with(start))
    }) {
        return Err(Refusal::denied("route53:ChangeResourceRecordSets"));
    }
    if let Some(limits) = &mut account.limits {
        limits.changes.take(total(|_| 1))?;
    }
    if total(|set| values(set).len().max(1)) > MAX_VALUES {
        return Err(invalid_batch(vec![
            "Number of records limit of 1000 exceeded.".into(),
        ]));
    } else if total(|set| values(set).concat().len()) > MAX_CHARACTERS {
        return Err(invalid_batch(vec![
            "RDATA character limit of 32000 exceeded.".into(),
        ]));
    }
    let mut checks = sets().filter_map(|set| set["HealthCheckId"].as_str());
    match checks.find(|id| !account.health_checks.contains(*id)) {
        Some(id) => Err(Refusal::new(
            404,
            "NoSuchHealthCheck",
            format!("No health check exists with the ID {id}"),
        )),
        None => Ok(()),
    }
}

fn step(
    zone: &mut Zone,
    id: &str,
    action: &str,
    set: &Value,
    old: Option<&Value>,
) -> Result<(), String> {
    let (name, kind) = (set.text("/Name"), set.text("/Type"));
    let tried = |outcome: &str| {
        let id = set["SetIdentifier"]
            .as_str()
            .map(|id| format!(", set-identifier='{id}'"));
        let (verb, id) = (action.to_lowercase(), id.unwrap_or_default());
        Err(format!(
            "Tried to {verb} resource record set [name='{name}', type='{kind}'{id}] but {outcome}"
        ))
    };
    if name != zone.name && !name.ends_with(&format!(".{}", zone.name)) {
        return Err(format!(
            "RRSet with DNS name {name} is not permitted in zone {}",
            zone.name
        ));
    }
    match (action, old) {
        ("CREATE", Some(_)) => return tried("it already exists"),
        ("DELETE", None) => return tried("it was not found"),
        ("DELETE", Some(old)) if old != set => {
            return tried("the values provided do not match the current values");
        }
        ("DELETE", _) if name == zone.name && ["NS", "SOA"].contains(&kind) => {
            return Err(format!("A HostedZone must contain its {kind} record"));
        }
        ("DELETE", _) => drop(zone.sets.remove(set)),
        _ => {
            syntax::check_values(set)?;
            check_kind(zone, set)?;
            check_neighbours(zone, set)?;
            check_alias(zone, id, set)?;
            zone.sets.insert(set.clone());
        }
    }
    Ok(())
}

fn check_kind(zone: &Zone, set: &Value) -> Result<(), String> {
    let (name, kind) = (set.text("/Name"), set.text("/Type"));
    let is_multivalue = syntax::policy(set) == Some("MultiValueAnswer");
    let why = match kind {
        "CNAME" if name == zone.name => "at apex",
        "NS" if name.starts_with(r"\052.") => "as a wildcard",
        "NS" | "SOA" if syntax::policy(set).is_some() => "with a routing policy",
        _ if is_multivalue && (kind == "CNAME" || !set["AliasTarget"].is_null()) => {
            "as a multivalue answer"
        }
        _ => return Ok(()),
    };
    Err(format!(
        "RRSet of type {kind} with DNS name {name} is not permitted {why} in zone {}",
        zone.name
    ))
}

fn check_neighbours(zone: &Zone, set: &Value) -> Result<(), String> {
    let (name, kind, policy) = (set.text("/Name"), set.text("/Type"), syntax::policy(set));
    let refuse = |why: &str| {
        Err(format!(
            "RRSet of type {kind} with DNS name {name} is not permitted {why}"
        ))
    };
    let mut siblings = 0;
    for other in zone.sets.at(name) {
        if other["Type"] != kind {
            if kind == "CNAME" {
                return refuse("as it conflicts with other records with the same DNS name");
            } else if other["Type"] == "CNAME" {
                return refuse(
                    "because a conflicting RRSet of type CNAME with the same DNS name already exists",
                );
            }
        } else if other["SetIdentifier"] != set["SetIdentifier"] {
            siblings += 1;
            match policy {
                _ if policy != syntax::policy(other) => {
                    return refuse(
                        "because a set of another routing policy exists with the same name and type",
                    );
                }
                Some(field @ ("Failover" | "GeoLocation" | "Region"))
                    if other[field] == set[field] =>
                {
                    return refuse(&format!("because a set with this {field} already exists"));
                }
                _ => {}
            }
        }
    }
    if siblings >= MAX_ROUTED {
        return refuse("because it would exceed the limit of 100 routed sets");
    }
    Ok(())
}

/// Only a target in the same zone is known here.
fn check_alias(zone: &Zone, id: &str, set: &Value) -> Result<(), String> {
    let (target, kind) = (set.text("/AliasTarget/DNSName"), set.text("/Type"));
    if set["AliasTarget"]["HostedZoneId"] != id
        || zone.sets.at(target).any(|other| other["Type"] == kind)
    {
        return Ok(());
    }
    Err(format!(
        "Tried to create an alias that targets {target}, type {kind} in zone {id}, \
         but that target was not found"
    ))
}

/// Checked on the batch's outcome, or the TTL of weighted sets could never change.
fn check_ttls(zone: &Zone, set: &Value) -> Result<(), String> {
    let (name, kind) = (set.text("/Name"), set.text("/Type"));
    let weighted = zone
        .sets
        .at(name)
        .filter(|other| other["Type"] == kind && !other["Weight"].is_null());
    let ttls: Vec<u64> = weighted.filter_map(|other| other["TTL"].as_u64()).collect();
    if ttls.windows(2).all(|pair| pair[0] == pair[1]) {
        return Ok(());
    }
    Err(format!(
        "The weighted sets with DNS name {name} and type {kind} must have the same TTL"
    ))
}
