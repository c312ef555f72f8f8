//! Hosted zones and their tags.

use serde_json::{Value, json};

use super::{
    batch,
    manifests::record_set,
    sets::{Sets, sort_key},
    state::{Account, Answer, Refusal, Zone},
    syntax, xml,
};
use crate::Manifest;

const ZONES_PER_PAGE: usize = 100;
const TAGS_PER_CALL: usize = 10;
const ZONES_PER_TAG_CALL: usize = 10;
const TAGS_PER_ZONE: usize = 50;

pub fn create(account: &mut Account, input: &Value) -> Answer {
    if let Some(limits) = &mut account.limits {
        limits.new_zones.take(1)?;
    }
    let reference = input.text("/CallerReference");
    let name = syntax::name(input.text("/Name"))
        .map_err(|why| Refusal::new(400, "InvalidDomainName", why))?;
    if !(1..=128).contains(&reference.len()) {
        return Err(Refusal::invalid("CallerReference has 1 to 128 characters"));
    } else if input["HostedZoneConfig"]["PrivateZone"] == true && input["VPC"].is_null() {
        return Err(Refusal::new(
            400,
            "InvalidVPCId",
            "A private zone needs a VPC",
        ));
    } else if !account.references.insert(reference.into()) {
        let message = "A hosted zone has already been created with the specified caller reference";
        return Err(Refusal::new(409, "HostedZoneAlreadyExists", message));
    }
    let id = add(account, &name, reference, !input["VPC"].is_null());
    Ok(get(account, &id)?.with(batch::note_change(account)))
}

/// Gives the new zone's ID.
pub fn add(account: &mut Account, name: &str, reference: &str, private: bool) -> String {
    let id = format!("Z{:020X}", fastrand::u64(..));
    let server = |top| format!("ns-{}.awsdns.{top}", fastrand::u16(..2048));
    let name_servers: Vec<String> = ["example", "invalid", "localhost", "test"]
        .map(server)
        .into();
    let dotted: Vec<String> = name_servers
        .iter()
        .map(|server| format!("{server}."))
        .collect();
    let soa = format!("{} hostmaster.example. 1 7200 900 1209600 86400", dotted[0]);
    let mut sets = Sets::default();
    sets.insert(record_set(name, "SOA", 900, &[soa]));
    sets.insert(record_set(name, "NS", 172_800, &dotted));
    let zone = Zone {
        name: name.into(),
        reference: reference.into(),
        private,
        name_servers,
        tags: Default::default(),
        sets,
    };
    account.zones.insert(id.clone(), zone);
    id
}

pub fn get(account: &mut Account, id: &str) -> Answer {
    let zone = account.zone(id)?;
    let delegation = (!zone.private).then(|| json!({"NameServers": zone.name_servers}));
    Ok(json!({"HostedZone": describe(id, zone), "DelegationSet": delegation}))
}

pub fn delete(account: &mut Account, id: &str) -> Answer {
    let zone = account.zone(id)?;
    let is_default =
        |set: &Value| set["Name"] == zone.name && ["NS", "SOA"].contains(&set.text("/Type"));
    if !zone.sets.all().all(is_default) {
        let message = "The hosted zone contains non-required resource record sets";
        return Err(Refusal::new(400, "HostedZoneNotEmpty", message));
    }
    account.zones.remove(id);
    Ok(batch::note_change(account))
}

pub fn list(account: &Account, input: &Value) -> Value {
    let mut zones: Vec<_> = account.zones.iter().collect();
    zones.retain(|(id, _)| id.as_str() >= input.text("/marker"));
    zones.sort_by_key(|(id, _)| *id);
    let next = zones.get(ZONES_PER_PAGE).map(|(id, _)| id);
    let page = zones.iter().take(ZONES_PER_PAGE);
    json!({
        "HostedZones": page.map(|(id, zone)| describe(id, zone)).collect::<Vec<_>>(),
        "IsTruncated": next.is_some(),
        "NextMarker": next,
        "MaxItems": ZONES_PER_PAGE,
    })
}

pub fn list_by_name(account: &Account, input: &Value) -> Value {
    let start = syntax::name(input.text("/dnsname"))
        .map(|name| sort_key(&name))
        .unwrap_or_default();
    let start = (start, input.text("/hostedzoneid"));
    let place = |(id, zone): &(&String, &Zone)| (sort_key(&zone.name), id.to_string());
    let mut zones: Vec<_> = account.zones.iter().collect();
    zones.retain(|(id, zone)| (sort_key(&zone.name), id.as_str()) >= start);
    zones.sort_by_cached_key(place);
    let size = input
        .text("/maxitems")
        .parse()
        .unwrap_or(ZONES_PER_PAGE)
        .min(ZONES_PER_PAGE);
    let next = zones.get(size);
    let page: Vec<Value> = zones
        .iter()
        .take(size)
        .map(|(id, zone)| describe(id, zone))
        .collect();
    json!({
        "HostedZones": page,
        "IsTruncated": next.is_some(),
        "NextDNSName": next.map(|(_, zone)| &zone.name),
        "NextHostedZoneId": next.map(|(id, _)| id),
        "MaxItems": size,
    })
}

pub fn list_tags(zone: &Zone) -> Value {
    let tags: Vec<Value> = zone
        .tags
        .iter()
        .map(|(key, value)| json!({"Key": key, "Value": value}))
        .collect();
    json!({"ResourceTagSet": {"ResourceType": "hostedzone", "Tags": tags}})
}

pub fn list_tags_of_many(account: &mut Account, input: &Value) -> Answer {
    let ids = xml::items(&input["ResourceIds"]);
    if !(1..=ZONES_PER_TAG_CALL).contains(&ids.len()) {
        return Err(Refusal::invalid("A request names 1 to 10 resources"));
    }
    let mut sets = Vec::new();
    // No order is promised.
    for id in ids.iter().rev() {
        let set = list_tags(account.zone(id.text(""))?)["ResourceTagSet"].take();
        sets.push(set.with(json!({"ResourceId": id})));
    }
    Ok(json!({"ResourceTagSets": sets}))
}

pub fn change_tags(zone: &mut Zone, input: &Value) -> Answer {
    let (added, removed) = (
        xml::items(&input["AddTags"]),
        xml::items(&input["RemoveTagKeys"]),
    );
    if !(1..=TAGS_PER_CALL).contains(&added.len().max(removed.len())) {
        return Err(Refusal::invalid("A request adds or removes 1 to 10 tags"));
    }
    let mut tags = zone.tags.clone();
    tags.retain(|key, _| !removed.contains(&json!(key)));
    for tag in added {
        let (key, value) = (tag.text("/Key"), tag.text("/Value"));
        if !(1..=128).contains(&key.chars().count())
            || value.chars().count() > 256
            || key.starts_with("aws:")
        {
            return Err(Refusal::invalid(format!("The tag {key} is not valid")));
        }
        tags.insert(key.into(), value.into());
    }
    if tags.len() > TAGS_PER_ZONE {
        return Err(Refusal::invalid("A hosted zone has at most 50 tags"));
    }
    zone.tags = tags;
    Ok(json!({}))
}

fn describe(id: &str, zone: &Zone) -> Value {
    json!({
        "Id": format!("/hostedzone/{id}"),
        "Name": zone.name,
        "CallerReference": zone.reference,
        "Config": {"PrivateZone": zone.private},
        "ResourceRecordSetCount": zone.sets.all().len(),
    })
}
