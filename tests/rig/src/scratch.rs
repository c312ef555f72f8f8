//! Temporary directories that are removed even if this process is killed.

use std::{
    env, fs,
    os::unix::{fs::PermissionsExt, process::CommandExt},
    path::{Path, PathBuf},
    process::{Child, Command, Stdio},
};

use anyhow::{Context, Result};

/// Waits for its input to close. It tries more than once because the servers that write to the
/// directory are being killed at the same moment.
const SWEEPER: &str = r#"read -r _; for _ in 1 2 3; do rm -rf "$1" && exit; sleep 1; done"#;

/// A private directory, in memory where the system offers that: etcd and BIND sync every write.
pub struct Scratch {
    path: PathBuf,
    sweeper: Child,
}

impl Scratch {
    pub fn new(purpose: &str) -> Result<Self> {
        let prefix = format!("zonewarden-{purpose}-");
        let mut builder = tempfile::Builder::new();
        builder
            .prefix(&prefix)
            .permissions(fs::Permissions::from_mode(0o700));
        let dir = builder
            .tempdir_in("/dev/shm")
            .or_else(|_| builder.tempdir_in(env::temp_dir()))
            .context("cannot create a temporary directory")?;
        let sweeper = Command::new("sh")
            .args(["-c", SWEEPER, "sweeper"])
            .arg(dir.path())
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            // Out of reach of the terminal's Ctrl-C.
            .process_group(0)
            .spawn()
            .context("cannot run sh")?;
        Ok(Self {
            path: dir.keep(),
            sweeper,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The full path of a file in this directory, as text for a flag or a configuration file.
    pub fn file(&self, name: &str) -> String {
        self.path.join(name).display().to_string()
    }

    /// Writes a file and returns its full path.
    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) -> Result<String> {
        let path = self.file(name);
        fs::write(&path, contents).with_context(|| format!("cannot write {path}"))?;
        Ok(path)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Waiting closes the sweeper's input first.
        self.sweeper.wait().ok();
    }
}
