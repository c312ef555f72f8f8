//! A Zone's page in the Headlamp plugin. The size is its number of records, half of them Ingresses'.

use std::time::Duration;

use anyhow::Result;
use serde_json::json;
use zonewarden_rig::{Manifest, headlamp};

use crate::measure::{Table, millis};
use crate::stage::{FLAGS, Stage, host, quiet, record};

pub async fn run(size: usize) -> Result<Table> {
    let stage = Stage::start(&FLAGS).await?;
    let claim = |n: usize| [record, host][n % 2](&stage.site, &format!("host-{n}"));
    stage.publish(&Vec::from_iter((0..size).map(claim))).await?;
    quiet(&stage.cluster).await?;
    let zone = stage.site.zone();
    let rig = json!({
        "kubeconfigs": [stage.cluster.admin_kubeconfig()],
        "zone": format!("{}/{}", zone.namespace(), zone.name()),
        "records": size,
    });
    let printed = headlamp::run(&["tests/bench.ts"], rig).await?;
    let mut table = Table::default();
    for (measure, ms) in serde_json::from_str::<Vec<(String, f64)>>(&printed)? {
        table.row(measure, millis(Duration::from_secs_f64(ms / 1000.0)));
    }
    Ok(table)
}
