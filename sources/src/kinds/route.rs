//! Gateway API routes of all five kinds: their hosts, at the addresses of their parents.
//!
//! Only the parents in the spec count, so status left over from an earlier one publishes nothing.

use std::collections::BTreeSet;

use serde::Deserialize;
use zonewarden_rules::name::Name;
use zonewarden_rules::object::Meta;

use super::gateway::{Applicant, Attachment, Conditions, Detached, Reference};
use super::{Body, Cluster, Reading};
use crate::draft::Draft;
use crate::flags::{Source, as_set};
use crate::input::Input;
use crate::note;
use crate::object::Content;

#[derive(Debug, PartialEq)]
pub struct Route {
    source: Source,
    draft: Draft,
    hosts: Vec<Name>,
    /// Whether it also takes its listeners' hostnames.
    inherits: bool,
    /// Each parent in the spec, and whether it has accepted the route.
    parents: Vec<(Reference, bool)>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Spec {
    hostnames: Vec<String>,
    parent_refs: Vec<Reference>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Status {
    parents: Option<Vec<ParentStatus>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct ParentStatus {
    parent_ref: Reference,
    conditions: Conditions,
}

pub fn read(source: Source, input: &Input) -> Reading {
    let Body::<Spec, Status> { spec, status } = input.parse()?;
    let annotations = &input.annotations;
    let mut draft = input.draft().with_routing(annotations);
    let from = match annotations.host_sources("gateway-hostname-source") {
        Ok(from) => from,
        Err(why) => {
            draft.lose(why);
            return Ok(input.finish(draft));
        }
    };
    let inherits = from.spec && from.annotation && spec.hostnames.is_empty();
    let mut texts = Vec::new();
    if from.spec {
        match input.template_hosts(&spec.hostnames) {
            Ok(hosts) => texts = hosts,
            Err(why) => draft.lose(why),
        }
        texts.extend(spec.hostnames);
    }
    if from.annotation {
        texts.extend(annotations.hosts("hostname"));
    }
    let mut hosts: Vec<Name> = texts.iter().filter_map(|text| draft.host(text)).collect();
    as_set(&mut hosts);
    if hosts.is_empty() && !inherits {
        return Ok(input.finish(draft));
    }

    let namespace = &input.metadata.namespace;
    let parents = spec.parent_refs.into_iter().map(|parent| {
        let accepts =
            |it: &ParentStatus| it.conditions.accept() && it.parent_ref.covers(&parent, namespace);
        let accepted = status.parents.iter().flatten().any(accepts);
        (parent, accepted)
    });
    let route = Route {
        source,
        draft,
        hosts,
        inherits,
        parents: parents.collect(),
    };
    Ok(Some(Content::Route(route.into())))
}

impl Route {
    pub fn evaluate(&self, metadata: &Meta, cluster: &Cluster) -> Draft {
        let namespace = &*metadata.namespace;
        let (kind, protocols) = self.source.route().unwrap_or_default();
        let applicant = Applicant {
            namespace,
            kind,
            protocols,
        };
        let mut draft = self.draft.clone();
        let mut unserved: BTreeSet<&Name> = self.hosts.iter().collect();
        let mut excluded = 0;
        for (parent, accepted) in &self.parents {
            let attached =
                parent
                    .attach(&applicant, cluster)
                    .and_then(|attachment| match accepted {
                        true => Ok(attachment),
                        false => Err(parent.waiting(namespace, "has not accepted the route")),
                    });
            match attached {
                Ok(attachment) => {
                    let why = format!("{} has no address", parent.describe(namespace));
                    self.point(&mut draft, &attachment, &why, &mut unserved);
                    if attachment.is_partial {
                        self.wait(&mut draft, "one of its listeners is not accepted");
                    }
                }
                Err(Detached::Waiting(why)) => {
                    self.wait(&mut draft, &why);
                    unserved.clear();
                }
                Err(Detached::Excluded) => excluded += 1,
            }
        }
        if self.parents.is_empty() {
            self.wait(&mut draft, "the route has no parentRefs");
        } else if excluded == self.parents.len() {
            return Draft::default();
        } else if excluded == 0 {
            // With an excluded parent, the hosts left over may be that one's to publish.
            for host in unserved {
                draft.wait(host, "no listener's hostname fits");
            }
        }
        draft
    }

    fn point(
        &self,
        draft: &mut Draft,
        parent: &Attachment,
        why: &str,
        unserved: &mut BTreeSet<&Name>,
    ) {
        let mut names = BTreeSet::new();
        for listener in &parent.hostnames {
            if self.inherits && !listener.is_empty() {
                names.extend(draft.host(listener.as_str()));
            }
            for host in &self.hosts {
                if covers(listener, host) {
                    names.insert(host.clone());
                } else if covers(host, listener) {
                    names.extend(draft.host(listener.as_str()));
                } else {
                    continue;
                }
                unserved.remove(host);
            }
        }
        for name in names {
            draft.point(&name, &parent.targets, why);
        }
    }

    fn wait(&self, draft: &mut Draft, why: &str) {
        // Such hosts take their final form from a listener, perhaps that of an earlier parent.
        if self.inherits || self.hosts.iter().any(Name::is_wildcard) {
            let message = format!("The route's hosts cannot be told: {why}. Existing records stay");
            return draft.lose(note("NoTargets", message));
        }
        for host in &self.hosts {
            draft.wait(host, why);
        }
    }
}

/// Whether `pattern` stands for `name`. In Gateway API a wildcard spans any number of labels.
fn covers(pattern: &Name, name: &Name) -> bool {
    let below = |suffix: &str| name.as_str().ends_with(suffix);
    pattern.is_empty() || pattern == name || pattern.as_str().strip_prefix('*').is_some_and(below)
}
