//! One pass with real writes: takes the Lease, works until nothing is left to do, and hands it back.

use std::sync::Arc;
use std::time::Duration;

use k8s_openapi::api::core::v1::Namespace;
use kube::{Api, Client};
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};
use zonewarden_rules::preview::Plan;

use crate::engine::Engine;
use crate::rest::{NO_DRIFT_CHECKS, Unfinished, probe};
use crate::store::{Error, timed};
use crate::{Caches, Settings, election};

/// Gives what is held, refused or has failed. The changes that were made are in the log.
pub async fn once(
    client: Client,
    caches: Arc<Caches>,
    settings: Settings,
    limit: Duration,
    stop: impl Future<Output = ()>,
) -> Result<Plan, Unfinished> {
    let settings = Settings {
        interval: NO_DRIFT_CHECKS,
        ..settings
    };
    let deadline = Instant::now() + limit;
    tokio::pin!(stop);
    tokio::select! {
        checked = check_installed(&client, &caches, &settings.namespace) => checked?,
        () = &mut stop => return Err(Unfinished::Stopped),
    }
    let (leading, mut terms) = watch::channel(None::<Arc<Engine>>);
    let late = |waiting| Unfinished::Late { waiting, limit };
    let pass = async {
        let engine = tokio::select! {
            Ok(term) = terms.wait_for(Option::is_some) => term.clone(),
            why = election::rival(&client, &settings) => return Err(Unfinished::Failed(why)),
            () = sleep_until(deadline) => None,
        };
        let engine = engine.ok_or_else(|| late("the caches and the Lease".into()))?;
        tokio::select! {
            rest = engine.come_to_rest(deadline) => Ok(engine.findings(rest.map_err(late)?).plan()),
            _ = terms.changed() => Err(Unfinished::Failed("the Lease could not be renewed".into())),
        }
    };
    let mut outcome = Err(Unfinished::Stopped);
    let done = async {
        tokio::select! {
            result = pass => outcome = result,
            () = stop => {}
        }
    };
    let tell = |engine| drop(leading.send_replace(engine));
    tokio::select! {
        led = election::lead(client.clone(), caches.clone(), settings.clone(), done, tell) => led?,
        () = caches.watch() => return Err(crate::Crashed.into()),
    }
    outcome
}

/// A controller waits for what is missing to be installed. A single pass says so and ends.
async fn check_installed(client: &Client, caches: &Caches, home: &str) -> Result<(), Unfinished> {
    for (resource, namespace) in caches.own_kinds(home) {
        let (plural, group) = (&resource.plural, &resource.group);
        probe(client, resource, namespace).await.map_err(|error| {
            Unfinished::Failed(match error {
                Error::NotFound(_) => format!(
                    "the CRD {plural}.{group} is not installed; `zonewarden crds` prints it"
                ),
                error => format!("cannot list {plural}: {error}"),
            })
        })?;
    }
    let namespaces: Api<Namespace> = Api::all(client.clone());
    let found = timed(namespaces.get_metadata(home)).await;
    found
        .map(drop)
        .map_err(|error| Unfinished::Failed(format!("cannot use the namespace {home}: {error}")))
}
