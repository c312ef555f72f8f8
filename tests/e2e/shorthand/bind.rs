//! `--provider=rfc2136`, on BIND.

use anyhow::{Context, Result};
use serde_json::{Value, json};
use zonewarden_rig::{Bind, Manifest, Zonewarden, object};

use super::{PAUSED, at_home, keeps_secret, logs, restart, serve, start, zones_are};
use crate::world::assert_mentions;

const ZONES: [&str; 3] = ["one.test", "sub.one.test", "two.test"];

#[tokio::test]
async fn flags_make_zones_that_are_filtered_frozen_and_never_emptied() -> Result<()> {
    let bind = Bind::start(&ZONES).await?;
    let (dns, key) = (bind.dns(), bind.key());
    let port = bind.address().port().to_string();
    let variables = [
        ("EXTERNAL_DNS_RFC2136_HOST", "127.0.0.1"),
        ("EXTERNAL_DNS_RFC2136_PORT", &port),
        ("EXTERNAL_DNS_RFC2136_ZONE", &ZONES.join("\n")),
        ("EXTERNAL_DNS_RFC2136_TSIG_KEYNAME", &key.name),
        ("EXTERNAL_DNS_RFC2136_TSIG_SECRET", &key.secret),
        ("EXTERNAL_DNS_RFC2136_TSIG_SECRET_ALG", &key.algorithm),
        ("EXTERNAL_DNS_RFC2136_TSIG_AXFR", "true"),
        ("EXTERNAL_DNS_RFC2136_MIN_TTL", "2m"),
        ("EXTERNAL_DNS_PORT", "tcp://127.0.0.1:7979"),
    ];
    let wide = [
        "--provider=rfc2136",
        "--exclude-domains=no.one.test",
        "--events",
    ];
    let w = start("flags-bind", &wide, &variables).await?;
    zones_are(&w, &ZONES).await?;
    let [one, sub, two] = ZONES.map(|zone| at_home("Zone", &format!("rfc2136-{zone}")));
    let hosts = ["a.one.test", "a.sub.one.test", "a.two.test", "b.one.test"];
    serve(&w, "out", &["a.no.one.test"], "192.0.2.1").await?;
    let app = serve(&w, "app", &hosts, "192.0.2.1").await?;
    for host in hosts {
        dns.wait_for(host, "A", &["192.0.2.1"]).await?;
    }
    dns.expect("a.no.one.test", "A", &[]).await?;
    let set = dns.rrset("a.one.test", "A").await?;
    assert_eq!(set.context("no record")?.ttl, 120);
    logs(&w, "cannot change a record: --events\n").await?;
    keeps_secret(&w, &key.secret).await?;

    // What people may set stays, and the rest is put back.
    let annotations = json!({"dns.appthrust.io/paused": "true"});
    let own = json!({"metadata": {"annotations": annotations}});
    w.kube.patch(&sub, own).await?;
    let spec = json!({"recordAdoption": "Matching", "sources": "Granted"});
    w.kube.patch_spec(&one, spec).await?;
    let is_open = |zone: &Value| zone["spec"]["sources"] == "All";
    let restored = w.kube.wait_until(&one, "sources: All", is_open).await?;
    assert_eq!(restored["spec"]["recordAdoption"], "Matching");
    let registry = &restored["metadata"]["annotations"]["dns.appthrust.io/registry"];
    assert_eq!(registry, "txt");

    // The credential is for the one identity.
    let kind = ("rfc2136.dns.appthrust.io/v1alpha1", "RFC2136Identity");
    let identity = |name| object(kind.0, kind.1, Zonewarden::NAMESPACE, name);
    let made = w.kube.get(&identity("rfc2136-from-flags")).await?;
    let copy = identity("copy").with_spec(made["spec"].clone());
    w.kube.create(&copy).await?;
    w.kube
        .wait_for(&copy, "Ready=False/CredentialUnavailable")
        .await?;

    // A filter narrower than its zone holds records, and a zone that is left out is frozen.
    let narrow = [
        "--provider",
        "rfc2136",
        "--rfc2136-zone=one.test",
        "--domain-filter=b.one.test",
    ];
    restart(&w, &narrow).await?;
    zones_are(&w, &["one.test", "sub.one.test", "two.test!"]).await?;
    w.told(&two, "Warning/Frozen", "no longer name it").await?;
    let held = |count: Value| move |zone: &Value| zone["status"]["heldDeletions"]["count"] == count;
    w.kube
        .wait_until(&one, "a held record", held(json!(1)))
        .await?;
    serve(&w, app.name(), &hosts, "192.0.2.2").await?;
    dns.wait_for("b.one.test", "A", &["192.0.2.2"]).await?;
    for host in &hosts[..3] {
        dns.expect(host, "A", &["192.0.2.1"]).await?;
    }

    // With no provider there is no filter either, and still nothing is published.
    let earlier = w.cluster().zonewarden_writes()?.len();
    restart(&w, &[]).await?;
    zones_are(&w, &["one.test!", "sub.one.test", "two.test!"]).await?;
    dns.expect("a.no.one.test", "A", &[]).await?;
    // The chart lets Zones be replaced only while there is a provider.
    let writes = w.cluster().zonewarden_writes()?.split_off(earlier);
    assert!(
        writes
            .iter()
            .all(|it| it.resource != "zones" || it.verb == "patch"),
        "{writes:#?}"
    );
    w.kube.remove(&two).await?;
    dns.expect("a.two.test", "A", &["192.0.2.1"]).await?;

    // Only our own pause is lifted, and a Zone that flags did not make is left alone.
    let spec = w.site.zone()["spec"].clone();
    w.kube.create(&two.with_spec(spec.clone())).await?;
    restart(&w, &wide).await?;
    dns.wait_for("a.one.test", "A", &["192.0.2.2"]).await?;
    w.kube
        .wait_until(&one, "no held record", held(Value::Null))
        .await?;
    let log = logs(&w, "was not made by these flags").await?;
    assert_mentions(&log, &["Zone zonewarden-system/rfc2136-two.test was not"]);
    assert_eq!(
        w.kube.get(&two).await?["spec"]["domainName"],
        spec["domainName"]
    );
    assert_eq!(w.kube.get(&sub).await?.text(PAUSED), "true");
    dns.expect("a.sub.one.test", "A", &["192.0.2.1"]).await?;
    dns.expect("a.no.one.test", "A", &[]).await
}
