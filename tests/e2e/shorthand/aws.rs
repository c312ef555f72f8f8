//! `--provider=aws`, on the Route 53 fake.

use anyhow::{Result, ensure};
use zonewarden_rig::route53::{FakeRoute53, Fault, Route53Account};
use zonewarden_rig::{Manifest, eventually, ingress};

use super::{logs, restart, serve, start, zones_are};
use crate::sources::objects::behind;

const LIST: &str = "ListHostedZones";
const CHANGE: &str = "ChangeResourceRecordSets";

fn address(aws: &Route53Account, zone: &str, host: &str) -> Result<String> {
    let sets = aws.sets_at(zone, host)?;
    let set = sets.iter().find(|set| set["Type"] == "A");
    Ok(set
        .map_or("", |set| set.text("/ResourceRecords/0/Value"))
        .into())
}

async fn will_have(aws: &Route53Account, zone: &str, host: &str, wanted: &str) -> Result<()> {
    eventually(&format!("{host} in {zone}"), async || {
        let found = address(aws, zone, host)?;
        ensure!(found == wanted, "{found:?}");
        Ok(())
    })
    .await
}

async fn more_calls(aws: &Route53Account, action: &str, more: usize) -> Result<()> {
    let before = aws.count(action);
    eventually(action, async || {
        ensure!(aws.count(action) >= before + more, "too few calls");
        Ok(())
    })
    .await
}

#[tokio::test]
async fn the_accounts_zones_are_found_filtered_and_followed() -> Result<()> {
    let fake = FakeRoute53::start()?;
    let aws = fake.new_account();
    let role = aws.add_role("dns", FakeRoute53::HOME, Some("shibboleth"));
    let public = aws.create_zone("one.test");
    let private = aws.create_private_zone("one.test");
    let child = aws.create_zone("sub.one.test");
    // They fill more than a page.
    for n in 0..110 {
        aws.create_zone(&format!("other-{n}.test"));
    }
    let variables = [
        ("AWS_ENDPOINT_URL", &*fake.url()),
        ("EXTERNAL_DNS_PROVIDER", "aws"),
        ("EXTERNAL_DNS_AWS_ASSUME_ROLE", &role),
        ("EXTERNAL_DNS_AWS_ASSUME_ROLE_EXTERNAL_ID", "shibboleth"),
        ("EXTERNAL_DNS_PROVIDER_RATE_PERCENT", "100"),
    ];
    let wide = ["--domain-filter=one.test", "--domain-filter=late.test"];
    let w = start("flags-aws", &wide, &variables).await?;
    let all = ["one.test", "one.test", "sub.one.test"];
    zones_are(&w, &all).await?;
    let hosts = ["a.one.test", "a.sub.one.test", "a.late.test"];
    serve(&w, "app", &hosts, "192.0.2.1").await?;
    will_have(&aws, &public, "a.one.test", "192.0.2.1").await?;
    will_have(&aws, &private, "a.one.test", "192.0.2.1").await?;
    will_have(&aws, &child, "a.sub.one.test", "192.0.2.1").await?;
    assert_eq!(address(&aws, &public, "a.sub.one.test")?, "");

    // A listing that breaks off changes nothing, and a later one finds the new zone.
    aws.inject(LIST, Fault::Spare, 1);
    aws.inject(LIST, Fault::Deny, usize::MAX);
    logs(&w, "cannot list the zones").await?;
    zones_are(&w, &all).await?;
    let late = aws.create_zone("late.test");
    aws.heal();
    will_have(&aws, &late, "a.late.test", "192.0.2.1").await?;

    // At rest and through a restart, nothing is written.
    more_calls(&aws, LIST, 4).await?;
    let writes = || -> Result<_> {
        let mut all = w.cluster().zonewarden_writes()?;
        // Each start registers the webhook anew.
        all.retain(|write| !write.resource.contains("webhook"));
        Ok((all, aws.count(CHANGE)))
    };
    let before = writes()?;
    restart(&w, &wide).await?;
    more_calls(&aws, LIST, 4).await?;
    assert_eq!(writes()?, before);

    aws.set_tag(&public, "team", "dns")?;
    aws.set_tag(&private, "team", "dns")?;
    aws.set_tag(&child, "team", "shop")?;
    restart(
        &w,
        &[
            wide[0],
            "--aws-zone-type=public",
            "--aws-zone-tags=team=dns",
        ],
    )
    .await?;
    zones_are(
        &w,
        &["late.test!", "one.test", "one.test!", "sub.one.test!"],
    )
    .await?;
    serve(&w, "app", &hosts, "192.0.2.2").await?;
    will_have(&aws, &public, "a.one.test", "192.0.2.2").await?;
    assert_eq!(address(&aws, &private, "a.one.test")?, "192.0.2.1");
    assert_eq!(address(&aws, &late, "a.late.test")?, "192.0.2.1");

    let by_id = format!("--zone-id-filter=/hostedzone/{private}");
    restart(
        &w,
        &[
            &by_id,
            "--domain-filter=a.one.test",
            "--aws-zone-match-parent",
        ],
    )
    .await?;
    will_have(&aws, &private, "a.one.test", "192.0.2.2").await?;
    zones_are(
        &w,
        &["late.test!", "one.test", "one.test!", "sub.one.test!"],
    )
    .await?;
    assert_eq!(address(&aws, &child, "a.sub.one.test")?, "192.0.2.1");
    assert_eq!(aws.count("CreateHostedZone"), 0);
    Ok(())
}

#[tokio::test]
async fn a_change_too_large_for_one_request_parts_no_set_from_its_marker() -> Result<()> {
    let fake = FakeRoute53::start()?;
    let aws = fake.new_account();
    let role = aws.add_role("dns", FakeRoute53::HOME, None);
    let zone = aws.create_zone("pools.test");
    let flags = ["--provider=aws", "--aws-assume-role", &role];
    let w = start("pools", &flags, &[("AWS_ENDPOINT_URL", &fake.url())]).await?;
    zones_are(&w, &["pools.test"]).await?;
    let will_count = async |sets: usize| {
        eventually("the sets", async || {
            ensure!(aws.sets(&zone)?.len() == 2 + sets, "there are others");
            Ok(())
        })
        .await
    };

    let hosts: Vec<_> = (0..90).map(|n| format!("pool{n}.pools.test")).collect();
    let nodes: Vec<_> = (0..40).map(|n| format!("192.0.2.{n}")).collect();
    let nodes: Vec<_> = nodes.iter().map(String::as_str).collect();
    let pools = behind(&nodes, &ingress("default", "pools", &hosts));
    w.kube.put(&pools).await?;
    will_count(2 * hosts.len()).await?;
    w.kube.delete(&pools).await?;
    will_count(0).await?;

    for call in aws.calls_of(CHANGE) {
        assert_eq!(call.error, None);
        let request = call.input.to_string();
        for host in &hosts {
            let [set, marker] =
                ["\"", "\"a-"].map(|lead| request.contains(&format!("{lead}{host}")));
            assert_eq!(set, marker, "{host} in {request}");
        }
    }
    Ok(())
}
