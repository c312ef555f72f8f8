//! A zone in a file, as its provider would list it: a zone file, or a provider's export.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use zonewarden_crds::RecordType;
use zonewarden_rules::import::{LeftOut, Listing, UNFIT};
use zonewarden_rules::name::Name;
use zonewarden_rules::observed::Observed;
use zonewarden_rules::record::{Data, Key, Value};
use zonewarden_rules::shorthand::Service;
use zonewarden_rules::zone_file::{self, Content, Mistake, Record};

use crate::{cloudflare, rfc2136, route53};

pub(crate) const NO_DOMAIN: &str = "no SOA or $ORIGIN says which zone this is; give its domain";
/// Ten times what Route 53 allows for one type.
const MAX_SETS_AT_A_NAME: usize = 1000;

const NO_OWN_ID: &str = "it is an alias within the zone, whose ID is not known yet; create the \
    zone first, and import again with --create and its --zone-id";

/// What the user has said of the file.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hints<'a> {
    pub domain: Option<&'a Name>,
    /// The provider that the records are for.
    pub service: Option<Service>,
    pub zone_id: Option<&'a str>,
}

/// The records, and the provider that they are for: by default the one that wrote the file.
pub fn read(text: &str, hints: Hints<'_>) -> Result<(Listing, Service), String> {
    if text.trim_start().starts_with(['{', '[']) {
        let mut listing = route53::export::read_json(text, hints.domain)?;
        find_splits(&mut listing, &Service::Aws.provider());
        return Ok((listing, hints.service.unwrap_or(Service::Aws)));
    }
    let file = zone_file::read(text, hints.domain).map_err(|mistake| mistake.to_string())?;
    if file.records.is_empty() {
        return Err("there are no records in it".into());
    }
    let writer = if cloudflare::export::is_export(&file) {
        Service::Cloudflare
    } else if route53::export::is_export(&file) {
        Service::Aws
    } else {
        Service::Rfc2136
    };
    let mut gathering = Gathering {
        listing: Listing {
            domain: file.domain.ok_or(NO_DOMAIN)?,
            warnings: file.doubts.iter().map(Mistake::to_string).collect(),
            ..Listing::default()
        },
        sets: BTreeMap::new(),
        writer,
        service: hints.service.unwrap_or(writer),
        zone_id: hints.zone_id,
    };
    for record in file.records {
        let line = record.line;
        let at_its_line = |why| Mistake::new(line, why).to_string();
        gathering.take(record).map_err(at_its_line)?;
    }
    gathering.finish()
}

/// Notes the TXT sets that are split short, as far as the adapter of this provider shows it.
pub fn find_splits(listing: &mut Listing, provider: &str) {
    let is_split = match provider {
        _ if provider == Service::Aws.provider() => route53::export::is_split,
        _ if provider == Service::Rfc2136.provider() => rfc2136::export::is_split,
        _ => return,
    };
    let nodes = listing.snapshot.subtree(&listing.domain);
    let sets = nodes.flat_map(|(_, node)| &node.sets);
    let split = sets.filter(|set| set.key.kind == RecordType::Txt && is_split(set));
    listing.split.extend(split.map(|set| set.key.clone()));
}

/// Gathers a file's records into sets.
struct Gathering<'a> {
    listing: Listing,
    sets: BTreeMap<Key, Gathered>,
    writer: Service,
    service: Service,
    zone_id: Option<&'a str>,
}

struct Gathered {
    line: usize,
    first: Data,
    /// Each with the lengths of its strings, if it is split short.
    values: Vec<(Value, Vec<usize>)>,
    /// The first line that cannot be in one set with the first.
    odd_line: Option<usize>,
}

impl Gathering<'_> {
    fn take(&mut self, record: Record<'_>) -> Result<(), String> {
        let Record {
            line,
            name,
            content,
            comment,
        } = record;
        let type_name = match &content {
            Content::Managed { kind, .. } => kind.to_string(),
            Content::Alias(alias) => alias.kind.clone(),
            Content::Other(kind) => kind.clone(),
        };
        if !is_inside(&mut self.listing, &name, &type_name, Some(line)) {
            return Ok(());
        }
        let Ok(kind) = type_name.parse() else {
            let left_out = LeftOut::of_type(&name, &type_name, Some(line));
            self.listing.left_out.push(left_out);
            return Ok(());
        };
        let strings = match &content {
            Content::Managed { strings, .. } => strings.clone(),
            _ => Vec::new(),
        };
        let (set_id, data) = self.read(content, comment)?;
        let values = data.values().iter().map(|it| (it.clone(), strings.clone()));
        let set_id = set_id.map(Into::into);
        let (key, set) = match self.sets.entry(Key { name, kind, set_id }) {
            Entry::Vacant(free) => {
                free.insert(Gathered {
                    line,
                    values: values.collect(),
                    first: data,
                    odd_line: None,
                });
                return Ok(());
            }
            Entry::Occupied(taken) => (taken.key().clone(), taken.into_mut()),
        };
        set.values.extend(values);
        // Cloudflare keeps a TTL for each record.
        let ttl_differs = data.ttl != set.first.ttl;
        if data.options != set.first.options || (ttl_differs && self.service == Service::Cloudflare)
        {
            set.odd_line.get_or_insert(line);
        } else if ttl_differs {
            self.listing.warnings.push(format!(
                "line {line}: {key} has another TTL on line {}, which its RecordSet gets; the \
                 server may serve the other TTL, and then the RecordSet does not adopt the set",
                set.line
            ));
        }
        Ok(())
    }

    /// One record's set identifier and data.
    fn read(&self, content: Content, comment: &str) -> Result<(Option<String>, Data), String> {
        let (ttl, values, alias) = match content {
            Content::Managed { ttl, value, .. } if self.service == Service::Cloudflare => {
                // A routing policy is not to be taken for a comment.
                let (set_id, _) = route53::export::extras(None, comment, None)?;
                // What others remark in their files is not meant for the provider.
                let is_own = self.writer == Service::Cloudflare;
                let remark = if is_own { comment } else { "" };
                return Ok((set_id, cloudflare::export::data(ttl, value, remark)?));
            }
            Content::Managed { ttl, value, .. } if self.writer == Service::Cloudflare => {
                let data = cloudflare::export::data(ttl, value, comment)?;
                return Ok((None, cloudflare::export::elsewhere(&data)));
            }
            Content::Managed { ttl, value, .. } => (Some(ttl), vec![value], None),
            Content::Alias(alias) => (None, Vec::new(), Some(alias)),
            Content::Other(_) => (None, Vec::new(), None),
        };
        let (set_id, mut options) =
            route53::export::extras(alias.as_deref(), comment, self.zone_id)?;
        let is_inward = alias.is_some_and(|it| it.zone_id == route53::export::OWN_ZONE);
        if is_inward && self.service == Service::Aws && self.zone_id.is_none() {
            options = Some(serde_json::json!({UNFIT: NO_OWN_ID}));
        }
        Ok((set_id, Data::new(ttl, values, options)))
    }

    fn finish(mut self) -> Result<(Listing, Service), String> {
        for (key, mut set) in self.sets {
            // A set has no duplicates (RFC 2181, section 5).
            set.values.sort();
            set.values.dedup();
            if set.values.iter().any(|(_, strings)| !strings.is_empty()) {
                self.listing.split.insert(key.clone());
            }
            let values = set.values.into_iter().map(|(value, _)| value).collect();
            let mut options = set.first.options.map(|options| *options);
            if let Some(line) = set.odd_line {
                let why = format!("line {line} has another TTL or other settings");
                options = Some(serde_json::json!({"mixed": why}));
            }
            self.listing.lines.insert(key.clone(), set.line);
            let observed = Observed {
                key,
                data: Data::new(set.first.ttl, values, options),
                handle: None,
                ids: Box::default(),
            };
            add(&mut self.listing, observed)
                .map_err(|why| Mistake::new(set.line, why).to_string())?;
        }
        Ok((self.listing, self.service))
    }
}

/// Whether a name is in the zone. If not, it is listed as left out.
pub(crate) fn is_inside(
    listing: &mut Listing,
    name: &Name,
    kind: &str,
    line: Option<usize>,
) -> bool {
    let is_inside = name.is_within(&listing.domain);
    if !is_inside {
        listing.left_out.push(LeftOut {
            line,
            what: format!("{name} {kind}"),
            why: format!("it lies outside {}", listing.domain),
        });
    }
    is_inside
}

pub(crate) fn add(listing: &mut Listing, set: Observed) -> Result<(), String> {
    let name = &set.key.name;
    if listing.snapshot.node(name).sets.len() >= MAX_SETS_AT_A_NAME {
        return Err(format!(
            "{name} has more than {MAX_SETS_AT_A_NAME} record sets"
        ));
    }
    listing.snapshot.insert(set);
    Ok(())
}
