//! A Provider, compiled: its schemas and expressions, ready to judge objects.

mod compile;
mod section;
mod sharing;

use serde_json::Value as Json;
use zonewarden_crds::Reason;
use zonewarden_crds::common::ProviderRef;
use zonewarden_crds::provider::ProviderSpec;

pub use section::{Check, Payloads, Section, Subject, Target};
pub use sharing::{Party, Sharing};

use crate::fault::{Fault, Findings};
use crate::object::{Meta, Object};

pub type ProviderObject = Object<ProviderSpec, ()>;

#[derive(Debug)]
pub struct Provider {
    pub metadata: Meta,
    /// What is wrong with the Provider itself. With any fault, no object may use it.
    pub findings: Findings,
    /// Whether it is compiled into the program, and so can never be out of date.
    pub built_in: bool,
    document: Json,
    versions: Vec<Version>,
}

#[derive(Debug)]
pub struct Version {
    pub name: String,
    served: bool,
    storage: bool,
    deprecated: bool,
    document: Json,
    class: Section,
    zone: Section,
    record_set: Section,
    pair: sharing::PairRules,
}

/// A served version of a sound Provider, and the version that it converts to.
#[derive(Clone, Copy, Debug)]
pub struct Served<'a> {
    provider: &'a Provider,
    pub version: &'a Version,
    pub storage: &'a Version,
}

impl Provider {
    pub fn spec(&self) -> &Json {
        &self.document["spec"]
    }

    /// The version that provider controllers read. A faulty Provider has none.
    pub fn storage(&self) -> Option<&Version> {
        self.versions
            .iter()
            .find(|version| version.storage && self.findings.is_clean())
    }

    /// Finds the version that an object names, or says why it cannot be used.
    pub fn resolve<'a>(
        provider: Option<&'a Self>,
        wanted: &ProviderRef,
        findings: &mut Findings,
    ) -> Option<Served<'a>> {
        let mut refuse = |field: &str, value: &str, message: &str| {
            findings.add(Fault::new(
                Reason::InvalidProvider,
                format!("spec.provider.{field}"),
                value,
                message,
            ));
            None
        };
        let Some(provider) = provider else {
            return refuse(
                "name",
                &wanted.name,
                "there is no such Provider; see `kubectl get providers`",
            );
        };
        let Some(storage) = provider.storage() else {
            let why = provider
                .findings
                .refusal()
                .map(|state| state.message)
                .unwrap_or_default();
            return refuse(
                "name",
                &wanted.name,
                &format!("the Provider itself needs repair: {why}"),
            );
        };
        let served = || provider.versions.iter().filter(|version| version.served);
        let Some(version) = served().find(|version| version.name == wanted.version) else {
            let names = crate::list(served().map(|version| &version.name));
            return refuse(
                "version",
                &wanted.version,
                &format!("is not served by this Provider; use one of [{names}]"),
            );
        };
        if version.deprecated {
            findings.warnings.push(format!(
                "version {} of Provider {} is deprecated",
                version.name, wanted.name
            ));
        }
        Some(Served {
            provider,
            version,
            storage,
        })
    }
}

impl Version {
    pub fn section(&self, target: Target) -> &Section {
        match target {
            Target::ZoneClass => &self.class,
            Target::Zone => &self.zone,
            Target::RecordSet => &self.record_set,
        }
    }
}

/// Refuses a provider other than that of the object referred to. Versions may differ.
pub fn check_same(
    own: &ProviderRef,
    theirs: &ProviderRef,
    referent: &str,
    findings: &mut Findings,
) {
    if own.name != theirs.name {
        let message = format!(
            "differs from the provider of {referent}; use {}",
            theirs.name
        );
        findings.add(Fault::new(
            Reason::ProviderMismatch,
            "spec.provider.name",
            &own.name,
            message,
        ));
    }
}
