//! A values file that was written for ExternalDNS's chart.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use zonewarden_rig::{
    Bind, Cluster, Helm, Kube, Manifest, Pod, Release, eventually, ingress, namespace, object,
    parse_yaml,
};

use super::installation::{NAMESPACE, read, will_log};
use crate::world::{assert_mentions, binary};

const HOST: &str = "app.example.test";
const SOFT_ERRORS: &str = "external_dns_controller_consecutive_soft_errors";
const LAST_SYNC: &str = "external_dns_controller_last_sync_timestamp_seconds";
const LAST_RECONCILE: &str = "external_dns_controller_last_reconcile_timestamp_seconds";

#[tokio::test]
async fn a_dry_run_beside_external_dns_and_then_the_switch() -> Result<()> {
    let cluster = Arc::new(Cluster::start().await?);
    let (kube, mut bind) = (cluster.kube()?, Bind::start(&["example.test"]).await?);
    let key = bind.key();
    let values = json!({
        "provider": {"name": "rfc2136"},
        "policy": "sync",
        "txtOwnerId": "blue",
        "txtPrefix": "own.",
        "domainFilters": ["example.test"],
        "interval": "1s",
        "triggerLoopOnEvent": true,
        "serviceAccount": {"name": "external-dns"},
        "extraArgs": {
            "rfc2136-host": bind.address().ip(),
            "rfc2136-port": bind.address().port(),
            "rfc2136-zone": ["example.test"],
            "rfc2136-tsig-keyname": key.name,
            "rfc2136-tsig-secret-alg": key.algorithm,
            "rfc2136-axfr": true,
        },
        "env": [{"name": "EXTERNAL_DNS_RFC2136_TSIG_SECRET", "value": key.secret}],
    });
    let of_another = json!({"meta.helm.sh/release-name": "external-dns"});
    let account = object("v1", "ServiceAccount", NAMESPACE, "external-dns")
        .with(json!({"metadata": {"annotations": of_another}}));
    let status = json!({"status": {"loadBalancer": {"ingress": [{"ip": "192.0.2.1"}]}}});
    let app = ingress("default", "app", &[HOST.into()]).with(status);
    for object in [&namespace(NAMESPACE), &account, &app] {
        kube.put(object).await?;
    }

    let dry = values.with(json!({"dryRun": true}));
    let release = Release::install(&cluster, &binary(), &dry).await?;
    assert_eq!(kube.find(&Release::webhook_configuration()).await?, None);
    let deployment = kube.get(&Release::deployment()).await?;
    assert_eq!(deployment["spec"]["replicas"], 1);
    let pod = release.ready_pod().await?;
    will_log(&pod, HOST).await?;
    drop(pod);
    bind.dns().expect(HOST, "A", &[]).await?;

    // While the other release has the ServiceAccount, it still runs.
    let early = release.upgrade(&values).await.unwrap_err();
    assert_mentions(&format!("{early:#}"), &["ServiceAccount", "external-dns"]);
    kube.delete(&account).await?;
    release.upgrade(&values).await?;
    let pods = release.ready_pair().await?;
    bind.dns().wait_for(HOST, "A", &["192.0.2.1"]).await?;
    let zone = format!("{:?}", bind.dump("example.test").await?);
    assert_mentions(&zone, &["own.a-app.example.test", "owner=blue"]);

    alerts_follow_the_provider(&pods, &mut bind).await?;
    kube.delete(&app).await?;
    bind.dns().wait_for(HOST, "A", &[]).await?;
    for pod in &pods {
        let log = pod.process().log();
        assert!(!log.contains("serviceaccount:"), "{log}");
    }
    Ok(())
}

async fn reaches(pod: &Pod, series: &str, wanted: impl Fn(f64) -> bool) -> Result<()> {
    eventually(series, async || {
        let found = pod.metric(series).await?;
        ensure!(wanted(found), "it is {found}");
        Ok(())
    })
    .await
}

async fn advances(pod: &Pod, series: &str) -> Result<()> {
    let before = pod.metric(series).await?;
    reaches(pod, series, |now| now > before).await
}

/// On the leader and on the follower alike.
async fn alerts_follow_the_provider(pods: &[Pod; 2], provider: &mut Bind) -> Result<()> {
    for pod in pods {
        for series in [
            r#"external_dns_controller_verified_records{record_type="a"}"#,
            "external_dns_source_endpoints_total",
            "external_dns_registry_endpoints_total",
        ] {
            reaches(pod, series, |count| count == 1.0).await?;
        }
        advances(pod, LAST_SYNC).await?;
    }
    provider.stop();
    for pod in pods {
        reaches(pod, SOFT_ERRORS, |count| count > 0.0).await?;
        let stale = pod.metric(LAST_SYNC).await?;
        advances(pod, LAST_RECONCILE).await?;
        assert_eq!(pod.metric(LAST_SYNC).await?, stale);
        assert!(pod.metric("external_dns_registry_errors_total").await? > 0.0);
    }
    provider.restart().await?;
    for pod in pods {
        reaches(pod, SOFT_ERRORS, |count| count == 0.0).await?;
    }
    Ok(())
}

/// Checks what the chart makes of ExternalDNS's values, in a cluster that has the release.
pub async fn check_values(kube: &Kube, helm: &Helm) -> Result<()> {
    let render = async |values: &Value| {
        let rendered = helm.chart(&["template"], values).await?.succeeded()?;
        assert_eq!(rendered.stderr, "");
        parse_yaml(&rendered.stdout)
    };
    let file = &parse_yaml(&read("tests/e2e/chart/external-dns-values.yaml")?)?[0];
    let uninstall = format!("helm uninstall zonewarden -n {NAMESPACE}");
    helm.shell(&uninstall).await?;
    helm.chart(&["install"], file).await?.succeeded()?;
    let deployment = kube.get(&Release::deployment()).await?;
    let pod = &deployment["spec"]["template"]["spec"];
    assert_eq!(pod["serviceAccountName"], "dns");
    let args = pod["containers"][0]["args"].as_array().context("no args")?;
    let args: Vec<_> = args.iter().map(|arg| arg.text("")).collect();
    assert_eq!(
        args[6..].join(" ").replace(NAMESPACE, "HOME"),
        "--log-level=warn --log-format=text --domain-filter=example.com \
         --exclude-domains=lab.example.com --namespace=HOME --policy=upsert-only \
         --provider=webhook --registry=txt --source=service --source=ingress --txt-owner-id=blue \
         --txt-suffix=-own --no-aws-evaluate-target-health --default-targets=192.0.2.1 \
         --default-targets=192.0.2.2 --fqdn-template={{.Name}}.HOME.example.com \
         --webhook-provider-max-body-size=33554432"
    );
    let (sidecar, given) = (&pod["containers"][1], &file["provider"]["webhook"]);
    assert_eq!(sidecar["image"], "registry.example.com/vendor:v1");
    assert_eq!(sidecar["env"], given["env"]);
    assert_eq!(sidecar["volumeMounts"], given["extraVolumeMounts"]);
    assert_eq!(sidecar["livenessProbe"]["httpGet"]["port"], "http-webhook");
    assert_eq!(sidecar["livenessProbe"]["initialDelaySeconds"], 30);
    assert_eq!(pod["containers"][2]["name"], "proxy");
    let probe = &pod["containers"][0]["readinessProbe"];
    assert_eq!(probe["httpGet"]["path"], "/readyz");
    let monitor = "monitoring.coreos.com/v1";
    let monitor = object(monitor, "ServiceMonitor", "dns", "zonewarden");
    let monitor = kube.get(&monitor).await?;
    assert_eq!(monitor["metadata"]["labels"]["release"], "prometheus");
    assert_eq!(monitor["spec"]["endpoints"][1]["port"], "http-webhook");

    let env = |name: &str, value: &str| json!({"env": [{"name": name, "value": value}]});
    let list = |args: &[&str]| json!({"extraArgs": args});
    // Whether there is a webhook, and whether Zones may be created.
    for (values, wanted) in [
        (json!({}), (true, false)),
        (json!({"provider": "aws", "policy": "sync"}), (true, true)),
        (list(&["--provider", "aws"]), (true, true)),
        (env("EXTERNAL_DNS_PROVIDER", "aws"), (true, true)),
        (list(&["--provider=aws", "--dry-run"]), (false, false)),
        (list(&["--dry-run", "--dry-run=false"]), (true, false)),
        (json!({"extraArgs": {"dry-run": null}}), (false, false)),
        (json!({"extraArgs": {"dry-run": false}}), (true, false)),
        (env("EXTERNAL_DNS_DRY_RUN", "1"), (false, false)),
        (env("EXTERNAL_DNS_DRY_RUN", "False"), (true, false)),
    ] {
        let objects = render(&values).await?;
        let is_webhook = |it: &Value| it["kind"] == "ValidatingWebhookConfiguration";
        let roles = objects.iter().filter(|it| it.name() == "zonewarden");
        let rules: Vec<_> = roles.flat_map(|it| it["rules"].as_array()).collect();
        let creates = |rule: &Value| {
            rule["resources"].to_string().contains("\"zones\"")
                && rule["verbs"].to_string().contains("create")
        };
        let has_webhook = objects.iter().any(is_webhook);
        let found = (has_webhook, rules.iter().copied().flatten().any(creates));
        assert_eq!(found, wanted, "{values}");
        let text = json!(rules).to_string();
        for verb in ["create", "update", "patch", "delete"] {
            assert_eq!(text.contains(verb), has_webhook, "{values}: {verb}");
        }
    }

    let from_secret = json!({"secretKeyRef": {"name": "settings", "key": "dry"}});
    let hidden = json!({"env": [{"name": "EXTERNAL_DNS_DRY_RUN", "valueFrom": from_secret}]});
    let image = json!({"repository": "registry.example.com/external-dns/external-dns"});
    for (values, cause) in [
        (json!({"provider": "google"}), "provider google"),
        (json!({"provider": "webhook"}), "provider.webhook.image"),
        (json!({"provider": null}), "domainFilters needs a provider"),
        (json!({"policy": null}), "policy is required"),
        (json!({"registry": "dynamodb"}), "registry"),
        (
            json!({"provider": "aws", "txtPrefix": "a", "txtSuffix": "b"}),
            "txtSuffix",
        ),
        (json!({"image": image}), "image.repository"),
        (json!({"namespaceOverride": "dns"}), "namespaceOverride"),
        (json!({"rbac": {"create": false}}), "rbac.create"),
        (json!({"serviceAccount": {"create": false}}), ".name"),
        (
            json!({"secretConfiguration": {"enabled": true}}),
            "secretConfiguration",
        ),
        (json!({"aws": {"zoneType": "private"}}), "aws"),
        (list(&["--metrics-address=:80"]), "metrics.port"),
        (hidden, "valueFrom"),
    ] {
        let base = json!({"provider": "aws", "policy": "sync", "domainFilters": ["example.com"]});
        let output = helm.chart(&["template"], &base.with(values)).await?;
        assert!(!output.success, "nothing about {cause} was refused");
        assert_mentions(&output.stderr, &[cause]);
    }
    Ok(())
}
