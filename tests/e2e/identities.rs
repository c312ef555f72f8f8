//! Credentials: missing, wrong, rotated, and pointed at another server.

use anyhow::Result;
use serde_json::json;
use zonewarden_rig::{Bind, Manifest, TsigKey, object};

use crate::world::World;

#[tokio::test]
async fn an_identity_says_why_it_is_not_ready_and_recovers_by_itself() -> Result<()> {
    let setup = World::named("identity").bind(|bind| bind.algorithm("hmac-sha512"));
    let w = setup.empty().await?;
    let [namespace, secret, identity, class] = w.site.platform(&w.bind);
    let (zone, record) = (w.site.zone(), w.site.a("www", "192.0.2.1"));

    w.kubectl
        .apply(&[&namespace, &identity, &class, &zone, &record])
        .await?;
    let no_secret = "Ready=False/SecretNotFound";
    w.kube.wait_for(&identity, no_secret).await?;
    let not_ready = "Programmed=False/ProviderIdentityNotReady";
    w.kube.wait_for(&zone, not_ready).await?;
    w.answers("www", "A", &[]).await?;

    w.kube.create(&secret).await?;
    w.kube.wait_for(&identity, "Accepted=True").await?;
    w.kube.wait_for(&identity, "Ready=True").await?;
    w.kube.programmed(&record).await?;
    w.answers("www", "A", &["192.0.2.1"]).await
}

#[tokio::test]
async fn a_rotated_secret_is_noticed_and_no_key_is_ever_shown() -> Result<()> {
    let setup = World::named("rotation").checking_every_second();
    let mut w = setup.start().await?;
    let (identity, zone) = (w.identity(), w.site.zone());
    let (before, during) = (
        w.site.a("before", "192.0.2.1"),
        w.site.a("during", "192.0.2.2"),
    );
    w.publish(&before).await?;
    let first = w.bind.key().clone();
    let wrong = TsigKey::generate("hmac-sha256");
    let garbled = TsigKey {
        secret: "this is not base64, but it is secret".to_owned(),
        ..wrong.clone()
    };
    let mut shown = String::new();

    for bad in [&garbled, &wrong] {
        w.kube.apply(&w.site.tsig_secret(bad)).await?;
        w.kube.wait_for(&identity, "Ready=False").await?;
        let not_ready = "Programmed=False/ProviderIdentityNotReady";
        w.kube.wait_for(&zone, not_ready).await?;
        w.kube.apply(&during).await?;
        shown += &everything_shown(&w).await?;
        w.answers("before", "A", &["192.0.2.1"]).await?;

        w.bind.rotate_key().await?;
        w.kube.apply(&w.site.tsig_secret(w.bind.key())).await?;
        w.kube.wait_for(&identity, "Ready=True").await?;
        w.kube.programmed(&zone).await?;
        w.kube.programmed(&during).await?;
        w.answers("during", "A", &["192.0.2.2"]).await?;
        w.kube.remove(&during).await?;
    }

    shown += &everything_shown(&w).await?;
    for key in [&first, &wrong, &garbled, w.bind.key()] {
        assert!(!shown.contains(&key.secret), "{key:?} shows in: {shown}");
    }
    w.answers("during", "A", &[]).await
}

/// All that someone who cannot read Secrets might see.
async fn everything_shown(w: &World) -> Result<String> {
    let zonewarden = w.zonewarden().await;
    let mut shown = zonewarden.process().log();
    // Any status will do: an error carries the body too.
    shown += &format!("{:?}", zonewarden.get("/metrics").await);
    let kinds = [
        w.identity(),
        w.site.class(),
        w.site.zone(),
        w.site.zone_unit(),
        w.site.a("any", "192.0.2.1"),
        w.site.ledger(),
        object("v1", "Event", "", ""),
    ];
    for kind in kinds {
        shown += &json!(w.kube.list(&kind).await?).to_string();
    }
    Ok(shown)
}

#[tokio::test]
async fn an_identity_pointed_at_another_server_overwrites_nothing_there() -> Result<()> {
    let w = World::named("repointed").start().await?;
    let records = [
        w.site.a("differs", "192.0.2.1"),
        w.site.a("equal", "192.0.2.2"),
    ];
    for record in &records {
        w.publish(record).await?;
    }
    let theirs = "differs 300 A 203.0.113.1\nequal 300 A 192.0.2.2";
    let other = Bind::builder().key(w.bind.key());
    let other = other.zone(&w.site.domain, theirs).start().await?;

    let server = json!({"server": other.address().to_string()});
    w.kube.apply(&w.identity().with_spec(server)).await?;

    for record in &records {
        let conflict = "Programmed=False/ProviderConflict";
        w.kube.wait_for(record, conflict).await?;
        w.kube.remove(record).await?;
    }
    assert_eq!(other.changes_logged(), 0);
    let name = w.site.fqdn("differs");
    other.dns().expect(&name, "A", &["203.0.113.1"]).await
}
