//! What a process has used, as Linux's `/proc` tells it.

use std::{fs, time::Duration};

use anyhow::{Context, Result};
use rustix::param::clock_ticks_per_second;

#[derive(Clone, Copy, Debug)]
pub struct Usage {
    /// User and system time of all threads.
    pub cpu: Duration,
    pub resident_mib: f64,
    pub peak_mib: f64,
}

impl Usage {
    pub fn of(pid: u32) -> Result<Self> {
        let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
        // The name, field 2 in proc_pid_stat(5), may hold spaces. The times are fields 14 and 15.
        let (_, after_name) = stat.rsplit_once(')').context("unknown /proc format")?;
        let times = after_name.split_whitespace().skip(11).take(2);
        let ticks = times.map(str::parse::<f64>).sum::<Result<f64, _>>()?;

        let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
        let mib = |field: &str| {
            let line = status.lines().find_map(|line| line.strip_prefix(field));
            let kib = line.and_then(|line| line.split_whitespace().next());
            anyhow::Ok(kib.context("unknown /proc format")?.parse::<f64>()? / 1024.0)
        };
        Ok(Self {
            cpu: Duration::from_secs_f64(ticks / clock_ticks_per_second() as f64),
            resident_mib: mib("VmRSS:")?,
            peak_mib: mib("VmHWM:")?,
        })
    }
}
