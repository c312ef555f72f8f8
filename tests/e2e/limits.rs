//! What lies past a stated limit is refused with the cause, by a process whose memory is capped.

use anyhow::Result;
use futures::future::try_join_all;
use serde_json::{Value, json};
use zonewarden_rig::{API_VERSION, Manifest, object, review};

use crate::world::{World, assert_mentions};

const MEMORY: u64 = 512 << 20;

fn provider(name: &str, record_set: Value) -> Value {
    let record_set = json!({"supportedTypes": ["TXT"]}).with(record_set);
    object(API_VERSION, "Provider", "", name).with_spec(json!({
        "display": {"name": "Costly"},
        "versions": [{"name": "v1", "served": true, "storage": true, "recordSet": record_set}],
    }))
}

#[tokio::test]
async fn each_limit_is_refused_within_512_mib() -> Result<()> {
    let w = World::named("limits").private().start().await?;
    let zonewarden = w.zonewarden().await;
    zonewarden.process().cap_memory(MEMORY)?;
    let webhook = zonewarden.webhook(&w.kube).await?;

    let texts = |count: usize| json!({"txt": {"values": Vec::from_iter((0..count).map(|n| n.to_string()))}});
    let txt = |spec| w.site.record("big", "big", "TXT", spec);
    let zone = |rules: usize, patterns: usize, pattern: &str| {
        let records = vec![json!({"name": {"pattern": pattern}, "types": ["A"]}); patterns];
        let rule =
            json!({"namespaces": {"selector": {"matchLabels": {"a": "b"}}}, "records": records});
        w.site
            .zone()
            .with_spec(json!({"allowedRecordSets": vec![rule; rules]}))
    };
    let deep = (0..40).fold(
        json!({"type": "string"}),
        |inner, _| json!({"type": "array", "items": inner}),
    );
    let deep = json!({"type": "object", "properties": {"deep": deep}});
    let cubic = "self.spec.txt.values.all(a, self.spec.txt.values.all(b, self.spec.txt.values.all(c, a + b != c + 'x')))";
    let costly = provider(
        "costly.example.com",
        json!({"validationRules": [{"rule": cubic}]}),
    );
    w.kube.create(&costly).await?;
    let under_costly =
        json!({"zoneRef": {"name": "none"}, "provider": {"name": costly.name(), "version": "v1"}});

    let cases = [
        (txt(texts(1001)), "1000"),
        (txt(texts(200_000)), "1000"),
        (
            txt(json!({"txt": {"values": ["x".repeat(2 << 20)]}})),
            "4000",
        ),
        (
            txt(texts(1).with(json!({"options": {"zeros": vec![0; 1 << 20]}}))),
            "spec.options",
        ),
        (zone(2001, 1, "a"), "2000 or fewer"),
        (zone(1, 2001, "a"), "2000 or fewer"),
        (zone(1, 1, &"a".repeat(5000)), "4096 bytes"),
        (zone(1, 1, "((a{1000}){1000}){1000}"), "too complex"),
        (zone(1, 2000, "([a-z]{50}){50}"), "too complex"),
        (
            provider(
                "deep.example.com",
                json!({"schemas": {"options": {"openAPIV3Schema": deep}}}),
            ),
            "32",
        ),
        (txt(texts(1000).with(under_costly)), "cost limit"),
    ];
    for (object, cause) in cases {
        let (status, answer) = webhook.post(review(&object).to_string()).await?;
        assert_eq!(status, 200, "{answer}");
        assert_mentions(&answer, &[r#""allowed":false"#, cause]);
    }

    // Together these are larger than the cap. Those that wait too long for a turn are sent away.
    let body = format!(
        "{}{}",
        " ".repeat((8 << 20) - 4096),
        review(&w.site.a("www", "192.0.2.1"))
    );
    let body = axum::body::Bytes::from(body);
    let flood = (0..80).map(|_| async { anyhow::Ok(webhook.post(body.clone()).await.ok()) });
    let answers = try_join_all(flood).await?;
    assert!(answers.iter().flatten().any(|(status, _)| *status == 200));

    w.publish(&w.site.a("www", "192.0.2.1")).await?;
    w.answers("www", "A", &["192.0.2.1"]).await
}
