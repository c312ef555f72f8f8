//! The rules for one record, and the form in which it is given back.

use std::net::{Ipv4Addr, Ipv6Addr};

use serde_json::{Value, json};

use super::{
    Plan,
    state::{Refusal, refuse, require},
};
use crate::Manifest;

const TIMESTAMP: &str = "2026-01-01T00:00:00Z";

/// The record to store for a request's body, with every default filled in.
pub fn admit(zone: &str, plan: Plan, body: &Value) -> Result<Value, Refusal> {
    let kind = body.text("/type");
    let name = match host(body.text("/name")) {
        _ if body["name"] == "@" => zone.to_owned(),
        Some(name) if name == zone || name.ends_with(&format!(".{zone}")) => name,
        Some(name) => format!("{name}.{zone}"),
        None => return refuse(400, 9000, "DNS name is invalid."),
    };
    let proxiable = matches!(kind, "A" | "AAAA" | "CNAME");
    let proxied = body["proxied"] == true;
    require(proxiable || !proxied, 9004, "This type cannot be proxied.")?;
    let ttl = body.get("ttl").map_or(Some(1), Value::as_u64).unwrap_or(0);
    let least = if plan == Plan::Enterprise { 30 } else { 60 };
    let message = format!("TTL must be {least} to 86400, or 1 for automatic.");
    require(ttl == 1 || (least..=86_400).contains(&ttl), 9021, &message)?;

    let mut record = content(kind, body)?.with(json!({
        "name": name,
        "type": kind,
        "ttl": if proxied { 1 } else { ttl },
        "proxiable": proxiable,
        "proxied": proxied,
        "tags": tags(plan, body)?,
        "settings": body.get("settings").unwrap_or(&json!({})),
        "meta": {},
        "created_on": TIMESTAMP,
        "modified_on": TIMESTAMP,
    }));
    record["comment"] = json!(comment(plan, body)?);
    let is_loop = kind == "CNAME" && record["content"] == record["name"];
    require(!is_loop, 9039, "A CNAME cannot point at itself.")?;
    Ok(record)
}

fn content(kind: &str, body: &Value) -> Result<Value, Refusal> {
    let parsed = parse(kind, body.text("/content"), body);
    let message = format!("Content for {kind} record is invalid.");
    parsed.map_or_else(|| refuse(400, 9005, &message), Ok)
}

fn parse(kind: &str, content: &str, body: &Value) -> Option<Value> {
    let data = &body["data"];
    let number = |value: &Value| u16::try_from(value.as_u64()?).ok();
    Some(match kind {
        "A" => json!({"content": content.parse::<Ipv4Addr>().ok()?}),
        "AAAA" => json!({"content": content.parse::<Ipv6Addr>().ok()?}),
        "CNAME" | "NS" | "PTR" => json!({"content": host(content)?}),
        "MX" => json!({"content": host(content)?, "priority": number(&body["priority"])?}),
        "TXT" => json!({"content": text(content)?}),
        "SRV" => {
            let (weight, port) = (number(&data["weight"])?, number(&data["port"])?);
            let target = match data.text("/target") {
                "." => ".".to_owned(),
                target => host(target)?,
            };
            json!({
                "content": format!("{weight} {port} {target}"),
                "priority": number(&data["priority"])?,
                "data": data.with(json!({"target": target})),
            })
        }
        "CAA" => {
            let flags = u8::try_from(data["flags"].as_u64()?).ok()?;
            let (tag, value) = (data["tag"].as_str()?, data["value"].as_str()?);
            json!({"content": format!("{flags} {tag} \"{value}\""), "data": data})
        }
        "DS" | "HTTPS" | "SSHFP" | "SVCB" | "TLSA" => json!({"content": content, "data": data}),
        _ => return None,
    })
}

/// A name in lower case, with no final dot.
fn host(text: &str) -> Option<String> {
    let name = text.strip_suffix('.').unwrap_or(text).to_lowercase();
    let fits = |c: char| c.is_alphanumeric() || "-_*".contains(c);
    let is_label = |label: &str| (1..=63).contains(&label.len()) && label.chars().all(fits);
    (name.len() <= 253 && name.split('.').all(is_label)).then_some(name)
}

/// Bare content stays bare. Quoted strings must be well formed, and are split at 255 bytes.
fn text(content: &str) -> Option<String> {
    if !content.starts_with('"') {
        return (!content.is_empty()).then(|| content.to_owned());
    }
    let mut strings = Vec::new();
    let mut open: Option<Vec<String>> = None;
    let mut characters = content.chars();
    while let Some(character) = characters.next() {
        match (character, &mut open) {
            ('"', None) => open = Some(Vec::new()),
            (' ', None) => {}
            (_, None) => return None,
            ('"', Some(bytes)) => {
                let pieces = bytes.chunks(255);
                strings.extend(pieces.map(|piece| format!("\"{}\"", piece.concat())));
                open = None;
            }
            ('\\', Some(bytes)) => {
                let first = characters.next()?;
                let more = if first.is_ascii_digit() { 2 } else { 0 };
                let rest: String = characters.by_ref().take(more).collect();
                bytes.push(format!("\\{first}{rest}"));
            }
            (_, Some(bytes)) => bytes.push(character.into()),
        }
    }
    (open.is_none() && !strings.is_empty()).then(|| strings.join(" "))
}

fn comment(plan: Plan, body: &Value) -> Result<Option<&str>, Refusal> {
    let comment = body.text("/comment");
    let limit = if plan == Plan::Free { 100 } else { 500 };
    let message = format!("A comment is one line of at most {limit} characters.");
    let fits = comment.chars().count() <= limit && !comment.contains(['\r', '\n']);
    require(fits, 9313, &message)?;
    Ok(Some(comment).filter(|comment| !comment.is_empty()))
}

/// In no useful order.
fn tags(plan: Plan, body: &Value) -> Result<Vec<Value>, Refusal> {
    let mut tags = body["tags"].as_array().cloned().unwrap_or_default();
    let quota = if plan == Plan::Free { 0 } else { 20 };
    let message = format!("The record exceeds the quota of {quota} tags.");
    require(tags.len() <= quota, 9300, &message)?;
    for tag in tags.iter().map(|tag| tag.text("")) {
        let (name, value) = tag.split_once(':').unwrap_or((tag, ""));
        let fits = (1..=32).contains(&name.len()) && value.chars().count() <= 100;
        require(fits, 9301, "A tag is invalid.")?;
    }
    fastrand::shuffle(&mut tags);
    Ok(tags)
}
