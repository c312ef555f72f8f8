//! The names that `--domain-filter` and its relatives let through, by ExternalDNS's rules.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use crate::cel::pattern::Pattern;
use crate::name::{Name, NameError, Underscores};

/// A domain with all that lies under it, or after a leading dot only what lies under it.
#[derive(Clone, Debug, Eq, Ord, PartialEq, PartialOrd)]
pub struct Suffix {
    domain: Name,
    is_proper: bool,
}

/// A regular expression that may match anywhere in a name.
#[derive(Clone)]
pub struct Expression {
    source: String,
    pattern: Arc<Pattern>,
}

/// Equal filters have the same `Debug` text.
#[derive(Clone, Debug)]
pub enum DomainFilter {
    Lists {
        include: Vec<Suffix>,
        exclude: Vec<Suffix>,
    },
    Expressions {
        include: Option<Expression>,
        exclude: Option<Expression>,
    },
}

impl FromStr for Suffix {
    type Err = NameError;

    fn from_str(text: &str) -> Result<Self, NameError> {
        let text = text.trim();
        let below = text.strip_prefix('.');
        Ok(Self {
            domain: Name::parse(below.unwrap_or(text), Underscores::Anywhere)?,
            is_proper: below.is_some(),
        })
    }
}

impl Suffix {
    fn covers(&self, name: &Name) -> bool {
        name.is_within(&self.domain) && !(self.is_proper && *name == self.domain)
    }
}

impl FromStr for Expression {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let pattern = Pattern::compile(text).map_err(|why| format!("the expression {why}"))?;
        Ok(Self {
            source: text.into(),
            pattern: pattern.into(),
        })
    }
}

impl fmt::Debug for Expression {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.source.fmt(f)
    }
}

impl Default for DomainFilter {
    fn default() -> Self {
        Self::lists(&[], &[])
    }
}

impl DomainFilter {
    pub fn lists(include: &[Suffix], exclude: &[Suffix]) -> Self {
        let [include, exclude] = [include, exclude].map(|given| {
            let mut set = given.to_vec();
            set.sort();
            set.dedup();
            set
        });
        Self::Lists { include, exclude }
    }

    /// Whether it filters nothing.
    pub fn is_open(&self) -> bool {
        matches!(self, Self::Lists { include, exclude } if include.is_empty() && exclude.is_empty())
    }

    pub fn matches(&self, name: &Name) -> bool {
        match self {
            Self::Lists { include, exclude } => {
                (include.is_empty() || covers(include, name)) && !covers(exclude, name)
            }
            Self::Expressions { include, exclude } => {
                // ExternalDNS shows an international name to an expression in Unicode.
                let (text, _) = idna::domain_to_unicode(name.as_str());
                let finds = |expression: &Expression| expression.pattern.is_match(&text);
                include.as_ref().is_none_or(finds) && !exclude.as_ref().is_some_and(finds)
            }
        }
    }

    /// Whether a zone is above an included domain, as `--aws-zone-match-parent` means it.
    pub fn matches_parent(&self, zone: &Name) -> bool {
        let Self::Lists { include, exclude } = self else {
            return true;
        };
        let is_below = |suffix: &Suffix| !suffix.is_proper && suffix.domain.is_within(zone);
        (include.is_empty() || include.iter().any(is_below)) && !covers(exclude, zone)
    }

    /// Whether a zone may have a name that matches.
    pub fn reaches(&self, zone: &Name) -> bool {
        let Self::Lists { include, exclude } = self else {
            return true;
        };
        let overlaps = |suffix: &Suffix| suffix.covers(zone) || suffix.domain.is_within(zone);
        (include.is_empty() || include.iter().any(overlaps)) && !covers(exclude, zone)
    }

    /// The domains that are included by name.
    pub fn domains(&self) -> Vec<Name> {
        match self {
            Self::Lists { include, .. } => include.iter().map(|it| it.domain.clone()).collect(),
            Self::Expressions { .. } => Vec::new(),
        }
    }
}

fn covers(suffixes: &[Suffix], name: &Name) -> bool {
    suffixes.iter().any(|suffix| suffix.covers(name))
}
