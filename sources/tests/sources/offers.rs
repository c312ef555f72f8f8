//! From annotations to each provider's options.

use serde_json::{Value as Json, json};
use zonewarden_rules::name::Name;
use zonewarden_rules::source::Offer;

use crate::fixture::{World, annotated};

const ADDRESS: &str = "192.0.2.1";
const BALANCER: &str = "a-1.us-east-1.elb.amazonaws.com";

/// The offers for an Ingress with this target, or the reason why there are none.
fn offers(
    provider: &str,
    flags: &str,
    target: &str,
    annotations: &str,
) -> Result<Vec<Offer>, &'static str> {
    let world = World::new(&format!("--source=ingress {flags}"));
    let annotations = format!("@hostname: app.example.com, @target: {target}, {annotations}");
    let output = world
        .output(&annotated("Ingress", &annotations, ""))
        .unwrap();
    let provider = format!("{provider}.dns.appthrust.io");
    let (domain, data) = (
        Name::from_dotted("example.com"),
        json!({"hostedZoneID": "ZOWN"}),
    );
    let offers = world
        .sources
        .offers(&output.endpoints[0], &provider, &domain, Some(&data));
    offers.map_err(|note| note.reason)
}

fn only(provider: &str, flags: &str, target: &str, annotations: &str) -> Offer {
    let [offer] = offers(provider, flags, target, annotations)
        .unwrap()
        .try_into()
        .unwrap();
    offer
}

#[test]
fn other_providers_get_plain_records() {
    for (provider, set_id) in [("rfc2136", None), ("webhook", Some("blue"))] {
        let offer = only(
            provider,
            "",
            BALANCER,
            "@set-identifier: blue, @aws-weight: '1'",
        );
        assert_eq!(
            (offer.ttl, offer.set_id.as_deref(), offer.options),
            (Some(300), set_id, None)
        );
        assert_eq!(offer.values[0].to_string(), BALANCER);
    }
    assert_eq!(
        only("rfc2136", "--min-ttl=60", ADDRESS, "@ttl: '5'").ttl,
        Some(5)
    );
}

#[test]
fn a_webhook_provider_gets_its_own_properties_and_those_for_all() {
    let annotations = "@webhook-line: eu, @alias: 'true', @cloudflare-proxied: 'true'";
    let properties = json!([
        {"name": "alias", "value": "true"},
        {"name": "webhook/line", "value": "eu"},
    ]);
    assert_eq!(
        only("webhook", "", BALANCER, annotations).options,
        Some(json!({"providerSpecific": properties}))
    );
}

#[test]
fn aws_targets_become_aliases_without_a_ttl() {
    for (flags, target, annotations, zone, health) in [
        ("", BALANCER, "@ttl: '60'", "Z35SXDOTRQ7X7K", true),
        ("", BALANCER, "@alias: 'false'", "Z35SXDOTRQ7X7K", true),
        (
            "",
            BALANCER,
            "@aws-evaluate-target-health: 'false'",
            "Z35SXDOTRQ7X7K",
            false,
        ),
        (
            "--no-aws-evaluate-target-health",
            BALANCER,
            "",
            "Z35SXDOTRQ7X7K",
            false,
        ),
        (
            "--aws-prefer-cname",
            BALANCER,
            "@alias: 'true'",
            "Z35SXDOTRQ7X7K",
            true,
        ),
        (
            "",
            "a.elb.eu-west-1.amazonaws.com",
            "",
            "Z2IFOLAFXWLO4F",
            true,
        ),
        (
            "",
            "a.cn-north-1.elb.amazonaws.com.cn",
            "",
            "Z1GDH35T77C1KE",
            true,
        ),
        (
            "",
            "a.b.us-east-1.vpce.amazonaws.com",
            "",
            "Z7HUB22UULQXV",
            true,
        ),
        (
            "",
            "a.execute-api.us-east-1.amazonaws.com",
            "",
            "Z1UJRXOUMOOFQ8",
            true,
        ),
        ("", "a.awsglobalaccelerator.com", "", "Z2BJ6XQ5FK7U4H", true),
        ("", "a.cloudfront.net", "", "Z2FDTNDATAQYW2", false),
        ("", "lb.example.com", "@alias: 'true'", "ZOWN", true),
        (
            "",
            "lb.example.net",
            "@alias: 'true', @aws-target-hosted-zone: ZX",
            "ZX",
            true,
        ),
    ] {
        let alias = json!({"alias": {
            "dnsName": target,
            "hostedZoneID": zone,
            "evaluateTargetHealth": health,
        }});
        let offers = offers("route53", flags, target, annotations).unwrap();
        let kinds: Vec<_> = offers.iter().map(|it| it.kind.to_string()).collect();
        assert_eq!(kinds, ["A", "AAAA"], "{target}");
        for offer in offers {
            assert_eq!((offer.ttl, offer.values.len()), (None, 0));
            assert_eq!(offer.options.as_ref(), Some(&alias));
        }
    }
}

#[test]
fn other_targets_stay_plain_on_route53() {
    for (flags, target, annotations) in [
        ("--aws-prefer-cname", BALANCER, ""),
        ("", "notcloudfront.net", ""),
        ("", "a.mars-1.elb.amazonaws.com", ""),
        ("", ADDRESS, "@alias: 'true'"),
        ("", ADDRESS, "@aws-weight: '1'"),
    ] {
        let offer = only("route53", flags, target, annotations);
        assert_eq!(
            (offer.ttl, offer.values.len(), offer.options),
            (Some(300), 1, None),
            "{target}"
        );
    }
}

#[test]
fn routing_annotations_become_options() {
    let place = "@aws-geolocation-country-code: us, @aws-geolocation-subdivision-code: CA";
    for (annotations, options) in [
        (
            "@aws-weight: '0', @aws-health-check-id: h",
            json!({"weight": 0, "healthCheckID": "h"}),
        ),
        ("@aws-region: eu-west-1", json!({"region": "eu-west-1"})),
        ("@aws-failover: primary", json!({"failover": "PRIMARY"})),
        (
            "@aws-multi-value-answer: ''",
            json!({"multiValueAnswer": true}),
        ),
        (
            place,
            json!({"geoLocation": {"countryCode": "US", "subdivisionCode": "CA"}}),
        ),
    ] {
        let offer = only(
            "route53",
            "",
            ADDRESS,
            &format!("@set-identifier: blue, {annotations}"),
        );
        assert_eq!(
            (offer.set_id.as_deref(), offer.options),
            (Some("blue"), Some(options))
        );
    }
}

#[test]
fn cloudflare_chooses_the_ttl_unless_one_is_set_and_can_apply() {
    let (auto, proxied) = (
        json!({"ttl": "Auto"}),
        json!({"ttl": "Auto", "proxied": true}),
    );
    let legacy = "external-dns.alpha.kubernetes.io/cloudflare-proxied: 'true'";
    let described = "@ttl: '60', @cloudflare-record-comment: hi, @cloudflare-tags: 'b:2, a:1'";
    for (flags, annotations, ttl, options) in [
        ("", "@set-identifier: blue", None, &auto),
        ("", "@ttl: '1'", None, &auto),
        ("", "@ttl: '120'", Some(120), &Json::Null),
        (
            "",
            "@ttl: '120', @cloudflare-proxied: 'true'",
            None,
            &proxied,
        ),
        ("", legacy, None, &proxied),
        ("--cloudflare-proxied", "", None, &proxied),
        (
            "--cloudflare-proxied",
            "@cloudflare-proxied: 'false'",
            None,
            &auto,
        ),
        (
            "",
            described,
            Some(60),
            &json!({"comment": "hi", "tags": ["a:1", "b:2"]}),
        ),
    ] {
        let offer = only("cloudflare", flags, ADDRESS, annotations);
        assert_eq!((offer.ttl, offer.set_id), (ttl, None), "{annotations}");
        assert_eq!(&offer.options.unwrap_or_default(), options, "{annotations}");
    }
}

#[test]
fn a_bad_provider_annotation_gives_no_offer() {
    for (provider, annotations, reason) in [
        (
            "cloudflare",
            "@cloudflare-proxied: maybe",
            "InvalidAnnotation",
        ),
        ("route53", "@alias: 'true'", "InvalidTarget"),
        ("route53", "@set-identifier: a", "InvalidAnnotation"),
        (
            "route53",
            "@set-identifier: a, @aws-weight: '256'",
            "InvalidAnnotation",
        ),
        (
            "route53",
            "@set-identifier: a, @aws-weight: '1', @aws-region: b",
            "InvalidAnnotation",
        ),
        (
            "route53",
            "@set-identifier: a, @aws-geoproximity-bias: '1'",
            "InvalidAnnotation",
        ),
    ] {
        assert_eq!(
            offers(provider, "", "lb.example.net", annotations),
            Err(reason),
            "{annotations}"
        );
    }
}
