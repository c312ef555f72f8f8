//! Kinds that come and go with their CRDs, and objects that a template cannot digest.

use anyhow::Result;
use serde_json::json;
use zonewarden_rig::{Manifest, definition, throughout};

use super::objects::Objects;
use super::world::{PAST_THE_GRACE, private};

#[tokio::test]
async fn a_kind_may_come_late_hold_bad_objects_and_go_without_its_records() -> Result<()> {
    let flags = [
        "--policy=sync",
        "--source=ingress",
        "--source=gateway-tcproute",
        "--source=unstructured",
        "--unstructured-resource=caches.v1.example.net",
        r#"--fqdn-template={{if eq .Kind "Cache"}}{{index .Spec.names 0}}.kinds.test{{end}}"#,
        "--target-template={{.Status.address}}",
    ];
    let w = private("kinds", &[], &flags).await?;
    w.serve("www", "192.0.2.1").await?;
    let cache = |name: &str| {
        w.object("example.net/v1", "Cache", name)
            .with_spec(json!({"names": [name]}))
            .with(json!({"status": {"address": "192.0.2.2"}}))
    };
    let caches = ["failing", "valueless", "misnamed", "deleted"].map(cache);
    let gateway = w.gateway("edge", "192.0.2.2");
    // The shared cluster serves this kind at v1alpha2.
    let route = w.route("TCPRoute", "v1", "tcp", &gateway);
    for like in [&caches[0], &gateway, &route] {
        w.kube.define(like).await?;
    }
    // The last shares its record with the Ingress.
    for object in caches.iter().chain([&gateway, &route, &cache("www")]) {
        w.kube.put(object).await?;
    }
    let kept = ["failing", "valueless", "misnamed", "tcp"];
    for host in kept.iter().chain(&["deleted"]) {
        w.will_answer(host, "A", &["192.0.2.2"]).await?;
    }

    let merged = ["192.0.2.1", "192.0.2.2"];
    w.will_answer("www", "A", &merged).await?;

    let [failing, valueless, misnamed, deleted] = &caches;
    w.kube.patch_spec(failing, json!({"names": []})).await?;
    w.kube
        .patch_status(valueless, json!({"address": null}))
        .await?;
    w.kube
        .patch_spec(misnamed, json!({"names": ["a/b"]}))
        .await?;
    w.told(failing, "Warning", "index").await?;
    w.told(valueless, "Warning", "<no value>").await?;
    w.told(misnamed, "Warning", "a/b").await?;
    w.kube.delete(deleted).await?;
    w.will_answer("deleted", "A", &[]).await?;

    // Their objects are deleted with them, one by one, as if by a user.
    w.kube.remove(&definition(failing)).await?;
    w.kube.remove(&definition(&route)).await?;
    w.holds_back(5).await?;
    // An object that was deleted just now would be held too, so no canary can mark the time.
    throughout(2 * PAST_THE_GRACE, async || {
        for host in kept {
            w.answers(host, "A", &["192.0.2.2"]).await?;
        }
        w.answers("www", "A", &merged).await
    })
    .await?;

    w.kube.define(failing).await?;
    w.kube
        .put(&failing.with(json!({"status": {"address": "192.0.2.3"}})))
        .await?;
    w.holds_back(4).await?;
    w.will_answer("failing", "A", &["192.0.2.3"]).await?;
    w.answers("valueless", "A", &["192.0.2.2"]).await
}
