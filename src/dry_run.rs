//! `--dry-run`: rehearses the controllers, logs the plan, and does so again at each interval.

use std::sync::Arc;
use std::time::{SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use axum::Router;
use axum::extract::State;
use axum::http::{StatusCode, header};
use axum::routing::get;
use kube::Client;
use metrics::{describe_gauge, gauge};
use metrics_exporter_prometheus::PrometheusBuilder;
use tokio::sync::watch;
use zonewarden_controllers::{Rehearsal, Unfinished};
use zonewarden_rules::preview::Plan;

use crate::cli::Serve;
use crate::setup::Setup;
use crate::{once, serve, story};

const RECORDS: &str = "zonewarden_dry_run_records";
const FAILURES: &str = "zonewarden_dry_run_failures";
const PLANNED: &str = "zonewarden_dry_run_timestamp_seconds";

/// The last plan and when it was made, or why there is none.
type Latest = Result<(Arc<Plan>, SystemTime), String>;

pub async fn run(flags: &Serve) -> Result<()> {
    let setup = Setup::new(flags).await?;
    let client = Client::try_from(setup.config).context("cannot set up access to the cluster")?;
    let rehearse = async || -> Result<Result<Plan, Unfinished>> {
        let rehearsal = Rehearsal {
            client: &client,
            settings: &setup.settings,
            providers: &setup.providers,
            sources: flags.sources()?,
            manifests: &[],
            limit: flags.mode.pass_timeout,
        };
        Ok(rehearsal.plan().await)
    };
    let version = env!("CARGO_PKG_VERSION");
    tracing::info!(version, "dry run: nothing will be written");
    if flags.mode.once {
        let plan = rehearse().await??;
        tell(&plan);
        return once::succeeded(&plan);
    }
    let listener = serve::listen("--metrics-address", flags.metrics_address).await?;
    let (latest, shown) = watch::channel::<Latest>(Err("the first plan is under way".into()));
    let repeat = async {
        loop {
            let next = match rehearse().await? {
                Ok(plan) => {
                    match &*latest.borrow() {
                        Ok((last, _)) if **last == plan => {
                            tracing::info!("the plan is unchanged: {}", story::summary(&plan));
                        }
                        _ => tell(&plan),
                    }
                    Ok((Arc::new(plan), SystemTime::now()))
                }
                Err(error) => {
                    tracing::error!("no plan: {error}");
                    Err(error.to_string())
                }
            };
            drop(latest.send_replace(next));
            tokio::time::sleep(flags.interval).await;
        }
    };
    tokio::select! {
        result = repeat => result,
        result = axum::serve(listener, router(shown)) => result.context("cannot serve metrics"),
    }
}

fn tell(plan: &Plan) {
    story::tell(plan, "would");
    tracing::info!("plan: {}", story::summary(plan));
}

fn router(latest: watch::Receiver<Latest>) -> Router {
    type Shown = State<watch::Receiver<Latest>>;
    let readiness = async |State(latest): Shown| match &*latest.borrow() {
        Ok(_) => (StatusCode::OK, "ok\n".into()),
        Err(why) => (StatusCode::SERVICE_UNAVAILABLE, format!("{why}\n")),
    };
    let metrics = async |State(latest): Shown| {
        let text = measure(&latest.borrow());
        ([(header::CONTENT_TYPE, "text/plain; version=0.0.4")], text)
    };
    Router::new()
        .route("/healthz", get("ok\n"))
        .route("/readyz", get(readiness))
        .route("/metrics", get(metrics))
        .with_state(latest)
}

/// The engine's own metrics would count pretended writes, so it is given no recorder.
fn measure(latest: &Latest) -> String {
    let recorder = PrometheusBuilder::new().build_recorder();
    metrics::with_local_recorder(&recorder, || {
        describe_gauge!(RECORDS, "Records in the last plan, by action.");
        describe_gauge!(
            FAILURES,
            "What the last plan could not read; 1 if there is no plan."
        );
        describe_gauge!(PLANNED, "When the last plan was made.");
        let Ok((plan, made)) = latest else {
            return gauge!(FAILURES).set(1);
        };
        for (action, count) in plan.counts() {
            gauge!(RECORDS, "action" => action.to_string()).set(count as f64);
        }
        gauge!(FAILURES).set(plan.failures.len() as f64);
        gauge!(PLANNED).set(made.duration_since(UNIX_EPOCH).unwrap_or_default());
    });
    recorder.handle().render()
}
