//! Who holds a name: turns the claims on one name into writes to the ledger.
//!
//! An entry gets the order to delete only if its own holder asks for that, or once a granted claim
//! has replaced it at the provider. An entry with no claim is held.

use std::sync::{Arc, LazyLock};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde_json::Value as Json;
use zonewarden_crds::zone::SourceAccess;
use zonewarden_crds::{Reason, RecordType};

use crate::condition::State;
use crate::ledger::{Entry, Holder, Leeway, Order, Slot};
use crate::object::ObjectKey;
use crate::provider::{Party, Sharing};
use crate::record::{Data, Key, Value};
use crate::registry::Kind;
use crate::zone::view::View;

/// The RRset that a sound, granted claim asks for, in storage form.
#[derive(Clone, Debug, PartialEq)]
pub struct Wish {
    pub key: Key,
    pub data: Data,
    pub adoption: Option<Json>,
    pub leeway: Leeway,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Intent {
    Publish(Wish),
    /// Cannot be served now. It keeps what it holds, unchanged.
    Frozen(State),
    /// Not granted. It keeps what it holds until a granted claim wants the name.
    Denied(State),
    Delete,
    /// Leaves the RRset in DNS and gives it up.
    Retain,
    /// Goes without having asked for anything. Its entry is held for its return.
    Abandon,
}

#[derive(Clone, Debug)]
pub struct Claim {
    pub holder: Holder,
    pub created: Option<Time>,
    pub generation: i64,
    pub kind: RecordType,
    pub set_id: Option<Arc<str>>,
    pub intent: Intent,
    /// The holder of the entry that a merged claim carries on, which may have left it.
    pub continues: Option<Holder>,
    pub contributors: Vec<Holder>,
    pub kept: Vec<(Holder, Vec<Value>)>,
    pub holds_values: bool,
    pub home: Option<Arc<str>>,
}

impl Claim {
    pub fn new(holder: Holder, key: &Key, intent: Intent) -> Self {
        Self {
            holder,
            created: None,
            generation: 0,
            kind: key.kind,
            set_id: key.set_id.clone(),
            intent,
            continues: None,
            contributors: Vec::new(),
            kept: Vec::new(),
            holds_values: false,
            home: None,
        }
    }
}

#[derive(Clone, Debug)]
pub enum Outcome {
    /// The claim has its RRset. The entry is given once it says what the claim does.
    Holds(Option<Arc<Entry>>),
    Refused(State),
    /// After the writes, the departing claim has nothing left to wait for.
    Released,
}

/// A write to the ledger. Each is conditional on the entry being as it was read.
#[derive(Clone, Debug)]
pub enum Write {
    Create(Order),
    Update(Arc<Entry>, Order),
    Remove(Arc<Entry>),
}

impl Write {
    /// Whether it holds or removes an entry. One that is only about to be removed may yet get its record.
    pub fn disposes_of_orphan(&self) -> bool {
        match self {
            Self::Create(_) => false,
            Self::Update(_, order) => order.awaits_approval(),
            Self::Remove(_) => true,
        }
    }
}

#[derive(Debug, Default)]
pub struct Decision {
    /// To be made in this order, stopping at the first that fails.
    pub writes: Vec<Write>,
    /// One for each claim.
    pub outcomes: Vec<Outcome>,
}

impl Decision {
    /// The source objects whose data it removes, with their whole record or from a merged one.
    pub fn departed_sources(&self) -> Vec<Holder> {
        let mut departed = Vec::new();
        for write in &self.writes {
            if let Write::Update(entry, order) = write
                && !entry.order.delete
            {
                let is_gone =
                    |old: &&Holder| order.delete || order.holders().all(|new| new != *old);
                departed.extend(entry.order.holders().filter(is_gone).cloned());
            }
        }
        departed.retain(Holder::is_source);
        departed
    }
}

/// One name, as the caches have it.
pub struct Contest<'a> {
    pub slot: &'a Slot,
    pub view: Option<&'a View>,
    /// The registry that the Zone keeps for its sources' records.
    pub registry: Option<Kind>,
    pub claims: &'a [Claim],
    pub entries: &'a [Arc<Entry>],
    /// The entries at and below the name. Needed only if a claim is for NS.
    pub subtree: &'a [Arc<Entry>],
}

/// Where an entry stands before any challenger is heard.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
enum Standing {
    /// Its holder keeps it.
    Firm,
    /// It has no holder, and only a returning one gets it.
    Held,
    /// It stays until a challenger wants its place.
    Yielding,
    /// It is to be deleted, or handed to a challenger.
    Leaving,
    /// Nothing at the provider depends on it any more.
    Spent,
}

struct Seat<'a> {
    entry: &'a Arc<Entry>,
    claim: Option<usize>,
    standing: Standing,
}

impl<'a> Contest<'a> {
    pub fn decide(&self) -> Decision {
        let seats: Vec<Seat<'a>> = self.entries.iter().map(|entry| self.seat(entry)).collect();
        let mut outcomes = vec![Outcome::Released; self.claims.len()];
        let mut winners: Vec<(usize, &Wish)> = Vec::new();
        let is_incumbent = |index: usize| {
            seats
                .iter()
                .any(|seat| seat.claim == Some(index) && seat.standing == Standing::Firm)
        };
        let mut ranked: Vec<usize> = (0..self.claims.len()).collect();
        // A source that changes a host's type has a new claim, and keeps its place all the same.
        let is_resident = |own: &Holder| {
            let mut holders = self.entries.iter().map(|entry| &entry.order.holder);
            own.is_source()
                && holders
                    .any(|holder| holder.is_source() && holder.key.namespace == own.key.namespace)
        };
        ranked.sort_by_key(|&index| {
            (
                !is_incumbent(index),
                !is_resident(&self.claims[index].holder),
                &self.claims[index].created,
                &self.claims[index].holder,
            )
        });
        for index in ranked {
            match &self.claims[index].intent {
                Intent::Frozen(state) | Intent::Denied(state) => {
                    outcomes[index] = Outcome::Refused(state.clone())
                }
                Intent::Publish(wish) => match (!is_incumbent(index))
                    .then(|| self.objection(index, wish, &seats, &winners))
                    .flatten()
                {
                    Some(state) => outcomes[index] = Outcome::Refused(state),
                    None => winners.push((index, wish)),
                },
                Intent::Delete | Intent::Retain | Intent::Abandon => {}
            }
        }

        let (mut wins, mut superseded) = (Vec::new(), Vec::new());
        for &(index, wish) in &winners {
            let order = self.order(index, wish, &seats, &winners);
            let seat = seats
                .iter()
                .find(|seat| seat.standing != Standing::Spent && seat.entry.order.key == wish.key);
            outcomes[index] = Outcome::Holds(
                seat.map(|seat| seat.entry.clone())
                    .filter(|entry| entry.order == order),
            );
            match seat {
                None => wins.push(Write::Create(order)),
                Some(seat) if seat.entry.order != order => {
                    wins.push(Write::Update(seat.entry.clone(), order))
                }
                Some(seat) if seat.entry.is_done() => superseded.extend(order.replaces),
                Some(_) => {}
            }
        }

        // Stale `replaces` go first, or two entries could name each other. Orders to delete go
        // last, so that the provider controller already knows the successor and swaps the two.
        let (mut writes, mut deletes) = (Vec::new(), Vec::new());
        for Seat {
            entry,
            claim,
            standing,
        } in seats
        {
            if standing == Standing::Spent {
                // Someone else's finalizer may keep a removed entry around.
                writes
                    .extend((!entry.metadata.is_deleting()).then(|| Write::Remove(entry.clone())));
                continue;
            } else if winners.iter().any(|(_, wish)| wish.key == entry.order.key) {
                continue;
            }
            let delete = standing == Standing::Leaving || superseded.contains(&entry.metadata.name);
            // Only a claim that publishes again clears a source's mark.
            let held = standing == Standing::Held
                || (entry.order.held && entry.order.holder.is_source() && !delete);
            let order = Order {
                replaces: Vec::new(),
                delete,
                held,
                holds_values: entry.order.holds_values && !held && !delete,
                ..entry.order.clone()
            };
            if let Some(index) = claim.filter(|&index| self.claims[index].intent == Intent::Delete)
            {
                outcomes[index] = Outcome::Holds((order == entry.order).then(|| entry.clone()));
            }
            if order != entry.order {
                let list = if entry.order.replaces.is_empty() {
                    &mut deletes
                } else {
                    &mut writes
                };
                list.push(Write::Update(entry.clone(), order));
            }
        }
        writes.extend(wins.into_iter().chain(deletes));
        Decision { writes, outcomes }
    }

    fn seat(&self, entry: &'a Arc<Entry>) -> Seat<'a> {
        let order = &entry.order;
        let in_zone = self
            .view
            .and_then(|view| view.inputs.zone.domain.as_ref().ok())
            .is_none_or(|domain| order.is_in(domain));
        let owns = |claim: &Claim| {
            in_zone
                && claim.continues.as_ref().unwrap_or(&claim.holder) == &order.holder
                && claim.kind == order.key.kind
                && claim.set_id == order.key.set_id
        };
        let claim = self.claims.iter().position(owns);
        let replaced = self
            .entries
            .iter()
            .any(|other| other.order.replaces.contains(&entry.metadata.name));
        let standing = match claim.map(|index| &self.claims[index].intent) {
            Some(Intent::Retain) => Standing::Spent,
            _ if order.delete && (entry.is_done() || !entry.may_be_live()) => Standing::Spent,
            Some(Intent::Delete | Intent::Denied(_) | Intent::Abandon) if !entry.may_be_live() => {
                Standing::Spent
            }
            // With no report at all, it may be from a backup whose status is yet to come.
            None if entry.report.phase.is_some() && !entry.may_be_live() => Standing::Spent,
            Some(Intent::Delete) => Standing::Leaving,
            _ if order.delete => Standing::Leaving,
            Some(Intent::Publish(_)) if replaced => Standing::Yielding,
            Some(Intent::Denied(_)) => Standing::Yielding,
            Some(Intent::Publish(_) | Intent::Frozen(_)) => Standing::Firm,
            Some(Intent::Abandon) | None => Standing::Held,
        };
        Seat {
            entry,
            claim,
            standing,
        }
    }

    /// In a Zone that is open to all sources, they are one tenant.
    fn tenant<'h>(&'h self, holder: &'h Holder, generation: i64) -> Option<(&'h ObjectKey, i64)> {
        static ALL_SOURCES: LazyLock<ObjectKey> = LazyLock::new(ObjectKey::default);
        let is_open = self
            .view
            .is_some_and(|view| view.inputs.zone.spec.sources == SourceAccess::All);
        Some((
            if is_open && holder.is_source() {
                &ALL_SOURCES
            } else {
                &holder.key
            },
            generation,
        ))
    }

    fn party(&'a self, index: usize, wish: &'a Wish) -> Party<'a> {
        let claim = &self.claims[index];
        Party {
            key: &wish.key,
            holder: self.tenant(&claim.holder, claim.generation),
        }
    }

    fn clash(&self, party: Party<'_>, other: Party<'_>) -> Option<String> {
        let inputs = self.view.map(|view| &view.inputs);
        let sharing = Sharing {
            provider: inputs.and_then(|inputs| inputs.provider.as_deref()),
            zone: inputs.map(|inputs| &*inputs.zone),
            relative: &self.slot.name,
        };
        sharing.clash(party, other)
    }

    fn clash_with_seat(&self, party: Party<'_>, seat: &Seat<'_>) -> Option<String> {
        let order = &seat.entry.order;
        let generation = seat.claim.map_or(0, |index| self.claims[index].generation);
        self.clash(
            party,
            Party {
                key: &order.key,
                holder: self.tenant(&order.holder, generation),
            },
        )
    }

    /// Why a claim that does not hold its RRset cannot have it.
    fn objection(
        &self,
        index: usize,
        wish: &Wish,
        seats: &[Seat<'_>],
        winners: &[(usize, &Wish)],
    ) -> Option<State> {
        let zone = &self.slot.zone;
        if self
            .view
            .is_some_and(|view| view.inputs.zone.metadata.is_deleting())
        {
            return Some(State::of(
                Reason::ZoneNotAccepted,
                format!("Zone {zone} is being deleted"),
            ));
        }
        let party = self.party(index, wish);
        let namespace = &self.claims[index].holder.key.namespace;
        let taken = |key: &Key, holder: &Holder, why: String| {
            format!(
                "{key} is held by {holder}, and {why}; this claim takes over when that one goes"
            )
        };
        let by_winner = winners.iter().find_map(|&(other, theirs)| {
            Some(taken(
                &theirs.key,
                &self.claims[other].holder,
                self.clash(party, self.party(other, theirs))?,
            ))
        });
        let by_entry = || {
            seats.iter().find_map(|seat| {
    let Order { key, holder, .. } = &seat.entry.order;
    let why = self.clash_with_seat(party, seat)?;
    match seat.standing {
        Standing::Firm => Some(taken(key, holder, why)),
        Standing::Held if !self.may_inherit(namespace, wish, seat.entry) => Some(format!(
            "{key} is kept for {holder}, which vanished without being deleted properly; \
             apply that again, or have DNSRecord {} deleted",
            seat.entry.metadata.name
        )),
        _ => None,
    }
})
        };
        let by_subtree = || {
            let stored = self
                .subtree
                .iter()
                .map(|entry| &entry.order)
                .filter(|order| order.key != wish.key);
            let won = winners.iter().map(|&(other, _)| &self.claims[other].holder);
            let mut holders = stored.map(|order| &order.holder).chain(won);
            let hides_others = wish.key.kind == RecordType::Ns
                && *namespace != zone.namespace
                && holders.any(|holder| holder.key.namespace != *namespace);
            hides_others.then(|| {
                format!(
                    "delegating {} would hide records of other namespaces at or below it",
                    wish.key.name
                )
            })
        };
        by_winner
            .or_else(by_entry)
            .or_else(by_subtree)
            .map(|message| State::of(Reason::RecordSetConflict, message))
    }

    /// Whether a claim may go ahead although a held entry is in its way. During a restore the holder
    /// may be about to return, so another tenant never may.
    fn may_inherit(&self, namespace: &str, wish: &Wish, held: &Entry) -> bool {
        let order = &held.order;
        let is_renamed = *order.holder.key.namespace == *namespace && order.data == wish.data;
        let owns_zone = *self.slot.zone.namespace == *namespace;
        !held.may_be_live() || (order.key == wish.key && (is_renamed || owns_zone))
    }

    fn order(
        &self,
        index: usize,
        wish: &Wish,
        seats: &[Seat<'_>],
        winners: &[(usize, &Wish)],
    ) -> Order {
        let in_the_way = |seat: &&Seat<'_>| {
            matches!(seat.standing, Standing::Leaving | Standing::Yielding)
                && winners
                    .iter()
                    .all(|(_, won)| won.key != seat.entry.order.key)
                && self
                    .clash_with_seat(self.party(index, wish), seat)
                    .is_some()
        };
        let claim = &self.claims[index];
        let own = seats
            .iter()
            .find(|seat| seat.entry.order.key == wish.key && seat.standing != Standing::Spent);
        Order {
            adoption: wish.adoption.clone().map(Box::new),
            contributors: claim.contributors.clone(),
            kept: claim.kept.clone(),
            holds_values: claim.holds_values,
            home: claim.home.clone(),
            replaces: seats
                .iter()
                .filter(in_the_way)
                .map(|seat| seat.entry.metadata.name.clone())
                .collect(),
            // ExternalDNS has no source for a RecordSet's record, and would delete one that it took for its own.
            registry: self.registry.filter(|_| claim.holder.is_source()),
            leeway: wish.leeway,
            inherited: own.and_then(|seat| seat.entry.order.inherited.clone()),
            ..Order::new(
                self.slot.clone(),
                wish.key.clone(),
                wish.data.clone(),
                claim.holder.clone(),
            )
        }
    }
}
