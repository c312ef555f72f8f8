//! Files as people save them. No server is asked.

use std::process::Command;

use serde_json::json;
use zonewarden_rig::Scratch;

use super::*;
use crate::world::{assert_mentions, binary};

/// Fails unless it exits with `code`.
fn run(flags: &str, file: impl AsRef<[u8]>, code: i32) -> Result<Output> {
    let dir = Scratch::new("import")?;
    let output = Command::new(binary())
        .args(["import", "--class=main", "-f", &dir.write("input", file)?])
        .args(flags.split_whitespace())
        .output()?;
    let stderr = String::from_utf8(output.stderr)?;
    assert_eq!(output.status.code(), Some(code), "{stderr}");
    Ok(Output {
        success: code == 0,
        stdout: String::from_utf8(output.stdout)?,
        stderr,
    })
}

#[test]
fn a_file_gives_the_same_manifests_however_it_was_saved() -> Result<()> {
    let clean = format!("$ORIGIN z.test.\n{HEAD}{AWKWARD}");
    let expected = run("", &clean, 0)?.stdout;
    let marked = format!("\u{feff}{clean}");
    let variants: [Vec<u8>; 5] = [
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        clean.trim_end().into(),
        marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        marked.into(),
    ];
    for variant in variants {
        assert_eq!(run("", variant, 0)?.stdout, expected);
    }
    let with_no_origin = run("Z.test.", format!("{HEAD}{AWKWARD}"), 0)?;
    assert_eq!(with_no_origin.stdout, expected);
    Ok(())
}

#[test]
fn a_manifest_does_not_depend_on_other_records_or_their_order() -> Result<()> {
    let few = run("z.test", "a.b 60 A 192.0.2.2\na.b 60 A 192.0.2.1", 0)?.stdout;
    let more = "z 60 TXT z\na.b 60 A 192.0.2.1\na-b 60 A 192.0.2.1\na.b 60 A 192.0.2.2";
    let many = run("z.test", more, 0)?.stdout;
    assert_mentions(&many, &few.split("---").collect::<Vec<_>>());
    let reversed: Vec<_> = more.lines().rev().collect();
    assert_eq!(run("z.test", reversed.join("\n"), 0)?.stdout, many);
    Ok(())
}

#[test]
fn what_is_doubtful_or_left_out_has_its_line() -> Result<()> {
    let file = "$TTL 60
www 120 A 192.0.2.1
www A 192.0.2.2
other.example. A 192.0.2.1
both CNAME a.example.
both TXT text
two CNAME a.example.
two CNAME b.example.
dotless.z.test A 192.0.2.1
\u{1b}[2J A 192.0.2.1
own-a-www TXT heritage=external-dns,external-dns/owner=prod
";
    let output = run("z.test", file, 0)?;
    assert_eq!(spec(&output, "www", "A")?["ttl"], 120);
    let parts = [
        "line 3: www.z.test A has another TTL on line 2",
        "may serve the other TTL",
        "replaces that Zone and its grants",
        "other.example A (line 4): it lies outside z.test",
        "both.z.test CNAME (line 5): it stands beside both.z.test TXT",
        "two.z.test CNAME (line 7): no RecordSet",
        "(line 9): it would be refused",
        "(line 10): it would be refused",
        "--txt-prefix",
        ": 1 imported, 7 left out",
    ];
    assert_mentions(&output.stderr, &parts);
    assert!(!output.stderr.contains('\u{1b}'));

    let output = run("z.test --txt-prefix=own-", file, 0)?;
    assert_mentions(&output.stderr, &["(line 2): the marker", ": 0 imported"]);
    assert!(!output.stderr.contains("--txt-prefix"));
    Ok(())
}

#[test]
fn a_file_that_cannot_be_imported_prints_no_manifest() -> Result<()> {
    let set = r#"{"Name": "z.test.", "Type": "A", "Odd": 1}"#;
    let (unknown, cut) = (
        format!("[\n{set}]"),
        r#"{"ResourceRecordSets": [], "NextToken": "a"}"#,
    );
    let cases: [(&str, &[u8], &str); 11] = [
        (
            "z.test",
            b"a 1 A 192.0.2.1\n$INCLUDE b",
            "input: line 2: $INCLUDE is refused",
        ),
        (
            "z.test",
            b"\n$GENERATE 1-999999999 a$ 1 TXT a",
            "line 2: a file has at most",
        ),
        (
            "z.test",
            b"a 1 A 192.0.2.1\n; caf\xe9",
            "line 2: this is not UTF-8",
        ),
        ("z.test", b"a A 192.0.2.1", "line 1: the record has no TTL"),
        ("z.test", b"; nothing", "no records"),
        ("", b"a 1 A 192.0.2.1", "line 1: \"a\" is relative"),
        ("", b"a.z.test. 1 A 192.0.2.1", "give its domain"),
        ("z.test", unknown.as_bytes(), "at line 2"),
        ("z.test", cut.as_bytes(), "one page of a longer listing"),
        ("", CLOUDFLARE.as_bytes(), "--zone-id"),
        (
            "--zone-id=short",
            CLOUDFLARE.as_bytes(),
            "spec.adoption.zoneID",
        ),
    ];
    for (flags, file, why) in cases {
        let output = run(flags, file, 2)?;
        assert_mentions(&output.stderr, &[why]);
        assert_eq!(output.stdout, "");
    }
    Ok(())
}

#[test]
fn cli53s_aliases_and_routing_policies_are_kept() -> Result<()> {
    let file = r#"$ORIGIN z.test.
@ 86400 AWS ALIAS A www $self false ; AWS routing="FAILOVER" failover="PRIMARY" healthCheckId="h" identifier="The \"First\""
www 300 IN A 192.0.2.1 ; AWS routing="WEIGHTED" weight=10 identifier="one"
www 300 IN A 192.0.2.2 ; AWS routing="WEIGHTED" weight=10 identifier="one"
www 300 IN A 192.0.2.3 ; AWS routing="WEIGHTED" weight=0 identifier="two"
geo 300 IN A 192.0.2.1 ; AWS routing="GEOLOCATION" countryCode="US" subdivisionCode="OR" identifier="a"
many 300 IN A 192.0.2.1 ; AWS routing="MULTIVALUE" identifier="a"
"#;
    let output = run("--zone-id=Z1", file, 0)?;
    assert_mentions(
        &output.stderr,
        &["route53.dns.appthrust.io: 5 imported, 0 left out"],
    );
    let new = run("--create", file, 0)?;
    assert_mentions(
        &new.stderr,
        &["(line 2): it is an alias", "create the zone first"],
    );
    let alias =
        json!({"dnsName": "www.z.test.", "hostedZoneID": "Z1", "evaluateTargetHealth": false});
    let place = json!({"countryCode": "US", "subdivisionCode": "OR"});
    for (name, id, options) in [
        (
            "@",
            "The \"First\"",
            json!({"alias": alias, "failover": "PRIMARY", "healthCheckID": "h"}),
        ),
        ("www", "one", json!({"weight": 10})),
        ("geo", "a", json!({"geoLocation": place})),
        ("many", "a", json!({"multiValueAnswer": true})),
    ] {
        let spec = spec(&output, name, "A")?;
        assert_eq!(
            (spec.text("/setIdentifier"), &spec["options"]),
            (id, &options)
        );
    }
    Ok(())
}

#[test]
fn an_export_can_be_created_at_another_provider() -> Result<()> {
    let output = run(
        "--provider=aws --create --deletion-policy=Delete",
        CLOUDFLARE,
        0,
    )?;
    let expected = json!({
        "zoneRef": {"name": "imp-cf-test"},
        "provider": {"name": "route53.dns.appthrust.io", "version": "v1alpha1"},
        "type": "A",
        "name": "www",
        "ttl": 300,
        "a": {"addresses": ["192.0.2.1", "192.0.2.2"]},
        "deletionPolicy": "Delete",
    });
    assert_eq!(spec(&output, "www", "A")?, expected);
    assert!(!output.stdout.contains("adoption:"));
    assert_mentions(
        &output.stderr,
        &["CNAME (line 5): it is proxied", "never public"],
    );
    Ok(())
}

#[test]
fn strings_are_joined_only_where_that_can_be_harmless() -> Result<()> {
    let file = format!(
        r#"$TTL 60
printer._ipp._tcp TXT "a=1" "b=2"
twins TXT "a" "b"
twins TXT "ab"
spf TXT "v=spf1 " "-all"
long._tcp TYPE16 "{}" "b"
"#,
        "a".repeat(255)
    );
    let output = run("z.test", file, 0)?;
    let parts = [
        "(line 2): a RecordSet would join its strings, and in DNS-SD",
        "(line 3): a RecordSet would join its strings, and two",
        "warning: spf.z.test TXT has a record of several strings",
        ": 2 imported, 2 left out",
    ];
    assert_mentions(&output.stderr, &parts);
    assert_eq!(output.stderr.matches("several strings").count(), 1);
    Ok(())
}

#[test]
fn each_marker_that_matches_no_record_is_named() -> Result<()> {
    let marker = "60 TXT heritage=external-dns,external-dns/owner=prod";
    let file = format!(
        "www 60 A 192.0.2.1\nwww {marker}\na-www {marker}\n* 60 A 192.0.2.1\na-any {marker}"
    );
    let output = run("z.test", &file, 0)?;
    assert_mentions(&output.stderr, &["a-any.z.test TXT matches no record"]);
    assert_eq!(output.stderr.matches("matches no record").count(), 1);
    let output = run("z.test --txt-wildcard-replacement=any", &file, 0)?;
    assert!(!output.stderr.contains("matches no record"), "{output:?}");
    Ok(())
}

#[test]
fn a_remark_in_a_plain_file_is_not_sent_to_cloudflare() -> Result<()> {
    let file = "www 60 A 192.0.2.1 ; private";
    let output = run("z.test --provider=cloudflare --create", file, 0)?;
    assert_eq!(spec(&output, "www", "A")?["options"], Value::Null);
    Ok(())
}
