//! What Cloudflare's export says of a record: its TTL, and `; comment cf_tags=name:value,...`.

use zonewarden_rules::import::UNFIT;
use zonewarden_rules::record::{Data, Value};
use zonewarden_rules::zone_file::ZoneFile;

use super::record::Attributes;

const TAGS: &str = "cf_tags=";
/// What an automatic TTL comes to.
const AUTO_SECONDS: u32 = 300;

pub fn is_export(file: &ZoneFile<'_>) -> bool {
    file.contact.as_deref() == Some("dns.cloudflare.com.")
        || file.records.iter().any(|it| it.comment.contains(TAGS))
}

/// One record, as the API would list it.
pub fn data(ttl: u32, value: Value, remark: &str) -> Result<Data, String> {
    // A comment may have the keyword in it, and so may a quoted value.
    let mut starts = remark.rmatch_indices(TAGS).map(|(at, _)| at).take(100);
    let parted = starts.find_map(|at| {
        let comment = &remark[..at];
        let is_word = comment.is_empty() || comment.ends_with([' ', '\t']);
        let tags = read_tags(&remark[at + TAGS.len()..]).filter(|_| is_word)?;
        Some((comment.trim_ascii_end(), tags))
    });
    let (comment, mut tags) = match parted {
        Some(parts) => parts,
        None if remark.contains(TAGS) => {
            return Err(format!(
                "write {TAGS}name:value,name:\"a value with commas\" after a space"
            ));
        }
        None => (remark, Vec::new()),
    };
    let proxied = tags.iter().find_map(|tag| tag.strip_prefix("cf-proxied"));
    let is_proxied = match proxied {
        Some(":true") => true,
        Some(":false") | None => false,
        Some(_) => return Err("write cf-proxied:true or cf-proxied:false".into()),
    };
    // These stand for settings.
    tags.retain(|tag| !tag.starts_with("cf-"));
    let tags = tags.iter().map(String::as_str);
    Ok(Attributes::new(ttl, is_proxied, Some(comment), tags).data(vec![value]))
}

/// The same record for another provider, which has no use for comments and tags.
pub fn elsewhere(data: &Data) -> Data {
    let why = "it is proxied by Cloudflare, so its address was never public, and another provider \
        would publish it; write its RecordSet yourself if that is what you want";
    let proxied = data.options.as_deref().filter(|it| it["proxied"] == true);
    let options = proxied.map(|_| serde_json::json!({UNFIT: why}));
    Data::new(
        data.ttl.or(Some(AUTO_SECONDS)),
        data.values().into(),
        options,
    )
}

/// Each as `name:value`. A value in quotes is a JSON string.
fn read_tags(mut rest: &str) -> Option<Vec<String>> {
    let mut tags = Vec::new();
    while !rest.is_empty() {
        let (bare, after) = rest.split_at(rest.find([',', '"']).unwrap_or(rest.len()));
        let mut tag = bare.to_owned();
        rest = after;
        if rest.starts_with('"') {
            let mut strings = serde_json::Deserializer::from_str(rest).into_iter::<String>();
            tag += &strings.next()?.ok().filter(|_| bare.ends_with(':'))?;
            rest = &rest[strings.byte_offset()..];
        }
        tags.push(tag);
        if !rest.is_empty() {
            rest = rest.strip_prefix(',')?;
        }
    }
    Some(tags)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_comment_is_parted_from_its_tags() {
        let options = |remark| data(60, Value::Txt([].into()), remark).map(|data| data.options);
        for (remark, expected) in [
            ("only words", json!({"comment": "only words"})),
            ("a cf_tags= b cf_tags=", json!({"comment": "a cf_tags= b"})),
            (
                "shop cf_tags=cf-flatten-cname,bare,cf-proxied:true",
                json!({"comment": "shop", "tags": ["bare:"], "proxied": true, "ttl": "Auto"}),
            ),
            (
                r#"cf_tags=a:"1, \"2\" cf_tags=3",b:4,cf-proxied:false"#,
                json!({"tags": [r#"a:1, "2" cf_tags=3"#, "b:4"]}),
            ),
        ] {
            assert_eq!(options(remark), Ok(Some(expected.into())), "{remark}");
        }
        assert!(options(r#"cf_tags=a:"open"#).is_err());
        assert!(options("cf_tags=cf-proxied:yes").is_err());
    }
}
