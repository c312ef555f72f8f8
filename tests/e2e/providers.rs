//! Provider objects themselves.

use anyhow::Result;
use serde_json::{Value, json};
use zonewarden_rig::{API_VERSION, Manifest, Scratch, object};

use crate::world::{World, assert_mentions};

fn provider_with(record_set: Value) -> Value {
    let record_set = json!({"supportedTypes": ["A"]}).with(record_set);
    object(API_VERSION, "Provider", "", "broken.example.com").with_spec(json!({
        "display": {"name": "Broken"},
        "versions": [{"name": "v1", "served": true, "storage": true, "recordSet": record_set}],
    }))
}

#[tokio::test]
async fn a_schema_that_reaches_outside_itself_or_does_not_compile_is_refused() -> Result<()> {
    let w = World::named("bad-schemas").empty().await?;
    // A good schema, so that only a refusal to read it can explain the denial.
    let dir = Scratch::new("schema")?;
    let file = dir.write("schema.json", r#"{"type": "string"}"#)?;
    let with_property = |property: Value| {
        let schema = json!({"type": "object", "properties": {"id": property}});
        provider_with(json!({"schemas": {"options": {"openAPIV3Schema": schema}}}))
    };
    let bad = [
        json!({"$ref": format!("file://{file}")}),
        json!({"$ref": "#/properties/id"}),
        json!({"type": "string", "pattern": "(unclosed"}),
    ];

    for property in bad {
        let denial = w.kubectl.refusal(&with_property(property)).await?;
        let path = "spec.versions[0].recordSet.schemas.options.openAPIV3Schema";
        assert_mentions(&denial, &[path]);
    }

    let good = with_property(json!({"type": "string"}));
    w.kube.dry_run(&good).await.map(drop)
}

#[tokio::test]
async fn a_rule_that_cannot_run_is_refused() -> Result<()> {
    let w = World::named("bad-rules").empty().await?;
    let with_rule =
        |rule: &str| provider_with(json!({"validationRules": [{"rule": "true"}, {"rule": rule}]}));
    let path = "spec.versions[0].recordSet.validationRules[1].rule";
    let too_deep = format!("{}true{}", "(".repeat(500), ")".repeat(500));

    for rule in ["self.spec.ttl >", "'not a boolean'", &too_deep] {
        assert_mentions(&w.kubectl.refusal(&with_rule(rule)).await?, &[path]);
    }
    let unknown = with_rule("isFancy(self.spec.name)");
    assert_mentions(&w.kubectl.refusal(&unknown).await?, &[path, "isFancy"]);

    let good = with_rule("self.spec.ttl > 1");
    w.kube.dry_run(&good).await.map(drop)
}

#[tokio::test]
async fn a_built_in_provider_returns_after_an_edit_or_a_deletion() -> Result<()> {
    let w = World::named("built-in").private().start().await?;
    let record = w.site.a("www", "192.0.2.1");
    w.publish(&record).await?;
    let serial = w.serial().await?;
    let provider = object(API_VERSION, "Provider", "", &w.site.provider);
    let original = w.kube.get(&provider).await?;
    let restored = |live: &Value| live["spec"] == original["spec"];

    let logo = json!({"url": "https://logo.invalid/edited.svg"});
    let edit = json!({"display": {"name": "Edited", "logo": logo}});
    let edited = w.kube.patch_spec(&provider, edit).await?;
    assert!(!restored(&edited));
    w.kube.wait_until(&provider, "reverted", restored).await?;

    w.kube.delete(&provider).await?;
    w.kube.wait_until(&provider, "restored", restored).await?;

    w.kube.programmed(&record).await?;
    assert_eq!(w.serial().await?, serial);
    w.answers("www", "A", &["192.0.2.1"]).await
}
