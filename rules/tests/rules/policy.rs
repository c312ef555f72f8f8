//! Grants and classes.

use zonewarden_rules::fault::Findings;
use zonewarden_rules::{class, record_set};

use crate::fixtures::*;

#[test]
fn a_refusal_names_what_was_not_granted_and_hides_the_grants() {
    let zone = zone(
        r"allowedRecordSets: [
        {namespaces: {selector: {matchLabels: {team: hidden}}},
         records: [{name: {pattern: 'cart|[a-z]+\.cart'}, types: [A]}]},
        {namespaces: {selector: {matchExpressions: [{key: team, operator: In, values: [hidden, mail]}]}},
         records: [{name: {pattern: '@'}, types: [TXT]}]}]",
    );
    for [team, spec, field] in rows(
        "
        hidden | name: cart | -
        hidden | name: EU.Cart | -
        hidden | name: '@', type: TXT, txt: {values: [x]} | -
        mail | name: '@', type: TXT, txt: {values: [x]} | -
        mail | name: cart | spec.name
        hidden | name: carts | spec.name
        hidden | name: a.eu.cart | spec.name
        hidden | name: '*.cart' | spec.name
        hidden | name: cart, type: TXT, txt: {values: [x]} | spec.type
        other | name: cart | metadata.namespace",
    ) {
        let set = typed(with_metadata(object("RecordSet", spec), "namespace: shop"));
        let (labels, mut findings) = ([("team".into(), team.into())].into(), Findings::default());
        let wish = record_set::check(
            &set,
            Some(&provider(&[""])),
            Some((&zone, &labels)),
            &mut findings,
        );
        assert_eq!(wish.is_some(), field.is_empty(), "{team} {spec}");
        if let Some(refusal) = findings.refusal() {
            assert_eq!(faults(&findings), format!("NotAllowedByZone {field}"));
            assert!(!refusal.message.contains("hidden") && !refusal.message.contains("[a-z]"));
        }
    }
}

#[test]
fn a_faulty_grant_is_refused_at_its_field() {
    for [labels, pattern, kind, field] in rows(
        "
        - | a | A | namespaces.selector
        a: b | a)|(b | A | records[0].name.pattern
        a: b | a | SOA | records[0].types[0]",
    ) {
        let zone = zone(&format!(
            "allowedRecordSets: [{{namespaces: {{selector: {{matchLabels: {{{labels}}}}}}},
            records: [{{name: {{pattern: '{pattern}'}}, types: [{kind}]}}]}}]"
        ));
        assert_eq!(
            faults(&zone.grants().findings),
            format!("InvalidSpec spec.allowedRecordSets[0].{field}")
        );
    }
}

#[test]
fn a_class_decides_which_zones_may_use_it() {
    for [allowed, namespace, spec, expected] in rows("
        - | dns | domainName: internal, adoption: {id: a} | -
        - | dns | provider: {name: other} | ProviderMismatch spec.provider.name
        - | infra | - | NotAllowedByZoneClass spec.zoneClassRef
        namespaces: {from: All, selector: {matchLabels: {a: b}}} | infra | - | -
        namespaces: {from: Selector, selector: {}} | infra | - | -
        namespaces: {from: Selector, selector: {matchLabels: {team: dns}}} | infra | - | -
        namespaces: {from: Selector, selector: {matchLabels: {a: b}}} | infra | - | NotAllowedByZoneClass spec.zoneClassRef
        domains: [Example.COM.] | dns | domainName: a.example.com. | -
        domains: [ample.com] | dns | - | NotAllowedByZoneClass spec.domainName
        namespaces: {from: All} | infra | adoption: {id: a} | NotAllowedByZoneClass spec.adoption
        namespaces: {from: All}, domains: [example.com] | infra | adoption: {id: a} | -") {
        let class = object("ZoneClass", &format!("allowedZones: {{{allowed}}}"));
        let class = typed(with_metadata(class, &format!("namespace: {namespace}")));
        let (provider, mut findings) = (provider(&[""]), Findings::default());
        class::check(&class, Some(&provider), &mut findings);
        zone(spec).check(Some(&provider), Some((&class, &typed(yaml("team: dns")))), &mut findings);
        assert_eq!(faults(&findings), expected, "{allowed} / {spec}");
    }
}

#[test]
fn a_class_reports_why_it_is_not_accepted() {
    let provider = provider(&[
        "zoneClass: {schemas: {parameters: {openAPIV3Schema: {additionalProperties: false}}}}",
    ]);
    for [spec, identity, expected] in rows(
        "
        - | exists | True Accepted
        - | - | Unknown IdentityNotResolved
        provider: {version: v9} | exists | False InvalidProvider
        controllerName: bare | exists | False InvalidProvider
        identityRef: {name: ''} | exists | False InvalidIdentityRef
        parameters: {a: 1} | exists | False InvalidParameters
        allowedZones: {namespaces: {from: Selector}} | exists | False DeniedByPolicy",
    ) {
        let state = class::acceptance(
            &typed(object("ZoneClass", spec)),
            &provider,
            identity == "exists",
        );
        assert_eq!(format!("{} {}", state.truth, state.reason), expected);
    }
}
