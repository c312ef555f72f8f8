//! The libdns provider against a real PowerDNS: what the conformance suite does not show.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use zonewarden_rig::{
    Cluster, Dns, Manifest, PowerDns, Site, Zonewarden, eventually, ingress, object, throughout,
};

use crate::world::{QUIET, Stack, World, address, assert_mentions, binary};

#[tokio::test]
async fn records_on_powerdns_are_edited_repaired_and_then_left_alone() -> Result<()> {
    let cluster = Cluster::start().await?;
    let flags = ["--source=ingress", "--policy=sync", "--interval=1s"];
    let zonewarden = Zonewarden::builder(binary()).args(&flags);
    let stack = Stack::new(zonewarden.start(&cluster).await?, cluster);
    let mut w = World::named("libdns").on(stack).private().empty().await?;
    w.site = Site::on_libdns(&w.site.namespace);
    let pdns = PowerDns::start(&w.site.domain).await?;
    w.dns = Dns::new(pdns.address());

    only_a_good_configuration_is_ready(&w, &pdns).await?;
    a_ttl_edit_takes_effect(&w).await?;
    drift_is_repaired(&w, &pdns).await?;
    what_libdns_lacks_is_refused_at_admission(&w).await?;
    foreign_records_that_cannot_be_read_are_spared(&w, &pdns).await?;
    set_identifiers_of_sources_are_dropped(&w).await?;
    a_restart_writes_nothing(&w, &pdns).await
}

async fn ttl(w: &World, name: &str) -> Result<u32> {
    let found = w.dns.rrset(&w.site.fqdn(name), "A").await?;
    Ok(found.with_context(|| format!("{name} is absent"))?.ttl)
}

async fn only_a_good_configuration_is_ready(w: &World, pdns: &PowerDns) -> Result<()> {
    let good = pdns.libdns_config();
    for (config, reason, part) in [
        (
            json!({"api_key": "wrong-0123"}),
            "CredentialUnavailable",
            "unknown key",
        ),
        (
            json!({"api_token": "wrong-0123"}),
            "CredentialRejected",
            "HTTP 401",
        ),
    ] {
        let platform = w.site.powerdns_platform(&good.with(config));
        for manifest in &platform {
            w.kube.apply(manifest).await?;
        }
        let condition = format!("Ready=False/{reason}");
        let status = w.kube.wait_for(&platform[2], &condition).await?["status"].to_string();
        assert_mentions(&status, &[part]);
        assert!(!status.contains("wrong-0123"), "{status}");
    }
    let [_, secret, identity, _] = w.site.powerdns_platform(&good);
    w.kube.apply(&secret).await?;
    w.kube.wait_for(&identity, "Ready=True").await?;
    let zone = w.publish(&w.site.zone()).await?;
    assert_eq!(
        zone["status"]["nameServers"],
        json!([PowerDns::NAME_SERVER])
    );

    let missing = json!({"metadata": {"name": "missing"}, "spec": {"domainName": "missing.test"}});
    let missing = w.site.zone().with(missing);
    w.kube.create(&missing).await?;
    let not_found = "Programmed=False/ExternalResourceNotFound";
    w.kube.wait_for(&missing, not_found).await?;
    w.kube.remove(&missing).await
}

async fn a_ttl_edit_takes_effect(w: &World) -> Result<()> {
    let record = w.site.a("retimed", "192.0.2.1");
    w.publish(&record).await?;
    w.edit(&record, json!({"ttl": 60})).await?;
    assert_eq!(ttl(w, "retimed").await?, 60);

    // The TTL last written is in the ledger, so an edit made while nobody runs is seen as one.
    w.zonewarden().await.unregister_webhook(&w.kube).await?;
    w.zonewarden().await.kill();
    w.kube.patch_spec(&record, json!({"ttl": 120})).await?;
    w.zonewarden().await.restart().await?;
    w.kube.programmed(&record).await?;
    assert_eq!(ttl(w, "retimed").await?, 120);
    Ok(())
}

async fn drift_is_repaired(w: &World, pdns: &PowerDns) -> Result<()> {
    for name in ["changed", "removed"] {
        w.publish(&w.site.a(name, "192.0.2.1")).await?;
    }
    pdns.set("foreign", "A", &["203.0.113.2"]).await?;
    pdns.set("changed", "A", &["203.0.113.1"]).await?;
    pdns.set("removed", "A", &[]).await?;
    w.will_answer("changed", "A", &["192.0.2.1"]).await?;
    w.will_answer("removed", "A", &["192.0.2.1"]).await?;
    w.answers("foreign", "A", &["203.0.113.2"]).await
}

async fn what_libdns_lacks_is_refused_at_admission(w: &World) -> Result<()> {
    let blue = address("192.0.2.1").with(json!({"setIdentifier": "blue"}));
    let caa = json!({"caa": {"records": [{"flags": 0, "tag": "issuemail", "value": ";"}]}});
    for (kind, spec, part) in [
        ("A", blue, "remove spec.setIdentifier"),
        ("CAA", caa, "only the CAA tags"),
    ] {
        let record = w.site.record("lacking", "lacking", kind, spec);
        let denial = w.kube.dry_run(&record).await.unwrap_err();
        assert_mentions(&format!("{denial:#}"), &[part]);
    }
    Ok(())
}

async fn foreign_records_that_cannot_be_read_are_spared(w: &World, pdns: &PowerDns) -> Result<()> {
    pdns.set("odd", "CAA", &["0 issuemail \";\""]).await?;
    let before = pdns.dump().await?;
    let caa = json!({"caa": {"records": [{"flags": 0, "tag": "issue", "value": ";"}]}});
    let claim = w.site.record("odd", "odd", "CAA", caa);
    w.kube.create(&claim).await?;
    let conflict = "Programmed=False/ProviderConflict";
    w.kube.wait_for(&claim, conflict).await?;
    w.kube.remove(&claim).await?;
    assert_eq!(pdns.dump().await?, before);
    Ok(())
}

async fn set_identifiers_of_sources_are_dropped(w: &World) -> Result<()> {
    let namespace = &w.site.namespace;
    for (id, target) in [("blue", "192.0.2.1"), ("green", "192.0.2.2")] {
        let annotations = json!({
            "external-dns.alpha.kubernetes.io/set-identifier": id,
            "external-dns.alpha.kubernetes.io/target": target,
        });
        let source = ingress(namespace, id, &[w.site.fqdn("app")]);
        let source = source.with(json!({"metadata": {"annotations": annotations}}));
        w.kube.create(&source).await?;
        let is_warning = |event: &Value| {
            event["regarding"]["name"] == id
                && event["type"] == "Warning"
                && event["reason"] == "SetIdentifierDropped"
        };
        let all = object("events.k8s.io/v1", "Event", namespace, "");
        eventually("the warning", async || {
            let events = w.kube.list(&all).await?;
            ensure!(events.iter().any(is_warning), "{:#}", json!(events));
            Ok(())
        })
        .await?;
    }
    w.will_answer("app", "A", &["192.0.2.1", "192.0.2.2"]).await
}

/// The repair shows that the new process has read the zone. It must be the only write.
async fn a_restart_writes_nothing(w: &World, pdns: &PowerDns) -> Result<()> {
    let before = pdns.dump().await?;
    w.zonewarden().await.terminate().await?;
    let writes = pdns.writes_logged();
    ensure!(writes > 0, "no write was ever counted");
    pdns.set("removed", "A", &[]).await?;
    w.zonewarden().await.restart().await?;
    w.will_answer("removed", "A", &["192.0.2.1"]).await?;
    throughout(QUIET, async || {
        let since = pdns.writes_logged() - writes;
        ensure!(since <= 2, "{since} writes, with the test's and the repair");
        Ok(())
    })
    .await?;
    assert_eq!(pdns.dump().await?, before);
    Ok(())
}
