//! All that takes its addresses from Nodes. It is one test, because a NodePort sees every Node of
//! the shared cluster.

use anyhow::Result;
use serde_json::{Value, json};
use zonewarden_rig::{Manifest, Zonewarden, object, service_account};

use super::objects::{Objects, annotated};
use super::world::shared;

fn node(name: &str, external: &str) -> Value {
    let addresses = json!([
        {"type": "InternalIP", "address": "10.0.0.1"},
        {"type": "ExternalIP", "address": external},
    ]);
    object("v1", "Node", "", name).with(json!({"status": {"addresses": addresses}}))
}

#[tokio::test]
async fn nodes_pods_and_node_ports_are_created_edited_and_deleted() -> Result<()> {
    let w = shared("nodes").await?.start().await?;
    w.kube.create(&service_account(&w.site.namespace)).await?;
    let (one, two) = (w.site.fqdn("node-1"), w.site.fqdn("node-2"));
    let nodes = [node(&one, "203.0.113.1"), node(&two, "203.0.113.2")];
    for node in &nodes {
        w.kube.put(node).await?;
    }
    let refusal = "Warning/NotAllowedByZone";
    w.told(&nodes[0], refusal, Zonewarden::NAMESPACE).await?;
    w.answers("node-1", "A", &[]).await?;
    w.grant(&[(Zonewarden::NAMESPACE, "node-[0-9]")]).await?;
    w.will_answer("node-1", "A", &["203.0.113.1"]).await?;

    let (outer, inner) = (w.site.fqdn("outer"), w.site.fqdn("inner"));
    let names = [("hostname", &*outer), ("internal-hostname", &*inner)];
    let pod = |address| annotated(&names, &w.pod("web", &one, address));
    let ports = json!([{"name": "web", "port": 80, "nodePort": 30080}]);
    let everywhere = w.service("game", json!({"type": "NodePort", "ports": ports}));
    let spec = json!({
        "type": "NodePort",
        "externalTrafficPolicy": "Local",
        "selector": {"app": "web"},
    });
    let local = w.service("local", spec);
    let mut slice = w.slice("local", &[("web", &["10.8.0.1"], true)]);
    slice["endpoints"][0]["nodeName"] = json!(one);
    for object in [&pod("10.8.0.1"), &everywhere, &local, &slice] {
        w.kube.put(object).await?;
    }
    w.will_answer("outer", "A", &["203.0.113.1"]).await?;
    w.will_answer("inner", "A", &["10.8.0.1"]).await?;
    w.will_answer("local", "A", &["203.0.113.1"]).await?;
    w.will_answer("game", "A", &["203.0.113.1", "203.0.113.2"])
        .await?;
    let srv = format!("0 50 30080 {}.", w.site.fqdn("game"));
    w.will_answer("_game._tcp.game", "SRV", &[&srv]).await?;

    w.kube.put(&node(&one, "203.0.113.9")).await?;
    w.kube.put(&pod("10.8.0.2")).await?;
    for host in ["node-1", "outer", "local"] {
        w.will_answer(host, "A", &["203.0.113.9"]).await?;
    }
    w.will_answer("inner", "A", &["10.8.0.2"]).await?;
    w.kube.delete(&nodes[1]).await?;
    w.will_answer("game", "A", &["203.0.113.9"]).await?;

    for object in [&pod("10.8.0.2"), &everywhere, &local, &nodes[0]] {
        w.kube.delete(object).await?;
    }
    w.ledger_empties().await?;
    let left = w.bind.dump(&w.site.domain).await?;
    assert_eq!(left.len(), 1, "more than the zone's NS is left: {left:#?}");
    Ok(())
}
