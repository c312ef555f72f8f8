//! ZoneClasses: whether one is sound, and which Zones may use it.

use serde_json::Value as Json;
use zonewarden_crds::Reason;
use zonewarden_crds::reason::ACCEPTED;
use zonewarden_crds::zone_class::FromNamespaces;

use crate::condition::State;
use crate::fault::{Fault, Findings};
use crate::name::{Name, Underscores};
use crate::object::{Class, Labels, ObjectKey};
use crate::provider::{Payloads, Provider, Subject, Target};
use crate::selector;
use crate::zone::Zone;

/// Judges a class, and gives its parameters in storage form.
pub fn check(class: &Class, provider: Option<&Provider>, findings: &mut Findings) -> Option<Json> {
    let spec = &class.spec;
    let served = Provider::resolve(provider, &spec.provider, findings);
    let is_controller_name = spec
        .controller_name
        .split_once('/')
        .is_some_and(|(domain, path)| {
            !path.is_empty()
                && !path.contains('/')
                && Name::parse(domain, Underscores::Nowhere)
                    .is_ok_and(|name| name.as_str() == domain)
        });
    if !is_controller_name {
        let message = format!(
            "must be domain/path, such as {}",
            controller_name(&spec.provider.name)
        );
        findings.add(Fault::new(
            Reason::InvalidProvider,
            "spec.controllerName",
            &spec.controller_name,
            message,
        ));
    } else if provider.is_some_and(|provider| provider.built_in)
        && spec.controller_name != controller_name(&spec.provider.name)
    {
        findings.warnings.push(format!(
            "Zonewarden programs this class only under controllerName \
             {}; another controller must serve {}",
            controller_name(&spec.provider.name),
            spec.controller_name
        ));
    }
    if !identity_key(class).is_well_formed() {
        findings.add(Fault::new(
            Reason::InvalidIdentityRef,
            "spec.identityRef.name",
            &spec.identity_ref.name,
            "no object can have this name; name an identity in this namespace",
        ));
    }
    let namespaces = &spec.allowed_zones.namespaces;
    let field = "spec.allowedZones.namespaces.selector";
    match &namespaces.selector {
        Some(selector) => selector::check(selector, field, findings),
        None if namespaces.from == FromNamespaces::Selector => {
            findings.add(Fault::missing(
                Reason::InvalidSpec,
                field,
                "is required under from: Selector",
            ));
        }
        None => {}
    }
    let mut plain = spec.clone();
    for (index, domain) in plain.allowed_zones.domains.iter_mut().enumerate() {
        match Name::parse(domain, Underscores::Leading) {
            Ok(name) => *domain = name.to_string(),
            Err(why) => findings.add(Fault::new(
                Reason::InvalidSpec,
                format!("spec.allowedZones.domains[{index}]"),
                domain,
                why,
            )),
        }
    }
    let document = || class.metadata.document("ZoneClass", &plain);
    let payloads = Payloads {
        parameters: spec.parameters.clone(),
        ..Payloads::default()
    };
    let subject = Subject::new(served?, Target::ZoneClass, payloads, &document);
    subject.check(findings);
    if !findings.is_clean() {
        return None;
    }
    subject
        .into_storage(None)
        .map_err(|fault| findings.add(fault))
        .ok()?
        .parameters
}

pub fn identity_key(class: &Class) -> ObjectKey {
    ObjectKey::new(&class.metadata.namespace, &class.spec.identity_ref.name)
}

/// The `controllerName` of a built-in provider.
pub fn controller_name(provider: &str) -> String {
    format!("{provider}/controller")
}

/// The `Accepted` condition of a class that the built-in controller of `provider` serves.
pub fn acceptance(class: &Class, provider: &Provider, identity_exists: bool) -> State {
    let served = &provider.metadata.name;
    if *class.spec.provider.name != **served {
        let message = format!(
            "controllerName {} serves only the provider {served}",
            class.spec.controller_name
        );
        return State::of(Reason::InvalidProvider, message);
    }
    let mut findings = Findings::default();
    check(class, Some(provider), &mut findings);
    match findings.refusal() {
        Some(state) if state.is(Reason::InvalidSpec) => {
            State::of(Reason::DeniedByPolicy, state.message)
        }
        Some(state) => state,
        None if identity_exists => State::holds(ACCEPTED),
        None => {
            let name = &class.spec.identity_ref.name;
            State::of(
                Reason::IdentityNotResolved,
                format!("identity {name} does not exist in this namespace; create it"),
            )
        }
    }
}

/// Whether a Zone of this class may take an external zone that it did not create. Otherwise any
/// user of a class could seize every zone in its account.
pub fn lets_adopt(class: &Class, zone: &Zone) -> bool {
    class.metadata.namespace == zone.metadata.namespace
        || !class.spec.allowed_zones.domains.is_empty()
}

/// Applies the class's policy to a Zone in a namespace with these labels.
pub fn check_allows(class: &Class, zone: &Zone, labels: &Labels, findings: &mut Findings) {
    let key = class.metadata.key();
    let allowed = &class.spec.allowed_zones;
    let namespace = &zone.metadata.namespace;
    let mut forbid = |field: &str, value: &str, message: String| {
        findings.add(Fault::new(
            Reason::NotAllowedByZoneClass,
            field,
            value,
            message,
        ));
    };
    let namespace_fits = match allowed.namespaces.from {
        FromNamespaces::Same => *namespace == key.namespace,
        FromNamespaces::All => true,
        FromNamespaces::Selector => allowed
            .namespaces
            .selector
            .as_ref()
            .is_some_and(|selector| selector::matches(selector, labels)),
    };
    if !namespace_fits {
        let message = format!(
            "namespace {namespace} is not granted by this ZoneClass; ask its \
             owner to extend allowedZones.namespaces"
        );
        return forbid("spec.zoneClassRef", &key.to_string(), message);
    }
    let mut suffixes = allowed
        .domains
        .iter()
        .filter_map(|text| Name::parse(text, Underscores::Leading).ok());
    if let Ok(domain) = &zone.domain
        && !allowed.domains.is_empty()
        && !suffixes.any(|suffix| domain.is_within(&suffix))
    {
        let message = format!(
            "this domain is not granted by ZoneClass {key}; ask its \
             owner to extend allowedZones.domains"
        );
        forbid("spec.domainName", &zone.spec.domain_name, message);
    }
    if zone.spec.adoption.is_some() && !lets_adopt(class, zone) {
        let message = format!(
            "taking an existing zone through ZoneClass {key} is not granted; ask \
             its owner to list the domain in allowedZones.domains"
        );
        findings.add(Fault::missing(
            Reason::NotAllowedByZoneClass,
            "spec.adoption",
            message,
        ));
    }
}
