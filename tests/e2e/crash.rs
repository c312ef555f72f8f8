//! A crash at any point loses nothing and leaves nothing behind.

use std::time::Duration;

use anyhow::{Result, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use tokio::sync::watch;
use zonewarden_rig::{Manifest, eventually, eventually_within};

use crate::world::World;

/// This many are deleted while as many others are created.
const RECORDS: usize = 250;

/// How many of the 500 requests have been made at each kill.
const KILLS: [usize; 3] = [100, 250, 400];

const PATIENCE: Duration = Duration::from_secs(180);

#[tokio::test]
async fn kills_amid_500_creates_and_deletes_end_with_the_zone_as_claimed() -> Result<()> {
    let setup = World::named("crash").private();
    let w = setup.foreign("foreign 300 A 203.0.113.1").start().await?;
    let before = w.bind.dump(&w.site.domain).await?;
    let records = |prefix: &str, network: &str| -> Vec<_> {
        let record = |n| {
            w.site
                .a(&format!("{prefix}-{n}"), &format!("{network}.{n}"))
        };
        (0..RECORDS).map(record).collect()
    };
    let (old, new) = (records("old", "192.0.2"), records("new", "198.51.100"));
    let settled = async || {
        eventually_within(PATIENCE, "every RecordSet to settle", async || {
            w.kube.expect_all_programmed(&new[0], RECORDS).await
        })
        .await
    };
    w.kube.create_all(&old).await?;
    settled().await?;

    let (requests, mut progress) = watch::channel(0);
    let churn = stream::iter(old.iter().zip(&new))
        .map(Ok)
        .try_for_each_concurrent(8, async |(old, new)| {
            w.kube.delete(old).await?;
            // The webhook fails closed, so a create has to wait for the restart.
            eventually("a create", async || w.kube.apply(new).await).await?;
            requests.send_modify(|count| *count += 2);
            anyhow::Ok(())
        });
    let kills = async {
        for moment in KILLS {
            progress.wait_for(|count| *count >= moment).await?;
            let mut zonewarden = w.zonewarden().await;
            zonewarden.kill();
            zonewarden.restart().await?;
        }
        Ok(())
    };
    tokio::try_join!(churn, kills)?;

    settled().await?;
    eventually("the ledger to hold only what is claimed", async || {
        let entries = w.kube.list(&w.site.ledger()).await?.len();
        ensure!(entries == RECORDS, "{entries} entries");
        Ok(())
    })
    .await?;
    let claimed = new.iter().map(|record| {
        let address = record.text("/spec/a/addresses/0");
        (w.site.fqdn(record.name()), address.to_owned())
    });
    let untouched = before.into_iter().map(|line| (line.name, line.data));
    let mut wanted: Vec<_> = claimed.chain(untouched).collect();
    wanted.sort();
    let dump = w.bind.dump(&w.site.domain).await?;
    let found: Vec<_> = dump.into_iter().map(|l| (l.name, l.data)).collect();
    assert_eq!(found, wanted);
    Ok(())
}
