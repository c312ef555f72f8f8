//! `zonewarden import` of a zone file, at a tenth of the size and at all of it.

use std::fs::{self, File};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use zonewarden_rig::{Scratch, Usage};

use crate::measure::{Table, seconds};

pub async fn run(size: usize) -> Result<Table> {
    let mut table = Table::default();
    for count in [size.div_ceil(10), size] {
        let (time, peak) = import(count).await?;
        table.row(format!("{count} records: time"), seconds(time));
        table.row(
            format!("{count} records: peak memory"),
            format!("{peak:.0} MiB"),
        );
    }
    Ok(table)
}

async fn import(count: usize) -> Result<(Duration, f64)> {
    let record = |n: usize| match n % 4 {
        0 => format!("host-{n} A 10.0.{}.{}\n", n / 256 % 256, n % 256),
        1 => format!("host-{n} AAAA 2001:db8::{:x}\n", n % 65_536),
        2 => format!("host-{n} CNAME host-{}\n", n - 2),
        _ => format!("host-{n} TXT \"v=spf1 include:{n}.example.net\" \" -all\"\n"),
    };
    let dir = Scratch::new("import")?;
    let records: String = (0..count).map(record).collect();
    let file = dir.write("zone", format!("$TTL 1h\n{records}"))?;

    let start = Instant::now();
    let mut child = Command::new(crate::stage::binary())
        .args(["import", "bench.test", "--class=main", "--file", &file])
        .stdout(Stdio::null())
        .stderr(File::create(dir.file("said"))?)
        .spawn()?;
    // The kernel keeps the peak only while the process lives.
    let mut peak = None;
    while child.try_wait()?.is_none() {
        peak = Usage::of(child.id()).map(|it| it.peak_mib).ok().or(peak);
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
    let time = start.elapsed();
    let said = fs::read_to_string(dir.file("said"))?;
    ensure!(
        said.contains(&format!(": {count} imported, 0 left out")),
        "{said}"
    );
    Ok((time, peak.context("it ended before it could be measured")?))
}
