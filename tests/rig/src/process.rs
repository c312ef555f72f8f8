//! A server process that cannot outlive ours.
//!
//! Destructors do not run after SIGKILL, nor for a server kept in a static. So each server gets its
//! own process group, with a shell in it that kills the group once a pipe from us closes.

use std::{
    ffi::OsStr,
    fs::{self, File},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, ChildStdin, Command, ExitStatus, Stdio},
    thread,
};

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Resource, Rlimit, Signal, kill_process, prlimit};

use crate::{Scratch, aws, eventually, tools::PROXY_VARIABLES};

/// `exec` gives the server the shell's process ID, so signals and `/proc` reach it directly.
const TETHER: &str = r#"exec 3<&0 </dev/null; (read -r _ <&3; kill -KILL 0) & exec "$@" 3<&-"#;

const LOG_TAIL_LINES: usize = 40;

pub struct Process {
    name: String,
    log: PathBuf,
    child: Child,
    _tether: Option<ChildStdin>,
}

impl Process {
    /// Starts `program` in `dir`, and appends its output to a log there that is named after it.
    pub fn spawn(
        program: &Path,
        args: impl IntoIterator<Item = impl AsRef<OsStr>>,
        env: &[(String, String)],
        dir: &Scratch,
    ) -> Result<Self> {
        let name = program.file_name().context("a program needs a name")?;
        let name = name.to_string_lossy().into_owned();
        let log = dir.path().join(format!("{name}.log"));
        let output = File::options().create(true).append(true).open(&log)?;
        let mut command = Command::new("sh");
        for variable in PROXY_VARIABLES {
            command.env_remove(variable);
        }
        for variable in aws::inherited() {
            command.env_remove(variable);
        }
        let mut child = command
            .args(["-c", TETHER, "tether"])
            .arg(program)
            .args(args)
            .envs(aws::sealed()?)
            .envs(env.iter().cloned())
            .env("AWS_EC2_METADATA_DISABLED", "true")
            .current_dir(dir.path())
            .stdin(Stdio::piped())
            .stdout(output.try_clone()?)
            .stderr(output)
            .process_group(0)
            .spawn()
            .with_context(|| format!("cannot start {name}"))?;
        Ok(Self {
            name,
            log,
            _tether: child.stdin.take(),
            child,
        })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Waits for `probe` to succeed, and gives up at once if the process ends instead.
    pub async fn ready(&mut self, probe: impl AsyncFn() -> Result<()>) -> Result<()> {
        let child = &mut self.child;
        let outcome = eventually(&format!("{} to be ready", self.name), async || match child
            .try_wait()?
        {
            Some(status) => Ok(Some(status)),
            None => probe().await.map(|()| None),
        })
        .await;
        match outcome {
            Ok(None) => Ok(()),
            Ok(Some(status)) => bail!("{} ended with {status}\n{}", self.name, self.log_tail()),
            Err(error) => bail!("{error:#}\n{}", self.log_tail()),
        }
    }

    /// From now on an allocation past this much memory in all ends the process.
    pub fn cap_memory(&self, bytes: u64) -> Result<()> {
        let limit = Rlimit {
            current: Some(bytes),
            maximum: Some(bytes),
        };
        prlimit(Some(Pid::from_child(&self.child)), Resource::Data, limit)?;
        Ok(())
    }

    /// SIGKILL. The process is gone when this returns.
    pub fn kill(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }

    /// SIGTERM, and the status that the process then ends with.
    pub async fn terminate(&mut self) -> Result<ExitStatus> {
        if self.child.try_wait()?.is_none() {
            kill_process(Pid::from_child(&self.child), Signal::TERM)?;
        }
        let child = &mut self.child;
        eventually(&format!("{} to end", self.name), async || {
            child.try_wait()?.context("it is still running")
        })
        .await
    }

    pub fn log_path(&self) -> &Path {
        &self.log
    }

    /// All that this program has printed, in earlier runs in the same directory too.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    pub fn log_tail(&self) -> String {
        let log = self.log();
        let lines: Vec<_> = log.lines().collect();
        let tail = &lines[lines.len().saturating_sub(LOG_TAIL_LINES)..];
        format!("--- end of {}'s log ---\n{}", self.name, tail.join("\n"))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.kill();
        if thread::panicking() {
            eprintln!("{}", self.log_tail());
        }
    }
}
