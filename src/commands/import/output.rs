//! The manifests on standard output, and the account of the rest on standard error.

use std::io::{self, Write};

use anyhow::Result;
use indicatif::ProgressBar;
use rayon::prelude::*;
use serde::Serialize;
use zonewarden_crds::record_set::DeletionPolicy;
use zonewarden_crds::{GROUP, VERSION};
use zonewarden_rules::import::{Import, LeftOut};
use zonewarden_rules::object::Meta;

use crate::terminal::{DOUBTFUL, STRONG, plain};

/// Names that are judged at once. Only their manifests are in memory.
const CHUNK: usize = 2048;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Document<'a, Spec> {
    api_version: String,
    kind: &'a str,
    metadata: Metadata<'a>,
    spec: &'a Spec,
}

#[derive(Serialize)]
struct Metadata<'a> {
    name: &'a str,
    #[serde(skip_serializing_if = "str::is_empty")]
    namespace: &'a str,
}

pub fn print(import: &Import<'_>, with_zone: bool, progress: &ProgressBar) -> Result<()> {
    let (listing, zone) = (import.listing, import.zone);
    let write = |text: &str| progress.suspend(|| io::stdout().write_all(text.as_bytes()));
    if with_zone {
        write(&document("Zone", &zone.metadata, &zone.spec)?)?;
    }
    let nodes: Vec<_> = listing.snapshot.subtree(&listing.domain).collect();
    let (mut count, mut left_out) = (0, listing.left_out.clone());
    for chunk in nodes.chunks(CHUNK) {
        let verdicts: Vec<_> = chunk
            .par_iter()
            .flat_map_iter(|(name, node)| import.at(name, node))
            .map(|verdict| verdict.map(|set| document("RecordSet", &set.metadata, &set.spec)))
            .collect();
        let mut text = String::new();
        for verdict in verdicts {
            match verdict {
                Ok(document) => {
                    text += &document?;
                    count += 1;
                }
                Err(item) => left_out.push(item),
            }
        }
        write(&text)?;
    }
    progress.finish_and_clear();
    left_out.sort_by_key(|item| item.line);
    io::stdout().flush()?;
    Ok(account(import, count, &left_out)?)
}

/// Every string is quoted, since kubectl takes `no`, `1e3` and the like for other things.
fn document(kind: &str, meta: &Meta, spec: &impl Serialize) -> Result<String> {
    let document = Document {
        api_version: format!("{GROUP}/{VERSION}"),
        kind,
        metadata: Metadata {
            name: &meta.name,
            namespace: &meta.namespace,
        },
        spec,
    };
    let mut text = "---\n".to_owned();
    let options = serde_saphyr::ser_options! { quote_all: true };
    serde_saphyr::to_fmt_writer_with_options(&mut text, &document, options)?;
    Ok(text)
}

fn account(import: &Import<'_>, count: usize, left_out: &[LeftOut]) -> io::Result<()> {
    let mut stderr = io::BufWriter::new(anstream::stderr());
    for item in left_out {
        let item = item.to_string();
        writeln!(stderr, "{STRONG}left out:{STRONG:#} {}", plain(&item))?;
    }
    for warning in &import.warnings() {
        writeln!(stderr, "{DOUBTFUL}warning:{DOUBTFUL:#} {}", plain(warning))?;
    }
    let fate = match import.deletion_policy {
        DeletionPolicy::Retain => "leaves its record in DNS (Retain)",
        DeletionPolicy::Delete => "deletes its record (Delete)",
    };
    writeln!(
        stderr,
        "{} on {}: {count} imported, {} left out. Deleting a RecordSet {fate}.",
        import.listing.domain,
        import.zone.spec.provider.name,
        left_out.len(),
    )?;
    stderr.flush()
}
