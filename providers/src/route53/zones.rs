//! Finds, creates, tags and deletes an account's hosted zones.

use std::sync::Arc;

use async_trait::async_trait;
use aws_sdk_route53::types::{DelegationSet, HostedZone, Tag, TagResourceType};
use serde_json::{Value as Json, json};
use zonewarden_rules::name::Name;
use zonewarden_rules::object::Labels;

use super::api::{Api, Cost};
use super::records::ZoneRecords;
use super::text;
use crate::{Account, Error, ExternalZone, IdentityError, Records, Zones};

const TAGS_PER_CALL: usize = 10;
const ZONES_PER_TAG_CALL: usize = 10;
/// More pages of zones than this are taken for a fault, so that a listing always ends.
const MAX_PAGES: usize = 1000;

pub struct HostedZones(pub Arc<Api>);

#[async_trait]
impl Account for HostedZones {
    fn id(&self) -> &str {
        self.0.keys.account()
    }

    async fn check(&self) -> Result<(), IdentityError> {
        self.0.keys.renew().await
    }

    async fn find_zones(&self, domain: &Name) -> Result<Vec<ExternalZone>, Error> {
        let mut found = Vec::new();
        let mut from: Option<String> = None;
        loop {
            let page = self.0.send(Cost::Plain, |client| {
                client
                    .list_hosted_zones_by_name()
                    .dns_name(text::write_name(domain))
                    .set_hosted_zone_id(from.clone())
                    .send()
            });
            let page = page
                .await
                .map_err(|failure| failure.of_call("ListHostedZonesByName"))?;
            // The name is only where the list starts.
            let zones = page
                .hosted_zones
                .into_iter()
                .map(|zone| external(zone, None));
            found.extend(zones.filter(|zone| zone.domain == *domain));
            let next = page.next_dns_name.as_deref().map(text::read_name);
            if !page.is_truncated || next.is_some_and(|next| next != *domain) {
                return Ok(found);
            } else if page.next_hosted_zone_id.is_none() || page.next_hosted_zone_id == from {
                return Err(incomplete());
            }
            from = page.next_hosted_zone_id;
        }
    }

    async fn all_zones(&self) -> Result<Option<Vec<ExternalZone>>, Error> {
        let mut found = Vec::new();
        let mut from: Option<String> = None;
        for _ in 0..MAX_PAGES {
            let page = self.0.send(Cost::Plain, |client| {
                client.list_hosted_zones().set_marker(from.clone()).send()
            });
            let page = page
                .await
                .map_err(|failure| failure.of_call("ListHostedZones"))?;
            // The zones of another AWS service, such as Cloud Map, take no changes from us.
            let zones = page.hosted_zones.into_iter();
            let zones = zones.filter(|zone| zone.linked_service.is_none());
            found.extend(zones.map(|zone| external(zone, None)));
            if !page.is_truncated {
                return Ok(Some(found));
            } else if page.next_marker.is_none() || page.next_marker == from {
                break;
            }
            from = page.next_marker;
        }
        Err(incomplete())
    }

    async fn tags(&self, zones: &[ExternalZone]) -> Result<Vec<Labels>, Error> {
        let mut all = Vec::new();
        for zones in zones.chunks(ZONES_PER_TAG_CALL) {
            let answer = self.0.send(Cost::Plain, |client| {
                client
                    .list_tags_for_resources()
                    .resource_type(TagResourceType::Hostedzone)
                    .set_resource_ids(Some(zones.iter().map(|zone| zone.id.clone()).collect()))
                    .send()
            });
            let answer = answer
                .await
                .map_err(|failure| failure.of_call("ListTagsForResources"))?;
            for zone in zones {
                let mut sets = answer.resource_tag_sets.iter();
                let set = sets.find(|set| set.resource_id() == Some(&zone.id));
                let tags = set.ok_or_else(incomplete)?.tags().iter();
                let pair =
                    |tag: &Tag| Some((tag.key.clone()?, tag.value.clone().unwrap_or_default()));
                all.push(tags.filter_map(pair).collect());
            }
        }
        Ok(all)
    }

    fn zones(&self) -> Option<&dyn Zones> {
        Some(self)
    }

    fn open(&self, zone: &ExternalZone) -> Box<dyn Records> {
        Box::new(ZoneRecords::new(self.0.clone(), zone.id.clone()))
    }
}

#[async_trait]
impl Zones for HostedZones {
    async fn get(&self, id: &str) -> Result<Option<ExternalZone>, Error> {
        match self
            .0
            .send(Cost::Plain, |client| client.get_hosted_zone().id(id).send())
            .await
        {
            Ok(answer) => described(answer.hosted_zone, answer.delegation_set).map(Some),
            Err(failure) if failure.is("NoSuchHostedZone") => Ok(None),
            Err(failure) => Err(failure.of_call("GetHostedZone")),
        }
    }

    async fn create(&self, domain: &Name, token: &str) -> Result<ExternalZone, Error> {
        let answer = self.0.send(Cost::NewZone, |client| {
            client
                .create_hosted_zone()
                .name(text::write_name(domain))
                .caller_reference(token)
                .send()
        });
        let answer = answer
            .await
            .map_err(|failure| failure.of_call("CreateHostedZone"))?;
        described(answer.hosted_zone, answer.delegation_set)
    }

    async fn configure(&self, zone: &ExternalZone, parameters: &Json) -> Result<(), Error> {
        let Some(wanted) = parameters["tags"]
            .as_object()
            .filter(|tags| !tags.is_empty())
        else {
            return Ok(());
        };
        let answer = self.0.send(Cost::Plain, |client| {
            client
                .list_tags_for_resource()
                .resource_type(TagResourceType::Hostedzone)
                .resource_id(&zone.id)
                .send()
        });
        let answer = answer
            .await
            .map_err(|failure| failure.of_call("ListTagsForResource"))?;
        let present = answer
            .resource_tag_set
            .and_then(|set| set.tags)
            .unwrap_or_default();
        let is_present = |key: &str, value: &str| {
            present
                .iter()
                .any(|tag| tag.key() == Some(key) && tag.value().unwrap_or_default() == value)
        };
        let missing: Vec<Tag> = wanted
            .iter()
            .map(|(key, value)| (key, value.as_str().unwrap_or_default()))
            .filter(|(key, value)| !is_present(key, value))
            .map(|(key, value)| Tag::builder().key(key).value(value).build())
            .collect();
        for tags in missing.chunks(TAGS_PER_CALL) {
            let answer = self.0.send(Cost::Plain, |client| {
                client
                    .change_tags_for_resource()
                    .resource_type(TagResourceType::Hostedzone)
                    .resource_id(&zone.id)
                    .set_add_tags(Some(tags.into()))
                    .send()
            });
            answer
                .await
                .map_err(|failure| failure.of_call("ChangeTagsForResource"))?;
        }
        Ok(())
    }

    async fn delete(&self, zone: &ExternalZone) -> Result<(), Error> {
        match self
            .0
            .send(Cost::Plain, |client| {
                client.delete_hosted_zone().id(&zone.id).send()
            })
            .await
        {
            Err(failure) if !failure.is("NoSuchHostedZone") => {
                Err(failure.of_call("DeleteHostedZone"))
            }
            _ => Ok(()),
        }
    }
}

fn described(
    zone: Option<HostedZone>,
    servers: Option<DelegationSet>,
) -> Result<ExternalZone, Error> {
    let zone = zone
        .filter(|zone| !zone.id.is_empty())
        .ok_or_else(incomplete)?;
    Ok(external(zone, servers))
}

fn external(zone: HostedZone, servers: Option<DelegationSet>) -> ExternalZone {
    let id = zone.id.trim_start_matches("/hostedzone/");
    let servers = servers.iter().flat_map(|set| &set.name_servers);
    ExternalZone {
        created: None,
        id: id.into(),
        domain: text::read_name(&zone.name),
        name_servers: servers
            .map(|name| text::read_name(name).to_string())
            .collect(),
        data: Some(json!({"hostedZoneID": id})),
        private: zone.config.is_some_and(|config| config.private_zone),
        token: Some(zone.caller_reference),
    }
}

fn incomplete() -> Error {
    Error::Unavailable("Route 53 gave an incomplete answer about the hosted zone".into())
}
