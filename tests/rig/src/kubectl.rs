//! The real `kubectl`, for when it matters what a user would see.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::tools::{self, Output};

pub struct Kubectl {
    program: PathBuf,
    flags: [String; 2],
}

impl Kubectl {
    pub(crate) fn new(kubeconfig: &str, cache: &str) -> Result<Self> {
        Ok(Self {
            program: tools::find("kubectl")?,
            flags: [
                format!("--kubeconfig={kubeconfig}"),
                format!("--cache-dir={cache}"),
            ],
        })
    }

    /// Runs it with `input` on standard input. A refusal is not an error here.
    pub async fn run(&self, args: &[&str], input: &str) -> Result<Output> {
        let flags = self.flags.iter().map(String::as_str);
        let args: Vec<_> = flags.chain(args.iter().copied()).collect();
        tools::run(&self.program, &args, input).await
    }

    /// One `kubectl apply` of these objects in this order, which must succeed.
    /// Warnings are in `stderr`.
    pub async fn apply(&self, objects: &[&Value]) -> Result<Output> {
        let output = self.try_apply(objects).await?;
        output.succeeded().context("kubectl apply failed")
    }

    /// A `kubectl apply` that must fail, and what it says.
    pub async fn refusal(&self, object: &Value) -> Result<String> {
        let output = self.try_apply(&[object]).await?;
        ensure!(!output.success, "kubectl apply admitted {object}");
        // For a refused edit, kubectl first echoes its patch, which would satisfy any search for a
        // field or a value.
        let verdict = output.stderr.rsplit("\nfor: ").next();
        Ok(verdict.unwrap_or_default().to_owned())
    }

    async fn try_apply(&self, objects: &[&Value]) -> Result<Output> {
        let stream: String = objects.iter().map(|object| format!("{object}\n")).collect();
        self.run(&["apply", "-f", "-"], &stream).await
    }
}
