//! On a cluster that has neither Zonewarden's CRDs nor its namespace.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use zonewarden_controllers::{Rehearsal, Settings};
use zonewarden_rig::route53::FakeRoute53;
use zonewarden_rig::{Bind, Cluster, Manifest, Site, eventually, free_address, ingress};
use zonewarden_sources::{Flags, Sources};

use super::{Launcher, lease};
use crate::world::assert_mentions;

#[tokio::test]
async fn a_dry_run_needs_nothing_installed() -> Result<()> {
    let cluster = Cluster::start().await?;
    let launcher = Launcher::new(&cluster.zonewarden_kubeconfig());
    let bind = Bind::builder().zone("bare.test", &left_by_external_dns());
    let bind = bind.start().await?;
    let serial = bind.dns().serial("bare.test").await?;

    let real = launcher.once(&[], 1).await?;
    assert_mentions(
        &real.last_word(),
        &["the CRD providers.", "is not installed"],
    );
    let unserved = ["--dry-run", "--policy=sync", "--source=gateway-httproute"];
    let blind = launcher.once(&unserved, 1).await?;
    assert_mentions(&blind.last_word(), &["source httproutes", "NotServed"]);

    takes_manifests_as_applied(&cluster, &bind).await?;
    let flags = previews_a_switch(&cluster, &launcher, &bind).await?;
    repeats_and_is_healthy(&launcher, &flags).await?;
    picks_hosted_zones_by_tag(launcher).await?;

    assert_eq!(cluster.zonewarden_writes()?, []);
    assert_eq!(lease(&cluster).await?, None);
    assert_eq!(bind.dns().serial("bare.test").await?, serial);
    Ok(())
}

fn left_by_external_dns() -> String {
    let marked = |name| {
        let marker = "heritage=external-dns,external-dns/owner=us,external-dns/resource=ingress";
        format!("{name} 300 IN A 192.0.2.1\na-{name} 300 IN TXT \"{marker}/default/{name}\"\n")
    };
    ["same", "edited", "gone"].map(marked).concat()
}

fn served(namespace: &str, name: &str, address: &str) -> Value {
    let target = json!({"external-dns.kubernetes.io/target": address});
    let web = ingress(namespace, name, &[format!("{name}.bare.test")]);
    web.with(json!({"metadata": {"annotations": target}}))
}

/// Returns the flags that it ran with.
async fn previews_a_switch(
    cluster: &Cluster,
    launcher: &Launcher,
    bind: &Bind,
) -> Result<Vec<String>> {
    let objects = [
        ("same", "192.0.2.1"),
        ("edited", "192.0.2.2"),
        ("new", "192.0.2.3"),
    ];
    let objects = objects.map(|(name, address)| served("default", name, address));
    cluster.kube()?.create_all(&objects).await?;
    let (key, port) = (bind.key(), bind.address().port());
    let flags = format!(
        "--dry-run --source=ingress --policy=sync --txt-owner-id=us --provider=rfc2136 \
         --rfc2136-host=127.0.0.1 --rfc2136-port={port} --rfc2136-zone=bare.test \
         --rfc2136-tsig-keyname={} --rfc2136-tsig-secret={} --rfc2136-tsig-secret-alg={}",
        key.name, key.secret, key.algorithm
    );
    let flags: Vec<&str> = flags.split(' ').collect();
    let run = launcher.once(&flags, 0).await?;
    run.has_steps(&[
        "adopt edited.bare.test A",
        "adopt same.bare.test A",
        r#"change edited.bare.test A: ["192.0.2.1"] ttl 300 -> ["192.0.2.2"] ttl 300"#,
        r#"create a-new.bare.test TXT: ["heritage=external-dns,external-dns/owner=us,"#,
        r#"create new.bare.test A: ["192.0.2.3"]"#,
        "hold gone.bare.test A",
    ]);
    assert!(!run.log().contains(&key.secret));
    // An empty plan must not pass for a zone that needs nothing.
    let unknown = [&flags[..], &["--rfc2136-zone=unknown.test"]].concat();
    assert_mentions(
        &launcher.once(&unknown, 1).await?.log(),
        &["INCOMPLETE", "unknown.test"],
    );
    Ok(flags.into_iter().map(Into::into).collect())
}

async fn picks_hosted_zones_by_tag(mut launcher: Launcher) -> Result<()> {
    let fake = FakeRoute53::start()?;
    let zone = fake.home().create_zone("bare.test");
    fake.home().set_tag(&zone, "team", "a")?;
    launcher.env.push(("AWS_ENDPOINT_URL".into(), fake.url()));
    let flags = "--dry-run --source=ingress --policy=sync --provider=aws --aws-zone-tags=team=a";
    let run = launcher
        .once(&flags.split(' ').collect::<Vec<_>>(), 0)
        .await?;
    assert_mentions(&run.last_word(), &["Zones: 1", "6 to create"]);
    assert_eq!(fake.home().count("ChangeResourceRecordSets"), 0);
    Ok(())
}

async fn repeats_and_is_healthy(launcher: &Launcher, flags: &[String]) -> Result<()> {
    let metrics = free_address()?;
    let flags = flags.iter().map(String::as_str).chain(["--interval=100ms"]);
    let mut run = launcher.start(metrics, &flags.collect::<Vec<_>>())?;
    let count = |start: &str| {
        let messages = run.messages();
        messages.iter().filter(|it| it.starts_with(start)).count()
    };
    eventually("a third pass", async || {
        ensure!(count("the plan is unchanged") >= 2, "{}", run.log());
        Ok(())
    })
    .await?;
    assert_eq!(count("would create new.bare.test"), 1);
    for (path, part) in [
        ("/healthz", "ok"),
        ("/readyz", "ok"),
        (
            "/metrics",
            r#"zonewarden_dry_run_records{action="create"} 2"#,
        ),
    ] {
        let (mut stream, mut reply) = (TcpStream::connect(metrics).await?, String::new());
        let request = format!("GET {path} HTTP/1.0\r\n\r\n");
        stream.write_all(request.as_bytes()).await?;
        stream.read_to_string(&mut reply).await?;
        assert_mentions(&reply, &["200 OK", part]);
    }
    assert!(run.process.terminate().await?.success());
    Ok(())
}

async fn takes_manifests_as_applied(cluster: &Cluster, bind: &Bind) -> Result<()> {
    #[derive(clap::Parser)]
    struct Line {
        #[command(flatten)]
        sources: Flags,
    }
    let line = <Line as clap::Parser>::parse_from(["", "--source=ingress"]);
    let site = Site::new("bare");

    let mut manifests = Vec::from(site.platform(bind));
    manifests.extend([
        site.zone(),
        site.a("www", "192.0.2.1"),
        served("bare", "web", "192.0.2.2"),
    ]);
    let providers = zonewarden_providers::Settings::default();
    let rehearsal = Rehearsal {
        client: &cluster.kube()?.client(),
        settings: &Settings {
            namespace: "absent".into(),
            registry: Default::default(),
            identity: String::new(),
            interval: Duration::from_secs(60),
            policy: Default::default(),
            shorthand: None,
        },
        providers: &zonewarden_providers::built_in(providers),
        sources: Sources::new(&line.sources)?,
        manifests: &manifests,
        limit: Duration::from_secs(60),
    };
    let plan = json!(rehearsal.plan().await?);
    assert_eq!(plan["failures"], json!([]));
    let records = &plan["zones"][0]["records"];
    assert_eq!(records[0]["holder"], "ingress/bare/web", "{plan:#}");
    let www = json!({
        "action": "create",
        "name": "www.bare.test",
        "type": "A",
        "holder": "recordset/bare/www",
        "after": {"values": ["192.0.2.1"], "ttl": 300},
    });
    assert_eq!(records[1], www);
    assert_eq!(cluster.kube()?.find(&manifests[0]).await?, None);
    Ok(())
}
