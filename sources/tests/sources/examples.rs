//! The uses of the unstructured source that ExternalDNS documents.

use serde_json::{Value as Json, json};

use crate::fixture::{IGNORED, World, annotated, object};

fn show(resource: &str, flags: &[&str], object: &Json) -> String {
    let flags = flags.join(" ");
    World::new(&format!(
        "--source=unstructured --unstructured-resource={resource} {flags}"
    ))
    .show(object)
}

#[test]
fn config_maps_as_a_registry() {
    let flags = [
        r#"--fqdn-template={{index .Object.data "hostname"}}"#,
        r#"--target-template={{index .Object.data "target"}}"#,
        "--label-filter=external-dns.alpha.kubernetes.io/controller=dns-controller",
    ];
    for (label, wanted) in [
        ("controller", "api A 10.0.0.100"),
        ("dns-controller", IGNORED),
    ] {
        let mut map = object(
            "ConfigMap",
            "data: {hostname: api.example.com, target: 10.0.0.100}",
        );
        map["metadata"]["labels"][format!("external-dns.alpha.kubernetes.io/{label}")] =
            json!("dns-controller");
        assert_eq!(show("configmaps.v1", &flags, &map), wanted);
    }
}

#[test]
fn a_database_waits_for_its_address() {
    let flags = [
        "--fqdn-template={{.Name}}.db.example.com",
        "--target-template={{.Status.atProvider.endpoint.address}}",
    ];
    for (status, wanted) in [
        ("", "keep web.db; TemplateFailed"),
        (
            "atProvider: {endpoint: {address: ''}}",
            "keep web.db; NoTargets",
        ),
        (
            "atProvider: {endpoint: {address: db.example.net}}",
            "web.db CNAME db.example.net",
        ),
    ] {
        let database = object("RDSInstance", &format!("status: {{{status}}}"));
        assert_eq!(
            show(
                "rdsinstances.v1alpha1.rds.aws.crossplane.io",
                &flags,
                &database
            ),
            wanted
        );
    }
}

#[test]
fn one_template_serves_several_kinds() {
    let flags = [
        "--unstructured-resource=rdsinstances.v1alpha1.rds.aws.crossplane.io",
        "--fqdn-template={{.Name}}.{{.Kind}}.example.com",
        "--target-template={{.Status.endpoint}}",
    ];
    for (kind, status, wanted) in [
        (
            "VirtualMachineInstance",
            "status: {endpoint: 192.0.2.1}",
            "web.virtualmachineinstance A 192.0.2.1",
        ),
        (
            "RDSInstance",
            "status: {atProvider: {}}",
            "keep web.rdsinstance; TemplateFailed",
        ),
    ] {
        assert_eq!(
            show(
                "virtualmachineinstances.v1.kubevirt.io",
                &flags,
                &object(kind, status)
            ),
            wanted
        );
    }
}

#[test]
fn an_address_pool() {
    let flags = [
        r#"--fqdn-template={{index .Annotations "external-dns.alpha.kubernetes.io/hostname"}}"#,
        concat!(
            r#"--target-template={{$addr := index .Spec.addresses 0}}{{if contains $addr "/32"}}"#,
            r#"{{trimSuffix $addr "/32"}}{{else}}{{$addr}}{{end}}"#,
        ),
    ];
    let host = "external-dns.alpha.kubernetes.io/hostname: lb.example.com";
    for (annotations, addresses, wanted) in [
        (host, "192.168.10.11/32", "lb A 192.168.10.11"),
        (host, "192.168.10.0/24", "keep lb; InvalidTarget"),
        ("", "192.168.10.11/32", IGNORED),
    ] {
        let pool = annotated(
            "IPAddressPool",
            annotations,
            &format!("spec: {{addresses: [{addresses}]}}"),
        );
        assert_eq!(
            show("ipaddresspools.v1beta1.metallb.io", &flags, &pool),
            wanted
        );
    }
}

#[test]
fn an_apisix_route() {
    let flags = [
        "--fqdn-template={{.Name}}.route.example.com",
        "--target-template={{.Status.apisix.gateway}}",
    ];
    let route = object(
        "ApisixRoute",
        "status: {apisix: {gateway: gw.apisix.svc.cluster.local}}",
    );
    assert_eq!(
        show("apisixroutes.v2.apisix.apache.org", &flags, &route),
        "web.route CNAME gw.apisix.svc.cluster.local"
    );
}

#[test]
fn a_certificate() {
    let flags = [
        "--fqdn-template={{index .Spec.dnsNames 0}}",
        r#"--target-template={{index .Annotations "external-dns.alpha.kubernetes.io/target"}}"#,
    ];
    let target = "external-dns.alpha.kubernetes.io/target: 10.0.0.50";
    let names = "spec: {dnsNames: [app.example.com, www.app.example.com]}";
    for (annotations, spec, wanted) in [
        (target, names, "app A 10.0.0.50"),
        ("", names, "keep app; NoTargets"),
        (
            target,
            "spec: {dnsNames: []}",
            "keep everything; TemplateFailed",
        ),
    ] {
        let certificate = annotated("Certificate", annotations, spec);
        assert_eq!(
            show("certificates.v1.cert-manager.io", &flags, &certificate),
            wanted
        );
    }
}

#[test]
fn a_rancher_node() {
    let flags = [
        "--fqdn-template={{.Spec.hostname}}.nodes.example.com",
        "--target-template={{(index .Status.internalNodeStatus.addresses 0).address}}",
        "--label-filter=node-role.kubernetes.io/controlplane=true",
    ];
    let fields = "metadata: {labels: {node-role.kubernetes.io/controlplane: 'true'}}, \
                  spec: {hostname: n1}, \
                  status: {internalNodeStatus: {addresses: [{address: 203.0.113.10}]}}";
    let shown = show(
        "nodes.v3.management.cattle.io",
        &flags,
        &object("Node", fields),
    );
    assert_eq!(shown, "n1.nodes A 203.0.113.10");
}

#[test]
fn an_exported_field() {
    let flags = [
        r#"--fqdn-template={{if eq .Kind "ConfigMap"}}{{.Name}}.cdn.example.com{{end}}"#,
        concat!(
            r#"--target-template={{if eq .Kind "ConfigMap"}}"#,
            r#"{{$url := index .Object.data "default.export-bucket-url"}}"#,
            r#"{{trimSuffix (trimPrefix $url "https://") "/"}}{{end}}"#,
        ),
    ];
    for (data, wanted) in [
        (
            "default.export-bucket-url: 'https://assets.example.net/'",
            "web.cdn CNAME assets.example.net",
        ),
        ("", "keep web.cdn; TemplateFailed"),
    ] {
        let map = object("ConfigMap", &format!("data: {{{data}}}"));
        assert_eq!(show("configmaps.v1", &flags, &map), wanted);
    }
}

#[test]
fn an_endpoint_slice_gives_pairs() {
    let pairs = |host: &str| {
        [
            r#"--fqdn-target-template={{if and (eq .Kind "EndpointSlice") "#,
            r#"(hasKey .Labels "service.kubernetes.io/headless")}}"#,
            r#"{{$svcName := index .Labels "kubernetes.io/service-name"}}"#,
            "{{range $ep :=.Object.endpoints}}{{if $ep.conditions.ready}}{{range $ep.addresses}}",
            host,
            ":{{.}},{{end}}{{end}}{{end}}{{end}}",
        ]
        .concat()
    };
    let flags = [
        pairs("{{$ep.targetRef.name}}.pod.example.com"),
        pairs("{{$svcName}}.example.com"),
    ];
    let fields = "metadata: {labels: {kubernetes.io/service-name: db, \
                                      service.kubernetes.io/headless: ''}}, \
        endpoints: [\
          {addresses: [10.2.0.1], conditions: {ready: true}, targetRef: {name: a}}, \
          {addresses: [10.2.0.2, 10.2.0.3], conditions: {ready: true}, targetRef: {name: b}}, \
          {addresses: [10.2.0.4], conditions: {ready: false}, targetRef: {name: c}}]";
    assert_eq!(
        show(
            "endpointslices.v1.discovery.k8s.io",
            &[&flags[0], &flags[1]],
            &object("EndpointSlice", fields)
        ),
        "db A 10.2.0.1 10.2.0.2 10.2.0.3; a.pod A 10.2.0.1; b.pod A 10.2.0.2 10.2.0.3"
    );
}
