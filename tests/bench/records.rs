//! What RecordSets cost in bulk. The size is their number.

use std::time::Instant;

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use serde_json::{Value, json};
use zonewarden_rig::{Manifest, tools};

use crate::measure::{Table, mib, millis, seconds};
use crate::stage::{Stage, binary, grant, quiet, record, tenant};
use crate::width::{CLIENTS, Cost};

pub async fn run(size: usize) -> Result<Table> {
    let stage = Stage::start(&[]).await?;
    let (site, cluster) = (&stage.site, &stage.cluster);
    let mut table = Table::default();
    let empty = stage.one_more("early", record).await?;
    table.row("One more in an empty zone, median", millis(empty));
    quiet(cluster).await?;

    let records: Vec<_> = (0..size)
        .map(|n| record(site, &format!("host-{n}")))
        .collect();
    let earlier = stage.kube.list(&records[0]).await?.len();
    let writes = cluster.zonewarden_writes()?.len();
    let (before, start) = (stage.usage()?, Instant::now());
    table.row("All in DNS", seconds(stage.publish(&records).await?));
    table.row("All Programmed", seconds(quiet(cluster).await? - start));
    stage
        .kube
        .expect_all_programmed(&records[0], earlier + size)
        .await?;
    table.row(
        "Zonewarden's CPU for that",
        seconds(stage.usage()?.cpu - before.cpu),
    );
    let each = (cluster.zonewarden_writes()?.len() - writes) as f64 / size as f64;
    table.row("API writes a record, Events included", format!("{each:.2}"));

    let full = stage.one_more("late", record).await?;
    table.row("One more in the full zone, median", millis(full));
    table.row("Peak memory", mib(stage.usage()?.peak_mib));

    quiet(cluster).await?;
    let all = stage.kube.list(&records[0]).await?;
    let name = |live: &Value| record(site, live.name());
    let all: Vec<_> = all.iter().map(name).collect();
    table.row("RecordSets from here on", all.len().to_string());
    drift(&stage, &records[size / 2], &mut table).await?;
    // A command that fails should not cost the figures that follow it.
    let commands = commands(&stage, &all, &mut table).await;
    permission(&stage, &all, &mut table).await?;
    deletion(&stage, &all, &mut table).await?;
    commands.with_context(|| format!("a command failed; the other figures:\n{table}"))?;
    Ok(table)
}

/// The check is asked for, so that the wait for `--interval` is not in the time.
async fn drift(stage: &Stage, victim: &Value, table: &mut Table) -> Result<()> {
    let (site, bind) = (&stage.site, &stage.bind);
    let host = site.fqdn(victim.name());
    let edit = format!("delete {host} A");
    bind.update(&site.domain, &edit).await?;
    let request = json!({"metadata": {"annotations": {"dns.appthrust.io/reconcile-request": "1"}}});
    let repair = async {
        stage.kube.patch(&site.zone(), request).await?;
        stage.answered(std::slice::from_ref(victim)).await
    };
    let repaired = async || bind.dns().expect(&host, "A", &["192.0.2.1"]).await;
    let cost = Cost::of(stage, repair, repaired).await?;
    let label = "A drift check with one repair";
    table.row(format!("{label}: in DNS"), millis(cost.acted));
    table.row(format!("{label}: CPU"), seconds(cost.cpu));
    table.row(format!("{label}: API writes"), cost.writes.to_string());
    table.row(
        format!("{label}: changes at BIND"),
        cost.changes.to_string(),
    );
    Ok(())
}

async fn commands(stage: &Stage, all: &[Value], table: &mut Table) -> Result<()> {
    let (site, key, server) = (&stage.site, stage.bind.key(), stage.bind.address());
    let (domain, count) = (&site.domain, all.len());
    let host = site.fqdn(all[count / 2].name());
    let kubeconfig = format!("--kubeconfig={}", stage.cluster.admin_kubeconfig());
    let class = format!("--class={}/{}", site.namespace, site.class().name());
    let direct = [
        "--provider=rfc2136".into(),
        "--rfc2136-axfr".into(),
        format!("--rfc2136-host={}", server.ip()),
        format!("--rfc2136-port={}", server.port()),
        format!("--rfc2136-tsig-keyname={}", key.name),
        format!("--rfc2136-tsig-secret={}", key.secret),
        format!("--rfc2136-tsig-secret-alg={}", key.algorithm),
    ];
    let direct = direct.each_ref().map(String::as_str);
    let (counted, imported) = (count.to_string(), format!(": {count} imported"));
    // Each has a text that it must print, and how often at least. Exit code 0 of `plan` says that
    // it found nothing to change.
    let commands = [
        ("status", vec!["status", &kubeconfig], (&*counted, 1)),
        (
            "status HOST",
            vec!["status", &host, &kubeconfig],
            ("192.0.2.1", 1),
        ),
        (
            "plan",
            vec!["plan", "--exit-code", "-ojson", &kubeconfig],
            (domain, 1),
        ),
        (
            "import, when the ledger has them all",
            vec!["import", domain, &class, &kubeconfig],
            ("the ledger has it already", count),
        ),
        (
            "import, with no cluster",
            [&["import", domain, &class][..], &direct].concat(),
            (&imported, 1),
        ),
    ];
    for (label, args, (text, times)) in commands {
        let start = Instant::now();
        let output = tools::run(&binary(), &args, "").await?;
        let elapsed = start.elapsed();
        let output = output.succeeded().context(label)?;
        let said = output.stdout + &output.stderr;
        let is_done = said.matches(text).count() >= times;
        ensure!(is_done, "{label} lacks {text:?}: {said:.2000}");
        table.row(format!("zonewarden {label}"), seconds(elapsed));
    }
    Ok(())
}

/// Takes the tenant's permission away and gives it back, in each of the two ways.
async fn permission(stage: &Stage, all: &[Value], table: &mut Table) -> Result<()> {
    let (kube, zone, tenant) = (&stage.kube, stage.site.zone(), tenant());
    let withdrawn = json!({"spec": {"allowedRecordSets": null}});
    let unlabelled = json!({"metadata": {"labels": {"team": null}}});
    for (label, object, patch, is_allowed) in [
        ("Withdrawing the grant", &zone, withdrawn, false),
        ("Restoring the grant", &zone, json!({"spec": grant()}), true),
        ("Removing the label", &tenant, unlabelled, false),
        ("Restoring the label", &tenant, tenant.clone(), true),
    ] {
        let judged = async || {
            if is_allowed {
                return kube.expect_all_programmed(&all[0], all.len()).await;
            }
            let live = kube.list(&all[0]).await?;
            let verdicts = live.iter().filter_map(|it| it.condition("Accepted"));
            let refusals = verdicts.filter(|it| it["reason"] == "NotAllowedByZone");
            let refused = refusals.count();
            ensure!(refused == all.len(), "only {refused} are refused");
            Ok(())
        };
        let change = async { kube.patch(object, patch).await.map(drop) };
        let cost = Cost::of(stage, change, judged).await.context(label)?;
        report(table, label, &cost, all.len());
    }
    Ok(())
}

async fn deletion(stage: &Stage, all: &[Value], table: &mut Table) -> Result<()> {
    let (kube, site) = (&stage.kube, &stage.site);
    let delete = stream::iter(all).map(Ok);
    let delete = delete.try_for_each_concurrent(CLIENTS, |record| kube.delete(record));
    let gone = async || {
        let left = kube.list(&all[0]).await?.len() + kube.list(&site.ledger()).await?.len();
        ensure!(left == 0, "{left} RecordSets and DNSRecords are left");
        let lines = stage.bind.dump(&site.domain).await?.len();
        ensure!(lines == 1, "the zone has {lines} records, not only its NS");
        Ok(())
    };
    let cost = Cost::of(stage, delete, gone).await?;
    report(table, "Deleting them all", &cost, all.len());
    table.row("Peak memory by the end", mib(stage.usage()?.peak_mib));
    Ok(())
}

fn report(table: &mut Table, label: &str, cost: &Cost, records: usize) {
    table.row(format!("{label}: writes stop"), seconds(cost.settled));
    table.row(format!("{label}: CPU"), seconds(cost.cpu));
    table.row(
        format!("{label}: API writes a record"),
        cost.writes_each(records),
    );
    table.row(
        format!("{label}: changes at BIND"),
        cost.changes.to_string(),
    );
}
