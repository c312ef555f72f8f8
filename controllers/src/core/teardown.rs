//! Tells a deletion that someone ordered from one that comes of removing Zonewarden.
//!
//! Deleting a CRD or a namespace deletes what is in it in the ordinary way. So before a deletion
//! reaches DNS, the kind's CRD and the controller's namespace are read live.

use std::collections::HashMap;

use k8s_openapi::api::core::v1::Namespace;
use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::Api;
use kube::core::{ApiResource, PartialObjectMeta};
use tokio::sync::Mutex;
use tokio::time::Instant;

use crate::engine::Engine;
use crate::store::{Error, timed};

/// For each CRD, the last answer and when it was asked for.
#[derive(Default)]
pub struct Teardown(Mutex<HashMap<String, (Instant, bool)>>);

impl Engine {
    /// Call it after seeing the deletion. Callers that wait together share one reading.
    pub async fn is_tearing_down(&self, resource: &ApiResource) -> Result<bool, Error> {
        let crd = format!("{}.{}", resource.plural, resource.group);
        let seen = Instant::now();
        let mut answers = self.teardown.0.lock().await;
        if let Some((_, answer)) = answers.get(&crd).filter(|(asked, _)| *asked > seen) {
            return Ok(*answer);
        }
        let asked = Instant::now();
        let crds: Api<CustomResourceDefinition> = Api::all(self.client.clone());
        let (definition, home_is_going) =
            tokio::try_join!(timed(crds.get_metadata_opt(&crd)), self.is_home_going())?;
        let answer = is_going(definition) || home_is_going;
        answers.insert(crd, (asked, answer));
        Ok(answer)
    }

    /// Whether the controller's own namespace is being deleted.
    pub async fn is_home_going(&self) -> Result<bool, Error> {
        let namespaces: Api<Namespace> = Api::all(self.client.clone());
        timed(namespaces.get_metadata_opt(&self.settings.namespace))
            .await
            .map(is_going)
    }
}

fn is_going<K>(object: Option<PartialObjectMeta<K>>) -> bool {
    object.is_none_or(|object| object.metadata.deletion_timestamp.is_some())
}
