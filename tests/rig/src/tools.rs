//! Finds the outside programs that the rig runs, and runs the short-lived ones.

use std::{
    env,
    path::{Path, PathBuf},
    process::Stdio,
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use tokio::{io::AsyncWriteExt, process::Command, time::timeout};

use crate::aws;

const RUN_DEADLINE: Duration = Duration::from_secs(180);

/// A proxy would carry loopback traffic off the machine.
pub(crate) const PROXY_VARIABLES: [&str; 6] = [
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "http_proxy",
    "https_proxy",
    "all_proxy",
];

/// Looks where `scripts/install-tools` installs, then on `PATH`, then where Debian keeps daemons.
pub fn find(program: &str) -> Result<PathBuf> {
    let installed = env::var_os("XDG_CACHE_HOME")
        .filter(|cache| !cache.is_empty())
        .map(PathBuf::from)
        .or_else(|| env::home_dir().map(|home| home.join(".cache")))
        .map(|cache| cache.join("zonewarden/tools/bin"));
    let path = env::var_os("PATH").unwrap_or_default();
    installed
        .into_iter()
        .chain(env::split_paths(&path))
        .chain([PathBuf::from("/usr/sbin")])
        .map(|dir| dir.join(program))
        .find(|candidate| candidate.is_file())
        .with_context(|| format!("`{program}` is not installed: run scripts/install-tools"))
}

/// What a program that ran to its end left behind.
#[derive(Debug)]
pub struct Output {
    pub success: bool,
    pub stdout: String,
    pub stderr: String,
}

impl Output {
    /// Turns an exit status other than 0 into an error that carries what the program said.
    pub fn succeeded(self) -> Result<Self> {
        ensure!(self.success, "{}{}", self.stdout, self.stderr);
        Ok(self)
    }
}

/// Runs `program` to its end with `input` as its standard input.
pub async fn run(program: &Path, args: &[&str], input: &str) -> Result<Output> {
    let mut command = Command::new(program);
    for variable in PROXY_VARIABLES {
        command.env_remove(variable);
    }
    for variable in aws::inherited() {
        command.env_remove(variable);
    }
    let mut child = command
        .args(args)
        .envs(aws::sealed()?)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .kill_on_drop(true)
        .spawn()
        .with_context(|| format!("cannot run {}", program.display()))?;
    let mut stdin = child.stdin.take().context("no pipe to the child")?;
    // A program may fail before it has read everything. Its own words then say more than EPIPE.
    let feed = async move { stdin.write_all(input.as_bytes()).await.ok() };
    let finish = async { tokio::join!(feed, child.wait_with_output()).1 };
    let output = timeout(RUN_DEADLINE, finish)
        .await
        .with_context(|| format!("{} {args:?} did not finish", program.display()))??;
    Ok(Output {
        success: output.status.success(),
        stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    })
}
