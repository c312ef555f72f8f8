//! DNSEndpoints: record sets written out in full.

use std::sync::Arc;

use serde::de::IgnoredAny;
use zonewarden_crds::RecordType;
use zonewarden_crds::dns_endpoint::DnsEndpointSpec;
use zonewarden_crds::dns_record::Endpoint as Entry;
use zonewarden_rules::name::{Name, Underscores};
use zonewarden_rules::record::Value;
use zonewarden_rules::source::Note;
use zonewarden_rules::txt;

use super::{Body, Reading};
use crate::annotations::MAX_TTL;
use crate::draft::{Draft, Traits};
use crate::flags::Flags;
use crate::input::Input;
use crate::target::{self, Targets};
use crate::{note, quote};

/// Bytes in a TXT or CAA value, as for a RecordSet.
const MAX_TEXT: usize = 4000;

pub fn read(input: &Input) -> Reading {
    let body: Body<DnsEndpointSpec, IgnoredAny> = input.parse()?;
    let mut draft = Draft::new(&input.annotations);
    for entry in &body.spec.endpoints {
        let kind = target::record_type(&entry.record_type);
        if let Some(name) = draft.name(&entry.dns_name, kind.unwrap_or(RecordType::Txt))
            && let Err(why) = add(input.flags, &mut draft, &name, kind, entry)
        {
            draft.keep(&name, why);
        }
    }
    Ok(input.finish(draft))
}

fn add(
    flags: &Flags,
    draft: &mut Draft,
    name: &Name,
    kind: Option<RecordType>,
    entry: &Entry,
) -> Result<(), Note> {
    let traits = traits(name, entry)?;
    let is_alias = traits
        .properties
        .iter()
        .any(|(key, value)| key == "alias" && value == "true");
    draft.set_traits(traits);
    let untyped = entry.record_type.is_empty();
    if entry.targets.is_empty()
        && !flags.default_targets.is_empty()
        && (untyped || kind.is_some_and(target::points))
    {
        draft.point(name, &Targets(Ok(flags.default_targets.clone())), "");
        return Ok(());
    }
    let kind = kind.ok_or_else(|| {
        let written = quote(&entry.record_type);
        note(
            "UnsupportedType",
            format!("{name} has the recordType {written}; use {}", target::TYPES),
        )
    })?;
    if !flags.manages(kind) {
        let message =
            format!("{name} {kind} is not published: --managed-record-types leaves {kind} out");
        draft.tell(note("UnmanagedType", message));
        return Ok(());
    }
    if entry.targets.is_empty() {
        let message =
            format!("No target for {name} {kind}: its entry lists none. Existing records stay");
        return Err(note("NoTargets", message));
    }
    let read = |text: &String| match value(kind, text) {
        Some(value) => Ok((kind, value)),
        // ExternalDNS also writes an alias as an address record whose target is a host name.
        None if is_alias
            && target::points(kind)
            && let Some(host) = value(RecordType::Cname, text) =>
        {
            Ok((RecordType::Cname, host))
        }
        None => {
            let why = format!(
                "does not fit {name} {kind}; write it like {}",
                example(kind)
            );
            Err(target::refusal("InvalidTarget", "target", text, &why))
        }
    };
    for (kind, value) in entry
        .targets
        .iter()
        .map(read)
        .collect::<Result<Vec<_>, _>>()?
    {
        draft.add(name, kind, value);
    }
    Ok(())
}

fn traits(name: &Name, entry: &Entry) -> Result<Traits, Note> {
    let seconds = entry.record_ttl.unwrap_or_default();
    let ttl = u32::try_from(seconds)
        .ok()
        .filter(|ttl| *ttl <= MAX_TTL)
        .ok_or_else(|| {
            note(
                "InvalidTTL",
                format!("{name} has the recordTTL {seconds}; use 0 to {MAX_TTL}"),
            )
        })?;
    let properties = entry.provider_specific.iter();
    let traits = Traits {
        ttl: (ttl > 0).then_some(ttl),
        set_id: Some(entry.set_identifier.as_str())
            .filter(|id| !id.is_empty())
            .map(Arc::from),
        properties: properties
            .map(|it| (it.name.clone(), it.value.clone()))
            .collect(),
    };
    traits.check().map(|()| traits)
}

fn value(kind: RecordType, text: &str) -> Option<Value> {
    let server = |text: &str| match text {
        "." => Some(Name::default()),
        _ => Name::parse(text, Underscores::Nowhere).ok(),
    };
    let is_text = |bytes: &[u8]| {
        (1..=MAX_TEXT).contains(&bytes.len()) && !bytes.iter().any(u8::is_ascii_control)
    };
    let fields: Vec<&str> = text.split_whitespace().take(5).collect();
    match (kind, &fields[..]) {
        (RecordType::A | RecordType::Aaaa | RecordType::Cname, [text]) => target::parse(text)
            .ok()
            .filter(|value| target::kind_of(value) == kind),
        (RecordType::Ns | RecordType::Ptr, [host]) => Name::parse(host, Underscores::Nowhere)
            .ok()
            .map(Value::Name),
        (RecordType::Mx, [preference, exchange]) => Some(Value::Mx {
            preference: preference.parse().ok()?,
            exchange: server(exchange)?,
        }),
        (RecordType::Srv, [priority, weight, port, target]) => Some(Value::Srv {
            priority: priority.parse().ok()?,
            weight: weight.parse().ok()?,
            port: port.parse().ok()?,
            target: server(target)?,
        }),
        (RecordType::Txt, _) => {
            let bytes = txt::unquote(text.as_bytes()).unwrap_or_else(|| text.into());
            is_text(&bytes).then(|| Value::Txt(bytes.into()))
        }
        (RecordType::Caa, _) => Value::parse(kind, text).filter(|caa| {
            matches!(caa, Value::Caa { tag, value, .. }
                if is_text(value) && (1..=255).contains(&tag.len())
                    && tag.bytes().all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit()))
        }),
        _ => None,
    }
}

fn example(kind: RecordType) -> &'static str {
    match kind {
        RecordType::A => "192.0.2.1",
        RecordType::Aaaa => "2001:db8::1",
        RecordType::Caa => "0 issue \"ca.example.net\"",
        RecordType::Cname | RecordType::Ns | RecordType::Ptr => "host.example.net",
        RecordType::Mx => "10 mail.example.net",
        RecordType::Srv => "10 5 5061 sip.example.net",
        RecordType::Txt => "v=spf1 -all, on one line of at most 4000 bytes",
    }
}
