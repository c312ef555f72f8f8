//! Objects as they come from the API server, parsed no further than their name.
//!
//! Each is then read on its own, so that one unreadable object cannot fail a whole list.

use std::borrow::Cow;

use kube::Resource;
use kube::core::{ApiResource, DynamicResourceScope, ObjectMeta};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use zonewarden_rules::object::ObjectKey;

#[derive(Clone, Debug)]
pub struct Raw {
    metadata: ObjectMeta,
    json: Box<RawValue>,
}

impl Raw {
    pub fn json(&self) -> &str {
        self.json.get()
    }

    pub fn key(&self) -> ObjectKey {
        let text = |field: &Option<String>| field.as_deref().unwrap_or("").into();
        ObjectKey {
            namespace: text(&self.metadata.namespace),
            name: text(&self.metadata.name),
        }
    }

    pub fn uid(&self) -> &str {
        self.metadata.uid.as_deref().unwrap_or("")
    }

    pub fn version(&self) -> u64 {
        self.metadata
            .resource_version
            .as_deref()
            .and_then(|text| text.parse().ok())
            .unwrap_or(0)
    }
}

impl<'de> Deserialize<'de> for Raw {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        #[derive(Default, Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Names {
            namespace: Option<String>,
            name: Option<String>,
            uid: Option<String>,
            resource_version: Option<String>,
        }
        #[derive(Deserialize)]
        struct Head {
            #[serde(default)]
            metadata: Names,
        }
        let json = Box::<RawValue>::deserialize(input)?;
        let head: Head = serde_json::from_str(json.get()).map_err(serde::de::Error::custom)?;
        let Names {
            namespace,
            name,
            uid,
            resource_version,
        } = head.metadata;
        Ok(Self {
            metadata: ObjectMeta {
                namespace,
                name,
                uid,
                resource_version,
                ..ObjectMeta::default()
            },
            json,
        })
    }
}

impl Resource for Raw {
    type DynamicType = ApiResource;
    type Scope = DynamicResourceScope;

    fn kind(resource: &ApiResource) -> Cow<'_, str> {
        (&resource.kind).into()
    }

    fn group(resource: &ApiResource) -> Cow<'_, str> {
        (&resource.group).into()
    }

    fn version(resource: &ApiResource) -> Cow<'_, str> {
        (&resource.version).into()
    }

    fn plural(resource: &ApiResource) -> Cow<'_, str> {
        (&resource.plural).into()
    }

    fn meta(&self) -> &ObjectMeta {
        &self.metadata
    }

    fn meta_mut(&mut self) -> &mut ObjectMeta {
        &mut self.metadata
    }
}
