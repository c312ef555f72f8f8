//! `--policy`, and the flags that stop a start.

use anyhow::Result;
use zonewarden_rig::{throughout, tools};

use super::objects::behind;
use super::world::{INGRESSES, PAST_THE_GRACE, private};
use crate::world::{address, assert_mentions, binary};

#[tokio::test]
async fn a_policy_limits_what_sources_do_and_leaves_record_sets_alone() -> Result<()> {
    let w = private(
        "policies",
        &[],
        &["--source=ingress", "--policy=upsert-only"],
    )
    .await?;
    let record = w.site.a("record", "192.0.2.1");
    let record_sets_are_free = async || {
        w.publish(&record).await?;
        w.edit(&record, address("192.0.2.2")).await?;
        w.answers("record", "A", &["192.0.2.2"]).await?;
        w.kube.remove(&record).await?;
        w.answers("record", "A", &[]).await
    };

    w.kube.delete(&w.serve("left", "192.0.2.1").await?).await?;
    let edited = w.serve("edited", "192.0.2.1").await?;
    w.serve("edited", "192.0.2.2").await?;
    w.kube.put(&behind(&["a.example.net"], &edited)).await?;
    w.will_answer("edited", "CNAME", &["a.example.net."])
        .await?;
    record_sets_are_free().await?;
    let is_left = async |host| w.answers(host, "A", &["192.0.2.1"]).await;
    throughout(PAST_THE_GRACE, async || is_left("left").await).await?;

    w.restart_with(&["--source=ingress", "--policy=create-only"])
        .await?;
    w.kube
        .delete(&w.serve("created", "192.0.2.1").await?)
        .await?;
    let fixed = w.serve("fixed", "192.0.2.1").await?;
    w.kube.put(&behind(&["192.0.2.2"], &fixed)).await?;
    w.kube.put(&behind(&["192.0.2.2"], &edited)).await?;
    record_sets_are_free().await?;
    throughout(PAST_THE_GRACE, async || {
        is_left("created").await?;
        is_left("fixed").await?;
        w.answers("edited", "CNAME", &["a.example.net."]).await
    })
    .await?;

    // What the earlier policies left behind is not swept away by the change itself.
    w.restart_with(&INGRESSES).await?;
    w.will_answer("fixed", "A", &["192.0.2.2"]).await?;
    w.will_answer("edited", "A", &["192.0.2.2"]).await?;
    w.holds_back(2).await?;
    is_left("left").await?;
    is_left("created").await
}

#[tokio::test]
async fn bad_source_flags_end_the_process_with_the_cause() -> Result<()> {
    for (flags, causes) in [
        (&["--source=ingress"][..], &["--policy", "upsert-only"][..]),
        (&["--source=ingress", "--policy=all"], &["create-only"]),
        (
            &["--source=ingres", "--policy=sync"],
            &["ingres", "ingress"],
        ),
        (
            &["--source=unstructured", "--policy=sync"],
            &["--unstructured-resource"],
        ),
    ] {
        assert_mentions(&refusal(flags).await?, causes);
    }
    for (flag, causes) in [
        (
            "--fqdn-template={{.Name}}.{{end}}",
            &["--fqdn-template", "line 1, column 11"][..],
        ),
        (
            "--target-template={{shout .Name}}",
            &["--target-template", "line 1, column 3", "shout"],
        ),
        ("--label-filter=team in (a", &["--label-filter"]),
    ] {
        assert_mentions(&refusal(&[&INGRESSES[..], &[flag]].concat()).await?, causes);
    }
    Ok(())
}

async fn refusal(flags: &[&str]) -> Result<String> {
    let args = [flags, &["--kubeconfig=no-such-kubeconfig"]].concat();
    let output = tools::run(&binary(), &args, "").await?;
    assert!(!output.success, "{flags:?}");
    Ok(output.stderr)
}
