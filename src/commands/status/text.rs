//! A report, for a person. Whatever came from the cluster goes through `plain`.

use std::io::{Result, Write};

use anstyle::Style;
use zonewarden_rules::clip;
use zonewarden_rules::diagnosis::{Chain, Health, Link, Overview, Row, Via};

use super::{Answer, Report};
use crate::terminal::{BAD, DOUBTFUL, GOOD, STRONG, plain};

const MAX_SHOWN: usize = 25;
const MAX_CELL: usize = 253;
const HEADINGS: [&str; 9] = [
    "ZONE",
    "DOMAIN",
    "PROVIDER",
    "STATE",
    "PROGRAMMED",
    "PENDING",
    "FAILED",
    "FROM SOURCES",
    "HELD",
];

pub fn write(out: &mut impl Write, report: &Report) -> Result<()> {
    let is_healthy = match &report.answer {
        Answer::Overview(it) => overview(out, it).map(|()| it.healthy)?,
        Answer::Chain(it) => chain(out, it).map(|()| it.healthy)?,
    };
    match (is_healthy, report.not_read.is_empty()) {
        (true, true) => writeln!(out, "\n{GOOD}Nothing is wrong.{GOOD:#}")?,
        (true, false) => writeln!(out, "\n{GOOD}Nothing is wrong in what was read.{GOOD:#}")?,
        (false, _) => {}
    }
    if !report.not_read.is_empty() {
        writeln!(out, "\nNot read: {}.", plain(&report.not_read.join("; ")))?;
    }
    Ok(())
}

fn style(health: Health) -> Style {
    match health {
        Health::Failed => BAD,
        Health::Held | Health::Pending | Health::Notice => DOUBTFUL,
        Health::Hidden => Style::new(),
        Health::Ok => GOOD,
    }
}

fn sentence(link: &Link) -> String {
    let parts = [&link.subject, &link.reason, &link.message];
    let parts = parts.into_iter().filter(|part| !part.is_empty());
    Vec::from_iter(parts.map(|part| plain(part))).join(": ")
}

fn line(out: &mut impl Write, link: &Link) -> Result<()> {
    let (style, health, stage) = (style(link.health), link.health, link.stage);
    writeln!(
        out,
        "{style}{health:<8}{style:#}{stage:<11}{}",
        sentence(link)
    )
}

fn overview(out: &mut impl Write, overview: &Overview) -> Result<()> {
    writeln!(out, "{}\n", sentence(&overview.controller))?;
    table(out, &overview.zones)?;
    let shown = &overview.problems[..overview.problems.len().min(MAX_SHOWN)];
    for alike in shown.chunk_by(|a, b| a.fix == b.fix) {
        writeln!(out)?;
        for link in alike {
            let (style, health) = (style(link.health), link.health);
            writeln!(out, "{style}{health:<8}{style:#}{}", sentence(link))?;
        }
        writeln!(out, "{:8}{}", "", alike[0].fix)?;
    }
    let more = overview.problems.len() - shown.len() + overview.omitted_problems;
    if more > 0 {
        writeln!(
            out,
            "\nAnd {more} more. Narrow it with -n, or use --output json."
        )?;
    }
    Ok(())
}

fn cells(row: &Row) -> [String; 9] {
    let text = |text: Option<&str>| plain(&clip(text.unwrap_or("?"), MAX_CELL)).into_owned();
    let provider = row.provider.as_deref();
    [
        text(Some(&row.zone)),
        text(row.domain.as_deref()),
        text(provider.map(|name| name.trim_end_matches(".dns.appthrust.io"))),
        text(Some(&row.state)),
        row.records.programmed.to_string(),
        row.records.pending.to_string(),
        row.records.failed.to_string(),
        row.records.from_sources.to_string(),
        row.held_deletions.to_string(),
    ]
}

fn table(out: &mut impl Write, rows: &[Row]) -> Result<()> {
    if rows.is_empty() {
        return writeln!(out, "No Zones.");
    }
    let mut lines = vec![(HEADINGS.map(String::from), [STRONG; 9])];
    for row in rows {
        let mut styles = [Style::new(); 9];
        styles[3] = style(row.health);
        lines.push((cells(row), styles));
    }
    let widths: [usize; 9] = std::array::from_fn(|column| {
        let all = lines.iter().map(|(cells, _)| cells[column].chars().count());
        all.max().unwrap_or(0)
    });
    for (cells, styles) in lines {
        let cell = |column: usize| {
            let (cell, style, width) = (&cells[column], styles[column], widths[column]);
            match column {
                ..4 => format!("{style}{cell:<width$}{style:#}"),
                _ => format!("{style}{cell:>width$}{style:#}"),
            }
        };
        writeln!(out, "{}", Vec::from_iter((0..9).map(cell)).join("  "))?;
    }
    Ok(())
}

fn chain(out: &mut impl Write, chain: &Chain) -> Result<()> {
    line(out, &chain.controller)?;
    for thread in &chain.records {
        let how = match thread.via {
            Via::Name => String::new(),
            Via::Wildcard => format!(", a wildcard that covers {}", chain.name),
            Via::Delegation => format!(", which leaves {} to other servers", chain.name),
        };
        let doubt = thread.presumed_domain.as_ref();
        let doubt = doubt.map_or(String::new(), |it| format!(", if its Zone is for {it}"));
        writeln!(
            out,
            "\n{STRONG}{}{STRONG:#}{how}{doubt}",
            plain(&thread.record)
        )?;
        thread.links.iter().try_for_each(|link| line(out, link))?;
    }
    if let Some(link) = &chain.first_problem {
        let style = style(link.health);
        writeln!(out, "\n{style}First problem:{style:#} {}", sentence(link))?;
        writeln!(out, "{STRONG}What to do:{STRONG:#} {}", link.fix)?;
    }
    Ok(())
}
