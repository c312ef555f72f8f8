//! The zones that a token reaches: finds, creates and deletes them.

use async_trait::async_trait;
use k8s_openapi::jiff::Timestamp;
use serde::Deserialize;
use serde_json::json;
use zonewarden_rules::name::Name;

use super::client::Client;
use super::paging::{Item, Listing};
use super::records::ZoneRecords;
use super::token::{self, Reach};
use super::{is_id, record};
use crate::{Error, ExternalZone, IdentityError, Records, Zones};

pub struct Account {
    pub client: Client,
    pub reach: Reach,
    /// Zones of any other account count as absent.
    pub confined_to: Option<String>,
}

#[derive(Deserialize)]
struct Zone {
    id: String,
    name: String,
    status: String,
    #[serde(rename = "type")]
    kind: String,
    name_servers: Option<Vec<String>>,
    account: Owner,
    created_on: Option<String>,
}

#[derive(Deserialize)]
struct Owner {
    id: Option<String>,
}

impl Item for Zone {
    fn id(&self) -> &str {
        &self.id
    }
}

impl From<Zone> for ExternalZone {
    fn from(zone: Zone) -> Self {
        let mut name_servers = zone.name_servers.unwrap_or_default();
        name_servers.sort();
        Self {
            data: Some(json!({"zone": {"id": zone.id, "status": zone.status, "type": zone.kind}})),
            domain: record::name(&zone.name),
            created: zone
                .created_on
                .and_then(|text| text.parse().ok())
                .map(Timestamp::as_second),
            id: zone.id,
            name_servers,
            ..Self::default()
        }
    }
}

impl Account {
    async fn list(&self, filter: &[(&str, &str)]) -> Result<Vec<ExternalZone>, Error> {
        let listing = Listing {
            client: &self.client,
            path: "zones",
            query: &[filter, &[("per_page", "50")]].concat(),
        };
        let (zones, _) = listing.all().await?;
        Ok(zones
            .into_iter()
            .filter_map(|zone| self.admit(zone))
            .collect())
    }

    fn admit(&self, zone: Zone) -> Option<ExternalZone> {
        (self.confined_to.is_none() || self.confined_to == zone.account.id).then(|| zone.into())
    }
}

#[async_trait]
impl crate::Account for Account {
    /// Zone IDs are unique across accounts. So proofs need no account, and outlive a change of
    /// token, even to one whose account cannot be discovered.
    fn id(&self) -> &str {
        "global"
    }

    fn shown(&self) -> Option<&str> {
        self.reach.home.as_deref()
    }

    async fn check(&self) -> Result<(), IdentityError> {
        token::check(&self.client, &self.reach.verify).await
    }

    async fn find_zones(&self, domain: &Name) -> Result<Vec<ExternalZone>, Error> {
        let mut zones = self.list(&[("name", domain.as_str())]).await?;
        zones.retain(|zone| zone.domain == *domain);
        Ok(zones)
    }

    async fn all_zones(&self) -> Result<Option<Vec<ExternalZone>>, Error> {
        self.list(&[]).await.map(Some)
    }

    fn zones(&self) -> Option<&dyn Zones> {
        Some(self)
    }

    fn open(&self, zone: &ExternalZone) -> Box<dyn Records> {
        Box::new(ZoneRecords::new(self.client.clone(), zone))
    }
}

#[async_trait]
impl Zones for Account {
    async fn get(&self, id: &str) -> Result<Option<ExternalZone>, Error> {
        if !is_id(id) {
            return Ok(None);
        }
        match self.client.get(&format!("zones/{id}"), &[]).await {
            Ok(reply) => Ok(self.admit(reply.result)),
            Err(Error::NoZone(_)) => Ok(None),
            Err(error) => Err(error),
        }
    }

    async fn create(&self, domain: &Name, _token: &str) -> Result<ExternalZone, Error> {
        let account = self.reach.home.as_ref().ok_or_else(|| {
            let message = "the token does not lead to exactly one account; \
                           set the identity's spec.accountID to say where zones are created";
            Error::Refused(message.into())
        })?;
        let body = json!({"name": domain.as_str(), "type": "full", "account": {"id": account}});
        Ok(self.client.post::<Zone>("zones", &body).await?.into())
    }

    async fn delete(&self, zone: &ExternalZone) -> Result<(), Error> {
        // Cloudflare deletes a zone whatever it holds, and the caller has not seen apex NS records.
        let result = match ZoneRecords::new(self.client.clone(), zone).any_name().await {
            Ok(None) => self.client.delete(&format!("zones/{}", zone.id)).await,
            Ok(Some(name)) => Err(Error::Stale(format!(
                "the zone is kept, because it has records that are not ours, such as at {name}; \
                 remove them, or set the class's zoneDeletionPolicy to Retain"
            ))),
            Err(error) => Err(error),
        };
        match result {
            Err(Error::NoZone(_)) => Ok(()),
            other => other,
        }
    }
}
