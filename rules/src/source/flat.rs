//! Providers that hold one set for each name and type, and so drop a source's set identifiers.

use zonewarden_crds::RecordType;

use super::{Endpoint, Note, Offer};

/// Adds an endpoint's offers to the others of its object, and says so if they lack its set
/// identifier. Sets that only the identifier kept apart become one, and the first one's TTL stands.
pub fn gather(offers: &mut Vec<Offer>, endpoint: &Endpoint, more: Vec<Offer>) -> Option<Note> {
    let is_flat = more.iter().any(|offer| offer.set_id.is_none());
    for offer in more {
        let is_twin = |other: &&mut Offer| {
            (other.kind, &other.set_id, &other.options)
                == (offer.kind, &offer.set_id, &offer.options)
        };
        match offers.iter_mut().find(is_twin) {
            Some(twin) if twin.kind != RecordType::Cname => {
                twin.values.extend(offer.values);
                twin.values.sort();
                twin.values.dedup();
            }
            _ => offers.push(offer),
        }
    }
    let set_id = endpoint.set_id.as_ref().filter(|_| is_flat)?;
    Some(Note {
        reason: "SetIdentifierDropped",
        message: format!(
            "the set identifier {set_id:?} of {} is dropped, since the provider holds one set for \
             each name and type; remove it",
            endpoint.name
        ),
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::name::Name;
    use crate::record::Value;

    #[test]
    fn sets_become_one_only_where_their_identifiers_are_dropped() {
        for (is_dropped, sizes) in [(true, &[2][..]), (false, &[1, 1])] {
            let mut offers = Vec::new();
            for (id, address) in [("blue", "192.0.2.2"), ("green", "192.0.2.1")] {
                let endpoint = Endpoint {
                    name: Name::from_dotted("app.example.com"),
                    kind: RecordType::A,
                    set_id: Some(id.into()),
                    ttl: None,
                    values: vec![Value::A(address.parse().unwrap())],
                    properties: Vec::new(),
                };
                let offer = Offer {
                    kind: endpoint.kind,
                    set_id: endpoint.set_id.clone().filter(|_| !is_dropped),
                    ttl: Some(300),
                    any_ttl: true,
                    values: endpoint.values.clone(),
                    options: None,
                };
                let note = gather(&mut offers, &endpoint, vec![offer]);
                assert_eq!(note.is_some(), is_dropped);
            }
            let found: Vec<_> = offers.iter().map(|offer| offer.values.len()).collect();
            assert_eq!(found, sizes);
        }
    }
}
