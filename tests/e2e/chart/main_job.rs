//! The chart's roles are enough for Zonewarden and for a tenant, and give the tenant no more.

use anyhow::Result;
use serde_json::{Value, json};
use zonewarden_rig::{Cluster, Kube, Manifest, eventually, object};

use super::installation::{Installation, NAMESPACE, json_log};
use super::telemetry;
use crate::world::{address, assert_mentions, moved_to, renamed};

#[tokio::test]
async fn a_tenant_with_edit_publishes_records_and_can_write_nothing_else() -> Result<()> {
    let mut cluster = Cluster::start().await?;
    cluster.start_controller_manager()?;
    // At `debug`, a refused Event is in the log too.
    let values = json!({"interval": "1s", "logLevel": "debug", "logFormat": "json"});
    let i = Installation::on(cluster, values).await?;
    let pods = i.release.ready_pair().await?;
    let platform = i.site.platform(&i.bind);
    for object in &platform {
        i.kube.create(object).await?;
    }
    let [_, _, identity, class] = &platform;
    let tenant = editor(&i).await?;

    let (zone, record) = (i.site.zone(), i.site.a("www", "192.0.2.1"));
    tenant.create(&zone).await?;
    tenant.create(&record).await?;
    tenant.programmed(&record).await?;
    i.answers("www", &["192.0.2.1"]).await?;
    let denial = refusal(tenant.create(&i.site.a("bad", "192.0.2.300")).await);
    assert_mentions(&denial, &["denied the request", "192.0.2.300"]);
    tenant.patch_spec(&record, address("192.0.2.2")).await?;
    tenant.programmed(&record).await?;
    i.drift("www").await?;
    i.will_answer("www", &["192.0.2.2"]).await?;

    let unit = tenant.get(&i.site.zone_unit()).await?;
    let entry = &i.kube.list(&i.site.ledger()).await?[0];
    let own_entry = moved_to(&i.site.namespace, entry);
    let provider = object(
        zonewarden_rig::API_VERSION,
        "Provider",
        "",
        &i.site.provider,
    );
    let label = json!({"metadata": {"labels": {"by": "tenant"}}});
    for object in [class, identity, &unit, entry, &own_entry, &provider] {
        assert_forbidden(tenant.create(&renamed("mine", object)).await, "create");
        assert_forbidden(tenant.patch(object, label.clone()).await, "patch");
        assert_forbidden(tenant.delete(object).await, "delete");
    }
    for object in [class, identity, &zone, &record, &unit, entry] {
        let status = json!({"conditions": []});
        assert_forbidden(tenant.patch_status(object, status).await, "patch");
    }

    telemetry::check(&pods).await?;

    // Removal needs permissions that nothing else does.
    for object in [&record, &zone] {
        tenant.remove(object).await?;
    }
    for object in [class, identity] {
        i.kube.remove(object).await?;
    }
    for pod in &pods {
        pod.probe("livenessProbe").await?;
        for line in json_log(pod)? {
            let text = line.to_string();
            assert!(line["timestamp"].is_string() && line["message"].is_string());
            assert!(
                !text.contains(&format!("serviceaccount:{NAMESPACE}")),
                "{text}"
            );
            assert!(!text.contains("lacks the permission"), "{text}");
            assert!(!text.contains(&i.bind.key().secret), "{text}");
        }
    }
    i.answers("www", &[]).await
}

/// A client with the built-in role `edit` in the site's namespace.
async fn editor(i: &Installation) -> Result<Kube> {
    let (group, namespace) = ("rbac.authorization.k8s.io", &i.site.namespace);
    let binding = object(&format!("{group}/v1"), "RoleBinding", namespace, "tenant").with(json!({
        "roleRef": {"apiGroup": group, "kind": "ClusterRole", "name": "edit"},
        "subjects": [{"kind": "ServiceAccount", "name": "tenant", "namespace": namespace}],
    }));
    let account = object("v1", "ServiceAccount", namespace, "tenant");
    i.kube.create_all(&[account, binding]).await?;
    let token = i.cluster.token(namespace, "tenant").await?;
    let tenant = i.cluster.kube_with(&token)?;
    eventually("the roles to be aggregated", async || {
        tenant.list(&i.site.zone_unit()).await?;
        tenant.dry_run(&i.site.zone()).await
    })
    .await?;
    Ok(tenant)
}

#[track_caller]
fn refusal(result: Result<impl Into<Value>>) -> String {
    result.map(Into::into).unwrap_err().to_string()
}

#[track_caller]
fn assert_forbidden(result: Result<impl Into<Value>>, verb: &str) {
    assert_mentions(&refusal(result), &[&format!("cannot {verb} resource")]);
}
