//! Kubernetes objects, cut down to the fields that decisions use.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::Time;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value as Json, json};
use zonewarden_crds::common::ObjectRef;
use zonewarden_crds::{GROUP, VERSION, identity, record_set, zone_class, zone_unit};

pub type Labels = BTreeMap<String, String>;
pub type Class = Object<zone_class::ZoneClassSpec, zone_class::ZoneClassStatus>;
pub type RecordSet = Object<record_set::RecordSetSpec, record_set::RecordSetStatus>;
pub type Unit = Object<zone_unit::ZoneUnitSpec, zone_unit::ZoneUnitStatus>;
pub type Identity = Object<Json, identity::IdentityStatus>;

/// An object's namespace, empty if it has none, and name.
#[derive(Clone, Debug, Default, Eq, Hash, PartialEq)]
pub struct ObjectKey {
    pub namespace: Arc<str>,
    pub name: Arc<str>,
}

impl Ord for ObjectKey {
    /// In an index, most namespaces and Zone names are one shared text, which need not be read.
    fn cmp(&self, other: &Self) -> Ordering {
        let by = |ours: &Arc<str>, theirs| match Arc::ptr_eq(ours, theirs) {
            true => Ordering::Equal,
            false => ours.cmp(theirs),
        };
        by(&self.namespace, &other.namespace).then_with(|| by(&self.name, &other.name))
    }
}

impl PartialOrd for ObjectKey {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Meta {
    #[serde(deserialize_with = "crate::shared::deserialize")]
    pub namespace: Arc<str>,
    pub name: Arc<str>,
    pub uid: Box<str>,
    #[serde(deserialize_with = "number_in_text")]
    pub resource_version: u64,
    pub generation: i64,
    pub creation_timestamp: Option<Time>,
    pub deletion_timestamp: Option<Time>,
    pub finalizers: Vec<String>,
    pub labels: Labels,
    #[serde(deserialize_with = "without_last_applied")]
    pub annotations: Labels,
}

#[derive(Clone, Debug, Default, Deserialize)]
pub struct Object<Spec, Status: Default> {
    pub metadata: Meta,
    pub spec: Spec,
    #[serde(default)]
    pub status: Status,
}

/// An object of which only the metadata counts, such as a Namespace.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Bare {
    pub metadata: Meta,
}

impl ObjectKey {
    pub fn new(namespace: &str, name: &str) -> Self {
        Self {
            namespace: namespace.into(),
            name: name.into(),
        }
    }

    /// The key of a cluster-scoped object.
    pub fn global(name: &str) -> Self {
        Self::new("", name)
    }

    /// Whether an object could have this key. One that could not must never go into a URL.
    pub fn is_well_formed(&self) -> bool {
        let fits =
            |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"-.".contains(&byte);
        let is_name = |text: &str| {
            text.len() <= 253 && !text.starts_with(['.', '-']) && text.bytes().all(fits)
        };
        !self.name.is_empty() && is_name(&self.name) && is_name(&self.namespace)
    }

    pub fn to_ref(&self) -> ObjectRef {
        ObjectRef {
            name: self.name.to_string(),
            namespace: self.namespace.to_string(),
        }
    }
}

impl fmt::Display for ObjectKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.namespace.is_empty() {
            write!(f, "{}/", self.namespace)?;
        }
        f.write_str(&self.name)
    }
}

/// Whether this is one of dns-api's finalizers that no controller here would take off.
pub fn is_inherited(finalizer: &str) -> bool {
    matches!(
        finalizer.split_once("dns.appthrust.io/"),
        Some(("" | "route53." | "cloudflare.", "zoneunit-finalizer"))
            | Some(("route53." | "cloudflare.", "recordset-finalizer"))
    )
}

impl Meta {
    pub fn key(&self) -> ObjectKey {
        ObjectKey {
            namespace: self.namespace.clone(),
            name: self.name.clone(),
        }
    }

    /// What a reference in this object points to.
    pub fn resolve(&self, reference: &ObjectRef) -> ObjectKey {
        let namespace = match reference.namespace.as_str() {
            "" => self.namespace.clone(),
            other => crate::shared::text(other),
        };
        ObjectKey {
            namespace,
            name: crate::shared::text(&reference.name),
        }
    }

    pub fn is_deleting(&self) -> bool {
        self.deletion_timestamp.is_some()
    }

    pub fn has_finalizer(&self, name: &str) -> bool {
        self.finalizers.iter().any(|finalizer| finalizer == name)
    }

    pub fn annotation(&self, name: &str) -> Option<&str> {
        self.annotations.get(name).map(String::as_str)
    }

    /// Whether both are the same object with the same spec.
    pub fn same_generation(&self, other: &Self) -> bool {
        self.uid == other.uid && self.generation == other.generation
    }

    /// The metadata that an update must send back so as not to lose it.
    pub fn editable(&self) -> Json {
        json!({"labels": self.labels, "annotations": self.annotations, "finalizers": self.finalizers})
    }

    /// Sorts older objects first, then by namespace and name.
    pub fn seniority(&self) -> (Option<Time>, ObjectKey) {
        (self.creation_timestamp.clone(), self.key())
    }

    /// The object as a Provider's expressions see it. The webhook and the controllers both come
    /// through here, so an expression cannot tell them apart.
    pub fn document(&self, kind: &str, spec: &impl Serialize) -> Json {
        let mut metadata = json!({"name": self.name, "namespace": self.namespace});
        for (field, map) in [("labels", &self.labels), ("annotations", &self.annotations)] {
            if !map.is_empty() {
                metadata[field] = json!(map);
            }
        }
        let mut document =
            json!({"apiVersion": format!("{GROUP}/{VERSION}"), "kind": kind, "spec": spec});
        document["metadata"] = metadata;
        document
    }
}

fn number_in_text<'de, D: Deserializer<'de>>(input: D) -> Result<u64, D::Error> {
    match String::deserialize(input)?.as_str() {
        "" => Ok(0),
        text => text.parse().map_err(serde::de::Error::custom),
    }
}

fn without_last_applied<'de, D: Deserializer<'de>>(input: D) -> Result<Labels, D::Error> {
    let all = Labels::deserialize(input)?.into_iter();
    Ok(all
        .filter(|(name, _)| name != "kubectl.kubernetes.io/last-applied-configuration")
        .collect())
}
