//! The names that a provider says it serves. It would ignore a change to any other in silence.

use std::collections::BTreeSet;

use regex_automata::meta::Regex;
use serde::Deserialize;
use zonewarden_rules::name::Name;

use super::text;
use crate::Error;

const MAX_PATTERN: usize = 16 << 10;

/// The answer to `GET /`.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Offered {
    include: Option<Vec<String>>,
    exclude: Option<Vec<String>>,
    regex_include: Option<String>,
    regex_exclude: Option<String>,
}

#[derive(Default)]
pub struct Filter {
    include: Vec<Suffix>,
    exclude: Vec<Suffix>,
    regex_include: Option<Regex>,
    regex_exclude: Option<Regex>,
}

struct Suffix {
    domain: Name,
    /// A leading dot leaves the domain itself out.
    has_apex: bool,
}

impl Suffix {
    fn list(texts: Option<Vec<String>>) -> Vec<Self> {
        let suffix = |text: &str| Self {
            domain: text::read_name(text.trim_start_matches('.')),
            has_apex: !text.starts_with('.'),
        };
        let all = texts.iter().flatten().map(|text| suffix(text.trim()));
        all.filter(|suffix| !suffix.domain.is_empty()).collect()
    }

    fn covers(&self, name: &Name) -> bool {
        name.is_within(&self.domain) && (self.has_apex || *name != self.domain)
    }
}

impl Filter {
    pub fn new(offered: Offered) -> Result<Self, Error> {
        let unusable =
            |fault| Error::Unavailable(format!("the webhook provider's domain filter {fault}"));
        let compile = |pattern: Option<String>| match pattern.as_deref() {
            None | Some("") => Ok(None),
            Some(long) if long.len() > MAX_PATTERN => Err(unusable("is too long")),
            Some(pattern) => Regex::new(pattern)
                .map(Some)
                .map_err(|_| unusable("is not a valid regular expression")),
        };
        let filter = Self {
            include: Suffix::list(offered.include),
            exclude: Suffix::list(offered.exclude),
            regex_include: compile(offered.regex_include)?,
            regex_exclude: compile(offered.regex_exclude)?,
        };
        let has_regex = filter.regex_include.is_some() || filter.regex_exclude.is_some();
        if has_regex && !(filter.include.is_empty() && filter.exclude.is_empty()) {
            return Err(unusable("has both domains and a regular expression"));
        }
        Ok(filter)
    }

    pub fn allows(&self, name: &Name) -> bool {
        let matches = |regex: &Regex| regex.is_match(name.as_str());
        (self.include.is_empty() || self.include.iter().any(|suffix| suffix.covers(name)))
            && !self.excludes(name)
            && self.regex_include.as_ref().is_none_or(matches)
            && !self.regex_exclude.as_ref().is_some_and(matches)
    }

    /// Whether any name in a zone may be allowed. A regular expression cannot be asked that.
    pub fn overlaps(&self, zone: &Name) -> bool {
        let meets = |it: &Suffix| zone.is_within(&it.domain) || it.domain.is_within(zone);
        (self.include.is_empty() || self.include.iter().any(meets)) && !self.excludes(zone)
    }

    /// The domains that the provider names, if it names any.
    pub fn domains(&self) -> Option<BTreeSet<Name>> {
        let named = self.include.iter().map(|suffix| suffix.domain.clone());
        (!self.include.is_empty()).then(|| named.filter(|it| !self.excludes(it)).collect())
    }

    fn excludes(&self, name: &Name) -> bool {
        self.exclude.iter().any(|suffix| suffix.covers(name))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filter(json: &str) -> Result<Filter, Error> {
        Filter::new(serde_json::from_str(json).unwrap())
    }

    #[test]
    fn names_match_by_whole_labels_or_by_pattern() {
        let lists = r#"{"include": ["A.test.", ".b.test"], "exclude": ["no.a.test"]}"#;
        let patterns = r#"{"regexInclude": "a\\.test$", "regexExclude": "^no\\."}"#;
        for (json, allowed, refused) in [
            (lists, "a.test", "aa.test"),
            (lists, "x.b.test", "b.test"),
            (lists, "ono.a.test", "x.no.a.test"),
            (patterns, "aa.test", "no.a.test"),
            (patterns, "x.a.test", "b.test"),
            (r#"{"include": [""], "exclude": ["b"]}"#, "a", "b"),
        ] {
            let allows = |name| filter(json).unwrap().allows(&Name::from_dotted(name));
            assert!(allows(allowed) && !allows(refused), "{allowed} {refused}");
        }
    }

    #[test]
    fn an_unusable_filter_is_not_taken_for_none() {
        assert!(filter(r#"{"regexInclude": "("}"#).is_err());
        assert!(filter(r#"{"regexInclude": "a", "include": ["a"]}"#).is_err());
    }
}
