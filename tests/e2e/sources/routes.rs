//! Gateway API routes.

use anyhow::Result;
use serde_json::json;
use zonewarden_rig::{Manifest, Prober};

use super::objects::{Objects, ROUTES, judged, parent_ref};
use super::world::shared;

#[tokio::test]
async fn each_kind_of_route_is_created_edited_and_deleted() -> Result<()> {
    let w = shared("routes").await?.start().await?;
    let gateway = w.gateway("edge", "192.0.2.1");
    w.kube.put(&gateway).await?;
    let routes = ROUTES.map(|(kind, at, _)| w.route(kind, at, &kind.to_lowercase(), &gateway));
    for route in &routes {
        w.kube.put(route).await?;
        w.will_answer(route.name(), "A", &["192.0.2.1"]).await?;
    }

    w.kube.put(&w.gateway("edge", "192.0.2.2")).await?;
    for route in &routes {
        w.will_answer(route.name(), "A", &["192.0.2.2"]).await?;
        let host = format!("new.{}", route.name());
        w.kube.put(&w.routing(&host, route)).await?;
        w.will_answer(&host, "A", &["192.0.2.2"]).await?;
    }

    for route in &routes {
        w.kube.delete(route).await?;
    }
    w.ledger_empties().await?;
    let left = w.bind.dump(&w.site.domain).await?;
    assert_eq!(left.len(), 1, "more than the zone's NS is left: {left:#?}");
    Ok(())
}

#[tokio::test]
async fn a_gateway_in_trouble_takes_no_name_with_it() -> Result<()> {
    let w = shared("gateway-trouble").await?.start().await?;
    let names = ["blank", "refusing", "gone"];
    let gateways = names.map(|name| w.gateway(name, "192.0.2.10"));
    let routes = gateways.each_ref().map(|at| w.http_route(at.name(), at));
    for (gateway, route) in gateways.iter().zip(&routes) {
        w.kube.put(gateway).await?;
        w.kube.put(route).await?;
        w.will_answer(route.name(), "A", &["192.0.2.10"]).await?;
    }

    let blank = json!({"addresses": []});
    w.kube.patch_status(&gateways[0], blank).await?;
    let refused = judged(&[(&gateways[1], "False")], &routes[1]);
    w.kube.put(&refused).await?;
    w.kube.delete(&gateways[2]).await?;
    for route in &routes {
        w.told(route, "Warning", "").await?;
    }
    w.outlast_deletions().await?;
    for name in names {
        w.answers(name, "A", &["192.0.2.10"]).await?;
    }

    w.kube.delete(&routes[0]).await?;
    w.kube.put(&w.routing("other", &refused)).await?;
    w.will_answer("blank", "A", &[]).await?;
    w.will_answer("refusing", "A", &[]).await?;
    w.answers("other", "A", &[]).await?;
    w.answers("gone", "A", &["192.0.2.10"]).await
}

#[tokio::test]
async fn a_moved_route_keeps_its_address_until_the_new_gateway_accepts_it() -> Result<()> {
    let w = shared("moved-route").await?.start().await?;
    let old = w.gateway("old", "192.0.2.1");
    let new = w.gateway("new", "198.51.100.1");
    let route = w.http_route("app", &old);
    for object in [&old, &new, &route] {
        w.kube.put(object).await?;
    }
    w.will_answer("app", "A", &["192.0.2.1"]).await?;
    let prober = Prober::start(w.dns, &w.site.fqdn("app")).await?;

    let route = route.with_spec(json!({"parentRefs": [parent_ref(&new)]}));
    w.kube.put(&route).await?;
    w.outlast_deletions().await?;
    w.answers("app", "A", &["192.0.2.1"]).await?;

    // The old Gateway's controller has left its verdict behind.
    let route = judged(&[(&old, "True"), (&new, "True")], &route);
    w.kube.put(&route).await?;
    w.will_answer("app", "A", &["198.51.100.1"]).await?;
    prober.finish().await
}
