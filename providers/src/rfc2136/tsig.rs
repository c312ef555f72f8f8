//! Signs a request and verifies its replies (RFC 8945).
//!
//! hickory computes and compares the MACs. Their input is laid out here, because its own verifier
//! needs every record to parse and every message of a transfer to be signed.

use std::time::{SystemTime, UNIX_EPOCH};

use hickory_proto::op::ResponseCode;
use hickory_proto::rr::rdata::tsig::{TSIG, TsigAlgorithm, TsigError};
use hickory_proto::rr::{self, DNSClass, RData, RecordType, TSigner};
use hickory_proto::serialize::binary::{BinDecodable, BinDecoder, BinEncodable, BinEncoder};
use zonewarden_rules::name::Name;

use super::wire::{self, Reply, Request, Section};

/// How far two clocks may differ, in seconds (section 10).
const FUDGE: u16 = 300;
/// How many messages in a row a transfer may leave unsigned (section 5.3.1).
const MAX_UNSIGNED: usize = 99;
/// The longest TSIG record: the name, the fixed fields, `hmac-sha512` and its MAC.
pub const MAX_RECORD: usize = 255 + wire::RECORD_FIELDS + 16 + 13 + 64;

#[derive(Clone)]
pub struct Key {
    signer: TSigner,
    owner: Vec<u8>,
}

/// Why a reply cannot be believed.
#[derive(Debug, PartialEq)]
pub enum Fault {
    /// The server says that it does not accept our signature. The text says why.
    Rejected(String),
    Unverifiable(&'static str),
}

/// Checks the replies to one request, in order.
pub struct Verifier {
    key: Key,
    /// The last MAC and the messages since, which the next MAC must cover.
    covered: Vec<u8>,
    unsigned: usize,
    is_first: bool,
}

impl Key {
    pub fn new(name: &Name, algorithm: TsigAlgorithm, secret: Vec<u8>) -> Option<Self> {
        let owner = wire::encode_name(name).ok()?;
        let name = rr::Name::from_bytes(&owner).ok()?;
        let signer = TSigner::new(secret, algorithm, name, FUDGE).ok()?;
        Some(Self { signer, owner })
    }

    /// Appends the signature, made at `now`.
    pub fn sign(&self, request: &mut Request, now: u64) -> Option<Verifier> {
        let algorithm = self.signer.algorithm().clone();
        let mut tsig = TSIG::new(algorithm, now, FUDGE, vec![], request.id(), None, vec![]);
        let covered = [request.bytes(), &self.variables(&tsig)?].concat();
        tsig.mac = self.signer.sign(&covered).ok()?;
        let data = tsig.to_bytes().ok()?;
        request.push(
            Section::Additional,
            &self.owner,
            RecordType::TSIG,
            DNSClass::ANY,
            0,
            &data,
        );
        Some(Verifier {
            key: self.clone(),
            covered: with_length(&tsig.mac),
            unsigned: 0,
            is_first: true,
        })
    }

    /// The fields of a TSIG record that its MAC covers (section 4.3.3).
    fn variables(&self, tsig: &TSIG) -> Option<Vec<u8>> {
        let mut bytes = Vec::new();
        let name = self.signer.signer_name();
        tsig.emit_tsig_for_mac(&mut BinEncoder::new(&mut bytes), name)
            .ok()?;
        Some(bytes)
    }

    fn explain(&self, error: TsigError) -> String {
        let name = self.signer.signer_name().to_ascii();
        let name = name.trim_end_matches('.');
        match error {
            TsigError::BadKey => format!(
                "has no {} key named {name}, or does not let it make this request \
                 (BADKEY); check keyName, algorithm and the server's access rules",
                self.signer.algorithm()
            ),
            TsigError::BadSig => format!(
                "has another secret for the key {name} (BADSIG); put \
                 the server's secret in the Secret"
            ),
            TsigError::BadTime => format!(
                "has a clock that differs from ours by more than {FUDGE} s \
                 (BADTIME); synchronize the clocks"
            ),
            other => format!(
                "rejects the key {name} with TSIG error {}",
                u16::from(other)
            ),
        }
    }
}

impl Verifier {
    /// Whether `message` is signed, which vouches for the unsigned ones before it too.
    pub fn verify(&mut self, message: &[u8], reply: &Reply, now: u64) -> Result<bool, Fault> {
        let is_first = std::mem::take(&mut self.is_first);
        let Some(tsig_at) = reply.tsig_at else {
            // Nothing can follow an unsigned first message: the chain of MACs has no start.
            self.unsigned += if is_first { MAX_UNSIGNED } else { 1 };
            if self.unsigned > MAX_UNSIGNED {
                return Err(Fault::Unverifiable("too many messages are unsigned"));
            }
            self.covered.extend(message);
            return Ok(false);
        };
        let malformed = || Fault::Unverifiable("its signature is malformed");
        let record = rr::Record::read(&mut BinDecoder::new(message).clone(tsig_at as u16));
        let Ok(RData::TSIG(tsig)) = record.map(|record| record.data) else {
            return Err(malformed());
        };
        // A server that lacks our key cannot sign its complaint (section 5.3.2).
        if let Some(error) = tsig.error
            && reply.code != ResponseCode::NoError
        {
            return Err(Fault::Rejected(self.key.explain(error)));
        }

        // The MAC was made before the TSIG record was added and counted (section 4.3.2).
        let additionals = u16::from_be_bytes([message[10], message[11]]) - 1;
        self.covered.extend(tsig.oid.to_be_bytes());
        self.covered.extend(&message[2..10]);
        self.covered.extend(additionals.to_be_bytes());
        self.covered.extend(&message[12..tsig_at]);
        if is_first {
            self.covered
                .extend(self.key.variables(&tsig).ok_or_else(malformed)?);
        } else {
            self.covered.extend(&tsig.time.to_be_bytes()[2..]);
            self.covered.extend(tsig.fudge.to_be_bytes());
        }
        if self.key.signer.verify(&self.covered, &tsig.mac).is_err() {
            return Err(Fault::Unverifiable("its signature is wrong"));
        }
        if now.abs_diff(tsig.time) > tsig.fudge.into() {
            return Err(Fault::Rejected(self.key.explain(TsigError::BadTime)));
        }
        self.covered = with_length(&tsig.mac);
        self.unsigned = 0;
        Ok(true)
    }
}

/// Seconds since the epoch.
pub fn now() -> u64 {
    let elapsed = SystemTime::now().duration_since(UNIX_EPOCH);
    elapsed.unwrap_or_default().as_secs()
}

fn with_length(mac: &[u8]) -> Vec<u8> {
    [&(mac.len() as u16).to_be_bytes(), mac].concat()
}

#[cfg(test)]
mod tests {
    use hickory_proto::rr::TSigResponseContext;

    use super::*;

    const NOW: u64 = 1_700_000_000;
    const EMPTY: [u8; 12] = [0, 7, 0x84, 0, 0, 0, 0, 0, 0, 0, 0, 0];

    /// A verifier, and the first reply to its request as hickory's server side signs it.
    fn exchange() -> (Verifier, rr::Record<TSIG>) {
        let name = Name::from_dotted("key");
        let key = Key::new(&name, TsigAlgorithm::HmacSha256, b"secret".into()).unwrap();
        let mut request = Request::query(&name, RecordType::AXFR).unwrap();
        let verifier = key.sign(&mut request, NOW).unwrap();
        let (mac, ..) = key
            .signer
            .verify_message_byte(request.bytes(), None, true)
            .unwrap();
        let context = TSigResponseContext::new(7, NOW, key.signer, mac, None);
        (verifier, *context.sign(&EMPTY).unwrap())
    }

    fn signed(tsig: &rr::Record<TSIG>) -> Vec<u8> {
        let mut message = [EMPTY.into(), tsig.to_bytes().unwrap()].concat();
        message[11] = 1;
        message
    }

    fn verify(verifier: &mut Verifier, message: &[u8], now: u64) -> Result<bool, Fault> {
        verifier.verify(message, &Reply::parse(message).unwrap(), now)
    }

    /// Sends `gap` unsigned messages, then a signature that covers `covered` of them.
    fn after_a_gap(gap: usize, covered: usize) -> Result<bool, Fault> {
        let (mut verifier, mut tsig) = exchange();
        assert_eq!(verify(&mut verifier, &signed(&tsig), NOW), Ok(true));
        for _ in 0..gap {
            assert!(!verify(&mut verifier, &EMPTY, NOW)?);
        }
        let timers = [&NOW.to_be_bytes()[2..], &FUDGE.to_be_bytes()].concat();
        let input = [
            with_length(&tsig.data.mac),
            EMPTY.repeat(covered + 1),
            timers,
        ];
        tsig.data.mac = verifier.key.signer.sign(&input.concat()).unwrap();
        verify(&mut verifier, &signed(&tsig), NOW)
    }

    #[test]
    fn a_signature_vouches_for_up_to_99_messages_before_it() {
        assert_eq!(after_a_gap(99, 99), Ok(true));
        assert!(matches!(after_a_gap(100, 100), Err(Fault::Unverifiable(_))));
        assert!(matches!(after_a_gap(2, 1), Err(Fault::Unverifiable(_))));
    }

    #[test]
    fn an_altered_reply_is_not_believed() {
        let wrong = Err(Fault::Unverifiable("its signature is wrong"));
        let (mut verifier, tsig) = exchange();
        let mut message = signed(&tsig);
        message[3] = 5;
        assert_eq!(verify(&mut verifier, &message, NOW), wrong);

        let (mut verifier, mut tsig) = exchange();
        tsig.data.mac.clear();
        assert_eq!(verify(&mut verifier, &signed(&tsig), NOW), wrong);
    }

    #[test]
    fn a_reply_from_another_time_blames_the_clocks() {
        let (mut verifier, tsig) = exchange();
        let verdict = verify(&mut verifier, &signed(&tsig), NOW + 301);
        assert!(matches!(verdict, Err(Fault::Rejected(why)) if why.contains("clock")));
    }
}
