use super::*;

/// Each record as `name ttl type value`, or `name type`.
fn lines(text: &str, domain: Option<&str>) -> Result<Vec<String>, Mistake> {
    let file = read(text, domain.map(Name::from_dotted).as_ref())?;
    let show = |Record { name, content, .. }| match content {
        Content::Managed {
            kind, ttl, value, ..
        } => format!("{name} {ttl} {kind} {value}"),
        Content::Alias(alias) => format!("{name} ALIAS {}", alias.target),
        Content::Other(kind) => format!("{name} {kind}"),
    };
    Ok(file.records.into_iter().map(show).collect())
}

#[test]
fn every_spelling_of_a_record_is_the_same_record() {
    for text in [
        "www.z. 3600 IN A 192.0.2.1\n",
        "www 1h type1 192.0.2.1",
        "WWW in 1H a 192.0.2.1",
        "$ttl 30m1800s\r\n\r\nwww\tA\t192.0.2.1;comment\r\n",
        "$ORIGIN .\n$ORIGIN z.\n$ORIGIN www\n@ 1h A 192.0.2.1",
        "$ORIGIN z\nwww ( 1h ; \"a (\n  A\n192.0.2.1 )",
        "\\119w\\w 1h A 192.0.2.1",
    ] {
        let found = lines(text, Some("z"));
        assert_eq!(found.unwrap(), ["www.z 3600 A 192.0.2.1"], "{text}");
    }
}

#[test]
fn a_missing_ttl_is_the_default_or_the_last_or_the_soas_minimum() {
    for (head, ttl) in [
        ("$TTL 10\n@ 20 SOA a b 1 2 3 4 30", 10),
        ("@ 20 SOA a b 1 2 3 4 30", 20),
        ("@ SOA a b 1 2 3 4 30\n 40 NS a", 30),
    ] {
        let found = lines(&format!("{head}\n A 192.0.2.1"), Some("z")).unwrap();
        assert_eq!(found.last().unwrap(), &format!("z {ttl} A 192.0.2.1"));
    }
}

#[test]
fn strings_are_unescaped_and_joined() {
    let text = "@ 1 TXT ( \"a;b\\059 \\\"c\\\"\"\n\"\\\\\" )\n@ 1 TXT two words";
    let found = lines(text, Some("z")).unwrap();
    assert_eq!(found, [r#"z 1 TXT a;b; "c"\"#, "z 1 TXT twowords"]);
    let doubts = read(text, Some(&Name::from_dotted("z"))).unwrap().doubts;
    assert_eq!(doubts.iter().map(|it| it.line).collect::<Vec<_>>(), [3]);
}

#[test]
fn the_domain_is_the_soas_or_else_the_first_origin() {
    for text in [
        "$ORIGIN z.y.\n$ORIGIN sub.z.y.",
        "$ORIGIN y.\nz 1 SOA a b 1 2 3 4 5",
        "$ORIGIN .\nz.y 1 SOA a b 1 2 3 4 5",
        "z.y 1 SOA a b 1 2 3 4 5",
    ] {
        let domain = read(text, None).unwrap().domain;
        assert_eq!(domain, Some(Name::from_dotted("z.y")), "{text}");
    }
}

#[test]
fn generate_counts_and_formats() {
    let text = "$TTL 1
$GENERATE 9-11/2 h${1,3,x} A 192.0.2.$
$GENERATE 26-26 ${0,5,n} 2 IN MX \"$ m${-1}\"
$GENERATE 1-1 t TXT a\\$b$$";
    let expected = [
        "h00a.z 1 A 192.0.2.9",
        "h00c.z 1 A 192.0.2.11",
        "a.1.0.z 2 MX 26 m25.z",
        "t.z 1 TXT a$b$",
    ];
    assert_eq!(lines(text, Some("z")).unwrap(), expected);
}

#[test]
fn a_mistake_has_its_line() {
    let long = format!("{} A 192.0.2.1", "a.".repeat(600));
    for (line, part) in [
        ("$INCLUDE other.zone", "$INCLUDE is refused"),
        ("$TTL", "is none of"),
        ("$TTL 1y", "not a TTL"),
        ("$TTL 9999999w", "not a TTL"),
        ("$TTL 1é", "not a TTL"),
        ("$GENERATE 0-4000000000 h$ A 192.0.2.1", "at most 1000000"),
        ("$GENERATE 2-1 h$ A 192.0.2.1", "not a range"),
        ("$GENERATE 1-2 h${0,999} A 192.0.2.1", "offset,width,base"),
        ("www A 192.0.2.1", "no TTL"),
        (" 1 A 192.0.2.1", "no name"),
        ("www 1 A 192.0.2.256", "not an IPv4 address"),
        ("www 1 A 192.0.2.1 # old", "a comment starts with ;"),
        ("www 1 AA 192.0.2.1", "not a record type"),
        ("www 1 CH A 192.0.2.1", "only IN"),
        ("www 1 IN", "no type"),
        ("www 1 MX mail", "a preference and a name"),
        ("www 1 TXT \"open\n\"", "not closed"),
        ("www 1 TXT ( \"a\"\n\n", "never closed"),
        ("www 1 TXT \"a\" )", "has no ("),
        ("www 1 TXT \"\\999\"", "bad escape"),
        ("www 1 TXT \\# 2 0161", "in hex"),
        ("www 1 TYPE16 \\# 2 0161", "in hex"),
        ("a..b 1 A 192.0.2.1", "empty label"),
        (&long, "too long"),
        ("other. 1 SOA a b 1 2 3 4 5", "SOA of other, not of z"),
    ] {
        let mistake = lines(&format!("; first\n{line}"), Some("z")).unwrap_err();
        assert_eq!(mistake.line, 2, "{line}");
        assert!(mistake.message.contains(part), "{line}: {mistake}");
    }
    let mistake = lines("www 1 A 192.0.2.1", None).unwrap_err();
    assert!(mistake.message.contains("no $ORIGIN"), "{mistake}");
}
