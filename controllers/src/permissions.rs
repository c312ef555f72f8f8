//! What the controllers need to be allowed. The chart's roles grant this.

use std::fmt;

use kube::core::ApiResource;

use crate::election::LEASE_NAME;
use crate::{Caches, Settings};

#[derive(Clone, Debug)]
pub struct Permission {
    pub verb: &'static str,
    pub group: String,
    /// The plural, and after a slash the subresource.
    pub resource: String,
    pub namespace: Option<String>,
    pub name: Option<String>,
}

impl fmt::Display for Permission {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.verb, self.resource)?;
        self.name
            .iter()
            .try_for_each(|name| write!(f, " named {name}"))?;
        self.namespace
            .iter()
            .try_for_each(|namespace| write!(f, " in {namespace}"))
    }
}

/// Secrets are left out: access to them may be narrowed, and an identity reports on its own.
pub fn needed(caches: &Caches, settings: &Settings) -> Vec<Permission> {
    let mut all = Vec::new();
    let mut need = |verbs: &[&'static str],
                    group: &str,
                    resource: &str,
                    namespace: Option<&str>,
                    name: Option<&str>| {
        all.extend(verbs.iter().map(|verb| Permission {
            verb,
            group: group.into(),
            resource: resource.into(),
            namespace: namespace.map(Into::into),
            name: name.map(Into::into),
        }));
    };
    let home = Some(settings.namespace.as_str());
    let mut with_status: Vec<(&ApiResource, &[&str], Option<&str>)> = vec![
        (&caches.classes.resource, &["get", "patch"], None),
        (&caches.zones.resource, &["get", "patch"], None),
        (&caches.record_sets.resource, &["patch"], None),
        (
            &caches.units.resource,
            &["create", "update", "delete"],
            None,
        ),
        (
            &caches.entries.resource,
            &["get", "create", "update", "delete"],
            home,
        ),
    ];
    with_status.extend(
        caches
            .built_in
            .iter()
            .map(|provider| (&provider.identities.resource, &["patch"][..], None)),
    );
    for (ApiResource { group, plural, .. }, verbs, namespace) in with_status {
        need(
            &[&["list", "watch"], verbs].concat(),
            group,
            plural,
            namespace,
            None,
        );
        need(
            &["patch"],
            group,
            &format!("{plural}/status"),
            namespace,
            None,
        );
    }
    if let Some(flags) = &settings.shorthand {
        let name = flags.service.provider();
        let built_in = caches.built_in.iter();
        let identities = built_in
            .filter(|provider| *provider.rules.metadata.name == name)
            .map(|provider| &provider.identities.resource);
        for kind in identities.chain([&caches.classes.resource, &caches.zones.resource]) {
            need(&["create", "update"], &kind.group, &kind.plural, home, None);
        }
    }
    let providers = &caches.providers.resource;
    need(
        &["get", "list", "watch", "create"],
        &providers.group,
        &providers.plural,
        None,
        None,
    );
    for provider in &caches.built_in {
        need(
            &["update"],
            &providers.group,
            &providers.plural,
            None,
            Some(&provider.rules.metadata.name),
        );
    }
    for ApiResource { group, plural, .. } in [&caches.zones.resource, &caches.record_sets.resource]
    {
        need(
            &["get"],
            "apiextensions.k8s.io",
            "customresourcedefinitions",
            None,
            Some(&format!("{plural}.{group}")),
        );
    }
    need(&["get", "list", "watch"], "", "namespaces", None, None);
    for resource in caches.sources.sources.resources() {
        let (group, plural) = (&resource.group, &resource.plural);
        let verbs: &[_] = if resource.source.is_some() {
            &["get", "list", "watch"]
        } else {
            &["list", "watch"]
        };
        need(verbs, group, plural, resource.namespace.as_deref(), None);
        if resource.source.is_some() && !resource.built_in {
            need(
                &["get"],
                "apiextensions.k8s.io",
                "customresourcedefinitions",
                None,
                Some(&format!("{plural}.{group}")),
            );
        }
    }
    need(&["create"], "coordination.k8s.io", "leases", home, None);
    need(
        &["get", "update"],
        "coordination.k8s.io",
        "leases",
        home,
        Some(LEASE_NAME),
    );
    all
}
