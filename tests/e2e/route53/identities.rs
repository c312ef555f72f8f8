//! Route53Identity: the chain of roles, the account check, and credentials that expire.

use std::time::Duration;

use anyhow::Result;
use serde_json::{Value, json};
use tokio::time::sleep;
use zonewarden_rig::{AWS_SECRET_KEY, Manifest, namespace, route53::FakeRoute53};

use super::world::World;
use crate::world::assert_mentions;

#[tokio::test]
async fn roles_are_assumed_in_order_and_must_end_in_the_named_account() -> Result<()> {
    let w = World::without_zone("chain", json!({})).await?;
    let hub = w.stack.fake.new_account();
    let first = json!({"roleARN": hub.add_role("hub", FakeRoute53::HOME, None)});
    let second = json!({"roleARN": w.aws.add_role("dns", &hub.id, Some("agreed"))});
    let through = |chain: &[&Value]| {
        w.aws
            .identity(&w.site)
            .with_spec(json!({"assumeRoleChain": chain}))
    };

    let message = w
        .fails(&through(&[]), "Ready=False/AccountMismatch")
        .await?;
    assert_mentions(&message, &[FakeRoute53::HOME, &w.aws.id]);
    w.fails(&w.site.zone(), "Programmed=False/ProviderIdentityNotReady")
        .await?;
    let message = w
        .fails(&through(&[&first, &second]), "Ready=False/AssumeRoleFailed")
        .await?;
    assert_mentions(&message, &["role/dns", "externalID"]);
    assert_eq!(w.stack.fake.home().zones_of(&w.site.domain), [""; 0]);

    let second = second.with(json!({"externalID": "agreed", "sessionName": "team-a"}));
    w.kube.apply(&through(&[&first, &second])).await?;
    let identity = w.kube.wait_for(&through(&[]), "Ready=True").await?;
    assert_eq!(identity.text("/status/account/id"), w.aws.id);
    w.kube.programmed(&w.site.zone()).await?;
    assert_eq!(w.zones().len(), 1);
    let last = w.aws.calls_of("AssumeRole").pop().unwrap();
    assert_eq!(last.input["RoleSessionName"], "team-a");
    assert!(!w.log().contains(AWS_SECRET_KEY));
    Ok(())
}

#[tokio::test]
async fn credentials_are_renewed_before_they_expire() -> Result<()> {
    const LIFE: Duration = Duration::from_secs(3);
    let w = World::without_zone("renewal", json!({})).await?;
    w.aws.set_session_life(LIFE);
    // The edit starts a new session, which is a short one.
    let identity = w
        .aws
        .identity(&w.site)
        .with_spec(json!({"region": "us-west-2"}));
    w.kube.apply(&identity).await?;
    w.kube.wait_for(&identity, "Ready=True").await?;
    let w = w.create_zone().await?;

    let mut zone = w.kube.watch(&w.site.zone()).await?;
    sleep(LIFE).await;
    w.publish(&w.site.a("app", "192.0.2.1")).await?;
    assert_eq!(w.sets_at("app")?, [w.set("app", "A", &["192.0.2.1"])]);

    w.kube
        .patch(
            &w.site.zone(),
            json!({"metadata": {"labels": {"end": "here"}}}),
        )
        .await?;
    let versions = zone
        .until(|zone| zone["metadata"]["labels"]["end"] == "here")
        .await?;
    assert_eq!(
        versions.len(),
        1,
        "the Zone's status changed: {:#}",
        json!(versions)
    );
    Ok(())
}

#[tokio::test]
async fn an_endpoint_that_refuses_connections_shows_on_the_identity() -> Result<()> {
    // That is the endpoint of every Zonewarden that the rig has given no other.
    let w = crate::world::World::named("r53-dead-end").empty().await?;
    let identity = w.site.route53_identity(FakeRoute53::HOME);
    w.kube.create(&namespace(&w.site.namespace)).await?;
    w.kube.create(&identity).await?;
    let live = w
        .kube
        .wait_for(&identity, "Ready=False/ProviderUnavailable")
        .await?;
    assert_mentions(&live["status"].to_string(), &["refuses connections"]);
    Ok(())
}
