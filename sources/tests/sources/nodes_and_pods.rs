//! The node and pod sources.

use serde_json::json;

use crate::fixture::{IGNORED, World, annotated, node};

#[test]
fn a_node_is_published_at_its_best_addresses() {
    let both = [
        "InternalIP=10.1.0.1",
        "ExternalIP=203.0.113.1",
        "Hostname=n1",
    ];
    let template = "--fqdn-template={{.Name}}.example.org";
    let combined = format!("{template} --combine-fqdn-annotation");
    for (flags, spec, addresses, wanted) in [
        ("", "", &both[..], "n1 A 203.0.113.1"),
        ("--namespace=shop", "", &both[..1], "n1 A 10.1.0.1"),
        ("", "", &both[2..], "keep n1; NoTargets"),
        ("", "unschedulable: true", &both, IGNORED),
        (
            "--no-exclude-unschedulable",
            "unschedulable: true",
            &both,
            "n1 A 203.0.113.1",
        ),
        (template, "", &both, "n1.example.org A 203.0.113.1"),
        (
            &combined,
            "",
            &both,
            "n1 A 203.0.113.1; n1.example.org A 203.0.113.1",
        ),
    ] {
        let world = World::new(&format!("--source=node {flags}"));
        assert_eq!(
            world.show(&node("n1", spec, addresses)),
            wanted,
            "{flags} {spec}"
        );
    }
}

#[test]
fn a_heartbeat_changes_nothing() {
    let world = World::new("--source=pod");
    let mut node = node("n1", "", &["ExternalIP=203.0.113.1"]);
    let resource = world.resource(&node, false);
    let before = world.read(resource, &node).unwrap();
    node["status"]["conditions"] = json!([{"type": "Ready", "lastHeartbeatTime": "now"}]);
    assert!(before.same_content(&world.read(resource, &node).unwrap()));
}

#[test]
fn a_pod_is_published_at_its_node_or_at_itself() {
    let running = "spec: {nodeName: n1}, \
                   status: {podIP: 10.2.0.1, podIPs: [{ip: 10.2.0.1}, {ip: 'fd00::1'}]}";
    let host = "@hostname: app.example.com";
    let internal = "@internal-hostname: app.example.com";
    for (flags, annotations, fields, wanted) in [
        ("", "", running, IGNORED),
        ("", host, running, "app A 203.0.113.1; app AAAA 2001:db8::1"),
        ("", internal, running, "app A 10.2.0.1"),
        (
            "",
            "@hostname: app.example.com, @target: 192.0.2.9",
            running,
            "app A 192.0.2.9",
        ),
        ("", host, "", "keep app; NoTargets"),
        ("", host, "spec: {nodeName: gone}", "keep app; NoTargets"),
        ("", internal, "", "keep app; NoTargets"),
        (
            "--pod-source-domain=pods.example.com",
            "",
            running,
            "web.pods A 10.2.0.1",
        ),
        (
            "--fqdn-template={{.Name}}.example.com",
            "",
            running,
            "web A 10.2.0.1; web AAAA fd00::1",
        ),
        ("--ignore-non-host-network-pods", host, running, IGNORED),
    ] {
        let addresses = [
            "ExternalIP=203.0.113.1",
            "InternalIP=10.1.0.1",
            "InternalIP=2001:db8::1",
        ];
        let world = World::new(&format!("--source=pod {flags}")).with([node("n1", "", &addresses)]);
        let shown = world.show(&annotated("Pod", annotations, fields));
        assert_eq!(shown, wanted, "{flags} {annotations} {fields}");
    }
}
