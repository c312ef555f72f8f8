//! Reviews sent through the router, with no socket.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use axum::body::{Body, to_bytes};
use axum::http::Request;
use serde_json::{Value as Json, from_value, json};
use tower::ServiceExt;
use zonewarden_rules::admission::{Source, World};
use zonewarden_rules::ledger::Slot;
use zonewarden_rules::object::{Bare, Class, ObjectKey, RecordSet};
use zonewarden_rules::provider::Provider;
use zonewarden_rules::zone::Zone;
use zonewarden_webhook::{Cluster, MAX_REVIEW, PATH, router};

/// The Zone grants `www` to labelled namespaces. The cache lacks the label until it is refreshed.
#[derive(Default)]
struct Memory {
    unreachable: bool,
    refreshed: AtomicBool,
}

impl World for Memory {
    fn provider(&self, name: &str) -> Option<Arc<Provider>> {
        let object = json!({"metadata": {"name": name}, "spec": {"display": {"name": "Acme"},
            "versions": [{"name": "v1", "served": true, "storage": true}]}});
        Some(Provider::compile(from_value(object).unwrap(), true).into())
    }
    fn class(&self, _: &ObjectKey) -> Option<Arc<Class>> {
        None
    }
    fn zone(&self, key: &ObjectKey) -> Option<Arc<Zone>> {
        let object = json!({"metadata": {"namespace": "dns", "name": "main"}, "spec": {
            "domainName": "example.com", "zoneClassRef": {"name": "main"},
            "provider": {"name": "acme", "version": "v1"},
            "allowedRecordSets": [{"namespaces": {"selector": {"matchLabels": {"team": "shop"}}},
                "records": [{"name": {"pattern": "www"}, "types": ["A"]}]}]}});
        (&*key.name == "main").then(|| Zone::new(from_value(object).unwrap(), None).into())
    }
    fn namespace(&self, _: &str) -> Option<Arc<Bare>> {
        let team = if self.refreshed.load(SeqCst) {
            "shop"
        } else {
            ""
        };
        from_value(json!({"metadata": {"labels": {"team": team}}})).ok()
    }
    fn record_sets(&self, _: &Slot) -> Vec<Arc<RecordSet>> {
        Vec::new()
    }
}

#[async_trait::async_trait]
impl Cluster for Memory {
    async fn refresh(&self, source: &Source) -> Result<(), String> {
        if self.unreachable {
            return Err("connection refused".into());
        }
        self.refreshed.fetch_or(
            *source == Source::Namespace(ObjectKey::global("shop")),
            SeqCst,
        );
        Ok(())
    }
}

fn record_set(namespace: &str, name: &str) -> Json {
    json!({"metadata": {"namespace": namespace, "name": "web"}, "spec": {
        "zoneRef": {"namespace": "dns", "name": "main"}, "provider": {"name": "acme", "version": "v1"},
        "name": name, "type": "A", "ttl": 60, "a": {"addresses": ["192.0.2.1"]}}})
}

fn review(kind: &str, object: Json) -> String {
    json!({"request": {"uid": "7", "name": "web", "operation": "CREATE", "kind": {"kind": kind}, "object": object}}).to_string()
}

async fn post(body: String, unreachable: bool) -> (u16, String) {
    let router = router(Arc::new(Memory {
        unreachable,
        ..Memory::default()
    }));
    let request = Request::post(PATH).body(Body::from(body)).unwrap();
    let (head, body) = router.oneshot(request).await.unwrap().into_parts();
    let body = to_bytes(body, usize::MAX).await.unwrap();
    (head.status.as_u16(), String::from_utf8_lossy(&body).into())
}

async fn create(set: Json, unreachable: bool) -> Json {
    let (code, body) = post(review("RecordSet", set), unreachable).await;
    assert_eq!(code, 200, "{body}");
    let mut answer: Json = serde_json::from_str(&body).unwrap();
    assert_eq!(answer["kind"], "AdmissionReview");
    assert_eq!(answer["response"]["uid"], "7");
    answer["response"].take()
}

/// A denial's code and reason, then the reason and field of each cause.
fn denial(response: &Json) -> Json {
    assert_eq!(response["allowed"], false);
    let status = &response["status"];
    let causes = status["details"]["causes"].as_array().into_iter().flatten();
    let causes: Json = causes
        .map(|cause| json!([cause["reason"], cause["field"]]))
        .collect();
    json!([status["code"], status["reason"], causes])
}

#[tokio::test(flavor = "multi_thread")]
async fn a_malformed_object_is_invalid_with_a_cause_for_each_fault() {
    let mut set = record_set("dns", "www.example.com");
    set["spec"]["ttl"] = json!(0);
    let response = create(set, false).await;
    let causes = ["spec.name", "spec.ttl"].map(|field| ["FieldValueInvalid", field]);
    assert_eq!(denial(&response), json!([422, "Invalid", causes]));
    let message = response["status"]["message"].as_str().unwrap();
    assert!(
        message.contains(r#""www.example.com""#) && message.contains(r#""www""#),
        "{message}"
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_name_that_is_not_granted_is_forbidden() {
    let response = create(record_set("shop", "mail"), false).await;
    assert_eq!(
        denial(&response),
        json!([403, "Forbidden", [["FieldValueForbidden", "spec.name"]]])
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stale_cache_is_refreshed_before_a_denial() {
    let response = create(record_set("shop", "www"), false).await;
    assert_eq!(response, json!({"allowed": true, "uid": "7"}));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_denial_that_cannot_be_confirmed_is_unavailable() {
    let response = create(record_set("shop", "www"), true).await;
    assert_eq!(denial(&response), json!([503, "ServiceUnavailable", []]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_missing_zone_is_a_warning_even_if_it_cannot_be_confirmed() {
    let mut set = record_set("shop", "www");
    set["spec"]["zoneRef"]["name"] = json!("later");
    let response = create(set, true).await;
    assert_eq!(response["allowed"], true);
    assert!(
        response["warnings"][0]
            .as_str()
            .unwrap()
            .contains("dns/later")
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn a_body_that_is_no_review_is_an_http_error() {
    for (body, expected, why) in [
        ("{".into(), 400, "malformed"),
        ("{}".into(), 400, "`request`"),
        (review("Zone", Json::Null), 400, "object is missing"),
        (review("Zone", record_set("dns", "www")), 400, "not a Zone"),
        (" ".repeat(MAX_REVIEW + 1), 413, "limit"),
    ] {
        let (code, text) = post(body, false).await;
        assert!(code == expected && text.contains(why), "{code}: {text}");
    }
}
