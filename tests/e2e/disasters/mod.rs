//! Whatever is lost, no data is deleted that nobody asked to delete.

mod credentials;
mod removal;
mod restore;

use anyhow::Result;
use serde_json::{Value, json};
use zonewarden_rig::{Manifest, object};

use crate::sources::objects::Objects;
use crate::world::{World, address};

/// A RecordSet `set` and an Ingress `web`, both published.
async fn populate(w: &World) -> Result<[Value; 2]> {
    let set = w.site.a("set", "192.0.2.1");
    w.publish(&set).await?;
    let web = w.serve("web", "192.0.2.2").await?;
    w.kube
        .wait_for(&w.entry("web").await?, "Ready=True")
        .await?;
    Ok([set, web])
}

/// Shows that both of [`populate`]'s records are ours by editing them, and edits them back.
async fn prove_ownership(w: &World) -> Result<()> {
    for (set, web) in [("192.0.2.11", "192.0.2.12"), ("192.0.2.1", "192.0.2.2")] {
        w.edit(&w.site.a("set", set), address(set)).await?;
        w.answers("set", "A", &[set]).await?;
        w.kube.put(&w.ingress("web", &["web"], web)).await?;
        w.will_answer("web", "A", &[web]).await?;
    }
    Ok(())
}

/// Waits for the conflict that a lost proof gives, and then follows the manual.
async fn adopt_equal_records(w: &World) -> Result<()> {
    let conflict = "Programmed=False/ProviderConflict";
    w.kube.wait_for(&w.site.a("set", ""), conflict).await?;
    adopt_matching(w).await
}

async fn adopt_matching(w: &World) -> Result<()> {
    w.edit(&w.site.zone(), json!({"recordAdoption": "Matching"}))
        .await?;
    for name in ["set", "web"] {
        w.kube.wait_for(&w.entry(name).await?, "Owned=True").await?;
    }
    Ok(())
}

async fn strip_finalizers(w: &World, object: &Value) -> Result<()> {
    let patch = json!({"metadata": {"finalizers": null}});
    w.kube.patch(object, patch).await.map(drop)
}

fn crd(name: &str) -> Value {
    object(
        "apiextensions.k8s.io/v1",
        "CustomResourceDefinition",
        "",
        name,
    )
}

fn is_held(entry: &Value) -> bool {
    entry.text("/metadata/labels/dns.appthrust.io~1held") == "true"
}
