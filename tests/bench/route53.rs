//! How many calls Route 53 gets. The size is the number of new RecordSets, and the zone that one
//! of them is then edited in has ten times as many record sets.

use std::time::Instant;

use anyhow::{Result, ensure};
use serde_json::json;
use zonewarden_rig::{
    Cluster, Manifest, Site, Zonewarden, eventually_within,
    route53::{FakeRoute53, record_set, values},
};

use crate::measure::{PATIENCE, Table, seconds};
use crate::stage::binary;

const CHANGE: &str = "ChangeResourceRecordSets";
const LIST: &str = "ListResourceRecordSets";

pub async fn run(size: usize) -> Result<Table> {
    let (site, fake) = (Site::on_route53("bench"), FakeRoute53::start()?);
    let aws = fake.new_account();
    aws.enforce_rate_limits();
    let zone = aws.create_zone(&site.domain);
    for n in 0..9 * size {
        let name = site.fqdn(&format!("seeded-{n}"));
        aws.put(&zone, &record_set(&name, "A", 300, &["203.0.113.1"]))?;
    }

    let cluster = Cluster::start().await?;
    // With no drift check, every call belongs to the change that is measured.
    let _zonewarden = Zonewarden::builder(binary())
        .args(&["--interval", "1h"])
        .env("AWS_ENDPOINT_URL", &fake.url())
        .start(&cluster)
        .await?;
    let kube = cluster.kube()?;
    let adopting = site
        .zone()
        .with_spec(json!({"adoption": {"hostedZoneId": zone}}));
    for object in aws.platform(&site).iter().chain([&adopting]) {
        kube.create(object).await?;
    }
    kube.programmed(&adopting).await?;
    let mut table = Table::default();
    table.row("List calls to adopt the zone", aws.count(LIST).to_string());

    aws.forget_calls();
    let records: Vec<_> = (0..size)
        .map(|n| site.a(&format!("host-{n}"), "192.0.2.1"))
        .collect();
    let start = Instant::now();
    kube.create_all(&records).await?;
    // Listing them all is costly, so it starts only once the newest is done.
    eventually_within(PATIENCE, "every RecordSet's status", async || {
        kube.programmed(&records[size - 1]).await?;
        kube.expect_all_programmed(&records[0], size).await
    })
    .await?;
    table.row("All seen Programmed", seconds(start.elapsed()));
    table.row(
        "Write calls for the new records",
        aws.count(CHANGE).to_string(),
    );
    table.row("All calls for them", aws.calls().len().to_string());
    let throttled = aws
        .calls()
        .into_iter()
        .filter(|call| call.error == Some("Throttling"));
    table.row("Of those, throttled", throttled.count().to_string());

    aws.forget_calls();
    kube.patch_spec(&records[0], json!({"a": {"addresses": ["192.0.2.2"]}}))
        .await?;
    kube.programmed(&records[0]).await?;
    let edited = aws.sets_at(&zone, &site.fqdn(records[0].name()))?;
    ensure!(
        edited.iter().flat_map(values).eq(["192.0.2.2"]),
        "the edit gave {edited:?}"
    );
    table.row(
        "Record sets in the zone",
        aws.sets(&zone)?.len().to_string(),
    );
    table.row("Write calls for one edit", aws.count(CHANGE).to_string());
    table.row("List calls for one edit", aws.count(LIST).to_string());
    Ok(table)
}
