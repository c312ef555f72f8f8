use serde_json::json;
use zonewarden_rules::provider::{Party, Provider, Sharing};

use crate::fixtures::*;

const STORED: &str = "recordSet: {supportedTypes: [A], schemas: {
    options: {openAPIV3Schema: {properties: {weight: {type: integer, default: 5}}}},
    adoption: {openAPIV3Schema: {properties: {enabled: {type: boolean, default: true}}}}}}";

fn converting(cel: &str) -> Provider {
    let keep = "{conversion: {toStorage: {cel: self}}}";
    let own = format!("{{conversion: {{toStorage: {{cel: \"{cel}\"}}}}}}");
    provider(&[
        STORED,
        &format!("deprecated: true, zoneClass: {keep}, zone: {keep}, recordSet: {own}"),
    ])
}

#[test]
fn a_provider_that_does_not_compile_is_refused_with_the_path() {
    for [version, path] in rows("
        storage: false, served: false | -
        zone: {validationRules: [{rule: 'self.'}]} | [0].zone.validationRules[0].rule
        zoneClass: {validationRules: [{rule: '1 + 1'}]} | [0].zoneClass.validationRules[0].rule
        recordSet: {validationRules: [{rule: other.a}]} | [0].recordSet.validationRules[0].rule
        zoneUnit: {validationRules: [{rule: 'missing()'}]} | [0].zoneUnit.validationRules[0].rule
        recordSet: {disableValidations: [{name: forbid-cname-coexistence, when: 'true'}]} | [0].recordSet.disableValidations[0].name
        zoneUnit: {disableValidations: [{name: require-ttl, when: 'true'}]} | [0].zoneUnit.disableValidations[0].name
        zone: {conversion: {toStorage: {cel: recordSet}}} | [0].zone.conversion.toStorage.cel
        zone: {schemas: {adoption: {openAPIV3Schema: {pattern: '('}}}} | [0].zone.schemas.adoption.openAPIV3Schema.pattern") {
        let provider = provider(&[version]);
        assert_eq!(faults(&provider.findings), format!("InvalidProvider spec.versions{path}"));
        assert_eq!(faults(&judge(&provider, "").1), "InvalidProvider spec.provider.name");
    }
}

#[test]
fn a_served_version_needs_a_conversion_for_each_kind() {
    let needed = ["zoneClass", "zone", "recordSet"]
        .map(|kind| format!("InvalidProvider spec.versions[1].{kind}.conversion.toStorage.cel"));
    assert_eq!(faults(&provider(&["", ""]).findings), needed.join(", "));
}

#[test]
fn a_record_set_must_fit_a_served_version() {
    for [spec, expected] in rows(
        "
        provider: {version: v0} | InvalidProvider spec.provider.version
        options: {weight: heavy} | InvalidProviderPayload spec.options.weight
        adoption: {enabled: 1} | InvalidAdoption spec.adoption.enabled
        type: TXT, txt: {values: [x]} | InvalidProviderPayload spec.type",
    ) {
        assert_eq!(
            faults(&judge(&provider(&[STORED, "served: false"]), spec).1),
            expected
        );
    }
}

#[test]
fn conversion_gives_the_storage_form_with_defaults_and_invents_no_adoption() {
    for [cel, options, expected] in rows("
        self | null | weight: 5
        {'options': {'weight': self.options.?w.orValue(1)}} | null | weight: 1
        {'options': {'weight': self.options.?w.orValue(1)}} | {w: 7} | weight: 7
        {'options': {'weight': omit(), 'a': omit()}} | {w: 7} | weight: 5
        {'options': {'a': [target, fromVersion.name, toVersion.name, provider.metadata.name]}} | null | weight: 5, a: [RecordSet, v0, v1, acme]
        {'options': {'a': [recordSet.spec.name, zone.spec.domainName]}} | null | weight: 5, a: [www, example.com]") {
        let (wish, findings) = judge(&converting(cel), &format!("provider: {{version: v0}}, options: {options}"));
        let wish = wish.unwrap_or_else(|| panic!("{cel}: {findings:?}"));
        assert_eq!((json!(wish.data.options), wish.adoption), (yaml(expected), None), "{cel}");
        assert!(findings.warnings[0].contains("deprecated"));
    }
}

#[test]
fn a_conversion_with_no_valid_result_fails() {
    for cel in [
        "self.options.absent",
        "[1]",
        "{'options': {'weight': 'heavy'}}",
    ] {
        let (_, findings) = judge(&converting(cel), "provider: {version: v0}");
        assert_eq!(
            faults(&findings),
            "ProviderConversionFailed spec.provider.version"
        );
    }
}

#[test]
fn pair_rules_apply_in_both_directions() {
    let provider = provider(&[r#"zoneUnit: {
        disableValidations: [{name: forbid-cname-coexistence, when: "self.type == 'CNAME' && other.type == 'TXT'"}],
        validationRules: [{message: lone NS, rule: "self.type != 'NS' || zone.spec.domainName != 'example.com'"}]}"#]);
    let zone = zone("");
    for [a, b, why] in rows(
        "
        a/x CNAME | a/y TXT | -
        a/x A | a/y CNAME | stands alone
        a/x NS | a/y TXT | lone NS
        a/x A/eu | a/y A/us | -
        a/x A/eu | b/y A/us | one namespace
        a/x A | b/y AAAA | one namespace
        a/x A | b/y TXT | -",
    ) {
        let (a, b) = (order(a), order(b));
        let sharing = Sharing {
            provider: Some(&provider),
            zone: Some(&zone),
            relative: &a.slot.name,
        };
        let [a, b] = [&a, &b].map(|o| Party {
            key: &o.key,
            holder: Some((&o.holder.key, 1)),
        });
        for clash in [sharing.clash(a, b), sharing.clash(b, a)] {
            assert_eq!(clash.is_none(), why.is_empty(), "{a:?} {b:?}");
            assert!(clash.unwrap_or_default().contains(why));
        }
    }
}
