//! A record set in Route 53's own words, between the SDK's type and Zonewarden's.
//!
//! It holds all that a DELETE must repeat. Where a listed set is not spelled as we would write it,
//! that spelling goes along as the handle of the observed RRset.

use aws_sdk_route53::error::BuildError;
use aws_sdk_route53::types as sdk;
use serde::{Deserialize, Serialize};
use serde_json::json;
use zonewarden_crds::RecordType;
use zonewarden_rules::observed::Observed;
use zonewarden_rules::record::{Data, Key};

use super::options::{Alias, Options, Place};
use super::text;
use crate::Error;

pub const TRAFFIC_POLICY: &str = "a traffic policy";
pub const CIDR: &str = "IP-based routing";
pub const GEOPROXIMITY: &str = "geoproximity routing";

#[derive(Clone, Debug, Default, Deserialize, PartialEq, Serialize)]
pub struct Set {
    pub name: String,
    pub kind: String,
    pub id: Option<String>,
    pub ttl: Option<i64>,
    pub values: Vec<String>,
    pub options: Options,
    pub extra: Option<Extra>,
}

/// A feature that no RecordSet can ask for.
#[derive(Clone, Debug, Deserialize, PartialEq, Serialize)]
pub enum Extra {
    TrafficPolicy(String),
    Cidr {
        collection: String,
        location: String,
    },
    Geoproximity {
        region: Option<String>,
        local_zone_group: Option<String>,
        coordinates: Option<(String, String)>,
        bias: Option<i32>,
    },
}

impl Set {
    pub fn wanted(key: &Key, data: &Data) -> Result<Self, Error> {
        Ok(Self {
            name: text::write_name(&key.name),
            kind: key.kind.to_string(),
            id: key.set_id.as_deref().map(Into::into),
            ttl: data.ttl.map(Into::into),
            values: data.values().iter().map(text::write_value).collect(),
            options: Options::of(data).map_err(|error| {
                Error::Refused(format!("the options are not Route 53's: {error}"))
            })?,
            extra: None,
        })
    }

    pub fn as_read(observed: &Observed) -> Result<Self, Error> {
        let kept = observed
            .handle
            .as_deref()
            .and_then(|handle| serde_json::from_slice(handle).ok());
        kept.map_or_else(|| Self::wanted(&observed.key, &observed.data), Ok)
    }

    /// `None` for a type that Zonewarden does not manage.
    pub fn observed(&self) -> Option<Observed> {
        let kind: RecordType = self.kind.parse().ok()?;
        let key = Key {
            name: text::read_name(&self.name),
            kind,
            set_id: self.id.as_deref().map(Into::into),
        };
        let values: Vec<_> = self
            .values
            .iter()
            .filter_map(|value| text::read_value(kind, value))
            .collect();
        let unsupported = match &self.extra {
            Some(Extra::TrafficPolicy(_)) => Some(TRAFFIC_POLICY),
            Some(Extra::Cidr { .. }) => Some(CIDR),
            Some(Extra::Geoproximity { .. }) => Some(GEOPROXIMITY),
            None => (values.len() < self.values.len()).then_some("a value that cannot be read"),
        };
        let mut options = self.options.plain();
        // The schema has no such option, so this set equals no RecordSet.
        if let Some(what) = unsupported {
            options.get_or_insert_default()["unsupported"] = what.into();
        }
        let data = Data::new(
            self.ttl.and_then(|ttl| ttl.try_into().ok()),
            values,
            options,
        );
        let is_our_spelling = Self::wanted(&key, &data).as_ref() == Ok(self);
        Some(Observed {
            key,
            data,
            handle: (!is_our_spelling).then(|| json!(self).to_string().into_bytes().into()),
            ids: Box::default(),
        })
    }

    /// Its characters and its values, as the limits on a batch count them.
    pub fn weight(&self) -> [usize; 2] {
        [
            self.values.iter().map(String::len).sum(),
            self.values.len().max(1),
        ]
    }
}

impl From<sdk::ResourceRecordSet> for Set {
    fn from(set: sdk::ResourceRecordSet) -> Self {
        let cidr = set.cidr_routing_config.map(|config| Extra::Cidr {
            collection: config.collection_id,
            location: config.location_name,
        });
        let geoproximity = set.geo_proximity_location.map(|place| Extra::Geoproximity {
            region: place.aws_region,
            local_zone_group: place.local_zone_group,
            coordinates: place.coordinates.map(|at| (at.latitude, at.longitude)),
            bias: place.bias,
        });
        let values = set.resource_records.into_iter().flatten();
        Self {
            name: set.name,
            kind: set.r#type.as_str().into(),
            id: set.set_identifier,
            // moto lists an alias with a TTL.
            ttl: set.ttl.filter(|_| set.alias_target.is_none()),
            values: values.map(|record| record.value).collect(),
            options: Options {
                alias: set.alias_target.map(|target| Alias {
                    dns_name: target.dns_name,
                    hosted_zone_id: target.hosted_zone_id,
                    evaluate_target_health: target.evaluate_target_health,
                }),
                weight: set.weight,
                region: set.region.map(|region| region.as_str().into()),
                failover: set.failover.map(|part| part.as_str().into()),
                geo_location: set.geo_location.map(|place| Place {
                    continent_code: place.continent_code,
                    country_code: place.country_code,
                    subdivision_code: place.subdivision_code,
                }),
                multi_value_answer: set.multi_value_answer,
                health_check_id: set.health_check_id,
            },
            extra: set
                .traffic_policy_instance_id
                .map(Extra::TrafficPolicy)
                .or(cidr)
                .or(geoproximity),
        }
    }
}

impl TryFrom<Set> for sdk::ResourceRecordSet {
    type Error = BuildError;

    fn try_from(set: Set) -> Result<Self, BuildError> {
        let options = set.options;
        let records = set
            .values
            .into_iter()
            .map(|value| sdk::ResourceRecord::builder().value(value).build());
        let records: Vec<_> = records.collect::<Result<_, _>>()?;
        let alias = options.alias.map(|alias| {
            sdk::AliasTarget::builder()
                .dns_name(alias.dns_name)
                .hosted_zone_id(alias.hosted_zone_id)
                .evaluate_target_health(alias.evaluate_target_health)
                .build()
        });
        let place = options.geo_location.map(|place| {
            sdk::GeoLocation::builder()
                .set_continent_code(place.continent_code)
                .set_country_code(place.country_code)
                .set_subdivision_code(place.subdivision_code)
                .build()
        });
        let builder = Self::builder()
            .name(set.name)
            .r#type(set.kind.as_str().into())
            .set_set_identifier(set.id)
            .set_ttl(set.ttl)
            .set_resource_records(Some(records).filter(|records| !records.is_empty()))
            .set_alias_target(alias.transpose()?)
            .set_weight(options.weight)
            .set_region(options.region.as_deref().map(Into::into))
            .set_failover(options.failover.as_deref().map(Into::into))
            .set_geo_location(place)
            .set_multi_value_answer(options.multi_value_answer)
            .set_health_check_id(options.health_check_id);
        match set.extra {
            None => builder,
            Some(Extra::TrafficPolicy(id)) => builder.traffic_policy_instance_id(id),
            Some(Extra::Cidr {
                collection,
                location,
            }) => {
                let config = sdk::CidrRoutingConfig::builder().collection_id(collection);
                builder.cidr_routing_config(config.location_name(location).build()?)
            }
            Some(Extra::Geoproximity {
                region,
                local_zone_group,
                coordinates,
                bias,
            }) => {
                let coordinates = coordinates.map(|(latitude, longitude)| {
                    sdk::Coordinates::builder()
                        .latitude(latitude)
                        .longitude(longitude)
                        .build()
                });
                let place = sdk::GeoProximityLocation::builder()
                    .set_aws_region(region)
                    .set_local_zone_group(local_zone_group)
                    .set_coordinates(coordinates.transpose()?)
                    .set_bias(bias);
                builder.geo_proximity_location(place.build())
            }
        }
        .build()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(values: &[&str]) -> Set {
        Set {
            name: "www.example.com.".into(),
            kind: "A".into(),
            ttl: Some(60),
            values: values.iter().map(|&value| value.into()).collect(),
            ..Set::default()
        }
    }

    #[test]
    fn only_a_spelling_that_is_not_ours_is_kept() {
        let ours = set(&["192.0.2.1", "192.0.2.2"]).observed().unwrap();
        let shuffled = set(&["192.0.2.2", "192.0.2.1"]);
        let theirs = shuffled.observed().unwrap();
        assert_eq!((&ours.data, ours.handle), (&theirs.data, None));
        assert_eq!(Set::as_read(&theirs), Ok(shuffled));
    }

    #[test]
    fn a_set_with_more_than_we_model_equals_none_of_ours_and_can_be_deleted() {
        let plain = set(&["192.0.2.1"]);
        let with = |extra| Set {
            extra: Some(extra),
            ..plain.clone()
        };
        for odd in [
            set(&["192.0.2.1", "nonsense"]),
            with(Extra::TrafficPolicy("p".into())),
            with(Extra::Cidr {
                collection: "c".into(),
                location: "*".into(),
            }),
            with(Extra::Geoproximity {
                region: None,
                local_zone_group: None,
                coordinates: Some(("1.5".into(), "2.5".into())),
                bias: Some(-3),
            }),
        ] {
            let observed = odd.observed().unwrap();
            assert_ne!(observed.data, plain.observed().unwrap().data);
            let sent = sdk::ResourceRecordSet::try_from(Set::as_read(&observed).unwrap());
            assert_eq!(Set::from(sent.unwrap()), odd);
        }
    }
}
