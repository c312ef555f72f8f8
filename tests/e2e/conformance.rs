//! The conformance suite on every built-in provider, compared with what that provider really holds.
//!
//! A whole run gets a cluster of its own, because its Events could crowd out those of other tests.

mod command;
mod impostors;
mod libdns;
mod views;
mod webhook_provider;

use std::{future::pending, time::Duration};

use anyhow::Result;
use serde_json::{Value, json};
use zonewarden_conformance::{Options, Outside, Report, Suite};
use zonewarden_rig::{
    API_VERSION, Knot, Kube, Manifest, Moto, Site,
    cloudflare::{Cloudflare, Plan, TokenKind},
    namespace, object,
};

use crate::{route53, world::World};
use views::{CloudflareView, FakeRoute53View, MotoView, ServerView};

/// So that a case cannot drop out of the suite unnoticed.
const CASES: usize = 41;

/// A zone in use: mail, a site, and a wildcard that answers for any name that the suite deletes.
const IN_USE: &str = "@ MX 10 mail.example.org.
www A 203.0.113.1
* TXT catch-all";

fn options(site: &Site) -> Options {
    Options {
        class: format!("{}/{}", site.namespace, site.class().name()),
        domain: site.domain.clone(),
        zone_adoption: None,
        only: Vec::new(),
        apex: true,
        matching: false,
        timeout: Duration::from_secs(120),
    }
}

async fn install(kube: &Kube, site: &Site, platform: &[Value]) -> Result<()> {
    for manifest in platform {
        kube.create(manifest).await?;
    }
    let class = site.class();
    kube.wait_for(&class, "Accepted=True").await.map(drop)
}

async fn run(
    kube: &Kube,
    site: &Site,
    options: Options,
    outside: Option<&dyn Outside>,
) -> Result<Report> {
    let suite = Suite::prepare(kube.client(), options).await?;
    let report = suite.run(outside, pending::<()>()).await;
    println!("{report}");
    assert_eq!(objects_left(kube, site).await?, [""; 0]);
    Ok(report)
}

async fn objects_left(kube: &Kube, site: &Site) -> Result<Vec<String>> {
    let kind = |kind| object(API_VERSION, kind, &site.namespace, "");
    let any_zone = json!({"metadata": {"labels": {"dns.appthrust.io/zone-name": null}}});
    let mut names = Vec::new();
    for like in [
        kind("Zone"),
        kind("RecordSet"),
        site.ledger().with(any_zone),
    ] {
        let found = kube.list(&like).await?;
        names.extend(found.iter().map(|object| object.name().to_owned()));
    }
    Ok(names)
}

#[track_caller]
fn assert_conforms(report: &Report, cases: usize, not_applicable: &[&str]) {
    assert_eq!(report.exit_code(), 0, "{report}");
    assert_eq!(report.not_applicable(), not_applicable);
    assert_eq!(report.passed().len() + not_applicable.len(), cases);
}

#[tokio::test]
async fn bind_conforms() -> Result<()> {
    let setup = World::named("conformance-bind").private().foreign(IN_USE);
    let w = setup.without_zone().await?;
    let before = w.bind.dump(&w.site.domain).await?;
    let view = ServerView::new(w.bind.address(), || w.bind.changes_logged());

    let report = run(&w.kube, &w.site, options(&w.site), Some(&view)).await?;

    assert_conforms(&report, CASES, &[]);
    assert_eq!(w.bind.dump(&w.site.domain).await?, before);
    Ok(())
}

#[tokio::test]
async fn knot_conforms() -> Result<()> {
    let w = World::named("conformance-knot").private().empty().await?;
    let (site, knot) = (&w.site, Knot::start(&w.site.domain, IN_USE).await?);
    let platform = [
        namespace(&site.namespace),
        site.tsig_secret(knot.key()),
        site.rfc2136_identity(knot.address(), knot.key()),
        site.class(),
    ];
    install(&w.kube, &w.site, &platform).await?;
    let before = knot.dump(&site.domain).await?;
    let view = ServerView::new(knot.address(), || knot.updates_logged());

    let report = run(&w.kube, &w.site, options(site), Some(&view)).await?;

    assert_conforms(&report, CASES, &[]);
    assert_eq!(knot.dump(&site.domain).await?, before);
    Ok(())
}

/// On the Free plan, whose quota of records the suite must fit, and in an adopted zone.
#[tokio::test]
async fn the_cloudflare_fake_conforms() -> Result<()> {
    let mut w = World::named("conformance-cloudflare")
        .private()
        .empty()
        .await?;
    w.site = Site::on_cloudflare(&w.site.namespace);
    let (account, domain) = (Cloudflare::shared().account(Plan::Free), &w.site.domain);
    let zone = account.add_zone(domain)?;
    let site = json!({"type": "A", "name": "www", "content": "203.0.113.1"});
    account.add_record(domain, site)?;
    let token = account.token(TokenKind::User);
    install(&w.kube, &w.site, &w.site.cloudflare_platform(&token)).await?;
    let before = account.records(domain)?;
    let options = Options {
        zone_adoption: Some(json!({"zoneID": zone})),
        ..options(&w.site)
    };

    let report = run(
        &w.kube,
        &w.site,
        options,
        Some(&CloudflareView(&account, domain)),
    )
    .await?;

    assert_conforms(&report, CASES, &["values/null-mx"]);
    assert_eq!(account.records(domain)?, before);
    Ok(())
}

/// In a zone that the run creates, and that the class then deletes.
#[tokio::test]
async fn the_route53_fake_conforms() -> Result<()> {
    let deleting = json!({"zoneDeletionPolicy": "Delete"});
    let w = route53::world::World::private("conformance", deleting).await?;
    w.aws.enforce_rate_limits();
    let view = FakeRoute53View(&w.aws, &w.site.domain);

    let report = run(&w.kube, &w.site, options(&w.site), Some(&view)).await?;

    assert_conforms(&report, CASES, &[]);
    assert_eq!(w.zones(), [""; 0]);
    Ok(())
}

#[tokio::test]
async fn the_lifecycle_cases_pass_on_moto() -> Result<()> {
    let moto = Moto::start().await?;
    let (cluster, _zonewarden) = route53::world::start_against(&moto.url(), "1h").await?;
    let (kube, site) = (cluster.kube()?, Site::on_route53("conformance-moto"));
    let identity = site.route53_identity(Moto::ACCOUNT);
    install(
        &kube,
        &site,
        &[namespace(&site.namespace), identity, site.class()],
    )
    .await?;
    let zone = moto.create_zone(&site.domain).await?;
    let before = moto.sets(&zone).await?;
    let options = Options {
        zone_adoption: Some(json!({"hostedZoneId": zone})),
        only: vec!["lifecycle".to_owned()],
        ..options(&site)
    };

    let report = run(&kube, &site, options, Some(&MotoView(&moto, &zone))).await?;

    assert_conforms(&report, 9, &[]);
    assert_eq!(moto.sets(&zone).await?, before);
    Ok(())
}
