//! ExternalDNS's annotations, under whichever prefixes the flags allow.

use zonewarden_rules::object::{Labels, ObjectKey};
use zonewarden_rules::source::Note;

use crate::flags::Flags;
use crate::target::Targets;
use crate::{note, quote};

const LEGACY_PREFIX: &str = "external-dns.alpha.kubernetes.io/";
/// ExternalDNS names Cloudflare's properties by their whole annotation key.
const CLOUDFLARE_PREFIX: &str = "external-dns.kubernetes.io/";
const ZONE: &str = "dns.appthrust.io/zone";
/// RFC 2181, section 8.
pub const MAX_TTL: u32 = i32::MAX as u32;

/// An object's annotations, with the legacy ones repeated under the current prefix.
pub struct Annotations<'a> {
    flags: &'a Flags,
    pub all: Labels,
}

/// Where an Ingress or a route takes its hosts from.
#[derive(Clone, Copy)]
pub struct HostSources {
    pub spec: bool,
    pub annotation: bool,
}

impl<'a> Annotations<'a> {
    pub fn new(flags: &'a Flags, mut all: Labels) -> Self {
        if flags.enable_legacy_annotation_prefix {
            let legacy: Vec<_> = under(&all, LEGACY_PREFIX)
                .map(|(name, value)| (format!("{}{name}", flags.prefix()), value.to_owned()))
                .collect();
            for (key, value) in legacy {
                all.entry(key).or_insert(value);
            }
        }
        Self { flags, all }
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        under(&self.all, self.flags.prefix())
            .find_map(|(key, value)| (key == name).then_some(value))
    }

    fn list(&self, name: &str) -> impl Iterator<Item = String> {
        let items = self.get(name).unwrap_or_default().split(',');
        items
            .map(|item| item.replace(char::is_whitespace, ""))
            .filter(|item| !item.is_empty())
    }

    /// The hosts in `hostname` or `internal-hostname`.
    pub fn hosts(&self, name: &str) -> Vec<String> {
        if self.flags.ignore_hostname_annotation {
            return Vec::new();
        }
        self.list(name).collect()
    }

    /// The targets that take the place of the object's own.
    pub fn targets(&self) -> Option<Targets> {
        Some(Targets::parse(self.list("target"))).filter(|targets| !targets.is_empty())
    }

    pub fn is_for_another_controller(&self) -> bool {
        self.get("controller")
            .is_some_and(|name| name != "dns-controller")
    }

    /// The value of an annotation that must be one of `choices`, in any case.
    pub fn choice(
        &self,
        name: &str,
        choices: [&'static str; 2],
    ) -> Result<Option<&'static str>, Note> {
        let Some(text) = self.get(name) else {
            return Ok(None);
        };
        match choices.iter().find(|it| it.eq_ignore_ascii_case(text)) {
            Some(choice) => Ok(Some(choice)),
            None => Err(invalid(
                name,
                text,
                &format!("use {}", choices.join(" or ")),
            )),
        }
    }

    pub fn host_sources(&self, name: &str) -> Result<HostSources, Note> {
        let choice = self.choice(name, ["annotation-only", "defined-hosts-only"])?;
        Ok(HostSources {
            spec: choice != Some("annotation-only"),
            annotation: choice != Some("defined-hosts-only"),
        })
    }

    pub fn ttl(&self) -> Result<Option<u32>, Note> {
        let fix =
            "the default TTL applies until it is 1 to 2147483647 seconds, such as 60 or 1h30m";
        let parse = |text| {
            seconds(text)
                .filter(|ttl| *ttl > 0)
                .ok_or_else(|| invalid("ttl", text, fix))
        };
        self.get("ttl").map(parse).transpose()
    }

    pub fn zone(&self) -> Result<Option<ObjectKey>, Note> {
        let parse = |text: &String| {
            text.split_once('/')
                .map(|(namespace, name)| ObjectKey::new(namespace, name))
                .filter(|key| !key.namespace.is_empty() && key.is_well_formed())
                .ok_or_else(|| invalid(ZONE, text, "name a Zone as namespace/name"))
        };
        self.all.get(ZONE).map(parse).transpose()
    }

    /// The settings for providers, under ExternalDNS's property names.
    pub fn properties(&self) -> Vec<(String, String)> {
        let property = |name: &str| match name.split_once('-') {
            None if name == "alias" => Some(name.to_owned()),
            Some(("cloudflare", _)) => Some(format!("{CLOUDFLARE_PREFIX}{name}")),
            Some((provider @ ("aws" | "azure" | "coredns" | "scw" | "webhook"), rest)) => {
                Some(format!("{provider}/{rest}"))
            }
            _ => None,
        };
        under(&self.all, self.flags.prefix())
            .filter_map(|(name, value)| Some((property(name)?, value.to_owned())))
            .collect()
    }
}

fn under<'a>(all: &'a Labels, prefix: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    all.iter()
        .filter_map(move |(key, value)| Some((key.strip_prefix(prefix)?, value.as_str())))
}

pub fn invalid(name: &str, value: &str, fix: &str) -> Note {
    note(
        "InvalidAnnotation",
        format!("The annotation {name} is {}; {fix}", quote(value)),
    )
}

/// Reads whole seconds or a Go duration, such as `1h30m` or `1.5s`, rounding down.
pub fn seconds(text: &str) -> Option<u32> {
    if let Ok(seconds) = text.parse::<u32>() {
        return (seconds <= MAX_TTL).then_some(seconds);
    }
    let numeric = |c: char| c.is_ascii_digit() || c == '.';
    let mut rest = text;
    let mut nanoseconds = 0.0;
    loop {
        let (number, tail) = rest.split_at(rest.find(|c| !numeric(c))?);
        let (unit, tail) = tail.split_at(tail.find(numeric).unwrap_or(tail.len()));
        let scale = match unit {
            "h" => 3600e9,
            "m" => 60e9,
            "s" => 1e9,
            "ms" => 1e6,
            "us" | "µs" => 1e3,
            "ns" => 1.0,
            _ => return None,
        };
        nanoseconds += (number.parse::<f64>().ok()? * scale).round();
        rest = tail;
        if rest.is_empty() {
            let seconds = (nanoseconds / 1e9).floor();
            return (seconds <= MAX_TTL.into()).then_some(seconds as u32);
        }
    }
}
