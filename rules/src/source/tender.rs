//! Turns the source objects that name one host into claims on it.
//!
//! Offers for one RRset are merged into one claim. An entry that no offer continues gets a stand-in
//! claim that says what becomes of it. That is `Delete` only when its objects are known to have let
//! it go; in any doubt it stays.

use std::collections::BTreeSet;
use std::sync::Arc;

use zonewarden_crds::zone::SourceAccess;
use zonewarden_crds::{Reason, RecordType};

use super::route::Route;
use super::{Offer, Policy, Publication};
use crate::condition::State;
use crate::grant::NotGranted;
use crate::holder::{Claim, Intent, Outcome, Wish};
use crate::ledger::{Entry, Holder, Leeway, Order, Slot};
use crate::object::Bare;
use crate::record::{Data, Key, Value};
use crate::zone::view::View;

/// One object that names the host.
#[derive(Clone, Debug)]
pub struct Bid {
    pub publication: Arc<Publication>,
    pub route: Route,
    pub offers: Vec<Offer>,
    /// It cannot say all that the host's records should be.
    pub keeps: bool,
}

/// What is known of the sources as a whole.
#[derive(Clone, Copy, Debug)]
pub struct Climate {
    pub policy: Policy,
    /// Every source has been listed and evaluated, so an absence means something.
    pub settled: bool,
    /// The ZoneUnit's fingerprint is this process's: same cluster, flags, release and CRDs.
    pub familiar: bool,
    /// The host lost a claim a moment ago, and another object may be about to take it up.
    pub in_grace: bool,
    /// The external zone is to be deleted, and must be emptied first.
    pub evacuating: bool,
    /// The Zone keeps a registry of ExternalDNS's, so its records may be older than their entries.
    pub inherits: bool,
}

/// What is known of the holder of an entry.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Standing {
    /// Its bid, or the lack of one, says what it wants.
    Heard,
    /// It may exist, and what it wants cannot be told.
    Mute,
    /// Its kind is no longer watched or served, so its absence is nobody's wish.
    Lost,
}

pub struct Tender<'a> {
    pub slot: &'a Slot,
    pub view: &'a View,
    /// Oldest first.
    pub bids: &'a [Bid],
    pub entries: &'a [Arc<Entry>],
    pub climate: Climate,
    /// The UID of the ledger's namespace.
    pub home: Option<&'a str>,
    pub standing: &'a dyn Fn(&Holder) -> Standing,
    pub namespace: &'a dyn Fn(&str) -> Option<Arc<Bare>>,
    pub is_approved: &'a dyn Fn(&Entry) -> bool,
}

#[derive(Debug, Default)]
pub struct Award {
    pub claims: Vec<Claim>,
    /// For each claim, the bids that make it. A stand-in has none.
    members: Vec<Vec<usize>>,
    refusals: Vec<(usize, State)>,
}

/// The offers of one tenant for one RRset.
struct Group {
    key: Key,
    members: Vec<(usize, Wish)>,
}

impl Tender<'_> {
    pub fn award(&self) -> Award {
        let mut award = Award::default();
        let groups = self.groups(&mut award.refusals);
        for group in &groups {
            let claim = self.merge(group, &mut award.refusals);
            award.claims.push(claim);
            award
                .members
                .push(group.members.iter().map(|(bid, _)| *bid).collect());
        }
        for entry in self.entries.iter().filter(|entry| !entry.order.delete) {
            let order = &entry.order;
            let continues = |claim: &Claim| {
                claim.continues.as_ref() == Some(&order.holder)
                    && claim.kind == order.key.kind
                    && claim.set_id == order.key.set_id
            };
            let intent = match order.held && (self.is_approved)(entry) {
                _ if award.claims.iter().any(continues) => continue,
                true => Intent::Delete,
                false if order.holder.is_source() => self.fate(entry, &groups, &award.refusals),
                false => continue,
            };
            award
                .claims
                .push(Claim::new(order.holder.clone(), &order.key, intent));
            award.members.push(Vec::new());
        }
        award
    }

    fn holder(&self, bid: usize) -> &Holder {
        &self.bids[bid].publication.holder
    }

    fn route(&self, holder: &Holder) -> Option<Route> {
        let mut bids = self.bids.iter();
        bids.find(|bid| bid.publication.holder == *holder)
            .map(|bid| bid.route)
    }

    /// Whether the entry was claimed under these very circumstances, so that an absence is a wish.
    fn is_familiar(&self, order: &Order) -> bool {
        self.climate.familiar && order.home.as_deref() == self.home
    }

    fn is_one_tenant(&self, a: &Holder, b: &Holder) -> bool {
        a.is_source()
            && b.is_source()
            && (self.view.inputs.zone.spec.sources == SourceAccess::All
                || a.key.namespace == b.key.namespace)
    }

    fn grant(&self, holder: &Holder, kind: RecordType) -> Result<(), State> {
        let (zone, namespace) = (&self.view.inputs.zone, &holder.key.namespace);
        if zone.spec.sources == SourceAccess::All || *namespace == zone.metadata.namespace {
            return Ok(());
        }
        let Some(found) = (self.namespace)(namespace) else {
            return Err(State::of(
                Reason::Reconciling,
                "its namespace is not known yet",
            ));
        };
        zone.grants()
            .allow(&found.metadata.labels, &self.slot.name, kind)
            .map_err(|missing| {
                let what = match missing {
                    NotGranted::Namespace => {
                        format!("namespace {namespace} is not granted any record")
                    }
                    NotGranted::Name => format!("this name is not granted to {namespace}"),
                    NotGranted::Type => format!("type {kind} is not granted to {namespace} here"),
                };
                State::of(
                    Reason::NotAllowedByZone,
                    format!("{what}; ask the Zone's owner to extend allowedRecordSets"),
                )
            })
    }

    fn groups(&self, refusals: &mut Vec<(usize, State)>) -> Vec<Group> {
        let mut groups: Vec<Group> = Vec::new();
        let here = self
            .bids
            .iter()
            .enumerate()
            .filter(|(_, bid)| bid.route == Route::Here && !self.climate.evacuating);
        for (bid, offer) in
            here.flat_map(|(index, bid)| bid.offers.iter().map(move |offer| (index, offer)))
        {
            let holder = self.holder(bid);
            let allowed = self
                .view
                .closed
                .clone()
                .map_or_else(|| self.grant(holder, offer.kind), Err);
            let wish = match allowed.and_then(|()| offer.wish(holder, self.slot, self.view)) {
                Ok(wish) => Wish {
                    leeway: self.leeway(offer),
                    ..wish
                },
                Err(state) => {
                    refusals.push((bid, state));
                    continue;
                }
            };
            let fits = |group: &&mut Group| {
                group.key == wish.key && self.is_one_tenant(self.holder(group.members[0].0), holder)
            };
            match groups.iter_mut().find(fits) {
                Some(group) => group.members.push((bid, wish)),
                None => groups.push(Group {
                    key: wish.key.clone(),
                    members: vec![(bid, wish)],
                }),
            }
        }
        groups
    }

    fn leeway(&self, offer: &Offer) -> Leeway {
        match self.climate.policy {
            _ if !self.climate.inherits => Leeway::Nothing,
            Policy::CreateOnly => Leeway::Data,
            _ if offer.any_ttl => Leeway::Ttl,
            _ => Leeway::Nothing,
        }
    }

    /// Whether an object leaves the host's records as they are, for want of anything better.
    fn is_keeping(&self, holder: &Holder, refusals: &[(usize, State)]) -> bool {
        let keeps = |(index, bid): (usize, &Bid)| {
            bid.publication.holder == *holder
                && (bid.route == Route::Unresolved
                    || (bid.route == Route::Here && bid.keeps)
                    || refusals.iter().any(|(of, _)| *of == index))
        };
        (self.standing)(holder) == Standing::Mute || self.bids.iter().enumerate().any(keeps)
    }

    /// The objects whose last good values are in the entry, and that are still entitled to them.
    fn keepers<'e>(&self, entry: &'e Entry, refusals: &[(usize, State)]) -> Vec<&'e Holder> {
        let order = &entry.order;
        order
            .holders()
            .filter(|holder| {
                self.is_keeping(holder, refusals)
                    && !self
                        .grant(holder, order.key.kind)
                        .is_err_and(|state| state.is_false())
            })
            .collect()
    }

    /// The objects that have dropped out of a merged record, and are not known to have meant to.
    fn dropouts<'e>(
        &self,
        entry: &'e Entry,
        is_member: impl Fn(&Holder) -> bool,
    ) -> Vec<&'e Holder> {
        let order = &entry.order;
        // Otherwise the whole record passes to a successor.
        let goes_on = order.holds_values || order.holders().any(&is_member);

        let has_dropped_out = |holder: &&Holder| match (self.route(holder), (self.standing)(holder))
        {
            (Some(route), _) => route == Route::DrawnAway,
            // It may be yet to be heard, and keeps its share till then.
            (None, Standing::Mute) if !self.climate.settled => false,
            (None, standing) => {
                order.is_held_for(holder) || !self.is_familiar(order) || standing == Standing::Lost
            }
        };
        let may_stay =
            goes_on && self.climate.policy != Policy::CreateOnly && !(self.is_approved)(entry);
        let holders = order.holders().filter(|_| may_stay);
        holders.filter(has_dropped_out).collect()
    }

    fn merge(&self, group: &Group, refusals: &mut Vec<(usize, State)>) -> Claim {
        let oldest = group.members[0].0;
        let own = self
            .entries
            .iter()
            .filter(|entry| self.is_one_tenant(&entry.order.holder, self.holder(oldest)));
        let mut entry = own.clone().find(|entry| entry.order.key == group.key);
        // Until all are heard, some of a restored entry's objects may prove to be missing.
        let home = match entry {
            Some(entry) if !self.climate.settled => entry.order.home.clone(),
            _ => self.home.map(crate::shared::text),
        };
        let is_member = |holder: &Holder| {
            group
                .members
                .iter()
                .any(|(bid, _)| self.holder(*bid) == holder)
        };
        let mut keepers = entry
            .map(|entry| self.keepers(entry, refusals))
            .unwrap_or_default();
        keepers.retain(|holder| !is_member(holder));
        let mut dropouts = entry
            .map(|entry| self.dropouts(entry, is_member))
            .unwrap_or_default();

        // The holder's TTL and options stand, so that a newcomer changes nothing but the values.
        let holds = |(bid, _): &&(usize, Wish)| {
            entry.is_some_and(|entry| entry.order.holder == *self.holder(*bid))
        };
        let (lead, wish) = group
            .members
            .iter()
            .find(holds)
            .unwrap_or(&group.members[0]);
        let is_single =
            |data: &Data| group.key.kind == RecordType::Cname || data.values().is_empty();
        let mut values: BTreeSet<_> = wish.data.values().iter().collect();
        let mut contributors = Vec::new();
        for (bid, other) in group.members.iter().filter(|(bid, _)| bid != lead) {
            if !is_single(&wish.data) && !is_single(&other.data) {
                let before = values.len();
                values.extend(other.data.values());
                contributors.extend((values.len() > before).then(|| self.holder(*bid).clone()));
            } else if (other.data.values(), &other.data.options)
                != (wish.data.values(), &wish.data.options)
            {
                let message = format!(
                    "it can have only one target, and has that of {}",
                    self.holder(*lead)
                );
                refusals.push((*bid, State::of(Reason::RecordSetConflict, message)));
            }
        }
        if entry.is_some_and(|entry| is_single(&wish.data) || is_single(&entry.order.data)) {
            entry = entry.filter(|_| keepers.is_empty());
            dropouts.clear();
        }
        keepers.retain(|holder| !dropouts.contains(holder));
        keepers.extend(&dropouts);
        let mut kept = entry
            .map(|entry| shares(&entry.order, &keepers, &values))
            .unwrap_or_default();
        kept.retain(|(holder, values)| !values.is_empty() || !dropouts.contains(&holder));
        let was_holding = entry.is_some_and(|entry| entry.order.awaits_approval());
        let holds_values = kept.iter().any(|(holder, _)| {
            dropouts.contains(&holder) || (was_holding && !self.climate.settled)
        });
        values.extend(kept.iter().flat_map(|(_, values)| values));
        contributors.extend(kept.iter().map(|(holder, _)| holder.clone()));
        contributors.sort();
        let last_ttl = entry
            .and_then(|entry| entry.order.data.ttl)
            .filter(|_| wish.leeway == Leeway::Ttl);
        let mut data = Data::new(
            wish.data.ttl.map(|default| last_ttl.unwrap_or(default)),
            values.into_iter().cloned().collect(),
            wish.data.options.as_deref().cloned(),
        );

        let mut fixed =
            own.filter(|entry| self.climate.policy == Policy::CreateOnly && entry.may_be_live());
        if let Some(entry) = fixed.clone().find(|entry| entry.order.key == group.key) {
            data = entry.order.data.clone();
        }
        let intent = match fixed.find(|entry| excludes(&entry.order.key, &group.key)) {
            Some(entry) => Intent::Frozen(State::of(
                Reason::DeniedByPolicy,
                format!("the policy create-only keeps {}", entry.order.key),
            )),
            None => Intent::Publish(Wish {
                leeway: if self.may_be_partial(entry, &data) {
                    Leeway::Data
                } else {
                    wish.leeway
                },
                data,
                ..wish.clone()
            }),
        };
        Claim {
            created: self.bids[oldest].publication.created.clone(),
            continues: entry.map(|entry| entry.order.holder.clone()),
            contributors,
            kept,
            holds_values,
            home,
            ..Claim::new(self.holder(*lead).clone(), &group.key, intent)
        }
    }

    /// Whether the record may be inherited with values of objects that have not been seen yet.
    fn may_be_partial(&self, entry: Option<&Arc<Entry>>, data: &Data) -> bool {
        let only_grows = |order: &Order| {
            let mut values = order.data.values().iter();
            order.leeway == Leeway::Data && values.all(|value| data.values().contains(value))
        };
        self.climate.inherits
            && !self.climate.settled
            && entry.is_none_or(|entry| only_grows(&entry.order))
    }

    /// What becomes of a source's entry that no offer continues.
    fn fate(&self, entry: &Entry, groups: &[Group], refusals: &[(usize, State)]) -> Intent {
        let Climate {
            policy,
            settled,
            in_grace,
            evacuating,
            ..
        } = self.climate;
        let order = &entry.order;
        let unchanged = || State::of(Reason::Reconciling, "");
        let (firm, yielding) = (Intent::Frozen(unchanged()), Intent::Denied(unchanged()));
        let successors = groups
            .iter()
            .filter(|group| excludes(&group.key, &order.key))
            .flat_map(|group| &group.members);
        let successors: Vec<&Holder> = successors
            .map(|(bid, _)| self.holder(*bid))
            .filter(|holder| self.is_one_tenant(holder, &order.holder))
            .collect();

        let is_estranged = !self.is_familiar(order)
            || (self.standing)(&order.holder) == Standing::Lost
            || self.route(&order.holder) == Some(Route::DrawnAway);
        let mut waiting = self.bids.iter().map(|bid| &bid.publication.holder);
        let may_keep = |holder: &Holder| self.grant(holder, order.key.kind).is_ok();
        let awaited_by = |holder: &Holder| self.is_keeping(holder, refusals) && may_keep(holder);
        let is_awaited_by_tenant = waiting
            .clone()
            .any(|holder| awaited_by(holder) && self.is_one_tenant(holder, &order.holder));
        // Such as an AAAA set that follows an A set: the old one stays until the new one is in place.
        let is_followed = groups.iter().any(|group| {
            let is_in_place = |entry: &Arc<Entry>| entry.order.key == group.key && entry.is_done();
            group
                .members
                .iter()
                .any(|(bid, _)| *self.holder(*bid) == order.holder)
                && !self.entries.iter().any(is_in_place)
        });
        let is_kept =
            !self.keepers(entry, refusals).is_empty() && !successors.contains(&&order.holder);
        let is_reserved = successors.is_empty()
            && (is_awaited_by_tenant || (in_grace && may_keep(&order.holder)));

        if evacuating && !order.awaits_approval() {
            Intent::Delete
        } else if self.view.closed.is_some() || !settled {
            firm
        } else if order.held
            || (order.holds_values && !is_kept)
            || (is_estranged && policy == Policy::Sync)
        {
            // It is marked before it may yield, so that it stays held if its successor fails.
            if order.held && !successors.is_empty() {
                yielding
            } else {
                Intent::Abandon
            }
        } else if is_kept || is_reserved {
            firm
        } else if policy != Policy::Sync
            || in_grace
            || is_followed
            || !successors.is_empty()
            || waiting.any(awaited_by)
            || self.is_keeping(&order.holder, refusals)
        {
            yielding
        } else {
            Intent::Delete
        }
    }
}

/// The values that stay for each keeper. They are fixed when it begins to keep, so that the others'
/// former values do not pile up beside them.
fn shares(
    order: &Order,
    keepers: &[&Holder],
    offered: &BTreeSet<&Value>,
) -> Vec<(Holder, Vec<Value>)> {
    let is_spoken_for = |value: &&Value| {
        offered.contains(value) || order.kept.iter().any(|(_, values)| values.contains(value))
    };
    let share = |keeper: &&Holder| match order.kept.iter().find(|(holder, _)| holder == *keeper) {
        Some(known) => known.clone(),
        None => (
            (*keeper).clone(),
            order
                .data
                .values()
                .iter()
                .filter(|value| !is_spoken_for(value))
                .cloned()
                .collect(),
        ),
    };
    let mut shares: Vec<_> = keepers.iter().map(share).collect();
    shares.sort();
    shares
}

/// Whether one RRset would be the other's replacement, not its neighbour.
fn excludes(a: &Key, b: &Key) -> bool {
    let is_cname = |key: &Key| key.kind == RecordType::Cname;
    is_cname(a) != is_cname(b) || (a.kind == b.kind && a.set_id.is_some() != b.set_id.is_some())
}

impl Award {
    /// Whether any entry is without an offer.
    pub fn has_orphans(&self) -> bool {
        self.members.iter().any(Vec::is_empty)
    }

    /// Why bids are not published, given the outcome of each claim.
    pub fn refusals(mut self, outcomes: &[Outcome]) -> Vec<(usize, State)> {
        let wish = |index: usize| match &self.claims[index].intent {
            Intent::Publish(wish) => Some((&wish.key, wish.data.values(), &wish.data.options)),
            _ => None,
        };
        for (index, outcome) in outcomes.iter().enumerate() {
            // Namespaces that agree share the record.
            let mut holders =
                (0..outcomes.len()).filter(|other| matches!(outcomes[*other], Outcome::Holds(_)));
            if let Outcome::Refused(state) = outcome
                && !holders.any(|other| wish(other).is_some() && wish(other) == wish(index))
            {
                self.refusals
                    .extend(self.members[index].iter().map(|bid| (*bid, state.clone())));
            }
        }
        self.refusals.retain(|(_, state)| state.is_false());
        self.refusals
    }
}
