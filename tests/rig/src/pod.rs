//! Stands in for the kubelet: runs a container's arguments and environment as a local process.

use std::{
    net::SocketAddr,
    path::Path,
    process::ExitStatus,
    sync::{Arc, Weak},
};

use anyhow::{Context, Result, bail};
use serde_json::Value;

use crate::{Manifest, Process, Scratch, subnet::Subnet, zonewarden::http_get};

/// A container as the network sees it.
pub(crate) struct Endpoint {
    container: Value,
    subnet: Subnet,
}

impl Endpoint {
    fn at(&self, port: u16) -> SocketAddr {
        (self.subnet.host(2), port).into()
    }

    pub fn port(&self, name: &str) -> Result<SocketAddr> {
        let port = items(&self.container["ports"]).find(|port| port["name"] == name);
        let number = port.and_then(|port| port["containerPort"].as_u64());
        let number = number.with_context(|| format!("the container has no port {name:?}"))?;
        Ok(self.at(number.try_into()?))
    }

    pub async fn probe(&self, probe: &str) -> Result<String> {
        let request = &self.container[probe]["httpGet"];
        http_get(self.port(request.text("/port"))?, request.text("/path")).await
    }

    fn environment(&self) -> Result<Vec<(String, String)>> {
        let resolve = |variable: &Value| {
            let value = match variable.text("/valueFrom/fieldRef/fieldPath") {
                "status.podIP" => self.at(0).ip().to_string(),
                _ if variable["valueFrom"].is_null() => variable.text("/value").to_owned(),
                _ => bail!("the rig cannot resolve {variable}"),
            };
            Ok((variable.text("/name").to_owned(), value))
        };
        items(&self.container["env"]).map(resolve).collect()
    }
}

/// It has an address of its own, and leaves its Service when it is dropped.
pub struct Pod {
    process: Process,
    endpoint: Arc<Endpoint>,
    _dir: Scratch,
}

impl Pod {
    /// `--kubeconfig` takes the place of the mounted token. Nothing else is added.
    pub(crate) fn start(binary: &Path, container: &Value, kubeconfig: &str) -> Result<Self> {
        let endpoint = Endpoint {
            container: container.clone(),
            subnet: Subnet::reserve()?,
        };
        let env = endpoint.environment()?;
        let expand = |arg: &Value| {
            let replace = |arg: String, (name, value): &(String, String)| {
                arg.replace(&format!("$({name})"), value)
            };
            env.iter().fold(arg.text("").to_owned(), replace)
        };
        let args = items(&container["args"]).map(expand);
        let args = args.chain([format!("--kubeconfig={kubeconfig}")]);
        let dir = Scratch::new("pod")?;
        Ok(Self {
            process: Process::spawn(&binary.canonicalize()?, args, &env, &dir)?,
            endpoint: Arc::new(endpoint),
            _dir: dir,
        })
    }

    pub(crate) fn endpoint(&self) -> Weak<Endpoint> {
        Arc::downgrade(&self.endpoint)
    }

    /// Runs the container's `readinessProbe` or `livenessProbe` once. An error has the body.
    pub async fn probe(&self, probe: &str) -> Result<String> {
        self.endpoint.probe(probe).await
    }

    /// Waits for the readiness probe to pass.
    pub async fn ready(&mut self) -> Result<()> {
        let endpoint = &self.endpoint;
        let probe = async || endpoint.probe("readinessProbe").await.map(drop);
        self.process.ready(probe).await
    }

    pub async fn metrics(&self) -> Result<String> {
        http_get(self.endpoint.port("metrics")?, "/metrics").await
    }

    /// The sum of the series whose name and labels start with `series`.
    pub async fn metric(&self, series: &str) -> Result<f64> {
        let metrics = self.metrics().await?;
        let lines = metrics.lines().filter(|line| line.starts_with(series));
        let values = lines.filter_map(|line| line.rsplit(' ').next());
        values.map(|value| Ok(value.parse::<f64>()?)).sum()
    }

    pub async fn leads(&self) -> Result<bool> {
        Ok(self.metric("zonewarden_leader").await? > 0.0)
    }

    pub fn process(&self) -> &Process {
        &self.process
    }

    /// `kill -9`.
    pub fn kill(&mut self) {
        self.process.kill();
    }

    /// SIGTERM, without the `preStop` pause.
    pub async fn terminate(&mut self) -> Result<ExitStatus> {
        self.process.terminate().await
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}
