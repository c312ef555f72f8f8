//! The metrics that the manual, the alerts and the dashboard name are those that are served.

use std::collections::BTreeSet;

use anyhow::{Result, ensure};
use zonewarden_rig::{Pod, eventually};

use super::installation::read;

const PREFIX: &str = "zonewarden_";

/// For replicas that have admitted, denied, programmed and repaired one record in one zone.
pub async fn check(pods: &[Pod; 2]) -> Result<()> {
    let total = async |series: &str| {
        let series = format!("{PREFIX}{series}");
        anyhow::Ok(pods[0].metric(&series).await? + pods[1].metric(&series).await?)
    };
    let denied = r#"admission_duration_seconds_count{kind="RecordSet",verdict="denied"}"#;
    for (series, expected) in [
        ("leader", 1.0),
        (r#"records{state="programmed"}"#, 2.0),
        (r#"zones{state="programmed"}"#, 2.0),
        ("claim_to_programmed_seconds_count", 2.0),
        ("drift_repairs_total", 1.0),
        (denied, 1.0),
    ] {
        eventually(series, async || {
            let found = total(series).await?;
            ensure!(found == expected, "{found} over both, not {expected}");
            Ok(())
        })
        .await?;
    }

    let served = pods[0].metrics().await? + &pods[1].metrics().await?;
    let families = served.lines().filter_map(|l| l.strip_prefix("# TYPE "));
    let families: BTreeSet<_> = families.map(str::to_owned).collect();
    let mut documented = BTreeSet::new();
    let manual = read("docs/manual/monitoring.md")?;
    let rows = manual.lines().filter(|line| line.starts_with("| `"));
    let mut prefix = String::new();
    for row in rows.map(|row| row.replace('`', "")) {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        if let Some(heading) = cells[1].strip_suffix("...") {
            prefix = heading.into();
            continue;
        }
        let name = format!("{prefix}{}", cells[1]);
        documented.insert(format!("{name} {}", cells[2]));
        let sample = served.lines().find(|line| line.starts_with(&name));
        for label in cells[3].split_terminator(", ") {
            let is_there = sample.is_some_and(|line| line.contains(&format!("{label}=")));
            assert!(is_there, "{name} lacks {label}: {sample:?}");
        }
    }
    assert_eq!(documented, families);

    for file in ["alerts.yaml", "dashboard.json"] {
        let text = read(&format!("deploy/chart/files/{file}"))?;
        let used: Vec<_> = selectors(&text).collect();
        assert!(!used.is_empty(), "{file} names no metric");
        for selector in used {
            let is_served = |line: &str| {
                let rest = line.strip_prefix(selector);
                rest.is_some_and(|rest| rest.starts_with([' ', '{']))
            };
            assert!(served.lines().any(is_served), "{file}: {selector}");
        }
    }
    Ok(())
}

/// Each of our metrics in some PromQL, with its label matcher if it has one.
fn selectors(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices(PREFIX).filter_map(|(at, _)| {
        let mut words = text[at..].split([' ', ')', '[', '\n']);
        words.next()
    })
}
