//! `zonewarden check` on one small file, and on granted RecordSets in one file and in a file each.
//! The size is the number of RecordSets; a tenth of it is measured too.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use zonewarden_rig::{Manifest, Scratch, Site, Usage, namespace};

use crate::measure::{Table, millis, percentile};

const RUNS: usize = 21;
/// How often the process is looked at. Its last look gives its CPU time and peak memory.
const POLL: Duration = Duration::from_millis(5);

pub fn run(size: usize) -> Result<Table> {
    let (site, dir) = (Site::new("bench"), Scratch::new("check")?);
    let zone = site.zone().with_spec(json!({"allowedRecordSets": [{
        "namespaces": {"selector": {"matchLabels": {"team": "a"}}},
        "records": [{"name": {"pattern": "[a-z0-9-]+"}, "types": ["A"]}],
    }]}));
    let tenant = namespace("tenant").with(json!({"metadata": {"labels": {"team": "a"}}}));
    let yaml = |object: &Value| anyhow::Ok(format!("---\n{}", serde_saphyr::to_string(object)?));
    let platform = yaml(&site.class())? + &yaml(&zone)? + &yaml(&tenant)?;
    let record = site.a("NAME", "192.0.2.1");
    let record = yaml(&record.with(json!({"metadata": {"namespace": "tenant"}})))?;
    let record = |index: usize| record.replace("NAME", &format!("host-{index}"));

    let mut table = Table::default();
    let small = dir.write("small.yaml", format!("{platform}{}", record(0)))?;
    let mut times = Vec::new();
    for _ in 0..RUNS {
        let start = Instant::now();
        ensure!(check(&small).status()?.success(), "{small} does not pass");
        times.push(start.elapsed());
    }
    table.row("One file, median", millis(percentile(&mut times, 50)));

    for count in [size.div_ceil(10), size] {
        let all = platform.clone() + &String::from_iter((0..count).map(record));
        let (one, many) = (dir.write("all.yaml", all)?, dir.file("many"));
        fs::create_dir_all(&many)?;
        dir.write("many/platform.yaml", &platform)?;
        for index in 0..count {
            dir.write(&format!("many/{index}.yaml"), record(index))?;
        }
        for (path, layout) in [(one, "one file"), (many, "a file each")] {
            let (time, usage) = watch(&path)?;
            let label = |measure| format!("{count} RecordSets in {layout}: {measure}");
            table.row(label("time"), format!("{:.2} s", time.as_secs_f64()));
            table.row(label("CPU"), format!("{:.2} s", usage.cpu.as_secs_f64()));
            table.row(label("peak memory"), format!("{:.0} MiB", usage.peak_mib));
        }
    }
    Ok(table)
}

/// A warning would mean that part of the work was left out.
fn check(path: &str) -> Command {
    let mut command = Command::new(crate::stage::binary());
    command
        .args(["check", "--strict", path])
        .stdout(Stdio::null());
    command
}

fn watch(path: &str) -> Result<(Duration, Usage)> {
    let start = Instant::now();
    let mut child = check(path).spawn()?;
    let mut usage = None;
    while child.try_wait()?.is_none() {
        usage = Usage::of(child.id()).ok().or(usage);
        thread::sleep(POLL);
    }
    ensure!(child.wait()?.success(), "{path} does not pass");
    Ok((
        start.elapsed(),
        usage.context("it ended too soon to be measured")?,
    ))
}
