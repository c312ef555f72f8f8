//! The limits of a batch, and one bad record in it.

use anyhow::Result;
use serde_json::{Value, json};
use zonewarden_rig::{Manifest, route53::values};

use super::world::{CHANGE, World};
use crate::world::assert_mentions;

#[tokio::test]
async fn batches_keep_within_1000_values_and_32000_characters() -> Result<()> {
    let w = World::start("limits").await?;
    let pools = |network: &str| -> Vec<Value> {
        let addresses: Vec<_> = (0..12).map(|n| format!("{network}.{n}")).collect();
        let pool = |n| {
            w.site
                .a(&format!("pool-{n}"), "")
                .with_spec(json!({"a": {"addresses": addresses}}))
        };
        (0..90).map(pool).collect()
    };
    let text = |n| {
        let name = format!("text-{n}");
        w.site.record(
            &name,
            &name,
            "TXT",
            json!({"txt": {"values": ["\"".repeat(1900)]}}),
        )
    };
    let records: Vec<Value> = pools("192.0.2")
        .into_iter()
        .chain((0..12).map(text))
        .collect();
    w.apply_at_once(&records).await?;
    w.all_programmed(&records).await?;

    let before = w.aws.count(CHANGE);
    w.apply_at_once(&pools("198.51.100")).await?;
    w.all_programmed(&records).await?;
    let calls = w.aws.calls_of(CHANGE);
    assert!(calls.len() - before >= 3);
    assert!(calls.iter().all(|call| call.error.is_none()));
    let sets = w.aws.sets(&w.zone)?;
    let moved = sets
        .iter()
        .flat_map(values)
        .filter(|value| value.starts_with("198.51.100."));
    assert_eq!((sets.len(), moved.count()), (2 + 90 + 12, 90 * 12));
    Ok(())
}

#[tokio::test]
async fn a_refused_or_forbidden_record_fails_alone() -> Result<()> {
    let w = World::start("one-bad").await?;
    w.aws.forbid("forbidden.");
    let good: Vec<Value> = (0..20)
        .map(|n| w.site.a(&format!("good-{n}"), "192.0.2.1"))
        .collect();
    let [forbidden, shadowed, unchecked] =
        ["forbidden", "shadowed", "unchecked"].map(|name| w.site.a(name, "192.0.2.1"));
    let unchecked = unchecked.with_spec(json!({"options": {"healthCheckID": "no-such-check"}}));
    let foreign = w.set("shadowed", "CNAME", &["elsewhere.example.net."]);
    w.aws.put(&w.zone, &foreign)?;
    let bad = [
        (forbidden, "ProviderAccessDenied", "for this record"),
        (shadowed, "ProviderConflict", "CNAME"),
        (unchecked, "ProviderInvalidRequest", "no-such-check"),
    ];
    let all: Vec<Value> = good
        .iter()
        .chain(bad.iter().map(|case| &case.0))
        .cloned()
        .collect();
    w.apply_at_once(&all).await?;

    for record in &good {
        w.kube.programmed(record).await?;
    }
    for (record, reason, words) in &bad {
        let message = w
            .fails(record, &format!("Programmed=False/{reason}"))
            .await?;
        assert_mentions(&message, &[words]);
        assert!(!message.contains("request-"), "{message}");
    }
    assert_eq!(w.aws.sets(&w.zone)?.len(), 2 + good.len() + 1);
    assert_eq!(w.sets_at("shadowed")?, [foreign]);
    w.kube.programmed(&w.site.zone()).await.map(drop)
}

#[tokio::test]
async fn a_denial_of_every_change_shows_on_the_records_and_ends_with_no_edit() -> Result<()> {
    let w = World::start("denied").await?;
    w.aws.forbid("");
    let records: Vec<Value> = (0..40)
        .map(|n| w.site.a(&format!("host-{n}"), "192.0.2.1"))
        .collect();
    w.apply_at_once(&records).await?;
    for record in &records {
        w.kube
            .wait_for(record, "Programmed=False/ProviderAccessDenied")
            .await?;
    }
    w.kube.programmed(&w.site.zone()).await?;

    w.aws.heal();
    w.all_programmed(&records).await?;
    w.kube.programmed(&w.site.zone()).await?;
    assert_eq!(w.aws.sets(&w.zone)?.len(), 2 + records.len());
    Ok(())
}
