//! Sets the stage for `headlamp/tests/browser`: the chart, the examples, and users with few rights.

use std::{fs, path::Path, sync::Arc};

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use zonewarden_rig::{
    Bind, Cluster, Kube, Manifest, Release, Zonewarden, eventually, headlamp, ingress, object,
    parse_yaml,
};

#[tokio::test(flavor = "multi_thread")]
async fn the_packaged_plugin_works_in_a_browser() -> Result<()> {
    let bind = Bind::builder()
        .zone("example.com", "foreign 60 A 198.51.100.1")
        .zone("example.org", "");
    let (bind, cluster, bare) = tokio::try_join!(bind.start(), Cluster::start(), Cluster::start())?;
    let (kube, cluster) = (cluster.kube()?, Arc::new(cluster));
    let binary = Path::new(env!("CARGO_BIN_EXE_zonewarden"));
    // With so long an interval, only the Reconcile button finds drift.
    let values = json!({"sources": ["ingress"], "policy": "sync", "interval": "1h"});
    let release = Release::install(&cluster, binary, &values).await?;
    let mut pod = release.ready_pod().await?;
    apply_examples(&kube, &bind).await?;
    publish_ingresses(&kube).await?;

    // A filter that leaves one Ingress out makes its record a held one.
    pod.terminate().await?;
    let filter = json!({"labelFilter": "app!=old"});
    release.upgrade(&values.with(filter)).await?;
    let _pod = release.ready_pod().await?;

    let account = |name| object("v1", "ServiceAccount", "shop", name);
    kube.create_all(&[account("tenant"), account("nobody"), binding()])
        .await?;
    let mut kubeconfigs = vec![cluster.admin_kubeconfig()];
    for user in ["tenant", "nobody"] {
        kubeconfigs.push(cluster.write_kubeconfig(user, &cluster.token("shop", user).await?)?);
    }
    kubeconfigs.push(bare.write_kubeconfig("bare", bare.admin_token())?);

    let key = bind.key();
    let rig = json!({
        "kubeconfigs": kubeconfigs,
        "dns": bind.address(),
        "key": format!("{}:{}:{}", key.algorithm, key.name, key.secret),
    });
    let report = headlamp::run(&["--test", "tests/browser/plugin.test.ts"], rig).await?;
    println!("{report}");
    Ok(())
}

async fn apply_examples(kube: &Kube, bind: &Bind) -> Result<()> {
    for file in ["platform", "zone", "records"] {
        let text = fs::read_to_string(format!("deploy/examples/{file}.yaml"))?;
        for object in parse_yaml(&text.replace("127.0.0.1:5300", &bind.address().to_string()))? {
            kube.create(&object).await?;
        }
        if file == "platform" {
            let key = json!({"stringData": {"secret": bind.key().secret}});
            kube.create(&object("v1", "Secret", "dns", "tsig").with(key))
                .await?;
        }
    }
    Ok(())
}

async fn publish_ingresses(kube: &Kube) -> Result<()> {
    let target = json!({"external-dns.kubernetes.io/target": "192.0.2.50"});
    for name in ["web", "old"] {
        let ingress = ingress("shop", name, &[format!("{name}.shop.example.com")]);
        let metadata = json!({"labels": {"app": name}, "annotations": target});
        kube.create(&ingress.with(json!({"metadata": metadata})))
            .await?;
    }
    let ledger = object(
        "externaldns.k8s.io/v1alpha1",
        "DNSRecord",
        Zonewarden::NAMESPACE,
        "",
    );
    eventually("their records and the examples' two", async || {
        let entries = kube.list(&ledger).await?;
        let is_ready = |it: &&Value| {
            it.condition("Ready")
                .is_some_and(|it| it["status"] == "True")
        };
        ensure!(entries.iter().filter(is_ready).count() == 4, "{entries:?}");
        Ok(())
    })
    .await
}

fn binding() -> Value {
    let group = "rbac.authorization.k8s.io";
    object(&format!("{group}/v1"), "RoleBinding", "shop", "tenant").with(json!({
        "roleRef": {"apiGroup": group, "kind": "ClusterRole", "name": "zonewarden-edit"},
        "subjects": [{"kind": "ServiceAccount", "name": "tenant", "namespace": "shop"}],
    }))
}
