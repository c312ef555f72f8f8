//! Finds the files that the arguments stand for.

use std::collections::HashSet;
use std::io::{self, Read};
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use super::places::Position;
use super::{Problem, Severity};
use crate::terminal::plain;

const MAX_FILE: u64 = 256 << 20;
const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];

pub struct File {
    pub name: Arc<str>,
    /// `None` for standard input.
    pub path: Option<PathBuf>,
    /// Whether it was asked for by name. A directory may hold much that is no manifest.
    pub is_named: bool,
}

/// Each file once, in the order of the arguments and then by name, and what was passed over.
pub fn find(paths: &[PathBuf]) -> Result<(Vec<File>, Vec<Problem>)> {
    let (mut files, mut problems, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
    for root in paths {
        if root == Path::new("-") {
            files.extend(seen.insert(root.clone()).then(|| File {
                name: "<stdin>".into(),
                path: None,
                is_named: true,
            }));
            continue;
        }
        let mut walk = WalkDir::new(root).sort_by_file_name().into_iter();
        while let Some(entry) = walk.next() {
            let entry = entry.map_err(|error| {
                let name = name_of(error.path().unwrap_or(root));
                let cause = error.io_error().map(ToString::to_string);
                anyhow::anyhow!(
                    "cannot read {}: {}",
                    plain(&name),
                    cause.unwrap_or_default()
                )
            })?;
            let (path, is_named) = (entry.path(), entry.depth() == 0);
            let is_hidden = !is_named && entry.file_name().as_encoded_bytes().starts_with(b".");
            if entry.file_type().is_dir() {
                let chart = path.with_file_name("Chart.yaml");
                let is_chart = !is_hidden && entry.file_name() == "templates" && chart.is_file();
                if is_chart {
                    let message = "this chart's templates are not read; \
                        pipe `helm template` into `zonewarden check -`";
                    let (name, at) = (name_of(&chart), Position::START);
                    problems.push(Problem::new(Severity::Warning, &name, at, message));
                }
                if is_hidden || is_chart {
                    walk.skip_current_dir();
                }
                continue;
            }
            let extension = path.extension().unwrap_or_default();
            let is_wanted = match is_named {
                // It may be a pipe, as in `<(helm template .)`.
                true => !path.is_dir(),
                false => {
                    !is_hidden
                        && EXTENSIONS
                            .iter()
                            .any(|it| extension.eq_ignore_ascii_case(it))
                        // A link that leads nowhere is to fail when it is read.
                        && (path.is_file() || !path.exists())
                }
            };
            if is_wanted && seen.insert(path::absolute(path)?) {
                files.push(File {
                    name: name_of(path),
                    path: Some(path.into()),
                    is_named,
                });
            }
        }
    }
    Ok((files, problems))
}

fn name_of(path: &Path) -> Arc<str> {
    let short = path.strip_prefix(".").unwrap_or(path);
    short.to_string_lossy().into()
}

impl File {
    pub fn bytes(&self) -> Result<Vec<u8>> {
        let (name, mut bytes) = (plain(&self.name), Vec::new());
        let mut read = |source: &mut dyn Read| source.take(MAX_FILE + 1).read_to_end(&mut bytes);
        let size = match &self.path {
            Some(path) => std::fs::File::open(path).and_then(|mut file| read(&mut file)),
            None => read(&mut io::stdin()),
        };
        ensure!(
            size.with_context(|| format!("cannot read {name}"))? as u64 <= MAX_FILE,
            "{name} is larger than {} MiB; split it",
            MAX_FILE >> 20
        );
        Ok(bytes)
    }
}
