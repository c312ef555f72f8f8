//! Encrypted markers: base64 of a nonce and the AES-256-GCM of the gzipped text.

use std::fmt;
use std::io::{Read, Write};

use aws_lc_rs::aead::{AES_256_GCM, Aad, LessSafeKey, NONCE_LEN, Nonce, UnboundKey};
use aws_lc_rs::hmac;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;

/// The most that a marker may unpack to.
const MAX_TEXT: u64 = 64 << 10;

#[derive(Clone)]
pub struct Cipher {
    key: [u8; 32],
    /// Whether new markers are encrypted. Otherwise the key is for reading only.
    pub encrypts: bool,
}

impl fmt::Debug for Cipher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Cipher")
    }
}

impl Cipher {
    pub fn new(key: &str, encrypts: bool) -> Option<Self> {
        let key = match key.as_bytes().try_into() {
            Ok(raw) => raw,
            Err(_) => STANDARD.decode(key.trim()).ok()?.try_into().ok()?,
        };
        Some(Self { key, encrypts })
    }

    fn aead(&self) -> Option<LessSafeKey> {
        UnboundKey::new(&AES_256_GCM, &self.key)
            .ok()
            .map(LessSafeKey::new)
    }

    /// The nonce is a keyed digest of the text, so one nonce never serves two texts, and a plan that
    /// is made twice is the same plan.
    pub(super) fn seal(&self, text: &str) -> Option<String> {
        let mut gzip = GzEncoder::new(Vec::new(), Compression::best());
        gzip.write_all(text.as_bytes()).ok()?;
        let mut data = gzip.finish().ok()?;
        let digest = hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, &self.key), &data);
        let nonce = &digest.as_ref()[..NONCE_LEN];
        let unique = Nonce::try_assume_unique_for_key(nonce).ok()?;
        self.aead()?
            .seal_in_place_append_tag(unique, Aad::empty(), &mut data)
            .ok()?;
        Some(STANDARD.encode([nonce, &data].concat()))
    }

    pub(super) fn open(&self, text: &str) -> Option<String> {
        let mut bytes = STANDARD.decode(text).ok()?;
        let (nonce, data) = bytes.split_at_mut_checked(NONCE_LEN)?;
        let nonce = Nonce::try_assume_unique_for_key(nonce).ok()?;
        let packed = self.aead()?.open_in_place(nonce, Aad::empty(), data).ok()?;
        let mut plain = String::new();
        GzDecoder::new(&*packed)
            .take(MAX_TEXT)
            .read_to_string(&mut plain)
            .ok()?;
        Some(plain)
    }
}
