//! AdmissionReviews: the fields that are read, and the answer.

use std::borrow::Cow;

use futures::future::join_all;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value as Json, json};
use tokio::sync::Semaphore;
use zonewarden_rules::admission::{self, Source, Verdict};
use zonewarden_rules::fault::{Fault, Findings};

use crate::Cluster;

/// Bytes in a review that takes next to no time or memory.
pub const SMALL: usize = 64 << 10;
/// Any other may take many times its size while it is judged.
static COSTLY: Semaphore = Semaphore::const_new(2);

#[derive(Deserialize)]
pub struct Review<'a> {
    #[serde(borrow)]
    request: Request<'a>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request<'a> {
    #[serde(borrow)]
    uid: Cow<'a, str>,
    kind: Kind<'a>,
    #[serde(default, borrow)]
    name: Cow<'a, str>,
    #[serde(default, borrow)]
    sub_resource: Cow<'a, str>,
    #[serde(borrow)]
    operation: Cow<'a, str>,
    object: Option<&'a RawValue>,
    old_object: Option<&'a RawValue>,
}

#[derive(Deserialize)]
struct Kind<'a> {
    #[serde(default, borrow)]
    group: Cow<'a, str>,
    #[serde(borrow)]
    kind: Cow<'a, str>,
}

impl Review<'_> {
    pub fn kind(&self) -> &str {
        &self.request.kind.kind
    }

    /// The answer, or why the review is malformed.
    pub async fn answer(&self, cluster: &dyn Cluster) -> Result<Json, String> {
        let request = &self.request;
        if request.operation == "DELETE" {
            return Ok(self.respond(&Findings::default()));
        }
        let write = admission::Request {
            kind: &request.kind.kind,
            status: request.sub_resource == "status",
            object: request.object.ok_or("request.object is missing")?.get(),
            old_object: request.old_object.map(RawValue::get),
        };
        let mut confirmed: Vec<Source> = Vec::new();
        loop {
            let Verdict {
                findings,
                mut doubts,
            } = judge(write, cluster).await?;
            doubts.retain(|source| !confirmed.contains(source));
            if doubts.is_empty() {
                return Ok(self.respond(&findings));
            }
            let readings = join_all(doubts.iter().map(|source| cluster.refresh(source))).await;
            for (source, reading) in doubts.into_iter().zip(readings) {
                if let Err(error) = reading {
                    tracing::warn!(?source, %error, "cannot confirm an admission verdict");
                    if !findings.is_clean() {
                        let message = format!(
                            "the object could not be checked against the \
                             cluster ({error}); try again"
                        );
                        let status = json!({"code": 503, "reason": "ServiceUnavailable", "message": message});
                        return Ok(self.envelope(json!({"allowed": false, "status": status})));
                    }
                }
                confirmed.push(source);
            }
        }
    }

    fn respond(&self, findings: &Findings) -> Json {
        let mut response = json!({"allowed": findings.is_clean()});
        if !findings.warnings.is_empty() {
            response["warnings"] = json!(findings.warnings);
        }
        if !findings.is_clean() {
            response["status"] = self.denial(&findings.faults);
        }
        self.envelope(response)
    }

    /// A Status as the API server itself would give, so that clients show each cause.
    fn denial(&self, faults: &[Fault]) -> Json {
        let Request {
            kind: Kind { group, kind },
            name,
            ..
        } = &self.request;
        let (code, reason) = if faults.iter().any(Fault::is_forbidden) {
            (403, "Forbidden")
        } else {
            (422, "Invalid")
        };
        let cause = |fault: &Fault| {
            let reason = if fault.is_forbidden() {
                "FieldValueForbidden"
            } else {
                "FieldValueInvalid"
            };
            json!({"reason": reason, "field": fault.field, "message": fault.detail()})
        };
        let lines: String = faults.iter().map(|fault| format!("\n* {fault}")).collect();
        json!({
            "status": "Failure",
            "code": code,
            "reason": reason,
            "message": format!("{kind} {name:?} is {}:{lines}", reason.to_lowercase()),
            "details": {"group": group, "kind": kind, "name": name, "causes": faults.iter().map(cause).collect::<Json>()},
        })
    }

    fn envelope(&self, mut response: Json) -> Json {
        response["uid"] = json!(self.request.uid);
        let mut review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview"});
        review["response"] = response;
        review
    }
}

async fn judge(write: admission::Request<'_>, cluster: &dyn Cluster) -> Result<Verdict, String> {
    let review = || admission::review(write, cluster);
    // Compiling schemas and patterns can take long enough to hold up other reviews.
    let is_quick = write.kind == "RecordSet" && write.object.len() <= SMALL;
    let verdict = if is_quick {
        review()
    } else {
        let _turn = COSTLY.acquire().await;
        tokio::task::block_in_place(review)
    };
    verdict.map_err(|error| format!("request.object is not a {}: {error}", write.kind))
}
