//! The names of imported objects. They end up in people's repositories, so they must never change.

use crate::digest;
use crate::ledger::hyphenated;
use crate::name::Name;
use crate::record::Key;

const LONGEST_STEM: usize = 200;

pub fn zone_name(domain: &Name) -> String {
    hyphenated(domain.as_str(), LONGEST_STEM)
}

/// It depends on no other record. The digest parts `a.b` from `a-b`, and one Zone from another.
pub fn record_set_name(zone: &str, key: &Key) -> String {
    let Key { name, kind, set_id } = key;
    let set_id = set_id.as_deref().unwrap_or("");
    let words = format!("{name} {kind} {set_id}").replace('*', "wildcard");
    let mark = digest(&format!("{zone}/{name}/{kind}/{set_id}"), 4);
    format!("{}-{mark}", hyphenated(&words, LONGEST_STEM))
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use zonewarden_crds::RecordType;

    use super::*;
    use crate::object::ObjectKey;

    #[test]
    fn names_that_read_alike_differ_and_are_valid() {
        let long = vec!["a".repeat(60); 4].join(".");
        let cases = [
            ("z", "a.b.z", None),
            ("z", "a-b.z", None),
            ("z", "_a._b.z", None),
            ("private", "a.b.z", None),
            ("z", "*.z", None),
            ("z", "wildcard.z", None),
            ("z", &long, Some("Größe 1")),
            ("z", &long, Some("größe/1")),
        ];
        let names = cases.map(|(zone, name, set_id)| {
            let key = Key {
                name: Name::from_dotted(name),
                kind: RecordType::Txt,
                set_id: set_id.map(Into::into),
            };
            record_set_name(zone, &key)
        });
        assert_eq!(names[0], format!("a-b-z-txt-{}", digest("z/a.b.z/TXT/", 4)));
        assert!(
            names
                .iter()
                .all(|it| ObjectKey::global(it).is_well_formed())
        );
        assert_eq!(BTreeSet::from(names).len(), cases.len());
    }
}
