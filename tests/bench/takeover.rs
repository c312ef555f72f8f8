//! What a switch from ExternalDNS asks of the provider. The size is the number of Ingresses, each
//! with a record and a TXT marker in the zone already.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;
use tokio::time::sleep;
use zonewarden_rig::route53::{FakeRoute53, record_set};
use zonewarden_rig::{Cluster, Manifest, Usage, Zonewarden, eventually_within, ingress, object};

use crate::measure::{PATIENCE, Table, seconds};
use crate::stage::binary;

const DOMAIN: &str = "example.test";

pub async fn run(size: usize) -> Result<Table> {
    let (cluster, fake) = (Cluster::start().await?, FakeRoute53::start()?);
    let (kube, aws) = (cluster.kube()?, fake.home());
    let zone = aws.create_zone(DOMAIN);
    let mut objects = Vec::new();
    for name in (0..size).map(|n| format!("host-{n}")) {
        let host = format!("{name}.{DOMAIN}");
        let marker = format!(
            "\"heritage=external-dns,external-dns/owner=default,\
             external-dns/resource=ingress/default/{name}\""
        );
        aws.put(&zone, &record_set(&host, "A", 300, &["192.0.2.1"]))?;
        let marker = record_set(&format!("a-{host}"), "TXT", 300, &[marker]);
        aws.put(&zone, &marker)?;
        let target = json!({"external-dns.kubernetes.io/target": "192.0.2.1"});
        objects.push(
            ingress("default", &name, &[host]).with(json!({"metadata": {"annotations": target}})),
        );
    }
    kube.create_all(&objects).await?;

    let start = Instant::now();
    let zonewarden = Zonewarden::builder(binary())
        .args(&["--provider=aws", "--source=ingress", "--policy=sync"])
        .env("AWS_ENDPOINT_URL", &fake.url())
        .env("AWS_REGION", "us-east-1")
        .start(&cluster)
        .await?;
    let api = "externaldns.k8s.io/v1alpha1";
    let ledger = object(api, "DNSRecord", Zonewarden::NAMESPACE, "");
    eventually_within(PATIENCE, "every record to be taken over", async || {
        sleep(Duration::from_secs(1)).await;
        // Listing the ledger is costly, so it starts only once each entry can have had its status.
        ensure!(cluster.zonewarden_writes()?.len() >= 2 * size, "too early");
        let entries = kube.list(&ledger).await?;
        let ready = entries.iter().filter_map(|entry| entry.condition("Ready"));
        let done = ready.filter(|it| it["reason"] == "Programmed").count();
        ensure!(done == size, "{done} are");
        Ok(())
    })
    .await?;

    let mut table = Table::default();
    table.row("All seen Programmed", seconds(start.elapsed()));
    let writes = aws.count("ChangeResourceRecordSets");
    table.row("Write calls", writes.to_string());
    table.row("All calls", aws.calls().len().to_string());
    let peak = Usage::of(zonewarden.process().id())?.peak_mib;
    table.row("Peak memory", format!("{peak:.0} MiB"));
    ensure!(writes == 0, "the takeover wrote to the provider:\n{table}");
    Ok(table)
}
