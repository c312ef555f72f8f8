//! The HTTP side: one route, bounded in size, time and concurrency.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Bytes, HttpBody};
use axum::error_handling::HandleErrorLayer;
use axum::extract::{DefaultBodyLimit, Request, State};
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn};
use axum::response::Response;
use axum::routing::post;
use axum::{BoxError, Json, Router};
use metrics::{describe_histogram, histogram};
use tokio::sync::Semaphore;
use tower::ServiceBuilder;
use tower::limit::GlobalConcurrencyLimitLayer;

use crate::Cluster;
use crate::review::{Review, SMALL};

/// Where reviews are posted.
pub const PATH: &str = "/validate";
/// Bytes in one review. An update carries the object twice, and the API server takes 3 MiB.
pub const MAX_REVIEW: usize = 8 << 20;
const MAX_CONCURRENT: usize = 256;
/// The large ones among those. The others wait unread.
static LARGE: Semaphore = Semaphore::const_new(4);
/// Just under the API server's own limit, so that the answer is ours.
const DEADLINE: Duration = Duration::from_secs(9);

const REVIEWS: &str = "zonewarden_admission_duration_seconds";
/// Anyone may post a review, so only these become label values.
const KINDS: [&str; 6] = [
    "RecordSet",
    "Zone",
    "ZoneClass",
    "Provider",
    "ZoneUnit",
    "DNSRecord",
];

pub fn describe_metrics() {
    describe_histogram!(REVIEWS, "Admission reviews, by kind and verdict.");
}

pub fn router(cluster: Arc<dyn Cluster>) -> Router {
    let timed_out = |_: BoxError| async {
        (
            StatusCode::REQUEST_TIMEOUT,
            "the review was not complete in time",
        )
    };
    Router::new()
        .route(PATH, post(validate))
        .layer(DefaultBodyLimit::max(MAX_REVIEW))
        .layer(GlobalConcurrencyLimitLayer::new(MAX_CONCURRENT))
        .layer(from_fn(queue_if_large))
        // A layer of its own, so that the deadline covers the wait for a turn.
        .layer(
            ServiceBuilder::new()
                .layer(HandleErrorLayer::new(timed_out))
                .timeout(DEADLINE),
        )
        .with_state(cluster)
}

async fn queue_if_large(request: Request, next: Next) -> Response {
    let _turn = match request.body().size_hint().upper() {
        Some(size) if size <= SMALL as u64 => None,
        _ => Some(LARGE.acquire().await),
    };
    next.run(request).await
}

async fn validate(
    State(cluster): State<Arc<dyn Cluster>>,
    body: Bytes,
) -> Result<Json<serde_json::Value>, (StatusCode, String)> {
    let malformed = |why: String| {
        (
            StatusCode::BAD_REQUEST,
            format!(
                "malformed AdmissionReview: {}",
                zonewarden_rules::clip(&why, 500)
            ),
        )
    };
    let start = Instant::now();
    let review: Result<Review<'_>, _> = serde_json::from_slice(&body);
    let answer = match &review {
        Ok(review) => review.answer(&*cluster).await,
        Err(error) => Err(error.to_string()),
    };
    let kind = review
        .ok()
        .and_then(|review| KINDS.into_iter().find(|kind| *kind == review.kind()));
    let verdict = match answer.as_ref().map(|answer| &answer["response"]) {
        Ok(response) if response["allowed"] == true => "allowed",
        Ok(response) if response["status"]["code"] == 503 => "unchecked",
        Ok(_) => "denied",
        Err(_) => "malformed",
    };
    histogram!(REVIEWS, "kind" => kind.unwrap_or("other"), "verdict" => verdict)
        .record(start.elapsed());
    answer.map(Json).map_err(malformed)
}
