//! Removes what a run created. It never takes a finalizer off, which would strand a record.

use anyhow::{Context, Result};
use futures::future::join_all;
use kube::api::ListParams;

use crate::{
    cases::NOT_FOUND,
    cluster::{self, PROGRAMMED, text},
    record::Record,
    session::Session,
};

/// Returns what may be left, and why.
pub async fn everything(s: &Session<'_>) -> Vec<String> {
    let mut left = record_sets(s, "").await;
    let disowned = s.disowned.take();
    let retrievals = disowned.values().map(async |(slug, record)| {
        let name = s.target.full_name(slug, record);
        let retrieved = retrieve(s, slug, record).await;
        retrieved.with_context(|| format!("{name} {} at the provider", record.kind))
    });
    left.extend(failures(join_all(retrievals).await));
    let (namespace, name) = (&s.target.namespace, &s.target.label);
    let zone = s.zones.remove(name, &s.wait).await;
    left.extend(failures([zone.context(format!("Zone {namespace}/{name}"))]));
    left
}

/// Deletes the run's RecordSets whose names start with `prefix`, and returns those that stay.
pub async fn record_sets(s: &Session<'_>, prefix: &str) -> Vec<String> {
    let ours = ListParams::default().labels(&s.target.selector());
    let sets = match cluster::list(&s.record_sets.api, &ours).await {
        Ok(sets) => sets,
        Err(error) => return vec![format!("RecordSets, which cannot be listed: {error:#}")],
    };
    let names = sets.iter().map(|set| text(set, "/metadata/name"));
    let removals = names
        .filter(|name| name.starts_with(prefix))
        .map(async |name| {
            let removed = s.record_sets.remove(name, &s.wait).await;
            removed.with_context(|| format!("RecordSet {}/{name}", s.target.namespace))
        });
    failures(join_all(removals).await)
}

/// A retained record can only be deleted by adopting it first.
async fn retrieve(s: &Session<'_>, slug: &str, record: &Record) -> Result<()> {
    let (case, sets) = (s.case(slug), &s.record_sets);
    let written = cluster::apply(&sets.api, &case.adopting(record), false).await?;
    let adopted = async {
        let live = sets.settled(&written, PROGRAMMED, &s.wait).await?;
        if !cluster::conditions(&live).any(|condition| condition["reason"] == NOT_FOUND) {
            sets.expect(&written, PROGRAMMED, &s.wait).await?;
        }
        anyhow::Ok(())
    };
    let adopted = adopted.await;
    adopted.and(case.remove(record).await)
}

fn failures(results: impl IntoIterator<Item = Result<()>>) -> Vec<String> {
    let errors = results.into_iter().filter_map(Result::err);
    errors.map(|error| format!("{error:#}")).collect()
}
