//! The objects that applications bring, and stand-ins for other projects' CRDs.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::{Kube, Manifest, eventually, kube_api::resource, object};

/// An Ingress with a rule for each host.
pub fn ingress(namespace: &str, name: &str, hosts: &[String]) -> Value {
    let backend = json!({"service": {"name": "web", "port": {"number": 80}}});
    let paths = json!([{"path": "/", "pathType": "Prefix", "backend": backend}]);
    let rule = |host| json!({"host": host, "http": {"paths": paths}});
    let rules: Vec<_> = hosts.iter().map(rule).collect();
    object("networking.k8s.io/v1", "Ingress", namespace, name)
        .with_spec(json!({"defaultBackend": backend, "rules": rules}))
}

/// A Pod that goes as soon as it is deleted, since there is no kubelet to wait for.
pub fn pod(namespace: &str, name: &str) -> Value {
    object("v1", "Pod", namespace, name).with_spec(json!({
        "containers": [{"name": "main", "image": "localhost/never-pulled"}],
        "terminationGracePeriodSeconds": 0,
    }))
}

/// The ServiceAccount without which a namespace takes no Pod.
pub fn service_account(namespace: &str) -> Value {
    object("v1", "ServiceAccount", namespace, "default")
}

/// A CRD that takes any object of the kind, version and scope of `like`.
pub fn definition(like: &Value) -> Value {
    let kind = resource(like);
    let is_global = like.namespace().is_empty();
    let name = format!("{}.{}", kind.plural, kind.group);
    // A group under k8s.io is refused without this.
    let approval = json!({"api-approved.kubernetes.io": "unapproved, a stand-in"});
    let schema = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});
    object(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        "",
        &name,
    )
    .with(json!({"metadata": {"annotations": approval}}))
    .with_spec(json!({
        "group": kind.group,
        "scope": if is_global { "Cluster" } else { "Namespaced" },
        "names": {"kind": kind.kind, "plural": kind.plural},
        "versions": [{
            "name": kind.version,
            "served": true,
            "storage": true,
            "subresources": {"status": {}},
            "schema": {"openAPIV3Schema": schema},
        }],
    }))
}

impl Kube {
    /// Creates the [`definition`] of a kind, and waits until it is served.
    pub async fn define(&self, like: &Value) -> Result<()> {
        self.create(&definition(like)).await?;
        let kind = resource(like);
        eventually("the CRD to be served", async || {
            let served = self
                .get_text(&format!("/apis/{}", kind.api_version))
                .await?;
            ensure!(served.contains(&format!("\"{}\"", kind.plural)), "{served}");
            Ok(())
        })
        .await
    }

    /// Applies an object, and then writes its `status` as its controller would.
    pub async fn put(&self, object: &Value) -> Result<()> {
        self.apply(&object.with(json!({"status": null}))).await?;
        if let Some(status) = object.get("status") {
            self.patch_status(object, status.clone()).await?;
        }
        Ok(())
    }
}
