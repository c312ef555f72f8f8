//! Route 53's options: aliases, routing policies and health checks.

use serde_json::{Map, Value as Json, json};
use zonewarden_crds::RecordType;
use zonewarden_rules::name::Name;
use zonewarden_rules::record::Value;
use zonewarden_rules::source::{Endpoint, Note, Offer};

use super::{aws_zones, boolean};
use crate::annotations::invalid;
use crate::flags::Flags;
use crate::note;

pub fn offers(
    flags: &Flags,
    endpoint: &Endpoint,
    plain: Offer,
    domain: &Name,
    zone_data: Option<&Json>,
) -> Result<Vec<Offer>, Note> {
    let mut options = routing(endpoint)?;
    if let Some(id) = property(endpoint, "aws/health-check-id") {
        options.insert("healthCheckID".into(), id.into());
    }
    let Some(alias) = alias(flags, endpoint, domain, zone_data)? else {
        let options = (!options.is_empty()).then_some(Json::Object(options));
        return Ok(vec![Offer { options, ..plain }]);
    };
    options.insert("alias".into(), alias);
    let offer = |kind| Offer {
        kind,
        set_id: plain.set_id.clone(),
        ttl: None,
        any_ttl: false,
        values: Vec::new(),
        options: Some(Json::Object(options.clone())),
    };
    Ok([RecordType::A, RecordType::Aaaa].map(offer).into())
}

fn property<'a>(endpoint: &'a Endpoint, name: &str) -> Option<&'a str> {
    let found = endpoint.properties.iter().find(|(key, _)| key == name);
    found.map(|(_, value)| value.as_str())
}

fn alias(
    flags: &Flags,
    endpoint: &Endpoint,
    domain: &Name,
    zone_data: Option<&Json>,
) -> Result<Option<Json>, Note> {
    let (RecordType::Cname, [Value::Name(target)]) = (endpoint.kind, &endpoint.values[..]) else {
        return Ok(None);
    };
    let canonical = aws_zones::of(target);
    let automatic = canonical.is_some() && !flags.aws_prefer_cname;
    if !automatic && property(endpoint, "alias") != Some("true") {
        return Ok(None);
    }
    let zone = match property(endpoint, "aws/target-hosted-zone").or(canonical) {
        Some(zone) => zone.trim_start_matches("/hostedzone/"),
        None if target.is_within(domain) => zone_data
            .and_then(|data| data["hostedZoneID"].as_str())
            .ok_or_else(|| {
                note(
                    "ZoneNotReady",
                    format!("The alias to {target} waits for the hosted zone of {domain}"),
                )
            })?,
        None => {
            let message = format!(
                "The alias target {target} is neither a known AWS service nor in {domain}; \
                 add the annotation aws-target-hosted-zone, or remove alias"
            );
            return Err(note("InvalidTarget", message));
        }
    };
    let evaluate = match property(endpoint, "aws/evaluate-target-health") {
        Some(text) => boolean("aws-evaluate-target-health", text)?,
        // Route 53 cannot evaluate the health of a CloudFront distribution.
        None => !flags.no_aws_evaluate_target_health && zone != aws_zones::CLOUDFRONT,
    };
    Ok(Some(json!({
        "dnsName": target.as_str(),
        "hostedZoneID": zone,
        "evaluateTargetHealth": evaluate,
    })))
}

/// The routing policy. As in ExternalDNS, its annotations mean nothing without a set identifier.
fn routing(endpoint: &Endpoint) -> Result<Map<String, Json>, Note> {
    let mut options = Map::new();
    let Some(set_id) = &endpoint.set_id else {
        return Ok(options);
    };
    let mut place = Map::new();
    for (key, text) in &endpoint.properties {
        let upper = || Json::from(text.to_ascii_uppercase());
        match key.strip_prefix("aws/").unwrap_or_default() {
            "weight" => {
                let weight: u8 = text
                    .parse()
                    .map_err(|_| invalid("aws-weight", text, "use 0 to 255"))?;
                options.insert("weight".into(), weight.into())
            }
            "region" => options.insert("region".into(), text.as_str().into()),
            "failover" => options.insert("failover".into(), upper()),
            "multi-value-answer" if text != "false" => {
                options.insert("multiValueAnswer".into(), true.into())
            }
            "geolocation-continent-code" => place.insert("continentCode".into(), upper()),
            "geolocation-country-code" => place.insert("countryCode".into(), upper()),
            "geolocation-subdivision-code" => place.insert("subdivisionCode".into(), upper()),
            name if name.starts_with("geoproximity-") => {
                let fix = "geoproximity routing is not supported, so choose another policy";
                return Err(invalid(&format!("aws-{name}"), text, fix));
            }
            _ => None,
        };
    }
    if !place.is_empty() {
        options.insert("geoLocation".into(), place.into());
    }
    if options.len() != 1 {
        let fix = "on Route 53 it needs exactly one of aws-weight, aws-region, aws-failover, \
                   aws-geolocation-* and aws-multi-value-answer";
        return Err(invalid("set-identifier", set_id, fix));
    }
    Ok(options)
}
