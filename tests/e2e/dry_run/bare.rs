//! On a cluster that has neither Zonewarden's CRDs nor its namespace.

use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use zonewarden_controllers::{Rehearsal, Settings};
use zonewarden_rig::{Bind, Cluster, Manifest, Site, eventually, free_address, ingress};
use zonewarden_sources::{Flags, Sources};

use super::{Launcher, lease};
use crate::world::assert_mentions;

#[tokio::test]
async fn a_dry_run_needs_nothing_installed() -> Result<()> {
    let cluster = Cluster::start().await?;
    let launcher = Launcher::new(&cluster.zonewarden_kubeconfig());
    let bind = Bind::start(&["bare.test"]).await?;
    let serial = bind.dns().serial("bare.test").await?;

    let real = launcher.once(&[], 1).await?;
    assert_mentions(
        &real.last_word(),
        &["the CRD providers.", "is not installed"],
    );
    let unserved = ["--dry-run", "--policy=sync", "--source=gateway-httproute"];
    let blind = launcher.once(&unserved, 1).await?;
    assert_mentions(&blind.last_word(), &["source httproutes", "NotServed"]);

    repeats_and_is_healthy(&launcher).await?;
    takes_manifests_as_applied(&cluster, &bind).await?;

    assert_eq!(cluster.zonewarden_writes()?, []);
    assert_eq!(lease(&cluster).await?, None);
    assert_eq!(bind.dns().serial("bare.test").await?, serial);
    Ok(())
}

async fn repeats_and_is_healthy(launcher: &Launcher) -> Result<()> {
    let metrics = free_address()?;
    let mut run = launcher.start(metrics, &["--dry-run", "--interval=100ms"])?;
    let count = |start: &str| {
        let messages = run.messages();
        messages.iter().filter(|it| it.starts_with(start)).count()
    };
    eventually("a third pass", async || {
        ensure!(count("the plan is unchanged") >= 2, "{}", run.log());
        Ok(())
    })
    .await?;
    assert_eq!(count("plan: "), 1);
    for (path, part) in [
        ("/healthz", "ok"),
        ("/readyz", "ok"),
        ("/metrics", "zonewarden_dry_run_failures 0"),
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
    let target = json!({"external-dns.kubernetes.io/target": "192.0.2.2"});
    let web = ingress("bare", "web", &[site.fqdn("web")]);
    let mut manifests = Vec::from(site.platform(bind));
    manifests.extend([
        site.zone(),
        site.a("www", "192.0.2.1"),
        web.with(json!({"metadata": {"annotations": target}})),
    ]);
    let providers = zonewarden_providers::Settings { request_share: 1.0 };
    let rehearsal = Rehearsal {
        client: &cluster.kube()?.client(),
        settings: &Settings {
            namespace: "absent".into(),
            registry: Default::default(),
            identity: String::new(),
            interval: Duration::from_secs(60),
            policy: Default::default(),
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
