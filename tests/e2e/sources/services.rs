//! The types of Service that need no Node.

use anyhow::Result;
use serde_json::json;
use zonewarden_rig::{Manifest, service_account};

use super::objects::{Objects, annotated, behind};
use super::world::shared;

#[tokio::test]
async fn load_balancer_cluster_ip_and_external_name_are_created_edited_and_deleted() -> Result<()> {
    let w = shared("services").await?.start().await?;
    let internal = |host, service| annotated(&[("internal-hostname", &w.site.fqdn(host))], service);
    let balancer = w.load_balancer("balancer", &["192.0.2.1"]);
    let plain = w.service("plain", json!({}));
    let spec = json!({"type": "ExternalName", "externalName": "one.example.net"});
    let external = w.service("external", spec);
    for service in [&balancer, &internal("inside", &plain), &external] {
        w.kube.put(service).await?;
    }
    let stored = w.kube.get(&plain).await?;
    let cluster_ip = stored.text("/spec/clusterIP");
    w.will_answer("balancer", "A", &["192.0.2.1"]).await?;
    w.will_answer("inside", "A", &[cluster_ip]).await?;
    w.will_answer("external", "CNAME", &["one.example.net."])
        .await?;
    // Its `hostname` would need --publish-internal-services.
    w.answers("plain", "A", &[]).await?;

    w.kube.put(&behind(&["192.0.2.2"], &balancer)).await?;
    w.kube.put(&internal("within", &plain)).await?;
    let spec = json!({"externalName": "two.example.net"});
    w.kube.put(&external.with_spec(spec)).await?;
    w.will_answer("balancer", "A", &["192.0.2.2"]).await?;
    w.will_answer("within", "A", &[cluster_ip]).await?;
    w.will_answer("external", "CNAME", &["two.example.net."])
        .await?;

    for service in [&balancer, &plain, &external] {
        w.kube.delete(service).await?;
    }
    w.ledger_empties().await?;
    for host in ["balancer", "inside", "within"] {
        w.answers(host, "A", &[]).await?;
    }
    w.answers("external", "CNAME", &[]).await
}

#[tokio::test]
async fn a_headless_service_follows_its_ready_endpoints() -> Result<()> {
    let w = shared("headless").await?.start().await?;
    w.kube.create(&service_account(&w.site.namespace)).await?;
    for (name, address) in [("db-0", "10.8.0.1"), ("db-1", "10.8.0.2")] {
        let pod = w.pod(name, "", address);
        w.kube
            .put(&pod.with_spec(json!({"hostname": name})))
            .await?;
    }
    let spec = json!({"clusterIP": "None", "selector": {"app": "web"}});
    let service = w.service("db", spec);
    let slice = |second_is_ready| {
        let first = ("db-0", &["10.8.0.1"][..], true);
        w.slice("db", &[first, ("db-1", &["10.8.0.2"], second_is_ready)])
    };
    w.kube.put(&service).await?;
    w.kube.put(&slice(false)).await?;
    w.will_answer("db", "A", &["10.8.0.1"]).await?;
    w.will_answer("db-0.db", "A", &["10.8.0.1"]).await?;
    w.answers("db-1.db", "A", &[]).await?;

    w.kube.put(&slice(true)).await?;
    w.will_answer("db", "A", &["10.8.0.1", "10.8.0.2"]).await?;
    w.will_answer("db-1.db", "A", &["10.8.0.2"]).await?;

    w.kube.delete(&service).await?;
    for host in ["db", "db-0.db", "db-1.db"] {
        w.will_answer(host, "A", &[]).await?;
    }
    Ok(())
}
