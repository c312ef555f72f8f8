//! Ingresses and DNSEndpoints from creation to deletion, and what goes wrong with one of them.

use anyhow::Result;
use serde_json::json;
use zonewarden_rig::{Manifest, ingress};

use super::objects::{LEGACY_PREFIX, Objects, annotated, annotated_under, behind};
use super::world::shared;

#[tokio::test]
async fn an_ingress_is_created_edited_and_deleted() -> Result<()> {
    let w = shared("ingress").await?.start().await?;
    let tls = json!({"tls": [{"hosts": [w.site.fqdn("secure")]}]});
    let shop = w.ingress("shop", &["@", "www", "*.preview"], "192.0.2.1");
    let shop = annotated(&[("hostname", &w.site.fqdn("extra"))], &shop).with_spec(tls);
    w.kube.put(&shop).await?;
    for host in ["@", "www", "any.preview", "secure", "extra"] {
        w.will_answer(host, "A", &["192.0.2.1"]).await?;
    }
    assert_eq!(w.ttl("www", "A").await?, 300);
    let www = w.site.fqdn("www");
    w.told(&shop, "Normal/Published", &www).await?;

    let shop = w.ingress("shop", &["@", "store"], "192.0.2.1");
    let shop = annotated_under(LEGACY_PREFIX, &[("ttl", "2m")], &shop);
    let shop = behind(&["192.0.2.2", "192.0.2.3", "2001:db8::2"], &shop);
    w.kube.put(&shop).await?;
    for host in ["@", "store"] {
        w.will_answer(host, "A", &["192.0.2.2", "192.0.2.3"])
            .await?;
        w.will_answer(host, "AAAA", &["2001:db8::2"]).await?;
        assert_eq!(w.ttl(host, "A").await?, 120);
    }
    for host in ["www", "any.preview", "secure", "extra"] {
        w.will_answer(host, "A", &[]).await?;
    }
    w.told(&shop, "Normal/Removed", &www).await?;

    w.kube.delete(&shop).await?;
    w.ledger_empties().await?;
    let left = w.bind.dump(&w.site.domain).await?;
    assert_eq!(left.len(), 1, "more than the zone's NS is left: {left:#?}");
    Ok(())
}

#[tokio::test]
async fn a_dns_endpoint_is_created_edited_and_deleted() -> Result<()> {
    let w = shared("dns-endpoint").await?.start().await?;
    let records = [
        ("api", "A", "192.0.2.1"),
        ("docs", "CNAME", "pages.example.net"),
        ("@", "MX", "10 mail.example.net"),
        ("@", "TXT", "v=spf1 -all"),
        ("_sip._tcp", "SRV", "10 5 5061 sip.example.net."),
        ("typo", "A", "192.0.2.300"),
    ];
    let endpoint = w.dns_endpoint("all", &records);
    w.kube.put(&endpoint).await?;
    for (name, kind, value) in [
        ("api", "A", "192.0.2.1"),
        ("docs", "CNAME", "pages.example.net."),
        ("@", "MX", "10 mail.example.net."),
        ("@", "TXT", "v=spf1 -all"),
        ("_sip._tcp", "SRV", "10 5 5061 sip.example.net."),
    ] {
        w.will_answer(name, kind, &[value]).await?;
    }
    w.told(&endpoint, "Warning/InvalidTarget", "192.0.2.300")
        .await?;
    w.answers("typo", "A", &[]).await?;

    let edited = w.dns_endpoint("all", &[("api", "A", "192.0.2.2")]);
    w.kube.put(&edited).await?;
    w.will_answer("api", "A", &["192.0.2.2"]).await?;

    w.kube.delete(&endpoint).await?;
    w.ledger_empties().await?;
    for (name, kind, _) in records {
        w.answers(name, kind, &[]).await?;
    }
    Ok(())
}

#[tokio::test]
async fn a_blank_status_or_a_bad_target_keeps_the_last_good_record() -> Result<()> {
    let w = shared("last-good").await?.start().await?;
    let blank = w.serve("blank", "192.0.2.1").await?;
    let bad = w.serve("bad", "192.0.2.2").await?;
    let service = w.load_balancer("balancer", &["192.0.2.3"]);
    w.kube.put(&service).await?;
    w.will_answer("balancer", "A", &["192.0.2.3"]).await?;

    for object in [&blank, &service] {
        w.kube.put(&behind(&[], object)).await?;
        w.told(object, "Warning/NoTargets", "").await?;
    }
    let target = "https://example.net/";
    w.kube.put(&annotated(&[("target", target)], &bad)).await?;
    w.told(&bad, "Warning/InvalidTarget", target).await?;
    w.outlast_deletions().await?;
    w.answers("blank", "A", &["192.0.2.1"]).await?;
    w.answers("bad", "A", &["192.0.2.2"]).await?;
    w.answers("balancer", "A", &["192.0.2.3"]).await?;

    // What is kept still goes with its host or its object.
    let renamed = behind(&[], &w.ingress("blank", &["other"], "192.0.2.1"));
    w.kube.put(&renamed).await?;
    w.kube.delete(&bad).await?;
    w.will_answer("blank", "A", &[]).await?;
    w.will_answer("bad", "A", &[]).await
}

#[tokio::test]
async fn an_event_says_why_a_host_is_not_published_and_the_others_go_on() -> Result<()> {
    let setup = shared("why-not").await?.foreign("taken 300 A 203.0.113.1");
    let setup = setup.bind(|bind| bind.refuse("locked.why-not.test"));
    let w = setup.start().await?;
    let mixed = w.ingress("mixed", &["taken", "locked", "fine"], "192.0.2.1");
    let long = w.site.fqdn(&"x".repeat(64));
    let hosts = format!("{long},www.nowhere.test");
    let mixed = annotated(&[("hostname", &hosts)], &mixed);
    let several = ["lb-b.example.net", "lb-a.example.net"];
    let several = behind(&several, &w.ingress("several", &["several"], ""));
    let pending = ingress(&w.site.namespace, "pending", &[w.site.fqdn("pending")]);
    for object in [&mixed, &several, &pending] {
        w.kube.put(object).await?;
    }

    for (object, event, part) in [
        (&mixed, "Warning/ProviderConflict", "taken"),
        (&mixed, "Warning/ProviderAccessDenied", "REFUSED"),
        (&mixed, "Warning/InvalidName", "xxxx"),
        (&mixed, "Normal/NoZone", "www.nowhere.test"),
        (&several, "Warning/SeveralTargets", "lb-a.example.net"),
        (&pending, "Normal/NoTargets", ""),
    ] {
        w.told(object, event, part).await?;
    }
    w.will_answer("fine", "A", &["192.0.2.1"]).await?;
    w.will_answer("several", "CNAME", &["lb-a.example.net."])
        .await?;
    w.answers("pending", "A", &[]).await?;

    w.kube.delete(&mixed).await?;
    w.will_answer("fine", "A", &[]).await?;
    w.answers("taken", "A", &["203.0.113.1"]).await
}
