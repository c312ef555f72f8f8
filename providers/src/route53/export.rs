//! Route 53's records in files: the AWS command line's JSON, and what cli53 adds to a zone file.

use serde::Deserialize;
use serde::de::IgnoredAny;
use zonewarden_rules::import::{Listing, is_split_short};
use zonewarden_rules::name::Name;
use zonewarden_rules::observed::Observed;
use zonewarden_rules::zone_file::{self, Content, MAX_RECORDS, ZoneFile};

use super::options::{Alias, Options, Place};
use super::set::{self, Set};
use super::text;

/// What `aws route53 list-resource-record-sets` prints.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Page {
    resource_record_sets: Vec<Printed>,
    #[serde(default)]
    is_truncated: bool,
    next_token: Option<String>,
}

/// A field that is not known here could be one that decides who gets the answer.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "PascalCase")]
struct Printed {
    name: String,
    r#type: String,
    set_identifier: Option<String>,
    #[serde(rename = "TTL")]
    ttl: Option<u32>,
    #[serde(default)]
    resource_records: Vec<PrintedValue>,
    alias_target: Option<PrintedAlias>,
    weight: Option<i64>,
    region: Option<String>,
    failover: Option<String>,
    geo_location: Option<PrintedPlace>,
    multi_value_answer: Option<bool>,
    health_check_id: Option<String>,
    traffic_policy_instance_id: Option<IgnoredAny>,
    cidr_routing_config: Option<IgnoredAny>,
    geo_proximity_location: Option<IgnoredAny>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct PrintedValue {
    value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct PrintedAlias {
    #[serde(rename = "DNSName")]
    dns_name: String,
    hosted_zone_id: String,
    evaluate_target_health: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "PascalCase")]
struct PrintedPlace {
    continent_code: Option<String>,
    country_code: Option<String>,
    subdivision_code: Option<String>,
}

/// Reads a whole listing, or its list alone.
pub fn read_json(json: &str, domain: Option<&Name>) -> Result<Listing, String> {
    let unreadable =
        |error| format!("not what `aws route53 list-resource-record-sets` prints: {error}");
    let sets: Vec<Printed> = if json.trim_start().starts_with('[') {
        serde_json::from_str(json).map_err(unreadable)?
    } else {
        let page: Page = serde_json::from_str(json).map_err(unreadable)?;
        if page.is_truncated || page.next_token.is_some() {
            return Err(
                "this is one page of a longer listing; list the zone again, \
                without --max-items and --no-paginate"
                    .into(),
            );
        }
        page.resource_record_sets
    };
    if sets.len() > MAX_RECORDS {
        return Err(format!("a file has at most {MAX_RECORDS} records"));
    }
    let soa = sets.iter().find(|set| set.r#type == "SOA");
    let domain = match (soa.map(|set| text::read_name(&set.name)), domain) {
        (Some(own), Some(given)) if own != *given => {
            return Err(format!("it has the SOA of {own}, not of {given}"));
        }
        (own, given) => own.or(given.cloned()).ok_or(crate::export::NO_DOMAIN)?,
    };
    let mut listing = Listing {
        domain,
        ..Listing::default()
    };
    for printed in sets {
        let name = text::read_name(&printed.name);
        if !crate::export::is_inside(&mut listing, &name, &printed.r#type, None) {
            continue;
        }
        let unsupported = printed.unsupported();
        let set = Set::from(printed);
        let Some(mut observed) = set.observed() else {
            listing.snapshot.insert_other(name, &set.kind);
            continue;
        };
        if let Some(what) = unsupported {
            observed.data.options.get_or_insert_default()["unsupported"] = what.into();
        }
        match listing.snapshot.node(&name).get(&observed.key) {
            Some(twin) if twin.data != observed.data => {
                return Err(format!("{} is listed twice; keep one", observed.key));
            }
            _ => crate::export::add(&mut listing, observed)?,
        }
    }
    Ok(listing)
}

impl Printed {
    fn unsupported(&self) -> Option<&'static str> {
        let features = [
            self.traffic_policy_instance_id.map(|_| set::TRAFFIC_POLICY),
            self.cidr_routing_config.map(|_| set::CIDR),
            self.geo_proximity_location.map(|_| set::GEOPROXIMITY),
        ];
        features.into_iter().flatten().next()
    }
}

impl From<Printed> for Set {
    fn from(set: Printed) -> Self {
        let values = set.resource_records.into_iter();
        Self {
            name: set.name,
            kind: set.r#type,
            id: set.set_identifier,
            ttl: set
                .ttl
                .filter(|_| set.alias_target.is_none())
                .map(Into::into),
            values: values.map(|record| record.value).collect(),
            options: Options {
                alias: set.alias_target.map(|target| Alias {
                    dns_name: target.dns_name,
                    hosted_zone_id: target.hosted_zone_id,
                    evaluate_target_health: target.evaluate_target_health,
                }),
                weight: set.weight,
                region: set.region,
                failover: set.failover,
                geo_location: set.geo_location.map(|place| Place {
                    continent_code: place.continent_code,
                    country_code: place.country_code,
                    subdivision_code: place.subdivision_code,
                }),
                multi_value_answer: set.multi_value_answer,
                health_check_id: set.health_check_id,
            },
            extra: None,
        }
    }
}

/// Whether a TXT set has a record whose strings are split short of 255 bytes.
pub fn is_split(set: &Observed) -> bool {
    let values = Set::as_read(set).map(|it| it.values).unwrap_or_default();
    let mut records = values.iter().filter_map(|it| text::read_strings(it));
    records.any(|strings| is_split_short(&Vec::from_iter(strings.iter().map(Vec::len))))
}

pub const OWN_ZONE: &str = "$self";
const ROUTING: &str = "AWS routing=";

/// Whether a zone file has cli53's additions, or an SOA of Route 53's.
pub fn is_export(file: &ZoneFile<'_>) -> bool {
    file.contact.as_deref() == Some("awsdns-hostmaster.amazon.com.")
        || file.records.iter().any(|record| {
            matches!(record.content, Content::Alias(_)) || record.comment.starts_with(ROUTING)
        })
}

/// The set identifier and the options of a record in a zone file. cli53 calls the zone's own ID
/// `$self`, and writes a routing policy as `; AWS routing="WEIGHTED" weight=1 identifier="one"`.
pub fn extras(
    alias: Option<&zone_file::Alias>,
    comment: &str,
    zone_id: Option<&str>,
) -> Result<(Option<String>, Option<serde_json::Value>), String> {
    let mut options = Options {
        alias: alias.map(|alias| Alias {
            dns_name: text::write_name(&alias.target),
            hosted_zone_id: zone_id
                .filter(|_| alias.zone_id == OWN_ZONE)
                .unwrap_or(&alias.zone_id)
                .into(),
            evaluate_target_health: alias.evaluates_health,
        }),
        ..Options::default()
    };
    if !comment.starts_with(ROUTING) {
        return Ok((None, options.plain()));
    }
    let malformed = || "write the routing policy as AWS routing=\"...\" name=value ...".to_owned();
    let (mut id, mut rest) = (None, &comment["AWS ".len()..]);
    while !rest.is_empty() {
        let (name, after) = rest.split_once('=').ok_or_else(malformed)?;
        let mut values = serde_json::Deserializer::from_str(after).into_iter();
        let value: serde_json::Value = values.next().and_then(Result::ok).ok_or_else(malformed)?;
        rest = after[values.byte_offset()..].trim_start();
        let text = || {
            value
                .as_str()
                .map(|it| Some(it.into()))
                .ok_or_else(malformed)
        };
        let place = &mut options.geo_location;
        match name {
            "routing" => options.multi_value_answer = Some(value == "MULTIVALUE"),
            "identifier" => id = text()?,
            "weight" => options.weight = Some(value.as_i64().ok_or_else(malformed)?),
            "region" => options.region = text()?,
            "failover" => options.failover = text()?,
            "healthCheckId" => options.health_check_id = text()?,
            "continentCode" => place.get_or_insert_default().continent_code = text()?,
            "countryCode" => place.get_or_insert_default().country_code = text()?,
            "subdivisionCode" => place.get_or_insert_default().subdivision_code = text()?,
            _ => return Err(malformed()),
        }
    }
    Ok((id, options.plain()))
}
