//! Whether two RRsets may stand at one name.

use serde_json::{Value as Json, json};
use zonewarden_crds::RecordType;

use super::Provider;
use crate::cel::{Rule, Scope};
use crate::name::Name;
use crate::object::ObjectKey;
use crate::record::Key;
use crate::zone::Zone;

pub(super) const VARIABLES: &[&str] = &["self", "other", "zone", "provider", "toVersion"];
pub(super) const CNAME_COEXISTENCE: &str = "forbid-cname-coexistence";

#[derive(Debug, Default)]
pub(super) struct PairRules {
    pub rules: Vec<(Rule, String)>,
    /// Where a CNAME may stand beside another type.
    pub coexistence: Vec<Rule>,
}

/// One of two RRsets.
#[derive(Clone, Copy, Debug)]
pub struct Party<'a> {
    pub key: &'a Key,
    /// The object that claims it and its generation. Foreign data has none.
    pub holder: Option<(&'a ObjectKey, i64)>,
}

/// The rules for one name of a zone.
#[derive(Clone, Copy)]
pub struct Sharing<'a> {
    pub provider: Option<&'a Provider>,
    pub zone: Option<&'a Zone>,
    pub relative: &'a Name,
}

impl Sharing<'_> {
    /// Why the two cannot both be published, if they cannot.
    pub fn clash(&self, a: Party<'_>, b: Party<'_>) -> Option<String> {
        let is_address = |party: Party<'_>| {
            matches!(
                party.key.kind,
                RecordType::A | RecordType::Aaaa | RecordType::Cname
            )
        };
        let tenants_differ = a
            .holder
            .zip(b.holder)
            .is_some_and(|((a, _), (b, _))| a.namespace != b.namespace);
        if a.key.name != b.key.name {
            return None;
        } else if a.key == b.key {
            return Some("a record set has one holder".into());
        } else if a.key.kind == b.key.kind && a.key.set_id.is_some() != b.key.set_id.is_some() {
            return Some("sets of one type either all have a setIdentifier or are one set".into());
        } else if is_address(a) && is_address(b) && tenants_differ {
            return Some("a name's A, AAAA and CNAME sets belong to one namespace".into());
        }
        let pair = self
            .provider
            .and_then(Provider::storage)
            .map(|version| &version.pair);
        let either_way = |rule: &Rule| {
            [(a, b), (b, a)]
                .map(|(own, other)| rule.holds(&self.scope(rule, own, other)) == Ok(true))
        };
        // RFC 1034, section 3.6.2.
        if (a.key.kind == RecordType::Cname) != (b.key.kind == RecordType::Cname)
            && !pair.is_some_and(|pair| {
                pair.coexistence
                    .iter()
                    .any(|when| either_way(when).contains(&true))
            })
        {
            return Some("a CNAME stands alone at its name".into());
        }
        let broken = pair?
            .rules
            .iter()
            .find(|(rule, _)| either_way(rule).contains(&false));
        broken.map(|(_, message)| message.clone())
    }

    fn scope(&self, rule: &Rule, own: Party<'_>, other: Party<'_>) -> Scope {
        let mut scope = Scope::new();
        scope.bind("self", &self.flat(own));
        scope.bind("other", &self.flat(other));
        if let Some(zone) = self.zone.filter(|_| rule.reads("zone")) {
            scope.bind("zone", &zone.document());
        }
        if let Some(provider) = self.provider.filter(|_| rule.reads("provider")) {
            scope.bind("provider", &provider.document);
        }
        if let Some(version) = self
            .provider
            .and_then(Provider::storage)
            .filter(|_| rule.reads("toVersion"))
        {
            scope.bind("toVersion", &version.document);
        }
        scope
    }

    fn flat(&self, party: Party<'_>) -> Json {
        let (namespace, name, generation) =
            party.holder.map_or(("", "", 0), |(key, generation)| {
                (&key.namespace, &key.name, generation)
            });
        json!({
            "name": self.relative.as_relative(),
            "type": party.key.kind,
            "recordSetNamespace": namespace,
            "recordSetName": name,
            "observedGeneration": generation,
        })
    }
}
