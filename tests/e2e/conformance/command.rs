//! The suite as a third party runs it.

use std::{
    env,
    path::Path,
    process::{Output, Stdio},
};

use anyhow::{Context, Result, ensure};
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tokio::{process::Command, sync::OnceCell};
use zonewarden_rig::{API_VERSION, Bind, Manifest, Site, eventually, object};

use super::{IN_USE, objects_left, options};
use crate::world::{World, assert_mentions};

fn command(program: impl AsRef<Path>) -> Command {
    let mut command = Command::new(program.as_ref());
    // Build scripts watch the variables that cargo sets for a test, and a proxy is not on loopback.
    for (name, _) in env::vars_os() {
        let text = name.to_string_lossy().to_uppercase();
        let is_cargos = text.starts_with("CARGO_PKG_") || text.starts_with("CARGO_MANIFEST_");
        if is_cargos || text.ends_with("_PROXY") {
            command.env_remove(name);
        }
    }
    command.stdin(Stdio::null()).kill_on_drop(true);
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

fn make(args: &str) -> Command {
    let mut make = command("make");
    make.args(["conformance", &format!("ARGS={args}")]);
    make.current_dir(env!("CARGO_MANIFEST_DIR"));
    make
}

fn aimed_at(w: &World) -> String {
    let (target, kubeconfig) = (options(&w.site), w.cluster().admin_kubeconfig());
    let (class, domain) = (target.class, target.domain);
    format!("--kubeconfig {kubeconfig} --class {class} --domain {domain}")
}

/// The program itself, because make hides its exit status.
async fn program(w: &World, more: &str) -> Result<Command> {
    static BUILT: OnceCell<()> = OnceCell::const_new();
    let build = async || {
        let output = make("--help").output().await?;
        ensure!(output.status.success(), "{output:?}");
        Ok(())
    };
    BUILT.get_or_try_init(build).await?;
    let zonewarden = Path::new(env!("CARGO_BIN_EXE_zonewarden"));
    let mut program = command(zonewarden.with_file_name("examples/conformance"));
    program.args(format!("{} {more}", aimed_at(w)).split_whitespace());
    Ok(program)
}

#[track_caller]
fn assert_ends(output: Output, code: i32, parts: &[&str]) {
    let shown = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(code), "{shown}");
    assert_mentions(&shown, parts);
}

#[tokio::test]
async fn the_documented_command_passes_and_leaves_the_zone_as_it_was() -> Result<()> {
    let setup = World::named("conformance-make").foreign(IN_USE);
    let w = setup.without_zone().await?;
    let before = w.bind.dump(&w.site.domain).await?;
    let (target, server) = (aimed_at(&w), w.bind.address());
    let only = "--only lifecycle/txt,names/apex,foreign --matching";

    let output = make(&format!("{target} --nameserver {server} {only}")).output();

    let expected = [
        "This run creates",
        "passed          lifecycle/txt",
        "not applicable  names/apex: it writes outside the run's label",
        "not applicable  foreign/equal-values",
        "3 passed, 0 failed, 2 not applicable",
    ];
    assert_ends(output.await?, 0, &expected);
    assert_eq!(w.bind.dump(&w.site.domain).await?, before);
    assert_eq!(objects_left(&w.kube, &w.site).await?, [""; 0]);
    Ok(())
}

#[tokio::test]
async fn ctrl_c_removes_even_a_record_that_no_record_set_holds() -> Result<()> {
    let w = World::named("conformance-ctrl-c").without_zone().await?;
    let before = w.bind.dump(&w.site.domain).await?;
    let running = program(&w, "--only foreign,lifecycle/a").await?.spawn()?;
    let sets = object(API_VERSION, "RecordSet", &w.site.namespace, "");
    eventually("a claim on a retained record", async || {
        let sets = w.kube.list(&sets).await?;
        let mut conditions = sets.iter().filter_map(|set| set.condition("Programmed"));
        let conflict = conditions.find(|condition| condition["reason"] == "ProviderConflict");
        conflict.map(drop).context("none is in conflict")
    })
    .await?;

    let id = running.id().and_then(|id| Pid::from_raw(id as i32));
    kill_process(id.context("the suite has ended")?, Signal::INT)?;

    let expected = ["Cleaning up", "unfinished      lifecycle/a", "interrupted"];
    assert_ends(running.wait_with_output().await?, 2, &expected);
    assert_eq!(w.bind.dump(&w.site.domain).await?, before);
    assert_eq!(objects_left(&w.kube, &w.site).await?, [""; 0]);
    Ok(())
}

#[tokio::test]
async fn a_name_server_that_refuses_fails_the_case_and_the_run_cleans_up() -> Result<()> {
    let w = World::named("conformance-fails").without_zone().await?;
    let before = w.bind.dump(&w.site.domain).await?;
    let stranger = Bind::start(&["elsewhere.test"]).await?;
    let args = format!("--only txt/quotes --nameserver {}", stranger.address());

    let output = program(&w, &args).await?.output().await?;

    assert_ends(
        output,
        1,
        &["FAILED          txt/quotes", "asking 127.0.0.1"],
    );
    assert_eq!(w.bind.dump(&w.site.domain).await?, before);
    assert_eq!(objects_left(&w.kube, &w.site).await?, [""; 0]);
    Ok(())
}

#[tokio::test]
async fn a_run_that_would_show_nothing_or_do_harm_creates_nothing() -> Result<()> {
    let w = World::named("conformance-guards").without_zone().await?;
    let serial = w.serial().await?;
    let attempt = async |args| anyhow::Ok(program(&w, args).await?.output().await?);

    assert_ends(attempt("--dry-run --apex").await?, 0, &["a TXT record at"]);
    assert_ends(attempt("--only names/apex").await?, 1, &["No case applied"]);
    assert_ends(attempt("--only lifecylce").await?, 2, &["names no group"]);
    assert_ends(attempt("--zone-adoption Z1").await?, 2, &["invalid value"]);

    let zone = w.site.zone();
    let respelled = format!("{}.", w.site.domain.to_uppercase());
    w.publish(&zone.with_spec(json!({"domainName": respelled})))
        .await?;
    assert_ends(attempt("").await?, 2, &["already has the domain"]);

    assert_eq!(objects_left(&w.kube, &w.site).await?, [zone.name()]);
    assert_eq!(w.serial().await?, serial);
    Ok(())
}

#[tokio::test]
async fn a_zone_is_not_adopted_through_a_class_that_would_delete_it() -> Result<()> {
    let mut w = World::named("conformance-deleting").empty().await?;
    w.site = Site::on_cloudflare(&w.site.namespace);
    let deleting = json!({"parameters": {"zoneDeletionPolicy": "Delete"}});
    let [namespace, _, _, class] = w.site.cloudflare_platform("");
    w.kubectl
        .apply(&[&namespace, &class.with_spec(deleting)])
        .await?;
    let args = format!("--zone-adoption {}", json!({"zoneID": "0".repeat(32)}));

    let output = program(&w, &args).await?.output().await?;

    assert_ends(output, 2, &["would delete the adopted zone"]);
    assert_eq!(objects_left(&w.kube, &w.site).await?, [""; 0]);
    Ok(())
}
