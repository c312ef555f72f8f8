//! `--provider` and its flags, which stand for an identity, a class and Zones.

mod aws;
mod bind;
mod cloudflare;
mod others;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use zonewarden_rig::{Cluster, Manifest, Zonewarden, eventually, ingress, object};

use crate::world::{Stack, World, binary};

const PAUSED: &str = "/metadata/annotations/dns.appthrust.io~1paused";
const FROZEN: &str = "no-longer-named-by-flags";
/// Zones are looked for every second.
const COMMON: [&str; 3] = ["--source=ingress", "--policy=sync", "--interval=200ms"];

/// A cluster of its own, whose Zonewarden has these flags and variables.
async fn start(name: &str, flags: &[&str], variables: &[(&str, &str)]) -> Result<World> {
    let cluster = Cluster::start().await?;
    let mut zonewarden = Zonewarden::builder(binary()).args(&[&COMMON, flags].concat());
    for (name, value) in variables {
        zonewarden = zonewarden.env(name, value);
    }
    let stack = Stack::new(zonewarden.start(&cluster).await?, cluster);
    World::named(name).on(stack).private().empty().await
}

async fn restart(w: &World, flags: &[&str]) -> Result<()> {
    let flags = [&COMMON, flags].concat();
    w.zonewarden().await.restart_with(&flags).await
}

fn at_home(kind: &str, name: &str) -> Value {
    object(
        "dns.appthrust.io/v1alpha1",
        kind,
        Zonewarden::NAMESPACE,
        name,
    )
}

/// Puts an Ingress with these hosts in a namespace that has no grant.
async fn serve(w: &World, name: &str, hosts: &[&str], address: &str) -> Result<Value> {
    let hosts: Vec<String> = hosts.iter().map(|&host| host.into()).collect();
    let status = json!({"status": {"loadBalancer": {"ingress": [{"ip": address}]}}});
    let ingress = ingress("default", name, &hosts).with(status);
    w.kube.put(&ingress).await?;
    Ok(ingress)
}

/// Waits until the Zones are these: each a domain, and `!` after it if it is frozen.
async fn zones_are(w: &World, wanted: &[&str]) -> Result<Vec<Value>> {
    eventually(&format!("the Zones {wanted:?}"), async || {
        let zones = w.kube.list(&at_home("Zone", "")).await?;
        let shown = |zone: &Value| {
            let mark = if zone.text(PAUSED) == FROZEN { "!" } else { "" };
            format!("{}{mark}", zone.text("/spec/domainName"))
        };
        let mut found: Vec<String> = zones.iter().map(shown).collect();
        found.sort();
        ensure!(found == wanted, "{found:?}");
        Ok(zones)
    })
    .await
}

async fn logs(w: &World, part: &str) -> Result<String> {
    eventually(&format!("{part:?} in the log"), async || {
        let log = w.zonewarden().await.process().log();
        ensure!(log.contains(part), "it is not there");
        Ok(log)
    })
    .await
}

/// Fails if a credential is in the log, or in any object that flags could have put it in.
async fn keeps_secret(w: &World, credential: &str) -> Result<()> {
    let get = ["get", "dns,events,secrets", "-A", "-o", "yaml"];
    let objects = w.kubectl.run(&get, "").await?.succeeded()?.stdout;
    let log = w.zonewarden().await.process().log();
    ensure!(objects.contains("from-flags"), "{objects}");
    ensure!(!objects.contains(credential) && !log.contains(credential));
    let secrets = object("v1", "Secret", Zonewarden::NAMESPACE, "");
    let secrets = w.kube.list(&secrets).await?;
    ensure!(secrets.iter().all(|it| it.name().ends_with("webhook-tls")));
    Ok(())
}
