//! A plan as a diff.

use std::collections::HashSet;
use std::io::{self, Write};

use anstyle::Style;
use zonewarden_rules::preview::{Action, Content, Plan, RecordPlan, ZonePlan};

use crate::manifests::{Problem, Severity};
use crate::story;
use crate::terminal::{BAD, DOUBTFUL, GOOD, STRONG, plain};

pub fn print(plan: &Plan, problems: &[Problem], out: &mut impl Write) -> io::Result<()> {
    for zone in &plan.zones {
        print_zone(zone, out)?;
    }
    let errors = problems.iter().filter(|it| it.severity == Severity::Error);
    let mut refused = HashSet::new();
    for subject in errors.filter_map(|it| it.object.as_deref()) {
        if refused.insert(subject) {
            line(
                out,
                BAD,
                &format!("! refuse {subject}: it would not be applied"),
            )?;
        }
    }
    problems.iter().try_for_each(|it| it.show(out))?;
    for notice in &plan.notices {
        line(out, Style::new(), &format!("note: {notice}"))?;
    }
    for failure in &plan.failures {
        line(out, BAD, &format!("error: {failure}"))?;
    }
    let mut summary = story::summary(plan);
    if !refused.is_empty() {
        summary += &format!("; manifests refused: {}", refused.len());
    }
    line(out, STRONG, &summary)
}

fn print_zone(zone: &ZonePlan, out: &mut impl Write) -> io::Result<()> {
    if zone.records.is_empty() && zone.external_zone.is_none() {
        return Ok(());
    }
    let title = format!("Zone {} {}", zone.zone, zone.domain);
    line(out, STRONG, title.trim_end())?;
    if let Some(action) = zone.external_zone {
        let (sign, style) = look(action);
        line(out, style, &format!("{sign} {action} the external zone"))?;
    }
    for record in &zone.records {
        print_record(record, out)?;
    }
    writeln!(out)
}

fn print_record(record: &RecordPlan, out: &mut impl Write) -> io::Result<()> {
    let (sign, style) = look(record.action);
    let mut head = format!("{sign} {} {}", record.action, record.name);
    head.extend(record.kind.map(|kind| format!(" {kind}")));
    head.extend(
        record
            .set_identifier
            .iter()
            .map(|id| format!(" set {id:?}")),
    );
    head.extend(record.holder.iter().map(|holder| format!(" ({holder})")));
    line(out, style, &head)?;

    let [before, after] = [&record.before, &record.after].map(|it| lines(it.as_ref()));
    let writes = matches!(
        record.action,
        Action::Create | Action::Change | Action::Delete
    );
    for (before, after) in before.iter().zip(&after) {
        let (old, new): (HashSet<_>, HashSet<_>) =
            (before.iter().collect(), after.iter().collect());
        for text in before
            .iter()
            .chain(after.iter().filter(|it| !old.contains(it)))
        {
            let (sign, style) = match (old.contains(text), new.contains(text)) {
                (true, false) if writes => look(Action::Delete),
                (false, true) if writes => look(Action::Create),
                _ => (' ', Style::new()),
            };
            line(out, style, &format!("{sign}     {text}"))?;
        }
    }
    let mut cause = record.cause.iter();
    cause.try_for_each(|cause| line(out, style, &format!("      {cause}")))
}

/// The values, the TTL and the options, which are compared apart.
fn lines(content: Option<&Content>) -> [Vec<String>; 3] {
    content.map_or_else(Default::default, |it| {
        let ttl = it.ttl.map(|ttl| format!("ttl {ttl}"));
        let options = it.options.as_ref().map(|it| format!("options {it}"));
        [
            it.values.clone(),
            Vec::from_iter(ttl),
            Vec::from_iter(options),
        ]
    })
}

fn look(action: Action) -> (char, Style) {
    match action {
        Action::Adopt => ('=', GOOD),
        Action::Create => ('+', GOOD),
        Action::Change => ('~', DOUBTFUL),
        Action::Delete => ('-', BAD),
        Action::Hold => ('?', DOUBTFUL),
        Action::Refuse => ('!', BAD),
    }
}

fn line(out: &mut impl Write, style: Style, text: &str) -> io::Result<()> {
    writeln!(out, "{style}{}{style:#}", plain(text))
}
