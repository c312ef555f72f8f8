//! A zone transfer as it comes off the wire: messages, each after its length.

use hickory_proto::rr::RecordType;
use hickory_proto::rr::rdata::tsig::TsigAlgorithm;
use zonewarden_providers::rfc2136::rdata::RawSet;
use zonewarden_providers::rfc2136::transfer::Listing;
use zonewarden_providers::rfc2136::tsig::Key;
use zonewarden_providers::rfc2136::wire::{Reply, Request};
use zonewarden_rules::name::Name;

pub fn transfer(mut input: &[u8]) {
    let zone = Name::from_dotted("z");
    let key = Key::new(&zone, TsigAlgorithm::HmacSha256, b"secret".into()).unwrap();
    let mut request = Request::query(&zone, RecordType::AXFR).unwrap();
    let mut verifier = key.sign(&mut request, 0).unwrap();
    let mut listing = Listing::default();
    while let Some((length, rest)) = input.split_first_chunk()
        && let Some((message, rest)) = rest.split_at_checked(u16::from_be_bytes(*length).into())
        && let Some(reply) = Reply::parse(message)
    {
        assert_ne!(
            verifier.verify(message, &reply, 0),
            Ok(true),
            "a forgery passed"
        );
        // Taken as signed all the same, to reach what lies behind the signature.
        if listing.take(&zone, reply, true) != Ok(None) {
            break;
        }
        input = rest;
    }
    // A conditional write must be able to repeat whatever was listed.
    for (name, node) in listing.finish().subtree(&Name::default()) {
        assert!(name.is_within(&zone));
        for set in &node.sets {
            let again = RawSet::from_observed(set).unwrap();
            assert_eq!(again.into_observed(set.key.clone()), *set);
        }
    }
}
