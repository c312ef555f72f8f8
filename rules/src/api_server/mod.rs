//! What kubectl and the API server do with a manifest before the webhook sees it.
//!
//! The kinds and their fields come from the generated CRDs, so there is no second list to keep.

mod apply;
mod metadata;

use std::sync::{LazyLock, OnceLock};

use k8s_openapi::api::core::v1::Namespace;
use k8s_openapi::schemars::generate::SchemaSettings;
use serde_json::{Value as Json, json};
use zonewarden_crds::Reason;

use crate::fault::{Fault, Findings, MAX_FAULTS};
use crate::list;
use crate::schema::Schema;
use crate::schema::wording::{distance, field};
pub use apply::applied;
pub use metadata::{NAME_LABEL, is_key, is_label, is_label_value, is_subdomain};

/// The edits that turn a name into another for which it is taken to be a slip.
const SLIP: usize = 2;

/// One of Zonewarden's kinds, or Namespace.
#[derive(Debug)]
pub struct Kind {
    pub name: String,
    pub api_version: String,
    pub is_namespaced: bool,
    source: Json,
    schema: OnceLock<Schema>,
}

/// A field that the schema lacks.
struct Stranger<'a> {
    parent: String,
    name: String,
    meant: Option<&'a str>,
    known: &'a serde_json::Map<String, Json>,
}

static KINDS: LazyLock<Vec<Kind>> = LazyLock::new(|| {
    let settings = SchemaSettings::openapi3().with(|it| it.inline_subschemas = true);
    let namespace = json!(settings.into_generator().subschema_for::<Namespace>());
    let kind = |name: &str, api_version: String, is_namespaced, mut source: Json| {
        for name in ["apiVersion", "kind", "metadata"] {
            source["properties"][name] = namespace["properties"][name].clone();
        }
        // No manifest sets a status, so its schema need not be compiled.
        source["properties"]["status"] = json!({});
        Kind {
            name: name.into(),
            api_version,
            is_namespaced,
            source,
            schema: OnceLock::new(),
        }
    };
    let mut kinds = vec![kind("Namespace", "v1".into(), false, namespace.clone())];
    for spec in zonewarden_crds::all().into_iter().map(|crd| crd.spec) {
        kinds.extend(spec.versions.iter().map(|version| {
            kind(
                &spec.names.kind,
                format!("{}/{}", spec.group, version.name),
                spec.scope == "Namespaced",
                json!(version.schema)["openAPIV3Schema"].take(),
            )
        }));
    }
    kinds
});

/// The kind of a manifest, or `None` if it is another project's. A near miss is a fault, since
/// skipping it would pass a manifest that no cluster takes.
pub fn recognise(api_version: &str, name: &str) -> Result<Option<&'static Kind>, Fault> {
    let kinds = || KINDS.iter();
    if let Some(kind) = kinds().find(|it| it.name == name && it.api_version == api_version) {
        return Ok(Some(kind));
    }
    let refuse = |field: &str, value: &str, fix: String| {
        Err(match value {
            "" => Fault::missing(Reason::InvalidSpec, field, format!("is required; {fix}")),
            _ => Fault::new(Reason::InvalidSpec, field, value, fix),
        })
    };
    let group = api_version.split('/').next().unwrap_or("");
    let is_ours =
        |kind: &&Kind| kind.group().contains('.') && distance(group, kind.group()) <= SLIP;
    let near: Vec<&Kind> = kinds().filter(is_ours).collect();
    // The groups that people guess. The vendor's other products may have a Provider.
    let is_guess = group.contains("zonewarden") || (group == "appthrust.io" && name != "Provider");
    match kinds().find(|it| it.name == name) {
        // Other projects have a Zone, a Provider or a RecordSet too, in groups of their own.
        Some(kind) if is_guess || !near.is_empty() || !group.contains('.') => refuse(
            "apiVersion",
            api_version,
            format!("use {}", kind.api_version),
        ),
        None if api_version == "v1" && distance(name, "Namespace") <= SLIP => refuse(
            "kind",
            name,
            "is not a kind; did you mean Namespace?".into(),
        ),
        _ if near.is_empty() => Ok(None),
        _ => {
            let names = || near.iter().map(|kind| kind.name.as_str());
            let fix = nearest(name, names()).map_or_else(
                || format!("use one of {}", list(names())),
                |meant| format!("is not a kind of this group; did you mean {meant}?"),
            );
            refuse("kind", name, fix)
        }
    }
}

impl Kind {
    fn group(&self) -> &str {
        self.api_version.split('/').next().unwrap_or("")
    }

    /// Fills in the defaults of an [`applied`] object, and lists what the API server would refuse.
    pub fn accept(&self, object: &mut Json) -> Findings {
        let schema = self.schema.get_or_init(|| {
            Schema::compile(&self.source).expect("the generated schemas are valid")
        });
        let mut strangers = Vec::new();
        find_strangers(&self.source, object, &mut strangers);
        schema.fill_defaults(object);
        let mut violations = schema.check(object);
        let mut findings = Findings::default();
        for stranger in strangers {
            let path = |name| format!("{}{}", stranger.parent, field(name));
            let fix = match stranger.meant {
                Some(meant) => {
                    violations.retain(|it| it.value.is_some() || it.path != path(meant));
                    format!("did you mean {meant}?")
                }
                None => format!("remove it or use one of: {}", list(stranger.known.keys())),
            };
            findings.add(Fault::missing(
                Reason::InvalidSpec,
                path(&stranger.name).trim_start_matches('.'),
                format!("is not a known field; {fix}"),
            ));
        }
        findings.add_all(violations.into_iter().map(|mut violation| {
            violation.path = violation.path.trim_start_matches('.').into();
            // People paste a credential where the reference to its Secret belongs.
            violation.value.take_if(|_| self.name.ends_with("Identity"));
            Fault::of_schema(Reason::InvalidSpec, "", violation)
        }));
        metadata::check(&object["metadata"], self.name == "Namespace", &mut findings);
        findings
    }
}

fn find_strangers<'a>(schema: &'a Json, value: &Json, found: &mut Vec<Stranger<'a>>) {
    static NONE: LazyLock<serde_json::Map<String, Json>> = LazyLock::new(Default::default);
    let descend = |schema, value, found: &mut Vec<Stranger<'a>>, step: &dyn Fn() -> String| {
        let before = found.len();
        find_strangers(schema, value, found);
        for stranger in &mut found[before..] {
            stranger.parent.insert_str(0, &step());
        }
    };
    match value {
        Json::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                descend(&schema["items"], item, found, &|| format!("[{index}]"));
            }
        }
        Json::Object(fields) if schema["type"] == "object" => {
            let known = schema["properties"].as_object().unwrap_or(&NONE);
            let is_open = schema["x-kubernetes-preserve-unknown-fields"] == true;
            for (name, value) in fields {
                match known.get(name).or(schema.get("additionalProperties")) {
                    Some(schema) => descend(schema, value, found, &|| field(name)),
                    None if is_open || found.len() >= MAX_FAULTS => {}
                    None => {
                        let unused = known.keys().filter(|it| !fields.contains_key(*it));
                        found.push(Stranger {
                            parent: String::new(),
                            name: name.clone(),
                            meant: nearest(name, unused.map(String::as_str)),
                            known,
                        });
                    }
                }
            }
        }
        _ => {}
    }
}

/// The name that `typed` is a slip for. A short name is near to any other, so it gets less leeway.
fn nearest<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let (edits, name) = names.map(|name| (distance(typed, name), name)).min()?;
    (edits <= SLIP.min(name.len() / 2)).then_some(name)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_has_a_schema_that_asks_for_a_name() {
        for kind in KINDS.iter() {
            let faults = kind.accept(&mut json!({"metadata": {}})).faults;
            let asks = faults.iter().any(|it| it.field == "metadata.name");
            assert!(asks, "{}: {faults:?}", kind.name);
        }
    }

    #[test]
    fn another_projects_kind_of_the_same_name_is_left_alone() {
        for (api_version, kind) in [
            ("route53.aws.upbound.io/v1beta1", "Zone"),
            ("pkg.crossplane.io/v1", "Provider"),
            ("acme.dns.appthrust.io/v1", "AcmeIdentity"),
            ("v1", "Secret"),
        ] {
            assert!(matches!(recognise(api_version, kind), Ok(None)), "{kind}");
        }
    }
}
