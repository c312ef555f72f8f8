//! The objects themselves, and the write that brings each to what the flags say.

use std::cmp::Reverse;

use serde::Serialize;
use serde_json::{Value as Json, json};
use zonewarden_crds::VERSION;
use zonewarden_crds::common::{LocalRef, ObjectRef, ProviderRef};
use zonewarden_crds::zone::{PAUSED, SourceAccess, ZoneSpec};
use zonewarden_crds::zone_class::ZoneClassSpec;

use super::Service;
use crate::name::Name;
use crate::object::{Class, Identity, Meta, ObjectKey};
use crate::zone::Zone;
use crate::zone::external::ExternalZone;
use crate::{class, digest, registry};

/// Marks an object as made by flags. Its value is that of `--provider`.
pub const LABEL: &str = "dns.appthrust.io/from-flags";
/// The value of the `paused` annotation that is ours to set and to lift.
pub const FROZEN: &str = "no-longer-named-by-flags";

const LONGEST_STEM: usize = 200;

/// All that the flags stand for, once the provider has been asked.
#[derive(Clone, Debug)]
pub struct Wanted {
    /// Of the identity and of the class.
    pub key: ObjectKey,
    /// Longest domain first: a parent that came first would take its children's names.
    pub zones: Vec<(ObjectKey, ZoneSpec)>,
    pub service: Service,
    registry: registry::Kind,
    identity: Json,
    class: ZoneClassSpec,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Rest,
    /// Creates or replaces the object with this `metadata` and `spec`.
    Put(Json),
    /// Sets this annotation to this value. Unlike `Put`, it needs no right that goes with `--provider`.
    Annotate(&'static str, &'static str),
    /// The name is taken by an object that flags did not make.
    Yield,
}

/// The value of `--provider` that an object was made for. The label counts only in `home`.
pub fn made_for<'a>(meta: &'a Meta, home: &str) -> Option<&'a str> {
    let label = meta.labels.get(LABEL).map(String::as_str);
    label.filter(|_| *meta.namespace == *home)
}

/// Pauses a Zone that the flags no longer name. Someone's own pause does as well, and stays.
pub fn freeze(zone: &Zone) -> Step {
    if zone.is_paused() || zone.metadata.is_deleting() {
        return Step::Rest;
    }
    Step::Annotate(PAUSED, FROZEN)
}

impl Wanted {
    /// `id_field` is where a Zone's `adoption` names a zone, if zones have IDs.
    pub fn new(
        service: Service,
        home: &str,
        registry: registry::Kind,
        identity: Json,
        id_field: Option<&str>,
        mut zones: Vec<ExternalZone>,
    ) -> Self {
        let name = service.object_name();
        let provider = ProviderRef {
            name: service.provider(),
            version: VERSION.into(),
        };
        zones.sort_by_key(|zone| Reverse(zone.domain.as_str().len()));
        let zones = zones.iter().map(|zone| {
            let spec = ZoneSpec {
                domain_name: zone.domain.to_string(),
                provider: provider.clone(),
                zone_class_ref: ObjectRef {
                    name: name.clone(),
                    namespace: String::new(),
                },
                adoption: id_field.map(|field| json!({field: zone.id})),
                sources: SourceAccess::All,
                ..ZoneSpec::default()
            };
            let name = zone_name(service, &zone.domain, id_field.map(|_| &*zone.id));
            (ObjectKey::new(home, &name), spec)
        });
        let policies = json!({"zoneCreationPolicy": "Deny", "zoneDeletionPolicy": "Retain"});
        Self {
            key: ObjectKey::new(home, &name),
            zones: zones.collect(),
            service,
            registry,
            identity,
            class: ZoneClassSpec {
                controller_name: class::controller_name(&provider.name),
                provider,
                identity_ref: LocalRef { name },
                parameters: id_field.map(|_| policies),
                ..ZoneClassSpec::default()
            },
        }
    }

    pub fn identity(&self, found: Option<&Identity>) -> Step {
        let found = found.map(|found| (&found.metadata, &found.spec));
        self.step(found, &self.identity, |_| {})
    }

    pub fn class(&self, found: Option<&Class>) -> Step {
        let found = found.map(|found| (&found.metadata, &found.spec));
        self.step(found, &self.class, |_| {})
    }

    /// People's annotations and their `recordAdoption` stay.
    pub fn zone(&self, spec: &ZoneSpec, found: Option<&Zone>) -> Step {
        let mut spec = spec.clone();
        if let Some(found) = found {
            if found.spec.domain_name != spec.domain_name {
                return Step::Yield;
            }
            spec.record_adoption = found.spec.record_adoption;
        }
        let found = found.map(|found| (&found.metadata, &found.spec));
        self.step(found, &spec, |meta| {
            let annotations = &mut meta.annotations;
            annotations.retain(|name, value| name != PAUSED || value != FROZEN);
            annotations.insert(registry::ANNOTATION.into(), self.registry.to_string());
        })
    }

    fn step<S: PartialEq + Serialize>(
        &self,
        found: Option<(&Meta, &S)>,
        spec: &S,
        annotate: impl FnOnce(&mut Meta),
    ) -> Step {
        let service = self.service.to_string();
        let mut meta = match found {
            Some((meta, _)) if meta.labels.get(LABEL) != Some(&service) => return Step::Yield,
            Some((meta, _)) => meta.clone(),
            None => Meta::default(),
        };
        meta.labels.insert(LABEL.into(), service);
        annotate(&mut meta);
        match found {
            Some((old, stored)) if stored == spec && old.annotations == meta.annotations => {
                Step::Rest
            }
            _ => Step::Put(json!({"metadata": meta.editable(), "spec": spec})),
        }
    }
}

/// The ledger goes by this name, so it depends on nothing but the zone itself.
fn zone_name(service: Service, domain: &Name, id: Option<&str>) -> String {
    let mut stem = domain.to_string();
    let is_plain = stem.len() <= LONGEST_STEM && ObjectKey::global(&stem).is_well_formed();
    if !is_plain {
        stem = stem.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        stem.truncate(LONGEST_STEM);
    }
    match id {
        None if is_plain => format!("{service}-{stem}"),
        _ => {
            let mark = digest(id.unwrap_or(domain.as_str()), 4);
            format!("{service}-{stem}-{mark}")
        }
    }
}
