//! Services of every type.

use serde_json::{Value as Json, json};

use crate::fixture::{IGNORED, World, annotated, node, object};

const HOST: &str = "@hostname: app.example.com";
const HEADLESS: &str = "spec: {clusterIP: None}";

fn world(flags: &str) -> World {
    World::new(&format!("--source=service {flags}"))
}

fn cluster(flags: &str, endpoints: &[Json]) -> World {
    let metadata = "metadata: {name: web-1, labels: {kubernetes.io/service-name: web}}";
    let mut slice = object("EndpointSlice", &format!("{metadata}, addressType: IPv4"));
    slice["endpoints"] = if endpoints.is_empty() {
        Json::Null
    } else {
        json!(endpoints)
    };
    world(flags).with([
        slice,
        node("n1", "", &["InternalIP=10.1.0.1", "ExternalIP=203.0.113.1"]),
        node("n2", "", &["InternalIP=10.1.0.2", "ExternalIP=203.0.113.2"]),
        node("n3", "unschedulable: true", &["ExternalIP=203.0.113.3"]),
    ])
}

/// Pod `pN` at 10.2.0.N on node `nN`.
fn pod(number: u8, conditions: Json) -> Json {
    json!({
        "addresses": [format!("10.2.0.{number}"), "10.9.9.9"],
        "conditions": conditions,
        "nodeName": format!("n{number}"),
        "targetRef": {"kind": "Pod", "name": format!("p{number}")},
    })
}

#[test]
fn targets_follow_the_type() {
    let balanced = "spec: {type: LoadBalancer, clusterIP: 10.0.0.1}, \
                    status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}";
    let pending = "spec: {type: LoadBalancer}";
    let internal = "spec: {clusterIP: 10.0.0.1}";
    let both = "@hostname: app.example.com, @internal-hostname: in.example.com";
    let target = "@hostname: app.example.com, @target: 192.0.2.9";
    let template = "--fqdn-template={{.Name}}.example.com";
    let pairs = "--fqdn-target-template=pair.example.com:{{.Spec.ClusterIP}}";
    for (flags, annotations, fields, wanted) in [
        ("", "", balanced, IGNORED),
        ("", both, balanced, "app A 192.0.2.1; in A 10.0.0.1"),
        ("--ignore-hostname-annotation", both, balanced, IGNORED),
        ("--service-type-filter=ClusterIP", both, balanced, IGNORED),
        ("", HOST, pending, "keep app; NoTargets"),
        (
            "",
            HOST,
            "spec: {type: LoadBalancer, externalIPs: [192.0.2.7]}",
            "app A 192.0.2.7",
        ),
        ("", HOST, internal, "InternalService"),
        ("", both, internal, "in A 10.0.0.1"),
        (
            "--publish-internal-services",
            HOST,
            internal,
            "app A 10.0.0.1",
        ),
        (
            "",
            HOST,
            "spec: {type: ExternalName, externalName: db.example.net}",
            "app CNAME db.example.net",
        ),
        ("", target, internal, "app A 192.0.2.9"),
        ("", target, HEADLESS, "app A 192.0.2.9"),
        ("", target, "spec: {type: NodePort}", "app A 192.0.2.9"),
        (
            "",
            HOST,
            "spec: {type: Novel}",
            "keep everything; InvalidObject",
        ),
        (template, "", balanced, "web A 192.0.2.1"),
        (template, "", pending, "keep web; NoTargets"),
        (template, "", internal, IGNORED),
        (template, HOST, pending, "keep app; NoTargets"),
        (
            &format!("{template} {pairs}"),
            "",
            balanced,
            "pair A 10.0.0.1",
        ),
        (
            &format!("{template} {pairs} --combine-fqdn-annotation"),
            HOST,
            balanced,
            "app A 192.0.2.1; pair A 10.0.0.1; web A 192.0.2.1",
        ),
    ] {
        let world = world(flags);
        let shown = world.show(&annotated("Service", annotations, fields));
        assert_eq!(shown, wanted, "{flags} {annotations} {fields}");
        assert!(world.asked.borrow().is_empty());
    }
}

#[test]
fn a_headless_service_points_at_its_ready_pods() {
    let pods = [pod(1, json!({})), pod(2, json!({"ready": false}))];
    let unready = "spec: {clusterIP: None, publishNotReadyAddresses: true}";
    for (flags, annotation, fields, wanted) in [
        ("", "", HEADLESS, "app A 10.2.0.1"),
        ("", "", unready, "app A 10.2.0.1 10.2.0.2"),
        (
            "--always-publish-not-ready-addresses",
            "",
            HEADLESS,
            "app A 10.2.0.1 10.2.0.2",
        ),
        ("--publish-host-ip", "", HEADLESS, "app A 10.1.0.1"),
        ("", "@endpoints-type: HostIP", HEADLESS, "app A 10.1.0.1"),
        (
            "",
            "@endpoints-type: NodeExternalIP",
            HEADLESS,
            "app A 203.0.113.1",
        ),
        (
            "",
            "@endpoints-type: NodeIP",
            HEADLESS,
            "keep app; InvalidAnnotation",
        ),
    ] {
        let service = annotated("Service", &format!("{HOST}, {annotation}"), fields);
        assert_eq!(
            cluster(flags, &pods).show(&service),
            wanted,
            "{flags} {annotation}"
        );
    }
}

#[test]
fn a_pod_with_a_hostname_has_its_own_name_which_outlasts_unreadiness() {
    let mut pods = [pod(1, json!({})), pod(2, json!({"ready": false}))];
    pods[1]["hostname"] = json!("db-1");
    let first = "metadata: {name: p1, annotations: {@target: 192.0.2.1}}, spec: {hostname: db-0}";
    let world = cluster("", &pods).with([object("Pod", first)]);
    assert_eq!(
        world.show(&annotated("Service", HOST, HEADLESS)),
        "app A 192.0.2.1; db-0.app A 192.0.2.1; keep db-1.app; NoTargets"
    );
    assert!(!world.asked.borrow().contains(&"nodes".into()));
}

#[test]
fn a_headless_service_without_usable_pods_keeps_its_records() {
    let broken_pod = object("Pod", "metadata: {name: p1}, spec: {hostname: [1]}");
    for (world, wanted) in [
        (cluster("", &[]), "keep app; NoTargets"),
        (
            cluster("", &[pod(1, json!({"ready": false}))]),
            "keep app; NoTargets",
        ),
        (
            cluster("", &[json!({"addresses": ["10.2.0.1"]})]),
            "keep app; NoTargets",
        ),
        (
            cluster("", &[json!({"addresses": 1})]),
            "keep everything; NoTargets",
        ),
        (
            cluster("", &[pod(1, json!({}))]).with([broken_pod]),
            "keep everything; InvalidObject",
        ),
        (world(""), "keep everything; NoTargets"),
    ] {
        assert_eq!(world.show(&annotated("Service", HOST, HEADLESS)), wanted);
    }
}

#[test]
fn an_ordinary_pod_is_not_cached() {
    let (world, pod) = (world(""), object("Pod", "spec: {nodeName: n1}"));
    assert!(world.read(world.resource(&pod, false), &pod).is_none());
}

#[test]
fn a_node_port_service_points_at_the_nodes() {
    let fields = "spec: {type: NodePort, ports: [{nodePort: 30080, protocol: TCP}, {port: 1}]}";
    for (flags, annotation, wanted) in [
        ("", "", "app A 203.0.113.1 203.0.113.2"),
        ("", "@access: private", "app A 10.1.0.1 10.1.0.2"),
        ("", "@access: privat", "keep app; InvalidAnnotation"),
        (
            "--no-exclude-unschedulable",
            "",
            "app A 203.0.113.1 203.0.113.2 203.0.113.3",
        ),
        (
            "--managed-record-types=SRV",
            "",
            "_web._tcp.app SRV 0 50 30080 app.",
        ),
    ] {
        let service = annotated("Service", &format!("{HOST}, {annotation}"), fields);
        assert_eq!(
            cluster(flags, &[]).show(&service),
            wanted,
            "{flags} {annotation}"
        );
    }
    let private = world("").with([node("n1", "", &["InternalIP=10.1.0.1"])]);
    assert_eq!(
        private.show(&annotated("Service", HOST, fields)),
        "app A 10.1.0.1"
    );
    let public = annotated("Service", &format!("{HOST}, @access: public"), fields);
    assert_eq!(private.show(&public), "keep app; NoTargets");
}

#[test]
fn a_local_policy_takes_the_nodes_with_the_healthiest_pods() {
    let service = annotated(
        "Service",
        HOST,
        "spec: {type: NodePort, externalTrafficPolicy: Local}",
    );
    let ready = || json!({"ready": true});
    let draining = || json!({"ready": false, "serving": true, "terminating": true});
    let unready = || json!({"ready": false});
    for (pods, wanted) in [
        (
            vec![pod(1, draining()), pod(2, ready())],
            "app A 203.0.113.2",
        ),
        (
            vec![pod(1, draining()), pod(2, unready())],
            "app A 203.0.113.1",
        ),
        (vec![pod(2, unready())], "app A 203.0.113.2"),
        (vec![], "keep app; NoTargets"),
    ] {
        assert_eq!(cluster("", &pods).show(&service), wanted);
    }
}
