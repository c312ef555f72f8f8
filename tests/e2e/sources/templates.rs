//! `--source=unstructured` on the kinds and in the ways that ExternalDNS's documentation shows.

use anyhow::Result;
use serde_json::{Value, json};
use zonewarden_rig::{Manifest, object};

use super::objects::{LEGACY_PREFIX, Objects, annotated, annotated_under, labelled};
use super::world::private;
use crate::world::World;

const DATABASE: (&str, &str) = ("rds.aws.crossplane.io/v1alpha1", "RDSInstance");
const MACHINE: (&str, &str) = ("kubevirt.io/v1", "VirtualMachineInstance");
const POOL: (&str, &str) = ("metallb.io/v1beta1", "IPAddressPool");
const APISIX: (&str, &str) = ("apisix.apache.org/v2", "ApisixRoute");
const CERTIFICATE: (&str, &str) = ("cert-manager.io/v1", "Certificate");
const RANCHER: (&str, &str) = ("management.cattle.io/v3", "Node");
const KNATIVE: (&str, &str) = ("serving.knative.dev/v1", "Service");
const ROLLOUT: (&str, &str) = ("argoproj.io/v1alpha1", "Rollout");
const PROFILE: (&str, &str) = ("linkerd.io/v1alpha2", "ServiceProfile");
const CACHE: (&str, &str) = ("cache.aws.crossplane.io/v1beta1", "ReplicationGroup");
const PEERING: (&str, &str) = ("cilium.io/v2alpha1", "CiliumBGPPeeringPolicy");
const CONFIG_MAP: (&str, &str) = ("v1", "ConfigMap");

const NAMESPACE: &str = "any";

fn of(kind: (&str, &str), name: &str, fields: Value) -> Value {
    let is_global = [DATABASE, CACHE, PEERING].contains(&kind);
    object(kind.0, kind.1, if is_global { "" } else { NAMESPACE }, name).with(fields)
}

/// Stores the objects, then starts Zonewarden anew with these flags.
async fn run(w: &World, objects: &[Value], flags: &[&str]) -> Result<()> {
    for object in objects {
        w.kube.put(object).await?;
    }
    let source = ["--source=unstructured", "--policy=sync"];
    w.restart_with(&[&source, flags].concat()).await
}

#[tokio::test]
async fn templates_turn_any_kind_into_records() -> Result<()> {
    let kinds = [
        DATABASE,
        MACHINE,
        POOL,
        APISIX,
        CERTIFICATE,
        RANCHER,
        KNATIVE,
        ROLLOUT,
        PROFILE,
        CACHE,
        PEERING,
    ];
    let w = private(NAMESPACE, &kinds.map(|kind| of(kind, "", json!({}))), &[]).await?;
    w.open_zone().await?;
    config_maps_as_a_registry(&w).await?;
    a_database_once_it_has_an_address(&w).await?;
    two_kinds_at_once(&w).await?;
    an_address_pool(&w).await?;
    an_api_gateway_route(&w).await?;
    a_certificate(&w).await?;
    labelled_rancher_nodes(&w).await?;
    an_exported_bucket_url(&w).await?;
    pairs_from_an_endpoint_slice(&w).await?;
    a_template_for_each_kind(&w).await?;
    annotations_instead_of_templates_or_beside_them(&w).await
}

async fn config_maps_as_a_registry(w: &World) -> Result<()> {
    let entry = |name: &str, label: &str| {
        let data = json!({"data": {"hostname": w.site.fqdn(name), "target": "10.1.0.7"}});
        let label = format!("{LEGACY_PREFIX}{label}");
        labelled(&label, "dns-controller", &of(CONFIG_MAP, name, data))
    };
    let entries = [
        entry("mislabelled", "dns-controller"),
        entry("billing", "controller"),
    ];
    let flags = [
        "--unstructured-resource=configmaps.v1",
        r#"--fqdn-template={{index .Object.data "hostname"}}"#,
        r#"--target-template={{index .Object.data "target"}}"#,
        "--label-filter=external-dns.alpha.kubernetes.io/controller=dns-controller",
    ];
    run(w, &entries, &flags).await?;
    w.will_answer("billing", "A", &["10.1.0.7"]).await?;
    w.kube
        .put(&entries[1].with(json!({"data": {"target": "10.1.0.8"}})))
        .await?;
    w.will_answer("billing", "A", &["10.1.0.8"]).await?;
    w.answers("mislabelled", "A", &[]).await
}

async fn a_database_once_it_has_an_address(w: &World) -> Result<()> {
    let database = of(DATABASE, "orders", json!({}));
    let flags = [
        "--unstructured-resource=rdsinstances.v1alpha1.rds.aws.crossplane.io",
        "--fqdn-template={{.Name}}.db.any.test",
        "--target-template={{.Status.atProvider.endpoint.address}}",
    ];
    run(w, std::slice::from_ref(&database), &flags).await?;
    w.told(&database, "Warning", "<no value>").await?;
    w.answers("orders.db", "CNAME", &[]).await?;
    let status = json!({"atProvider": {"endpoint": {"address": "pg-7.example.net"}}});
    w.kube.patch_status(&database, status).await?;
    w.will_answer("orders.db", "CNAME", &["pg-7.example.net."])
        .await
}

async fn two_kinds_at_once(w: &World) -> Result<()> {
    let objects = [
        of(
            MACHINE,
            "build",
            json!({"status": {"endpoint": "10.2.0.4"}}),
        ),
        of(
            DATABASE,
            "stock",
            json!({"status": {"endpoint": "pg-8.example.net"}}),
        ),
    ];
    let flags = [
        "--unstructured-resource=virtualmachineinstances.v1.kubevirt.io",
        "--unstructured-resource=rdsinstances.v1alpha1.rds.aws.crossplane.io",
        "--fqdn-template={{.Name}}.{{.Kind}}.any.test",
        "--target-template={{.Status.endpoint}}",
    ];
    run(w, &objects, &flags).await?;
    w.will_answer("build.virtualmachineinstance", "A", &["10.2.0.4"])
        .await?;
    w.will_answer("stock.rdsinstance", "CNAME", &["pg-8.example.net."])
        .await?;
    // The earlier database has its address at another path.
    w.answers("orders.rdsinstance", "CNAME", &[]).await
}

async fn an_address_pool(w: &World) -> Result<()> {
    let pool = |name: &str, address: &str| {
        let pool = of(POOL, name, json!({"spec": {"addresses": [address]}}));
        annotated_under(LEGACY_PREFIX, &[("hostname", &w.site.fqdn(name))], &pool)
    };
    let flags = [
        "--unstructured-resource=ipaddresspools.v1beta1.metallb.io",
        r#"--fqdn-template={{index .Annotations "external-dns.alpha.kubernetes.io/hostname"}}"#,
        concat!(
            "--target-template={{$first := index .Spec.addresses 0}}",
            r#"{{if contains $first "/32"}}{{trimSuffix $first "/32"}}{{else}}{{$first}}{{end}}"#,
        ),
    ];
    run(
        w,
        &[pool("vip", "10.3.0.1/32"), pool("bare", "10.3.0.2")],
        &flags,
    )
    .await?;
    w.will_answer("vip", "A", &["10.3.0.1"]).await?;
    w.will_answer("bare", "A", &["10.3.0.2"]).await
}

async fn an_api_gateway_route(w: &World) -> Result<()> {
    let status = json!({"status": {"apisix": {"gateway": "proxy.edge.svc.cluster.local"}}});
    let flags = [
        "--unstructured-resource=apisixroutes.v2.apisix.apache.org",
        "--fqdn-template={{.Name}}.route.any.test",
        "--target-template={{.Status.apisix.gateway}}",
    ];
    run(w, &[of(APISIX, "search", status)], &flags).await?;
    w.will_answer("search.route", "CNAME", &["proxy.edge.svc.cluster.local."])
        .await
}

async fn a_certificate(w: &World) -> Result<()> {
    let names = json!({"spec": {"dnsNames": ["wiki.any.test", "old.wiki.any.test"]}});
    let certificate = of(CERTIFICATE, "wiki", names);
    let certificate = annotated_under(LEGACY_PREFIX, &[("target", "10.4.0.1")], &certificate);
    let flags = [
        "--unstructured-resource=certificates.v1.cert-manager.io",
        "--fqdn-template={{index .Spec.dnsNames 0}}",
        r#"--target-template={{index .Annotations "external-dns.alpha.kubernetes.io/target"}}"#,
    ];
    run(w, &[certificate], &flags).await?;
    w.will_answer("wiki", "A", &["10.4.0.1"]).await?;
    w.answers("old.wiki", "A", &[]).await
}

async fn labelled_rancher_nodes(w: &World) -> Result<()> {
    let node = |name: &str, role: &str| {
        let addresses = json!([{"type": "ExternalIP", "address": "203.0.113.40"}]);
        let status = json!({"internalNodeStatus": {"addresses": addresses}});
        let fields = json!({"spec": {"hostname": name}, "status": status});
        let node = of(RANCHER, &format!("m-{name}"), fields);
        labelled(&format!("node-role.kubernetes.io/{role}"), "true", &node)
    };
    let flags = [
        "--unstructured-resource=nodes.v3.management.cattle.io",
        "--fqdn-template={{.Spec.hostname}}.nodes.any.test",
        "--target-template={{(index .Status.internalNodeStatus.addresses 0).address}}",
        "--label-filter=node-role.kubernetes.io/controlplane=true",
    ];
    run(
        w,
        &[node("ant", "worker"), node("queen", "controlplane")],
        &flags,
    )
    .await?;
    w.will_answer("queen.nodes", "A", &["203.0.113.40"]).await?;
    w.answers("ant.nodes", "A", &[]).await
}

async fn an_exported_bucket_url(w: &World) -> Result<()> {
    let data = json!({"data": {"any.photos-url": "https://photos.storage.example.net/"}});
    let map = of(CONFIG_MAP, "photos", data);
    let map = labelled("app.kubernetes.io/managed-by", "ack-fieldexport", &map);
    let flags = [
        "--unstructured-resource=configmaps.v1",
        r#"--fqdn-template={{if eq .Kind "ConfigMap"}}{{.Name}}.cdn.any.test{{end}}"#,
        concat!(
            r#"--target-template={{if eq .Kind "ConfigMap"}}"#,
            r#"{{$link := index .Object.data "any.photos-url"}}"#,
            r#"{{trimSuffix (trimPrefix $link "https://") "/"}}{{end}}"#,
        ),
        "--label-filter=app.kubernetes.io/managed-by=ack-fieldexport",
    ];
    run(w, &[map], &flags).await?;
    w.will_answer("photos.cdn", "CNAME", &["photos.storage.example.net."])
        .await
}

async fn pairs_from_an_endpoint_slice(w: &World) -> Result<()> {
    let pods = [
        ("queue-0", &["10.5.0.1"][..], true),
        ("queue-1", &["10.5.0.2", "10.5.0.3"], true),
        ("queue-2", &["10.5.0.4"], false),
    ];
    let for_each_address = |host: &str| {
        let head = concat!(
            r#"--fqdn-target-template={{if and (eq .Kind "EndpointSlice") "#,
            r#"(hasKey .Labels "service.kubernetes.io/headless")}}"#,
            r#"{{$service := index .Labels "kubernetes.io/service-name"}}"#,
            "{{range $e :=.Object.endpoints}}{{if $e.conditions.ready}}{{range $e.addresses}}",
        );
        [head, host, ".any.test:{{.}},{{end}}{{end}}{{end}}{{end}}"].concat()
    };
    let flags = [
        "--unstructured-resource=endpointslices.v1.discovery.k8s.io",
        &for_each_address("{{$e.targetRef.name}}.pod"),
        &for_each_address("{{$service}}"),
    ];
    let slice = labelled(
        "service.kubernetes.io/headless",
        "",
        &w.slice("queue", &pods),
    );
    run(w, std::slice::from_ref(&slice), &flags).await?;
    w.will_answer("queue-0.pod", "A", &["10.5.0.1"]).await?;
    w.will_answer("queue-1.pod", "A", &["10.5.0.2", "10.5.0.3"])
        .await?;
    w.will_answer("queue", "A", &["10.5.0.1", "10.5.0.2", "10.5.0.3"])
        .await?;
    w.answers("queue-2.pod", "A", &[]).await?;
    w.answers(slice.name(), "A", &[]).await
}

async fn a_template_for_each_kind(w: &World) -> Result<()> {
    let overrides = json!([{"authority": "cart.shop.svc.cluster.local"}]);
    let cache = json!({"atProvider": {"configurationEndpoint": {"address": "kv.example.net"}}});
    let peering = |name, status| {
        let conditions = json!([{"type": "Established", "status": status}]);
        of(PEERING, name, json!({"status": {"conditions": conditions}}))
    };
    let objects = [
        of(
            KNATIVE,
            "resize",
            json!({"status": {"url": "https://resize.example.net"}}),
        ),
        of(
            ROLLOUT,
            "web",
            json!({"status": {"canary": {"stableRS": "web-5d9"}}}),
        ),
        of(
            PROFILE,
            "cart",
            json!({"spec": {"dstOverrides": overrides}}),
        ),
        of(CACHE, "sessions", json!({"status": cache})),
        peering("down", "False"),
        peering("up", "True"),
    ];
    let when = |kind: &str, target: &str| {
        let head = r#"--fqdn-target-template={{if eq .Kind ""#;
        [head, kind, r#""}}{{.Name}}.any.test:"#, target, "{{end}}"].concat()
    };
    let established = concat!(
        "{{range .Status.conditions}}",
        r#"{{if and (eq .type "Established") (eq .status "True")}}10.6.0.1{{end}}{{end}}"#,
    );
    let flags = [
        "--unstructured-resource=services.v1.serving.knative.dev",
        "--unstructured-resource=rollouts.v1alpha1.argoproj.io",
        "--unstructured-resource=serviceprofiles.v1alpha2.linkerd.io",
        "--unstructured-resource=replicationgroups.v1beta1.cache.aws.crossplane.io",
        "--unstructured-resource=ciliumbgppeeringpolicies.v2alpha1.cilium.io",
        &when(KNATIVE.1, r#"{{trimPrefix .Status.URL "https://"}}"#),
        &when(ROLLOUT.1, "{{.Status.canary.stableRS}}.example.net"),
        &when(PROFILE.1, "{{(index .Spec.dstOverrides 0).authority}}"),
        &when(
            CACHE.1,
            "{{.Status.atProvider.configurationEndpoint.address}}",
        ),
        &when(PEERING.1, established),
    ];
    run(w, &objects, &flags).await?;
    for (host, target) in [
        ("resize", "resize.example.net."),
        ("web", "web-5d9.example.net."),
        ("cart", "cart.shop.svc.cluster.local."),
        ("sessions", "kv.example.net."),
    ] {
        w.will_answer(host, "CNAME", &[target]).await?;
    }
    w.will_answer("up", "A", &["10.6.0.1"]).await?;
    w.answers("down", "A", &[]).await
}

async fn annotations_instead_of_templates_or_beside_them(w: &World) -> Result<()> {
    let map = |name: &str, audience: &str| {
        let notes = json!({"metadata": {"annotations": {"audience": audience}}});
        let host = w.site.fqdn(&format!("{name}.named"));
        let pairs = [("hostname", &*host), ("target", "10.7.0.1"), ("ttl", "45")];
        annotated(&pairs, &of(CONFIG_MAP, name, notes))
    };
    let flags = [
        "--unstructured-resource=configmaps.v1",
        "--annotation-filter=audience in (public)",
        "--fqdn-template={{.Metadata.name}}.{{.APIVersion}}.{{.Namespace}}.test",
        "--target-template=10.7.0.2",
    ];
    run(w, &[map("hidden", "staff"), map("shown", "public")], &flags).await?;
    w.will_answer("shown.named", "A", &["10.7.0.1"]).await?;
    w.answers("shown.v1", "A", &[]).await?;

    run(
        w,
        &[],
        &[&flags[..], &["--combine-fqdn-annotation"]].concat(),
    )
    .await?;
    w.will_answer("shown.v1", "A", &["10.7.0.2"]).await?;
    assert_eq!(w.ttl("shown.v1", "A").await?, 45);
    w.answers("shown.named", "A", &["10.7.0.1"]).await?;
    w.answers("hidden.named", "A", &[]).await
}
