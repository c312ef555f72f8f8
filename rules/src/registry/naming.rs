//! Where a record's marker is.

use zonewarden_crds::RecordType;

use crate::name::Name;

const TEMPLATE: &str = "%{record_type}";
/// The types that ExternalDNS looks for at the start of a marker's name.
const TYPES: [&str; 10] = [
    "a", "aaaa", "cname", "dname", "mx", "naptr", "ns", "ptr", "srv", "txt",
];

#[derive(Clone, Debug, Default)]
pub struct Naming {
    prefix: String,
    suffix: String,
    wildcard: String,
}

impl Naming {
    pub fn new(prefix: &str, suffix: &str, wildcard: &str) -> Result<Self, String> {
        if !prefix.is_empty() && !suffix.is_empty() {
            return Err("--txt-prefix and --txt-suffix exclude each other; keep one".into());
        }
        let naming = Self {
            prefix: prefix.to_lowercase(),
            suffix: suffix.to_lowercase(),
            wildcard: wildcard.to_lowercase(),
        };
        let sample = naming.typed(&Name::from_dotted("*.example"), RecordType::A);
        match sample.filter(|name| !name.as_str().contains('\\')) {
            Some(_) => Ok(naming),
            None => Err(
                "--txt-prefix, --txt-suffix and --txt-wildcard-replacement must leave a valid \
                 name: use letters, digits, hyphens, underscores and single dots"
                    .into(),
            ),
        }
    }

    /// The name of a marker in today's form, unless no name can be that long.
    pub fn typed(&self, name: &Name, kind: RecordType) -> Option<Name> {
        self.build(name, Some(&kind.to_string().to_lowercase()))
    }

    /// The name of a marker in the form that has no type, and stands for every type but AAAA.
    pub fn untyped(&self, name: &Name) -> Option<Name> {
        // `a-www` is the marker of `www`, and says nothing about a record named `a-www`.
        let start = name.as_str().split_once('-').map(|(start, _)| start);
        let is_ambiguous = !self.has_template() && start.is_some_and(|it| TYPES.contains(&it));
        self.build(name, None).filter(|_| !is_ambiguous)
    }

    fn has_template(&self) -> bool {
        self.prefix.contains(TEMPLATE) || self.suffix.contains(TEMPLATE)
    }

    fn build(&self, name: &Name, kind: Option<&str>) -> Option<Name> {
        let first = name.labels().next()?;
        let rest = &name.as_str()[first.len()..];
        let label = match first {
            "*" if !self.wildcard.is_empty() => &self.wildcard,
            // That marker is the wildcard's.
            _ if first == self.wildcard && first != "*" => return None,
            _ => first,
        };
        let [prefix, suffix] =
            [&self.prefix, &self.suffix].map(|affix| affix.replace(TEMPLATE, kind.unwrap_or("")));
        let text = match kind.filter(|_| !self.has_template()) {
            Some(kind) => format!("{prefix}{kind}-{label}{suffix}{rest}"),
            None => format!("{prefix}{label}{suffix}{rest}"),
        };
        let fits = |label: &str| (1..=63).contains(&label.len());
        (text.len() <= 253 && text.split('.').all(fits)).then(|| Name::from_dotted(&text))
    }
}
