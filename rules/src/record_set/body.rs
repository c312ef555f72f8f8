//! A RecordSet's name, TTL and body: reads them, and rewrites them in plain form as it goes.

use std::collections::BTreeSet;
use std::fmt::Display;

use serde::Serialize;
use zonewarden_crds::record_set::RecordSetSpec;
use zonewarden_crds::{Reason, RecordType};

use crate::fault::{Fault, MAX_FAULTS};
use crate::name::{Name, Underscores};
use crate::provider::Check;
use crate::record::Value;
use crate::registry::Marker;

/// Values in one RRset.
pub const MAX_VALUES: usize = 1000;
/// Bytes in one TXT or CAA value.
pub const MAX_TEXT: usize = 4000;
const MAX_SET_IDENTIFIER: usize = 128;

/// What could be read of a spec.
#[derive(Debug, Default)]
pub struct Body {
    pub relative: Option<Name>,
    pub ttl: Option<u32>,
    pub values: BTreeSet<Value>,
    /// Each fault, and the check that a Provider would have to switch off to allow it.
    pub faults: Vec<(Fault, Option<Check>)>,
}

impl Body {
    pub fn read(spec: &mut RecordSetSpec, domain: Option<&Name>) -> Self {
        let mut body = Self::default();
        body.read_name(spec, domain);
        body.read_ttl(spec.ttl);
        let id = &spec.set_identifier;
        if id.len() > MAX_SET_IDENTIFIER || id.contains(char::is_control) {
            body.refuse(
                "spec.setIdentifier",
                id,
                format!("must be at most {MAX_SET_IDENTIFIER} bytes, with no control characters"),
            );
        }
        body.refuse_other_bodies(spec);
        body.read_values(spec);
        body
    }

    fn refuse(
        &mut self,
        field: impl Display,
        value: &(impl Serialize + ?Sized),
        message: impl Display,
    ) {
        self.add(Fault::new(Reason::InvalidSpec, field, value, message), None);
    }

    fn add(&mut self, fault: Fault, check: Option<Check>) {
        // One that may be waived must never crowd out one that may not.
        if self
            .faults
            .iter()
            .filter(|(_, other)| *other == check)
            .count()
            < MAX_FAULTS
        {
            self.faults.push((fault, check));
        }
    }

    fn read_name(&mut self, spec: &mut RecordSetSpec, domain: Option<&Name>) {
        let underscores = match spec.kind {
            RecordType::Txt => Underscores::Anywhere,
            RecordType::Cname | RecordType::Srv | RecordType::Ns => Underscores::Leading,
            _ => Underscores::Nowhere,
        };
        let typed = spec.name.clone();
        let undotted = typed.strip_suffix('.');
        let name = match Name::parse_owner(undotted.unwrap_or(&typed), underscores) {
            Ok(name) => name,
            Err(why) if typed.is_empty() || typed == "." => {
                return self.refuse(
                    "spec.name",
                    &typed,
                    format!("{why}; the zone's apex is \"@\""),
                );
            }
            Err(why) => return self.refuse("spec.name", &typed, why),
        };
        let meant = domain.and_then(|domain| name.relative_to(domain));
        if undotted.is_some() || meant.is_some() {
            let meant = meant.unwrap_or(name);
            let message = format!(
                "must be relative to the zone, without its domain or a \
                 final dot; did you mean {:?}?",
                meant.as_relative()
            );
            return self.refuse("spec.name", &typed, message);
        }
        if let Some(Err(why)) = domain.map(|domain| name.under(domain)) {
            return self.refuse(
                "spec.name",
                &typed,
                format!("with the zone's domain it {why}"),
            );
        }
        match spec.kind {
            RecordType::Cname if name.is_empty() => {
                let message = "a CNAME cannot stand at the zone's apex; use A and \
                    AAAA records, or another name";
                self.add(
                    Fault::new(Reason::InvalidSpec, "spec.name", &typed, message),
                    Some(Check::ForbidCnameApex),
                );
            }
            RecordType::Ns if name.is_empty() || name.is_wildcard() => {
                self.refuse(
                    "spec.name",
                    &typed,
                    "an NS record set delegates a subdomain; name one, not the apex or a wildcard",
                );
            }
            RecordType::Srv
                if name
                    .labels()
                    .take(2)
                    .filter(|label| label.starts_with('_'))
                    .count()
                    < 2 =>
            {
                self.refuse(
                    "spec.name",
                    &typed,
                    "an SRV name starts with _service._protocol, such as _sip._tcp",
                );
            }
            _ => {}
        }
        spec.name = name.as_relative().into();
        self.relative = Some(name);
    }

    fn read_ttl(&mut self, ttl: Option<i64>) {
        match ttl {
            // RFC 2181, section 8.
            Some(seconds @ 1..=2_147_483_647) => self.ttl = u32::try_from(seconds).ok(),
            Some(seconds) => self.refuse("spec.ttl", &seconds, "must be 1 to 2147483647 seconds"),
            None => self.add(
                Fault::missing(
                    Reason::InvalidSpec,
                    "spec.ttl",
                    "is required; give seconds, such as 300",
                ),
                Some(Check::RequireTtl),
            ),
        }
    }

    fn refuse_other_bodies(&mut self, spec: &RecordSetSpec) {
        for (kind, present) in [
            (RecordType::A, spec.a.is_some()),
            (RecordType::Aaaa, spec.aaaa.is_some()),
            (RecordType::Caa, spec.caa.is_some()),
            (RecordType::Cname, spec.cname.is_some()),
            (RecordType::Mx, spec.mx.is_some()),
            (RecordType::Ns, spec.ns.is_some()),
            (RecordType::Ptr, spec.ptr.is_some()),
            (RecordType::Srv, spec.srv.is_some()),
            (RecordType::Txt, spec.txt.is_some()),
        ] {
            if present && kind != spec.kind {
                let field = format!("spec.{}", kind.to_string().to_lowercase());
                let message = format!(
                    "does not belong to type {}; remove it, or give it a RecordSet of type {kind}",
                    spec.kind
                );
                self.add(Fault::missing(Reason::InvalidSpec, field, message), None);
            }
        }
    }

    fn read_values(&mut self, spec: &mut RecordSetSpec) {
        let host = |body: &mut Self, field: &Field<'_>, text: &mut String| {
            body.target(field, text, Underscores::Nowhere)
                .map(Value::Name)
        };
        match spec.kind {
            RecordType::A => {
                let list = spec.a.as_mut().map(|a| &mut a.addresses[..]);
                self.each(
                    "spec.a.addresses",
                    list,
                    Some(Check::RequireAAddresses),
                    |body, field, text| {
                        body.address(field, text, "is not an IPv4 address such as 192.0.2.1")
                            .map(Value::A)
                    },
                );
            }
            RecordType::Aaaa => {
                let list = spec.aaaa.as_mut().map(|aaaa| &mut aaaa.addresses[..]);
                self.each(
                    "spec.aaaa.addresses",
                    list,
                    Some(Check::RequireAaaaAddresses),
                    |body, field, text| {
                        body.address(field, text, "is not an IPv6 address such as 2001:db8::1")
                            .map(Value::Aaaa)
                    },
                );
            }
            RecordType::Txt => {
                let list = spec.txt.as_mut().map(|txt| &mut txt.values[..]);
                self.each(
                    "spec.txt.values",
                    list,
                    Some(Check::RequireTxtValues),
                    |body, field, text| {
                        body.text(field, text, Some(Check::ForbidTxtNonPrintableAscii))
                            .map(Value::Txt)
                    },
                );
            }
            RecordType::Cname => match &mut spec.cname {
                Some(cname) => {
                    let target = self.target(
                        &"spec.cname.target",
                        &mut cname.target,
                        Underscores::Leading,
                    );
                    self.values.extend(target.map(Value::Name));
                }
                None => self.add(
                    Fault::missing(
                        Reason::InvalidSpec,
                        "spec.cname.target",
                        "is required for type CNAME",
                    ),
                    None,
                ),
            },
            RecordType::Ns => self.each(
                "spec.ns.nameServers",
                spec.ns.as_mut().map(|ns| &mut ns.name_servers[..]),
                None,
                host,
            ),
            RecordType::Ptr => self.each(
                "spec.ptr.targets",
                spec.ptr.as_mut().map(|ptr| &mut ptr.targets[..]),
                None,
                host,
            ),
            RecordType::Mx => {
                let list = spec.mx.as_mut().map(|mx| &mut mx.records[..]);
                let alone = list.as_ref().is_some_and(|list| list.len() == 1);
                self.each("spec.mx.records", list, None, |body, field, mx| {
                    let preference = body.number(field, "preference", mx.preference);
                    let field = format_args!("{field}.exchange");
                    // RFC 7505, section 3.
                    if mx.exchange == "." && !(alone && mx.preference == 0) {
                        body.refuse(
                            field,
                            ".",
                            "means no mail, so it must be the only record and have preference 0",
                        );
                    }
                    let exchange = body.server(&field, &mut mx.exchange);
                    Some(Value::Mx {
                        preference: preference?,
                        exchange: exchange?,
                    })
                });
            }
            RecordType::Srv => self.each(
                "spec.srv.records",
                spec.srv.as_mut().map(|srv| &mut srv.records[..]),
                None,
                |body, field, srv| {
                    let priority = body.number(field, "priority", srv.priority);
                    let weight = body.number(field, "weight", srv.weight);
                    let port = body.number(field, "port", srv.port);
                    let target = body.server(&format_args!("{field}.target"), &mut srv.target);
                    Some(Value::Srv {
                        priority: priority?,
                        weight: weight?,
                        port: port?,
                        target: target?,
                    })
                },
            ),
            RecordType::Caa => self.each(
                "spec.caa.records",
                spec.caa.as_mut().map(|caa| &mut caa.records[..]),
                None,
                |body, field, caa| {
                    let flags = body.number(field, "flags", caa.flags);
                    let tag_fits = caa
                        .tag
                        .bytes()
                        .all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit());
                    if !tag_fits || !(1..=255).contains(&caa.tag.len()) {
                        body.refuse(
                            format_args!("{field}.tag"),
                            &caa.tag,
                            "must be lower-case letters and digits, such as issue",
                        );
                    }
                    let value = body.text(&format_args!("{field}.value"), &caa.value, None);
                    Some(Value::Caa {
                        flags: flags?,
                        tag: caa.tag.as_str().into(),
                        value: value?,
                    })
                },
            ),
        }
    }

    fn each<T>(
        &mut self,
        field: &str,
        list: Option<&mut [T]>,
        waiver: Option<Check>,
        read: impl Fn(&mut Self, &Field<'_>, &mut T) -> Option<Value>,
    ) {
        let waiver = waiver.filter(|_| list.is_none());
        let list = list.unwrap_or_default();
        if list.is_empty() {
            return self.add(
                Fault::missing(
                    Reason::InvalidSpec,
                    field,
                    "is required for this type; list at least one",
                ),
                waiver,
            );
        } else if list.len() > MAX_VALUES {
            let message = format!("has {} entries; the limit is {MAX_VALUES}", list.len());
            return self.add(Fault::missing(Reason::InvalidSpec, field, message), None);
        }
        for (index, item) in list.iter_mut().enumerate() {
            let field = format_args!("{field}[{index}]");
            if let Some(repeated) =
                read(self, &field, item).and_then(|value| self.values.replace(value))
            {
                self.refuse(
                    field,
                    &repeated.to_string(),
                    "repeats an earlier entry; remove it",
                );
            }
        }
    }

    fn address<T: std::str::FromStr + Display>(
        &mut self,
        field: &Field<'_>,
        text: &mut String,
        message: &str,
    ) -> Option<T> {
        let address: T = text
            .parse()
            .map_err(|_| self.refuse(field, text, message))
            .ok()?;
        *text = address.to_string();
        Some(address)
    }

    fn target(
        &mut self,
        field: &Field<'_>,
        text: &mut String,
        underscores: Underscores,
    ) -> Option<Name> {
        let name = Name::parse(text, underscores)
            .map_err(|why| self.refuse(field, text, why))
            .ok()?;
        *text = name.to_string();
        Some(name)
    }

    /// A host, or the root for "none".
    fn server(&mut self, field: &Field<'_>, text: &mut String) -> Option<Name> {
        if text == "." {
            Some(Name::default())
        } else {
            self.target(field, text, Underscores::Nowhere)
        }
    }

    fn number<T: TryFrom<i64>>(&mut self, record: &Field<'_>, name: &str, value: i64) -> Option<T> {
        let max = (1_u64 << (8 * size_of::<T>())) - 1;
        T::try_from(value)
            .map_err(|_| {
                self.refuse(
                    format_args!("{record}.{name}"),
                    &value,
                    format!("must be 0 to {max}"),
                )
            })
            .ok()
    }

    fn text(&mut self, field: &Field<'_>, text: &str, waiver: Option<Check>) -> Option<Box<[u8]>> {
        if !(1..=MAX_TEXT).contains(&text.len()) {
            self.refuse(
                field,
                text,
                format!("is {} bytes; it must be 1 to {MAX_TEXT}", text.len()),
            );
            return None;
        }
        if Marker::read(text.as_bytes(), None).is_some() {
            self.refuse(
                field,
                text,
                "would pass for one of ExternalDNS's markers, which say who owns a record; \
 leave out heritage=external-dns",
            );
        }
        if let Some(odd) = text.chars().find(|c| !(' '..='~').contains(c)) {
            let hint = if odd == '\n' {
                "; in YAML, write >- or |- to drop a block's last line break"
            } else {
                ""
            };
            let message = format!("has the character {odd:?}; use printable ASCII only{hint}");
            self.add(
                Fault::new(Reason::InvalidSpec, field, text, message),
                waiver,
            );
        }
        Some(text.as_bytes().into())
    }
}

/// A field's path, put into words only if there is a fault.
type Field<'a> = dyn Display + 'a;
