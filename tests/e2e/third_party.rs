//! A Provider that Zonewarden knows nothing about. The tests play its controller.

use anyhow::Result;
use serde_json::{Value, json};
use zonewarden_rig::{Manifest, namespace, parse_yaml};

use crate::world::{World, assert_mentions, renamed};

/// A world whose class uses this version of its own copy of the Provider.
async fn acme(name: &str, version: &str, parameters: Value) -> Result<World> {
    let mut w = World::named(name).empty().await?;
    w.site.provider = format!("{name}.example.com");
    w.site.version = version.to_owned();
    let provider = parse_yaml(include_str!("fixtures/provider.yaml"))?;
    let provider = renamed(&w.site.provider, &provider[0]);
    let class = w.site.class().with_spec(json!({"parameters": parameters}));
    w.kubectl
        .apply(&[&provider, &namespace(name), &class])
        .await?;
    Ok(w)
}

fn condition(object: &Value, condition_type: &str, status: &str, reason: &str) -> Value {
    json!({
        "type": condition_type,
        "status": status,
        "reason": reason,
        "message": "",
        "observedGeneration": object["metadata"]["generation"],
        "lastTransitionTime": "2026-01-01T00:00:00Z",
    })
}

fn programmed_zone(unit: &Value) -> Value {
    json!({
        "observedGeneration": unit["metadata"]["generation"],
        "zone": {
            "conditions": [
                condition(unit, "Accepted", "True", "Accepted"),
                condition(unit, "Programmed", "True", "Programmed"),
            ],
            "nameServers": ["ns1.acme.example"],
            "provider": {"data": {"region": "north"}},
        },
    })
}

fn programmed_record(entry: &Value, data: Value) -> Value {
    let data = json!({"message": data.to_string()});
    json!({"conditions": [
        condition(entry, "Ready", "True", "Programmed"),
        condition(entry, "ProviderData", "True", "Reported").with(data),
    ]})
}

fn failed_record(entry: &Value, reason: &str) -> Value {
    json!({"conditions": [
        condition(entry, "Ready", "False", "Failed"),
        condition(entry, "Programmed", "False", reason),
    ]})
}

/// Creates the Zone, reports it programmed, and returns its ZoneUnit.
async fn serve(w: &World, zone: &Value) -> Result<Value> {
    w.kubectl.apply(&[zone]).await?;
    let unit = w.site.zone_unit();
    let unit = w.kube.wait_until(&unit, "created", |_| true).await?;
    w.kube.patch_status(&unit, programmed_zone(&unit)).await?;
    w.kube.programmed(zone).await?;
    Ok(unit)
}

#[tokio::test]
async fn an_adoption_that_fits_one_version_is_refused_under_the_other() -> Result<()> {
    let (number, string) = (json!(42), json!("z-42"));
    for (version, fits, misfits) in [("v1", &string, &number), ("v1beta1", &number, &string)] {
        let w = acme(&format!("acme-{version}"), version, json!({})).await?;
        let zone = |id| w.site.zone().with_spec(json!({"adoption": {"zoneId": id}}));

        let denial = w.kubectl.refusal(&zone(misfits)).await?;
        assert_mentions(&denial, &["spec.adoption.zoneId", "42"]);

        let warnings = w.kubectl.apply(&[&zone(fits)]).await?.stderr;
        let deprecated = version == "v1beta1";
        assert_eq!(warnings.contains("deprecated"), deprecated, "{warnings}");
    }
    Ok(())
}

#[tokio::test]
async fn the_providers_own_rules_and_types_are_enforced() -> Result<()> {
    let w = acme("acme-rules", "v1", json!({})).await?;
    serve(&w, &w.site.zone()).await?;
    let record = w.site.a("www", "192.0.2.1");
    let cname = json!({"type": "CNAME", "a": null, "cname": {"target": "example.net"}});
    let faults = [
        (json!({"ttl": 90}), "Acme counts a TTL in whole minutes"),
        (
            json!({"options": {"weight": "heavy"}}),
            "spec.options.weight",
        ),
        (json!({"adoption": {"id": "r-7"}}), "spec.adoption"),
        (cname, "spec.type"),
    ];

    for (fault, expected) in faults {
        let denial = w.kubectl.refusal(&record.with_spec(fault)).await?;
        assert_mentions(&denial, &[expected]);
    }

    w.kubectl.apply(&[&record]).await.map(drop)
}

#[tokio::test]
async fn its_controller_sees_storage_form_and_its_status_reaches_the_user() -> Result<()> {
    let w = acme("acme-flow", "v1beta1", json!({"tier": "gold"})).await?;
    let zone = w.site.zone().with_spec(json!({"adoption": {"zoneId": 42}}));

    let spec = serve(&w, &zone).await?["spec"].take();
    assert_eq!(spec["provider"]["version"], "v1");
    assert_eq!(spec["controllerName"], "acme-flow.example.com/controller");
    assert_eq!(spec["zone"]["adoption"], json!({"zoneId": "z-42"}));
    let with_default = json!({"plan": "gold", "replicas": 2});
    assert_eq!(spec["zone"]["parameters"], with_default);
    let status = w.kube.get(&zone).await?["status"].take();
    assert_eq!(status["nameServers"], json!(["ns1.acme.example"]));
    assert_eq!(status["provider"]["data"], json!({"region": "north"}));

    let payloads = json!({"options": {"priority": 7}, "adoption": {"id": "r-7"}});
    let record = w.site.a("www", "192.0.2.1").with_spec(payloads);
    w.kubectl.apply(&[&record]).await?;
    let entry = w.entry("www").await?;
    let endpoint = &entry["spec"]["endpoint"];
    let payload = |name| serde_json::from_str::<Value>(endpoint["labels"].text(name));
    assert_eq!(payload("/options")?, json!({"weight": 7}));
    assert_eq!(payload("/adoption")?, json!({"recordId": "r-7"}));
    assert_eq!(endpoint["labels"]["resource"], "recordset/acme-flow/www");
    assert_eq!(endpoint["labels"]["zone"], "acme-flow/main");
    assert_eq!(endpoint["recordType"], "A");
    assert_eq!(endpoint["recordTTL"], 300);
    assert_eq!(endpoint["targets"], json!(["192.0.2.1"]));

    let failed = failed_record(&entry, "QuotaExceeded");
    w.kube.patch_status(&entry, failed).await?;
    let over_quota = "Programmed=False/QuotaExceeded";
    w.kube.wait_for(&record, over_quota).await?;

    let data = json!({"recordId": "r-7"});
    let programmed = programmed_record(&entry, data.clone());
    w.kube.patch_status(&entry, programmed).await?;
    let live = w.kube.programmed(&record).await?;
    assert_eq!(live["status"]["provider"]["data"], data);
    Ok(())
}

#[tokio::test]
async fn a_deletion_is_an_order_that_waits_for_its_controller() -> Result<()> {
    let w = acme("acme-delete", "v1", json!({})).await?;
    let (zone, record) = (w.site.zone(), w.site.a("www", "192.0.2.1"));
    let unit = serve(&w, &zone).await?;
    w.kube.create(&record).await?;
    let entry = w.entry("www").await?;
    let programmed = |entry: &Value| programmed_record(entry, json!({}));
    w.kube.patch_status(&entry, programmed(&entry)).await?;
    w.kube.programmed(&record).await?;

    w.kube.delete(&record).await?;
    let ordered = |entry: &Value| entry.text("/spec/endpoint/labels/order") == "delete";
    let entry = w.kube.wait_until(&entry, "the order", ordered).await?;
    assert!(w.kube.find(&record).await?.is_some());
    w.kube.patch_status(&entry, programmed(&entry)).await?;
    w.kube.gone(&record).await?;
    w.ledger_empties().await?;

    w.kube.delete(&zone).await?;
    let requested = |unit: &Value| unit["spec"]["zone"]["deletionRequested"] == true;
    let unit = w.kube.wait_until(&unit, "the request", requested).await?;
    assert!(w.kube.find(&zone).await?.is_some());
    let released = json!({"conditions": [condition(&unit, "Released", "True", "Released")]});
    let released = programmed_zone(&unit).with(released);
    w.kube.patch_status(&unit, released).await?;
    w.kube.gone(&zone).await?;
    w.kube.gone(&unit).await
}

#[tokio::test]
async fn status_that_breaks_the_providers_contract_is_refused() -> Result<()> {
    let w = acme("acme-status", "v1", json!({})).await?;
    let unit = serve(&w, &w.site.zone()).await?;
    w.kube.create(&w.site.a("www", "192.0.2.1")).await?;
    let entry = w.entry("www").await?;
    let bad_data = json!({"zone": {"provider": {"data": {"region": 5}}}});
    let made_up = condition(&unit, "Programmed", "False", "MadeUp");
    let faults = [
        (&unit, bad_data, "status.zone.provider.data.region"),
        (&unit, json!({"zone": {"conditions": [made_up]}}), "MadeUp"),
        (
            &entry,
            programmed_record(&entry, json!({"recordId": 5})),
            "recordId",
        ),
        (&entry, failed_record(&entry, "MadeUp"), "MadeUp"),
    ];

    for (object, status, expected) in faults {
        let written = w.kube.patch_status(object, status).await;
        let denial = written.expect_err("bad status was stored").to_string();
        assert_mentions(&denial, &["denied the request", expected]);
    }
    Ok(())
}
