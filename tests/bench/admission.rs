//! The cost of admitting a valid cross-namespace RecordSet that has an `adoption`.
//! The size is the number of reviews.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use axum::body::Bytes;
use futures::future::try_join_all;
use serde_json::{Value, json};
use zonewarden_rig::{Manifest, Webhook, review};

use crate::{
    measure::{Table, millis, percentile},
    stage::Stage,
};

const CONNECTIONS: usize = 16;
const WARM_UP_REVIEWS: usize = 50;

pub async fn run(reviews: usize) -> Result<Table> {
    let stage = Stage::start(&[]).await?;
    let adoption = json!({"adoption": {"enabled": true}});
    let body = Bytes::from(review(&stage.record("www").with_spec(adoption)).to_string());
    let mut connections = Vec::new();
    for _ in 0..CONNECTIONS {
        let webhook = stage.zonewarden.webhook(&stage.kube).await?;
        send(&webhook, &body, WARM_UP_REVIEWS).await?;
        connections.push(webhook);
    }

    let each = reviews.div_ceil(CONNECTIONS);
    let (before, start) = (stage.usage()?, Instant::now());
    let load = connections.iter().map(|webhook| send(webhook, &body, each));
    let mut times = try_join_all(load).await?.concat();
    let (elapsed, after) = (start.elapsed(), stage.usage()?);

    let count = times.len() as f64;
    let mut table = Table::default();
    let rate = count / elapsed.as_secs_f64();
    table.row("Reviews a second", format!("{rate:.0}"));
    table.row("Median", millis(percentile(&mut times, 50)));
    table.row("p99", millis(percentile(&mut times, 99)));
    let cpu = (after.cpu - before.cpu).div_f64(count);
    table.row("Server CPU a review", millis(cpu));
    table.row("Peak memory", format!("{:.0} MiB", after.peak_mib));
    Ok(table)
}

async fn send(webhook: &Webhook, body: &Bytes, count: usize) -> Result<Vec<Duration>> {
    let mut times = Vec::with_capacity(count);
    for _ in 0..count {
        let start = Instant::now();
        let (_, answer) = webhook.post(body.clone()).await?;
        times.push(start.elapsed());
        // A denial, or a warning about a missing Zone, would have taken a different path.
        let response = serde_json::from_str::<Value>(&answer)?["response"].take();
        let admitted = response["allowed"] == true && response["warnings"][0].is_null();
        ensure!(admitted, "{answer}");
    }
    Ok(times)
}
