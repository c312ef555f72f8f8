//! BIND's `$GENERATE start-stop[/step] name [ttl] [class] type data`.

use std::iter::StepBy;
use std::ops::RangeInclusive;

use super::fields::shown;
use super::lexer::{Word, find_bare};

/// No name is longer.
const MAX_WIDTH: usize = 255;

pub fn range(text: &str) -> Result<StepBy<RangeInclusive<u32>>, String> {
    let read = || {
        let (ends, step) = text.split_once('/').unwrap_or((text, "1"));
        let (start, stop) = ends.split_once('-')?;
        let (start, stop, step) = (start.parse().ok()?, stop.parse().ok()?, step.parse().ok()?);
        (start <= stop && step > 0).then(|| (start..=stop).step_by(step))
    };
    read().ok_or_else(|| format!("{} is not a range such as 1-20 or 0-30/2", shown(text)))
}

/// The line for one number. Quotes only hold the data's fields together.
pub fn line(template: &[Word<'_>], number: u32) -> Result<String, String> {
    let mut line = String::new();
    for word in template {
        let unquoted = word.is_quoted.then(|| word.text.replace("\\\"", "\""));
        let mut rest = unquoted.as_deref().unwrap_or(word.text);
        while let Some(at) = find_bare(rest, |byte| byte == b'$') {
            line += &rest[..at];
            rest = &rest[at + 1..];
            if let Some(after) = rest.strip_prefix('$') {
                line += "\\$";
                rest = after;
            } else if let Some(after) = rest.strip_prefix('{') {
                let modified = after
                    .split_once('}')
                    .and_then(|(modifier, after)| Some((modify(number, modifier)?, after)));
                let (text, after) = modified.ok_or_else(|| {
                    format!("{} has a bad ${{offset,width,base}}", shown(word.text))
                })?;
                line += &text;
                rest = after;
            } else {
                line += &number.to_string();
            }
        }
        line.extend([rest, " "]);
    }
    Ok(line)
}

fn modify(number: u32, modifier: &str) -> Option<String> {
    let mut parts = modifier.splitn(3, ',');
    let number = number.checked_add_signed(parts.next()?.parse().ok()?)?;
    let width = parts.next().map_or(Ok(0), str::parse).ok();
    let width = width.filter(|width| *width <= MAX_WIDTH)?;
    Some(match parts.next().unwrap_or("d") {
        "d" => format!("{number:0width$}"),
        "o" => format!("{number:0width$o}"),
        "x" => format!("{number:0width$x}"),
        "X" => format!("{number:0width$X}"),
        "n" => nibbles(number, width),
        "N" => nibbles(number, width).to_ascii_uppercase(),
        _ => return None,
    })
}

/// Hex digits as labels, the lowest first. The width counts the dots.
fn nibbles(number: u32, width: usize) -> String {
    let digits = format!("{number:0count$x}", count = width.div_ceil(2));
    let mut labels: String = digits.chars().rev().flat_map(|it| [it, '.']).collect();
    labels.truncate((labels.len() - 1).max(width));
    labels
}
