//! What `kubectl apply` refuses on this provider, and what it says.

use anyhow::Result;
use serde_json::{Value, json};
use zonewarden_rig::Manifest;

use super::world::{World, alias, routed};
use crate::world::{address, assert_mentions};

#[tokio::test]
async fn a_zone_id_with_its_path_is_refused() -> Result<()> {
    let w = World::without_zone("zone-id", json!({})).await?;
    let refusal = w.kubectl.refusal(&w.adopting("/hostedzone/Z1")).await?;
    assert_mentions(&refusal, &["spec.adoption.hostedZoneId", "/hostedzone/Z1"]);
    Ok(())
}

#[tokio::test]
async fn what_route_53_cannot_hold_is_refused_with_the_fix() -> Result<()> {
    let w = World::start("refusals").await?;
    let alias = alias(&w.site, "app", "lb.example.net.", "Z1");
    let weighted = routed(&w.site, "app", "blue", "192.0.2.1", json!({"weight": 1}));
    let instead = |policy: Value| {
        weighted
            .with_spec(json!({"options": policy}))
            .with_spec(json!({"options": {"weight": null}}))
    };
    let cname = json!({"type": "CNAME", "a": null, "cname": {"target": "lb.example.net"}});
    let delegation = json!({"type": "NS", "a": null, "ns": {"nameServers": ["ns.example.net"]}});
    let class = |tags: Value| {
        w.site
            .class()
            .with_spec(json!({"parameters": {"tags": tags}}))
            .with(json!({"metadata": {"name": "other"}}))
    };
    for (object, words) in [
        (alias.with_spec(json!({"ttl": 60})), "remove spec.ttl"),
        (alias.with_spec(address("192.0.2.1")), "remove spec.a"),
        (
            alias.with_spec(cname.clone()),
            "an alias is an A or AAAA record",
        ),
        (
            alias.with_spec(json!({"options": {"alias": {"hostedZoneID": null}}})),
            "hostedZoneID",
        ),
        (
            alias.with_spec(json!({"options": {"alias": {"dnsName": "https://lb"}}})),
            "dnsName",
        ),
        (
            weighted.with_spec(json!({"setIdentifier": null})),
            "name this one in spec.setIdentifier",
        ),
        (
            weighted.with_spec(json!({"options": null})),
            "needs a routing policy",
        ),
        (
            weighted.with_spec(json!({"options": {"failover": "PRIMARY"}})),
            "one routing policy",
        ),
        (
            weighted.with_spec(json!({"options": {"weight": 256}})),
            "spec.options.weight",
        ),
        (
            weighted.with_spec(json!({"options": {"wieght": 1}})),
            "wieght",
        ),
        (
            weighted.with_spec(delegation),
            "a delegation cannot be routed",
        ),
        (
            instead(json!({"multiValueAnswer": true})).with_spec(cname),
            "takes no CNAME",
        ),
        (
            instead(json!({"geoLocation": {"subdivisionCode": "CA"}})),
            "names one place",
        ),
        (
            instead(json!({"geoLocation": {"continentCode": "EU", "countryCode": "DE"}})),
            "names one place",
        ),
        (class(json!({"aws:team": "a"})), "does not start with aws:"),
    ] {
        let refusal = w.kube.dry_run(&object).await.expect_err(words).to_string();
        assert_mentions(&refusal, &[words]);
    }
    Ok(())
}
