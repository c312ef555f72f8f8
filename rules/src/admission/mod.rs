//! Admission: the verdict on one write to the API server.
//!
//! It applies the same checks as the controllers, which have the last word. An object that is
//! referred to but does not exist yet is a warning, never a fault.

mod fixed;
mod status;

use std::cell::RefCell;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use zonewarden_crds::Reason;

use crate::fault::{Fault, Findings};
use crate::ledger::Slot;
use crate::object::{Bare, Class, ObjectKey, RecordSet};
use crate::provider::{Party, Provider, Sharing};
use crate::zone::Zone;
use crate::{class, record_set};

/// The objects that a verdict may consult.
pub trait World {
    fn provider(&self, name: &str) -> Option<Arc<Provider>>;
    fn class(&self, key: &ObjectKey) -> Option<Arc<Class>>;
    fn zone(&self, key: &ObjectKey) -> Option<Arc<Zone>>;
    fn namespace(&self, name: &str) -> Option<Arc<Bare>>;
    fn record_sets(&self, slot: &Slot) -> Vec<Arc<RecordSet>>;

    /// Whether what it lacks does not exist. Some files are only a part of a cluster.
    fn is_whole(&self) -> bool {
        true
    }
}

/// An object that a verdict consulted.
#[derive(Clone, Debug, Eq, PartialEq)]
pub enum Source {
    Provider(ObjectKey),
    Class(ObjectKey),
    Zone(ObjectKey),
    Namespace(ObjectKey),
}

/// A create or an update. The objects are JSON.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    pub kind: &'a str,
    /// Whether it is a write to the status subresource.
    pub status: bool,
    pub object: &'a str,
    pub old_object: Option<&'a str>,
}

#[derive(Debug, Default)]
pub struct Verdict {
    pub findings: Findings,
    /// The objects to read live before standing by this verdict: a cache may lack or trail them.
    pub doubts: Vec<Source>,
}

/// Judges a write. It fails only if the object is not of the kind's shape.
pub fn review(request: Request<'_>, world: &dyn World) -> Result<Verdict, serde_json::Error> {
    let review = Review {
        request,
        world,
        consulted: RefCell::default(),
    };
    let mut findings = Findings::default();
    match (request.kind, request.status) {
        (_, true) => status::check(&review, &mut findings)?,
        ("Provider", _) => findings = Provider::compile(review.object()?, false).findings,
        ("ZoneClass", _) => review.class(&mut findings)?,
        ("Zone", _) => review.zone(&mut findings)?,
        ("RecordSet", _) => review.record_set(&mut findings)?,
        _ => {}
    }
    let consulted = review.consulted.into_inner();
    // Nothing in the cluster can mend an object that a compiled-in Provider finds malformed.
    let is_malformed = |reason| {
        matches!(
            reason,
            Reason::InvalidSpec
                | Reason::InvalidAdoption
                | Reason::InvalidProviderPayload
                | Reason::InvalidParameters
        )
    };
    let certain = !consulted
        .iter()
        .any(|(source, _)| matches!(source, Source::Provider(_)))
        && findings
            .faults
            .iter()
            .any(|fault| is_malformed(fault.reason));
    let doubtful = |found: bool| !found || !(findings.is_clean() || certain);
    let doubts = consulted
        .into_iter()
        .filter(|(_, found)| doubtful(*found))
        .map(|(source, _)| source)
        .collect();
    Ok(Verdict { findings, doubts })
}

struct Review<'a> {
    request: Request<'a>,
    world: &'a dyn World,
    /// Each object that was asked for, and whether it was found.
    consulted: RefCell<Vec<(Source, bool)>>,
}

impl Review<'_> {
    fn object<T: DeserializeOwned>(&self) -> Result<T, serde_json::Error> {
        serde_json::from_str(self.request.object)
    }

    /// A stored object that cannot be read must not stand in the way of its own repair.
    fn old_object<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.request.old_object?).ok()
    }

    fn note<T>(&self, source: Source, found: Option<T>) -> Option<T> {
        self.consulted.borrow_mut().push((source, found.is_some()));
        found
    }

    fn find_provider(&self, name: &str) -> Option<Arc<Provider>> {
        match self.world.provider(name) {
            Some(provider) if provider.built_in => Some(provider),
            found => self.note(Source::Provider(ObjectKey::global(name)), found),
        }
    }

    fn find_zone(&self, key: &ObjectKey) -> Option<Arc<Zone>> {
        self.note(Source::Zone(key.clone()), self.world.zone(key))
    }

    fn find_namespace(&self, name: &str) -> Option<Arc<Bare>> {
        self.note(
            Source::Namespace(ObjectKey::global(name)),
            self.world.namespace(name),
        )
    }

    fn class(&self, findings: &mut Findings) -> Result<(), serde_json::Error> {
        let class: Class = self.object()?;
        if let Some(old) = self.old_object::<Class>() {
            if fixed::only_retains_zones(&old, &class) {
                return Ok(());
            }
            fixed::check_class(&old, &class, findings);
        }
        class::check(
            &class,
            self.find_provider(&class.spec.provider.name).as_deref(),
            findings,
        );
        Ok(())
    }

    fn zone(&self, findings: &mut Findings) -> Result<(), serde_json::Error> {
        let zone = Zone::new(self.object()?, None);
        if let Some(old) = self.old_object() {
            fixed::check_zone(&Zone::new(old, None), &zone, findings);
        }
        let key = zone.class_key();
        let class = self.note(Source::Class(key.clone()), self.world.class(&key));
        if class.is_none() && self.world.is_whole() {
            findings.warnings.push(format!(
                "ZoneClass {key} does not exist yet; this Zone waits for it"
            ));
        }
        let namespace = self.find_namespace(&zone.metadata.namespace);
        let policy = class.as_deref().zip(
            namespace
                .as_ref()
                .map(|namespace| &namespace.metadata.labels),
        );
        zone.check(
            self.find_provider(&zone.spec.provider.name).as_deref(),
            policy,
            findings,
        );
        Ok(())
    }

    fn record_set(&self, findings: &mut Findings) -> Result<(), serde_json::Error> {
        let set: RecordSet = self.object()?;
        if let Some(old) = self.old_object::<RecordSet>() {
            if fixed::only_retains_record(&old, &set) {
                return Ok(());
            }
            fixed::check_record_set(&old, &set, findings);
        }
        let slot = record_set::slot(&set);
        let zone = self.find_zone(&slot.zone);
        if zone.is_none() && self.world.is_whole() {
            findings.warnings.push(format!(
                "Zone {} does not exist yet; this RecordSet waits for it",
                slot.zone
            ));
        }
        let provider = self.find_provider(&set.spec.provider.name);
        let namespace = self.find_namespace(&set.metadata.namespace);
        let policy = zone.as_deref().zip(
            namespace
                .as_ref()
                .map(|namespace| &namespace.metadata.labels),
        );
        let wish = record_set::check(&set, provider.as_deref(), policy, findings);
        // In a part of a cluster, the Zone or the grant may lie in the rest.
        let may_claim = !self.world.is_whole() && findings.faults.iter().all(Fault::is_forbidden);
        let presumed = || may_claim.then(|| record_set::key(&set, slot.name.clone()));
        if let Some(claimed) = wish.map(|wish| wish.key).or_else(presumed)
            && self.request.old_object.is_none()
        {
            let sharing = Sharing {
                provider: provider.as_deref(),
                zone: zone.as_deref(),
                relative: &slot.name,
            };
            let own = set.metadata.key();
            let rivals = self.world.record_sets(&slot);
            findings.warnings.extend(rivals.iter().find_map(|rival| {
                let (key, holder) = (
                    record_set::key(rival, claimed.name.clone()),
                    rival.metadata.key(),
                );
                let theirs = Party {
                    key: &key,
                    holder: Some((&holder, rival.metadata.generation)),
                };
                let why = sharing.clash(
                    Party {
                        key: &claimed,
                        holder: Some((&own, 1)),
                    },
                    theirs,
                )?;
                (holder != own && !rival.metadata.is_deleting()).then(|| {
                    format!(
                        "RecordSet {holder} already claims {key}, and {why}; this one waits \
                        as RecordSetConflict while that one holds it"
                    )
                })
            }));
        }
        Ok(())
    }
}
