//! Certificates for tests, on a clock that counts seconds from a fixed moment.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use k8s_openapi::ByteString;

use crate::credential::{Credential, Data};
use crate::issue;

pub const LIFETIME: Duration = Duration::from_secs(90);

pub fn at(second: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_secs(1_800_000_000 + second)
}

pub fn hosts() -> Vec<String> {
    vec!["webhook.dns.svc".into(), "127.0.0.1".into()]
}

pub fn data(issued: u64) -> Data {
    issue::new(&hosts(), LIFETIME, at(issued)).unwrap()
}

pub fn credential(issued: u64) -> Credential {
    Credential::read(Some(&data(issued)), &hosts(), at(issued)).unwrap()
}

pub fn replaced(data: &Data, key: &str, value: &[u8]) -> Data {
    let mut data = data.clone();
    data.insert(key.into(), ByteString(value.into()));
    data
}
