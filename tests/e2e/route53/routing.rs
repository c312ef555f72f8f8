//! Aliases and routing policies.

use anyhow::Result;
use serde_json::{Value, json};
use zonewarden_rig::Manifest;

use super::world::{CHANGE, World, alias, routed};
use crate::world::assert_mentions;

const IP: &str = "192.0.2.1";

#[tokio::test]
async fn each_policy_and_an_alias_are_written_once() -> Result<()> {
    let w = World::start("policies").await?;
    w.aws.add_health_check("check-1");
    let cases = [
        ("weighted", json!({"weight": 0}), json!({"Weight": 0})),
        (
            "latency",
            json!({"region": "eu-west-1"}),
            json!({"Region": "eu-west-1"}),
        ),
        (
            "failover",
            json!({"failover": "PRIMARY", "healthCheckID": "check-1"}),
            json!({"Failover": "PRIMARY", "HealthCheckId": "check-1"}),
        ),
        (
            "continent",
            json!({"geoLocation": {"continentCode": "EU"}}),
            json!({"GeoLocation": {"ContinentCode": "EU"}}),
        ),
        (
            "state",
            json!({"geoLocation": {"countryCode": "US", "subdivisionCode": "OR"}}),
            json!({"GeoLocation": {"CountryCode": "US", "SubdivisionCode": "OR"}}),
        ),
        (
            "multivalue",
            json!({"multiValueAnswer": true}),
            json!({"MultiValueAnswer": true}),
        ),
    ];
    let mut records: Vec<Value> = cases
        .iter()
        .map(|(name, options, _)| routed(&w.site, name, "one", IP, options.clone()))
        .collect();
    records.push(alias(&w.site, "alias", "DualStack.LB.example.net", "Z2"));
    w.kube.create_all(&records).await?;
    w.all_programmed(&records).await?;

    for (name, _, fields) in cases {
        let set = w
            .set(name, "A", &[IP])
            .with(json!({"SetIdentifier": "one"}));
        assert_eq!(w.sets_at(name)?, [set.with(fields)]);
    }
    let target = json!({
        "DNSName": "dualstack.lb.example.net.",
        "HostedZoneId": "Z2",
        "EvaluateTargetHealth": false,
    });
    let fields = json!({"TTL": null, "ResourceRecords": null, "AliasTarget": target});
    assert_eq!(w.sets_at("alias")?, [w.set("alias", "A", &[]).with(fields)]);
    w.is_at_rest().await
}

#[tokio::test]
async fn a_simple_set_becomes_weighted_and_then_latency_in_one_batch_each() -> Result<()> {
    let w = World::start("swap").await?;
    let simple = w.site.a("app", IP);
    let blue = routed(&w.site, "app", "blue", IP, json!({"weight": 100}));
    let set = w
        .set("app", "A", &[IP])
        .with(json!({"SetIdentifier": "blue"}));
    w.publish(&simple).await?;
    w.fails(&blue, "Accepted=False/RecordSetConflict").await?;

    w.aws.forget_calls();
    w.kube.remove(&simple).await?;
    w.kube.programmed(&blue).await?;
    assert_eq!(w.sets_at("app")?, [set.with(json!({"Weight": 100}))]);
    assert_eq!(w.aws.count(CHANGE), 1);

    w.edit(
        &blue,
        json!({"options": {"weight": null, "region": "us-east-1"}}),
    )
    .await?;
    assert_eq!(
        w.sets_at("app")?,
        [set.with(json!({"Region": "us-east-1"}))]
    );
    assert_eq!(w.aws.count(CHANGE), 2);
    Ok(())
}

#[tokio::test]
async fn what_route_53_takes_only_together_goes_together() -> Result<()> {
    let w = World::start("together").await?;
    let pair = ["blue", "green"].map(|id| routed(&w.site, "app", id, IP, json!({"weight": 1})));
    w.kube.create_all(&pair).await?;
    w.all_programmed(&pair).await?;

    w.kube.patch_spec(&pair[0], json!({"ttl": 60})).await?;
    w.kube
        .wait_for(&pair[0], "Programmed=False/ProviderInvalidRequest")
        .await?;
    w.kube.patch_spec(&pair[1], json!({"ttl": 60})).await?;
    w.all_programmed(&pair).await?;
    let ttls: Vec<Value> = w
        .sets_at("app")?
        .iter()
        .map(|set| set["TTL"].clone())
        .collect();
    assert_eq!(ttls, [60, 60]);
    Ok(())
}

#[tokio::test]
async fn a_foreign_set_of_another_policy_is_neither_joined_nor_adopted() -> Result<()> {
    let w = World::start("other-policy").await?;
    let routing = json!({
        "SetIdentifier": "near",
        "GeoProximityLocation": {"AWSRegion": "eu-west-1", "Bias": -5},
    });
    let foreign = w.set("app", "A", &[IP]).with(routing);
    w.aws.put(&w.zone, &foreign)?;
    w.is_at_rest().await?;

    let weighted = |id| routed(&w.site, "app", id, IP, json!({"weight": 1}));
    let adopting = weighted("near").with_spec(json!({"adoption": {"enabled": true}}));
    let message = w
        .fails(&adopting, "Programmed=False/ExternalResourceMismatch")
        .await?;
    assert_mentions(&message, &["geoproximity"]);
    w.fails(&weighted("blue"), "Programmed=False/ProviderConflict")
        .await?;
    assert_eq!(w.sets_at("app")?, [foreign]);
    Ok(())
}

#[tokio::test]
async fn an_alias_waits_for_its_target_and_needs_no_edit() -> Result<()> {
    let w = World::start("late-target").await?;
    let early = alias(&w.site, "app", &w.site.fqdn("lb"), &w.zone);
    let message = w
        .fails(&early, "Programmed=False/ProviderInvalidRequest")
        .await?;
    assert_mentions(&message, &["that target was not found"]);

    w.publish(&w.site.a("lb", IP)).await?;
    w.kube.programmed(&early).await?;
    assert_eq!(
        w.sets_at("app")?[0]["AliasTarget"]["DNSName"],
        w.site.fqdn("lb") + "."
    );
    Ok(())
}
