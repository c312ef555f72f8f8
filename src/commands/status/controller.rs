//! Finds the controller's namespace, and whether it is running there.

use std::time::Duration;

use anyhow::Result;
use k8s_openapi::api::admissionregistration::v1::ValidatingWebhookConfiguration;
use k8s_openapi::api::coordination::v1::Lease;
use k8s_openapi::jiff::Timestamp;
use kube::ResourceExt;
use kube::api::ListParams;
use zonewarden_controllers::LEASE_NAME;
use zonewarden_rules::diagnosis::{Controller, Sight};
use zonewarden_rules::object::ObjectKey;

use crate::commands::cluster::{Cluster, resource};

/// Longer than a leader takes to renew its Lease, or a successor to take one that was given up.
const SECOND_LOOK: Duration = Duration::from_secs(3);

/// The controller, and the namespace of its ledger.
pub async fn find(cluster: &Cluster) -> Result<(Controller, Option<String>)> {
    let home = webhook_namespace(cluster).await?;
    let lease = match lease(cluster, home.as_deref()).await? {
        Sight::Seen(lease) => lease,
        Sight::Absent => return Ok((Controller::Stopped("it has no Lease".into()), home)),
        Sight::Hidden => {
            cluster.note_gap("the controller's Lease".into());
            return Ok((Controller::Hidden, home));
        }
    };
    let home = lease.namespace().unwrap_or_default();
    let mut controller = Controller::of(&lease, Timestamp::now());
    if matches!(controller, Controller::Stopped(_)) {
        tokio::time::sleep(SECOND_LOOK).await;
        let later = lease_in(cluster, &home).await?;
        let spec = later.seen().and_then(|later| later.spec.as_ref());
        if spec.is_some_and(|it| it.holder_identity.is_some() && Some(it) != lease.spec.as_ref()) {
            controller = Controller::Running(home.clone());
        }
    }
    Ok((controller, Some(home)))
}

/// Only the namespace, which takes no second look.
pub async fn home(cluster: &Cluster) -> Result<Option<String>> {
    match webhook_namespace(cluster).await? {
        None => Ok(lease(cluster, None)
            .await?
            .seen()
            .and_then(Lease::namespace)),
        found => Ok(found),
    }
}

/// This comes first, because a tenant can make a Lease of any name.
async fn webhook_namespace(cluster: &Cluster) -> Result<Option<String>> {
    let kind = resource::<ValidatingWebhookConfiguration>();
    let found: Sight<ValidatingWebhookConfiguration> =
        cluster.get(&kind, &ObjectKey::global("zonewarden")).await?;
    let webhook = found.seen().and_then(|it| it.webhooks.as_ref()?.first());
    let service = webhook.and_then(|it| it.client_config.service.as_ref());
    Ok(service.map(|service| service.namespace.clone()))
}

async fn lease_in(cluster: &Cluster, namespace: &str) -> Result<Sight<Lease>> {
    let key = ObjectKey::new(namespace, LEASE_NAME);
    cluster.get(&resource::<Lease>(), &key).await
}

async fn lease(cluster: &Cluster, home: Option<&str>) -> Result<Sight<Lease>> {
    if let Some(home) = home {
        return lease_in(cluster, home).await;
    }
    let (kind, mut all) = (resource::<Lease>(), Vec::<Lease>::new());
    let named = ListParams::default().fields(&format!("metadata.name={LEASE_NAME}"));
    if cluster
        .try_list(&kind, None, &named, |it| all.push(it))
        .await?
    {
        let renewed = |lease: &Lease| lease.spec.as_ref().and_then(|it| it.renew_time.clone());
        let latest = all.into_iter().max_by_key(renewed);
        return Ok(latest.map_or(Sight::Absent, Sight::Seen));
    }
    Ok(match lease_in(cluster, &cluster.namespace).await? {
        Sight::Absent => Sight::Hidden,
        other => other,
    })
}
