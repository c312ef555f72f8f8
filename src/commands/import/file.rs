//! A zone from a file, which has none of the provider's IDs.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use zonewarden_crds::zone::RecordAdoption;
use zonewarden_providers::export::{self, Hints};
use zonewarden_rules::import::Taking;
use zonewarden_rules::object::ObjectKey;
use zonewarden_rules::shorthand::Service;
use zonewarden_rules::zone_file::MAX_BYTES;

use super::{Flags, Job, adapter};
use crate::terminal::plain;

pub fn read(flags: &Flags, path: &Path, class: &ObjectKey) -> Result<Job> {
    let zone_id = flags.zone_id.as_deref();
    let hints = Hints {
        domain: flags.domain.as_ref(),
        service: flags.provider.service(),
        zone_id,
    };
    let (listing, service) = text(path)
        .and_then(|text| {
            export::read(&text, hints).map_err(|why| anyhow::anyhow!("{}", plain(&why)))
        })
        .with_context(|| match path.to_str() {
            Some("-") => "standard input".into(),
            _ => path.display().to_string(),
        })?;
    let adapter = adapter(flags, &service.provider())?;
    match (adapter.zone_id_field(), zone_id) {
        // A Zone that adopts nothing could make a second hosted zone beside the real one.
        (Some(_), None) if !flags.create => bail!(
            "the file does not say which zone at {service} it came from; give its ID with \
             --zone-id, or --create for a new zone, or --provider for another provider"
        ),
        (None, Some(_)) => bail!("zones of {service} have no ID; give the right --provider"),
        _ => {}
    }
    let mut job = Job::new(flags, listing, adapter, class, zone_id);
    if flags.create {
        job.taking = Taking::Claim;
    } else if service == Service::Cloudflare {
        job.taking = Taking::Claim;
        job.zone.spec.record_adoption = RecordAdoption::Matching;
        job.listing.warnings.push(
            "the file has no record IDs, so the Zone has recordAdoption: Matching, under which a \
             RecordSet adopts an equal record and creates a missing one; set it to Explicit once \
             all are programmed, or import the live zone"
                .into(),
        );
    }
    Ok(job)
}

/// With every line ended by a line feed.
fn text(path: &Path) -> Result<String> {
    let input: Box<dyn Read> = match path.to_str() {
        Some("-") => Box::new(io::stdin()),
        _ => Box::new(File::open(path)?),
    };
    let mut bytes = Vec::new();
    input.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(
        bytes.len() <= MAX_BYTES,
        "it is larger than {} MiB",
        MAX_BYTES >> 20
    );
    let (text, _, is_damaged) = encoding_rs::UTF_8.decode(&bytes);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if is_damaged {
        let is_sound = |line: &&str| !line.contains(char::REPLACEMENT_CHARACTER);
        let line = text.lines().take_while(is_sound).count() + 1;
        bail!("line {line}: this is not UTF-8; save the file as UTF-8");
    }
    Ok(text)
}
