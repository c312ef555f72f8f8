//! Manifests as people save them: found, read as kubectl reads them, and put to admission.
//!
//! ```text
//! files -> documents -> yaml -> Manifest -> admission -> Problems
//! ```

mod admission;
mod documents;
mod files;
mod places;
mod problem;
mod scalar;
mod stock;
#[cfg(test)]
mod tests;
mod yaml;

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Result, ensure};
use rayon::ThreadPoolBuilder;
use rayon::prelude::*;
use serde_json::Value as Json;
use zonewarden_rules::api_server::Kind;
use zonewarden_rules::clip;
use zonewarden_rules::object::ObjectKey;
use zonewarden_rules::preview::Trouble;

use places::Places;
pub use problem::{Problem, Severity};
pub use stock::Stock;

/// One object of the input.
#[derive(Debug)]
pub struct Manifest {
    file: Arc<str>,
    places: Places,
    /// `None` for a kind that is not judged.
    pub kind: Option<&'static Kind>,
    key: ObjectKey,
    /// As text, which takes a fraction of the memory.
    json: Box<str>,
    pub is_refused: bool,
    /// Why a cluster would deny it until what follows it in the input is applied.
    early_denial: Option<String>,
}

#[derive(Debug, Default)]
pub struct Input {
    pub files: usize,
    pub manifests: Vec<Manifest>,
    pub problems: Vec<Problem>,
}

impl Input {
    /// Reads files, directories and `-`. An object that names no namespace is put in `namespace`.
    pub fn read(paths: &[PathBuf], namespace: &str) -> Result<Self> {
        let (files, problems) = files::find(paths)?;
        let read = |file: &files::File| Ok(documents::read(file, &file.bytes()?, namespace));
        let parts = on_all_cores(|| files.par_iter().map(read).collect::<Result<Vec<_>>>())??;
        let mut input = parts.into_iter().fold(Self::default(), Self::join);
        input.problems.extend(problems);
        // A command that fails before a pipe must not make the check pass.
        ensure!(
            paths.is_empty() || !input.manifests.is_empty() || input.count(Severity::Error) > 0,
            "there is no Kubernetes object in the input{}",
            String::from_iter(input.problems.first().map(|it| format!("; {it}")))
        );
        Ok(input)
    }

    /// Judges the manifests as if they were applied on top of `stock`, and sorts the problems.
    pub fn admit(&mut self, stock: &mut Stock) -> Result<()> {
        let found = on_all_cores(|| admission::run(&mut self.manifests, stock))?;
        self.problems.extend(found);
        self.problems.sort_by(|a, b| a.place().cmp(&b.place()));
        Ok(())
    }

    /// A notice for each manifest that kubectl would send before what it needs.
    pub fn too_early(&self) -> impl Iterator<Item = Trouble> {
        self.manifests.iter().filter_map(|manifest| {
            let message = format!(
                "it comes before a Namespace, class or Zone that it needs as the input has it, so \
                 a second apply is needed unless you move it after that. The first is denied: {}",
                manifest.early_denial.as_ref()?
            );
            Some(Trouble::new(manifest.title()?, "SecondApply", message))
        })
    }

    pub fn count(&self, severity: Severity) -> usize {
        let problems = self.problems.iter();
        problems.filter(|it| it.severity == severity).count()
    }

    fn join(mut self, mut other: Self) -> Self {
        self.files += other.files;
        self.manifests.append(&mut other.manifests);
        self.problems.append(&mut other.problems);
        self
    }
}

impl Manifest {
    /// In the namespace that it is applied to, if its kind is judged. A null removes its field.
    pub fn object(&self) -> serde_json::Result<Json> {
        let mut object: Json = serde_json::from_str(&self.json)?;
        if let Some(Json::Object(metadata)) = object.get_mut("metadata") {
            // kubectl fills these two in, so it never sends them as null.
            let is_filled = |name: &str| ["namespace", "annotations"].contains(&name);
            metadata.retain(|name, value| !(value.is_null() && is_filled(name)));
        }
        if let (Some(kind), Some(Json::Object(metadata))) = (self.kind, object.get_mut("metadata"))
            && metadata.get("namespace").is_none_or(Json::is_string)
        {
            match kind.is_namespaced {
                true => metadata.insert("namespace".into(), (*self.key.namespace).into()),
                false => metadata.remove("namespace"),
            };
        }
        Ok(object)
    }

    fn title(&self) -> Option<String> {
        let key = self.key.to_string();
        Some(format!("{} {}", self.kind?.name, clip(&key, 320)))
    }

    /// A problem with a field, or with the whole object if `field` is empty.
    fn problem(&self, severity: Severity, field: &str, message: String) -> Problem {
        Problem {
            object: self.title(),
            field: (!field.is_empty()).then(|| field.into()),
            ..Problem::new(severity, &self.file, self.places.find(field), message)
        }
    }
}

fn on_all_cores<T: Send>(work: impl FnOnce() -> T + Send) -> Result<T> {
    let pool = ThreadPoolBuilder::new().stack_size(crate::THREAD_STACK);
    Ok(pool.build()?.install(work))
}
