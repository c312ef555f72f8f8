//! `zonewarden plan` beside a running Zonewarden.

use std::collections::BTreeSet;

use anyhow::Result;
use serde_json::{Value, json};
use zonewarden_rig::{Manifest, ingress, namespace, object};

use super::check::{says, stream};
use crate::world::{World, address, assert_mentions, moved_to};

async fn plan(world: &World, flags: &[&str], input: &str, code: u8) -> Result<String> {
    let kubeconfig = world.cluster().admin_kubeconfig();
    says(
        &[&["plan", "--kubeconfig", &kubeconfig], flags].concat(),
        input,
        code,
    )
    .await
}

#[tokio::test]
async fn a_plan_is_what_applying_then_does() -> Result<()> {
    let foreign = "found 300 IN A 192.0.2.5\ntaken 300 IN A 192.0.2.6\n";
    let world = World::named("plan")
        .private()
        .foreign(foreign)
        .start()
        .await?;
    shows_what_applying_does(&world).await?;
    reads_the_input_as_kubectl_does(&world).await?;
    asks_for_the_flags_of_the_cluster(&world).await
}

async fn shows_what_applying_does(world: &World) -> Result<()> {
    let (site, kube) = (&world.site, &world.kube);
    let [edited, fixed, tuned] = ["edited", "fixed", "tuned"].map(|it| site.a(it, "192.0.2.1"));
    world.kubectl.apply(&[&edited, &fixed]).await?;
    kube.programmed(&edited).await?;
    kube.programmed(&fixed).await?;
    // kubectl leaves a field that it did not set.
    let tuned = tuned.with_spec(json!({"ttl": null}));
    let last = json!({"kubectl.kubernetes.io/last-applied-configuration": tuned.to_string()});
    let by_others = json!({"metadata": {"annotations": last}, "spec": {"ttl": 77}});
    kube.create(&tuned.with(by_others)).await?;
    kube.programmed(&tuned).await?;
    let text = plan(world, &["--exit-code"], "", 0).await?;
    assert_mentions(&text, &["Zones: 1; records: 0 to adopt, 0 to create"]);

    let records = json!([{"name": {"pattern": "shop"}, "types": ["A"]}]);
    let selector = json!({"selector": {"matchLabels": {"team": "shop"}}});
    let grants = json!({"allowedRecordSets": [{"namespaces": selector, "records": records}]});
    let shop = namespace("shop").with(json!({"metadata": {"labels": {"team": "shop"}}}));
    let published = [
        site.zone().with_spec(grants),
        moved_to("shop", &site.a("shop", "192.0.2.3")),
        edited.with_spec(address("192.0.2.2")),
        tuned.with_spec(address("192.0.2.2")),
        site.a("found", "192.0.2.5")
            .with_spec(json!({"adoption": {"enabled": true}})),
    ];
    let taken = site.a("taken", "192.0.2.9");
    let denied = [
        fixed.with_spec(json!({"name": "moved"})),
        moved_to("shop", &site.a("login", "192.0.2.4")),
        moved_to("absent", &site.a("lost", "192.0.2.4")),
    ];
    let other = object("v1", "ConfigMap", "shop", "other");
    let input = stream(&[&[shop, other, taken.clone()][..], &published, &denied].concat());

    let serial = world.serial().await?;
    let mut zone = contents(world).await?;
    let text = plan(world, &["-f", "-"], &input, 1).await?;
    let change = "~ change edited.plan.test A (recordset/plan/edited)\n\
        -     192.0.2.1\n+     192.0.2.2\n      ttl 300\n";
    let said = [
        change,
        "! refuse RecordSet shop/login",
        "note: ConfigMap",
        "manifests refused: 3",
    ];
    assert_mentions(&text, &said);
    let report: Value = serde_json::from_str(&plan(world, &["-f-", "-ojson"], &input, 1).await?)?;
    assert_eq!(world.serial().await?, serial);
    assert_eq!(kube.find(&namespace("shop")).await?, None);

    let mut steps = Vec::new();
    for step in items(&report["zones"][0]["records"]) {
        let (action, name) = (step.text("/action"), step.text("/name"));
        steps.push(format!("{action} {name}"));
        let lines = |side: &str| -> Vec<String> {
            let (kind, ttl) = (step.text("/type"), &step[side]["ttl"]);
            let line = |value: &Value| format!("{name} {ttl} {kind} {}", value.text(""));
            items(&step[side]["values"]).map(line).collect()
        };
        if action != "refuse" {
            assert!(lines("before").iter().all(|line| zone.remove(line)));
            zone.extend(lines("after"));
        }
    }
    let expected = [
        "change edited",
        "adopt found",
        "create shop",
        "refuse taken",
        "change tuned",
    ];
    assert_eq!(steps, expected.map(|step| format!("{step}.plan.test")));

    let applied = world.kubectl.run(&["apply", "-f", "-"], &input).await?;
    let problems = items(&report["problems"]).map(|it| it.text("/object"));
    let names = denied
        .each_ref()
        .map(|it| format!("RecordSet {}/{}", it.namespace(), it.name()));
    assert_eq!(Vec::from_iter(problems), names);
    assert_eq!(
        applied.stdout.lines().count(),
        published.len() + 3,
        "{applied:?}"
    );
    assert_mentions(
        &applied.stderr,
        &["is immutable", "not granted", r#""absent" not found"#],
    );
    for object in &published {
        kube.programmed(object).await?;
    }
    kube.wait_for(&taken, "Programmed=False").await?;
    assert_eq!(contents(world).await?, zone);
    kube.remove(&taken).await?;
    plan(world, &["--exit-code", "-f", "-"], &stream(&published), 0).await?;
    let more = stream(&[site.a("more", "192.0.2.8")]);
    plan(world, &["--exit-code", "-f", "-"], &more, 1).await?;
    Ok(())
}

async fn reads_the_input_as_kubectl_does(world: &World) -> Result<()> {
    let (site, apply) = (&world.site, ["apply", "-f", "-"]);
    let late = moved_to("shop", &site.a("late", "192.0.2.3"));
    let broken = format!("{late}\n---\na: [\n");
    let text = plan(world, &["-f-"], &broken, 2).await?;
    assert_mentions(&text, &["<stdin>:", "invalid YAML", "there is no plan"]);

    let records = json!([{"name": {"pattern": "shop|late"}, "types": ["A"]}]);
    let selector = json!({"selector": {"matchLabels": {"team": "shop"}}});
    let grants = json!({"allowedRecordSets": [{"namespaces": selector, "records": records}]});
    let zone = site.zone().with_spec(grants);
    let text = plan(world, &["-f-"], &stream(&[zone.clone(), late.clone()]), 0).await?;
    assert!(!text.contains("second apply"), "{text}");
    let input = stream(&[late.clone(), zone]);
    let text = plan(world, &["-f-"], &input, 0).await?;
    assert_mentions(
        &text,
        &["+ create late", "note: RecordSet shop/late", "second apply"],
    );
    let first = world.kubectl.run(&apply, &input).await?;
    assert_mentions(&first.stderr, &["not granted"]);
    world.kubectl.run(&apply, &input).await?.succeeded()?;
    world.kube.programmed(&late).await?;

    // A null removes even the TTL that someone else set.
    let mut tuned = site.a("tuned", "192.0.2.2");
    tuned["spec"]["ttl"] = Value::Null;
    let input = stream(&[tuned]);
    let real = world.kubectl.run(&apply, &input).await?;
    for text in [real.stderr, plan(world, &["-f-"], &input, 1).await?] {
        assert_mentions(&text, &["spec.ttl", "is required"]);
    }

    let mut input = site.platform(&world.bind).to_vec();
    let flags = ["-f-", "--source=service", "--policy=sync", "--new-flags"];
    input.push(object("v1", "Service", "plan", "read").with_spec(json!({"type": "ClusterIP"})));
    input.push(object("v1", "ConfigMap", "plan", "unread"));
    let text = plan(world, &flags, &stream(&input), 0).await?;
    assert_mentions(&text, &["note: ConfigMap:"]);
    input.push(object("v1", "Secret", "plan", "unnamed"));
    let text = plan(world, &flags, &stream(&input), 0).await?;
    assert_mentions(&text, &["note: ConfigMap, Secret:"]);
    Ok(())
}

async fn asks_for_the_flags_of_the_cluster(world: &World) -> Result<()> {
    let real = "--crd-registry-namespace=zonewarden-system --txt-owner-id=default";
    for flag in ["--txt-owner-id=other", "--crd-registry-namespace=default"] {
        assert_mentions(&plan(world, &[flag], "", 2).await?, &[real]);
    }

    assert_mentions(
        &plan(world, &["--context=absent"], "", 2).await?,
        &["absent"],
    );

    let sources = ["--source=ingress", "--policy=sync"];
    let status = json!({"status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.7"}]}}});
    let web = ingress("plan", "web", &["web.plan.test".into()]).with(status);
    world.kube.put(&web).await?;
    assert_mentions(
        &plan(world, &sources, "", 0).await?,
        &["+ create web.plan.test A"],
    );
    world.zonewarden().await.restart_with(&sources).await?;
    world.will_answer("web", "A", &["192.0.2.7"]).await?;
    let is_marked = |unit: &Value| unit["metadata"]["annotations"].is_object();
    let unit = world.site.zone_unit();
    world
        .kube
        .wait_until(&unit, "a fingerprint", is_marked)
        .await?;
    plan(world, &[&sources[..], &["--exit-code"]].concat(), "", 0).await?;
    let text = plan(world, &[], "", 2).await?;
    assert_mentions(&text, &["with --source", "ingress/plan/web", "--new-flags"]);
    let text = plan(world, &["--source=service", "--policy=sync"], "", 2).await?;
    assert_mentions(&text, &["other flags for sources"]);
    assert_mentions(
        &plan(world, &["--new-flags"], "", 0).await?,
        &["? hold web.plan.test A"],
    );

    let label = json!({"metadata": {"labels": {"dns.appthrust.io/from-flags": "rfc2136"}}});
    world.zonewarden().await.terminate().await?;
    world
        .zonewarden()
        .await
        .unregister_webhook(&world.kube)
        .await?;
    let zone = moved_to("zonewarden-system", &world.site.zone()).with(label);
    world.kube.create(&zone).await?;
    assert_mentions(
        &plan(world, &sources, "", 2).await?,
        &["ran with --provider=rfc2136"],
    );
    Ok(())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The zone as BIND has it, but for its SOA.
async fn contents(world: &World) -> Result<BTreeSet<String>> {
    let lines = world.bind.dump(&world.site.domain).await?.into_iter();
    let lines = lines.filter(|it| it.record_type != "SOA");
    Ok(lines
        .map(|it| format!("{} {} {} {}", it.name, it.ttl, it.record_type, it.data))
        .collect())
}
