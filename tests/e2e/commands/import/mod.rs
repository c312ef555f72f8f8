//! `zonewarden import`, from servers and from files.

mod files;
mod live;

use anyhow::Result;
use serde_json::Value;
use zonewarden_rig::tools::Output;
use zonewarden_rig::{Manifest, parse_yaml};

const AWKWARD: &str = include_str!("awkward.zone");
const CLOUDFLARE: &str = include_str!("cloudflare.txt");
const HEAD: &str = "$TTL 300\n@ SOA ns.example.net. root 1 2 3 4 5\n  NS ns.example.net.\n";

/// The spec of the RecordSet with this relative name and type.
fn spec(output: &Output, name: &str, kind: &str) -> Result<Value> {
    let all = parse_yaml(&output.stdout)?;
    let is_it = |it: &&Value| it.text("/spec/name") == name && it.text("/spec/type") == kind;
    let found = all.iter().find(is_it).map(|it| it["spec"].clone());
    found.ok_or_else(|| anyhow::anyhow!("no {name} {kind} in {output:#?}"))
}
