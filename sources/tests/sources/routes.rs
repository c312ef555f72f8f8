//! Gateway API routes.

use serde_json::{Value as Json, json};

use crate::fixture::{World, annotated, object};

const PUBLISHED: &str = "app A 192.0.2.1";
const KEPT: &str = "keep app; NoTargets";
const UNTOLD: &str = "keep everything; NoTargets";

/// A Gateway with one HTTP listener, to which `listener` adds fields.
fn gateway(name: &str, address: &str, listener: &str) -> Json {
    let fields = format!(
        "metadata: {{name: {name}}}, status: {{addresses: [{{value: '{address}'}}]}}, \
         spec: {{listeners: [{{name: web, port: 80, protocol: HTTP, {listener}}}]}}"
    );
    object("Gateway", &fields)
}

fn edge(listener: &str) -> Json {
    gateway("edge", "192.0.2.1", listener)
}

fn accepted(parent: &Json) -> Json {
    json!({"parentRef": parent, "conditions": [{"type": "Accepted", "status": "True"}]})
}

/// A route that `parent` has accepted.
fn route_to(parent: Json, hosts: &[&str], annotations: &str) -> Json {
    let mut route = annotated("HTTPRoute", annotations, "");
    let hosts: Vec<_> = hosts.iter().map(|it| format!("{it}.example.com")).collect();
    route["spec"] = json!({"hostnames": hosts, "parentRefs": [parent]});
    route["status"] = json!({"parents": [accepted(&parent)]});
    route
}

fn route(hosts: &[&str]) -> Json {
    route_to(json!({"name": "edge"}), hosts, "")
}

fn world(flags: &str) -> World {
    World::new(&format!("--source=gateway-httproute {flags}"))
}

#[test]
fn hosts_are_intersected_with_the_listeners() {
    let extra = "@hostname: extra.example.com";
    let only = "@hostname: extra.example.com, @gateway-hostname-source: annotation-only";
    let defined = "@hostname: extra.example.com, @gateway-hostname-source: defined-hosts-only";
    let wildcard = "hostname: '*.example.com'";
    let exact = "hostname: app.example.com";
    for (listener, hosts, annotations, wanted) in [
        ("", &["app"][..], "", PUBLISHED),
        ("", &[], "", ""),
        (exact, &[], "", PUBLISHED),
        (exact, &["*"], "", PUBLISHED),
        (
            exact,
            &["app", "other"],
            "",
            "app A 192.0.2.1; keep other; NoTargets",
        ),
        (wildcard, &["a.b"], "", "a.b A 192.0.2.1"),
        (wildcard, &["*.b"], "", "*.b A 192.0.2.1"),
        ("hostname: '*.app.example.com'", &["app"], "", KEPT),
        (wildcard, &[], extra, "* A 192.0.2.1; extra A 192.0.2.1"),
        (wildcard, &[], only, "extra A 192.0.2.1"),
        (wildcard, &["app"], defined, PUBLISHED),
        (
            "",
            &["app"],
            "@target: 192.0.2.9, @ttl: '5'",
            "app A 192.0.2.1 ttl=5",
        ),
        (
            "",
            &["app"],
            "@gateway-hostname-source: both",
            "keep everything; InvalidAnnotation",
        ),
    ] {
        let route = route_to(json!({"name": "edge"}), hosts, annotations);
        let shown = world("").with([edge(listener)]).show(&route);
        assert_eq!(shown, wanted, "{listener} {hosts:?} {annotations}");
    }
}

#[test]
fn the_template_names_a_route_without_hostnames() {
    let world = world("--fqdn-template={{.Name}}.example.com").with([edge("")]);
    assert_eq!(world.show(&route(&[])), "web A 192.0.2.1");
    assert_eq!(world.show(&route(&["app"])), PUBLISHED);
}

#[test]
fn the_gateways_target_annotation_replaces_its_addresses() {
    let mut gateway = edge("");
    gateway["metadata"]["annotations"] =
        json!({"external-dns.kubernetes.io/target": "lb.example.net"});
    let shown = world("").with([gateway]).show(&route(&["app"]));
    assert_eq!(shown, "app CNAME lb.example.net");
}

#[test]
fn each_kind_takes_its_own_protocols() {
    for (kind, fitting) in [
        ("HTTPRoute", &["HTTP", "HTTPS"][..]),
        ("GRPCRoute", &["HTTP", "HTTPS"]),
        ("TLSRoute", &["TLS"]),
        ("TCPRoute", &["TCP", "TLS"]),
        ("UDPRoute", &["UDP"]),
    ] {
        for protocol in ["HTTP", "HTTPS", "TLS", "TCP", "UDP"] {
            let (mut gateway, mut route) = (edge(""), route(&["app"]));
            gateway["spec"]["listeners"][0]["protocol"] = json!(protocol);
            route["kind"] = json!(kind);
            let world = World::new(&format!("--source=gateway-{}", kind.to_lowercase()));
            let wanted = if fitting.contains(&protocol) {
                PUBLISHED
            } else {
                KEPT
            };
            assert_eq!(
                world.with([gateway]).show(&route),
                wanted,
                "{kind} {protocol}"
            );
        }
    }
}

#[test]
fn the_listener_must_allow_the_route() {
    let team = |name| {
        format!("namespaces: {{from: Selector, selector: {{matchLabels: {{team: {name}}}}}}}")
    };
    let all = "namespaces: {from: All}";
    for (allowed, section, port, wanted) in [
        ("", "web", 80, KEPT),
        (all, "web", 80, PUBLISHED),
        (all, "admin", 80, KEPT),
        (all, "web", 443, KEPT),
        (&team("shop"), "web", 80, PUBLISHED),
        (&team("blog"), "web", 80, KEPT),
        (
            &format!("{all}, kinds: [{{kind: HTTPRoute}}]"),
            "web",
            80,
            PUBLISHED,
        ),
        (
            &format!("{all}, kinds: [{{kind: GRPCRoute}}]"),
            "web",
            80,
            KEPT,
        ),
    ] {
        let mut gateway = edge(&format!("allowedRoutes: {{{allowed}}}"));
        gateway["metadata"]["namespace"] = json!("infra");
        let parent =
            json!({"namespace": "infra", "name": "edge", "sectionName": section, "port": port});
        let shown = world("")
            .with([gateway])
            .show(&route_to(parent, &["app"], ""));
        assert_eq!(shown, wanted, "{allowed} {section} {port}");
    }
}

#[test]
fn a_parent_in_trouble_takes_no_record_away() {
    let blank = world("").with([gateway("edge", "", "hostname: app.example.com")]);
    assert_eq!(blank.show(&route(&["app"])), KEPT);
    assert_eq!(blank.show(&route(&[])), KEPT);

    let missing = world("");
    assert_eq!(missing.show(&route(&["app"])), KEPT);
    assert_eq!(missing.show(&route(&[])), UNTOLD);
    assert_eq!(missing.show(&route(&["*"])), UNTOLD);
    assert!(
        missing
            .first_note(&route(&["app"]))
            .contains("Gateway shop/edge does not exist")
    );

    let unreadable = world("").with([edge("hostname: [1]")]);
    assert_eq!(unreadable.show(&route(&["app"])), KEPT);

    let healthy = world("").with([edge("")]);
    let mut refused = route(&["app"]);
    refused["status"]["parents"][0]["conditions"][0]["status"] = json!("False");
    assert_eq!(healthy.show(&refused), KEPT);
    refused["spec"]["parentRefs"] = json!([]);
    assert_eq!(healthy.show(&refused), KEPT);
}

#[test]
fn a_moved_route_waits_for_its_new_parent_and_then_uses_only_that() {
    let world = world("").with([edge(""), gateway("next", "198.51.100.1", "")]);
    let (old, new) = (json!({"name": "edge"}), json!({"name": "next"}));
    let mut route = route(&["app"]);
    route["spec"]["parentRefs"] = json!([old, new]);
    assert_eq!(world.show(&route), PUBLISHED);
    route["spec"]["parentRefs"] = json!([new]);
    assert_eq!(world.show(&route), KEPT);
    route["status"]["parents"] = json!([accepted(&old), accepted(&new)]);
    assert_eq!(world.show(&route), "app A 198.51.100.1");
    route["spec"]["parentRefs"] = json!([old, new]);
    assert_eq!(world.show(&route), "app A 192.0.2.1 198.51.100.1");
}

#[test]
fn a_parent_outside_the_filters_neither_publishes_nor_keeps() {
    for (flags, wanted) in [
        (
            "--gateway-name=edge --gateway-namespace=shop --gateway-label-filter=!a",
            PUBLISHED,
        ),
        ("--gateway-name=other", ""),
        ("--gateway-namespace=infra", ""),
        ("--gateway-label-filter=public", ""),
    ] {
        assert_eq!(
            world(flags).with([edge("")]).show(&route(&["app"])),
            wanted,
            "{flags}"
        );
    }
    let mesh = json!({"group": "", "kind": "Service", "name": "edge"});
    assert_eq!(
        world("")
            .with([edge("")])
            .show(&route_to(mesh, &["app"], "")),
        ""
    );
}

#[test]
fn a_listener_set_lends_its_gateways_addresses() {
    let route = route_to(json!({"kind": "ListenerSet", "name": "web"}), &["app"], "");
    for (allowed, status, wanted) in [
        ("Same", "True", PUBLISHED),
        ("None", "True", KEPT),
        ("Same", "False", KEPT),
    ] {
        let mut gateway = edge("");
        gateway["spec"]["allowedListeners"] = json!({"namespaces": {"from": allowed}});
        let spec = "spec: {parentRef: {name: edge}, listeners: [{name: a, protocol: HTTPS}]}";
        let mut set = object("ListenerSet", spec);
        let conditions = json!([{"type": "Accepted", "status": status}]);
        set["status"]["listeners"] = json!([{"name": "a", "conditions": conditions}]);
        set["status"]["conditions"] = conditions;
        let world = world("--gateway-listener-sets").with([gateway, set]);
        assert_eq!(world.show(&route), wanted, "{allowed} {status}");
    }
    assert_eq!(world("").show(&route), "");
}
