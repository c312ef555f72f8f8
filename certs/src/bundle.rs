//! Decides what the webhooks' CA bundle should hold.
//!
//! A replica cannot know what the others serve, so it adds what it needs and removes only what has
//! expired or no longer fits. Replicas therefore agree after one write each, at most.

use std::time::SystemTime;

use base64::prelude::{BASE64_STANDARD, Engine};

use crate::credential::Certificate;

const MAX_CERTIFICATES: usize = 8;

/// RFC 7468, section 2: 64 characters a line.
const BYTES_PER_LINE: usize = 48;

/// Oldest first.
pub type Bundle = Vec<Certificate>;

/// The bundle for every webhook, given each one's present bundle and the anchors in use here.
pub fn desired(observed: &[Bundle], needed: &[Certificate], now: SystemTime) -> Bundle {
    let mut bundle = Bundle::new();
    for certificate in observed.iter().flatten().chain(needed) {
        if now < certificate.expires && !bundle.contains(certificate) {
            bundle.push(certificate.clone());
        }
    }
    let mut excess = bundle.len().saturating_sub(MAX_CERTIFICATES);
    bundle.retain(|certificate| {
        let goes = excess > 0 && !needed.contains(certificate);
        excess -= usize::from(goes);
        !goes
    });
    bundle
}

pub fn to_pem(bundle: &Bundle) -> String {
    let mut pem = String::new();
    for certificate in bundle {
        pem += "-----BEGIN CERTIFICATE-----\n";
        for line in certificate.der.chunks(BYTES_PER_LINE) {
            BASE64_STANDARD.encode_string(line, &mut pem);
            pem += "\n";
        }
        pem += "-----END CERTIFICATE-----\n";
    }
    pem
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::fixtures::{at, credential};

    /// Picks from ten CAs by digit. The one numbered `n` expires at second `90 + n`.
    fn picker() -> impl Fn(&str) -> Bundle {
        let all: Bundle = (0..10).map(|second| credential(second).anchor).collect();
        move |digits| {
            let indexes = digits.bytes().map(|digit| usize::from(digit - b'0'));
            indexes.map(|index| all[index].clone()).collect()
        }
    }

    #[test]
    fn the_bundle_gains_what_is_needed_and_loses_only_the_expired_or_oldest() {
        let pick = picker();
        for (observed, needed, second, expected) in [
            (["", ""], "01", 10, "01"),
            (["0", "0"], "1", 10, "01"),
            (["10", "10"], "01", 10, "10"),
            (["0", "12"], "2", 10, "012"),
            (["01", "01"], "01", 90, "1"),
            (["01234567", ""], "08", 10, "02345678"),
        ] {
            let bundle = desired(&observed.map(&pick), &pick(needed), at(second));
            assert_eq!(bundle, pick(expected), "{observed:?} and {needed}");
        }
    }

    #[test]
    fn pem_reads_back_even_after_a_broken_block() {
        let bundle = picker()("012");
        let broken = "text\n-----BEGIN CERTIFICATE-----\n!\n-----END CERTIFICATE-----\n";
        let pem = broken.to_owned() + &to_pem(&bundle);
        assert_eq!(Certificate::all_in(pem.as_bytes()), bundle);
    }
}
