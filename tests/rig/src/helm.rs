//! The real `helm`, kept away from the user's own settings and clusters.

use std::{env, path::Path};

use anyhow::{Context, Result};
use serde_json::Value;

use crate::{
    Cluster, Scratch, Zonewarden,
    tools::{self, Output},
};

pub struct Helm {
    /// As `NAME=value`.
    environment: Vec<String>,
    _dir: Scratch,
}

impl Helm {
    pub const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../deploy/chart");

    pub fn new(cluster: &Cluster) -> Result<Self> {
        let dir = Scratch::new("helm")?;
        let mut path = Vec::new();
        for program in ["helm", "kubectl"] {
            path.extend(tools::find(program)?.parent().map(Path::to_owned));
        }
        path.extend(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
        let environment = vec![
            format!("PATH={}", env::join_paths(path)?.display()),
            format!("HOME={}", dir.path().display()),
            format!("KUBECONFIG={}", cluster.admin_kubeconfig()),
            format!("HELM_CACHE_HOME={}", dir.file("cache")),
            format!("HELM_CONFIG_HOME={}", dir.file("config")),
            format!("HELM_DATA_HOME={}", dir.file("data")),
        ];
        Ok(Self {
            environment,
            _dir: dir,
        })
    }

    /// `install`, `upgrade` or `template` of the release `zonewarden`, with more flags if need be.
    /// A refusal is not an error here.
    pub async fn chart(&self, command: &[&str], values: &Value) -> Result<Output> {
        let release = ["zonewarden", Self::CHART, "--values=-"];
        let namespace = ["--namespace", Zonewarden::NAMESPACE];
        let command = [&["helm"], command, &release, &namespace].concat();
        self.run(&command, &values.to_string()).await
    }

    /// Runs commands as the cluster's administrator would type them. All must succeed.
    pub async fn shell(&self, script: &str) -> Result<Output> {
        let command = ["bash", "-e", "-o", "pipefail", "-c", script];
        let output = self.run(&command, "").await?;
        output.succeeded().with_context(|| script.to_owned())
    }

    /// The environment is emptied, because a variable such as `HELM_KUBEAPISERVER` would win over
    /// the kubeconfig.
    async fn run(&self, command: &[&str], input: &str) -> Result<Output> {
        let mut args = vec!["-i"];
        args.extend(self.environment.iter().map(String::as_str));
        args.extend(command);
        tools::run(Path::new("env"), &args, input).await
    }
}
