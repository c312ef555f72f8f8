//! Checks at start that the account may do what the controllers will need to, so that a missing
//! permission shows in the log and in `/readyz`, and not at the first change that needs it.

use std::time::Duration;

use futures::future::join_all;
use k8s_openapi::api::authorization::v1::{
    ResourceAttributes, SelfSubjectAccessReview, SelfSubjectAccessReviewSpec,
};
use kube::api::PostParams;
use kube::{Api, Client};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};
use zonewarden_controllers::Permission;

/// Each takes a connection, which then stays open.
const AT_ONCE: usize = 4;

/// Asks until everything is granted, and publishes what is missing.
pub async fn verify(
    client: Client,
    mut missing: Vec<Permission>,
    readiness: watch::Sender<Result<(), String>>,
) {
    let reviews: Api<SelfSubjectAccessReview> = Api::all(client);
    loop {
        let mut answers = Vec::new();
        for some in missing.chunks(AT_ONCE) {
            answers.extend(join_all(some.iter().map(|it| is_granted(&reviews, it))).await);
            // An API server that does not answer would otherwise be waited for many times.
            if answers.iter().any(Result::is_err) {
                break;
            }
        }
        let failure = answers.iter().find_map(|answer| answer.clone().err());
        let mut granted = answers.into_iter().map(|answer| answer == Ok(true));
        missing.retain(|_| granted.next() != Some(true));
        if missing.is_empty() {
            readiness.send_modify(|state| *state = Ok(()));
            return;
        }
        let why = match failure {
            Some(error) => format!("cannot check this account's permissions: {error}"),
            None => format!(
                "this account lacks the permission to {}",
                zonewarden_rules::list(&missing)
            ),
        };
        tracing::warn!("{why}");
        readiness.send_modify(|state| *state = Err(why));
        sleep(Duration::from_secs(2)).await;
    }
}

async fn is_granted(
    reviews: &Api<SelfSubjectAccessReview>,
    permission: &Permission,
) -> Result<bool, String> {
    let (resource, subresource) = permission
        .resource
        .split_once('/')
        .unwrap_or((&permission.resource, ""));
    let attributes = ResourceAttributes {
        verb: Some(permission.verb.into()),
        group: Some(permission.group.clone()),
        resource: Some(resource.into()),
        subresource: Some(subresource.into()),
        namespace: permission.namespace.clone(),
        name: permission.name.clone(),
        ..ResourceAttributes::default()
    };
    let spec = SelfSubjectAccessReviewSpec {
        resource_attributes: Some(attributes),
        ..SelfSubjectAccessReviewSpec::default()
    };
    let review = SelfSubjectAccessReview {
        spec,
        ..SelfSubjectAccessReview::default()
    };
    let reply = timeout(
        Duration::from_secs(10),
        reviews.create(&PostParams::default(), &review),
    )
    .await;
    let reply = reply
        .map_err(|_| "the API server did not answer in time")?
        .map_err(|error| error.to_string())?;
    Ok(reply.status.is_some_and(|status| status.allowed))
}
