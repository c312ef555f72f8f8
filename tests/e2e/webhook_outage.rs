//! The webhook never traps an object.

use anyhow::Result;
use serde_json::{Value, json};

use crate::world::{World, assert_mentions};

#[tokio::test]
async fn objects_can_be_deleted_and_released_while_the_webhook_is_down() -> Result<()> {
    let w = World::named("webhook-down").private().start().await?;
    let (deleted, released) = (w.site.a("old", "192.0.2.1"), w.site.a("www", "192.0.2.2"));
    w.publish(&deleted).await?;
    w.publish(&released).await?;

    w.zonewarden().await.kill();
    let denial = w.kubectl.refusal(&w.site.a("new", "192.0.2.3")).await?;
    assert_mentions(&denial, &["failed calling webhook"]);
    w.annotate_zone("description", Some("Edited in the dark"))
        .await?;
    w.kube.delete(&deleted).await?;
    w.kube.delete(&released).await?;
    let no_finalizers = json!({"metadata": {"finalizers": null}});
    w.kube.patch(&released, no_finalizers).await?;
    w.kube.gone(&released).await?;

    // Only the RecordSet that kept its finalizer is an order to delete.
    w.zonewarden().await.restart().await?;
    w.kube.gone(&deleted).await?;
    w.answers("old", "A", &[]).await?;
    let entry = w.entry("www").await?;
    let held = |entry: &Value| entry["metadata"]["labels"]["dns.appthrust.io/held"] == "true";
    w.kube.wait_until(&entry, "held", held).await?;
    w.answers("www", "A", &["192.0.2.2"]).await?;

    w.publish(&w.site.a("www", "192.0.2.4")).await?;
    assert!(!held(&w.entry("www").await?));
    w.answers("www", "A", &["192.0.2.4"]).await
}
