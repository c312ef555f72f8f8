//! Route 53's XML as JSON, in the shape that the AWS command line prints.

use anyhow::{Context, Result, bail};
use quick_xml::{
    Reader,
    escape::{escape, unescape},
    events::Event,
};
use serde_json::{Map, Value};

/// Each list, and the name of its members.
const LISTS: [(&str, &str); 11] = [
    ("AddTags", "Tag"),
    ("Changes", "Change"),
    ("HostedZones", "HostedZone"),
    ("Messages", "Message"),
    ("NameServers", "NameServer"),
    ("RemoveTagKeys", "Key"),
    ("ResourceIds", "ResourceId"),
    ("ResourceRecordSets", "ResourceRecordSet"),
    ("ResourceRecords", "ResourceRecord"),
    ("ResourceTagSets", "ResourceTagSet"),
    ("Tags", "Tag"),
];
const NOT_TEXT: [&str; 6] = [
    "Bias",
    "EvaluateTargetHealth",
    "MultiValueAnswer",
    "PrivateZone",
    "TTL",
    "Weight",
];

/// The content of the root element.
pub fn read(document: &str) -> Result<Value> {
    let mut reader = Reader::from_str(document);
    reader.config_mut().expand_empty_elements = true;
    let content = element(&mut reader, "")?;
    let root = content
        .as_object()
        .and_then(|fields| fields.values().next());
    root.cloned().context("the document has no element")
}

fn element(reader: &mut Reader<&[u8]>, name: &str) -> Result<Value> {
    let (mut children, mut text) = (Vec::new(), String::new());
    loop {
        match reader.read_event()? {
            Event::Start(start) => {
                let child = start.local_name().as_ref().to_owned();
                let value = element(reader, &child)?;
                children.push((child, value));
            }
            Event::Text(part) => text += &part,
            Event::GeneralRef(entity) => text += &unescape(&format!("&{};", &*entity))?,
            Event::Eof if !name.is_empty() => bail!("<{name}> is not closed"),
            Event::End(_) | Event::Eof => break,
            _ => {}
        }
    }
    Ok(if member_of(name).is_some() {
        children.into_iter().map(|child| child.1).collect()
    } else if !children.is_empty() {
        Map::from_iter(children).into()
    } else if NOT_TEXT.contains(&name) {
        serde_json::from_str(&text)?
    } else {
        text.into()
    })
}

pub fn write(root: &str, content: &Value) -> String {
    let mut document = format!(r#"<{root} xmlns="https://route53.amazonaws.com/doc/2013-04-01/">"#);
    write_content(&mut document, root, content);
    format!("{document}</{root}>")
}

fn write_content(out: &mut String, name: &str, content: &Value) {
    let mut child = |name: &str, value: &Value| {
        if !value.is_null() {
            out.extend(["<", name, ">"]);
            write_content(out, name, value);
            out.extend(["</", name, ">"]);
        }
    };
    match content {
        Value::Object(fields) => fields.iter().for_each(|(name, value)| child(name, value)),
        Value::Array(all) => all
            .iter()
            .for_each(|value| child(member_of(name).unwrap_or("member"), value)),
        Value::String(text) => out.push_str(&escape(text)),
        other => out.push_str(&other.to_string()),
    }
}

fn member_of(list: &str) -> Option<&'static str> {
    LISTS
        .iter()
        .find(|known| known.0 == list)
        .map(|known| known.1)
}

/// The members of a list that may be absent.
pub fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
