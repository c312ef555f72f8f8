//! Updates: the fields that cannot change, and the change that is always admitted.

use std::fmt::Display;

use serde_json::{Value as Json, json};
use zonewarden_crds::Reason;
use zonewarden_crds::common::ProviderRef;
use zonewarden_crds::record_set::{DeletionPolicy, RecordSetSpec};
use zonewarden_crds::zone_class::ZoneClassSpec;

use crate::fault::{Fault, Findings};
use crate::object::{Class, RecordSet};
use crate::record_set::slot;
use crate::zone::Zone;

fn keep(field: &str, old: impl Display, new: impl Display, findings: &mut Findings) {
    let (old, new) = (old.to_string(), new.to_string());
    if old != new {
        let message =
            format!("is immutable: it cannot be changed from {old:?}; create a new object instead");
        findings.add(Fault::new(Reason::InvalidSpec, field, &new, message));
    }
}

fn keep_provider(old: &ProviderRef, new: &ProviderRef, findings: &mut Findings) {
    keep("spec.provider.name", &old.name, &new.name, findings);
    keep(
        "spec.provider.version",
        &old.version,
        &new.version,
        findings,
    );
}

pub fn check_class(old: &Class, new: &Class, findings: &mut Findings) {
    keep_provider(&old.spec.provider, &new.spec.provider, findings);
    keep(
        "spec.controllerName",
        &old.spec.controller_name,
        &new.spec.controller_name,
        findings,
    );
}

pub fn check_zone(old: &Zone, new: &Zone, findings: &mut Findings) {
    keep_provider(&old.spec.provider, &new.spec.provider, findings);
    keep(
        "spec.zoneClassRef",
        old.class_key(),
        new.class_key(),
        findings,
    );
    if let (Ok(old), Ok(new)) = (&old.domain, &new.domain) {
        keep("spec.domainName", old, new, findings);
    }
}

pub fn check_record_set(old: &RecordSet, new: &RecordSet, findings: &mut Findings) {
    let (was, is) = (slot(old), slot(new));
    keep_provider(&old.spec.provider, &new.spec.provider, findings);
    keep("spec.zoneRef", &was.zone, &is.zone, findings);
    if was.name != is.name {
        keep("spec.name", &old.spec.name, &new.spec.name, findings);
    }
    keep("spec.type", old.spec.kind, new.spec.kind, findings);
    keep(
        "spec.setIdentifier",
        &old.spec.set_identifier,
        &new.spec.set_identifier,
        findings,
    );
}

/// Whether the update does nothing but choose `Retain`, the way out of any deletion that is stuck.
pub fn only_retains_record(old: &RecordSet, new: &RecordSet) -> bool {
    new.spec
        == RecordSetSpec {
            deletion_policy: DeletionPolicy::Retain,
            ..old.spec.clone()
        }
}

/// The same for a class that deletes its external zones.
pub fn only_retains_zones(old: &Class, new: &Class) -> bool {
    let mut parameters: Json = old.spec.parameters.clone().unwrap_or_default();
    parameters
        .get_mut("zoneDeletionPolicy")
        .map(|policy| *policy = json!("Retain"))
        .is_some()
        && new.spec
            == ZoneClassSpec {
                parameters: Some(parameters),
                ..old.spec.clone()
            }
}
