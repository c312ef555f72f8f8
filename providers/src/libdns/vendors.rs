//! The vendors: their configuration, and how the crate behaves with each.
//!
//! Keys are spelled as in the Go libdns modules. Quirks are those of `dns-update` 0.6.1, so read
//! its code for each vendor again when it is upgraded.

use std::time::Duration;

use dns_update::DnsUpdater;

use self::Field::{Account, Flag, Optional, Pem, Secret};
use self::Quirk::*;
use super::config::{Config, Field};

/// For one HTTP request.
const TIMEOUT: Option<Duration> = Some(Duration::from_secs(15));

pub struct Vendor {
    pub name: &'static str,
    pub fields: &'static [Field],
    pub quirks: &'static [Quirk],
    /// The error goes on from "the configuration", and shows no value.
    pub build: fn(&Config) -> Result<DnsUpdater, String>,
}

#[derive(Clone, Copy, Eq, PartialEq)]
pub enum Quirk {
    /// A set is written record by record, deletes first, and no record is edited in place.
    ByRecord,
    /// A zone that is not there reads as an empty one.
    HidesMissingZone,
    /// The apex is asked for by a filter whose answer the crate does not check, so another name's
    /// records could be taken for those of the apex, or those of the apex be missed.
    UnsureApex,
    /// TXT content is in zone-file form, and the crate passes it through.
    QuotedText,
    /// The crate quotes TXT content, but leaves its backslashes unescaped.
    LosesBackslashes,
    LosesCaaFlags,
}

const fn vendor(
    name: &'static str,
    fields: &'static [Field],
    quirks: &'static [Quirk],
    build: fn(&Config) -> Result<DnsUpdater, String>,
) -> Vendor {
    Vendor {
        name,
        fields,
        quirks,
        build,
    }
}

#[rustfmt::skip]
pub static VENDORS: [Vendor; 11] = [
    vendor("digitalocean", &[Secret("auth_token")], &[ByRecord],
        |c| built(DnsUpdater::new_digitalocean(&c["auth_token"], TIMEOUT))),
    vendor("dnsimple", &[Secret("api_access_token"), Account("account_id")], &[ByRecord, QuotedText],
        dnsimple),
    vendor("exoscale", &[Secret("api_key"), Secret("api_secret")], &[ByRecord, LosesBackslashes],
        |c| built(DnsUpdater::new_exoscale(&c["api_key"], &c["api_secret"], TIMEOUT))),
    vendor("gandi", &[Secret("bearer_token")], &[HidesMissingZone, LosesBackslashes],
        |c| built(DnsUpdater::new_gandiv5(&c["bearer_token"], TIMEOUT))),
    vendor("godaddy", &[Secret("api_token")], &[HidesMissingZone],
        godaddy),
    vendor("hetzner", &[Secret("api_token")], &[HidesMissingZone],
        |c| built(DnsUpdater::new_hetzner(&c["api_token"], TIMEOUT))),
    vendor("linode", &[Secret("api_token")], &[ByRecord, LosesCaaFlags],
        |c| built(DnsUpdater::new_linode(&c["api_token"], TIMEOUT))),
    vendor("ovh", &[Account("endpoint"), Secret("application_key"), Secret("application_secret"), Secret("consumer_key")],
        &[ByRecord, QuotedText, UnsureApex], ovh),
    vendor("powerdns", &[Field::Url("server_url"), Field::Default("server_id", "localhost"), Secret("api_token")], &[],
        |c| built(DnsUpdater::new_pdns(&c["api_token"], Some(&c["server_url"]), Some(&c["server_id"]), TIMEOUT))),
    vendor("scaleway", &[Secret("secret_key"), Optional("organization_id")], &[LosesBackslashes, UnsureApex],
        |c| built(DnsUpdater::new_scaleway(&c["secret_key"], TIMEOUT))),
    vendor("transip", &[Account("login"), Pem("private_key"), Flag("not_global_key")], &[ByRecord],
        transip),
];

impl Vendor {
    pub fn named(name: &str) -> Result<&'static Self, String> {
        let found = VENDORS.iter().find(|vendor| vendor.name == name);
        found.ok_or_else(|| {
            let names = VENDORS.each_ref().map(|vendor| vendor.name).join(", ");
            format!("there is no libdns vendor {name:?}; use one of {names}")
        })
    }

    pub fn has(&self, quirk: Quirk) -> bool {
        self.quirks.contains(&quirk)
    }
}

/// The crate's own words could quote a value.
fn built(client: dns_update::Result<DnsUpdater>) -> Result<DnsUpdater, String> {
    client.map_err(|_| "is refused by the vendor's client".to_owned())
}

fn dnsimple(config: &Config) -> Result<DnsUpdater, String> {
    let (token, account) = (&config["api_access_token"], &config["account_id"]);
    // It becomes a part of every URL.
    if !account.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err("needs the account's number as \"account_id\"".to_owned());
    }
    built(DnsUpdater::new_dnsimple(token, account, TIMEOUT))
}

fn godaddy(config: &Config) -> Result<DnsUpdater, String> {
    let parts = config["api_token"].split_once(':');
    let (key, secret) = parts
        .filter(|(key, secret)| !key.is_empty() && !secret.is_empty())
        .ok_or("needs \"api_token\" in the form KEY:SECRET")?;
    built(DnsUpdater::new_godaddy(key, secret, TIMEOUT))
}

fn ovh(config: &Config) -> Result<DnsUpdater, String> {
    let endpoint = config["endpoint"].parse().map_err(|_| {
        "needs as \"endpoint\" one of ovh-eu, ovh-us, ovh-ca, kimsufi-eu, \
         kimsufi-ca, soyoustart-eu, soyoustart-ca"
    })?;
    built(DnsUpdater::new_ovh(
        &config["application_key"],
        &config["application_secret"],
        &config["consumer_key"],
        endpoint,
        TIMEOUT,
    ))
}

fn transip(config: &Config) -> Result<DnsUpdater, String> {
    let (login, key) = (&config["login"], &config["private_key"]);
    dns_update::jwt::rsa_sha512_sign(key, b"").map_err(
        |_| "needs as \"private_key\" the text of an RSA key in PKCS #8 PEM form, not a path",
    )?;
    let is_global = &config["not_global_key"] != "true";
    built(DnsUpdater::new_transip(login, key, is_global, TIMEOUT))
}
