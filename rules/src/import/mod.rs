//! Turns what a zone holds into RecordSets that equal it, and says why the rest stays out.

mod names;
mod strings;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;
use std::sync::Arc;

use serde_json::{Value as Json, json};
use zonewarden_crds::RecordType;
use zonewarden_crds::record_set::DeletionPolicy;

pub use names::zone_name;
pub use strings::is_split_short;

use crate::fault::Findings;
use crate::ledger::{Entry, Holder, Order, Slot};
use crate::name::Name;
use crate::object::{Labels, Meta, ObjectKey, RecordSet};
use crate::observed::{Abilities, Node, Observed, Snapshot};
use crate::plan::{Mode, Site, Stray, Surroundings};
use crate::provider::{Party, Provider, Sharing};
use crate::record::Key;
use crate::registry::Registry;
use crate::source::Offer;
use crate::zone::Zone;
use crate::{clip, list, record_set};

/// A zone's records, from its provider or from a file.
#[derive(Debug, Default)]
pub struct Listing {
    pub domain: Name,
    pub snapshot: Snapshot,
    /// Where in a file each RRset starts.
    pub lines: HashMap<Key, usize>,
    /// The TXT sets with a record whose strings are split short of 255 bytes.
    pub split: BTreeSet<Key>,
    /// What could not even become an RRset.
    pub left_out: Vec<LeftOut>,
    /// What the user should know besides.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct LeftOut {
    pub line: Option<usize>,
    /// Its name and type.
    pub what: String,
    pub why: String,
}

/// How a RecordSet comes by its RRset.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Taking {
    /// By its IDs if it has any, and otherwise by name.
    Adopt,
    /// It has no `adoption`.
    Claim,
}

pub struct Import<'a> {
    pub listing: &'a Listing,
    pub provider: &'a Provider,
    pub zone: &'a Zone,
    /// Where the RecordSets go, and that namespace's labels.
    pub namespace: (&'a str, &'a Labels),
    pub registry: &'a Registry,
    /// The RRsets that the ledger has.
    pub held: &'a HashMap<Key, Holder>,
    pub taking: Taking,
    pub deletion_policy: DeletionPolicy,
    /// For a provider that does not show TTLs.
    pub assumed_ttl: Option<u32>,
}

/// The option by which a reader of files gives its reason to leave a set out.
pub const UNFIT: &str = "unfit";

const APEX_NS: &str = "the zone's own name servers belong to the provider";

impl LeftOut {
    /// For records that no RecordSet can stand for, by their type alone.
    pub fn of_type(name: &Name, kind: &str, line: Option<usize>) -> Self {
        let why = match kind {
            "SOA" => "the SOA belongs to the provider",
            "NS" => APEX_NS,
            _ => "Zonewarden does not manage this type",
        };
        Self {
            line,
            what: format!("{name} {kind}"),
            why: why.into(),
        }
    }
}

impl fmt::Display for LeftOut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.what)?;
        if let Some(line) = self.line {
            write!(f, " (line {line})")?;
        }
        write!(f, ": {}", self.why)
    }
}

impl Import<'_> {
    /// The RecordSets for one name of the listing, in a fixed order, and what is left out there.
    pub fn at(&self, name: &Name, node: &Node) -> Vec<Result<RecordSet, LeftOut>> {
        let mut sets: Vec<&Observed> = node.sets.iter().collect();
        sets.sort_by_key(|set| &set.key);
        let judged: Vec<_> = sets.iter().map(|set| (&set.key, self.judge(set))).collect();

        // Sets that differ only in their identifier clash with the same others.
        let own = ObjectKey::new(self.namespace.0, "");
        let mut claims = BTreeMap::new();
        for (key, verdict) in &judged {
            let holder = self.held.get(*key).map(|holder| &holder.key);
            if let Some(holder) = holder.or(verdict.is_ok().then_some(&own)) {
                let sort = (key.kind, key.set_id.is_some(), &holder.namespace);
                claims.insert(sort, party(key, holder));
            }
        }
        let sharing = Sharing {
            provider: Some(self.provider),
            zone: Some(self.zone),
            relative: &name.relative_to(&self.listing.domain).unwrap_or_default(),
        };
        let clash = |key: &Key| {
            let mut others = claims.values().filter(|other| other.key != key);
            others.find_map(|other| {
                let why = sharing.clash(party(key, &own), *other)?;
                Some(format!("it stands beside {}, and {why}", other.key))
            })
        };
        let finish = |(key, verdict): (&Key, Result<RecordSet, String>)| {
            let verdict = verdict.and_then(|set| clash(key).map_or(Ok(set), Err));
            verdict.map_err(|why| LeftOut {
                line: self.listing.lines.get(key).copied(),
                what: key.to_string(),
                why,
            })
        };
        let others = self.listing.snapshot.other_types(name);
        let others = others.map(|kind| Err(LeftOut::of_type(name, kind, None)));
        judged.into_iter().map(finish).chain(others).collect()
    }

    /// What the user should know of the output.
    pub fn warnings(&self) -> Vec<String> {
        let is_imported = |key: &&Key| {
            let set = self.listing.snapshot.node(&key.name).get(key);
            set.is_some_and(|set| self.judge(set).is_ok())
        };
        let joined = self.listing.split.iter().filter(is_imported).map(|key| {
            format!(
                "{key} has a record of several strings, which its RecordSet joins and, when it \
                 writes, splits at 255 bytes; SPF and DKIM read the same, but remove the \
                 RecordSet if its readers tell the strings apart"
            )
        });
        let lost = self.lost_markers().into_iter().map(|key| {
            format!(
                "ExternalDNS's marker {key} matches no record, so its record may be in the \
                 output; give the --txt-prefix, --txt-suffix or --txt-wildcard-replacement that \
                 its owner runs with"
            )
        });
        let noted = self.listing.warnings.iter().cloned();
        noted.chain(joined).chain(lost).collect()
    }

    /// The markers that are about no record, as when they are named in another way than the
    /// registry says.
    fn lost_markers(&self) -> BTreeSet<Key> {
        let nodes = || self.listing.snapshot.subtree(&self.listing.domain);
        let keys = || nodes().flat_map(|(_, node)| &node.sets).map(|set| &set.key);
        self.with_site(|site| {
            let mut lost = BTreeSet::from_iter(keys().filter(|it| site.is_marker(it)).cloned());
            if !lost.is_empty() {
                for place in keys().flat_map(|key| site.marker_places(key)) {
                    lost.remove(&place);
                }
            }
            lost
        })
    }

    fn judge(&self, set: &Observed) -> Result<RecordSet, String> {
        self.check_free(&set.key)?;
        let options = set.data.options.as_deref().unwrap_or(&Json::Null);
        // These are how adapters report what no RecordSet equals.
        if let Some(what) = options["unsupported"].as_str() {
            return Err(format!("a RecordSet cannot have {what}"));
        } else if let Some(why) = options["mixed"].as_str() {
            return Err(format!("{why}; make them equal"));
        } else if let Some(why) = options[UNFIT].as_str() {
            return Err(why.into());
        } else if self.listing.split.contains(&set.key) {
            strings::check_joinable(set)?;
        }
        let record_set = self.record_set(set);
        let mut findings = Findings::default();
        let policy = Some((self.zone, self.namespace.1));
        match record_set::check(&record_set, Some(self.provider), policy, &mut findings) {
            Some(wish) if wish.key == set.key && wish.data.values() == set.data.values() => {
                Ok(record_set)
            }
            Some(_) => Err(format!("no RecordSet of this type equals {}", set.data)),
            None => Err(format!("it would be refused: {}", list(&findings.faults))),
        }
    }

    fn check_free(&self, key: &Key) -> Result<(), String> {
        if key.kind == RecordType::Ns && key.name == self.listing.domain {
            return Err(APEX_NS.into());
        } else if let Some(holder) = self.held.get(key) {
            return Err(format!("the ledger has it already, for {holder}"));
        }
        self.with_site(|site| {
            if site.is_marker(key) {
                return Err("it holds one of ExternalDNS's ownership markers".into());
            }
            site.marked(key).map_or(Ok(()), |(place, marker)| {
                let owner = clip(marker.owner(), 100);
                Err(format!(
                    "the marker {place} gives it to the owner {owner:?}"
                ))
            })
        })
    }

    fn record_set(&self, set: &Observed) -> RecordSet {
        let Observed { key, data, ids, .. } = set;
        let offer = Offer {
            kind: key.kind,
            set_id: key.set_id.clone(),
            ttl: data.ttl.or(self.assumed_ttl),
            any_ttl: false,
            values: data.values().into(),
            options: data.options.as_deref().cloned(),
        };
        let mut slot = Slot {
            zone: self.zone.metadata.key(),
            name: key
                .name
                .relative_to(&self.listing.domain)
                .unwrap_or_default(),
        };
        if *slot.zone.namespace == *self.namespace.0 {
            slot.zone.namespace = "".into();
        }
        let mut spec = offer.spec(&slot, self.zone.spec.provider.clone());
        spec.deletion_policy = self.deletion_policy;
        spec.adoption = match self.taking {
            Taking::Adopt if ids.is_empty() => Some(json!({"enabled": true})),
            Taking::Adopt => Some(json!({"recordIDs": ids})),
            Taking::Claim => None,
        };
        RecordSet {
            metadata: Meta {
                namespace: self.namespace.0.into(),
                name: names::record_set_name(&slot.zone.name, key).into(),
                ..Meta::default()
            },
            spec,
            status: Default::default(),
        }
    }

    /// The zone as the provider controller would see it, for its reading of markers.
    fn with_site<T>(&self, ask: impl FnOnce(Site<'_>) -> T) -> T {
        ask(Site {
            provider: self.provider,
            abilities: Abilities::ALL,
            domain: &self.listing.domain,
            scope: &Arc::default(),
            snapshot: &self.listing.snapshot,
            registry: self.registry,
            has_markers: true,
            adopts_matching: false,
            mode: Mode::Paused,
            around: &Alone,
        })
    }
}

fn party<'a>(key: &'a Key, holder: &'a ObjectKey) -> Party<'a> {
    Party {
        key,
        holder: Some((holder, 1)),
    }
}

/// A cluster with no claims and no sources.
struct Alone;

impl Surroundings for Alone {
    fn entries_at(&self, _: &Name) -> Vec<Arc<Entry>> {
        Vec::new()
    }

    fn resource(&self, _: &Holder) -> Option<String> {
        None
    }

    fn sharers(&self, _: &Order) -> Vec<Holder> {
        Vec::new()
    }

    fn manages(&self, _: &Key) -> bool {
        false
    }

    fn is_approved(&self, _: &Stray) -> bool {
        false
    }
}
