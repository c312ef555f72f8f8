use crate::fixtures::*;

fn expand(spec: &str) -> String {
    let label = "a".repeat(63);
    spec.replace("$label", &label)
        .replace(
            "$longest",
            &format!("{label}.{label}.{label}.{}", &label[..49]),
        )
        .replace("$text", &"x".repeat(4000))
}

#[test]
fn a_malformed_record_set_is_refused_at_its_field() {
    for [spec, field, hint] in rows("
        ttl: null | ttl | required
        ttl: 0 | ttl | 1 to 2147483647
        ttl: 2147483648 | ttl | 1 to 2147483647
        name: '' | name | @
        name: www. | name | \"www\"
        name: shop.Example.com | name | \"shop\"
        name: example.com. | name | \"@\"
        name: a..b | name | empty label
        name: '-a' | name | hyphen
        name: 'a.*' | name | wildcard
        name: _a | name | '_'
        name: a$label | name | 63
        name: $longesta | name | 253
        a: null | a.addresses | required
        a: {addresses: []} | a.addresses | at least one
        a: {addresses: ['::1']} | a.addresses[0] | IPv4
        txt: {values: [x]} | txt | does not belong
        type: AAAA, aaaa: {addresses: [192.0.2.1]} | aaaa.addresses[0] | IPv6
        type: AAAA, aaaa: {addresses: ['::a', '0::A']} | aaaa.addresses[1] | repeats
        type: TXT, txt: {values: ['']} | txt.values[0] | 1 to 4000
        type: TXT, txt: {values: [x$text]} | txt.values[0] | 1 to 4000
        type: TXT, txt: {values: [é]} | txt.values[0] | printable ASCII
        type: CNAME | cname.target | required
        type: CNAME, cname: {target: 192.0.2.1} | cname.target | address
        type: CNAME, cname: {target: 'https://a.example'} | cname.target | URL
        type: CNAME, cname: {target: a.example}, name: '@' | name | apex
        type: MX, mx: {records: [{preference: 65536, exchange: a}]} | mx.records[0].preference | 65535
        type: MX, mx: {records: [{preference: 1, exchange: '.'}]} | mx.records[0].exchange | no mail
        type: MX, mx: {records: [{preference: 0, exchange: '.'}, {preference: 1, exchange: a}]} | mx.records[0].exchange | no mail
        type: CAA, caa: {records: [{flags: 256, tag: issue, value: a}]} | caa.records[0].flags | 255
        type: CAA, caa: {records: [{flags: 0, tag: Issue, value: a}]} | caa.records[0].tag | lower-case
        type: NS, ns: {nameServers: [a]}, name: '@' | name | apex
        type: NS, ns: {nameServers: [a]}, name: '*.a' | name | wildcard
        type: NS, ns: {nameServers: [a.example, A.example.]} | ns.nameServers[1] | repeats
        type: NS, ns: {nameServers: [_a.example]} | ns.nameServers[0] | '_'
        type: SRV, srv: {records: [{priority: 0, weight: 0, port: 1, target: a}]}, name: _sip.tcp | name | _service
        type: PTR, ptr: {targets: []} | ptr.targets | at least one") {
        let (wish, findings) = judge(&provider(&[""]), &expand(spec));
        assert_eq!((wish, faults(&findings)), (None, format!("InvalidSpec spec.{field}")), "{spec}");
        assert!(findings.faults[0].message.contains(hint), "{findings:?}");
    }
}

#[test]
fn odd_but_valid_record_sets_give_their_plain_form() {
    for [spec, name, value] in rows(
        r#"
        name: '@', ttl: 1 | - | 192.0.2.1
        name: '*', ttl: 2147483647 | *. | 192.0.2.1
        name: '*.Foo' | *.foo. | 192.0.2.1
        name: Bücher | xn--bcher-kva. | 192.0.2.1
        name: r3---sn | r3---sn. | 192.0.2.1
        name: $longest | $longest. | 192.0.2.1
        zoneRef: {namespace: ''} | www. | 192.0.2.1
        type: AAAA, aaaa: {addresses: ['::ffff:192.0.2.1']} | www. | ::ffff:192.0.2.1
        type: TXT, name: a_b_, txt: {values: ['"quoted"']} | a_b_. | "quoted"
        type: TXT, txt: {values: [$text]} | www. | $text
        type: CNAME, name: _a, cname: {target: _B.Example.} | _a. | _b.example
        type: MX, mx: {records: [{preference: 0, exchange: '.'}]} | www. | 0 .
        type: CAA, caa: {records: [{flags: 255, tag: a1, value: ca}]} | www. | 255 a1 "ca"
        type: NS, name: _a, ns: {nameServers: [NS.example.]} | _a. | ns.example
        type: SRV, name: _a._tcp, srv: {records: [{priority: 1, weight: 2, port: 3, target: B}]} | _a._tcp. | 1 2 3 b.
        type: PTR, ptr: {targets: [bücher.example]} | www. | xn--bcher-kva.example"#,
    ) {
        let (wish, findings) = judge(&provider(&[""]), &expand(spec));
        let wish = wish.unwrap_or_else(|| panic!("{spec}: {findings:?}"));
        assert_eq!(wish.key.name.as_str(), expand(name) + "example.com");
        assert_eq!(zonewarden_rules::list(wish.data.values()), expand(value));
    }
}

#[test]
fn a_waiver_lifts_its_own_check_and_only_when_it_applies() {
    let cases = "
        require-ttl | ttl: null | ttl
        require-a-addresses | a: null | a.addresses
        require-aaaa-addresses | type: AAAA | aaaa.addresses
        require-txt-values | type: TXT | txt.values
        forbid-cname-apex | type: CNAME, name: '@', cname: {target: a} | name
        forbid-txt-non-printable-ascii | type: TXT, txt: {values: [é]} | txt.values[0]";
    for [waiver, ..] in rows::<3>(cases) {
        let waivers = format!("[{{name: {waiver}, when: 'has(self.spec.options)'}}]");
        let provider = provider(&[&format!("recordSet: {{disableValidations: {waivers}}}")]);
        for [check, spec, field] in rows(cases) {
            let fault = format!("InvalidSpec spec.{field}");
            assert_eq!(faults(&judge(&provider, spec).1), fault);
            let (_, findings) = judge(&provider, &format!("{spec}, options: {{a: 1}}"));
            assert_eq!(faults(&findings), if check == waiver { "" } else { &fault });
        }
    }
}

#[test]
fn provider_rules_see_the_plain_form() {
    let provider = provider(&[r#"recordSet: {validationRules: [{message: nope,
        rule: "self.spec.name == 'xn--bcher-kva' && self.spec.cname.target == 'a.example'"}]}"#]);
    let typed = "type: CNAME, cname: {target: A.Example.}";
    assert_eq!(
        faults(&judge(&provider, &format!("{typed}, name: BÜCHER")).1),
        ""
    );
    let (_, findings) = judge(&provider, typed);
    assert_eq!(faults(&findings), "InvalidProviderPayload spec");
    assert_eq!(findings.faults[0].message, "nope");
}
