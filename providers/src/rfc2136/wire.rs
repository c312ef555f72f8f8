//! The DNS message format (RFC 1035, section 4).
//!
//! Record data stays bytes here. hickory's `Message` fails as a whole on one record that it cannot
//! interpret, and re-encodes the others its own way; a listing and a prerequisite can afford neither.

use std::fmt;

use hickory_proto::op::{Header, MessageType, OpCode, ResponseCode};
use hickory_proto::rr::{self, DNSClass, RecordType};
use hickory_proto::serialize::binary::{BinDecodable, BinDecoder, DecodeError};
use zonewarden_rules::name::Name;

use crate::Error;

/// TCP frames a message with a 16-bit length (RFC 1035, section 4.2.2).
pub const MAX_MESSAGE: usize = u16::MAX as usize;
/// The header, and one question with the longest name.
pub const MAX_PREAMBLE: usize = HEADER + MAX_NAME + 4;
/// What a record takes besides its name and data: type, class, TTL and length.
pub const RECORD_FIELDS: usize = 10;

const HEADER: usize = 12;
const MAX_NAME: usize = 255;
const MAX_LABEL: u8 = 63;

/// The sections after the question, in order. The first two are named as in RFC 2136, section 2.
#[derive(Clone, Copy)]
pub enum Section {
    Prerequisite = 1,
    Update = 2,
    Additional = 3,
}

/// A message to send, with no name compression. Sections must be filled in order.
pub struct Request(Vec<u8>);

impl Request {
    pub fn query(name: &Name, kind: RecordType) -> Result<Self, Error> {
        Self::new(OpCode::Query, name, kind)
    }

    pub fn update(zone: &Name) -> Result<Self, Error> {
        Self::new(OpCode::Update, zone, RecordType::SOA)
    }

    fn new(op_code: OpCode, name: &Name, kind: RecordType) -> Result<Self, Error> {
        let flags = u16::from(u8::from(op_code)) << 11;
        let header = [fastrand::u16(..), flags, 1, 0, 0, 0];
        let mut bytes = header.map(u16::to_be_bytes).concat();
        bytes.extend(encode_name(name)?);
        bytes.extend(u16::from(kind).to_be_bytes());
        bytes.extend(u16::from(DNSClass::IN).to_be_bytes());
        Ok(Self(bytes))
    }

    /// Adds a record. Counts and lengths overflow only in a message that is too long to be sent.
    pub fn push(
        &mut self,
        section: Section,
        owner: &[u8],
        kind: RecordType,
        class: DNSClass,
        ttl: u32,
        data: &[u8],
    ) {
        let at = 4 + 2 * section as usize;
        let count = u16::from_be_bytes([self.0[at], self.0[at + 1]]).wrapping_add(1);
        self.0[at..at + 2].copy_from_slice(&count.to_be_bytes());
        self.0.extend(owner);
        self.0.extend(u16::from(kind).to_be_bytes());
        self.0.extend(u16::from(class).to_be_bytes());
        self.0.extend(ttl.to_be_bytes());
        self.0.extend((data.len() as u16).to_be_bytes());
        self.0.extend(data);
    }

    pub fn id(&self) -> u16 {
        u16::from_be_bytes([self.0[0], self.0[1]])
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }
}

/// A message from the server.
pub struct Reply {
    pub id: u16,
    pub code: ResponseCode,
    pub is_authoritative: bool,
    pub answers: Vec<Record>,
    /// Where its TSIG record starts, if it ends with one.
    pub tsig_at: Option<usize>,
}

pub struct Record {
    pub name: Name,
    pub kind: RecordType,
    pub ttl: u32,
    /// With compressed names written out, in their own case.
    pub data: Vec<u8>,
}

impl Reply {
    /// None unless `message` is a whole response.
    pub fn parse(message: &[u8]) -> Option<Self> {
        let mut decoder = BinDecoder::new(message);
        let Header { metadata, counts } = Header::read(&mut decoder).ok()?;
        if metadata.message_type != MessageType::Response || metadata.truncation {
            return None;
        }
        for _ in 0..counts.queries {
            rr::Name::read(&mut decoder).ok()?;
            decoder.read_slice(4).ok()?;
        }
        let answers = (0..counts.answers).map(|_| Record::read(&mut decoder).ok());
        let answers = answers.collect::<Option<_>>()?;
        let mut tsig_at = None;
        for _ in 0..u32::from(counts.authorities) + u32::from(counts.additionals) {
            let start = decoder.index();
            let kind = Record::read(&mut decoder).ok()?.kind;
            tsig_at = (kind == RecordType::TSIG && counts.additionals > 0).then_some(start);
        }
        Some(Self {
            id: metadata.id,
            code: metadata.response_code,
            is_authoritative: metadata.authoritative,
            answers,
            tsig_at,
        })
    }
}

impl Record {
    fn read(decoder: &mut BinDecoder<'_>) -> Result<Self, DecodeError> {
        let name = Name::from_labels(rr::Name::read(decoder)?.iter());
        let kind = RecordType::from(decoder.read_u16()?.unverified());
        let _class = decoder.read_u16()?;
        let ttl = decoder.read_u32()?.unverified();
        let length = decoder.read_u16()?.unverified().into();
        let start = decoder.clone(decoder.index() as u16);
        let raw = decoder.read_slice(length)?.unverified();
        Ok(Self {
            name,
            kind,
            ttl,
            data: expand(kind, start, decoder.index()).unwrap_or_else(|| raw.to_vec()),
        })
    }

    /// The serial, if this is the SOA record of `zone`.
    pub fn serial_of(&self, zone: &Name) -> Option<u32> {
        // It is the first of the five numbers that end the record (RFC 1035, section 3.3.13).
        let (_, numbers) = self.data.split_last_chunk::<20>()?;
        let serial = u32::from_be_bytes(*numbers.first_chunk()?);
        (self.kind == RecordType::SOA && self.name == *zone).then_some(serial)
    }
}

/// Decompresses the data of a type that ends in a name. None for any other data.
fn expand(kind: RecordType, mut decoder: BinDecoder<'_>, end: usize) -> Option<Vec<u8>> {
    let numbers = match kind {
        RecordType::CNAME | RecordType::NS | RecordType::PTR => 0,
        RecordType::MX => 2,
        RecordType::SRV => 6,
        _ => return None,
    };
    let mut data = decoder.read_vec(numbers).ok()?.unverified();
    for label in rr::Name::read(&mut decoder).ok()?.iter() {
        data.push(label.len() as u8);
        data.extend(label);
    }
    data.push(0);
    (decoder.index() == end).then_some(data)
}

/// The canonical form of a name: uncompressed and in lower case (RFC 4034, section 6.2).
pub fn encode_name(name: &Name) -> Result<Vec<u8>, Error> {
    let unfit = || Error::Refused(format!("{name} is not a name that DNS can hold"));
    let mut bytes = Vec::with_capacity(name.as_str().len() + 2);
    for label in name.labels() {
        let start = bytes.len();
        bytes.push(0);
        let mut pieces = label.split('\\');
        bytes.extend(pieces.next().unwrap_or_default().bytes());
        for piece in pieces {
            let (digits, rest) = piece.split_at_checked(3).ok_or_else(unfit)?;
            bytes.push(digits.parse().map_err(|_| unfit())?);
            bytes.extend(rest.bytes());
        }
        bytes[start] = match u8::try_from(bytes.len() - start - 1) {
            Ok(length @ 1..=MAX_LABEL) => length,
            _ => return Err(unfit()),
        };
    }
    bytes.push(0);
    if bytes.len() > MAX_NAME {
        return Err(unfit());
    }
    Ok(bytes)
}

/// Reads an uncompressed name that fills `bytes`.
pub fn decode_name(bytes: &[u8]) -> Option<Name> {
    let mut decoder = BinDecoder::new(bytes);
    let name = rr::Name::read(&mut decoder).ok()?;
    decoder.is_empty().then(|| Name::from_labels(name.iter()))
}

/// Shows a response code as server logs and `dig` do.
pub struct Mnemonic(pub ResponseCode);

impl fmt::Display for Mnemonic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NAMES: [&str; 11] = [
            "NOERROR", "FORMERR", "SERVFAIL", "NXDOMAIN", "NOTIMP", "REFUSED", "YXDOMAIN",
            "YXRRSET", "NXRRSET", "NOTAUTH", "NOTZONE",
        ];
        let number = u16::from(self.0);
        match NAMES.get(usize::from(number)) {
            Some(name) => f.write_str(name),
            None => write!(f, "response code {number}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_with_any_bytes_read_back() {
        let name = Name::from_labels([&b"a.b\\ \0\xff"[..], b"*", b"example"]);
        assert_eq!(decode_name(&encode_name(&name).unwrap()), Some(name));
    }

    #[test]
    fn a_name_that_does_not_fit_is_refused() {
        for text in ["a..b".to_owned(), "a".repeat(64), ["a"; 128].join(".")] {
            assert!(encode_name(&Name::from_dotted(&text)).is_err(), "{text}");
        }
    }

    #[test]
    fn a_reply_that_is_cut_short_does_not_parse() {
        let mut request = Request::query(&Name::from_dotted("example"), RecordType::MX).unwrap();
        let (owner, data) = (b"\xc0\x0c", b"\0\x0a\x04Mail\xc0\x0c");
        request.push(
            Section::Prerequisite,
            owner,
            RecordType::MX,
            DNSClass::IN,
            60,
            data,
        );
        let mut message = request.0;
        message[2] |= 0x80;

        let reply = Reply::parse(&message).unwrap();
        assert_eq!(reply.answers[0].data, b"\0\x0a\x04Mail\x07example\0");
        for length in 0..message.len() {
            assert!(Reply::parse(&message[..length]).is_none(), "{length}");
        }
    }
}
