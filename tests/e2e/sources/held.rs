//! A change of flags deletes nothing until someone approves the list.

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use zonewarden_rig::{Manifest, eventually, ingress};

use super::objects::{LEGACY_PREFIX, PREFIX, annotated_under, labelled};
use super::world::{INGRESSES, private};
use crate::world::World;

const HOSTS: u64 = 100;

/// An Ingress that has its host and its target from annotations alone.
fn host(w: &World, prefix: &str, n: u64) -> Value {
    let name = format!("host-{n:02}");
    let pairs = [("hostname", &*w.site.fqdn(&name)), ("target", "192.0.2.1")];
    annotated_under(prefix, &pairs, &ingress(&w.site.namespace, &name, &[]))
}

async fn addresses(w: &World) -> Result<u64> {
    let zone = w.bind.dump(&w.site.domain).await?;
    Ok(zone.iter().filter(|line| line.record_type == "A").count() as u64)
}

async fn will_have_addresses(w: &World, count: u64) -> Result<()> {
    eventually(&format!("{count} addresses"), async || {
        let found = addresses(w).await?;
        ensure!(found == count, "{found}");
        Ok(())
    })
    .await
}

/// Waits for the Zone, the ledger and the metric to agree on the count. Returns the Zone's list.
async fn shown_as_held(w: &World, count: u64) -> Result<Value> {
    let marked = labelled("dns.appthrust.io/held", "true", &w.site.ledger());
    eventually("the ledger and the metric", async || {
        let entries = w.kube.list(&marked).await?.len() as u64;
        let metrics = w.zonewarden().await.get("/metrics").await?;
        let series = metrics.lines().filter(|line| {
            line.starts_with("zonewarden_records{") && line.contains(r#"state="held""#)
        });
        let values = series.filter_map(|line| line.rsplit(' ').next()?.parse::<u64>().ok());
        let metric: u64 = values.sum();
        ensure!([entries, metric] == [count; 2], "{entries} and {metric}");
        Ok(())
    })
    .await?;
    w.holds_back(count).await
}

#[tokio::test]
async fn records_that_new_flags_orphan_are_held_until_their_list_is_approved() -> Result<()> {
    let w = private("held", &[], &INGRESSES).await?;
    let legacy: Vec<_> = (0..HOSTS).map(|n| host(&w, LEGACY_PREFIX, n)).collect();
    w.kube.create_all(&legacy).await?;
    w.serve("www", "192.0.2.2").await?;
    will_have_addresses(&w, HOSTS + 1).await?;
    let serial = w.serial().await?;

    let prefix = format!("--annotation-prefix={PREFIX}");
    let one_prefix = [&INGRESSES[..], &[&prefix]].concat();
    w.restart_with(&one_prefix).await?;
    let first = shown_as_held(&w, HOSTS).await?;
    let line = |n| format!("host-{n:02}.held.test A from ingress/held/host-{n:02}");
    assert_eq!(
        first["records"],
        json!(Vec::from_iter((0..HOSTS).map(line)))
    );

    // The flags are no longer new at this start, so only the marks keep the records.
    w.restart_with(&one_prefix).await?;
    assert_eq!(shown_as_held(&w, HOSTS).await?, first);
    assert_eq!(w.serial().await?, serial);

    w.kube.apply(&host(&w, PREFIX, 0)).await?;
    let second = shown_as_held(&w, HOSTS - 1).await?;
    assert_eq!(
        second["records"],
        json!(Vec::from_iter((1..HOSTS).map(line)))
    );
    let approve = async |list: &Value| {
        w.annotate_zone("approve-deletions", Some(list.text("/token")))
            .await
    };
    approve(&first).await?;
    w.outlast_deletions().await?;
    assert_eq!(addresses(&w).await?, HOSTS + 1);

    approve(&second).await?;
    will_have_addresses(&w, 2).await?;
    assert_eq!(shown_as_held(&w, 0).await?, Value::Null);

    // The token stays on the Zone, and must fit none of these lists.
    let serial = w.serial().await?;
    for flags in [
        &[
            "--source=ingress",
            "--policy=sync",
            "--label-filter=dns=yes",
        ][..],
        &["--source=service", "--policy=sync"],
        &[],
    ] {
        w.restart_with(flags).await?;
        shown_as_held(&w, 2).await?;
        w.restart_with(&one_prefix).await?;
        shown_as_held(&w, 0).await?;
    }
    assert_eq!(w.serial().await?, serial);

    let both = [&one_prefix[..], &["--enable-legacy-annotation-prefix"]].concat();
    w.restart_with(&both).await?;
    will_have_addresses(&w, HOSTS + 1).await?;
    w.answers("host-00", "A", &["192.0.2.1"]).await?;
    w.answers("www", "A", &["192.0.2.2"]).await
}
