//! Admitting a valid cross-namespace RecordSet that has an `adoption`, beside dns-api. The size is
//! the number of seconds for which reviews are posted.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use axum::body::Bytes;
use futures::future::try_join_all;
use serde_json::{Value, json};
use zonewarden_rig::{Manifest, Webhook, review};

use super::arena::{Arena, Program};
use super::dns_api::DnsApi;
use super::{Figure, compare};
use crate::measure::{Table, percentile};
use crate::stage::record;

const CONNECTIONS: usize = 16;
const WARM_UP: Duration = Duration::from_secs(1);

pub async fn run(seconds: usize) -> Result<Table> {
    let length = Duration::from_secs(seconds as u64);
    let mut arena = Arena::new().await?;
    arena.start_zonewarden(&[]).await?;
    let connect = async |arena: &Arena| match &arena.program {
        Some(Program::Zonewarden(zonewarden)) => zonewarden.webhook(&arena.kube).await,
        _ => bail!("Zonewarden is not running"),
    };
    let ours = ("Zonewarden".into(), work(arena, length, connect).await?);
    let mut theirs = Vec::new();
    if let Some(peer) = DnsApi::given()? {
        let mut arena = Arena::new().await?;
        peer.start(&mut arena).await?;
        let figures = work(arena, length, async |_| peer.webhook()).await?;
        theirs.push(("dns-api".into(), figures));
    }
    Ok(compare(&[ours], &theirs))
}

async fn work(
    arena: Arena,
    length: Duration,
    connect: impl AsyncFn(&Arena) -> Result<Webhook>,
) -> Result<Vec<Figure>> {
    arena.adopt_zone().await?;
    let adopting = record(&arena.site, "www").with_spec(json!({"adoption": {"enabled": true}}));
    let body = Bytes::from(review(&adopting).to_string());
    let mut connections = Vec::new();
    for _ in 0..CONNECTIONS {
        connections.push(connect(&arena).await?);
    }
    let load = |length| {
        try_join_all(
            connections
                .iter()
                .map(|it| send(it, &body, length))
                .collect::<Vec<_>>(),
        )
    };
    load(WARM_UP).await?;

    let (before, start) = (arena.usage()?, Instant::now());
    let mut times = load(length).await?.concat();
    let (elapsed, after) = (start.elapsed(), arena.usage()?);
    let count = times.len() as f64;
    let rate = count / elapsed.as_secs_f64();
    Ok(vec![
        Figure::new("Reviews a second", rate.recip(), format!("{rate:.0}")),
        Figure::time("Median", percentile(&mut times, 50)),
        Figure::time("p99", percentile(&mut times, 99)),
        Figure::time("CPU for one", (after.cpu - before.cpu).div_f64(count)),
    ])
}

async fn send(webhook: &Webhook, body: &Bytes, length: Duration) -> Result<Vec<Duration>> {
    let (mut times, end) = (Vec::new(), Instant::now() + length);
    let mut checked = String::new();
    while let start = Instant::now()
        && start < end
    {
        let (_, answer) = webhook.post(body.clone()).await?;
        times.push(start.elapsed());
        if answer != checked {
            // A denial, or a warning about a missing Zone, would have taken a different path.
            let response = serde_json::from_str::<Value>(&answer)?["response"].take();
            let admitted = response["allowed"] == true && response["warnings"][0].is_null();
            ensure!(admitted, "{answer}");
            checked = answer;
        }
    }
    Ok(times)
}
