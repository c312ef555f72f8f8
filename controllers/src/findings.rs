//! Collects from an engine at rest what it could not do, and why.

use std::collections::BTreeSet;

use zonewarden_crds::reason::{ACCEPTED, READY, Truth};
use zonewarden_rules::condition::State;
use zonewarden_rules::holder::Outcome;
use zonewarden_rules::ledger::{Holder, Slot};
use zonewarden_rules::preview::{Findings, Refusal, Trouble};
use zonewarden_rules::record_set;

use crate::engine::Engine;
use crate::queue::Job;
use crate::sources::Bidding;

impl Engine {
    /// `failures` are those that the caller knows of.
    pub fn findings(&self, mut failures: Vec<Trouble>) -> Findings {
        let caches = &self.caches;
        failures.extend(self.platform_failures());
        failures.extend(self.unserved_sources());
        failures.extend(self.failed_jobs().into_iter().map(|(job, why)| {
            let subject = match &job {
                Job::Sources(_) | Job::Domain(_) => "sources".into(),
                Job::Provider(key) => format!("Provider {key}"),
                Job::Class(key) => format!("ZoneClass {key}"),
                Job::Zone(key) => format!("Zone {key}"),
                Job::Name(slot) | Job::Reports(slot) => {
                    format!("{} in Zone {}", slot.name.as_relative(), slot.zone)
                }
            };
            Trouble::new(subject, "ClusterRequestFailed", why)
        }));
        let shorthand = self.shorthand.failure.lock().clone();
        failures.extend(shorthand.map(|why| Trouble::new("--provider", "NotApplied", why)));
        let zones = caches.zones.all();
        let strays = zones.iter().flat_map(|zone| {
            let key = zone.metadata.key();
            let strays = self.strays.waiting(&key).into_iter().flatten();
            strays.map(move |stray| (key.clone(), stray))
        });
        let mut units = caches.units.all();
        units.retain(|unit| caches.controller(&unit.spec.controller_name).is_none());
        let noted = self
            .registry
            .lock()
            .filter(|it| !it.output.notes.is_empty());
        let notices = noted.iter().flat_map(|publication| {
            let notes = publication.output.notes.iter();
            notes.map(|note| Trouble::new(&publication.holder, note.reason, &note.message))
        });
        Findings {
            strays: strays.collect(),
            zones,
            foreign_units: units,
            entries: caches.entries.all(),
            refusals: self.refusals(),
            notices: notices.collect(),
            failures,
            ..Findings::default()
        }
    }

    /// Zones point to the status of their class or identity, which a dry run does not store.
    fn platform_failures(&self) -> Vec<Trouble> {
        let mut found = Vec::new();
        for provider in &self.caches.built_in {
            let kind = &provider.identities.resource.kind;
            for identity in provider.identities.all() {
                let subject = format!("{kind} {}", identity.metadata.key());
                found.extend(Trouble::unless(subject, &identity.status.conditions, READY));
            }
        }
        for class in self.caches.classes.all() {
            if self
                .caches
                .controller(&class.spec.controller_name)
                .is_some()
            {
                let subject = format!("ZoneClass {}", class.metadata.key());
                found.extend(Trouble::unless(subject, &class.status.conditions, ACCEPTED));
            }
        }
        found
    }

    fn unserved_sources(&self) -> impl Iterator<Item = Trouble> {
        let watches = &self.caches.sources;
        let kinds = watches.sources.resources().iter().enumerate();
        kinds
            .filter(|(kind, resource)| {
                resource.source.is_some()
                    && watches.is_current(*kind)
                    && watches.listed(*kind).is_none()
            })
            .map(|(_, resource)| {
                let message = "the cluster does not serve this kind; \
                    install its CRD, or leave the source out";
                Trouble::new(format!("source {}", resource.plural), "NotServed", message)
            })
    }

    /// The claims that never reach the ledger. Those of sources are stored nowhere, so every name
    /// is decided once more.
    fn refusals(&self) -> Vec<Refusal> {
        let caches = &self.caches;
        let sets = caches.record_sets.all();
        let mut slots: BTreeSet<Slot> = sets.iter().map(|set| record_set::slot(set)).collect();
        for zone in caches.zones.all() {
            let Ok(domain) = &zone.domain else { continue };
            let hosts = self.registry.lock().names_below(domain);
            slots.extend(hosts.iter().filter_map(|host| {
                Some(Slot {
                    zone: zone.metadata.key(),
                    name: host.relative_to(domain)?,
                })
            }));
        }
        slots.iter().flat_map(|it| self.refusals_at(it)).collect()
    }

    fn refusals_at(&self, slot: &Slot) -> Vec<Refusal> {
        let sets = self.caches.record_sets.at(slot);
        let outcomes = self.decide(slot, &sets, false).decision.outcomes;
        let view = self.view(&slot.zone);
        let host = view.as_ref().and_then(|view| {
            let domain = view.inputs.zone.domain.as_ref().ok()?;
            slot.name.under(domain).ok()
        });
        let refusal = |holder, kind, state| Refusal {
            zone: slot.zone.clone(),
            name: host.clone().unwrap_or_else(|| slot.name.clone()),
            kind,
            holder,
            state,
        };
        let mut found = Vec::new();
        for (set, outcome) in sets.iter().zip(&outcomes) {
            if let Outcome::Refused(state) = outcome {
                let holder = Holder::record_set(set.metadata.key());
                found.push(refusal(holder, Some(set.spec.kind), state.clone()));
            }
        }
        if let (Some(view), Some(host)) = (&view, &host) {
            let bidders = self.registry.lock().naming(host);
            let Bidding { award, notes, .. } =
                self.bidding(slot, view, &self.caches.entries.at(slot));
            found.extend(notes.into_iter().map(|(holder, note)| {
                let state = State {
                    truth: Truth::False,
                    reason: note.reason.into(),
                    message: note.message,
                };
                refusal(holder, None, state)
            }));
            let outcomes = &outcomes[sets.len()..];
            // In a real pass, a source may have changed since the name was decided.
            if award.claims.len() == outcomes.len() {
                found.extend(
                    award
                        .refusals(outcomes)
                        .into_iter()
                        .filter_map(|(bid, state)| {
                            Some(refusal(bidders.get(bid)?.holder.clone(), None, state))
                        }),
                );
            }
        }
        found
    }
}
