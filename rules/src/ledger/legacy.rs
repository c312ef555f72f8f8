//! DNSRecords as ExternalDNS writes and reads them: to take them over, and to leave them usable.

use serde::Deserialize;
use serde_json::{Value as Json, json};
use zonewarden_crds::RecordType;
use zonewarden_crds::dns_record::{Endpoint, Property};

use super::{EntryObject, Holder, Leeway, Order, Phase, Report, Slot, hyphenated};
use crate::name::{Name, Underscores};
use crate::object::{Meta, ObjectKey};
use crate::record::{Data, Key, Value};
use crate::registry::Kind;
use crate::{digest, txt};

/// The label of an entry whose TXT targets are quoted.
pub(super) const QUOTED: &str = "quoted";

/// Route 53's options, and the properties that ExternalDNS has for them.
const ROUTE53: [(&str, &str); 8] = [
    ("/alias/evaluateTargetHealth", "aws/evaluate-target-health"),
    ("/weight", "aws/weight"),
    ("/region", "aws/region"),
    ("/failover", "aws/failover"),
    (
        "/geoLocation/continentCode",
        "aws/geolocation-continent-code",
    ),
    ("/geoLocation/countryCode", "aws/geolocation-country-code"),
    (
        "/geoLocation/subdivisionCode",
        "aws/geolocation-subdivision-code",
    ),
    ("/healthCheckID", "aws/health-check-id"),
];

/// A DNSRecord that ExternalDNS wrote last.
#[derive(Clone, Debug)]
pub struct Legacy {
    pub metadata: Meta,
    pub key: Key,
    /// Good for comparing targets and for writing back, and never sent to a provider.
    data: Data,
    holder: Holder,
    /// Otherwise it may stand for a create that failed on someone else's record.
    is_programmed: bool,
    /// It is stored under the owner ID that is being migrated from.
    is_formers: bool,
}

impl Legacy {
    /// `None` for an entry of our own, and for one that no claim could continue.
    pub fn read(object: EntryObject, owner: &str) -> Option<Self> {
        let endpoint = object.spec.endpoint;
        let label = |name: &str| endpoint.labels.get(name).map(String::as_str);
        if label("zone").is_some()
            && label("name").is_some()
            && object
                .metadata
                .labels
                .contains_key(super::ZONE_NAMESPACE_LABEL)
        {
            return None;
        }
        let kind: RecordType = endpoint.record_type.to_uppercase().parse().ok()?;
        let name = Name::parse_owner(
            endpoint.dns_name.trim_end_matches('.'),
            Underscores::Anywhere,
        )
        .ok()?;
        let properties = &endpoint.provider_specific;
        let is_alias = properties
            .iter()
            .any(|property| property.name == "alias" && property.value == "true");
        let mut options = json!({"providerSpecific": properties});
        let parse = |text: &String| value(kind, text);
        let values = match (
            endpoint.targets.iter().map(parse).collect(),
            &endpoint.targets[..],
        ) {
            (Some(values), _) => values,
            (None, [target]) if is_alias => {
                options["alias"] = json!({"dnsName": target});
                Vec::new()
            }
            (None, _) => return None,
        };
        let ttl = endpoint
            .record_ttl
            .and_then(|ttl| u32::try_from(ttl).ok())
            .filter(|ttl| *ttl > 0);
        let unknown = || Holder {
            key: ObjectKey::new(&object.metadata.namespace, &object.metadata.name),
            kind: "dnsrecord".into(),
        };
        Some(Self {
            key: Key {
                name,
                kind,
                set_id: Some(&*endpoint.set_identifier)
                    .filter(|id| !id.is_empty())
                    .map(Into::into),
            },
            data: Data::new(ttl, values, Some(options)),
            holder: label("resource")
                .and_then(Holder::parse)
                .filter(Holder::is_source)
                .unwrap_or_else(unknown),
            is_programmed: Report::read(&object.status.conditions).phase == Some(Phase::Programmed),
            is_formers: object.metadata.labels.get(super::OWNER_LABEL)
                != Some(&super::owner_label(owner)),
            metadata: object.metadata,
        })
    }

    /// The order that takes its place, given the one that a claim on its RRset would create. With no
    /// claim it is held, unless it proves nothing or is another owner's. So it is with a rival's claim,
    /// which lets its own object come back to it first.
    pub fn successor(&self, slot: &Slot, claimed: Option<&Order>) -> Option<Order> {
        let is_rival = |order: &Order| {
            self.is_programmed
                && order.holder.is_source()
                && order.holders().all(|holder| *holder != self.holder)
                && order.data.targets() != self.data.targets()
        };
        let mut order = match claimed {
            Some(order) if !is_rival(order) => order.clone(),
            None if self.is_formers || !self.is_programmed => return None,
            _ => Order {
                held: true,
                registry: Some(Kind::Crd),
                leeway: Leeway::Data,
                ..Order::new(
                    slot.clone(),
                    self.key.clone(),
                    self.data.clone(),
                    self.holder.clone(),
                )
            },
        };
        if order.leeway == Leeway::Ttl && order.data.ttl.is_some() {
            order.data.ttl = self.data.ttl.or(order.data.ttl);
        }
        // A RecordSet adopts by its spec alone.
        let inherits = self.is_programmed && order.holder.is_source();
        order.inherited = inherits.then(|| self.data.targets_digest().into());
        Some(order)
    }
}

impl Order {
    /// The name that ExternalDNS gives the DNSRecord. It does not tell Zones apart.
    pub fn legacy_name(&self) -> String {
        let Key { name, kind, set_id } = &self.key;
        let hash = digest(
            &format!("{name}/{kind}/{}", set_id.as_deref().unwrap_or("")),
            4,
        );
        format!("{}-{hash}", hyphenated(name.as_str(), 244))
    }
}

/// A target of ExternalDNS's, in which text may be quoted.
pub(super) fn value(kind: RecordType, target: &str) -> Option<Value> {
    match kind {
        RecordType::Txt => Some(Value::Txt(txt::decode(target).into())),
        _ => Value::parse(kind, target),
    }
}

/// Gives an entry what ExternalDNS would have stored, and needs in order to delete the record.
pub(super) fn translate(order: &Order, provider: &str, endpoint: &mut Endpoint) {
    endpoint.targets = order.data.targets();
    endpoint.provider_specific = properties(order, provider);
    // It passes text to Route 53 as it is, and Route 53 wants quotes.
    if order.key.kind == RecordType::Txt && provider.starts_with("route53.") {
        endpoint.labels.insert(QUOTED.into(), "true".into());
        for target in &mut endpoint.targets {
            *target = txt::encode(target.as_bytes());
        }
    }
}

fn properties(order: &Order, provider: &str) -> Vec<Property> {
    let options = order.data.options.as_deref().unwrap_or(&Json::Null);
    if let Ok(given) = Vec::deserialize(&options["providerSpecific"]) {
        return given;
    }
    let mut all: Vec<(&str, String)> = Vec::new();
    match provider.strip_suffix(".dns.appthrust.io") {
        Some("route53") => {
            let is_alias = order.data.alias().is_some();
            all.extend(
                (is_alias || order.key.kind == RecordType::Cname)
                    .then(|| ("alias", is_alias.to_string())),
            );
            all.extend(
                options
                    .get("multiValueAnswer")
                    .map(|_| ("aws/multi-value-answer", String::new())),
            );
            all.extend(ROUTE53.iter().filter_map(|(path, name)| {
                let value = options.pointer(path)?;
                Some((
                    *name,
                    value.as_str().map_or_else(|| value.to_string(), Into::into),
                ))
            }));
        }
        Some("cloudflare") => {
            let is_proxied = options["proxied"] == true;
            all.push((
                "external-dns.kubernetes.io/cloudflare-proxied",
                is_proxied.to_string(),
            ));
        }
        _ => {}
    }
    all.into_iter()
        .map(|(name, value)| Property {
            name: name.into(),
            value,
        })
        .collect()
}
