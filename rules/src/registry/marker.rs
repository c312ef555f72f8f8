//! The text of a marker: `heritage=external-dns,external-dns/owner=...`.

use std::collections::BTreeMap;

use super::Cipher;

const HERITAGE: &str = "heritage=external-dns";
const PREFIX: &str = "external-dns/";

/// A marker's labels.
#[derive(Clone, Debug, Default, Eq, PartialEq)]
pub struct Marker(BTreeMap<String, String>);

impl Marker {
    /// Reads one TXT value. Like ExternalDNS, it skips whatever is not one `key=value`.
    pub fn read(value: &[u8], cipher: Option<&Cipher>) -> Option<Self> {
        let text = str::from_utf8(value).ok()?.trim_matches('"');
        let opened = cipher.and_then(|cipher| cipher.open(text));
        let parts = opened.as_deref().unwrap_or(text).split(',');
        parts.clone().find(|part| *part == HERITAGE)?;
        let labels = parts
            .filter_map(|part| part.strip_prefix(PREFIX)?.split_once('='))
            .filter(|(_, value)| !value.contains('='))
            .map(|(key, value)| (key.into(), value.into()));
        Some(Self(labels.collect()))
    }

    /// The TXT value. ExternalDNS deletes a marker by writing it out again, so it must be exact.
    pub fn write(&self, cipher: Option<&Cipher>) -> Option<String> {
        let labels = self.0.iter();
        let pairs = labels.map(|(key, value)| format!(",{PREFIX}{key}={value}"));
        let text = HERITAGE.to_owned() + &pairs.collect::<String>();
        match cipher.filter(|cipher| cipher.encrypts) {
            Some(cipher) => cipher.seal(&text),
            None => Some(text),
        }
    }

    pub fn owner(&self) -> &str {
        self.0.get("owner").map_or("", String::as_str)
    }

    pub fn resource(&self) -> Option<&str> {
        self.0.get("resource").map(String::as_str)
    }

    /// This marker for another owner and object. Its other labels stay.
    pub fn signed(mut self, owner: &str, resource: Option<String>) -> Self {
        self.0.insert("owner".into(), owner.into());
        // Some kinds allow names that would pass for further labels.
        match resource.filter(|text| !text.contains([',', '=', '"', '\\']) && text.is_ascii()) {
            Some(resource) => self.0.insert("resource".into(), resource),
            None => self.0.remove("resource"),
        };
        self
    }
}
