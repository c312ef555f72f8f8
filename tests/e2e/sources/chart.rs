//! The chart's values for sources, and the permissions that follow from them.

use anyhow::Result;
use futures::future::try_join_all;
use serde_json::{Value, json};
use zonewarden_crds::zone_unit::FINGERPRINT;
use zonewarden_rig::{Cluster, Manifest, namespace, object, parse_yaml};

use super::objects::{Objects, annotated_under, labelled, typed_kinds};
use super::world::TYPED_SOURCES;
use crate::chart::installation::Installation;
use crate::world::{assert_mentions, moved_to};

#[tokio::test]
async fn the_chart_grants_what_the_chosen_sources_need_and_no_more() -> Result<()> {
    let cluster = Cluster::start().await?;
    let (kube, mut kinds) = (cluster.kube()?, typed_kinds());
    kinds.push(object("example.net/v1", "Cache", "any", ""));
    try_join_all(kinds.iter().map(|like| kube.define(like))).await?;
    let i = Installation::on(cluster, json!({})).await?;
    bad_values_are_refused(&i).await?;
    rules_follow_the_sources(&i).await?;
    every_source_runs(&i).await?;
    filters_and_namespaces_apply(&i).await
}

async fn bad_values_are_refused(i: &Installation) -> Result<()> {
    let with_policy = |values: Value| values.with(json!({"policy": "sync"}));
    for (values, cause) in [
        (json!({"sources": ["ingress"]}), "policy is required"),
        (
            json!({"sources": ["ingress"], "policy": "all"}),
            "create-only",
        ),
        (
            with_policy(json!({"sources": ["ingres"]})),
            "gateway-httproute",
        ),
        (
            with_policy(json!({"sources": ["unstructured"]})),
            "unstructuredResources",
        ),
        (
            json!({"unstructuredResources": ["configmaps.v1"]}),
            "sources",
        ),
        (
            json!({"annotationPrefix": "example.net"}),
            "annotationPrefix",
        ),
    ] {
        let output = i.release.helm.chart(&["upgrade"], &values).await?;
        assert!(!output.success, "{values} was installed");
        assert_mentions(&output.stderr, &[cause]);
    }
    Ok(())
}

/// Every rule of every role, as `namespace: verbs resources names`.
async fn rules(i: &Installation, values: Value) -> Result<Vec<String>> {
    let rendered = i.release.helm.chart(&["template"], &values).await?;
    let mut lines = Vec::new();
    for role in parse_yaml(&rendered.succeeded()?.stdout)? {
        for rule in role["rules"].as_array().into_iter().flatten() {
            let lists = ["verbs", "resources", "resourceNames"].map(|key| rule[key].as_array());
            let words = lists
                .into_iter()
                .flatten()
                .flatten()
                .map(|word| word.text(""));
            lines.push(format!(
                "{}: {}",
                role.namespace(),
                Vec::from_iter(words).join(" ")
            ));
        }
    }
    lines.sort();
    Ok(lines)
}

async fn rules_follow_the_sources(i: &Installation) -> Result<()> {
    let bare = rules(i, json!({})).await?;
    let kinds = [
        "ingress", "service", "pod", "node", "endpoint", "gateway", "routes",
    ];
    let is_for_a_source = |rule: &String| kinds.iter().any(|kind| rule.contains(kind));
    assert!(!bare.iter().any(is_for_a_source), "{bare:#?}");
    for (values, wanted) in [
        (
            json!({"sources": ["ingress"]}),
            &[": get list watch ingresses"][..],
        ),
        (
            json!({"sources": ["service"], "serviceTypeFilter": ["LoadBalancer"]}),
            &[": get list watch services"],
        ),
        (
            json!({"sources": ["service"], "sourceNamespace": "apps"}),
            &[
                ": list watch nodes",
                "apps: get list watch services",
                "apps: list watch endpointslices",
                "apps: list watch pods",
            ],
        ),
        (
            json!({"sources": ["gateway-udproute"], "gatewayNamespace": "edge"}),
            &[
                ": get customresourcedefinitions udproutes.gateway.networking.k8s.io",
                ": get list watch udproutes",
                "edge: list watch gateways",
            ],
        ),
    ] {
        let mut added = rules(i, values.with(json!({"policy": "sync"}))).await?;
        added.retain(|rule| !bare.contains(rule));
        assert_eq!(added, wanted);
    }
    Ok(())
}

fn every_source() -> Value {
    json!({
        "sources": ([&TYPED_SOURCES[..], &["unstructured"]].concat()),
        "policy": "sync",
        "unstructuredResources": ["configmaps.v1", "caches.v1.example.net"],
        "enableGatewayListenerSets": true,
    })
}

/// A pod is ready only once it has checked each permission that it needs.
async fn every_source_runs(i: &Installation) -> Result<()> {
    let values = every_source().with(json!({
        "fqdnTemplates": [r#"{{if eq .Kind "Cache"}}{{.Name}}.dns.test{{end}}"#],
        "targetTemplates": ["{{.Spec.address}}"],
        "fqdnTargetTemplates": [r#"{{index .Annotations "pair"}}"#],
        "combineFqdnAnnotation": true,
    }));
    i.release.upgrade(&values).await?;
    let mut pod = i.release.ready_pod().await?;
    i.create_zone().await?;
    i.kube
        .patch_spec(&i.site.zone(), json!({"sources": "All"}))
        .await?;
    // Until every source has been listed once, a deletion would be held.
    let is_marked = |unit: &Value| unit["metadata"]["annotations"][FINGERPRINT].is_string();
    i.kube
        .wait_until(&i.site.zone_unit(), "a fingerprint", is_marked)
        .await?;
    let gateway = i.gateway("edge", "192.0.2.1");
    i.kube.put(&gateway).await?;
    let pair = json!({"metadata": {"annotations": {"pair": "map.dns.test:192.0.2.1"}}});
    let cache = i.object("example.net/v1", "Cache", "cache");
    let objects = [
        i.ingress("ingress", &["ingress"], "192.0.2.1"),
        i.load_balancer("service", &["192.0.2.1"]),
        i.http_route("route", &gateway),
        i.dns_endpoint("endpoint", &[("endpoint", "A", "192.0.2.1")]),
        i.object("v1", "ConfigMap", "map").with(pair),
        cache.with_spec(json!({"address": "192.0.2.1"})),
    ];
    for object in &objects {
        i.kube.put(object).await?;
        i.will_answer(object.name(), &["192.0.2.1"]).await?;
        // A deletion reads the object and its CRD by name.
        i.kube.delete(object).await?;
    }
    for object in &objects {
        i.will_answer(object.name(), &[]).await?;
    }
    assert!(pod.terminate().await?.success());
    Ok(())
}

async fn filters_and_namespaces_apply(i: &Installation) -> Result<()> {
    i.kube.create(&namespace("apps")).await?;
    let marks = json!({"labels": {"dns": "yes"}, "annotations": {"audience": "public"}});
    let chosen = |object: Value| moved_to("apps", &object.with(json!({"metadata": marks})));
    let ingress = |name: &str| {
        let class = json!({"ingressClassName": "outer"});
        chosen(i.ingress(name, &[name], "192.0.2.1")).with_spec(class)
    };
    let hostname = |prefix, name: &str, object: &Value| {
        annotated_under(prefix, &[("hostname", &i.site.fqdn(name))], object)
    };
    let route = |name: &str, gateway_name, label| {
        let mut gateway = labelled("tier", label, &i.gateway(gateway_name, "192.0.2.1"));
        gateway["spec"]["listeners"][0]["allowedRoutes"] = json!({"namespaces": {"from": "All"}});
        [chosen(i.http_route(name, &gateway)), gateway]
    };
    let private = json!({"metadata": {"annotations": {"audience": "staff"}}});
    let inner = json!({"ingressClassName": "inner"});
    let balancer = chosen(i.load_balancer("other-type", &["192.0.2.1"]));
    let left_out = [
        moved_to("dns", &ingress("other-namespace")),
        labelled("dns", "no", &ingress("other-label")),
        ingress("other-annotation").with(private),
        ingress("other-class").with_spec(inner),
        hostname("example.net/", "other-type", &balancer),
        chosen(i.dns_endpoint("other-record", &[("other-record", "AAAA", "2001:db8::1")])),
    ];
    let taken = hostname("example.net/", "own-prefix", &ingress("taken"));
    let taken = hostname("external-dns.kubernetes.io/", "other-prefix", &taken);
    let legacy = hostname(
        "external-dns.alpha.kubernetes.io/",
        "legacy",
        &ingress("older"),
    );
    let routes = [
        route("other-gateway", "side", "outer"),
        route("routed", "edge", "outer"),
    ];
    for object in left_out
        .iter()
        .chain(routes.iter().flatten())
        .chain([&taken, &legacy])
    {
        i.kube.put(object).await?;
    }

    let values = every_source().with(json!({
        "sourceNamespace": "apps",
        "labelFilter": "dns=yes",
        "annotationFilter": "audience notin (staff)",
        "annotationPrefix": "example.net/",
        "enableLegacyAnnotationPrefix": true,
        "managedRecordTypes": ["A"],
        "ingressClasses": ["outer"],
        "serviceTypeFilter": ["ClusterIP"],
        "gatewayName": "edge",
        "gatewayNamespace": "dns",
        "gatewayLabelFilter": "tier=outer",
    }));
    i.release.upgrade(&values).await?;
    let _pod = i.release.ready_pod().await?;
    let wanted = ["legacy", "older", "own-prefix", "routed", "taken"];
    for host in wanted {
        i.will_answer(host, &["192.0.2.1"]).await?;
    }
    // The last one is decided after all that were there at the start.
    let [late, unlabelled] = route("other-tier", "edge", "inner");
    for object in [&unlabelled, &late, &ingress("ultimate")] {
        i.kube.put(object).await?;
    }
    i.will_answer("ultimate", &["192.0.2.1"]).await?;
    let zone = i.bind.dump(&i.site.domain).await?;
    let strays = zone.iter().filter(|line| line.name.starts_with("other-"));
    assert_eq!(strays.count(), 0, "{zone:#?}");
    Ok(())
}
