//! `make demo`: the examples, applied to a real API server and answered by a real DNS server.

use std::{
    env, fs,
    io::{self, IsTerminal},
};

use anyhow::{Context, Result, ensure};
use serde_json::json;
use zonewarden_rig::{
    Bind, Cluster, Kubectl, Manifest, Zonewarden, object, parse_yaml,
    tools::{self, Output},
};

const EXAMPLES: &str = "deploy/examples";

/// What the example identity has in place of a real server's address.
const PLACEHOLDER_SERVER: &str = "127.0.0.1:5300";

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let binary = env::args()
        .nth(1)
        .context("usage: demo PATH-TO-ZONEWARDEN")?;
    tokio::select! {
        outcome = run(&binary) => outcome?,
        interrupt = tokio::signal::ctrl_c() => interrupt?,
    }
    println!("\nEverything is stopped and removed.");
    Ok(())
}

async fn run(binary: &str) -> Result<()> {
    println!("Starting etcd, kube-apiserver, BIND and Zonewarden on loopback...");
    let bind = Bind::start(&["example.com"]).await?;
    let mut cluster = Cluster::start().await?;
    let zonewarden = Zonewarden::builder(binary).start(&cluster).await?;
    cluster.start_controller_manager()?;

    let tour = tour(&cluster, &bind).await;
    tour.with_context(|| zonewarden.process().log_tail())?;

    if io::stdin().is_terminal() && io::stdout().is_terminal() {
        let kubectl = tools::find("kubectl")?;
        println!(
            "
It is all still running. In another terminal, try:

  export KUBECONFIG={kubeconfig}
  alias kubectl={kubectl}
  kubectl get zones,recordsets -A
  kubectl -n shop edit recordset shop
  dig @127.0.0.1 -p {port} +short shop.example.com
  tail -f {log}

Press Ctrl-C to stop.",
            kubeconfig = cluster.admin_kubeconfig(),
            kubectl = kubectl.display(),
            port = bind.address().port(),
            log = zonewarden.process().log_path().display(),
        );
        std::future::pending::<()>().await;
    }
    Ok(())
}

async fn tour(cluster: &Cluster, bind: &Bind) -> Result<()> {
    let (kube, kubectl) = (cluster.kube()?, cluster.kubectl()?);

    println!("\n# The platform team offers a DNS server, and grants *.shop to the shop team.");
    let platform = example("platform.yaml")?;
    ensure!(
        platform.contains(PLACEHOLDER_SERVER),
        "no server to replace"
    );
    let platform = platform.replace(PLACEHOLDER_SERVER, &bind.address().to_string());
    apply(&kubectl, "platform.yaml", &platform)
        .await?
        .succeeded()?;
    let key = json!({"stringData": {"secret": bind.key().secret}});
    kube.create(&object("v1", "Secret", "dns", "tsig").with(key))
        .await?;
    publish(cluster, "zone.yaml").await?;

    println!("\n# The shop team publishes its records.");
    publish(cluster, "records.yaml").await?;

    println!("\n# A name that is not theirs, with a bad address, never gets into the cluster.");
    let refused = apply(&kubectl, "refused.yaml", &example("refused.yaml")?).await?;
    ensure!(!refused.success, "refused.yaml was admitted");

    println!("\n# The good records are in the ledger, and in DNS.");
    let list = ["get", "dnsrecords", "-n", Zonewarden::NAMESPACE];
    show("kubectl", &list, kubectl.run(&list, "").await?).succeeded()?;
    let port = bind.address().port().to_string();
    let query = [
        "@127.0.0.1",
        "-p",
        &port,
        "+noall",
        "+answer",
        "www.shop.example.com",
    ];
    let answer = tools::run(&tools::find("dig")?, &query, "").await?;
    show("dig", &query, answer).succeeded().map(drop)
}

fn example(file: &str) -> Result<String> {
    fs::read_to_string(format!("{EXAMPLES}/{file}"))
        .with_context(|| format!("cannot read {EXAMPLES}/{file}: run `make demo` in the checkout"))
}

/// Applies an example, and waits until what it holds is programmed.
async fn publish(cluster: &Cluster, file: &str) -> Result<()> {
    let (kube, text) = (cluster.kube()?, example(file)?);
    apply(&cluster.kubectl()?, file, &text).await?.succeeded()?;
    for object in parse_yaml(&text)? {
        if object["kind"] != "Namespace" {
            kube.programmed(&object).await?;
        }
    }
    Ok(())
}

async fn apply(kubectl: &Kubectl, file: &str, text: &str) -> Result<Output> {
    let output = kubectl.run(&["apply", "-f", "-"], text).await?;
    let args = ["apply", "-f", &format!("{EXAMPLES}/{file}")];
    Ok(show("kubectl", &args, output))
}

fn show(program: &str, args: &[&str], output: Output) -> Output {
    println!("$ {program} {}", args.join(" "));
    print!("{}{}", output.stdout, output.stderr);
    output
}
