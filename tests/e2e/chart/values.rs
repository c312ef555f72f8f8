//! What the chart renders, and what it and the binary refuse. No pod runs here.

use anyhow::Result;
use serde_json::{Value, json};
use zonewarden_rig::{
    Cluster, Helm, Kube, Manifest, Release, namespace, object, parse_yaml, tools,
};

use super::installation::{NAMESPACE, read, stand_in};
use crate::world::{assert_mentions, binary};

#[tokio::test]
async fn bad_values_are_refused_and_all_others_give_valid_objects() -> Result<()> {
    let cluster = Cluster::start().await?;
    let (kube, helm) = (cluster.kube()?, Helm::new(&cluster)?);
    let restricted = json!({"pod-security.kubernetes.io/enforce": "restricted"});
    let home = namespace(NAMESPACE).with(json!({"metadata": {"labels": restricted}}));
    kube.create_all(&[home, namespace("dns")]).await?;
    for (group, kind) in [
        ("cert-manager.io", "Certificate"),
        ("monitoring.coreos.com", "ServiceMonitor"),
        ("monitoring.coreos.com", "PrometheusRule"),
    ] {
        stand_in(&kube, group, kind).await?;
    }

    for (values, cause) in bad_values() {
        let output = helm.chart(&["install"], &values).await?;
        assert!(!output.success, "{values} was installed");
        assert_mentions(&output.stderr, &[cause]);
    }

    helm.chart(&["install"], &json!({})).await?.succeeded()?;
    kube.dry_run(&pod(&kube).await?).await?;
    webhooks_equal_the_binarys_own(&kube).await?;

    let values = &parse_yaml(&read("tests/e2e/chart/every-value.yaml")?)?[0];
    helm.chart(&["upgrade"], values).await?.succeeded()?;
    let rendered = helm.chart(&["template"], values).await?.succeeded()?.stdout;
    for unwanted in ["helm.sh/hook", "caBundle"] {
        assert!(!rendered.contains(unwanted), "the chart has a {unwanted}");
    }
    for object in parse_yaml(&rendered)? {
        let group = object.text("/apiVersion");
        assert!(!group.contains("dns."), "a custom resource: {object}");
        // Server-side apply refuses a field that the kind does not have.
        kube.apply(&object).await?;
    }
    let pod = pod(&kube).await?;
    let (spec, container) = (&pod["spec"], &pod["spec"]["containers"][0]);
    for field in [
        "affinity",
        "hostNetwork",
        "imagePullSecrets",
        "nodeSelector",
        "tolerations",
    ] {
        assert_eq!(spec[field], values[field], "{field}");
    }
    assert_eq!(spec["volumes"], values["extraVolumes"]);
    assert_eq!(spec["securityContext"]["runAsUser"], Value::Null);
    assert_eq!(container["volumeMounts"], values["extraVolumeMounts"]);
    assert_eq!(container["envFrom"], values["envFrom"]);
    assert_eq!(container["securityContext"]["readOnlyRootFilesystem"], true);
    // This shows that the level is enforced, and so that the default pod has passed it.
    let denial = kube.dry_run(&pod).await.unwrap_err().to_string();
    assert_mentions(&denial, &["PodSecurity", "hostNetwork"]);

    let dashboard = object("v1", "ConfigMap", NAMESPACE, "zonewarden-dashboard");
    let dashboard = kube.get(&dashboard).await?;
    let dashboard: Value = serde_json::from_str(dashboard.text("/data/zonewarden.json"))?;
    assert!(dashboard["panels"].is_array());

    let token = cluster.token(NAMESPACE, "zonewarden").await?;
    let account = cluster.kube_with(&token)?;
    let secret = |namespace| object("v1", "Secret", namespace, "key");
    assert_eq!(account.find(&secret("dns")).await?, None);
    let elsewhere = account.find(&secret("default")).await.unwrap_err();
    assert_mentions(&elsewhere.to_string(), &["cannot get"]);
    let listing = account.list(&secret("dns")).await.unwrap_err();
    assert_mentions(&listing.to_string(), &["cannot list"]);
    super::external_dns::check_values(&kube, &helm).await
}

fn bad_values() -> Vec<(Value, &'static str)> {
    let lifetime = |text| json!({"webhook": {"certificateLifetime": text}});
    vec![
        (json!({"replicaCount": 3}), "replicaCount"),
        (json!({"webhook": {"prot": 443}}), "prot"),
        (json!({"webhook": {"port": 7979}}), "must differ"),
        (json!({"logLevel": "loud"}), "logLevel"),
        (json!({"interval": "5"}), "interval"),
        (
            json!({"interval": "30d1s"}),
            "interval must be from 1s to 30d",
        ),
        (
            lifetime("9s"),
            "certificateLifetime must be from 10s to 3650d",
        ),
        (
            json!({"certManager": {"issuerRef": {"kind": "Issuer"}}}),
            "name",
        ),
    ]
}

/// A pod of the stored Deployment.
async fn pod(kube: &Kube) -> Result<Value> {
    let deployment = kube.get(&Release::deployment()).await?;
    Ok(deployment["spec"]["template"].with(object("v1", "Pod", NAMESPACE, "replica")))
}

/// Both are compared as the API server has defaulted them.
async fn webhooks_equal_the_binarys_own(kube: &Kube) -> Result<()> {
    let user = format!("system:serviceaccount:{NAMESPACE}:zonewarden");
    let own = zonewarden_webhook::configuration("own", "https://127.0.0.1/validate", &user);
    let own = kube.dry_run(&own).await?;
    let charts = kube.get(&Release::webhook_configuration()).await?;
    let [own, charts] = [own, charts].map(|configuration| {
        let webhooks = configuration["webhooks"].as_array().into_iter().flatten();
        let strip = |webhook: &Value| webhook.with(json!({"clientConfig": null}));
        webhooks.map(strip).collect::<Vec<_>>()
    });
    assert!(!own.is_empty());
    assert_eq!(charts, own);
    Ok(())
}

#[tokio::test]
async fn a_bad_flag_ends_the_process_with_the_cause() -> Result<()> {
    for (flag, cause) in [
        ("--intreval=1m", "--interval"),
        ("--interval=5", "with a unit"),
        ("--certificate-lifetime=9s", "give 10s to 3650d"),
        ("--admission-address=9443", "HOST:PORT"),
        ("--admission-url=http://127.0.0.1:1", "https://"),
        ("--crd-registry-namespace=A.b", "lower-case"),
        ("--provider-rate-percent=0", "1..=100"),
        ("--log-format=xml", "text, json"),
        ("--log-format=text", "no-such-kubeconfig"),
    ] {
        let args = [flag, "--kubeconfig=no-such-kubeconfig"];
        let output = tools::run(&binary(), &args, "").await?;
        assert!(!output.success, "{flag}");
        assert_mentions(&output.stderr, &[cause]);
    }
    let args = ["--log-format=json", "--kubeconfig=no-such-kubeconfig"];
    let line: Value = serde_json::from_str(&tools::run(&binary(), &args, "").await?.stderr)?;
    assert_mentions(line.text("/message"), &["no-such-kubeconfig"]);
    Ok(())
}

#[tokio::test]
async fn the_chart_has_the_binarys_version_and_crds() -> Result<()> {
    let chart = &parse_yaml(&read("deploy/chart/Chart.yaml")?)?[0];
    assert_eq!(chart["appVersion"], env!("CARGO_PKG_VERSION"));
    for (group, file) in [
        ("dns.appthrust.io", "deploy/chart/files/crds.yaml"),
        ("externaldns.k8s.io", "deploy/chart/crds/externaldns.yaml"),
    ] {
        let printed = tools::run(&binary(), &["crds", "--api-group", group], "").await?;
        let is_current = printed.succeeded()?.stdout == read(file)?;
        assert!(is_current, "{file} is out of date: run `make generate`");
    }
    Ok(())
}
