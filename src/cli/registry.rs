//! The flags that say how ownership is recorded. Their names and defaults are ExternalDNS's.

use anyhow::{Context, Result};
use clap::Args;
use zonewarden_rules::registry::{Cipher, Kind, Naming, Registry};

#[derive(Args, Clone, Debug)]
#[command(next_help_heading = "Ownership", about = None, long_about = None)]
pub struct Ownership {
    /// How the Zones of --provider record ownership: txt (the ledger and TXT markers) or crd (the
    /// ledger alone)
    #[arg(long, value_name = "REGISTRY", default_value = "txt", value_parser = kind)]
    registry: Kind,

    /// Tells this installation's markers and DNSRecords from others'
    #[arg(long, value_name = "ID", default_value = "default", value_parser = owner)]
    txt_owner_id: String,

    /// Take over the records of this owner ID that this cluster claims
    #[arg(long, value_name = "ID")]
    migrate_from_txt_owner: Option<String>,

    /// Goes before a marker's name; %{record_type} stands for the type
    #[arg(long, value_name = "TEXT")]
    txt_prefix: Option<String>,

    /// Goes after the first label of a marker's name; %{record_type} stands for the type
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    txt_suffix: Option<String>,

    /// Stands for * in a marker's name
    #[arg(long, value_name = "TEXT")]
    txt_wildcard_replacement: Option<String>,

    /// Encrypt the markers that are written
    #[arg(long)]
    txt_encrypt_enabled: bool,

    /// The key of encrypted markers: 32 bytes, as they are or in base64
    #[arg(long, value_name = "KEY")]
    txt_encrypt_aes_key: Option<String>,
}

impl Ownership {
    pub fn registry(&self) -> Result<Registry> {
        let text = |flag: &Option<String>| flag.clone().filter(|text| !text.is_empty());
        let naming = Naming::new(
            &text(&self.txt_prefix).unwrap_or_default(),
            &text(&self.txt_suffix).unwrap_or_default(),
            &text(&self.txt_wildcard_replacement).unwrap_or_default(),
        )
        .map_err(anyhow::Error::msg)?;
        let cipher = text(&self.txt_encrypt_aes_key)
            .map(|key| {
                Cipher::new(&key, self.txt_encrypt_enabled)
                    .context("--txt-encrypt-aes-key: give 32 bytes, as they are or in base64")
            })
            .transpose()?;
        anyhow::ensure!(
            cipher.is_some() || !self.txt_encrypt_enabled,
            "--txt-encrypt-enabled needs --txt-encrypt-aes-key"
        );
        Ok(Registry {
            kind: self.registry,
            owner: self.txt_owner_id.as_str().into(),
            former_owner: text(&self.migrate_from_txt_owner)
                .filter(|former| *former != self.txt_owner_id)
                .map(Into::into),
            naming,
            cipher,
        })
    }
}

fn kind(text: &str) -> Result<Kind, &'static str> {
    text.parse().map_err(|_| {
        "give txt or crd. To take over records that another registry tracks, \
         see docs/manual/switching.md"
    })
}

fn owner(text: &str) -> Result<String, &'static str> {
    let fits = |byte: u8| (b' '..=b'~').contains(&byte) && !b",=\"\\".contains(&byte);
    (!text.is_empty() && text.len() <= 200 && text.bytes().all(fits))
        .then(|| text.into())
        .ok_or("give 1 to 200 printable ASCII characters, with no comma, =, quote or backslash")
}
