//! The fingerprint: all that decides which objects sources see, besides the objects themselves.
//!
//! It covers the cluster, the release, the flags and each CRD's UID. An object that is missing
//! under another fingerprint may never have been deleted.

use std::sync::Arc;

use k8s_openapi::apiextensions_apiserver::pkg::apis::apiextensions::v1::CustomResourceDefinition;
use kube::Api;
use parking_lot::Mutex;
use tokio::time::Instant;
use zonewarden_rules::admission::World;
use zonewarden_rules::digest;
use zonewarden_sources::Resource;

use crate::engine::Engine;
use crate::queue::{Job, Lane};
use crate::store::{Error, timed};

#[derive(Debug, Eq, PartialEq)]
pub struct Survey {
    /// Absent if no source is switched on.
    pub fingerprint: Option<String>,
    /// For each kind, whether its objects are going or gone with it.
    pub lost: Vec<bool>,
}

#[derive(Default)]
pub struct Surveys {
    latest: Mutex<Option<Arc<Survey>>>,
    /// When the latest was begun. Held while one is made.
    begun: tokio::sync::Mutex<Option<Instant>>,
}

impl Surveys {
    pub fn latest(&self) -> Option<Arc<Survey>> {
        self.latest.lock().clone()
    }
}

impl Engine {
    /// Brings the survey up to now. Callers that wait together share one reading.
    pub async fn survey(&self) -> Result<(), Error> {
        let asked = Instant::now();
        let mut begun = self.surveys.begun.lock().await;
        if begun.is_some_and(|begun| begun > asked) {
            return Ok(());
        }
        let start = Instant::now();
        let sources = &self.caches.sources.sources;
        let mut incarnations = Vec::new();
        for resource in sources.resources() {
            incarnations.push(self.incarnation(resource).await?);
        }
        let leaving = !incarnations.is_empty() && self.is_home_going().await?;
        let lost = incarnations
            .iter()
            .map(|incarnation| leaving || incarnation.is_none())
            .collect();
        let cluster = self
            .caches
            .namespace("kube-system")
            .map(|namespace| namespace.metadata.uid.clone());
        incarnations.sort();
        let parts = serde_json::json!([
            cluster,
            env!("CARGO_PKG_VERSION"),
            self.settings.policy.to_string(),
            sources.settings(),
            incarnations
        ]);
        let survey = Arc::new(Survey {
            fingerprint: (!incarnations.is_empty()).then(|| digest(&parts.to_string(), 16)),
            lost,
        });
        *begun = Some(start);
        if self
            .surveys
            .latest
            .lock()
            .replace(survey.clone())
            .is_some_and(|former| former != survey)
        {
            self.revisit_zones();
        }
        Ok(())
    }

    /// What tells this kind from an earlier one of its name, if it is here to stay.
    async fn incarnation(&self, resource: &Resource) -> Result<Option<String>, Error> {
        if resource.built_in || resource.source.is_none() {
            return Ok(Some(String::new()));
        }
        let crds: Api<CustomResourceDefinition> = Api::all(self.client.clone());
        Ok(
            match timed(crds.get_metadata_opt(&format!("{}.{}", resource.plural, resource.group)))
                .await?
            {
                Some(crd) => crd
                    .metadata
                    .uid
                    .filter(|_| crd.metadata.deletion_timestamp.is_none()),
                None => self
                    .caches
                    .sources
                    .discover(resource)
                    .await?
                    .map(|_| String::new()),
            },
        )
    }

    pub(super) fn revisit_zones(&self) {
        self.caches
            .zones
            .all()
            .iter()
            .for_each(|zone| self.queue.push(Job::Zone(zone.metadata.key()), Lane::Claim));
    }
}
