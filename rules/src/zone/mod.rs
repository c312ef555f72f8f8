//! Zones: whether one is sound and allowed, and what follows for its ZoneUnit and its status.

pub mod external;
pub mod held;
pub mod lifecycle;
pub mod progress;
pub mod view;

use std::sync::{Arc, OnceLock};

use serde_json::Value as Json;
use zonewarden_crds::Reason;
use zonewarden_crds::zone::{PAUSED, ZoneSpec, ZoneStatus};

use crate::class;
use crate::fault::{Fault, Findings};
use crate::grant::Grants;
use crate::name::{Name, NameError, Underscores};
use crate::object::{Class, Labels, Meta, Object, ObjectKey};
use crate::provider::{self, Payloads, Provider, Subject, Target};
use crate::registry;

pub type ZoneObject = Object<ZoneSpec, ZoneStatus>;

#[derive(Debug)]
pub struct Zone {
    pub metadata: Meta,
    pub spec: ZoneSpec,
    pub status: ZoneStatus,
    pub domain: Result<Name, NameError>,
    grants: Arc<OnceLock<Grants>>,
}

impl Zone {
    /// `previous` lends its compiled grants if the spec has not changed.
    pub fn new(object: ZoneObject, previous: Option<&Self>) -> Self {
        let Object {
            metadata,
            spec,
            status,
        } = object;
        let previous = previous.filter(|previous| previous.metadata.same_generation(&metadata));
        Self {
            domain: Name::parse(&spec.domain_name, Underscores::Leading),
            grants: previous
                .map(|previous| previous.grants.clone())
                .unwrap_or_default(),
            metadata,
            spec,
            status,
        }
    }

    pub fn grants(&self) -> &Grants {
        self.grants
            .get_or_init(|| Grants::compile(&self.spec.allowed_record_sets))
    }

    pub fn class_key(&self) -> ObjectKey {
        self.metadata.resolve(&self.spec.zone_class_ref)
    }

    /// Any value but `false` pauses: whoever set the annotation in an emergency meant it.
    pub fn is_paused(&self) -> bool {
        self.metadata
            .annotation(PAUSED)
            .is_some_and(|value| !value.eq_ignore_ascii_case("false"))
    }

    /// The registry that it keeps. Only a Zone in the controller's namespace `home` can have one,
    /// since ExternalDNS's names for entries could collide with those of other Zones.
    pub fn registry(&self, home: &str) -> Option<registry::Kind> {
        let kind = self.metadata.annotation(registry::ANNOTATION)?.parse().ok();
        kind.filter(|_| *self.metadata.namespace == *home)
    }

    /// The Zone in plain form, for CEL.
    pub fn document(&self) -> Json {
        let mut document = self.metadata.document("Zone", &self.spec);
        if let Ok(domain) = &self.domain {
            document["spec"]["domainName"] = domain.as_str().into();
        }
        document
    }

    /// Judges the Zone, against its class too if that is given with the labels of the Zone's
    /// namespace. Returns `adoption` in storage form.
    pub fn check(
        &self,
        provider: Option<&Provider>,
        class: Option<(&Class, &Labels)>,
        findings: &mut Findings,
    ) -> Option<Json> {
        let served = Provider::resolve(provider, &self.spec.provider, findings);
        if let Err(why) = &self.domain {
            findings.add(Fault::new(
                Reason::InvalidSpec,
                "spec.domainName",
                &self.spec.domain_name,
                why,
            ));
        }
        if !self.class_key().is_well_formed() {
            findings.add(Fault::new(
                Reason::InvalidSpec,
                "spec.zoneClassRef",
                &self.spec.zone_class_ref,
                "no object can have this name; give a ZoneClass's metadata.name",
            ));
        }
        findings.add_all(self.grants().findings.faults.iter().cloned());
        let document = || self.document();
        let payloads = Payloads {
            adoption: self.spec.adoption.clone(),
            ..Payloads::default()
        };
        let subject = served.map(|served| Subject::new(served, Target::Zone, payloads, &document));
        if let Some(subject) = &subject {
            subject.check(findings);
        }
        if let Some((class, labels)) = class {
            class::check_allows(class, self, labels, findings);
            provider::check_same(
                &self.spec.provider,
                &class.spec.provider,
                &format!("ZoneClass {}", self.class_key()),
                findings,
            );
        }
        let subject = subject.filter(|_| findings.is_clean())?;
        subject
            .into_storage(None)
            .map_err(|fault| findings.add(fault))
            .ok()?
            .adoption
    }
}
