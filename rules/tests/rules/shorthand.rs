//! The domain filter, and the zones and objects that `--provider` stands for.

use serde_json::json;
use zonewarden_rules::domain_filter::DomainFilter;
use zonewarden_rules::name::Name;
use zonewarden_rules::registry::Kind;
use zonewarden_rules::shorthand::{Selection, Service, Wanted};
use zonewarden_rules::zone::external::ExternalZone;

fn lists(include: &str, exclude: &str) -> DomainFilter {
    let [include, exclude] = [include, exclude].map(|text| {
        let words = text.split_whitespace();
        words.map(|word| word.parse().unwrap()).collect::<Vec<_>>()
    });
    DomainFilter::lists(&include, &exclude)
}

/// Their IDs are Z0, Z1 and so on.
fn zones(domains: &str) -> Vec<ExternalZone> {
    let zone = |(index, domain)| ExternalZone {
        id: format!("Z{index}"),
        domain: Name::from_dotted(domain),
        ..ExternalZone::default()
    };
    domains.split(' ').enumerate().map(zone).collect()
}

#[test]
fn a_filter_goes_by_whole_labels() {
    let expressions = DomainFilter::Expressions {
        include: "bücher|^a".parse().ok(),
        exclude: "^a\\.b".parse().ok(),
    };
    for (filter, taken, left) in [
        (
            lists("A.test.", ""),
            "a.test *.a.test x.y.a.test",
            "test xa.test",
        ),
        (lists(".a.test", ""), "x.a.test", "a.test"),
        (
            lists("", "a.test .b.test"),
            "b.test c.test",
            "a.test x.a.test x.b.test",
        ),
        (
            lists("bücher.test", ""),
            "xn--bcher-kva.test",
            "bucher.test",
        ),
        (
            expressions,
            "a.test x.xn--bcher-kva.test",
            "a.b.test b.test",
        ),
    ] {
        let matches = |name: &str| filter.matches(&Name::from_dotted(name));
        assert!(taken.split(' ').all(matches), "{filter:?}");
        assert!(!left.split(' ').any(matches), "{filter:?}");
    }
}

#[test]
fn each_provider_takes_the_zones_that_it_does_in_external_dns() {
    let found = zones("a.test x.a.test y.a.test b.test");
    for (service, include, id, parents, wanted) in [
        (Service::Aws, "x.a.test", "", false, "x.a.test"),
        (Service::Aws, "x.a.test", "", true, "a.test x.a.test"),
        (Service::Aws, ".a.test", "", false, "x.a.test"),
        (Service::Aws, "x.a.test", "Z0", false, ""),
        (Service::Aws, "", "/hostedzone/Z3", false, "b.test"),
        (Service::Cloudflare, "x.a.test", "", false, "x.a.test"),
        (Service::Cloudflare, "x.a.test", "Z0", false, "a.test"),
        (Service::Libdns, ".x.a.test", "", false, "a.test x.a.test"),
        (Service::Webhook, ".x.a.test", "", false, "a.test"),
    ] {
        let selection = Selection {
            filter: lists(include, "y.a.test"),
            ids: id.split_whitespace().map(Into::into).collect(),
            parents,
            ..Selection::default()
        };
        let chosen = selection.choose(service, Some(found.clone())).unwrap();
        let domains: Vec<&str> = chosen.iter().map(|zone| zone.domain.as_str()).collect();
        assert_eq!(domains.join(" "), wanted, "{service} {selection:?}");
    }
}

#[test]
fn a_provider_that_cannot_list_zones_needs_the_filter() {
    let mut selection = Selection::default();
    let error = selection.choose(Service::Webhook, None).unwrap_err();
    assert!(error.contains("--domain-filter"), "{error}");
    selection.filter = lists(".a.test a.test sub.a.test", "");
    let chosen = selection.choose(Service::Webhook, None).unwrap();
    assert_eq!(
        zonewarden_rules::list(chosen.iter().map(|it| &it.domain)),
        "a.test"
    );
}

#[test]
fn zones_have_stable_names_and_the_longest_domain_comes_first() {
    let names = |service, id_field, domains| {
        let wanted = Wanted::new(
            service,
            "dns",
            Kind::Txt,
            json!({}),
            id_field,
            zones(domains),
        );
        zonewarden_rules::list(wanted.zones.iter().map(|(key, _)| &key.name))
    };
    assert_eq!(
        names(Service::Rfc2136, None, "a.test _x.a.test"),
        "rfc2136--x-a-test-9543e698, rfc2136-a.test"
    );
    assert_eq!(
        names(Service::Aws, Some("hostedZoneId"), "a.test a.test"),
        "aws-a.test-f20bcb52, aws-a.test-63cac091"
    );
}
