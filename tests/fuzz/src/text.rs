//! The parsers of text.

use zonewarden_crds::RecordType;
use zonewarden_providers::rfc2136::{rdata::MANAGED_TYPES, wire};
use zonewarden_providers::{route53, webhook};
use zonewarden_rules::name::{Name, Underscores};
use zonewarden_rules::record::Value;
use zonewarden_rules::registry::{Cipher, Marker, Naming};
use zonewarden_rules::{txt, zone_file};

pub fn names(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    for rule in [
        Underscores::Nowhere,
        Underscores::Leading,
        Underscores::Anywhere,
    ] {
        if let Ok(name) = Name::parse(&text, rule) {
            assert_eq!(Name::parse(name.as_str(), rule).as_ref(), Ok(&name));
        }
        if let Ok(name) = Name::parse_owner(&text, rule) {
            assert_eq!(
                Name::parse_owner(name.as_relative(), rule).as_ref(),
                Ok(&name)
            );
            assert_eq!(Name::from_dotted(name.as_str()), name);
            assert_eq!(webhook::text::read_name(name.as_str()), name);
            assert!(wire::encode_name(&name).is_ok());
            let parent = name.parent().unwrap_or_default();
            assert!(name.is_within(&parent) && parent <= name);
        }
    }
    // A provider's names may have any bytes.
    let labels = input
        .split(|byte| *byte == 0)
        .filter(|label| !label.is_empty());
    for name in [Name::from_labels(labels), route53::text::read_name(&text)] {
        if let Ok(bytes) = wire::encode_name(&name) {
            assert_eq!(wire::decode_name(&bytes).as_ref(), Some(&name));
            assert_eq!(
                route53::text::read_name(&route53::text::write_name(&name)),
                name
            );
        }
    }
}

pub fn escapes(input: &[u8]) {
    let (text, value) = (String::from_utf8_lossy(input), Value::Txt(input.into()));
    assert_eq!(txt::decode(&txt::encode(input)), input);
    txt::decode(&text);
    let through_route53 =
        |kind, value| route53::text::read_value(kind, &route53::text::write_value(value));
    let through_webhook =
        |kind, value| webhook::text::read_value(kind, &webhook::text::write_value(value));
    let caa = Value::Caa {
        flags: 0,
        tag: "issue".into(),
        value: input.into(),
    };
    for (kind, value) in [(RecordType::Txt, &value), (RecordType::Caa, &caa)] {
        assert_eq!(through_route53(kind, value).as_ref(), Some(value));
        assert_eq!(through_webhook(kind, value), *value);
    }
    for kind in MANAGED_TYPES {
        route53::text::read_value(kind, &text)
            .as_ref()
            .map(route53::text::write_value);
        webhook::text::write_value(&webhook::text::read_value(kind, &text));
        webhook::text::mend(kind, text.lines().map(Into::into).collect());
        Value::parse(kind, &text);
    }
}

pub fn markers(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let cipher = Cipher::new("0123456789abcdef0123456789abcdef", true);
    for cipher in [None, cipher.as_ref()] {
        // No object's name may pass for a label, least of all for the owner.
        let found = Marker::read(input, cipher).unwrap_or_default();
        let ours = found.signed("us", Some(text.to_string()));
        let read = Marker::read(ours.write(cipher).unwrap().as_bytes(), cipher).unwrap();
        assert_eq!((read.owner(), read.resource()), ("us", ours.resource()));
    }
    let mut fields = text.split(' ');
    let [name, prefix, suffix, wildcard] = [(); 4].map(|()| fields.next().unwrap_or(""));
    if let Ok(naming) = Naming::new(prefix, suffix, wildcard)
        && let Ok(name) = Name::parse_owner(name, Underscores::Anywhere)
    {
        let [a, aaaa] = [RecordType::A, RecordType::Aaaa].map(|kind| naming.typed(&name, kind));
        assert!(a.is_none() || (a != aaaa && a.as_ref() != Some(&name)));
        for marker in [a, aaaa, naming.untyped(&name)].iter().flatten() {
            assert!(wire::encode_name(marker).is_ok());
        }
    }
}

pub fn zone_file(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    for domain in [None, Some(&Name::from_dotted("example.com"))] {
        if let Err(mistake) = zone_file::read(&text, domain) {
            assert!(mistake.line <= 1 + text.matches(['\n', '\r']).count());
        }
    }
}
