//! A sidecar that speaks ExternalDNS's webhook protocol, from its late start through its failures.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use zonewarden_rig::{
    Cluster, Manifest, Site, Zonewarden, eventually, ingress, namespace,
    webhook_provider::{Call, Fault, WebhookProvider},
};

use crate::world::{Stack, World, address, assert_mentions, binary, renamed};

const UNAVAILABLE: &str = "Programmed=False/ProviderUnavailable";

#[tokio::test]
async fn a_sidecar_serves_two_zones_and_its_failures_pass() -> Result<()> {
    let cluster = Cluster::start().await?;
    let flags = ["--interval=1s", "--source=ingress", "--policy=sync"];
    let zonewarden = Zonewarden::builder(binary()).args(&flags);
    let stack = Stack::new(zonewarden.start(&cluster).await?, cluster);
    let mut w = World::named("sidecar").private().on(stack).empty().await?;
    w.site = Site::on_webhook(Zonewarden::NAMESPACE);
    let mut provider = WebhookProvider::stopped(&[&w.site.domain, "second.test"])?;

    for object in [w.site.webhook_identity(&provider.url()), w.site.class()] {
        w.kube.create(&object).await?;
    }
    w.kube.create(&w.site.zone()).await?;
    w.kube.wait_for(&w.site.zone(), UNAVAILABLE).await?;
    provider.listen().await?;
    w.kube.programmed(&w.site.zone()).await?;

    a_tenant_cannot_use_it(&w, &provider).await?;
    zones_share_it(&w, &provider).await?;
    properties_reach_it(&w, &provider).await?;
    a_bad_record_fails_alone(&w, &provider).await?;
    nothing_is_planned_from_a_bad_list(&w, &provider).await
}

async fn a_tenant_cannot_use_it(w: &World, provider: &WebhookProvider) -> Result<()> {
    let identity = Site::on_webhook("tenant").webhook_identity(&provider.url());
    w.kube.create(&namespace("tenant")).await?;
    w.kube.create(&identity).await?;
    let denied = "Ready=False/ProviderAccessDenied";
    w.kube.wait_for(&identity, denied).await.map(drop)
}

async fn zones_share_it(w: &World, provider: &WebhookProvider) -> Result<()> {
    let zone = |name: &str| {
        renamed(name, &w.site.zone()).with_spec(json!({"domainName": format!("{name}.test")}))
    };
    w.publish(&zone("second")).await?;
    let record = w.site.a("www", "192.0.2.2");
    let record = renamed("second", &record).with_spec(json!({"zoneRef": {"name": "second"}}));
    w.publish(&record).await?;
    assert!(provider.state().record("www.second.test", "A").is_some());

    w.kube.create(&zone("unserved")).await?;
    let missing = "Programmed=False/ExternalResourceNotFound";
    w.kube.wait_for(&zone("unserved"), missing).await.map(drop)
}

async fn properties_reach_it(w: &World, provider: &WebhookProvider) -> Result<()> {
    let property = |name| json!({"name": name, "value": "1"});
    let options = |list: Value| json!({"options": {"providerSpecific": list}});
    let held = |name| provider.state().record(&w.site.fqdn(name), "A");

    let record = w.site.a("www", "192.0.2.1");
    let twice = record.with_spec(options(json!([property("a"), property("a")])));
    assert_mentions(&w.kubectl.refusal(&twice).await?, &["a name twice"]);
    let two = record.with_spec(options(json!([property("b"), property("a")])));
    w.publish(&two).await?;
    let sent = held("www").context("no record")?;
    assert_eq!(
        sent["providerSpecific"],
        json!([property("b"), property("a")])
    );
    w.edit(&record, json!({"options": null})).await?;
    assert!(held("www").context("no record")?["providerSpecific"].is_null());

    let annotations = json!({
        "external-dns.kubernetes.io/target": "192.0.2.3",
        "external-dns.kubernetes.io/set-identifier": "blue",
        "external-dns.kubernetes.io/webhook-weight": "1",
        "external-dns.kubernetes.io/aws-weight": "2",
    });
    let shop = ingress(&w.site.namespace, "shop", &[w.site.fqdn("shop")]);
    let shop = shop.with(json!({"metadata": {"annotations": annotations}}));
    w.kube.create(&shop).await?;
    let sent = eventually("the record", async || held("shop").context("none")).await?;
    assert_eq!(
        sent["providerSpecific"],
        json!([property("webhook/weight")])
    );
    assert_eq!(sent["setIdentifier"], "blue");
    Ok(())
}

async fn a_bad_record_fails_alone(w: &World, provider: &WebhookProvider) -> Result<()> {
    provider.state().refuses = |it| it.text("/dnsName").starts_with("c.");
    provider.state().adjusts = |it| match it.text("/dnsName").split('.').next()? {
        "d" => Some(vec![]),
        "e" => Some(vec![it.with(json!({"recordTTL": 600}))]),
        _ => Some(vec![it.clone()]),
    };
    let records = ["a", "b", "c", "d", "e"].map(|name| w.site.a(name, "192.0.2.4"));
    w.kube.create_all(&records).await?;
    for record in &records {
        let condition = match record.name() {
            "c" | "d" => "Programmed=False/ProviderInvalidRequest",
            _ => "Programmed=True",
        };
        w.kube.wait_for(record, condition).await?;
    }
    let adjusted = provider.state().record(&w.site.fqdn("e"), "A");
    assert_eq!(adjusted.context("no record")?["recordTTL"], 600);

    for record in &records {
        w.kube.remove(record).await?;
    }
    Ok(())
}

async fn nothing_is_planned_from_a_bad_list(w: &World, provider: &WebhookProvider) -> Result<()> {
    let (zone, writes) = (w.site.zone(), provider.state().count(Call::Change));
    for (fault, why) in [
        (Fault::Answer(200, "[".into()), "not valid JSON"),
        (Fault::Throttle(1), "HTTP 429"),
    ] {
        provider.state().faults.insert(Call::List, fault);
        let tells = |live: &Value| live["status"].to_string().contains(why);
        w.kube.wait_until(&zone, why, tells).await?;
        w.kube.wait_for(&zone, UNAVAILABLE).await?;
        provider.state().faults.clear();
        w.kube.programmed(&zone).await?;
    }
    let lists = provider.state().count(Call::List);
    eventually("more drift checks", async || {
        ensure!(provider.state().count(Call::List) >= lists + 4);
        Ok(())
    })
    .await?;
    assert_eq!(provider.state().count(Call::Change), writes);

    let record = w.site.a("www", "192.0.2.1");
    w.edit(&record, address("192.0.2.9")).await.map(drop)
}
