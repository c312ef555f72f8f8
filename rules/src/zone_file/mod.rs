//! Reads a zone file as BIND does (RFC 1035, section 5).
//!
//! The libraries for this drop comments, in which exports keep proxying and routing policies.

mod fields;
mod generate;
mod lexer;
#[cfg(test)]
mod tests;

use zonewarden_crds::RecordType;

use crate::name::Name;
use crate::record::Value;
use fields::shown;
use lexer::{Entry, Lexer, Word};

pub const MAX_RECORDS: usize = 1_000_000;
/// Of a file, and of the lines that its `$GENERATE`s stand for.
pub const MAX_BYTES: usize = 256 << 20;
/// Of one `$GENERATE`, before it is expanded.
const MAX_TEMPLATE: usize = 4096;

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("line {line}: {message}")]
pub struct Mistake {
    pub line: usize,
    pub message: String,
}

#[derive(Debug, Default)]
pub struct ZoneFile<'a> {
    /// The one that was given, or else that of the SOA or of the first `$ORIGIN`.
    pub domain: Option<Name>,
    /// The SOA's mailbox, as it is written.
    pub contact: Option<String>,
    pub records: Vec<Record<'a>>,
    /// What is valid, and probably not what was meant.
    pub doubts: Vec<Mistake>,
}

#[derive(Debug, PartialEq)]
pub struct Record<'a> {
    pub line: usize,
    pub name: Name,
    pub content: Content,
    pub comment: &'a str,
}

#[derive(Debug, PartialEq)]
pub enum Content {
    Managed {
        kind: RecordType,
        ttl: u32,
        value: Value,
        /// The lengths of its strings, if it is a TXT record that is split short of 255 bytes.
        strings: Vec<usize>,
    },
    /// cli53's `AWS ALIAS`.
    Alias(Box<Alias>),
    /// The type's name. Its data is not read.
    Other(String),
}

#[derive(Debug, PartialEq)]
pub struct Alias {
    pub kind: String,
    pub target: Name,
    pub zone_id: String,
    pub evaluates_health: bool,
}

#[derive(Default)]
struct Reader<'a> {
    file: ZoneFile<'a>,
    /// Whether the domain is only that of an `$ORIGIN`, which an SOA overrules.
    is_guessed: bool,
    origin: Option<Name>,
    owner: Option<Name>,
    default_ttl: Option<u32>,
    last_ttl: Option<u32>,
    generated_bytes: usize,
}

impl Mistake {
    pub fn new(line: usize, message: impl Into<String>) -> Self {
        Self {
            line,
            message: message.into(),
        }
    }
}

/// `domain` is the zone's, and the origin until the file sets another.
pub fn read<'a>(text: &'a str, domain: Option<&Name>) -> Result<ZoneFile<'a>, Mistake> {
    let mut reader = Reader {
        origin: domain.cloned(),
        ..Reader::default()
    };
    reader.file.domain = domain.cloned();
    let mut lexer = Lexer::new(text);
    while let Some(entry) = lexer.entry()? {
        reader
            .take(&entry)
            .map_err(|why| Mistake::new(entry.line, why))?;
    }
    Ok(reader.file)
}

impl<'a> Reader<'a> {
    fn take(&mut self, entry: &Entry<'a>) -> Result<(), String> {
        let (first, rest) = (entry.words[0].text, &entry.words[1..]);
        if !first.starts_with('$') {
            let owner = (!entry.is_indented).then_some(first);
            let fields = if entry.is_indented {
                &entry.words
            } else {
                rest
            };
            return self.record(entry, owner, fields);
        }
        match (first.to_ascii_uppercase().as_str(), rest) {
            ("$TTL", [ttl]) => self.default_ttl = Some(fields::ttl(ttl.text)?),
            ("$ORIGIN", [name]) => {
                let origin = self.zone_name(name.text)?;
                if self.file.domain.is_none() && !origin.is_empty() {
                    (self.file.domain, self.is_guessed) = (Some(origin.clone()), true);
                }
                self.origin = Some(origin);
            }
            ("$GENERATE", [range, template @ ..]) if template.len() >= 3 => {
                self.generate(entry, range.text, template)?;
            }
            ("$INCLUDE", _) => {
                let why = "$INCLUDE is refused, since it would read another file; put that \
                    file's lines here, or join them with named-compilezone";
                return Err(why.into());
            }
            _ => {
                return Err(format!(
                    "this {} is none of $TTL SECONDS, $ORIGIN NAME and \
                     $GENERATE RANGE NAME TYPE DATA",
                    shown(first)
                ));
            }
        }
        Ok(())
    }

    fn generate(
        &mut self,
        entry: &Entry<'a>,
        range: &str,
        template: &[Word<'_>],
    ) -> Result<(), String> {
        let numbers = generate::range(range)?;
        self.make_room(numbers.size_hint().0)?;
        let length: usize = template.iter().map(|word| word.text.len() + 1).sum();
        if length > MAX_TEMPLATE {
            return Err(format!("a $GENERATE has at most {MAX_TEMPLATE} bytes"));
        }
        let owner = self.owner.take();
        for number in numbers {
            let line = generate::line(template, number)?;
            self.generated_bytes += line.len();
            if self.generated_bytes > MAX_BYTES {
                let limit = MAX_BYTES >> 20;
                return Err(format!("$GENERATE makes more than {limit} MiB of records"));
            }
            let mut words = Vec::new();
            lexer::split(&line, &mut words, &mut 0)?;
            let (name, fields) = words.split_first().ok_or("$GENERATE has no record")?;
            self.record(entry, Some(name.text), fields)?;
        }
        self.owner = owner;
        Ok(())
    }

    fn make_room(&self, count: usize) -> Result<(), String> {
        if count > MAX_RECORDS - self.file.records.len() {
            return Err(format!("a file has at most {MAX_RECORDS} records"));
        }
        Ok(())
    }

    fn record(
        &mut self,
        entry: &Entry<'a>,
        owner: Option<&str>,
        words: &[Word<'_>],
    ) -> Result<(), String> {
        self.make_room(1)?;
        let Head {
            ttl,
            is_aws,
            kind,
            data,
        } = Head::read(words)?;
        let name = match owner {
            Some(text) if kind == "SOA" => self.zone_name(text)?,
            Some(text) => fields::name(text, self.origin.as_ref())?,
            None => self.owner.clone().ok_or(
                "the first record has no name; start its line with one, such as @, and no space",
            )?,
        };
        self.owner = Some(name.clone());
        self.last_ttl = ttl.or(self.last_ttl);
        let origin = self.origin.as_ref();
        let content = match kind.parse() {
            Ok(kind) => {
                if kind == RecordType::Txt && data.len() > 1 && !data.iter().all(|it| it.is_quoted)
                {
                    let why = "the words of this TXT record are joined with no space between \
                        them; if they are one text, put it in quotes";
                    self.file.doubts.push(Mistake::new(entry.line, why));
                }
                Content::Managed {
                    kind,
                    value: fields::value(kind, data, origin)?,
                    strings: match kind {
                        RecordType::Txt => fields::short_strings(data)?,
                        _ => Vec::new(),
                    },
                    ttl: ttl.or(self.default_ttl).or(self.last_ttl).ok_or(
                        "the record has no TTL; give it one, or put a line such as $TTL 300 first",
                    )?,
                }
            }
            Err(_) if is_aws && kind == "ALIAS" => Content::Alias(alias(data, origin)?.into()),
            Err(_) if kind == "SOA" => {
                self.start_of_authority(&name, data)?;
                Content::Other(kind)
            }
            Err(_) if fields::is_other_type(&kind) => Content::Other(kind),
            Err(_) => {
                return Err(format!(
                    "{} is not a record type; write NAME [TTL] [IN] TYPE DATA, with no space \
                     before the name",
                    shown(&kind)
                ));
            }
        };
        self.file.records.push(Record {
            line: entry.line,
            name,
            content,
            comment: entry.comment,
        });
        Ok(())
    }

    fn start_of_authority(&mut self, name: &Name, data: &[Word<'_>]) -> Result<(), String> {
        let [_, contact, _, _, _, _, minimum] = data else {
            return Err("the data of type SOA is two names and five numbers".into());
        };
        self.file.contact = Some(contact.text.into());
        if self.default_ttl.or(self.last_ttl).is_none() {
            self.default_ttl = Some(fields::ttl(minimum.text)?);
        }
        match &self.file.domain {
            // Cloudflare's exports used to have it at the root.
            _ if name.is_empty() => return Ok(()),
            Some(domain) if domain != name && !self.is_guessed => {
                return Err(format!("this is the SOA of {name}, not of {domain}"));
            }
            _ => (self.file.domain, self.is_guessed) = (Some(name.clone()), false),
        }
        self.origin.get_or_insert_with(|| name.clone());
        Ok(())
    }

    /// People leave the final dot off the zone's own name, and so does Cloudflare on the SOA.
    fn zone_name(&self, text: &str) -> Result<Name, String> {
        let full = fields::name(text, Some(&Name::default()))?;
        if text != "@" && (self.origin.is_none() || self.file.domain.as_ref() == Some(&full)) {
            return Ok(full);
        }
        fields::name(text, self.origin.as_ref())
    }
}

/// A record after its name. The TTL and the class may be left out, and come in either order.
struct Head<'w, 'a> {
    ttl: Option<u32>,
    is_aws: bool,
    /// In upper case.
    kind: String,
    data: &'w [Word<'a>],
}

impl<'w, 'a> Head<'w, 'a> {
    fn read(mut words: &'w [Word<'a>]) -> Result<Self, String> {
        let (mut ttl, mut is_aws) = (None, false);
        while let Some((word, data)) = words.split_first() {
            let kind = word.text.to_ascii_uppercase();
            match kind.as_str() {
                "IN" => {}
                "AWS" => is_aws = true,
                "CH" | "HS" => return Err(format!("the class is {kind}; only IN can be imported")),
                _ if ttl.is_none() && kind.starts_with(|c: char| c.is_ascii_digit()) => {
                    ttl = Some(fields::ttl(word.text)?);
                }
                _ => {
                    return Ok(Self {
                        ttl,
                        is_aws,
                        kind: fields::type_name(kind),
                        data,
                    });
                }
            }
            words = data;
        }
        Err("the record has no type; write NAME [TTL] [IN] TYPE DATA".into())
    }
}

fn alias(data: &[Word<'_>], origin: Option<&Name>) -> Result<Alias, String> {
    let form = "the data of an AWS ALIAS is a type, a target, a hosted zone, and true or false";
    let [kind, target, zone_id, health] = data else {
        return Err(form.into());
    };
    Ok(Alias {
        kind: kind.text.to_ascii_uppercase(),
        target: fields::name(target.text, origin)?,
        zone_id: zone_id.text.into(),
        evaluates_health: health.text.parse().map_err(|_| form)?,
    })
}
