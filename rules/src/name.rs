//! DNS names, in one plain form: lower-case ASCII with no final dot.
//!
//! Two spellings of a name give equal values. Names sort by label from the right, so a name is
//! followed at once by everything below it.

use std::cmp::Ordering;
use std::fmt::{self, Write};
use std::net::IpAddr;

use arcstr::ArcStr;
use idna::AsciiDenyList;

const MAX_LABEL: usize = 63;
const MAX_NAME: usize = 253;

/// A full name, or a name relative to a zone. The empty name is the root, or the zone's apex.
#[derive(Clone, Default, Eq, Hash, PartialEq)]
pub struct Name(ArcStr);

/// Why text is not a name. The message includes the fix.
#[derive(Clone, Debug, Eq, PartialEq, thiserror::Error)]
pub enum NameError {
    #[error("must not be empty")]
    Empty,
    #[error("has an empty label; remove the extra dot")]
    EmptyLabel,
    #[error("has a label of {0} bytes; shorten it to {MAX_LABEL} or fewer")]
    LongLabel(usize),
    #[error("is {0} bytes long; shorten it to {MAX_NAME} or fewer")]
    LongName(usize),
    #[error("has the character {0:?}; use letters, digits and hyphens")]
    Character(char),
    #[error("has a label that starts or ends with a hyphen; remove that hyphen")]
    Hyphen,
    #[error("has a misplaced '*'; a wildcard is the whole first label of a record's name")]
    Wildcard,
    #[error("has a label that is not a valid international name; check its spelling")]
    Unicode,
    #[error("is an IP address; give a host name, or use an A or AAAA record")]
    Address,
    #[error("is a URL; give only its host name")]
    Url,
}

/// Where a name may have underscores.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub enum Underscores {
    Nowhere,
    /// At the start of a label, as in `_acme-challenge` (RFC 8552).
    Leading,
    Anywhere,
}

impl Name {
    /// Reads a full name as people type it: any case, Unicode, with or without the final dot.
    pub fn parse(text: &str, underscores: Underscores) -> Result<Self, NameError> {
        if text.contains("://") {
            return Err(NameError::Url);
        }
        let text = text.strip_suffix('.').unwrap_or(text);
        let name = Self::fold(text)?;
        // Folding turns full-width digits into plain ones.
        if name.as_str().parse::<IpAddr>().is_ok() {
            return Err(NameError::Address);
        }
        name.labels()
            .try_for_each(|label| check_label(label, underscores))?;
        Ok(name)
    }

    /// Reads a record's name: `@`, or labels of which the first may be `*`.
    pub fn parse_owner(text: &str, underscores: Underscores) -> Result<Self, NameError> {
        if text == "@" {
            return Ok(Self::default());
        }
        let name = Self::fold(text)?;
        name.labels()
            .skip(usize::from(name.is_wildcard()))
            .try_for_each(|label| check_label(label, underscores))?;
        Ok(name)
    }

    /// A name that a provider reported, which may hold any bytes. Those that our own names never
    /// have are escaped as in a zone file, so that distinct names stay distinct.
    pub fn from_labels<'a>(labels: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let mut text = String::new();
        for label in labels {
            if !text.is_empty() {
                text.push('.');
            }
            for byte in label.iter().map(u8::to_ascii_lowercase) {
                if byte.is_ascii_alphanumeric() || b"-_*".contains(&byte) {
                    text.push(char::from(byte));
                } else {
                    let _ = write!(text, "\\{byte:03}");
                }
            }
        }
        Self(text.into())
    }

    /// [`Name::from_labels`] for a dotted name with no escapes.
    pub fn from_dotted(text: &str) -> Self {
        Self::from_labels(text.split_terminator('.').map(str::as_bytes))
    }

    fn fold(text: &str) -> Result<Self, NameError> {
        if text.is_empty() {
            return Err(NameError::Empty);
        }
        // Punycode is quadratic, so refuse what cannot fit before converting it.
        if text.len() > 4 * MAX_NAME {
            return Err(NameError::LongName(text.len()));
        }
        let mut plain = String::with_capacity(text.len());
        for label in text.split('.') {
            // IDNA refuses some ASCII labels that are in wide use, such as `r3---sn`.
            if label.is_ascii() {
                plain.push_str(label);
            } else {
                let ascii = idna::domain_to_ascii_cow(label.as_bytes(), AsciiDenyList::EMPTY);
                plain.push_str(&ascii.map_err(|_| NameError::Unicode)?);
            }
            plain.push('.');
        }
        plain.pop();
        plain.make_ascii_lowercase();
        if plain.split('.').any(str::is_empty) {
            return Err(NameError::EmptyLabel);
        }
        Self::bounded(plain)
    }

    fn bounded(plain: String) -> Result<Self, NameError> {
        if plain.len() > MAX_NAME {
            return Err(NameError::LongName(plain.len()));
        }
        Ok(Self(plain.into()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name as a RecordSet writes it: `@` for the apex.
    pub fn as_relative(&self) -> &str {
        if self.is_empty() { "@" } else { &self.0 }
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn labels(&self) -> impl DoubleEndedIterator<Item = &str> {
        self.0.split_terminator('.')
    }

    pub fn is_wildcard(&self) -> bool {
        self.labels().next() == Some("*")
    }

    /// The name without its first label.
    pub fn parent(&self) -> Option<Self> {
        let rest = self.0.split_once('.').map_or("", |(_, rest)| rest);
        (!self.is_empty()).then(|| Self(rest.into()))
    }

    /// This relative name, in full.
    pub fn under(&self, domain: &Self) -> Result<Self, NameError> {
        if self.is_empty() {
            return Ok(domain.clone());
        }
        Self::bounded(format!("{}.{}", self.0, domain.0))
    }

    /// This name relative to `domain`, if it is that domain or lies under it.
    pub fn relative_to(&self, domain: &Self) -> Option<Self> {
        self.prefix_over(domain).map(|prefix| Self(prefix.into()))
    }

    /// Whether this name is `domain` or lies under it, by whole labels.
    pub fn is_within(&self, domain: &Self) -> bool {
        self.prefix_over(domain).is_some()
    }

    fn prefix_over(&self, domain: &Self) -> Option<&str> {
        match self.0.strip_suffix(&*domain.0)? {
            prefix if prefix.is_empty() || domain.is_empty() => Some(prefix),
            prefix => prefix.strip_suffix('.'),
        }
    }
}

fn check_label(label: &str, underscores: Underscores) -> Result<(), NameError> {
    if label.len() > MAX_LABEL {
        return Err(NameError::LongLabel(label.len()));
    }
    let host = match underscores {
        Underscores::Leading if label.len() > 1 => label.strip_prefix('_').unwrap_or(label),
        _ => label,
    };
    let fits = |c: char| {
        c.is_ascii_alphanumeric() || c == '-' || (c == '_' && underscores == Underscores::Anywhere)
    };
    match host.chars().find(|c| !fits(*c)) {
        Some('*') => Err(NameError::Wildcard),
        Some(other) => Err(NameError::Character(other)),
        None if host.starts_with('-') || host.ends_with('-') => Err(NameError::Hyphen),
        None => Ok(()),
    }
}

/// The label that has `position` in it, or at either of its ends.
fn label_at(name: &[u8], position: usize) -> &[u8] {
    let is_dot = |byte: &u8| *byte == b'.';
    let (before, after) = name.split_at(position);
    let start = before.iter().rposition(is_dot).map_or(0, |dot| dot + 1);
    let rest = after.iter().position(is_dot).unwrap_or(after.len());
    &name[start..position + rest]
}

/// How many bytes at the end are the same. It goes a word at a time while it can.
fn shared_suffix(ours: &[u8], theirs: &[u8]) -> usize {
    fn count<T: Eq>(ours: &[T], theirs: &[T]) -> usize {
        let pairs = ours.iter().rev().zip(theirs.iter().rev());
        pairs.take_while(|(a, b)| a == b).count()
    }
    let words = 8 * count(ours.as_rchunks::<8>().1, theirs.as_rchunks::<8>().1);
    words + count(&ours[..ours.len() - words], &theirs[..theirs.len() - words])
}

impl Ord for Name {
    /// Every index goes through here, and most of its names share a long suffix. So this skips to
    /// the rightmost label that differs, and splits no other.
    fn cmp(&self, other: &Self) -> Ordering {
        let (ours, theirs) = (self.0.as_bytes(), other.0.as_bytes());
        let shared = shared_suffix(ours, theirs);
        let by_label =
            label_at(ours, ours.len() - shared).cmp(label_at(theirs, theirs.len() - shared));
        // The labels are the same only where one name has run out.
        by_label.then(ours.len().cmp(&theirs.len()))
    }
}

impl PartialOrd for Name {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if self.is_empty() { "." } else { &self.0 })
    }
}

impl fmt::Debug for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

#[cfg(test)]
mod tests {
    use super::Underscores::*;
    use super::*;

    #[test]
    fn every_spelling_gives_the_plain_form() {
        for (typed, plain) in [
            ("Example.COM.", "example.com"),
            ("BÜCHER.example", "xn--bcher-kva.example"),
            ("xn--bcher-kva.example", "xn--bcher-kva.example"),
            ("r3---sn.bücher.example", "r3---sn.xn--bcher-kva.example"),
            ("internal", "internal"),
        ] {
            assert_eq!(Name::parse(typed, Nowhere).unwrap().as_str(), plain);
        }
    }

    #[test]
    fn names_sort_as_their_labels_do_from_the_right() {
        // `-` sorts before the dot, and letters after it. Stored text may have an empty label.
        let mut texts = vec![String::new()];
        for length in 0..5 {
            let shorter = texts.iter().filter(|text| text.len() == length);
            let longer = shorter.flat_map(|text| "-.ab".chars().map(move |c| format!("{c}{text}")));
            texts.extend(longer.collect::<Vec<_>>());
        }
        texts.retain(|text| !text.ends_with('.'));
        // These endings put the first difference before, on and after the edge of a word.
        let long = |text| ["", "x.test", "zone.example.org"].map(|end| format!("{text}{end}"));
        let names = texts.iter().flat_map(long);
        let names: Vec<Name> = names.map(|text| Name::from_dotted(&text)).collect();
        for (a, b) in names.iter().flat_map(|a| names.iter().map(move |b| (a, b))) {
            let expected = a.labels().rev().cmp(b.labels().rev());
            assert_eq!(a.cmp(b), expected, "{a} and {b}");
        }
    }

    #[test]
    fn a_bad_name_says_why() {
        let long = "a".repeat(64);
        let huge = ["a"; 128].join(".");
        for (typed, error) in [
            ("", NameError::Empty),
            (".", NameError::Empty),
            ("a..b", NameError::EmptyLabel),
            ("a.b..", NameError::EmptyLabel),
            ("-a.b", NameError::Hyphen),
            ("a b.c", NameError::Character(' ')),
            ("_a.b", NameError::Character('_')),
            ("*.b", NameError::Wildcard),
            ("192.0.2.1", NameError::Address),
            ("2001:db8::1", NameError::Address),
            ("１９２.0.2。1", NameError::Address),
            ("https://a.b/", NameError::Url),
            (&long, NameError::LongLabel(64)),
            (&huge, NameError::LongName(255)),
        ] {
            assert_eq!(Name::parse(typed, Nowhere), Err(error), "{typed}");
        }
    }

    #[test]
    fn a_wildcard_is_only_the_whole_first_label() {
        assert!(Name::parse_owner("*.foo", Nowhere).unwrap().is_wildcard());
        for typed in ["a.*", "*a", "*.*"] {
            assert_eq!(Name::parse_owner(typed, Nowhere), Err(NameError::Wildcard));
        }
    }

    #[test]
    fn underscores_go_where_they_are_allowed() {
        assert!(Name::parse_owner("_a._b", Leading).is_ok());
        assert!(Name::parse_owner("a_b", Leading).is_err());
        assert!(Name::parse_owner("a_b", Anywhere).is_ok());
    }

    #[test]
    fn containment_goes_by_whole_labels() {
        let name = Name::from_dotted;
        let zone = name("example.com");
        assert_eq!(
            name("a.b.example.com").relative_to(&zone),
            Some(name("a.b"))
        );
        assert_eq!(zone.relative_to(&zone), Some(Name::default()));
        assert!(!name("notexample.com").is_within(&zone));
        assert!(!Name::from_labels([&b"a.example"[..], b"com"]).is_within(&zone));
    }

    #[test]
    fn a_name_sorts_just_before_its_subtree() {
        let mut names = ["a-b", "z.a", "b", "", "a", "y.z.a"].map(Name::from_dotted);
        names.sort();
        assert_eq!(
            names,
            ["", "a", "z.a", "y.z.a", "a-b", "b"].map(Name::from_dotted)
        );
    }
}
