//! What the Provider object admits.

use zonewarden_rig::{Manifest, Site};
use zonewarden_rules::fault::Findings;
use zonewarden_rules::provider::{Party, Sharing};
use zonewarden_rules::record_set;

use super::*;

#[test]
fn a_record_set_is_refused_for_what_cloudflare_would_refuse() {
    let rules = crate::rules(&provider()).unwrap();
    let table = "
        ttl: 60 |
        ttl: 86400, options: {proxied: false, comment: hi, tags: ['a:b', 'c:']} |
        ttl: null, options: {ttl: Auto, proxied: true} |
        name: '@', type: CNAME, a: null, cname: {target: a.test} |
        type: MX, a: null, mx: {records: [{preference: 0, exchange: a.test}]} |
        adoption: {recordIDs: [HEX]} |
        ttl: 59 | 60 to 86400
        ttl: 86401 | 60 to 86400
        ttl: null | spec.ttl
        options: {ttl: Auto} | exclude each other
        options: {proxied: true} | TTL of a proxied record
        type: TXT, a: null, txt: {values: [x]}, ttl: null, options: {ttl: Auto, proxied: true} | only A
        type: MX, a: null, mx: {records: [{preference: 0, exchange: .}]} | null MX
        setIdentifier: blue | remove spec.setIdentifier
        options: {proxy: true} | proxy
        options: {tags: [bare]} | spec.options.tags
        options: {comment: \"a\\nb\"} | spec.options.comment
        adoption: {} | recordIDs
        adoption: {recordIDs: []} | recordIDs
        adoption: {recordIDs: [abc]} | recordIDs
        adoption: {recordIDs: [HEX, HEX]} | recordIDs";
    for row in table.trim().lines() {
        let (spec, expected) = row.split_once('|').unwrap();
        let spec = format!("{{{}}}", spec.replace("HEX", &"a".repeat(32)));
        let spec = serde_saphyr::from_str(&spec).unwrap();
        let set = Site::on_cloudflare("dns").a("www", "192.0.2.1");
        let set = serde_json::from_value(set.with_spec(spec)).unwrap();
        let mut findings = Findings::default();
        record_set::check(&set, Some(&rules), None, &mut findings);
        let message = findings.refusal().map(|state| state.message);
        let message = message.unwrap_or_default();
        assert_eq!(message.is_empty(), expected.is_empty(), "{row}: {message}");
        assert!(message.contains(expected.trim()), "{row}: {message}");
    }
}

#[test]
fn a_cname_shares_its_name_with_some_types_and_an_ns_with_none() {
    let rules = crate::rules(&provider()).unwrap();
    let sharing = Sharing {
        provider: Some(&rules),
        zone: None,
        relative: &Name::from_dotted("www"),
    };
    let kinds = ["A", "AAAA", "CAA", "CNAME", "MX", "NS", "PTR", "SRV", "TXT"];
    for (kind, expected) in [
        ("CNAME", "CAA MX TXT"),
        ("NS", ""),
        ("TXT", "A AAAA CAA CNAME MX PTR SRV"),
    ] {
        let fits = |other: &&str| {
            let keys = [key("www", kind), key("www", other)];
            let [a, b] = keys.each_ref().map(|key| Party { key, holder: None });
            sharing.clash(a, b).is_none()
        };
        let neighbours: Vec<_> = kinds.into_iter().filter(fits).collect();
        assert_eq!(neighbours.join(" "), expected, "{kind}");
    }
}
