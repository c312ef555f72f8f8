//! The API server is the bottleneck, so writes are counted.

use anyhow::{Result, ensure};
use serde_json::json;
use zonewarden_rig::{ApiWrite, eventually, throughout};

use crate::world::{QUIET, World};

/// Waits until Zonewarden has made no write for a while, and returns all that it has made.
async fn writes_once_quiet(w: &World) -> Result<Vec<ApiWrite>> {
    eventually("the writes to stop", async || {
        let writes = w.cluster().zonewarden_writes()?;
        stays_quiet(w, writes.len(), &[]).await?;
        Ok(writes)
    })
    .await
}

/// Fails if any write follows the first `count`, other than to the resources in `except`.
async fn stays_quiet(w: &World, count: usize, except: &[&str]) -> Result<()> {
    throughout(QUIET, async || {
        let mut new = w.cluster().zonewarden_writes()?.split_off(count);
        new.retain(|write| !except.contains(&write.resource.as_str()));
        ensure!(new.is_empty(), "{new:#?}");
        Ok(())
    })
    .await
}

#[tokio::test]
async fn nothing_is_written_at_rest_or_after_a_restart() -> Result<()> {
    let setup = World::named("at-rest").checking_every_second();
    let w = setup.foreign("taken 300 A 203.0.113.1").start().await?;
    // The server gives these back in another spelling, order or split than they were written in.
    let bodies = [
        (
            "A",
            json!({"a": {"addresses": ["192.0.2.9", "192.0.2.10", "192.0.2.1"]}}),
        ),
        ("AAAA", json!({"aaaa": {"addresses": ["2001:DB8:0::01"]}})),
        (
            "TXT",
            json!({"txt": {"values": ["x".repeat(400), r#""a\b""#]}}),
        ),
        (
            "MX",
            json!({"mx": {"records": [{"preference": 1, "exchange": "MX.Example."}]}}),
        ),
    ];
    for (record_type, body) in bodies {
        let name = record_type.to_lowercase();
        w.publish(&w.site.record(&name, "WWW", record_type, body))
            .await?;
    }
    let stuck = w.site.a("taken", "192.0.2.1");
    w.kube.create(&stuck).await?;
    let conflict = "Programmed=False/ProviderConflict";
    w.kube.wait_for(&stuck, conflict).await?;
    let writes = writes_once_quiet(&w).await?.len();

    // A new serial makes the next check read and compare the whole zone.
    w.edit_by_hand("add foreign.ZONE 300 A 203.0.113.2").await?;
    let changes = w.bind.changes_logged();
    stays_quiet(&w, writes, &[]).await?;
    assert_eq!(w.bind.changes_logged(), changes);

    let mut zonewarden = w.zonewarden().await;
    assert!(zonewarden.terminate().await?.success());
    zonewarden.restart().await?;
    let applied_at_start = ["validatingwebhookconfigurations", "providers"];
    stays_quiet(&w, writes, &applied_at_start).await?;
    assert_eq!(w.bind.changes_logged(), changes);

    // The silence was not that of a controller that had stopped looking.
    w.edit_by_hand("delete www.ZONE AAAA").await?;
    w.will_answer("www", "AAAA", &["2001:db8::1"]).await
}

#[tokio::test]
async fn a_new_record_set_costs_at_most_five_writes() -> Result<()> {
    let w = World::named("five-writes").private().start().await?;
    let before = writes_once_quiet(&w).await?.len();

    w.publish(&w.site.a("www", "192.0.2.1")).await?;

    let mut writes = writes_once_quiet(&w).await?.split_off(before);
    writes.retain(|write| write.resource != "events");
    assert!((1..=5).contains(&writes.len()), "{writes:#?}");
    w.answers("www", "A", &["192.0.2.1"]).await
}
