//! External zones: which one a ZoneUnit gets, and when one may be created or deleted.
//!
//! A unit gets a zone that it is bound to, that it names in `adoption`, or that it created. Where
//! zones have no IDs, it gets the one of its domain. Any other zone is foreign.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value as Json;
use zonewarden_crds::{Reason, RecordType};

use crate::name::Name;
use crate::object::Unit;
use crate::observed::Snapshot;

/// Seconds by which a provider's clock may differ from ours, or its listing trail a create.
const LATITUDE: i64 = 300;

/// Why a zone cannot be programmed, and what to do.
pub type Trouble = (Reason, String);

/// A zone at the provider.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExternalZone {
    /// Tells this zone from others in its account.
    pub id: String,
    pub domain: Name,
    pub name_servers: Vec<String>,
    /// Becomes the Zone's `status.provider.data`.
    pub data: Option<Json>,
    /// Whether only some networks see it. Such a zone is no rival of a public one.
    pub private: bool,
    /// The mark that its creator gave it, where the provider keeps one.
    pub token: Option<String>,
    /// When it was created, in seconds since 1970, where the provider keeps no mark.
    pub created: Option<i64>,
}

/// The external zone that a ZoneUnit manages.
#[derive(Clone, Debug, Deserialize, Eq, Hash, PartialEq, Serialize)]
pub struct Binding {
    pub account: String,
    pub zone: String,
}

/// Stored before a zone is created, once its domain was seen to be free.
#[derive(Clone, Debug, Deserialize, Eq, PartialEq, Serialize)]
pub struct Creation {
    pub account: String,
    pub token: String,
}

/// A unit's `status.zone.provider.state`. This is a stored format.
#[derive(Clone, Debug, Default, Deserialize, Eq, PartialEq, Serialize)]
pub struct Tenure {
    #[serde(flatten)]
    pub binding: Option<Binding>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub creating: Option<Creation>,
}

/// What to do about the zones of a unit's domain.
#[derive(Clone, Debug, PartialEq)]
pub enum Choice {
    Take(ExternalZone),
    /// It appeared after our create was sent, and bears no mark. It is ours only if it is empty.
    TakeIfEmpty(ExternalZone),
    /// None of them is ours.
    None {
        rivals: Vec<ExternalZone>,
    },
}

/// One unit's search for its zone in one account.
#[derive(Clone, Debug)]
pub struct Search<'a> {
    unit: &'a Unit,
    account: &'a str,
    tenure: Tenure,
    adopted: Option<&'a str>,
}

impl Binding {
    /// What proofs of ownership in this zone name.
    pub fn scope(&self, provider: &str) -> Arc<str> {
        format!("{provider}/{}/{}", self.account, self.zone).into()
    }
}

impl Creation {
    /// When it was first tried, in seconds since 1970. Its token ends in that.
    fn begun(&self) -> Option<i64> {
        self.token.rsplit('-').next()?.parse().ok()
    }

    /// Whether a zone that bears no mark could have come of it.
    fn explains(&self, zone: &ExternalZone) -> bool {
        let is_older = zone
            .created
            .zip(self.begun())
            .is_some_and(|(created, begun)| created < begun - LATITUDE);
        zone.token.is_none() && !is_older
    }
}

impl Tenure {
    pub fn of(unit: &Unit) -> Self {
        let state = unit
            .status
            .zone
            .as_ref()
            .and_then(|zone| zone.provider.as_ref()?.state.as_ref());
        state
            .and_then(|state| Self::deserialize(state).ok())
            .unwrap_or_default()
    }
}

impl<'a> Search<'a> {
    /// `id_field` is where the unit's `adoption` would name a zone.
    pub fn new(unit: &'a Unit, account: &'a str, id_field: Option<&str>) -> Self {
        let mut tenure = Tenure::of(unit);
        tenure.binding.take_if(|binding| binding.account != account);
        tenure
            .creating
            .take_if(|creating| creating.account != account);
        let adopted = id_field.and_then(|field| unit.spec.zone.adoption.as_ref()?[field].as_str());
        Self {
            unit,
            account,
            tenure,
            adopted,
        }
    }

    fn domain(&self) -> &str {
        &self.unit.spec.zone.domain_name
    }

    fn is_bound_to(&self, id: &str) -> bool {
        self.tenure
            .binding
            .as_ref()
            .is_some_and(|binding| binding.zone == id)
    }

    fn check_may_adopt(&self) -> Result<(), Trouble> {
        let class = &self.unit.spec.zone.zone_class_ref;
        let message = format!(
            "taking the existing zone {} through ZoneClass {}/{} is not granted; \
             ask its owner to list the domain in allowedZones.domains",
            self.domain(),
            class.namespace,
            class.name
        );
        self.unit
            .spec
            .zone
            .may_adopt
            .then_some(())
            .ok_or((Reason::DeniedByPolicy, message))
    }

    /// The ID to look up, if the unit has one. Needs no call to the provider.
    pub fn known_id(&self) -> Result<Option<&str>, Trouble> {
        match (&self.tenure.binding, self.adopted) {
            (Some(Binding { zone, .. }), Some(adopted)) if zone != adopted => Err((
                Reason::ManagedResourceMismatch,
                format!(
                    "spec.adoption names the zone {adopted}, but this Zone manages \
                     {zone}; put that back, or use a new Zone"
                ),
            )),
            (Some(binding), _) => Ok(Some(&binding.zone)),
            (None, Some(adopted)) => self.check_may_adopt().map(|()| Some(adopted)),
            (None, None) => Ok(None),
        }
    }

    /// Judges what the known ID led to. `None` means that the search goes on by domain.
    pub fn check_known(
        &self,
        found: Option<ExternalZone>,
    ) -> Result<Option<ExternalZone>, Trouble> {
        match (found, self.adopted) {
            (Some(zone), _) if zone.domain.as_str() != self.domain() => Err((
                Reason::ExternalResourceMismatch,
                format!(
                    "the zone {} is not for {}; correct spec.adoption",
                    zone.id,
                    self.domain()
                ),
            )),
            (None, Some(id)) => Err((
                Reason::ExternalResourceNotFound,
                format!("the account has no zone {id}; correct spec.adoption"),
            )),
            (found, _) => Ok(found),
        }
    }

    /// Picks among the zones of the domain, where zones have IDs.
    pub fn choose(&self, found: Vec<ExternalZone>) -> Choice {
        let prefix = self.token_prefix();
        let is_ours = |zone: &&ExternalZone| {
            self.is_bound_to(&zone.id)
                || zone
                    .token
                    .as_ref()
                    .is_some_and(|token| token.starts_with(&prefix))
        };
        if let Some(zone) = found.iter().find(is_ours) {
            return Choice::Take(zone.clone());
        }
        let rivals: Vec<ExternalZone> = found.into_iter().filter(|zone| !zone.private).collect();
        match &rivals[..] {
            [zone]
                if self
                    .tenure
                    .creating
                    .as_ref()
                    .is_some_and(|creation| creation.explains(zone)) =>
            {
                Choice::TakeIfEmpty(zone.clone())
            }
            _ => Choice::None { rivals },
        }
    }

    /// Picks the zone where zones have no IDs and cannot be created.
    pub fn choose_existing(&self, found: Vec<ExternalZone>) -> Result<ExternalZone, Trouble> {
        let zone = found.into_iter().next();
        if !zone.as_ref().map_or(self.tenure.binding.is_some(), |zone| {
            self.is_bound_to(&zone.id)
        }) {
            self.check_may_adopt()?;
        }
        zone.ok_or_else(|| {
            (
                Reason::ExternalResourceNotFound,
                format!(
                    "the provider does not serve {}; create the zone there",
                    self.domain()
                ),
            )
        })
    }

    /// The creation to store and then carry out, if the class allows one. `nonce` keeps a token from
    /// being used twice: a provider may remember it after its zone is gone.
    pub fn creation(&self, rivals: &[ExternalZone], nonce: i64) -> Result<Creation, Trouble> {
        let domain = self.domain();
        if !rivals.is_empty() && parameter(self.unit, "sameNameZonePolicy") != Some("Allow") {
            let message = format!(
                "the account already has a zone for {domain}, which is not \
                 ours; take it over with spec.adoption"
            );
            return Err((Reason::ProviderConflict, message));
        }
        if parameter(self.unit, "zoneCreationPolicy") == Some("Deny") {
            let message =
                "the class's zoneCreationPolicy is Deny; name an existing zone in spec.adoption";
            return Err((Reason::DeniedByPolicy, message.into()));
        }
        let fresh = || Creation {
            account: self.account.into(),
            token: format!("{}{nonce}", self.token_prefix()),
        };
        Ok(self.tenure.creating.clone().unwrap_or_else(fresh))
    }

    /// Whether an earlier create, which got no answer, may yet turn out to have made a zone although
    /// this one was refused. `is_taken` says that the refusal was for the domain or the token.
    pub fn is_in_doubt(&self, is_taken: bool, now: i64) -> bool {
        let begun = self.tenure.creating.as_ref().and_then(Creation::begun);
        begun.is_some_and(|begun| !is_taken || now - begun < LATITUDE)
    }

    /// It names the Zone object, so that a zone is recognised even after its ZoneUnit was lost.
    fn token_prefix(&self) -> String {
        format!("zonewarden-{}-", self.unit.spec.zone.uid)
    }

    /// Whether the unit has taken or begun to create a zone in this account.
    pub fn has_tenure(&self) -> bool {
        self.tenure != Tenure::default()
    }
}

fn parameter<'a>(unit: &'a Unit, name: &str) -> Option<&'a str> {
    unit.spec.zone.parameters.as_ref()?[name].as_str()
}

/// Whether a deleted Zone takes its external zone with it.
pub fn deletes_zone(unit: &Unit) -> bool {
    parameter(unit, "zoneDeletionPolicy") == Some("Delete") && Tenure::of(unit) != Tenure::default()
}

/// Refuses a zone that has anything but the name servers at its apex.
pub fn check_empty(domain: &Name, snapshot: &Snapshot) -> Result<(), Trouble> {
    let mut names = snapshot.subtree(domain);
    let used = names.find(|(name, node)| {
        node.has_others
            || node
                .sets
                .iter()
                .any(|set| *name != domain || set.key.kind != RecordType::Ns)
    });
    used.map_or(Ok(()), |(name, _)| {
        let message = format!(
            "the zone is kept, because it has records that are not ours, such as at {name}; \
             remove them, or set the class's zoneDeletionPolicy to Retain"
        );
        Err((Reason::ProviderConflict, message))
    })
}

/// Refuses a unit whose external zone is another's. A unit that has stored its binding keeps it;
/// among several that have, as after a restore, the oldest does.
pub fn check_sole<'a>(
    unit: &Unit,
    binding: &Binding,
    others: impl Iterator<Item = &'a Unit>,
) -> Result<(), Trouble> {
    let is_bound = |candidate: &Unit| {
        candidate.spec.zone.domain_name == unit.spec.zone.domain_name
            && candidate.spec.provider.name == unit.spec.provider.name
            && Tenure::of(candidate).binding.as_ref() == Some(binding)
    };
    let outranks =
        |other: &Unit| !is_bound(unit) || other.metadata.seniority() < unit.metadata.seniority();
    let mut rivals = others.filter(|other| {
        other.metadata.key() != unit.metadata.key() && is_bound(other) && outranks(other)
    });
    rivals.next().map_or(Ok(()), |rival| {
        let message = format!(
            "the external zone {} is managed by Zone {}; use that Zone, \
             or delete it and its ZoneUnit first",
            unit.spec.zone.domain_name,
            rival.metadata.key()
        );
        Err((Reason::ProviderConflict, message))
    })
}
