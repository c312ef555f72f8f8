//! Turns changes into UPDATE messages (RFC 2136, section 2).
//!
//! A server skips what it will not store and still answers NOERROR (section 3.4.2). Each such case
//! is refused here, ruled out by a prerequisite, or named by [`Update::doubtful`].

use std::collections::HashMap;

use hickory_proto::rr::{DNSClass, RecordType as WireType};
use zonewarden_crds::RecordType;
use zonewarden_rules::name::Name;
use zonewarden_rules::observed::{Change, Observed};
use zonewarden_rules::record::Key;

use super::rdata::{MANAGED_TYPES, RawSet, wire_type};
use super::tsig;
use super::wire::{self, Request, Section};
use crate::Error;

/// Bytes of records, and changes, in one message.
pub const CAPACITY: [usize; 2] = [
    wire::MAX_MESSAGE - wire::MAX_PREAMBLE - tsig::MAX_RECORD,
    1000,
];

pub fn weight(change: &Change) -> [usize; 2] {
    // A change that cannot be encoded is refused before it takes any room.
    [Edit::new(change).map_or(0, |edit| edit.most_bytes()), 1]
}

/// A change, encoded.
pub struct Edit<'a> {
    pub key: &'a Key,
    owner: Vec<u8>,
    before: Option<RawSet>,
    after: Option<RawSet>,
}

/// The changes of one transaction.
pub struct Update<'a> {
    zone: &'a Name,
    edits: Vec<Edit<'a>>,
    /// For each name, the types that the edits expect there.
    present: HashMap<&'a Name, Vec<RecordType>>,
}

impl<'a> Update<'a> {
    pub fn new(zone: &'a Name, changes: &'a [Change]) -> Result<Self, Error> {
        let mut present = HashMap::<_, Vec<_>>::new();
        let mut is_alias = HashMap::new();
        for change in changes {
            let Key { name, kind, .. } = &change.key;
            let is_cname = *kind == RecordType::Cname;
            let clashes =
                change.after.is_some() && is_alias.insert(name, is_cname) == Some(!is_cname);
            let clash = clashes.then_some("a CNAME cannot stand beside other records");
            if let Some(why) = objection(zone, change).or(clash) {
                return Err(Error::Refused(format!("{}: {why}", change.key)));
            }
            if change.before.is_some() {
                present.entry(name).or_default().push(*kind);
            }
        }
        let edits = changes.iter().map(Edit::new).collect::<Result<_, _>>()?;
        Ok(Self {
            zone,
            edits,
            present,
        })
    }

    pub fn request(&self) -> Result<Request, Error> {
        let mut request = Request::update(self.zone)?;
        for edit in &self.edits {
            edit.require(&mut request, &edit.before);
            if edit.is_creation() {
                self.require_room(&mut request, edit);
            }
        }
        let steps = self
            .edits
            .iter()
            .map(|edit| (edit, &edit.before, &edit.after));
        replace(&mut request, steps);
        Ok(request)
    }

    /// Whether it leaves the zone different, and so moves the serial.
    pub fn alters_zone(&self) -> bool {
        self.edits.iter().any(|edit| edit.before != edit.after)
    }

    /// The CNAMEs that take the place of other sets. A record of an unmanaged type at such a name
    /// makes the server skip the CNAME, and no prerequisite can say "nothing else is here".
    pub fn doubtful(&self) -> Vec<&Edit<'a>> {
        let is_swap = |edit: &&Edit| {
            edit.key.kind == RecordType::Cname
                && edit.is_creation()
                && self.present.contains_key(&edit.key.name)
        };
        self.edits.iter().filter(is_swap).collect()
    }

    /// An update that writes nothing and succeeds only if these edits took effect. Unlike a query,
    /// it is not misled by a wildcard or a delegation.
    pub fn confirmation(&self, edits: &[&Edit]) -> Result<Request, Error> {
        let mut request = Request::update(self.zone)?;
        for edit in edits {
            edit.require(&mut request, &edit.after);
        }
        Ok(request)
    }

    /// Takes back all but the edits that the server `skipped`. It is never longer than the request.
    pub fn reversal(&self, skipped: &[&Key]) -> Result<Request, Error> {
        let mut request = Request::update(self.zone)?;
        let applied = self
            .edits
            .iter()
            .filter(|edit| !skipped.contains(&edit.key));
        for edit in applied.clone() {
            edit.require(&mut request, &edit.after);
        }
        replace(
            &mut request,
            applied.map(|edit| (edit, &edit.after, &edit.before)),
        );
        Ok(request)
    }

    /// The sets that it leaves in place.
    pub fn into_results(self) -> Vec<Observed> {
        let result = |edit: Edit| Some(edit.after?.into_observed(edit.key.clone()));
        self.edits.into_iter().filter_map(result).collect()
    }

    /// Requires that a new set will not meet a CNAME, nor a new CNAME anything else.
    fn require_room(&self, request: &mut Request, edit: &Edit) {
        let present = self
            .present
            .get(&edit.key.name)
            .map_or(&[][..], Vec::as_slice);
        let rivals = match edit.key.kind {
            RecordType::Cname if present.is_empty() => {
                return edit.require_absent(request, WireType::ANY);
            }
            RecordType::Cname => &MANAGED_TYPES[..],
            _ => &[RecordType::Cname],
        };
        // Prerequisites see the zone before the update, so they cannot deny what it removes.
        for rival in rivals {
            if *rival != edit.key.kind && !present.contains(rival) {
                edit.require_absent(request, wire_type(*rival));
            }
        }
    }
}

impl<'a> Edit<'a> {
    fn new(change: &'a Change) -> Result<Self, Error> {
        Ok(Self {
            key: &change.key,
            owner: wire::encode_name(&change.key.name)?,
            before: change
                .before
                .as_ref()
                .map(RawSet::from_observed)
                .transpose()?,
            after: change.after.as_ref().map(RawSet::from_data).transpose()?,
        })
    }

    fn is_creation(&self) -> bool {
        self.before.is_none() && self.after.is_some()
    }

    fn most_bytes(&self) -> usize {
        let bare = self.owner.len() + wire::RECORD_FIELDS;
        // Records without data: the deletion of the old set, or the sets required to be absent.
        let markers = match self.key.kind {
            _ if !self.is_creation() => 1,
            RecordType::Cname => MANAGED_TYPES.len(),
            _ => 2,
        };
        let records = self
            .before
            .iter()
            .chain(&self.after)
            .flat_map(|set| &set.records);
        markers * bare + records.map(|data| bare + data.len()).sum::<usize>()
    }

    /// Requires exactly these values, whatever their TTL (section 2.4.2), or no set at all.
    fn require(&self, request: &mut Request, set: &Option<RawSet>) {
        let kind = wire_type(self.key.kind);
        let Some(set) = set else {
            return self.require_absent(request, kind);
        };
        for data in &set.records {
            request.push(
                Section::Prerequisite,
                &self.owner,
                kind,
                DNSClass::IN,
                0,
                data,
            );
        }
    }

    /// Section 2.4.3, or for the type ANY, section 2.4.5.
    fn require_absent(&self, request: &mut Request, kind: WireType) {
        request.push(
            Section::Prerequisite,
            &self.owner,
            kind,
            DNSClass::NONE,
            0,
            &[],
        );
    }
}

/// Writes the update section from each edit's old and new set. All removals come first, to make
/// room. Whole sets are replaced, so that a new TTL takes effect even where the values stay.
fn replace<'a>(
    request: &mut Request,
    steps: impl Iterator<Item = (&'a Edit<'a>, &'a Option<RawSet>, &'a Option<RawSet>)> + Clone,
) {
    for (edit, ..) in steps.clone().filter(|(_, old, _)| old.is_some()) {
        let kind = wire_type(edit.key.kind);
        request.push(Section::Update, &edit.owner, kind, DNSClass::ANY, 0, &[]);
    }
    for (edit, _, new) in steps {
        let Some(new) = new else { continue };
        let kind = wire_type(edit.key.kind);
        for data in &new.records {
            request.push(
                Section::Update,
                &edit.owner,
                kind,
                DNSClass::IN,
                new.ttl,
                data,
            );
        }
    }
}

/// Why no server would carry out this change as it is meant.
fn objection(zone: &Name, change: &Change) -> Option<&'static str> {
    let Key { name, kind, set_id } = &change.key;
    let after = change.after.as_ref();
    Some(match kind {
        _ if set_id.is_some() => "RFC 2136 has no set identifiers",
        _ if after.is_some_and(|data| data.values().is_empty()) => "a set needs at least one value",
        RecordType::Cname if name == zone => "a CNAME cannot stand at the apex",
        RecordType::Ns if name == zone => "the NS set at the apex belongs to the server",
        RecordType::Ns if name.is_wildcard() && after.is_some() => "a wildcard cannot be delegated",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use zonewarden_rules::record::{Data, Value};

    use super::*;

    fn change(kind: RecordType, before: Option<&str>, after: Option<&str>) -> Change {
        let name = Name::from_dotted("app.example.com");
        let key = Key {
            name,
            kind,
            set_id: None,
        };
        let data = |text| Data::new(Some(60), vec![Value::parse(kind, text).unwrap()], None);
        Change {
            before: before.map(|text| Observed {
                ids: Box::default(),
                key: key.clone(),
                data: data(text),
                handle: None,
            }),
            after: after.map(data),
            key,
        }
    }

    #[test]
    fn weights_bound_the_request_and_its_reversal() {
        use RecordType::*;
        let (zone, long) = (Name::from_dotted("example.com"), "x".repeat(600));
        let (address, target) = (Some("192.0.2.1"), Some("example.net"));
        let preamble = Request::update(&zone).unwrap().bytes().len();
        for changes in [
            vec![change(Txt, None, Some(&long))],
            vec![change(Txt, Some(&long), Some("short"))],
            vec![change(Cname, None, target)],
            vec![change(A, address, None), change(Cname, None, target)],
            vec![change(Cname, target, None), change(A, None, address)],
        ] {
            let update = Update::new(&zone, &changes).unwrap();
            let length = update.request().unwrap().bytes().len();
            let bound: usize = changes.iter().map(|change| weight(change)[0]).sum();
            assert!(length <= preamble + bound, "{changes:?}");
            assert!(update.reversal(&[]).unwrap().bytes().len() <= length);
        }
    }
}
