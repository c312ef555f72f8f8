//! The manual's commands for switching from dns-api, on objects and a zone as dns-api leaves them.

use std::sync::Arc;

use anyhow::{Result, ensure};
use futures::future::try_join_all;
use serde_json::{Value, json};
use zonewarden_rig::{
    API_VERSION, Cluster, Helm, Kube, Manifest, Release, Site, Zonewarden, eventually, namespace,
    object,
    route53::{FakeRoute53, Route53Account, record_set, values},
};

use crate::chart::installation::read;
use crate::route53::world::{CHANGE, alias};
use crate::world::{address, binary, moved_to};

const PAGE: &str = "docs/manual/switching-from-dns-api.md";

#[tokio::test]
async fn switching_writes_nothing_and_then_edits_and_deletes_work() -> Result<()> {
    let (cluster, fake) = (Arc::new(Cluster::start().await?), FakeRoute53::start()?);
    let (kube, helm, aws) = (cluster.kube()?, Helm::new(&cluster)?, fake.home());
    let site = Site::on_route53("apps");
    let id = &aws.create_zone(&site.domain);
    let records = leave_records(&site, &aws, id)?;
    let (zone, service) = leave_objects(&kube, &site, &aws, id, &records).await?;
    let before = aws.sets(id)?;

    // The first block removes dns-api, which is not here.
    let home = format!("--namespace {}", Zonewarden::NAMESPACE);
    let page = read(PAGE)?.replace("-n zonewarden", "--namespace zonewarden");
    let page = page.replace("--namespace zonewarden", &home);
    let blocks = page.split("```sh\n").skip(2);
    let blocks: Vec<_> = blocks.filter_map(|it| it.split("```").next()).collect();
    let [pin, install, take_over, check, resume, release_services] = blocks[..] else {
        anyhow::bail!("the page has other steps: {blocks:#?}");
    };
    helm.shell(pin).await?;
    // With no nodes there is no rollout to wait for.
    let install = install.replace(" --wait", "");
    helm.shell(&install.replace("deploy/chart", Helm::CHART))
        .await?;
    let release = Release::installed(&cluster, &binary()).await?;
    let env = [json!({"name": "AWS_ENDPOINT_URL", "value": fake.url()})];
    release.upgrade(&json!({"env": env})).await?;
    let _pod = release.ready_pod().await?;
    helm.shell(take_over).await?;
    eventually("the ledger to be complete", async || {
        let ledger = helm.shell(check).await?.stdout;
        let count = ledger.matches("Programmed").count();
        ensure!(count == records.len(), "{ledger}");
        Ok(())
    })
    .await?;
    helm.shell(resume).await?;
    helm.shell(release_services).await?;

    let unit = site.zone_unit();
    eventually("the Zone to be resumed", async || {
        let unit = kube.get(&unit).await?;
        let is_answered = unit["status"]["observedGeneration"] == unit["metadata"]["generation"];
        ensure!(is_answered && unit["spec"]["zone"]["paused"].is_null());
        Ok(())
    })
    .await?;
    for (object, finalizer) in [
        (&unit, "dns.appthrust.io/in-use"),
        (&records[0], "dns.appthrust.io/recordset-finalizer"),
        (&service, "example.net/other"),
    ] {
        let finalizers = &kube.get(object).await?["metadata"]["finalizers"];
        assert_eq!(*finalizers, json!([finalizer]));
    }
    assert_eq!(aws.sets(id)?, before);

    kube.patch_spec(&records[0], address("192.0.2.9")).await?;
    kube.programmed(&records[0]).await?;
    let edited = aws.sets_at(id, &site.fqdn("app"))?;
    assert_eq!(values(&edited[0]), ["192.0.2.9"]);
    let mut writes = aws.calls();
    writes.retain(|call| !["Get", "List"].iter().any(|it| call.action.starts_with(it)));
    let writes: Vec<_> = writes.iter().map(|call| call.action).collect();
    assert_eq!(writes, [CHANGE], "only the edit may be written");

    try_join_all(records.iter().map(|record| kube.remove(record))).await?;
    kube.remove(&zone).await?;
    kube.gone(&unit).await?;
    assert_eq!(aws.zones_of(&site.domain), [""; 0]);
    Ok(())
}

/// Puts records in the zone, spelled as dns-api spells them, and gives their RecordSets.
fn leave_records(site: &Site, aws: &Route53Account, id: &str) -> Result<Vec<Value>> {
    let key = "k".repeat(300);
    let split_key = format!(r#""{}" "{}""#, &key[..255], &key[255..]);
    let (a, quoted) = (address("192.0.2.1"), r#""a \"b\" \\ c""#);
    let texts = json!({"txt": {"values": [key, r#"a "b" \ c"#]}});
    let cname = json!({"cname": {"target": "lb.example.net"}});
    let mx = json!({"mx": {"records": [{"preference": 10, "exchange": "mx.example.net"}]}});
    let caa = json!({"caa": {"records": [{"flags": 0, "tag": "issuewild", "value": ";"}]}});
    let ns = json!({"ns": {"nameServers": ["ns.example.net"]}});
    let mut records = Vec::new();
    for (name, kind, body, spelled) in [
        ("app", "A", &a, &["192.0.2.1"][..]),
        ("*.apps", "A", &a, &["192.0.2.1"]),
        ("_key", "TXT", &texts, &[&split_key, quoted]),
        ("www", "CNAME", &cname, &["lb.example.net."]),
        ("@", "MX", &mx, &["10 mx.example.net."]),
        ("@", "CAA", &caa, &[r#"0 issuewild ";""#]),
        ("sub", "NS", &ns, &["ns.example.net."]),
    ] {
        aws.put(id, &record_set(&site.fqdn(name), kind, 300, spelled))?;
        let object_name = format!("record-{}", records.len());
        records.push(site.record(&object_name, name, kind, body.clone()));
    }
    let (target, target_zone) = ("alb.eu-west-1.elb.amazonaws.com.", "Z32O12XQLNTSW2");
    let to = json!({"DNSName": target, "HostedZoneId": target_zone, "EvaluateTargetHealth": false});
    let name = site.fqdn("lb") + ".";
    aws.put(id, &json!({"Name": name, "Type": "A", "AliasTarget": to}))?;
    records.push(alias(site, "lb", target, target_zone));
    Ok(records)
}

/// A Zone that created its external zone through another namespace's class, which would let it create
/// a second one. Gives that Zone, and a Service that dns-api has published.
async fn leave_objects(
    kube: &Kube,
    site: &Site,
    aws: &Route53Account,
    id: &str,
    records: &[Value],
) -> Result<(Value, Value)> {
    let parameters = json!({
        "sameNameZonePolicy": "Allow", "zoneDeletionPolicy": "Delete", "tags": {"team": "dns"},
    });
    aws.set_tag(id, "team", "dns")?;
    let class = moved_to("platform", &site.class()).with_spec(json!({
        "allowedZones": {"namespaces": {"from": "All"}}, "parameters": parameters,
    }));
    let identity = moved_to("platform", &aws.identity(site));
    let condition = |kind| {
        json!({
            "type": kind, "status": "True", "reason": kind, "message": kind,
            "observedGeneration": 1, "lastTransitionTime": "2026-01-01T00:00:00Z",
        })
    };
    let conditions = ["Accepted", "Programmed"].map(condition);
    let done = json!({"observedGeneration": 1, "conditions": conditions});
    let left = |object: &Value, finalizers: &[&str], status: &Value| {
        object.with(json!({"metadata": {"finalizers": finalizers}, "status": status}))
    };
    let data = json!({"provider": {"data": {"hostedZoneID": id}}});
    let zone = site
        .zone()
        .with_spec(json!({"zoneClassRef": {"namespace": "platform"}}));
    let zone_finalizers = ["dns.appthrust.io/zone-finalizer"];
    let zone = left(&zone, &zone_finalizers, &done.with(data.clone()));

    let item = json!({"recordSetNamespace": site.namespace, "recordSetName": records[0].name()});
    let unit = site.zone_unit().with_spec(json!({
        "provider": zone["spec"]["provider"],
        "recordSets": [item.with(json!({"name": "app", "type": "A", "ttl": 300}))],
        "zone": {
            "ref": {"namespace": site.namespace, "name": zone.name()},
            "observedGeneration": 1,
            "domainName": site.domain,
            "zoneClassRef": zone["spec"]["zoneClassRef"],
        },
    }));
    let unit_status = done.with(json!({
        "provider": {"state": {"callerReference": "dns-api:1", "hostedZoneID": id}},
        "recordSets": [item.with(done.clone())],
        "zone": data.with(json!({"conditions": conditions})),
    }));
    let unit_finalizers = [
        "dns.appthrust.io/zoneunit-finalizer",
        "route53.dns.appthrust.io/zoneunit-finalizer",
    ];
    let unit = left(&unit, &unit_finalizers, &unit_status);
    let record_finalizers = [
        "dns.appthrust.io/recordset-finalizer",
        "route53.dns.appthrust.io/recordset-finalizer",
    ];
    let finalizers = [
        "service.endpoint.dns.appthrust.io/service-finalizer",
        "example.net/other",
    ];
    let service = object("v1", "Service", &site.namespace, "web")
        .with(json!({"metadata": {"finalizers": finalizers}}))
        .with_spec(json!({"ports": [{"port": 80}]}));

    // These CRDs belong to no release, and their schemas are not ours.
    let provider = object(API_VERSION, "Provider", "", "any");
    let kinds = [&provider, &identity, &class, &zone, &unit, &records[0]];
    try_join_all(kinds.map(|like| kube.define(like))).await?;
    let namespaces = ["platform", &site.namespace, Zonewarden::NAMESPACE];
    kube.create_all(&namespaces.map(namespace)).await?;
    let records = records.iter().map(|it| left(it, &record_finalizers, &done));
    let others = [identity, class, zone.clone(), unit, service.clone()];
    let objects: Vec<_> = records.chain(others).collect();
    try_join_all(objects.iter().map(|object| kube.put(object))).await?;
    Ok((zone, service))
}
