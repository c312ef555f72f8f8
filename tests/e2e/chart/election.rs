//! One replica writes at a time, however the one before it ends.

use anyhow::{Context, Result, ensure};
use serde_json::json;
use zonewarden_rig::{Manifest, Pod, Relay, eventually, throughout};

use super::installation::{Installation, json_log, lease, will_log};
use crate::world::QUIET;

const WROTE: &str = "updated the provider";
const ADDRESS: &str = "192.0.2.1";

#[tokio::test]
async fn a_leader_that_loses_the_api_server_stops_before_another_starts() -> Result<()> {
    let i = Installation::start(json!({"interval": "1s", "logFormat": "json"})).await?;
    let network = Relay::to(i.cluster.address()).await?;
    let mut first = i.release.start_pod_via(network.address()).await?;
    first.ready().await?;
    let mut second = i.release.ready_pod().await?;
    i.create_zone().await?;
    // Zonewarden gives up on a record that keeps drifting, so the drift is spread over many.
    let names: Vec<_> = (0..40).map(|n| format!("host-{n}")).collect();
    let records: Vec<_> = names.iter().map(|name| i.site.a(name, ADDRESS)).collect();
    i.kube.create_all(&records).await?;
    all_programmed(&i, records.len()).await?;
    assert!(first.leads().await? && !second.leads().await?);

    // The leader still reaches DNS, and there is always something to repair.
    network.cut();
    let writes = times(&first, WROTE)?.len();
    for name in &names {
        i.drift(name).await?;
        i.will_answer(name, &[ADDRESS]).await?;
        if times(&second, WROTE)?.len() >= 3 {
            break;
        }
    }
    assert!(times(&first, WROTE)?.len() > writes, "it was never tempted");
    assert!(!first.leads().await? && second.leads().await?);
    let took_over = last(&second, "leading")?;
    let stopped = last(&first, "no longer leading")?;
    assert!(last(&first, WROTE)? < stopped && stopped < took_over);
    assert!(times(&second, WROTE)?[0] > took_over);

    // What changes now is missing from the first replica's caches.
    i.kube.remove(&records[0]).await?;
    network.mend();
    i.publish("later", ADDRESS).await?;
    throughout(QUIET, async || {
        ensure!(!first.leads().await?, "it took the Lease back");
        Ok(())
    })
    .await?;
    assert!(second.terminate().await?.success());
    i.release.service.relay().hang_up().await;
    i.publish("later", "192.0.2.2").await?;
    i.answers(&names[0], &[]).await?;
    i.answers(&names[1], &[ADDRESS]).await
}

#[tokio::test]
async fn sigterm_hands_over_in_mid_work_and_a_kill_is_taken_over() -> Result<()> {
    let i = Installation::start(json!({"logFormat": "json"})).await?;
    let mut first = i.release.ready_pod().await?;
    let mut second = i.release.ready_pod().await?;
    i.create_zone().await?;
    let names: Vec<_> = (0..100).map(|n| format!("host-{n}")).collect();
    let records: Vec<_> = names.iter().map(|name| i.site.a(name, ADDRESS)).collect();
    i.kube.create_all(&records).await?;

    assert!(first.terminate().await?.success());
    will_log(&first, "handed the Lease over").await?;
    i.release.service.relay().hang_up().await;
    i.publish("after-sigterm", ADDRESS).await?;
    all_programmed(&i, records.len() + 1).await?;
    let took_over = last(&second, "leading")?;
    assert!(times(&first, WROTE)?.iter().all(|time| *time < took_over));

    let third = i.release.ready_pod().await?;
    second.kill();
    i.release.service.relay().hang_up().await;
    i.publish("after-kill", ADDRESS).await?;
    assert!(third.leads().await?);
    assert_eq!(i.kube.get(&lease()).await?["spec"]["leaseTransitions"], 2);
    for name in &names {
        i.answers(name, &[ADDRESS]).await?;
    }
    Ok(())
}

async fn all_programmed(i: &Installation, count: usize) -> Result<()> {
    let like = i.site.a("any", ADDRESS);
    eventually("every record", async || {
        i.kube.expect_all_programmed(&like, count).await
    })
    .await
}

/// When the pod logged a message that starts so. The times are RFC 3339, and sort as text.
fn times(pod: &Pod, message: &str) -> Result<Vec<String>> {
    let mut lines = json_log(pod)?;
    lines.retain(|line| line.text("/message").starts_with(message));
    Ok(lines.iter().map(|l| l.text("/timestamp").into()).collect())
}

fn last(pod: &Pod, message: &str) -> Result<String> {
    let missing = || format!("no {message:?} in {}", pod.process().log_tail());
    times(pod, message)?.pop().with_context(missing)
}
