//! Sources meet the same grants and the same rivals as RecordSets.

use anyhow::Result;
use serde_json::json;
use zonewarden_rig::{Manifest, Prober};

use super::objects::{Objects, behind};
use super::world::shared;
use crate::world::{assert_mentions, moved_to};

const NOT_ALLOWED: &str = "Warning/NotAllowedByZone";
const CONFLICT: &str = "Warning/RecordSetConflict";

#[tokio::test]
async fn no_kind_of_source_publishes_outside_its_grant() -> Result<()> {
    let w = shared("confined").await?.start().await?;
    let (tenant, stranger) = (w.tenant("a").await?, w.tenant("b").await?);
    w.grant(&[(&tenant, r"[a-z]+\.a")]).await?;
    let ingress = w.ingress("web", &["www.a", "x.b", "*"], "192.0.2.1");
    let ingress = moved_to(&tenant, &behind(&["192.0.2.1", "2001:db8::1"], &ingress));
    let service = moved_to(&tenant, &w.load_balancer("service", &["192.0.2.1"]));
    let gateway = moved_to(&tenant, &w.gateway("edge", "192.0.2.1"));
    let route = moved_to(&tenant, &w.http_route("route", &gateway));
    let endpoint = w.dns_endpoint("mail", &[("mail.a", "MX", "10 mx.example.net")]);
    let endpoint = moved_to(&tenant, &endpoint);
    let ungranted = moved_to(&stranger, &w.ingress("web", &["app.a"], "192.0.2.2"));
    for object in [&ingress, &service, &gateway, &route, &endpoint, &ungranted] {
        w.kube.put(object).await?;
    }
    for (object, part) in [
        (&ingress, "x.b.confined.test"),
        (&ingress, "*.confined.test"),
        (&ingress, "type AAAA"),
        (&service, "service.confined.test"),
        (&route, "route.confined.test"),
        (&endpoint, "type MX"),
        (&ungranted, &stranger),
    ] {
        w.told(object, NOT_ALLOWED, part).await?;
    }
    w.will_answer("www.a", "A", &["192.0.2.1"]).await?;
    let zone = w.bind.dump(&w.site.domain).await?;
    assert_eq!(zone.len(), 2, "more than the NS and one A: {zone:#?}");

    // A withdrawn grant freezes the record until its object goes.
    w.grant(&[(&stranger, r"app\.a")]).await?;
    w.will_answer("app.a", "A", &["192.0.2.2"]).await?;
    w.kube.put(&behind(&["192.0.2.9"], &ingress)).await?;
    w.outlast_deletions().await?;
    w.answers("www.a", "A", &["192.0.2.1"]).await?;
    w.kube.delete(&ingress).await?;
    w.will_answer("www.a", "A", &[]).await
}

#[tokio::test]
async fn targets_merge_within_a_namespace_and_across_them_only_under_sources_all() -> Result<()> {
    let w = shared("merged").await?.start().await?;
    let (a, b) = (w.tenant("a").await?, w.tenant("b").await?);
    w.grant(&[(&a, "app"), (&b, "app")]).await?;
    let ingress = moved_to(&a, &w.ingress("app", &["app"], "192.0.2.1"));
    let service = moved_to(&a, &w.load_balancer("app", &["192.0.2.2"]));
    w.kube.put(&ingress).await?;
    w.kube.put(&service).await?;
    w.will_answer("app", "A", &["192.0.2.1", "192.0.2.2"])
        .await?;
    let prober = Prober::start(w.dns, &w.site.fqdn("app")).await?;

    let rival = moved_to(&b, &w.ingress("app", &["app", "free"], "198.51.100.1"));
    w.kube.put(&rival).await?;
    w.told(&rival, CONFLICT, "app.merged.test").await?;
    w.answers("app", "A", &["192.0.2.1", "192.0.2.2"]).await?;
    w.kube.delete(&ingress).await?;
    w.will_answer("app", "A", &["192.0.2.2"]).await?;
    w.kube.delete(&service).await?;
    w.will_answer("app", "A", &["198.51.100.1"]).await?;

    w.kube.put(&ingress).await?;
    w.told(&ingress, CONFLICT, "app.merged.test").await?;
    w.answers("free", "A", &[]).await?;
    w.open_zone().await?;
    w.will_answer("app", "A", &["192.0.2.1", "198.51.100.1"])
        .await?;
    w.will_answer("free", "A", &["198.51.100.1"]).await?;
    let record = moved_to(&b, &w.site.a("other", "192.0.2.1"));
    assert_mentions(&w.kubectl.refusal(&record).await?, &["granted"]);
    prober.finish().await
}

#[tokio::test]
async fn a_record_set_and_an_ingress_take_turns_on_one_name() -> Result<()> {
    let w = shared("turns").await?.start().await?;
    let record = w.site.a("app", "192.0.2.1");
    w.publish(&record).await?;
    let prober = Prober::start(w.dns, &w.site.fqdn("app")).await?;
    let ingress = w.ingress("app", &["app"], "192.0.2.2");
    w.kube.put(&ingress).await?;
    w.told(&ingress, CONFLICT, "app.turns.test").await?;
    w.answers("app", "A", &["192.0.2.1"]).await?;

    w.kube.remove(&record).await?;
    w.will_answer("app", "A", &["192.0.2.2"]).await?;
    w.kube.create(&record).await?;
    let waiting = "Accepted=False/RecordSetConflict";
    w.kube.wait_for(&record, waiting).await?;
    w.answers("app", "A", &["192.0.2.2"]).await?;

    w.kube.delete(&ingress).await?;
    w.kube.programmed(&record).await?;
    prober.finish().await?;
    w.answers("app", "A", &["192.0.2.1"]).await
}

#[tokio::test]
async fn a_nested_zone_gets_anothers_host_only_once_it_is_delegated_to() -> Result<()> {
    let parent = shared("nest").await?.start().await?;
    let ingress = parent.serve("pay.shop", "192.0.2.1").await?;
    let child = shared("nest-tenant").await?.domain("shop.nest.test");
    let child = child.start().await?;
    child.open_zone().await?;
    child.serve("own", "198.51.100.1").await?;

    parent.kube.put(&behind(&["192.0.2.2"], &ingress)).await?;
    parent.serve("new.shop", "192.0.2.3").await?;
    parent.outlast_deletions().await?;
    parent.answers("pay.shop", "A", &["192.0.2.2"]).await?;
    parent.answers("own.shop", "A", &[]).await?;
    child.answers("pay", "A", &[]).await?;
    child.answers("new", "A", &[]).await?;

    let servers = json!({"ns": {"nameServers": ["ns.example.net"]}});
    let delegation = parent.site.record("shop", "shop", "NS", servers);
    parent.publish(&delegation).await?;
    child.will_answer("pay", "A", &["192.0.2.2"]).await?;
    let held = parent.holds_back(2).await?;
    assert_mentions(held.text("/records/1"), &["pay.shop.nest.test A"]);
    // A query would be answered with the delegation.
    let zone = parent.bind.dump(&parent.site.domain).await?;
    assert!(
        zone.iter().any(|line| line.data == "192.0.2.2"),
        "{zone:#?}"
    );
    Ok(())
}
