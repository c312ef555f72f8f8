//! The ledger: DNSRecords as typed entries. Nothing outside this module sees their strings.
//!
//! The strings are a stored format, and the contract with other provider controllers.

mod legacy;
mod report;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde_json::Value as Json;
use strum::{Display, EnumString};
use zonewarden_crds::dns_record::{DnsRecordSpec, DnsRecordStatus, Endpoint};

pub use legacy::Legacy;
pub use report::{OWNED, PROVIDER_DATA, Phase, Proof, Report};

use crate::name::Name;
use crate::object::{Labels, Meta, Object, ObjectKey};
use crate::record::{Data, Key, Value};
use crate::registry::{self, Kind};
use crate::{digest, shared};

/// The label that names the installation that owns an entry.
pub const OWNER_LABEL: &str = "externaldns.k8s.io/owner";
/// The label that every entry of Zonewarden's has.
pub const ZONE_NAMESPACE_LABEL: &str = "dns.appthrust.io/zone-namespace";
/// The label with the name of an entry's Zone, if that fits in 63 bytes.
pub const ZONE_NAME_LABEL: &str = "dns.appthrust.io/zone-name";
/// The label of an entry whose holder vanished without a word.
pub const HELD_LABEL: &str = "dns.appthrust.io/held";
const HOME_LABEL: &str = "dns.appthrust.io/home";

const RECORD_SET: &str = "recordset";
/// What [`HELD_LABEL`] says of an entry that holds only some values.
const VALUES: &str = "values";

pub type EntryObject = Object<DnsRecordSpec, DnsRecordStatus>;

/// One name in one Zone: the unit in which claims are decided and changes are planned.
#[derive(Clone, Debug, Default, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Slot {
    pub zone: ObjectKey,
    /// Relative to the zone.
    pub name: Name,
}

/// The object that claims an RRset. It has no UID, so that a restored object finds its own.
#[derive(Clone, Debug, Eq, Hash, Ord, PartialEq, PartialOrd)]
pub struct Holder {
    pub key: ObjectKey,
    /// In lower case.
    pub kind: Arc<str>,
}

/// The part of an entry that the core writes.
#[derive(Clone, Debug, PartialEq)]
pub struct Order {
    pub slot: Slot,
    pub key: Key,
    pub data: Data,
    pub adoption: Option<Box<Json>>,
    pub holder: Holder,
    /// Other source objects that have values in the RRset.
    pub contributors: Vec<Holder>,
    /// The values that stay for each holder or contributor that has no target now.
    pub kept: Vec<(Holder, Vec<Value>)>,
    /// Entries at this name whose RRsets go in the transaction that creates this one.
    pub replaces: Vec<Arc<str>>,
    /// The order to delete. Nothing else is one.
    pub delete: bool,
    /// The holder is gone, so the RRset stays as it is.
    pub held: bool,
    /// It has a claim, but `kept` has values that lost theirs without anyone asking for that.
    pub holds_values: bool,
    /// For a source's entry, the UID of the namespace in which it was last claimed. Under another, it
    /// is from a backup, and its objects may be yet to follow.
    pub home: Option<Arc<str>>,
    /// The registry of ExternalDNS's that it is kept in as well.
    pub registry: Option<Kind>,
    pub leeway: Leeway,
    /// For an entry that was ExternalDNS's, a digest of the targets that it had programmed.
    pub inherited: Option<Box<str>>,
    /// It is stored under the owner ID that is being migrated from.
    pub is_formers: bool,
}

/// What an order leaves as the provider has it.
#[derive(Clone, Copy, Debug, Default, Display, EnumString, Eq, PartialEq)]
#[strum(serialize_all = "lowercase")]
pub enum Leeway {
    #[default]
    Nothing,
    Ttl,
    Data,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub metadata: Meta,
    pub order: Order,
    /// The part that the provider controller writes.
    pub report: Arc<Report>,
}

impl Slot {
    /// The slot that all of a zone's slots lie at or below.
    pub fn apex(zone: &ObjectKey) -> Self {
        Self {
            zone: zone.clone(),
            name: Name::default(),
        }
    }
}

impl Holder {
    pub fn record_set(key: ObjectKey) -> Self {
        Self {
            key,
            kind: shared::text(RECORD_SET),
        }
    }

    pub fn is_source(&self) -> bool {
        &*self.kind != RECORD_SET
    }

    fn parse(text: &str) -> Option<Self> {
        let (kind, key) = text.split_once('/')?;
        let (namespace, name) = key.split_once('/')?;
        Some(Self {
            key: ObjectKey {
                namespace: shared::text(namespace),
                name: name.into(),
            },
            kind: shared::text(kind),
        })
    }
}

impl fmt::Display for Holder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}/{}", self.kind, self.key.namespace, self.key.name)
    }
}

impl Order {
    /// An order to publish, with nothing else set.
    pub fn new(slot: Slot, key: Key, data: Data, holder: Holder) -> Self {
        Self {
            slot,
            key,
            data,
            holder,
            adoption: None,
            contributors: Vec::new(),
            kept: Vec::new(),
            replaces: Vec::new(),
            delete: false,
            held: false,
            holds_values: false,
            home: None,
            registry: None,
            leeway: Leeway::Nothing,
            inherited: None,
            is_formers: false,
        }
    }

    /// Whether its RRset has a TXT marker wherever it can.
    pub fn is_marked(&self) -> bool {
        self.registry == Some(Kind::Txt)
    }

    /// The DNSRecord's name. It follows from the Zone and the key, so creating it is the lock.
    pub fn object_name(&self) -> String {
        let Key { name, kind, set_id } = &self.key;
        let base = hyphenated(&format!("{name}.{kind}"), 200);
        // Long enough that a tenant cannot search for a name that collides with another's.
        let hash = digest(
            &format!(
                "{}/{name}/{kind}/{}",
                self.slot.zone,
                set_id.as_deref().unwrap_or("")
            ),
            10,
        );
        format!("{base}-{hash}")
    }

    /// The DNSRecord's labels.
    pub fn labels(&self, owner: &str) -> Labels {
        let ObjectKey { namespace, name } = &self.slot.zone;
        let zone_name = if name.len() <= 63 {
            name.to_string()
        } else {
            format!("{}-{}", &name[..46], digest(name, 8))
        };
        let mut labels = Labels::from([
            (OWNER_LABEL.into(), owner_label(owner)),
            (ZONE_NAMESPACE_LABEL.into(), namespace.to_string()),
            (ZONE_NAME_LABEL.into(), zone_name),
        ]);
        let held = self
            .held
            .then_some("true")
            .or(self.holds_values.then_some(VALUES));
        labels.extend(held.map(|what| (HELD_LABEL.into(), what.into())));
        labels.extend(
            self.home
                .iter()
                .map(|uid| (HOME_LABEL.into(), uid.to_string())),
        );
        labels.extend(
            self.registry
                .map(|kind| (registry::ANNOTATION.into(), kind.to_string())),
        );
        labels
    }

    /// The DNSRecord's spec, in a Zone of the Provider with this name.
    pub fn spec(&self, owner: &str, provider: &str) -> DnsRecordSpec {
        let json = |value: &Option<Box<Json>>| value.as_ref().map(ToString::to_string);
        let texts = |values: &[Value]| values.iter().map(Value::to_string).collect::<Vec<_>>();
        let kept: BTreeMap<String, _> = self
            .kept
            .iter()
            .map(|(holder, values)| (holder.to_string(), texts(values)))
            .collect();
        let labels = [
            ("owner", Some(owner.into())),
            ("resource", Some(self.holder.to_string())),
            (
                "contributors",
                (!self.contributors.is_empty())
                    .then(|| crate::list(&self.contributors).replace(", ", ",")),
            ),
            (
                "kept",
                (!kept.is_empty()).then(|| serde_json::json!(kept).to_string()),
            ),
            ("zone", Some(self.slot.zone.to_string())),
            ("name", Some(self.slot.name.as_relative().into())),
            ("options", json(&self.data.options)),
            ("adoption", json(&self.adoption)),
            (
                "replaces",
                Some(self.replaces.join(",")).filter(|names| !names.is_empty()),
            ),
            ("order", self.delete.then(|| "delete".into())),
            ("registry", self.registry.map(|kind| kind.to_string())),
            (
                "keep",
                (self.leeway != Leeway::Nothing).then(|| self.leeway.to_string()),
            ),
            ("inherited", self.inherited.as_deref().map(Into::into)),
        ];
        let mut endpoint = Endpoint {
            dns_name: self.key.name.to_string(),
            record_type: self.key.kind.to_string(),
            set_identifier: self.key.set_id.as_deref().unwrap_or("").into(),
            targets: texts(self.data.values()),
            record_ttl: self.data.ttl.map(i64::from),
            labels: labels
                .into_iter()
                .filter_map(|(name, value)| Some((name.into(), value?)))
                .collect(),
            provider_specific: Vec::new(),
        };
        if self.registry == Some(Kind::Crd) {
            legacy::translate(self, provider, &mut endpoint);
        }
        DnsRecordSpec { endpoint }
    }

    fn read(endpoint: &Endpoint, held: Option<&str>, owner: &str) -> Result<Self, String> {
        let label = |name: &str| endpoint.labels.get(name).map(String::as_str);
        let malformed = |what: &str| format!("spec.endpoint has no usable {what}");
        let json = |name: &str| {
            label(name)
                .map(serde_json::from_str::<Json>)
                .transpose()
                .map_err(|_| malformed(name))
        };
        let pair = |text: &str| {
            text.split_once('/').map(|(namespace, name)| ObjectKey {
                namespace: shared::text(namespace),
                name: shared::text(name),
            })
        };
        let kind = endpoint
            .record_type
            .parse()
            .map_err(|_| malformed("recordType"))?;
        let options = json("options")?;
        // An alias's target is there for ExternalDNS to read.
        let is_alias = options
            .as_ref()
            .is_some_and(|options| options.get("alias").is_some())
            && label("registry").is_some();
        let values: Option<Vec<Value>> = endpoint
            .targets
            .iter()
            .filter(|_| !is_alias)
            .map(|text| match label(legacy::QUOTED) {
                Some(_) => legacy::value(kind, text),
                None => Value::parse(kind, text),
            })
            .collect();
        let ttl = endpoint
            .record_ttl
            .map(u32::try_from)
            .transpose()
            .map_err(|_| malformed("recordTTL"))?;
        let kept: BTreeMap<String, Vec<String>> = label("kept")
            .and_then(|text| serde_json::from_str(text).ok())
            .unwrap_or_default();
        let read_kept = |(holder, texts): (&String, &Vec<String>)| {
            Some((
                Holder::parse(holder)?,
                texts
                    .iter()
                    .filter_map(|text| Value::parse(kind, text))
                    .collect(),
            ))
        };
        let mut kept: Vec<_> = kept.iter().filter_map(read_kept).collect();
        kept.sort();
        let holder = label("resource").and_then(Holder::parse);
        let list = |name: &str| label(name).unwrap_or("").split_terminator(',');
        let name = label("name").map(|text| {
            if text == "@" {
                Name::default()
            } else {
                Name::from_dotted(text)
            }
        });
        Ok(Self {
            slot: Slot {
                zone: label("zone")
                    .and_then(pair)
                    .ok_or_else(|| malformed("zone"))?,
                name: name.ok_or_else(|| malformed("name"))?,
            },
            key: Key {
                name: Name::from_dotted(&endpoint.dns_name),
                kind,
                set_id: Some(endpoint.set_identifier.as_str())
                    .filter(|id| !id.is_empty())
                    .map(Into::into),
            },
            data: Data::new(ttl, values.ok_or_else(|| malformed("targets"))?, options),
            adoption: json("adoption")?.map(Box::new),
            holder: holder.ok_or_else(|| malformed("resource"))?,
            contributors: list("contributors").filter_map(Holder::parse).collect(),
            kept,
            replaces: list("replaces").map(Into::into).collect(),
            delete: label("order") == Some("delete"),
            held: held.is_some_and(|what| what != VALUES),
            holds_values: held == Some(VALUES),
            home: None,
            registry: label("registry").and_then(|text| text.parse().ok()),
            leeway: label("keep")
                .and_then(|text| text.parse().ok())
                .unwrap_or_default(),
            inherited: label("inherited").map(Into::into),
            is_formers: label("owner").is_some_and(|stored| stored != owner),
        })
    }

    /// Whether the RRset, or a part of it, stays only until someone approves its deletion.
    pub fn awaits_approval(&self) -> bool {
        self.held || self.holds_values
    }

    /// Whether that is so for one holder's values.
    pub fn is_held_for(&self, holder: &Holder) -> bool {
        self.held || (self.holds_values && self.kept.iter().any(|(of, _)| of == holder))
    }

    /// The holder and the contributors.
    pub fn holders(&self) -> impl Iterator<Item = &Holder> {
        std::iter::once(&self.holder).chain(&self.contributors)
    }

    /// Whether the entry was made for a Zone of this domain.
    pub fn is_in(&self, domain: &Name) -> bool {
        self.key.name.relative_to(domain).as_ref() == Some(&self.slot.name)
    }
}

impl Entry {
    pub fn read(object: EntryObject, owner: &str) -> Result<Self, String> {
        let Object {
            mut metadata,
            spec,
            status,
        } = object;
        let held = metadata.labels.remove(HELD_LABEL);
        let home = metadata.labels.remove(HOME_LABEL);
        // Our own labels follow from the order; what others have added is kept.
        let own = [
            OWNER_LABEL,
            ZONE_NAMESPACE_LABEL,
            ZONE_NAME_LABEL,
            registry::ANNOTATION,
        ];
        let all = std::mem::take(&mut metadata.labels).into_iter();
        metadata.labels = all
            .filter(|(name, _)| !own.contains(&name.as_str()))
            .collect();
        Ok(Self {
            order: Order {
                home: home.as_deref().map(shared::text),
                ..Order::read(&spec.endpoint, held.as_deref(), owner)?
            },
            report: Report::read(&status.conditions).shared(),
            metadata,
        })
    }

    /// The report, if it is about the order as it stands.
    pub fn current_report(&self) -> Option<&Report> {
        (self.report.generation == Some(self.metadata.generation)).then_some(&self.report)
    }

    /// Whether the provider controller has carried out the order as it stands.
    pub fn is_done(&self) -> bool {
        self.current_report()
            .is_some_and(|report| report.phase == Some(Phase::Programmed))
    }

    /// Whether the provider may hold data that was written or adopted for this entry.
    pub fn may_be_live(&self) -> bool {
        self.report.proof.is_some()
            || match self.report.phase {
                Some(phase) => phase != Phase::Failed,
                // These have a proof before they have a report.
                None => self.order.is_marked() || self.order.inherited.is_some(),
            }
    }
}

/// An owner ID as a label's value. A marker's may be any text, such as an ARN.
pub fn owner_label(owner: &str) -> String {
    let is_inner = |c: char| "-_.".contains(c);
    let fits = owner.len() <= 63
        && owner.trim_matches(is_inner) == owner
        && owner
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || is_inner(c));
    if fits {
        owner.into()
    } else {
        digest(owner, 16)
    }
}

/// Text as the start of an object's name.
pub(crate) fn hyphenated(text: &str, limit: usize) -> String {
    let words = text
        .split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty());
    let mut base = words.collect::<Vec<_>>().join("-").to_lowercase();
    base.truncate(limit);
    base.trim_end_matches('-').into()
}
