//! A rehearsal: the real engine, on a copy of the cluster and on providers that only pretend.
//!
//! The engine does not know. It is given no way to write but [`cluster`] and the providers' stage.

mod cluster;
mod flags;
pub mod objects;
pub mod target;

use std::sync::Arc;
use std::time::Duration;

use kube::Client;
use serde_json::Value as Json;
use tokio::time::{Instant, timeout_at};
use zonewarden_providers::Provider;
use zonewarden_providers::rehearsal::Stage;
use zonewarden_rules::object::Unit;
use zonewarden_rules::preview::{Findings, Plan};
use zonewarden_rules::zone::external::Tenure;
use zonewarden_sources::Sources;

use crate::mandate::Mandate;
use crate::rest::{NO_DRIFT_CHECKS, Unfinished};
use crate::{Caches, Crashed, Settings, engine};
use cluster::Replica;

pub struct Rehearsal<'a> {
    /// Only ever read from.
    pub client: &'a Client,
    pub settings: &'a Settings,
    /// Only ever read from.
    pub providers: &'a [Arc<dyn Provider>],
    pub sources: Sources,
    /// Taken as applied. They are not put to admission.
    pub manifests: &'a [Json],
    /// How long it may take.
    pub limit: Duration,
}

impl Rehearsal<'_> {
    /// What the controllers would do if they were started now.
    pub async fn plan(self) -> Result<Plan, Unfinished> {
        let (limit, deadline) = (self.limit, Instant::now() + self.limit);
        let settings = Settings {
            interval: NO_DRIFT_CHECKS,
            ..self.settings.clone()
        };
        let replica = Replica::new(self.client.clone());
        let client = replica.client();
        let stages: Vec<Stage> = self.providers.iter().map(|_| Stage::default()).collect();
        let cast = stages.iter().zip(self.providers);
        let providers = cast.map(|(stage, real)| stage.wrap(real.clone())).collect();
        let caches = Caches::new(&client, &settings, providers, self.sources)
            .map_err(|error| Unfinished::Failed(error.to_string()))?;
        let caches = Arc::new(caches);

        let copied = async {
            let home = &settings.namespace;
            replica.load(caches.own_kinds(home), home).await?;
            for manifest in self.manifests {
                replica.put(manifest.clone()).await?;
            }
            Ok(())
        };
        let late = |waiting| Unfinished::Late { waiting, limit };
        timeout_at(deadline, copied)
            .await
            .map_err(|_| late("the cluster's objects".into()))?
            .map_err(Unfinished::Failed)?;

        let pass = async {
            let filled = timeout_at(deadline, caches.catch_up(None)).await;
            filled.map_err(|_| late("the caches".into()))?;
            let (former_units, former_entries) = (caches.units.all(), caches.entries.all());
            let other_provider = flags::other_provider(&caches.zones.all(), &settings);
            let mandate = Mandate::until(deadline + NO_DRIFT_CHECKS);
            let (engine, work) = engine::start(client, caches.clone(), settings.clone(), mandate);
            tokio::pin!(work);
            let unreadable = tokio::select! {
                rest = engine.come_to_rest(deadline) => rest.map_err(late)?,
                () = &mut work => return Err(Crashed.into()),
            };
            let other_sources = engine.surveys.latest().and_then(|survey| {
                flags::other_sources(
                    &former_units,
                    &former_entries,
                    survey.fingerprint.as_deref(),
                )
            });
            // A Zone that was deleted is no longer among the units.
            let units = caches.units.all().into_iter().chain(former_units);
            let effects = |unit: Arc<Unit>| {
                let stage = &stages[caches.controller(&unit.spec.controller_name)?];
                let effects = stage.take(&Tenure::of(&unit).binding?)?;
                Some((unit, effects))
            };
            let mut findings = Findings {
                effects: units.filter_map(effects).collect(),
                former_entries: Some(former_entries),
                ..engine.findings(unreadable)
            };
            findings
                .notices
                .extend(other_provider.into_iter().chain(other_sources));
            Ok(findings.plan())
        };
        tokio::select! {
            plan = pass => plan,
            () = caches.watch() => Err(Crashed.into()),
        }
    }
}
