//! Has the controller read the provider afresh, and finds out whether it saw anything to do.

use std::{collections::BTreeMap, time::Duration};

use anyhow::{Context, Result, ensure};
use kube::api::ListParams;
use serde_json::{Value, json};
use tokio::time::sleep;

use crate::{
    cluster::{self, PROGRAMMED, text},
    session::Session,
};

/// Time for a write that the new plan has begun, and for its Event, to show.
const AFTERMATH: Duration = Duration::from_secs(1);

#[derive(Default)]
pub struct Findings {
    /// What happened that should not have, by the name of the RecordSet.
    pub faults: Vec<(String, String)>,
    /// Provider writes, where they can be counted.
    pub writes: usize,
}

/// No case may be in a step meanwhile. `prefixes` are those of the cases that have not failed.
pub async fn plan_again(s: &Session<'_>, round: usize, prefixes: &[String]) -> Result<Findings> {
    let before = s.wait.poll(async || at_rest(s, prefixes).await).await?;
    let writes_before = writes(s).await?;
    // Else a counter that never moves would pass for proof.
    ensure!(
        writes_before != Some(0),
        "no provider write was ever counted"
    );

    request(s, round).await?;
    sleep(AFTERMATH).await;

    let mut findings = Findings::default();
    let after = ledger(s).await?;
    for (holder, old) in before {
        let new = after.get(&holder).unwrap_or(&Value::Null);
        if new["metadata"]["resourceVersion"] != old["metadata"]["resourceVersion"] {
            let (old, new) = (&old["status"], &new["status"]);
            let fault = format!("its DNSRecord changed; the status was {old} and is {new}");
            findings.faults.push((holder, fault));
        }
    }
    let events = cluster::api(s.client, "Event", Some(&s.target.namespace));
    let repairs = ListParams::default().fields("reason=DriftRepaired");
    for event in cluster::list(&events, &repairs).await? {
        let holder = text(&event, "/involvedObject/name").to_owned();
        let fault = format!("DriftRepaired: {}", text(&event, "/message"));
        findings.faults.push((holder, fault));
    }
    if let (Some(before), Some(after)) = (writes_before, writes(s).await?) {
        findings.writes = after.abs_diff(before);
    }
    Ok(findings)
}

/// A `reconcile-request` gets no answer of its own. So the same patch edits the spec, with a grant
/// that gives nothing, and the status of that generation shows that the controller has seen both.
async fn request(s: &Session<'_>, round: usize) -> Result<()> {
    let (target, round) = (s.target, format!("round-{round}"));
    let own_namespace = json!({"kubernetes.io/metadata.name": target.namespace});
    let patch = json!({
        "metadata": {"annotations": {"dns.appthrust.io/reconcile-request": round}},
        "spec": {"allowedRecordSets": [{
            "namespaces": {"selector": {"matchLabels": own_namespace}},
            "records": [{"name": {"pattern": round}, "types": ["A"]}],
        }]},
    });
    let zone = cluster::merge(&s.zones.api, &target.label, patch).await?;
    let answered = s.zones.expect(&zone, PROGRAMMED, &s.wait).await;
    answered.map(drop).context("the Zone")
}

async fn writes(s: &Session<'_>) -> Result<Option<usize>> {
    match s.outside {
        Some(outside) => outside.writes().await,
        None => Ok(None),
    }
}

/// The Zone's DNSRecords, by the name of their RecordSet.
async fn ledger(s: &Session<'_>) -> Result<BTreeMap<String, Value>> {
    let selector = format!(
        "dns.appthrust.io/zone-namespace={},dns.appthrust.io/zone-name={}",
        s.target.namespace, s.target.label
    );
    let entries = cluster::api(s.client, "DNSRecord", None);
    let entries = cluster::list(&entries, &ListParams::default().labels(&selector)).await?;
    let by_holder = entries.into_iter().map(|entry| {
        let holder = text(&entry, "/spec/endpoint/labels/resource");
        let name = holder.rsplit('/').next().unwrap_or_default();
        (name.to_owned(), entry)
    });
    Ok(by_holder.collect())
}

/// The ledger once it has stopped moving: the core still tidies up after a swap is programmed.
async fn at_rest(
    s: &Session<'_>,
    prefixes: &[String],
) -> Result<Result<BTreeMap<String, Value>, String>> {
    let mut entries = ledger(s).await?;
    entries.retain(|holder, _| prefixes.iter().any(|prefix| holder.starts_with(prefix)));
    ensure!(!entries.is_empty(), "the Zone has no DNSRecords");
    let busy = entries.iter().find(|(_, entry)| {
        let labels = &entry["spec"]["endpoint"]["labels"];
        let is_judged = |c: &Value| c["type"] == "Ready" && c["reason"] != "Accepted";
        labels.get("order").or(labels.get("replaces")).is_some()
            || !cluster::conditions(entry).any(is_judged)
    });
    Ok(match busy {
        Some((holder, _)) => Err(format!("the DNSRecord of {holder} is not at rest")),
        None => Ok(entries),
    })
}
