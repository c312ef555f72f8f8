//! What a source's record costs the API server, and what a start with the same flags does.

use anyhow::{Result, ensure};
use zonewarden_rig::{ApiWrite, eventually, throughout};

use super::objects::Objects;
use super::world::private;
use crate::world::{QUIET, World};

/// These are applied at each start.
const ROUTINE: [&str; 2] = ["providers", "validatingwebhookconfigurations"];

fn writes(w: &World) -> Result<Vec<ApiWrite>> {
    let mut writes = w.cluster().zonewarden_writes()?;
    writes.retain(|write| !ROUTINE.contains(&write.resource.as_str()));
    Ok(writes)
}

async fn stays_at(w: &World, count: usize) -> Result<()> {
    throughout(QUIET, async || {
        let new = writes(w)?.split_off(count);
        ensure!(new.is_empty(), "{new:#?}");
        Ok(())
    })
    .await
}

async fn count_once_quiet(w: &World) -> Result<usize> {
    eventually("the writes to stop", async || {
        let count = writes(w)?.len();
        stays_at(w, count).await.map(|()| count)
    })
    .await
}

#[tokio::test]
async fn a_record_costs_three_writes_and_a_restart_only_what_was_missed() -> Result<()> {
    let flags = ["--source=ingress", "--source=service", "--policy=sync"];
    let w = private("restarts", &[], &flags).await?;
    let before = count_once_quiet(&w).await?;
    w.serve("www", "192.0.2.1").await?;
    let at_rest = count_once_quiet(&w).await?;
    let mut new = writes(&w)?.split_off(before);
    new.retain(|write| write.resource != "events");
    assert!((1..=3).contains(&new.len()), "{new:#?}");

    let changes = w.bind.changes_logged();
    w.zonewarden().await.restart().await?;
    stays_at(&w, at_rest).await?;
    assert_eq!(w.bind.changes_logged(), changes);

    let gone = w.serve("gone", "192.0.2.2").await?;
    w.serve("name-0", "192.0.2.3").await?;
    let (mut round, mut zonewarden) = (0, w.zonewarden().await);
    // A slow test could miss the moment between the two writes, and then takes the next name.
    let (old, new) = loop {
        let [old, new] = [round, round + 1].map(|n| format!("name-{n}"));
        w.kube
            .put(&w.ingress("name-0", &[&new], "192.0.2.3"))
            .await?;
        w.will_answer(&new, "A", &["192.0.2.3"]).await?;
        zonewarden.kill();
        if w.answers(&old, "A", &["192.0.2.3"]).await.is_ok() {
            break (old, new);
        }
        round += 1;
        ensure!(
            round < 5,
            "the old name never outlasts the new one's creation"
        );
        zonewarden.restart().await?;
    };
    w.kube.delete(&gone).await?;
    zonewarden.restart().await?;
    w.will_answer(&old, "A", &[]).await?;
    w.will_answer("gone", "A", &[]).await?;

    let listings = w.cluster().zonewarden_secret_listings()?;
    let is_its_own = |uri: &String| uri.contains("metadata.name%3Dzonewarden-webhook-tls");
    assert!(
        !listings.is_empty() && listings.iter().all(is_its_own),
        "{listings:#?}"
    );
    w.answers(&new, "A", &["192.0.2.3"]).await?;
    w.answers("www", "A", &["192.0.2.1"]).await
}
