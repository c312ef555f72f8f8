//! Translates RRsets to and from the bytes of their records.
//!
//! Reading never fails and loses nothing: where the parsed values would encode differently, the
//! handle keeps the server's own bytes, which a prerequisite must repeat (RFC 2136, section 2.4.2).

use hickory_proto::rr::RecordType as WireType;
use zonewarden_crds::RecordType;
use zonewarden_rules::observed::Observed;
use zonewarden_rules::record::{Data, Key, Value};

use super::wire::{decode_name, encode_name};
use crate::Error;

/// For data that leaves the choice to the provider.
const DEFAULT_TTL: u32 = 300;
const MAX_STRING: usize = u8::MAX as usize;

pub const MANAGED_TYPES: [RecordType; 9] = {
    use RecordType::*;
    [A, Aaaa, Caa, Cname, Mx, Ns, Ptr, Srv, Txt]
};

pub fn wire_type(kind: RecordType) -> WireType {
    match kind {
        RecordType::A => WireType::A,
        RecordType::Aaaa => WireType::AAAA,
        RecordType::Caa => WireType::CAA,
        RecordType::Cname => WireType::CNAME,
        RecordType::Mx => WireType::MX,
        RecordType::Ns => WireType::NS,
        RecordType::Ptr => WireType::PTR,
        RecordType::Srv => WireType::SRV,
        RecordType::Txt => WireType::TXT,
    }
}

pub fn managed_type(kind: WireType) -> Option<RecordType> {
    MANAGED_TYPES
        .into_iter()
        .find(|ours| wire_type(*ours) == kind)
}

/// An RRset as a server stores it.
#[derive(Clone, Debug, PartialEq)]
pub struct RawSet {
    pub ttl: u32,
    pub records: Vec<Vec<u8>>,
}

impl RawSet {
    pub fn from_data(data: &Data) -> Result<Self, Error> {
        let records = data.values().iter().map(encode);
        let mut set = Self {
            ttl: data.ttl.unwrap_or(DEFAULT_TTL),
            records: records.collect::<Result<_, _>>()?,
        };
        set.normalize();
        Ok(set)
    }

    pub fn from_observed(observed: &Observed) -> Result<Self, Error> {
        let Some(mut handle) = observed.handle.as_deref() else {
            return Self::from_data(&observed.data);
        };
        let mut records = Vec::new();
        while let Some((length, rest)) = handle.split_first_chunk()
            && let Some((record, rest)) = rest.split_at_checked(u16::from_be_bytes(*length).into())
        {
            records.push(record.to_vec());
            handle = rest;
        }
        let ttl = observed.data.ttl.unwrap_or(DEFAULT_TTL);
        Ok(Self { ttl, records })
    }

    pub fn into_observed(mut self, key: Key) -> Observed {
        self.normalize();
        // Malformed data stands as text, so that its set is still seen to exist.
        let value = |record: &Vec<u8>| {
            decode(key.kind, record).unwrap_or_else(|| Value::Txt(record.as_slice().into()))
        };
        let values = self.records.iter().map(value).collect();
        let data = Data::new(Some(self.ttl), values, None);
        let is_exact = Self::from_data(&data).is_ok_and(|again| again == self);
        let handle = (!is_exact).then(|| self.pack());
        Observed {
            key,
            data,
            handle,
            ids: Box::default(),
        }
    }

    /// A set has no order and no duplicates (RFC 2181, section 5).
    fn normalize(&mut self) {
        self.records.sort_unstable();
        self.records.dedup();
    }

    fn pack(&self) -> Box<[u8]> {
        let mut handle = Vec::new();
        for record in &self.records {
            handle.extend((record.len() as u16).to_be_bytes());
            handle.extend(record);
        }
        handle.into()
    }
}

fn encode(value: &Value) -> Result<Vec<u8>, Error> {
    let string = |text: &[u8]| [&[text.len() as u8], text].concat();
    Ok(match value {
        Value::A(address) => address.octets().into(),
        Value::Aaaa(address) => address.octets().into(),
        Value::Name(name) => encode_name(name)?,
        // A TXT record has at least one string (RFC 1035, section 3.3.14).
        Value::Txt(text) if text.is_empty() => string(text),
        Value::Txt(text) => text.chunks(MAX_STRING).flat_map(string).collect(),
        Value::Mx {
            preference,
            exchange,
        } => [preference.to_be_bytes().into(), encode_name(exchange)?].concat(),
        Value::Srv {
            priority,
            weight,
            port,
            target,
        } => {
            let numbers = [priority, weight, port].map(|number| number.to_be_bytes());
            [numbers.concat(), encode_name(target)?].concat()
        }
        Value::Caa { tag, .. } if tag.len() > MAX_STRING => {
            return Err(Error::Refused(format!(
                "a CAA tag has at most {MAX_STRING} bytes"
            )));
        }
        Value::Caa { flags, tag, value } => {
            [&[*flags][..], &string(tag.as_bytes()), value].concat()
        }
    })
}

fn decode(kind: RecordType, mut data: &[u8]) -> Option<Value> {
    Some(match kind {
        RecordType::A => Value::A(<[u8; 4]>::try_from(data).ok()?.into()),
        RecordType::Aaaa => Value::Aaaa(<[u8; 16]>::try_from(data).ok()?.into()),
        RecordType::Cname | RecordType::Ns | RecordType::Ptr => Value::Name(decode_name(data)?),
        RecordType::Txt => {
            let mut text = Vec::with_capacity(data.len());
            while !data.is_empty() {
                text.extend(take_string(&mut data)?);
            }
            Value::Txt(text.into())
        }
        RecordType::Mx => Value::Mx {
            preference: take_number(&mut data)?,
            exchange: decode_name(data)?,
        },
        RecordType::Srv => Value::Srv {
            priority: take_number(&mut data)?,
            weight: take_number(&mut data)?,
            port: take_number(&mut data)?,
            target: decode_name(data)?,
        },
        RecordType::Caa => Value::Caa {
            flags: *data.split_off_first()?,
            // Tags match in any case (RFC 8659, section 4.1).
            tag: String::from_utf8_lossy(take_string(&mut data)?)
                .to_ascii_lowercase()
                .into(),
            value: data.into(),
        },
    })
}

fn take_number(data: &mut &[u8]) -> Option<u16> {
    Some(u16::from_be_bytes(data.split_off(..2)?.try_into().ok()?))
}

fn take_string<'a>(data: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = *data.split_off_first()?;
    data.split_off(..usize::from(length))
}

#[cfg(test)]
mod tests {
    use zonewarden_rules::name::Name;

    use super::*;

    #[test]
    fn any_bytes_of_any_type_come_back_exactly() {
        let mut random = fastrand::Rng::with_seed(2136);
        for kind in MANAGED_TYPES.into_iter().cycle().take(20_000) {
            // Small numbers make plausible lengths, so that much of the data parses.
            let alphabet = [0, 0, 0, 1, 1, 2, 3, b'a', b'A', b'.', 0xc0];
            let mut record = || {
                let length = random.usize(..10);
                (0..length)
                    .filter_map(|_| random.choice(alphabet))
                    .collect()
            };
            let mut set = RawSet {
                ttl: 60,
                records: vec![record(), record()],
            };
            set.normalize();
            let key = Key {
                name: Name::default(),
                kind,
                set_id: None,
            };
            assert_eq!(
                RawSet::from_observed(&set.clone().into_observed(key)),
                Ok(set)
            );
        }
    }
}
