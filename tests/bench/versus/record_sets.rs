//! RecordSets from a granted namespace, beside dns-api. The size is their number.

use std::collections::HashSet;
use std::time::Instant;

use anyhow::{Context, Result};
use zonewarden_rig::Manifest;

use super::arena::Arena;
use super::dns_api::DnsApi;
use super::{Figure, compare};
use crate::measure::{PATIENCE, Table};
use crate::stage::{quiet, record};

pub async fn run(size: usize) -> Result<Table> {
    let mut arena = Arena::new().await?;
    arena.start_zonewarden(&[]).await?;
    let ours = ("Zonewarden".into(), work(arena, size).await?);
    let mut theirs = Vec::new();
    if let Some(peer) = DnsApi::given()? {
        let mut arena = Arena::new().await?;
        peer.start(&mut arena).await?;
        theirs.push((
            "dns-api".into(),
            work(arena, size).await.context("dns-api")?,
        ));
    }
    Ok(compare(&[ours], &theirs))
}

async fn work(arena: Arena, size: usize) -> Result<Vec<Figure>> {
    arena.adopt_zone().await?;
    quiet(&arena.cluster).await?;
    let record = |name: &str| record(&arena.site, name);
    let records: Vec<_> = (0..size).map(|n| record(&format!("host-{n}"))).collect();
    let mut watch = arena.kube.watch(&records[0]).await?;
    let (writes, start) = (arena.cluster.zonewarden_writes()?.len(), Instant::now());
    let all_programmed = async {
        let mut done = HashSet::new();
        while done.len() < size {
            for set in watch.until_within(PATIENCE, |_| true).await? {
                if set
                    .condition("Programmed")
                    .is_some_and(|it| it["status"] == "True")
                {
                    done.insert(set.name().to_owned());
                }
            }
        }
        Ok(start.elapsed())
    };
    let (arrived, programmed) = tokio::try_join!(arena.publish(&records), all_programmed)?;
    drop(watch);
    quiet(&arena.cluster).await?;
    let writes = arena.cluster.zonewarden_writes()?.len() - writes;
    Ok(vec![
        Figure::time("All at the provider", arrived),
        Figure::time("All Programmed", programmed),
        Figure::count("API writes", writes),
        Figure::time("One more, median", arena.one_more(record).await?),
        Figure::peak(arena.usage()?.peak_mib),
    ])
}
