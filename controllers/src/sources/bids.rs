//! Gathers what sources want at one name, and tells their objects how it went.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::ObjectReference;
use zonewarden_crds::RecordType;
use zonewarden_crds::zone_unit::FINGERPRINT;
use zonewarden_rules::admission::World;
use zonewarden_rules::holder::Outcome;
use zonewarden_rules::ledger::{Entry, Holder, Phase, Slot};
use zonewarden_rules::name::Name;
use zonewarden_rules::source::route::{Covering, Route};
use zonewarden_rules::source::tender::{Award, Bid, Climate, Standing, Tender};
use zonewarden_rules::source::{Keep, Note, Publication, flat};
use zonewarden_rules::zone::Zone;
use zonewarden_rules::zone::view::View;

use super::watch::Watch;
use crate::engine::Engine;
use crate::events::{Tone, reference};

/// The sources' part in the contest for a name.
#[derive(Default)]
pub struct Bidding {
    pub award: Award,
    /// How long until a record that has just lost its claim may be deleted.
    pub grace: Option<Duration>,
    host: Name,
    bids: Vec<Bid>,
    pub notes: Vec<(Holder, Note)>,
}

impl Engine {
    pub fn bidding(&self, slot: &Slot, view: &View, entries: &[Arc<Entry>]) -> Bidding {
        let zone = &view.inputs.zone;
        let Some(host) = zone
            .domain
            .as_ref()
            .ok()
            .and_then(|domain| slot.name.under(domain).ok())
        else {
            return Bidding::default();
        };
        let is_unnamed = self.is_unnamed(zone);
        if entries.is_empty() && is_unnamed {
            return Bidding::default();
        }
        let is_filtered =
            self.is_from_flags(zone) && !self.caches.sources.sources.takes_host(&host);
        let survey = self.surveys.latest();
        let unit = view.inputs.unit.as_ref();
        let stored = unit.and_then(|unit| unit.metadata.annotation(FINGERPRINT));
        let is_familiar = survey
            .as_ref()
            .is_some_and(|survey| stored.is_some() && survey.fingerprint.as_deref() == stored);
        // The new flags may be meant for other zones, so this one stays as it is until they name it.
        let is_in_doubt = is_unnamed && !is_familiar;
        // One look, so that a holder's bid and its standing are from the same moment.
        let (publications, grace, settled, mute) = {
            let registry = self.registry.lock();
            let is_mute = |holder: &&Holder| {
                registry
                    .get(holder)
                    .map_or(registry.settled.is_none(), |found| {
                        found.output.keep == Keep::Everything
                    })
            };
            let holders = entries.iter().flat_map(|entry| entry.order.holders());
            let mute: Vec<&Holder> = holders.filter(is_mute).collect();
            (
                if is_filtered || is_in_doubt {
                    Vec::new()
                } else {
                    registry.naming(&host)
                },
                registry.grace(&host),
                registry.settled.is_some() && !is_in_doubt,
                mute,
            )
        };
        let mut notes = Vec::new();
        let bids = self.with_covering(&host, !publications.is_empty(), |covering| {
            let bid = |publication| self.bid(publication, &host, zone, covering, &mut notes);
            publications.into_iter().map(bid).collect::<Vec<Bid>>()
        });

        let climate = Climate {
            policy: self.settings.policy,
            settled,
            familiar: is_familiar && !is_filtered,
            in_grace: grace.is_some(),
            evacuating: self.consents.is_evacuating(zone),
            inherits: zone.registry(&self.settings.namespace).is_some(),
        };
        let standing = |holder: &Holder| {
            let watches = &self.caches.sources;
            let is_lost = |kind: usize| {
                matches!(watches.state(kind), Watch::NotServed)
                    || survey.as_ref().is_some_and(|survey| survey.lost[kind])
            };
            match watches.resource_of(holder).is_none_or(is_lost) {
                true => Standing::Lost,
                false if mute.contains(&holder) => Standing::Mute,
                false => Standing::Heard,
            }
        };
        let namespace = |name: &str| self.caches.namespace(name);
        let is_approved = |entry: &Entry| self.consents.is_approved(entry);
        let home = self.caches.namespace(&self.settings.namespace);
        let award = Tender {
            slot,
            view,
            bids: &bids,
            entries,
            climate,
            home: home.as_ref().map(|home| &*home.metadata.uid),
            standing: &standing,
            namespace: &namespace,
            is_approved: &is_approved,
        }
        .award();
        Bidding {
            grace: grace.filter(|_| award.has_orphans()),
            award,
            host,
            bids,
            notes,
        }
    }

    fn bid(
        &self,
        publication: Arc<Publication>,
        host: &Name,
        zone: &Zone,
        covering: &Covering<'_>,
        notes: &mut Vec<(Holder, Note)>,
    ) -> Bid {
        let (holder, output) = (&publication.holder, &publication.output);
        let route = covering.route(
            &zone.metadata.key(),
            &holder.key.namespace,
            output.zone.as_ref(),
        );
        let mut keeps = output.keep.covers(host);
        let mut offers = Vec::new();
        if let (Route::Here, Ok(domain)) = (route, &zone.domain) {
            let data = zone
                .status
                .provider
                .as_ref()
                .and_then(|report| report.data.as_ref());
            for endpoint in output
                .endpoints
                .iter()
                .filter(|endpoint| endpoint.name == *host)
            {
                match self.caches.sources.sources.offers(
                    endpoint,
                    &zone.spec.provider.name,
                    domain,
                    data,
                ) {
                    Ok(more) => {
                        let note = flat::gather(&mut offers, endpoint, more);
                        notes.extend(note.map(|note| (holder.clone(), note)));
                    }
                    Err(note) => {
                        keeps = true;
                        notes.push((holder.clone(), note));
                    }
                }
            }
        } else if let Some(pin) = output.zone.as_ref().filter(|_| route == Route::Unresolved) {
            let message = format!(
                "{host} stays as it is: Zone {pin} does not exist, is not \
                 accepted, or is not delegated to"
            );
            notes.push((
                holder.clone(),
                Note {
                    reason: "ZoneNotResolved",
                    message,
                },
            ));
        }
        Bid {
            publication,
            route,
            offers,
            keeps,
        }
    }

    fn with_covering<T>(
        &self,
        host: &Name,
        is_needed: bool,
        work: impl FnOnce(&Covering<'_>) -> T,
    ) -> T {
        let slots = is_needed.then(|| self.slots_of(host)).into_iter().flatten();
        let views: Vec<Arc<View>> = slots.filter_map(|slot| self.view(&slot.zone)).collect();
        let delegates = |zone: &Zone, cut: &Name| {
            let name = zone
                .domain
                .as_ref()
                .ok()
                .and_then(|domain| cut.relative_to(domain));
            let entries = name.map(|name| {
                self.caches.entries.at(&Slot {
                    zone: zone.metadata.key(),
                    name,
                })
            });
            entries.iter().flatten().any(|entry| is_delegation(entry))
        };
        work(&Covering {
            views: &views,
            delegates: &delegates,
            zone_exists: &|key| self.caches.zone(key).is_some(),
        })
    }

    /// Tells bidders why their records are not published. `outcomes` are those of the award's claims.
    pub fn tell_of_bidding(&self, slot: &Slot, bidding: Bidding, outcomes: &[Outcome]) {
        let Bidding {
            award,
            host,
            bids,
            notes,
            ..
        } = bidding;
        for (holder, note) in notes {
            self.tell_once(&holder, Tone::Warning, note.reason, &note.message);
        }
        for (bid, state) in award.refusals(outcomes) {
            let message = format!(
                "{host} is not published in Zone {}: {}",
                slot.zone, state.message
            );
            self.tell_once(
                &bids[bid].publication.holder,
                Tone::Warning,
                &state.reason,
                &message,
            );
        }
    }

    /// Routine notes go out only for a change, or every restart would repeat them.
    pub(super) fn tell_of_output(&self, publication: &Publication, is_news: bool) {
        let (holder, output) = (&publication.holder, &publication.output);
        for note in &output.notes {
            let tone = if note.reason == "NoTargets" && !self.has_records(publication) {
                Tone::Normal
            } else {
                Tone::Warning
            };
            if is_news || tone == Tone::Warning {
                self.tell_once(holder, tone, note.reason, &note.message);
            }
        }
        for host in output.endpoints.iter().map(|endpoint| &endpoint.name) {
            if is_news && self.slots_of(host).next().is_none() {
                self.tell_once(
                    holder,
                    Tone::Normal,
                    "NoZone",
                    &format!("{host} is not published: no Zone has its domain"),
                );
            }
        }
    }

    /// Whether a source asks for NS records at a host.
    pub fn source_delegates(&self, host: &Name) -> bool {
        let publications = self.registry.lock().naming(host);
        let mut endpoints = publications
            .iter()
            .flat_map(|publication| &publication.output.endpoints);
        endpoints.any(|endpoint| endpoint.kind == RecordType::Ns && endpoint.name == *host)
    }

    fn has_records(&self, publication: &Publication) -> bool {
        let mut slots = publication
            .names()
            .into_iter()
            .flat_map(|host| self.slots_of(host));
        slots.any(|slot| {
            self.caches
                .entries
                .at(&slot)
                .iter()
                .any(|entry| entry.order.holder == publication.holder)
        })
    }

    /// Tells the objects behind a source's entry what the provider has made of it.
    pub fn tell_of_report(&self, old: &Entry, new: &Entry) {
        let order = &new.order;
        let Some(report) = new
            .current_report()
            .filter(|report| order.holder.is_source() && **report != *old.report)
        else {
            return;
        };
        let (key, zone) = (&order.key, &order.slot.zone);
        let (tone, reason, message) = match (report.phase, report.notes.first()) {
            (Some(Phase::Programmed), _) if order.delete => (
                Tone::Normal,
                "Removed",
                format!("{key} is removed from Zone {zone}"),
            ),
            (Some(Phase::Programmed), _) => (
                Tone::Normal,
                "Published",
                format!("{key} is {} in Zone {zone}", order.data),
            ),
            (Some(Phase::Failed), Some((_, state))) if report.notes != old.report.notes => {
                (Tone::Warning, &*state.reason, state.message.clone())
            }
            _ => return,
        };
        for holder in order.holders() {
            self.tell(holder, tone, reason, &message);
        }
    }

    pub fn tell_once(&self, holder: &Holder, tone: Tone, reason: &str, message: &str) {
        if self.registry.lock().is_news(holder, message) {
            self.tell(holder, tone, reason, message);
        }
    }

    /// Puts an Event on a holder of any kind, if it still exists.
    pub fn tell(&self, holder: &Holder, tone: Tone, reason: &str, message: &str) {
        if let Some(object) = self.holder_reference(holder) {
            self.events.send(object, tone, reason, message);
        }
    }

    fn holder_reference(&self, holder: &Holder) -> Option<ObjectReference> {
        if !holder.is_source() {
            let sets = &self.caches.record_sets;
            return sets
                .get(&holder.key)
                .map(|set| reference(&sets.resource, &holder.key, &set.metadata.uid));
        }
        let watches = &self.caches.sources;
        let Watch::Served { store, namespaced } = watches.state(watches.resource_of(holder)?)
        else {
            return None;
        };
        let mut object = reference(
            &store.resource,
            &holder.key,
            &self.registry.lock().get(holder)?.uid,
        );
        object.namespace.take_if(|_| !namespaced);
        Some(object)
    }
}

/// Whether an entry is an NS RecordSet's, which opens a nested Zone to other namespaces' sources.
pub fn is_delegation(entry: &Entry) -> bool {
    let order = &entry.order;
    order.key.kind == RecordType::Ns
        && !order.holder.is_source()
        && !order.delete
        && entry.may_be_live()
}
