//! What `kubectl apply` says to a bad manifest, and the webhook to a bad request.

use anyhow::Result;
use serde_json::{Value, json};
use zonewarden_rig::{Manifest, review};

use crate::world::{World, address, assert_mentions, renamed};

#[tokio::test]
async fn a_denial_lists_every_fault_with_its_field_and_value() -> Result<()> {
    let w = World::named("many-faults").start().await?;
    let spec = json!({
        "a": {"addresses": ["192.0.2.300", "2001:db8::1"]},
        "adoption": {"enabled": "please"},
    });
    let record = w.site.record("faulty", "under_score", "A", spec);

    let denial = w.kubectl.refusal(&record).await?;

    assert_mentions(&denial, &["spec.name", "under_score"]);
    assert_mentions(&denial, &["spec.a.addresses[0]", "192.0.2.300"]);
    assert_mentions(&denial, &["spec.a.addresses[1]", "2001:db8::1"]);
    assert_mentions(&denial, &["spec.adoption.enabled", "please"]);
    assert_eq!(w.kube.find(&record).await?, None);
    w.answers("under_score", "A", &[]).await
}

#[tokio::test]
async fn an_absolute_name_is_refused_with_the_relative_one() -> Result<()> {
    let w = World::named("absolute").start().await?;
    for name in ["shop.absolute.test", "shop.absolute.test."] {
        let record = w.site.record("record", name, "A", address("192.0.2.1"));
        let denial = w.kubectl.refusal(&record).await?;
        assert_mentions(&denial, &["spec.name", name]);
        assert_mentions(&denial.replace("shop.absolute", ""), &["shop"]);
    }
    w.answers("shop", "A", &[]).await
}

#[tokio::test]
async fn fixed_fields_cannot_be_edited() -> Result<()> {
    let w = World::named("fixed").start().await?;
    let (record, zone, class) = (w.site.a("www", "192.0.2.1"), w.site.zone(), w.site.class());
    w.kubectl.apply(&[&record]).await?;
    w.kube.programmed(&record).await?;
    let other_provider = json!({"provider": {"name": "other.example.com"}});
    let other_type = json!({"type": "AAAA", "a": null, "aaaa": {"addresses": ["2001:db8::1"]}});
    let edits = [
        (&record, "name", json!({"name": "web"})),
        (&record, "type", other_type),
        (&record, "zoneRef", json!({"zoneRef": {"name": "other"}})),
        (&record, "setIdentifier", json!({"setIdentifier": "blue"})),
        (&record, "provider", other_provider.clone()),
        (&zone, "domainName", json!({"domainName": "other.test"})),
        (
            &zone,
            "zoneClassRef",
            json!({"zoneClassRef": {"name": "b"}}),
        ),
        (&zone, "provider", other_provider.clone()),
        (
            &class,
            "controllerName",
            json!({"controllerName": "a.test/b"}),
        ),
        (&class, "provider", other_provider),
    ];

    for (object, field, edit) in edits {
        let denial = w.kubectl.refusal(&object.with_spec(edit)).await?;
        assert_mentions(&denial, &[&format!("spec.{field}")]);
    }

    w.answers("web", "A", &[]).await?;
    w.answers("www", "A", &["192.0.2.1"]).await
}

#[tokio::test]
async fn an_unknown_provider_or_version_is_refused() -> Result<()> {
    let w = World::named("unknown-provider").start().await?;
    let zone = renamed("second", &w.site.zone());
    for (field, value) in [("name", "nobody.example.com"), ("version", "v9")] {
        let zone = zone.with_spec(json!({"provider": {field: value}}));
        assert_mentions(&w.kubectl.refusal(&zone).await?, &["spec.provider", value]);
    }
    Ok(())
}

#[tokio::test]
async fn a_malformed_or_oversized_review_gets_a_4xx() -> Result<()> {
    let w = World::named("bad-reviews").start().await?;
    let webhook = w.zonewarden().await.webhook(&w.kube).await?;
    let good = review(&w.site.a("www", "192.0.2.1"));
    let text = good.to_string();
    let malformed = [
        String::new(),
        "not JSON".to_owned(),
        text[..text.len() / 2].to_owned(),
        good.with(json!({"request": null})).to_string(),
        "[".repeat(100_000),
    ];

    for body in malformed {
        let (status, answer) = webhook.post(body.clone()).await?;
        assert!(
            (400..500).contains(&status),
            "{status} {answer} for {body:.80}"
        );
    }
    // Trailing spaces leave it valid, so only its size can be the reason.
    let oversized = format!("{text}{}", " ".repeat(8 << 20));
    assert_eq!(webhook.post(oversized).await?.0, 413);

    let (status, answer) = webhook.post(text).await?;
    let answer: Value = serde_json::from_str(&answer)?;
    assert_eq!(status, 200);
    assert_eq!(answer["response"]["uid"], good["request"]["uid"]);
    assert_eq!(answer["response"]["allowed"], true, "{answer}");
    Ok(())
}
