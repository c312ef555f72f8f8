//! The suite must fail a controller that does not do its job, and a provider that disagrees.

use std::{cell::Cell, time::Duration};

use anyhow::Result;
use async_trait::async_trait;
use serde_json::{Value, json};
use zonewarden_conformance::{Held, Kind, Nameserver, Options, Outcome, Outside, Report};
use zonewarden_rig::{API_VERSION, Manifest, namespace, object, parse_yaml};

use super::{options, run, views::ServerView};
use crate::world::{World, assert_mentions, renamed};

/// A class of a third party's Provider, which has only A and TXT and its own form of adoption.
async fn third_party(name: &str) -> Result<World> {
    let mut w = World::named(name).empty().await?;
    w.site.provider = format!("{name}.example.com");
    w.site.version = "v1".to_owned();
    let provider = parse_yaml(include_str!("../fixtures/provider.yaml"))?;
    let provider = renamed(&w.site.provider, &provider[0]);
    let platform = [&provider, &namespace(name), &w.site.class()];
    w.kubectl.apply(&platform).await?;
    Ok(w)
}

fn holds(object: &Value, condition_type: &str, reason: &str) -> Value {
    json!({
        "type": condition_type,
        "status": "True",
        "reason": reason,
        "message": "",
        "observedGeneration": object["metadata"]["generation"],
        "lastTransitionTime": "2026-01-01T00:00:00Z",
    })
}

/// Reports every ZoneUnit and DNSRecord of the namespace as done. `remark` goes in each DNSRecord.
async fn report_success(w: &World, remark: &dyn Fn(&Value) -> String) -> Result<()> {
    let units = object(API_VERSION, "ZoneUnit", &w.site.namespace, "");
    for unit in w.kube.list(&units).await? {
        let zone = ["Accepted", "Programmed"].map(|kind| holds(&unit, kind, kind));
        let mut status = json!({
            "observedGeneration": unit["metadata"]["generation"],
            "zone": {"conditions": zone},
        });
        if unit["spec"]["zone"]["deletionRequested"] == true {
            status["conditions"] = json!([holds(&unit, "Released", "Released")]);
        }
        let ours = json!({"metadata": {"labels": {"dns.appthrust.io/zone-name": unit.name()}}});
        for entry in w.kube.list(&w.site.ledger().with(ours)).await? {
            let ready =
                holds(&entry, "Ready", "Programmed").with(json!({"message": remark(&unit)}));
            let status = json!({"conditions": [ready]});
            if entry["status"] != status {
                w.kube.patch_status(&entry, status).await?;
            }
        }
        if unit["status"] != status {
            w.kube.patch_status(&unit, status).await?;
        }
    }
    Ok(())
}

async fn run_against(
    w: &World,
    only: &[&str],
    remark: &dyn Fn(&Value) -> String,
) -> Result<Report> {
    let options = Options {
        only: only.iter().map(|&name| name.to_owned()).collect(),
        ..options(&w.site)
    };
    let controller = async {
        loop {
            // An object may go between the list and the write. The next pass sees that.
            report_success(w, remark).await.ok();
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
    };
    tokio::select! {
        report = run(&w.kube, &w.site, options, None) => report,
        never = controller => never,
    }
}

#[track_caller]
fn assert_all_failed(report: &Report, cases: usize, parts: &[&str]) {
    assert_eq!(report.exit_code(), 1, "{report}");
    assert_eq!((report.passed().len(), report.failed().len()), (0, cases));
    for (_, outcome) in &report.cases {
        if let Outcome::Failed(why) = outcome {
            assert_mentions(why, parts);
        }
    }
}

#[tokio::test]
async fn a_controller_that_only_reports_programmed_fails() -> Result<()> {
    let w = third_party("conformance-idle").await?;
    let groups = ["lifecycle", "foreign", "names/wildcard", "txt/quotes"];

    let report = run_against(&w, &groups, &|_| String::new()).await?;

    let caught = "expected ProviderConflict, got Programmed=True";
    assert_all_failed(&report, 5, &[caught]);
    let excuses = [
        "lifecycle/mx: the Provider's supportedTypes lacks MX",
        "foreign/equal-values: it needs a RecordSet adoption",
    ];
    assert_mentions(&report.to_string(), &excuses);
    Ok(())
}

#[tokio::test]
async fn a_controller_that_rewrites_its_entries_on_every_plan_fails() -> Result<()> {
    let w = third_party("conformance-restless").await?;
    let generation = |unit: &Value| unit["metadata"]["generation"].to_string();

    let report = run_against(&w, &["lifecycle/a"], &generation).await?;

    assert_all_failed(&report, 1, &["planning again", "its DNSRecord changed"]);
    Ok(())
}

/// Runs one case on the real controller and BIND. It must fail, and still clean up.
async fn fails_on_bind(w: &World, outside: &dyn Outside, parts: &[&str]) -> Result<()> {
    let before = w.bind.dump(&w.site.domain).await?;
    let options = Options {
        only: vec!["lifecycle/a".to_owned()],
        ..options(&w.site)
    };
    assert_all_failed(
        &run(&w.kube, &w.site, options, Some(outside)).await?,
        1,
        parts,
    );
    assert_eq!(w.bind.dump(&w.site.domain).await?, before);
    Ok(())
}

#[tokio::test]
async fn a_provider_write_while_planning_again_fails() -> Result<()> {
    let w = World::named("conformance-writes").without_zone().await?;
    let count = Cell::new(0);
    let view = ServerView::new(w.bind.address(), || count.replace(count.get() + 1) + 1);
    fails_on_bind(&w, &view, &["planning again", "writes rose by 1"]).await
}

/// Shows each set as it is but for `distort`, and then gives `commands` for it to `nsupdate`.
struct Meddler<'a> {
    world: &'a World,
    distort: fn(&mut Held),
    commands: Option<&'a str>,
}

#[async_trait(?Send)]
impl Outside for Meddler<'_> {
    async fn read(&self, name: &str, kind: Kind) -> Result<Option<Held>> {
        let server = Nameserver::new(&self.world.bind.address().to_string(), Duration::ZERO);
        let mut held = server.read(name, kind).await?;
        held.iter_mut().for_each(self.distort);
        if let Some(commands) = self.commands {
            self.world
                .edit_by_hand(&commands.replace("NAME", name))
                .await?;
        }
        Ok(held)
    }
}

#[tokio::test]
async fn a_provider_that_holds_other_data_fails() -> Result<()> {
    let w = World::named("conformance-differs").without_zone().await?;
    let distortions: [fn(&mut Held); 2] = [|held| held.ttl += 1, |held| held.values.truncate(1)];
    for distort in distortions {
        let view = Meddler {
            world: &w,
            distort,
            commands: None,
        };
        fails_on_bind(&w, &view, &["applying", "the provider has"]).await?;
    }
    Ok(())
}

/// This also shows that planning again makes the controller read the provider.
#[tokio::test]
async fn a_repair_while_planning_again_fails() -> Result<()> {
    let w = World::named("conformance-repairs")
        .private()
        .without_zone()
        .await?;
    let view = Meddler {
        world: &w,
        distort: |_| {},
        commands: Some("add NAME 300 A 203.0.113.1"),
    };
    fails_on_bind(&w, &view, &["planning again", "DriftRepaired"]).await
}
